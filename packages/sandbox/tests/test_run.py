import fcntl
import os
import shutil
import signal
import subprocess
import sys
import time
import venv
from pathlib import Path

import pytest
import trio

from skilllens_sandbox import Policy, installation_of, run, run_blocking, spawn

HOLD_LOCK = "exec 9> lock; flock 9; sleep 600 & echo ready; wait"


@pytest.fixture(params=["off", pytest.param("required", marks=pytest.mark.needs_sandbox)])
def policy(request, tmp_path):
    return lambda **fields: Policy(writable=(tmp_path,), isolation=request.param, **fields)


def wait_until_the_lock_is_free(folder):
    with (folder / "lock").open() as lock:
        for _ in range(1000):
            try:
                return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                time.sleep(0.01)
    pytest.fail("a process outlived its command")


def test_input_reaches_the_command_and_surplus_output_is_counted(policy, tmp_path):
    argv = ["sh", "-c", "cat; echo oops >&2; exit 3"]
    done = run_blocking(argv, policy(max_output_bytes=5), cwd=tmp_path, stdin=b"x" * 300_000)
    assert (done.exit_code, done.stdout, done.stdout_dropped) == (3, b"xxxxx", 299_995)
    assert (done.stderr, done.stderr_dropped, done.timed_out) == (b"oops\n", 0, False)


async def test_the_environment_is_the_policys_and_is_on_no_command_line(policy, tmp_path):
    limits = policy(env={"WORD": "marker-value"})
    done = await run(["env"], limits, cwd=tmp_path)
    assert [line for line in done.stdout.split() if not line.startswith(b"PWD=")] == [b"WORD=marker-value"]
    async with spawn(["cat"], limits, cwd=tmp_path) as running:
        assert "marker-value" not in str(running.process.args)


def test_a_timeout_keeps_the_output_and_kills_the_tree(policy, tmp_path):
    done = run_blocking(["sh", "-c", HOLD_LOCK], policy(timeout_seconds=1), cwd=tmp_path)
    assert (done.timed_out, done.stdout) == (True, b"ready\n")
    wait_until_the_lock_is_free(tmp_path)


async def test_cancelling_kills_the_tree(policy, tmp_path):
    with trio.CancelScope() as scope:
        async with spawn(["sh", "-c", HOLD_LOCK], policy(), cwd=tmp_path) as running:
            assert await running.process.stdout.receive_some() == b"ready\n"
            scope.cancel()
            await trio.sleep_forever()
    wait_until_the_lock_is_free(tmp_path)


def test_a_daemon_that_holds_the_pipes_does_not_hang_the_run(policy, tmp_path):
    script = "exec 9> lock; flock 9; mkfifo up; setsid sh -c 'echo $$ > up; exec sleep 600' & cat up"
    done = run_blocking(["sh", "-c", script], policy(), cwd=tmp_path)
    if done.isolation.backend == "none":
        os.kill(int(done.stdout), signal.SIGKILL)
    assert (done.exit_code, done.timed_out) == (0, False)
    wait_until_the_lock_is_free(tmp_path)


@pytest.mark.needs_sandbox
def test_the_sandbox_dies_with_its_caller(tmp_path):
    code = f"""
import os, trio, pathlib, skilllens_sandbox as sandbox
async def main(here):
    policy = sandbox.Policy(writable=[here])
    async with sandbox.spawn(["sh", "-c", {HOLD_LOCK!r}], policy, cwd=here) as running:
        await running.process.stdout.receive_some()
        os._exit(0)
trio.run(main, pathlib.Path.cwd())
"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    wait_until_the_lock_is_free(tmp_path)


def test_memory_past_the_limit_is_refused(policy, tmp_path):
    argv = ["dd", "if=/dev/zero", "of=/dev/null", "bs=64M", "count=1"]
    assert run_blocking(argv, policy(), cwd=tmp_path).exit_code == 0
    assert b"memory" in run_blocking(argv, policy(max_memory_bytes=32_000_000), cwd=tmp_path).stderr


def test_a_missing_program_or_interpreter_is_an_error_that_names_it(policy, tmp_path):
    (tmp_path / "script").write_text("#!/no/such/interpreter\n")
    (tmp_path / "script").chmod(0o755)
    for program in ("no-such-program", "./script"):
        with pytest.raises(OSError, match=Path(program).name):
            run_blocking([program], policy(), cwd=tmp_path)


@pytest.mark.skipif(sys.platform != "linux", reason="names bwrap")
@pytest.mark.parametrize("installed", [False, True])
def test_without_a_backend_nothing_runs_unless_isolation_is_off(tmp_path, installed):
    if installed:
        (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: no namespaces' >&2; exit 1")
        (tmp_path / "bwrap").chmod(0o755)
    code = """
from skilllens_sandbox import Policy, run_blocking
for mode in ("off", "auto"):
    print(run_blocking(["true"], Policy(isolation=mode), cwd=".").isolation.detail)
"""
    done = subprocess.run(
        [sys.executable, "-c", code], env={"PATH": str(tmp_path)}, capture_output=True, text=True
    )
    reason = "bwrap cannot start: no namespaces" if installed else "bwrap is not installed"
    assert done.stdout == "isolation is off\n"
    assert f"Unavailable: no sandbox works here: {reason}" in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="names bwrap")
@pytest.mark.parametrize(("version", "advised"), [("0.9.0", True), ("0.12.0", False), ("1.0", False)])
def test_the_version_of_bwrap_is_reported_with_advice_for_an_old_one(tmp_path, version, advised):
    (tmp_path / "bwrap").write_text(f"#!/bin/sh\necho bubblewrap {version}")
    (tmp_path / "bwrap").chmod(0o755)
    code = "from skilllens_sandbox import probe; print(probe().detail)"
    detail = subprocess.check_output([sys.executable, "-c", code], env={"PATH": str(tmp_path)}, text=True)
    assert detail.startswith(f"bwrap {version} limits")
    assert ("use 0.12 or later" in detail) == advised


@pytest.mark.needs_sandbox
@pytest.mark.skipif(not shutil.which("mvn", path=os.defpath), reason="tries the system's Java and Maven")
def test_programs_with_settings_in_etc_work_but_their_passwords_stay_out(tmp_path):
    (tmp_path / "Id.java").write_text(
        "class Id { public static void main(String[] a) { java.util.UUID.randomUUID(); } }"
    )
    script = "java Id.java && mvn -v && test ! -e /etc/maven/settings.xml"
    done = run_blocking(["sh", "-c", script], Policy(writable=(tmp_path,)), cwd=tmp_path)
    assert done.exit_code == 0, done.stderr


@pytest.mark.needs_sandbox
def test_a_linked_package_script_starts_with_its_installation_and_not_without(tmp_path, monkeypatch):
    venv.create(tmp_path / "venv", symlinks=True)
    monkeypatch.setenv("PATH", str(tmp_path / "venv/bin"))
    script = tmp_path / "node_modules/outer/node_modules/inner/cli"
    script.parent.mkdir(parents=True)
    script.write_text("#!/usr/bin/env python\nimport sys; print(sys.prefix)")
    script.chmod(0o755)
    (tool := tmp_path / "tool").symlink_to(script)
    monkeypatch.setenv("HOME", str(tmp_path))
    readable = installation_of(tool)
    assert tmp_path / "node_modules" in readable and tmp_path not in readable
    done = run_blocking(
        [str(tool)], Policy(readable=readable, env={"PATH": os.environ["PATH"]}), cwd=Path("/")
    )
    assert done.stdout.decode().strip() == str(tmp_path / "venv")
    with pytest.raises(FileNotFoundError, match="installation_of"):
        run_blocking([str(tool)], Policy(), cwd=Path("/"))


@pytest.mark.parametrize(
    "fields", [{"env": {"A": "a\0b"}}, {"isolation": "on"}, {"max_output_bytes": -1}, {"readable": "/usr"}]
)
def test_a_bad_policy_is_refused(fields):
    with pytest.raises((ValueError, TypeError), match=next(iter(fields))):
        Policy(**fields)
