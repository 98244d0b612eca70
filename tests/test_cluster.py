"""`--scheduler`, on real Dask clusters that are bound to loopback."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

import distributed
import psutil
import pytest

from support.model import Call, Hang, Say, verdicts
from support.project import Project
from support.watching import steady, wait_for

pytestmark = pytest.mark.slow

NO_KEYS = {"OPENAI_API_KEY": None, "ANTHROPIC_API_KEY": None}
WORKER_KEY = "the-key-of-the-workers"
# A local scheduler runs in the command's process, and calls this as it closes.
INTERRUPT_ON_CLOSING = """
import os, pathlib, signal
def dask_teardown(scheduler):
    os.kill(os.getpid(), signal.SIGINT)
    pathlib.Path("interrupted").touch()
"""
# Run on a worker, it counts all that Dask brings there.
COUNT_BYTES = """
import distributed, distributed.comm.tcp as tcp
distributed.received, decode = 0, tcp.from_frames
def counting(frames, *arguments, **options):
    distributed.received += sum(memoryview(frame).nbytes for frame in frames)
    return decode(frames, *arguments, **options)
tcp.from_frames = counting
"""


def cases(count):
    return [
        {"name": str(n), "task": f"task {n}", "assertions": [{"kind": "contains", "value": "done"}]}
        for n in range(count)
    ]


class Cluster:
    """Started as the manual says. Where bwrap exists, the workers cannot see the client's folder."""

    def __init__(self, project, folder, stack):
        self._client, self._stack = project, stack
        self._host = stack.enter_context(Project(folder))
        self.scheduler, _ = self._start(
            "scheduler", "--host", "127.0.0.1", "--port", 0, "--scheduler-file", "s.json"
        )
        file = self._host.root / "s.json"
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def add_worker(self, key=WORKER_KEY, **env):
        blind = ["bwrap", "--dev-bind", "/", "/", "--tmpfs", self._client.root, "--die-with-parent"]
        line = ("worker", self.address, "--host", "127.0.0.1", "--nthreads", 2, "--no-nanny")
        process, log = self._start(
            *line, before=blind if shutil.which("bwrap") else (), **dict.fromkeys(NO_KEYS, key), **env
        )
        wait_for(lambda: "Registered to" in log.read_text())
        return process

    def _start(self, *arguments, before=(), **env):
        log = self._host.root / f"{len(list(self._host.root.iterdir()))}.log"
        line = [*before, sys.executable, "-m", "dask", *arguments, "--dashboard-address", "127.0.0.1:0"]
        with log.open("w") as output:
            process = subprocess.Popen(
                list(map(str, line)), cwd=self._host.root, env=self._host.environment(env), stderr=output
            )
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process, log


@pytest.fixture
def cluster(project, tmp_path):
    with ExitStack() as stack:
        yield Cluster(project, tmp_path / "elsewhere", stack)


def test_the_report_equals_a_local_one_and_the_ceiling_holds(project, model, cluster):
    def agent(request):
        if request.response_schema:
            return verdicts(request)
        steps = [
            Call("read_skill_file", {"path": "notes.md"}),
            Call("write_file", {"path": "out.txt", "content": "é"}),
        ]
        return (
            steps[request.turn]
            if request.prompt == "work" and request.turn < 2
            else Say(" ".join(["done", *request.tool_results]))
        )

    working = {
        "name": "files",
        "task": "work",
        "workspace": {"files": {"seed.txt": "s"}},
        "assertions": [
            {"kind": "contains", "value": "bundled"},
            {"kind": "contains", "file": "out.txt", "value": "é"},
        ],
        "judge": {"rubric": ["It is done"]},
    }
    project.skill(cases=[*cases(2), working], files={"notes.md": "bundled"})
    model.script = agent
    cluster.add_worker()
    flags = (*model.flags, "--judge", "pydantic-ai", "--baseline", "none", "--repeat", 2, "--concurrency", 4)

    remote = project.report(*flags, "--scheduler", cluster.address, env=NO_KEYS)

    assert remote.code == 0, remote.stdout
    assert {request.headers["authorization"] for request in model.requests} == {f"Bearer {WORKER_KEY}"}
    sent = len(model.requests)
    assert project.report(*flags, "--offline", env=NO_KEYS).code == 0 and len(model.requests) == sent
    assert steady(project.report(*flags, "--no-store").json) == steady(remote.json)
    assert len(model.requests) == 2 * sent

    model.requests.clear()
    model.script = [Say("done", input_tokens=1_000_000, output_tokens=0)]
    project.skill(cases=cases(6))
    capped = project.report(*model.flags, "--scheduler", cluster.address, "--max-spend", 0.45, env=NO_KEYS)
    assert (capped.code, len(model.requests), capped.json["summary"]["not_run"]) == (1, 3, 3)


def test_a_killed_worker_loses_and_doubles_nothing(project, model, cluster):
    project.skill(cases=cases(8))
    doomed = cluster.add_worker("the-doomed-key")
    model.script = lambda r: (
        Hang() if "doomed" in r.headers["authorization"] and len(model.requests) > 3 else Say("done")
    )
    process = project.start(
        "run", *model.flags, "--scheduler", cluster.address, "--concurrency", 4, "--json", env=NO_KEYS
    )
    wait_for(lambda: len(model.requests) == 5 and model.in_flight == 2)
    cluster.add_worker()
    doomed.kill()

    report = json.loads(process.communicate(timeout=90)[0])

    assert [(each["case_name"], each["status"]) for each in report["outcomes"]] == [
        (str(n), "passed") for n in range(8)
    ]
    answered = Counter(request.prompt for request in model.requests if request.status == 200)
    assert answered == Counter(f"task {n}" for n in range(8))
    assert json.loads(project.run("runs", "list", "--json").stdout)[0]["trials"] == 8


def test_no_trial_waits_in_dask_to_start_past_the_ceiling(project, model, cluster):
    project.skill(cases=cases(8))
    model.script = [Say("done", input_tokens=1_000_000, output_tokens=0)]
    cluster.add_worker()
    flags = ("--scheduler", cluster.address, "--concurrency", 8, "--max-spend", 0.01)

    capped = project.report(*model.flags, *flags, env=NO_KEYS)

    assert (len(model.requests), capped.json["summary"]["not_run"]) == (2, 6)


def test_a_hung_worker_is_left_behind_and_a_late_one_gets_the_files(project, model, cluster):
    project.skill(cases=cases(6), files={"notes.md": "bundled"})
    doomed = psutil.Process(cluster.add_worker("the-doomed-key").pid)
    model.script = lambda r: Hang() if "doomed" in r.headers["authorization"] else Say("done")
    process = project.start(
        "run", *model.flags, "--scheduler", cluster.address, "--concurrency", 2, "--json", env=NO_KEYS
    )
    wait_for(lambda: model.in_flight == 2)
    for each in (doomed, *doomed.children(recursive=True)):
        each.suspend()
    cluster.add_worker()

    report = json.loads(process.communicate(timeout=90)[0])

    assert [each["status"] for each in report["outcomes"]] == ["passed"] * 6
    assert len(model.requests) == 2 + 6


def test_a_local_cluster_ends_its_hung_worker(project, model):
    project.skill(cases=cases(2))
    model.script = lambda request: Hang() if len(model.requests) == 1 else Say("done")
    process = project.start("run", *model.flags, "--scheduler", "local:2", "--concurrency", 1, "--json")
    wait_for(lambda: model.in_flight)
    (hung,) = (
        child
        for child in psutil.Process(process.pid).children()
        if any(each.raddr and f":{each.raddr.port}" in str(model.flags) for each in child.net_connections())
    )
    hung.suspend()

    try:
        assert json.loads(process.communicate(timeout=90)[0])["summary"]["passed"] == 2
        wait_for(lambda: not hung.is_running() or hung.status() == "zombie")
    finally:
        with suppress(psutil.NoSuchProcess):
            hung.kill()


def test_files_reach_a_worker_once_and_leave_with_the_run(project, model, cluster):
    size = 900_000
    seeded = [each | {"workspace": {"files": {"seed.txt": "s"}}} for each in cases(8)]
    project.skill(cases=seeded, files={"notes.md": "bundled", "big.txt": "x" * size})
    read = Call("read_skill_file", {"path": "notes.md"})
    model.script = lambda r: read if r.turn == 0 else Say("done" if "bundled" in r.tool_results[0] else "no")
    cluster.add_worker()

    with distributed.Client(cluster.address, set_as_default=False) as client:
        client.run(exec, COUNT_BYTES, {})
        result = project.report(*model.flags, "--scheduler", cluster.address, "--concurrency", 2, env=NO_KEYS)
        (received,) = client.run(eval, "__import__('distributed').received", {}).values()
        (pid,) = client.run(os.getpid).values()

    assert result.json["summary"]["passed"] == 8, result.json["outcomes"][0]
    assert size < received < 2 * size
    opened = [each for each in Path(f"/proc/{pid}/fd").iterdir() if each.is_file()]
    assert not [each for each in opened if each.stat().st_size >= size and not each.stat().st_nlink]


def test_ctrl_c_stops_the_trials_on_workers_that_live_on(project, model, cluster):
    project.skill(cases=cases(8))
    model.script = lambda request: Say("done") if len(model.requests) == 1 else Hang()
    cluster.add_worker()
    line = ("run", *model.flags, "--scheduler", cluster.address, "--concurrency", 4, "--json")
    process = project.start(*line, env=NO_KEYS)
    wait_for(lambda: len(model.requests) == 3)
    assert any(line.startswith("Progress: 1/8") for line in process.stderr)

    process.send_signal(signal.SIGINT)

    report = json.loads(process.communicate(timeout=60)[0])
    assert (process.returncode, len(report["outcomes"]), len(report["not_run"])) == (130, 1, 7)
    wait_for(lambda: not model.in_flight)
    model.script = [Say("done")]
    assert project.run(*line, "--resume", env=NO_KEYS).code == 0
    assert len(model.requests) == 3 + 7


def test_a_worker_without_a_key_is_named_before_any_trial(project, model, cluster):
    project.skill(cases=cases(1))
    cluster.add_worker(None)
    result = project.run(
        "run",
        "--runner",
        "pydantic-ai",
        "--model",
        "anthropic:claude-haiku-4-5",
        "--scheduler",
        cluster.address,
    )
    assert result.code == 2 and re.search(
        r"the worker at tcp://127.* cannot serve.*ANTHROPIC_API_KEY", result.stderr
    )


def test_a_worker_with_another_version_of_a_model_library_is_refused(project, model, cluster):
    project.skill(cases=cases(1))
    (project.home / "openai-0.1.dist-info").mkdir()
    (project.home / "openai-0.1.dist-info/METADATA").write_text("Name: openai\nVersion: 0.1\n")
    cluster.add_worker(PYTHONPATH=project.home)

    result = project.run("run", *model.flags, "--scheduler", cluster.address)

    assert (result.code, model.requests) == (2, [])
    assert "openai 0.1" in result.stderr


def test_a_local_cluster_stays_on_loopback_and_leaves_nothing(project, model):
    project.skill(cases=cases(3))
    model.script = lambda request: Say("done") if request.prompt == "task 0" else Hang()
    line = ("run", *model.flags, "--scheduler", "local:2", "--concurrency", 2, "--json")
    process = project.start(*line, start_new_session=True)
    wait_for(lambda: len(model.requests) == 3)
    family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
    listening = {
        each.laddr.ip for member in family for each in member.net_connections() if each.status == "LISTEN"
    }

    # As a terminal does it.
    os.killpg(process.pid, signal.SIGINT)

    stdout, stderr = process.communicate(timeout=60)
    assert listening == {"127.0.0.1"}
    assert (process.returncode, len(json.loads(stdout)["outcomes"]), len(model.requests)) == (130, 1, 3)
    assert "Traceback" not in stderr and "distributed" not in stderr, stderr
    wait_for(lambda: not any(each.is_running() and each.status() != "zombie" for each in family))
    assert not list(Path(project.tmp).iterdir())


@pytest.mark.parametrize(
    ("address", "cause"),
    [("local:0", "from 1 to 99"), ("nowhere", "tcp://host:8786"), ("", "cannot be reached")],
)
def test_a_bad_address_is_refused(project, address, cause):
    project.skill(cases=cases(1))
    dead = project.dead_url.replace("http", "tcp")
    result = project.run(
        "run", "--scheduler", address or dead, env={"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "1s"}
    )
    assert result.code == 2 and cause in result.stderr


def test_a_lost_scheduler_stops_the_run_and_is_no_score(project, model, cluster):
    project.skill(cases=cases(3))
    model.script = lambda request: Say("done") if len(model.requests) == 1 else Hang()
    cluster.add_worker()
    process = project.start(
        "run",
        *model.flags,
        "--scheduler",
        cluster.address,
        "--infra-exit-code",
        3,
        "--json",
        "--concurrency",
        1,
    )
    wait_for(lambda: len(model.requests) == 2)

    cluster.scheduler.kill()

    report = json.loads(process.communicate(timeout=90)[0])
    assert (process.returncode, [each["status"] for each in report["outcomes"]]) == (3, ["passed", "errored"])
    assert "scheduler was lost" in report["not_run"][0]["reason"]


def test_ctrl_c_while_the_cluster_closes_keeps_the_report(project, model):
    project.skill(cases=cases(1))
    preload = project.write("interrupt.py", INTERRUPT_ON_CLOSING)
    env = {"DASK_DISTRIBUTED__SCHEDULER__PRELOAD": json.dumps([str(preload)])}

    result = project.run("run", *model.flags, "--scheduler", "local:1", "--json", env=env)

    assert (project.root / "interrupted").exists()
    assert json.loads(result.stdout)["summary"]["passed"] == 1 and "Traceback" not in result.stderr
    assert not list(project.tmp.iterdir())


def test_sigterm_while_the_cluster_starts_leaves_nothing(project, model):
    project.skill(cases=cases(1))
    model.script = [Hang()]
    process = project.start("run", *model.flags, "--scheduler", "local:1")
    wait_for(lambda: list(project.tmp.iterdir()))

    process.terminate()

    _, stderr = process.communicate(timeout=60)
    assert process.returncode == 143 and "Traceback" not in stderr, stderr
    assert not list(project.tmp.iterdir())
