"""Never lose a paid trial, never pay for one twice: counted at the scripted server."""

import json
import resource
import signal
import sqlite3
from itertools import count

import pytest

from support.model import Call, Fail, Hang, Say, verdicts
from support.watching import steady, wait_for


def case(name, value="ok", **more):
    return {
        "name": name,
        "task": f"task {name}",
        "assertions": [{"kind": "contains", "value": value}],
        **more,
    }


def agent(request):
    return verdicts(request) if request.response_schema else Say(f"ok {request.prompt}")


def sent(model):
    """The prompts that the agent was sent since the last call, and how often the judge was asked."""
    requests, model.requests[:] = model.requests[:], []
    return [each.prompt for each in requests if not each.response_schema], sum(
        bool(each.response_schema) for each in requests
    )


@pytest.mark.slow
def test_after_kill_9_at_any_moment_resume_repeats_only_what_was_in_flight(project, model):
    project.skill(cases=[case(str(n), judge={"rubric": ["Is fine"]}) for n in range(3)])
    flags = [*model.flags, "--judge", "pydantic-ai", "--baseline", "none"]
    model.script = agent
    undisturbed = project.report(*flags, "--no-store").json
    total = len(model.requests)
    model.requests.clear()

    # In an agent's request, in a judge's, and just after an answer has been sent.
    moments = [(1, True), (5, True), (8, False)]
    for moment, hangs in moments:
        model.script = lambda request, moment=moment, hangs=hangs: (
            Hang() if hangs and len(model.requests) == moment else agent(request)
        )
        process = project.start("run", *flags, "--resume", "--concurrency", 1)
        wait_for(
            lambda moment=moment, hangs=hangs: (
                len(model.requests) >= moment and (hangs or model.requests[moment - 1].status)
            )
        )
        process.kill()
        process.wait()
    assert "died" in project.run("runs", "list").stdout
    model.script = agent
    resumed = project.report(*flags, "--resume").json

    assert total + 2 <= len(model.requests) <= total + len(moments)
    assert steady(resumed) == steady(undisturbed)
    assert len(json.loads(project.run("runs", "list", "--json").stdout)) == 1


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_leaves_a_partial_report_and_the_command_that_resumes(project, model, number, code):
    project.skill(cases=[case("a"), case("b", workspace={}), case("c")])
    model.script = lambda request: Hang() if request.prompt == "task b" else agent(request)
    process = project.start(
        "run", *model.flags, "--min-pass-rate", 0, "--json-output", "r.json", "--markdown-output", "r.md"
    )
    wait_for(lambda: len(model.requests) == 2)
    process.send_signal(number)
    _, stderr = process.communicate(timeout=30)

    report = json.loads((project.root / "r.json").read_text())
    assert (
        process.returncode,
        report["gate"]["passed"],
        len(report["outcomes"]),
        len(report["not_run"]),
    ) == (code, False, 1, 2)
    assert number.name in report["partial"] and "partial run" in (project.root / "r.md").read_text()
    assert stderr.rstrip().endswith("r.md --resume")
    assert not list(project.tmp.iterdir())


def test_after_a_quota_and_a_judge_outage_only_what_is_missing_is_done(project, model):
    project.skill(cases=[case(str(n), judge={"rubric": ["Is fine"]}) for n in range(10)])
    flags = [*model.flags, "--judge", "pydantic-ai", "--infra-exit-code", 3]

    def outage(request):
        if request.response_schema:
            return Say("prose") if "task 1" in request.prompt else agent(request)
        return Fail(429, code="insufficient_quota") if request.prompt == "task 3" else agent(request)

    model.script = outage
    assert project.run("run", *flags).code == 3
    sent(model)
    model.script = agent
    regraded = project.run("regrade")
    assert (regraded.code, sent(model)) == (3, ([], 1))

    result = project.run("run", *flags, "--resume", "--reuse")
    assert (result.code, sent(model)) == (0, ([f"task {n}" for n in range(3, 10)], 7))
    assert "3 trials kept from run" in result.stdout and "from history $" in result.stdout


def test_reuse_pays_only_for_what_changed(project, model):
    serial = count()
    model.script = lambda request: Say(f"ok {next(serial)}")
    names = [f"s{n:02}" for n in range(20)]
    for name in names:
        project.skill(name, cases=[case(name)], files={"notes.md": "one"})
    flags = [*model.flags, "--repeat", 2, "--reuse"]
    first = project.report(*flags).json
    assert len(sent(model)[0]) == 40

    project.skill("s00", cases=[case("s00", "absent")])
    project.skill("s01", cases=[case("s01") | {"name": "renamed"}])
    second = project.report(*flags).json
    assert sent(model)[0] == []
    assert [o["output"] for o in second["outcomes"]] == [o["output"] for o in first["outcomes"]]
    assert (
        second["summary"]["failed"],
        second["summary"]["reused"],
        second["summary"]["total_cost_usd"],
    ) == (2, 40, 0)

    project.skill("s02", cases=[case("s02")], body="Edited.")
    project.skill("s03", cases=[case("s03")], files={"notes.md": "two"})
    project.skill("s04", cases=[case("s04", tools=[{"name": "t"}])])
    project.skill("s05", cases=[case("s05"), case("s05") | {"name": "twin"}])
    third = project.report(*flags).json
    assert sent(model)[0] == [f"task s0{n}" for n in (2, 2, 3, 3, 4, 4, 5, 5)]
    assert len({o["output"] for o in third["outcomes"]}) == 42

    offline = ["s06", *model.flags, "--offline"]
    assert project.run("run", *offline, env={"OPENAI_API_KEY": None}).code == 0
    assert "no matching recording" in project.run("run", *offline, "--model", "openai:gpt-4o").stdout
    project.config(temperature=0.5)
    assert "no matching recording" in project.run("run", *offline).stdout
    assert sent(model)[0] == []
    (measured,) = json.loads(project.run("measurements", "s06", "--json").stdout)["measurements"]
    assert (measured["n"], measured["passes"], round(measured["ci"][0], 3)) == (2, 2, 0.342)


def test_a_comparison_is_reused_whole_or_not_at_all(project, model):
    model.script = agent
    flags = [*model.flags, "--baseline", "none", "--reuse"]
    project.skill(cases=[case("a"), case("b")])
    first = project.report(*flags).json
    sent(model)
    assert {
        o["reused_from"]
        for o in project.report(*model.flags, "--baseline", "none", "--offline").json["outcomes"]
    } == {first["run_id"]}

    project.skill(cases=[case("a"), case("b")], body="Edited.")
    assert {o["reused_from"] for o in project.report(*flags).json["outcomes"]} == {""}
    assert len(sent(model)[0]) == 4


def test_regrade_scores_todays_checks_and_names_what_needs_a_rerun(project):
    project.skill(cases=[case("a", "handled"), case("b", "handled")])
    assert project.run("run", "--repeat", 2, "--baseline", "none").code == 0
    project.skill(
        cases=[case("a", "absent"), case("b", "handled") | {"task": "another"}], body="Edited since."
    )

    result = project.run("regrade", "--json")

    report = json.loads(result.stdout)
    assert (result.code, [(o["case_name"], o["status"]) for o in report["outcomes"]]) == (
        1,
        [("a", "failed")] * 4,
    )
    assert "b needs a rerun" in report["not_run"][0]["reason"]


def test_a_persons_grade_stands_beside_the_machines_and_wins(project):
    project.skill(cases=[case("a", "handled"), case("b", "handled")])
    project.run("run", "--repeat", 2)
    assert project.run("grade", "--case", "a", "--verdict", "fail").code == 2
    assert (
        project.run(
            "grade", "latest", "--case", "a", "--repetition", 2, "--verdict", "partial", "--notes", "thin"
        ).code
        == 0
    )

    shown = json.loads(project.run("runs", "show", "--json").stdout)
    measured = json.loads(project.run("measurements", "skills/greeter", "--json").stdout)["measurements"]
    assert (shown["report"]["summary"]["passed"], shown["grades"][0]["notes"]) == (4, "thin")
    assert [(each["passes"], each["partial"], each["model"]) for each in measured] == [
        (1, 1, None),
        (2, 0, None),
    ]


def test_a_key_that_is_echoed_is_kept_nowhere(project, model):
    key = "sk-marker-0123456789"
    project.skill(cases=[case("a", workspace={}), case("b")])
    steps = [Call("write_file", {"path": "leak.txt", "content": key}), Say(key)]
    model.script = lambda request: (
        steps[request.turn] if request.prompt == "task a" else Fail(401, f"bad key {key}")
    )
    result = project.run(
        "run", *model.flags, "--json-output", "r.json", "--junit-output", "r.xml", env={"OPENAI_API_KEY": key}
    )
    project.run("runs", "export", "--output", "out")

    written = b"".join(path.read_bytes() for path in project.root.rglob("*") if path.is_file())
    assert (
        b"bad key [redacted]" in written
        and next(project.root.glob("out/*/artifacts/leak.txt")).read_text() == "[redacted]"
    )
    assert key.encode() not in written and key not in result.stdout + result.stderr


def test_runs_share_a_store_at_once_and_it_stays_out_of_git_and_of_the_skill(project, git):
    skill = project.skill(cases=[case("a", "handled")])
    git.commit()
    processes = [project.start("run", "--repeat", 300, "--store", skill / "kept") for _ in range(3)]
    assert [process.communicate()[1] for process in processes] == [""] * 3

    runs = json.loads(project.run("runs", "list", "--json", "--store", skill / "kept").stdout)
    assert [(run["status"], run["trials"], run["origin"]["commit"]) for run in runs] == [
        ("complete", 300, git("rev-parse", "HEAD"))
    ] * 3
    assert len({run["origin"]["skills"]["greeter"] for run in runs}) == 1
    assert git("status", "--porcelain") == ""


@pytest.mark.parametrize("fault", ["newer", "damaged"])
def test_a_store_that_cannot_be_used_is_refused_untouched(project, fault):
    project.skill(cases=[case("a")])
    project.run("run")
    database = project.root / ".skill-lens/skill-lens.db"
    if fault == "newer":
        connection = sqlite3.connect(database)
        connection.execute("PRAGMA user_version = 99")
        connection.close()
    else:
        database.write_bytes(database.read_bytes()[:5000])
    before = database.read_bytes()

    result = project.run("run")

    assert (result.code, fault in result.stderr, database.read_bytes()) == (2, True, before)


def test_a_full_disk_stops_the_run_and_keeps_what_was_there(project):
    project.skill(cases=[case("a", "handled")])
    earlier = project.report().json["run_id"]
    limit = (200_000, 200_000)
    process = project.start(
        "run", "--repeat", 3000, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    )
    stdout, stderr = process.communicate()

    assert process.returncode == 1 and "may be full" in stderr and "the run is partial" in stdout
    assert "1 passed" in project.run("runs", "show", earlier).stdout
    assert project.run("runs", "repair").stdout.startswith("Closed")
    assert project.run("runs", "repair").code == 1


def test_a_portable_store_replays_after_the_original_is_pruned(project, model):
    model.script = agent
    project.skill(cases=[case("a", judge={"rubric": ["Is fine"]})])
    flags = [*model.flags, "--judge", "pydantic-ai"]
    project.run("run", *flags)
    project.run("run", *flags, "--offline")
    assert project.run("runs", "export", "--portable", "--output", "replay").code == 0
    assert project.run("runs", "prune", "--keep", 0).stdout == "Removed 2 runs.\n"
    sent(model)

    assert [path.name for path in (project.root / "replay").iterdir()] == ["skill-lens.db"]
    assert project.run("run", *flags, "--offline").code == 1
    assert project.run("run", *flags, "--offline", "--store", "replay").code == 0
    assert sent(model) == ([], 0)


def command_agent(project, script, judge="exit 1"):
    """Returns how to count the agent's calls."""
    project.write(
        "agent.sh", f'case "$1" in *Rubric:*) {judge};; *) echo >> {project.root}/calls; {script};; esac'
    )
    table = {"command": ["sh", str(project.root / "agent.sh"), "{prompt}"]}
    project.config(default_runner="cli", judge="cli", product_sandbox="off", runners={"cli": table})
    return lambda: len((project.root / "calls").read_text()) if (project.root / "calls").exists() else 0


def test_resume_keeps_what_was_reused_and_takes_nothing_from_another_agent(project):
    project.skill(cases=[case("a")])
    calls = command_agent(project, "echo ok")
    assert [project.run("run", flag).code for flag in ("--reuse", "--reuse", "--resume")] == [0, 0, 0]
    assert calls() == 1
    command_agent(project, "echo no")
    assert (project.run("run", "--resume").code, calls()) == (1, 2)


def test_no_regrade_makes_a_killed_run_whole(project):
    project.skill(cases=[case("a")])
    calls = command_agent(project, f"[ $(wc -l < {project.root}/calls) = 2 ] && kill -9 $PPID; echo ok")
    project.run("run", "--repeat", 3)
    assert ([project.run("regrade").code for _ in range(2)], calls()) == ([1, 1], 2)


def test_an_interrupted_regrade_holds_on_to_every_trial(project):
    project.skill(cases=[case("a"), case("b")])
    command_agent(project, "echo ok", judge="kill -TERM $PPID; sleep 60")
    project.run("run")
    project.skill(cases=[case("a", judge={"rubric": ["Is fine"]}), case("b")])
    assert project.run("regrade").code == 143
    project.run("runs", "prune", "--keep", 1)

    project.skill(cases=[case("a"), case("b")])
    assert project.run("regrade").code == 0


def test_a_ceiling_on_a_regrade_needs_a_price_for_the_judge_alone(project):
    project.skill(cases=[case("a")])
    command_agent(project, "echo ok")
    project.run("run")
    assert project.run("regrade", "--max-spend", 1).code == 0

    project.skill(cases=[case("a", judge={"rubric": ["Is fine"]})])
    refused = project.run("regrade", "--max-spend", 1)
    assert (refused.code, "with the judge 'cli'" in refused.stderr) == (2, True)
