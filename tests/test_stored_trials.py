"""A stored trial serves for the question that it answered, and for no other: counted at the scripted server."""

import json
import sqlite3
import zlib
from contextlib import closing
from itertools import count

import pytest

from support.model import Fail, Hang, Say, verdicts


def case(name, **more):
    return {"name": name, "task": f"task {name}", "assertions": [{"kind": "contains", "value": "ok"}], **more}


def agent(request):
    return verdicts(request) if request.response_schema else Say("ok")


def sent(model):
    """What was asked since the last call: each prompt, or "judge"."""
    requests, model.requests[:] = model.requests[:], []
    return ["judge" if each.response_schema else each.prompt for each in requests]


def test_a_regression_that_later_rounds_found_is_found_again_for_nothing(project, model):
    project.write(
        "old/greeter/SKILL.md", "---\nname: greeter\ndescription: Greets people.\n---\nThe old way.\n"
    )
    project.skill(cases=[case(name) for name in "abc"])
    flags = [
        "skills",
        *model.flags,
        "--baseline-skill-path",
        "old/greeter",
        "--fail-on-regression",
        "--reuse",
    ]
    model.script = lambda request: Say(
        "ok" if "old way" in request.system or request.prompt != "task a" else "no"
    )
    assert project.run("run", *flags, "--repeat", 2).code == 0
    sent(model)

    found = project.report(*flags, "--repeat", "auto")
    assert (found.code, found.json["verdicts"][0]["verdict"], bool(sent(model))) == (1, "worse", True)
    model.script = agent
    assert project.run("run", *flags, "--repeat", 2).code == 0
    again = project.report(*flags, "--repeat", "auto")

    assert (again.code, len(again.json["outcomes"]), sent(model)) == (1, len(found.json["outcomes"]), [])


def test_of_a_comparison_only_what_is_missing_is_paid_for(project, model):
    project.skill(cases=[case("a"), case("b")])
    flags, serial = [*model.flags, "--baseline", "none", "--repeat", 2, "--reuse"], count()
    model.script = lambda request: Fail(400) if next(serial) == 5 else Say("ok")
    first = project.report(*flags).json
    assert [each["status"] for each in first["outcomes"]].count("errored") == 1
    sent(model)

    assert (project.run("run", *flags).code, sent(model)) == (0, ["task b"])
    project.skill(cases=[case("a") | {"name": "renamed"}, case("b"), case("new")])
    assert (project.run("run", *flags).code, sent(model)) == (0, ["task new"] * 4)


@pytest.mark.slow
def test_a_limit_that_a_trial_never_met_can_change(project, model):
    judged = case("quick", judge={"rubric": ["Is fine"]}, budget={"max_tokens": 90_000})
    project.skill(cases=[judged, case("slow")])
    flags = [*model.flags, "--judge", "pydantic-ai"]
    model.script = lambda request: Hang() if request.prompt == "task slow" else agent(request)
    first = project.report(*flags, "--timeout", 5).json
    sent(model)
    model.script = agent

    resumed = project.report(*flags, "--timeout", 60, "--resume").json
    assert (resumed["run_id"], resumed["gate"]["passed"], sent(model)) == (
        first["run_id"],
        True,
        ["task slow"],
    )
    project.config(max_turns=20)
    project.skill(cases=[judged | {"budget": {"max_tokens": 80_000}}, case("slow")])
    assert (project.run("regrade").code, sent(model)) == (0, [])
    assert (project.run("run", *flags, "--reuse").code, sent(model)) == (0, [])

    missed = project.report(*flags, "--offline", "--timeout", 0.0001).outcomes["slow"]
    assert "took longer than today's timeout" in missed["error"]


def test_another_mode_or_endpoint_is_another_trial(project, model):
    script = project.skill(cases=[case("a")], files={"scripts/go.sh": "echo"}) / "scripts/go.sh"
    model.script = agent

    def paid(host, *flags):
        url = model.url.replace("127.0.0.1", host)
        result = project.run("run", "--runner", "pydantic-ai", *flags, env={"OPENAI_BASE_URL": url})
        assert result.code == 0, result.stdout
        return len(sent(model))

    assert [paid("127.0.0.1", "--reuse"), paid("127.0.0.1", "--reuse"), paid("localhost", "--reuse")] == [
        1,
        0,
        1,
    ]
    script.chmod(0o755)
    assert [paid("localhost", "--resume"), paid("localhost", "--reuse")] == [1, 0]
    assert b"localhost" not in (project.root / ".skill-lens/skill-lens.db").read_bytes()


def test_a_replay_that_misses_says_what_differs(project, model):
    names = ["endings", "mode", "prompt", "added"]
    for name in names:
        project.skill(name, cases=[case("a")], files={"notes.md": "one\n"})
    model.script = agent
    project.run("run", *model.flags)
    skills = project.root / "skills"
    (skills / "endings/notes.md").write_bytes(b"one\r\n")
    (skills / "mode/notes.md").chmod(0o755)
    project.skill("prompt", cases=[case("a") | {"task": "another"}])
    project.skill("added", cases=[case("a"), case("b")])

    outcomes = project.report(*model.flags, "--offline", "--repeat", 2).json["outcomes"]

    errors = {(o["skill_name"], o["case_name"], o["repeat_index"]): o["error"] for o in outcomes}
    assert (
        "notes.md (in line endings alone" in errors["endings", "a", 0]
        and "eol=lf" in errors["endings", "a", 0]
    )
    assert errors["mode", "a", 0].endswith("the skill's notes.md (made executable)")
    assert errors["prompt", "a", 0].endswith("changed: the prompts")
    assert "no trial of this case" in errors["added", "b", 0]
    assert errors["added", "a", 0] is None and errors["added", "a", 1].endswith("repetition 2 is not stored")
    elsewhere = project.report("added", "--runner", "pydantic-ai", "--offline").outcomes["a"]
    assert "another endpoint" in elsewhere["error"]


def test_regrade_follows_a_renamed_case_and_says_what_its_trials_are_of(project, model):
    model.script = agent
    rubric = {"judge": {"rubric": ["Is fine"]}}
    project.skill(cases=[case("a", **rubric), case("b"), case("c")])
    project.run("run", *model.flags, "--judge", "pydantic-ai")
    assert json.loads(project.run("regrade", "--json").stdout)["notes"] == []
    sent(model)
    project.skill(cases=[case("a", **rubric) | {"name": "renamed"}, case("b", repeat=3)], body="Rewritten.")

    result = project.run("regrade", "--json-output", "r.json")

    report = json.loads((project.root / "r.json").read_text())
    assert (result.code, [each["case_name"] for each in report["outcomes"]]) == (0, ["renamed", "b"])
    skill, repeat, gone = report["notes"]
    assert skill.endswith("the skill's SKILL.md (edited)") and "SKILL.md (edited)" in result.stdout
    assert "fewer repetitions" in repeat and repeat.endswith("of b") and gone.endswith("greeter :: c")
    project.run("runs", "prune", "--keep", 1)
    assert (project.run("regrade").code, sent(model)) == (0, [])


def as_first_stored(project, replies, verdicts_end):
    """Rewrite the store as the first version left it: it scored any reply, and kept no word of how that ended."""
    with closing(sqlite3.connect(project.root / ".skill-lens/skill-lens.db")) as store, store:
        rows = store.execute("SELECT key, case_name, role = 'judge', recording FROM recordings").fetchall()
        for key, name, is_judge, packed in rows:
            recording = json.loads(packed if packed[:1] == b"{" else zlib.decompress(packed))
            del recording["finish_checked"]
            (session,) = recording["sessions"]
            text = session["output"] + verdicts_end.get(name, "") if is_judge else replies.get(name, "ok")
            session["output"] = session["events"][-1]["text"] = text
            store.execute(
                "UPDATE recordings SET recording = ? WHERE key = ?", (json.dumps(recording).encode(), key)
            )


def test_old_trials_that_were_cut_short_are_not_taken_for_whole_ones(project, model):
    cut = {"refused": "", "thinking": "<think>ok, so", "code": "ok\n```py\nx = (", "secret": "ok [redacted]"}
    cut["call"] = 'ok\n<tool_call>{"name": "read_file", "arguments": {}}</tool_call>'
    whole = {"plain": "ok", "reasoned": "<think>hm</think>ok", "fenced": "ok\n```py\nx\n```\nThere."}
    judged = [case(name, judge={"rubric": ["Is fine"]}) for name in ("judged", "draft")]
    project.skill(cases=[*(case(name, workspace={}) for name in cut | whole), *judged])
    flags, model.script = [*model.flags, "--judge", "pydantic-ai"], agent
    project.run("run", *flags)
    as_first_stored(project, cut | whole, {"draft": "\nWait, on second thoughts the"})
    sent(model)

    regraded = json.loads(project.run("regrade", "--json").stdout)
    assert ([each["case_name"] for each in regraded["not_run"]], sent(model)) == (list(cut), ["judge"])
    assert not regraded["gate"]["passed"]
    reused = project.report(*flags, "--reuse")
    assert (sent(model), reused.outcomes["reasoned"]["output"]) == ([f"task {name}" for name in cut], "ok")
    assert (project.run("run", *flags, "--reuse").code, sent(model)) == (0, [])


def test_many_like_cases_each_get_their_own_trial(project):
    project.skill(cases=[case("a") | {"name": f"old {n}", "task": "ok"} for n in range(300)])
    project.run("run")
    project.skill(cases=[case("a") | {"name": f"new {n}", "task": "ok"} for n in range(301)])

    assert project.report("--reuse").json["summary"]["reused"] == 300


def test_a_cost_at_another_price_meets_no_budget(project, model):
    project.skill(cases=[case("a", budget={"max_cost_usd": 0.01})])
    model.script = agent
    assert project.run("run", *model.flags).code == 0
    project.config(prices={"openai:gpt-6-luna": {"input": 1000, "output": 1000}})

    outcome = project.report(*model.flags, "--reuse").outcomes["a"]

    assert (outcome["status"], outcome["cost_usd"], len(model.requests)) == ("failed", None, 1)
    assert "price has changed" in outcome["cost_note"]
