"""Cases and Harbor tasks in real containers."""

import json
import shutil
import signal

import pytest

from manual.pages import ROOT, texts
from support.containers import GOOD_STEPS, IMAGE, containers_of, podman, with_image, write_task
from support.model import Call, Hang, Say
from support.servers import Api, serving
from support.watching import wait_for

pytestmark = pytest.mark.slow


def contained(name="c", **more):
    return {"name": name, "task": f"Do {name}.", "environment": {"image": IMAGE}, "script": "true"} | more


def bash(command):
    return Call("bash", {"command": command})


def run(project, model, *flags):
    return project.report(*model.flags, "--allow-scripts", *flags, env=with_image())


def doing(commands):
    """One command for the task that has its word."""
    return lambda asked: (
        Say("Done.")
        if asked.turn
        else bash(next(commands[word] for word in commands if word in asked.prompt))
    )


def heard(model):
    return model.requests[-1].tool_results


def test_the_manual_s_case_passes_on_a_good_agent_and_fails_on_a_bad_one(project, model):
    page = ROOT / "docs/guides/containers.md"
    dockerfile = texts(page, "dockerfile")[0]
    with_image()
    podman("tag", IMAGE, dockerfile.split()[1])
    project.skill(cases=texts(page, "yaml")[0], files={"evals/env/Dockerfile": dockerfile})
    command = texts(page, "sh")[0].splitlines()[0].split()[2:]
    for edit, code in (("echo 'port = 8080' > /etc/app.conf", 0), ("true", 1)):
        model.script = [bash(edit), Say("Done.")]
        assert project.report(*command, *model.flags[2:], env=with_image()).code == code
    assert not containers_of(project)


def test_setup_files_scripts_mocks_and_stand_ins_work_inside(project, model):
    case = contained(
        workspace={"files": {"seed.txt": "seed"}, "setup": "echo ready > /etc/state"},
        commands=[{"name": "gh", "stdout": "stood in"}],
        tools=[{"name": "lookup", "description": "Looks up.", "returns": "found"}],
        assertions=[{"kind": "contains", "value": "made", "file": "out/new.txt"}],
        script='grep -q ready /etc/state && grep -q Done "$SKILL_LENS_REPLY" && pidof sleep',
    )
    project.skill(cases=[case], files={"scripts/where.sh": "cat /etc/state"})
    model.script = [
        Call("write_file", {"path": "out/new.txt", "content": "made"}),
        Call("read_file", {"path": "/etc/state"}),
        Call("list_files", {}),
        Call("run_script", {"path": "scripts/where.sh"}),
        Call("lookup", {}),
        bash("gh pr list; sleep 600 >/dev/null 2>&1 &"),
        Say("Done."),
    ]
    result = run(project, model)
    assert result.code == 0, result.stdout
    for answer, wanted in zip(
        heard(model), ("wrote", "ready", "new.txt\nseed", "ready", "found", "stood in"), strict=True
    ):
        assert wanted in answer


def test_no_key_no_folder_and_no_host_is_in_reach_unless_allowed(project, model):
    project.skill(cases=[contained()])
    with serving(Api) as api:
        look = f"cat /proc/[0-9]*/environ | tr '\\0' ' '; ls {project.root}; "
        look += f"wget -qO- http://localhost:{api.port}/ && echo REACHED"
        model.script = doing({"Do": look})
        env = with_image() | {"https_proxy": "http://me:hunter2@localhost:9", "no_proxy": "127.0.0.1"}
        denied = project.report(*model.flags, "--allow-scripts", env=env)
        (said,) = heard(model)
        run(project, model, "--allow-host", f"localhost:{api.port}")
    assert "PATH=" in said
    assert not [word for word in ("dummy-openai-key", "hunter2", "skills", "REACHED") if word in said]
    assert denied.outcomes["c"]["denied_hosts"] == [f"localhost:{api.port}"]
    assert "REACHED" in heard(model)[0]


def test_a_process_left_running_is_still_while_the_workspace_is_read(project, model):
    swap = "while :; do mv a b; mv b a; done"
    files = {"a": "x"} | {f"many/{number}": "x" for number in range(150)}
    project.skill(
        cases=[
            contained(
                workspace={"files": files}, assertions=[{"kind": "contains", "value": "x", "file_glob": "?"}]
            )
        ]
    )
    model.script = doing({"Do": f"({swap}) >/dev/null 2>&1 &"})
    assert run(project, model, "--repeat", 3).code == 0


@pytest.mark.parametrize(
    ("commands", "scores"),
    [
        (GOOD_STEPS, [1, 1]),
        (GOOD_STEPS | {"Step-two": "true"}, [1, 0]),
        ({"Step-one": "mkdir -p /logs/verifier; echo 1 > /logs/verifier/reward.json"}, [0, 0]),
    ],
    ids=["good", "half", "cheating"],
)
def test_a_harbor_task_with_two_steps(project, model, commands, scores):
    write_task(project)
    model.script = doing(commands)
    result = run(project, model)
    (checks,) = (
        each["checks"] for each in result.outcomes["march"]["scores"] if each["evaluator"] == "script"
    )
    assert [check["score"] for check in checks] == scores
    assert (result.code, result.outcomes["march"]["reward"]) == (int(0 in scores), sum(scores) / 2)
    assert len(model.requests) == 2 * len(commands)
    assert "canary" not in model.requests[0].text


def test_the_arms_differ_only_by_the_skill_and_see_neither_tests_nor_solution(project, model):
    write_task(project)
    look = "; find / -xdev -type f -not -path '/bin/*' -not -path '/lib*' | sort; find /tmp -name '*.sh'"
    model.script = doing({step: command + look for step, command in GOOD_STEPS.items()})
    assert run(project, model, "--baseline", "none", "--concurrency", 1).code == 0
    seen = [set(each.tool_results[0].split()) for each in model.requests if each.turn]
    assert (seen[0] - seen[2], seen[2] - seen[0]) == ({"/skills/summer/SKILL.md"}, set())
    assert not [name for names in seen for name in names if name.endswith(".sh")]


def test_audit_suite_plays_a_task_s_own_solution_and_an_idle_agent(project):
    def findings(changes):
        write_task(project, changes)
        found = json.loads(
            project.run("audit", "suite", "--allow-scripts", "--json", env=with_image()).stdout
        )
        return [each["code"] for each in found["findings"] + found["undecided"]]

    assert findings({}) == []
    assert findings({"steps/report/solution/solve.sh": "true"}) == ["solution-fails"]


@pytest.mark.parametrize(
    ("changes", "command", "message"),
    [
        (
            {"environment/Dockerfile": f"FROM {IMAGE}\nRUN echo no-such-package; exit 3"},
            "",
            "no-such-package",
        ),
        ({"environment/Dockerfile": f"FROM {IMAGE}\nADD http://localhost:9/x /x"}, "", "--allow-host '*'"),
        (
            {"environment/Dockerfile": f"FROM {IMAGE}\nRUN rm /bin/bash"},
            "true",
            "cannot start in the container: bash",
        ),
        ({"steps/total/tests/test.sh": "echo no pytest here"}, "true", "wrote no reward: no pytest here"),
        (
            {
                "steps/total/tests/test.sh": "wget -q http://tools.invalid/; echo 0 > /logs/verifier/reward.txt"
            },
            "true",
            "--allow-host tools.invalid",
        ),
        ({}, "tail /dev/zero", "ran out of memory, at 64 MB"),
        ({"task.toml": "[environment]\ngpus = 1\n[[steps]]\nname = 'total'"}, "", "`gpus`"),
    ],
    ids=["build", "download", "no bash", "reward", "verifier offline", "memory", "unserved"],
)
def test_what_breaks_is_an_error_with_its_cause(project, model, changes, command, message):
    write_task(project, changes)
    project.config(container_memory_mb=64)
    model.script = doing({"Step": command})
    result = run(project, model)
    assert result.outcomes["march"]["status"] == "errored"
    assert message in json.dumps(result.outcomes["march"])
    assert bool(model.requests) == bool(command)
    assert not containers_of(project)


def test_a_command_past_its_time_is_killed(project, model):
    project.skill(cases=[contained(script="! pidof sleep")])
    project.config(script_timeout_seconds=2)
    model.script = [bash("sleep 600 & sleep 600"), Say("Done.")]
    assert run(project, model).code == 0
    assert "stopped at script_timeout_seconds" in heard(model)[0]


@pytest.mark.parametrize("setup", ["", "true"], ids=["running", "paused"])
def test_no_container_is_left_after_a_kill_and_the_next_run(project, model, setup):
    project.skill(cases=[contained(workspace={"setup": setup})])
    model.script = [Hang()]
    process = project.start("run", *model.flags, "--allow-scripts", env=with_image())
    wait_for(lambda: model.requests)
    assert containers_of(project)
    process.send_signal(signal.SIGKILL)
    process.wait()
    if setup:
        model.script = lambda _: Say("Done.")
        assert run(project, model).code == 0
    wait_for(lambda: not containers_of(project))


def test_regrade_needs_no_engine_and_a_new_image_or_script_needs_a_new_trial(project, model):
    def write(value="Done", script="true"):
        checks = {"assertions": [{"kind": "contains", "value": value}], "script": script}
        project.skill(cases=[contained(environment={"image": tag}, **checks)])

    with_image()
    podman("tag", IMAGE, tag := f"localhost/moving:{project.root.parent.name}")
    model.script = lambda _: Say("Done.")
    write()
    run(project, model)
    run(project, model, "--reuse")
    assert len(model.requests) == 1

    no_engine = {"PATH": str(project.executable.parent)}
    assert project.run("regrade", "--allow-scripts", env=no_engine).code == 0
    write(value="Other")
    assert project.run("regrade", "--allow-scripts", env=no_engine).code == 1
    write(script="false")
    assert "needs the live container" in project.run("regrade", "--allow-scripts", env=no_engine).stdout

    write()
    podman("build", "--tag", tag, str(project.write("next/Dockerfile", f"FROM {IMAGE}\nENV NEW=1").parent))
    run(project, model, "--reuse")
    assert len(model.requests) == 2


def test_the_run_s_image_serves_cases_without_one_and_needs_consent_and_an_engine(project, model):
    project.skill(
        cases=[
            {
                "name": "c",
                "task": "Do.",
                "workspace": {},
                "script": "test -e /bin/busybox -a ! -e /etc/os-release",
            }
        ]
    )
    model.script = lambda _: Say("Done.")
    assert run(project, model, "--image", IMAGE).code == 0
    assert (
        "runs in a container; read it, then add --allow-scripts"
        in project.run("run", "--image", IMAGE).stderr
    )
    bare = project.report("--image", IMAGE, "--allow-scripts", env={"PATH": str(project.executable.parent)})
    assert "needs podman or docker" in bare.outcomes["c"]["error"]


def test_a_task_keeps_what_its_own_copy_of_a_skill_adds(project, model):
    write_task(project)
    shutil.copytree(project.root / "tasks/march", project.root / "tasks/may")
    project.write("tasks/may/environment/skills/summer/rates.txt", "of may")
    model.script = doing({"Step": "cat /skills/summer/*"})
    run(project, model, "--case", "may")
    assert "of may" in heard(model)[0]


def test_a_skill_that_is_its_own_build_is_gone_from_the_baseline(project, model):
    project.skill(
        cases=[contained(environment={"build": ".."})], files={"Dockerfile": f"FROM {IMAGE}\nCOPY . /opt/s\n"}
    )
    model.script = doing({"Do": "ls /opt/s"})
    run(project, model, "--baseline", "none", "--concurrency", 1)
    assert ["SKILL.md" in each.tool_results[0] for each in model.requests if each.turn] == [True, False]


def test_a_verifier_that_lacks_its_tool_is_an_error_that_is_not_reused(project, model):
    write_task(project, {"steps/total/tests/test.sh": "pytest; echo 0 > /logs/verifier/reward.txt"})
    model.script = lambda _: Say("Done.")
    for _ in range(2):
        assert "could not run its tests" in run(project, model, "--reuse").stdout
    assert len(model.requests) == 2


def test_every_host_leaves_a_container_its_own_ports_and_an_offline_task_offline(project, model):
    with serving(Api) as api:
        write_task(project)
        model.script = doing({"Step": f"httpd -p 127.0.0.1:{api.port} && echo BOUND"})
        run(project, model, "--allow-host", "*")
        assert "BOUND" in heard(model)[0]
        write_task(project, {"task.toml": "[environment]\nallow_internet = false\n[[steps]]\nname = 'total'"})
        model.script = doing({"Step": f"wget -qO- http://localhost:{api.port}/"})
        assert run(project, model, "--allow-host", "*").outcomes["march"]["denied_hosts"] == [
            f"localhost:{api.port}"
        ]
