"""Each guard, as this user and as an ordinary one, beside a control with isolation off."""

import os
import pickle
import socket
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest

from skilllens_sandbox import Policy

pytestmark = pytest.mark.needs_sandbox

# Root is given up after the imports and a first run, because this Python may be unreadable to others.
DRIVER = """
import os, pickle, sys
from pathlib import Path
from skilllens_sandbox import Policy, run_blocking
run_blocking(["true"], Policy(isolation="off"), cwd=Path("/"))
if (uid := int(sys.argv[1])) != os.getuid():
    os.setgroups([]); os.setgid(uid); os.setuid(uid)
while sys.stdin.buffer.peek(1):
    argv, policy = pickle.load(sys.stdin.buffer)
    pickle.dump(run_blocking(argv, policy, cwd=Path("/")), sys.stdout.buffer)
    sys.stdout.flush()
"""


@pytest.fixture(scope="module", params=[0, 65534] if os.getuid() == 0 else [os.getuid()])
def shell(request):
    with subprocess.Popen(
        [sys.executable, "-c", DRIVER, str(request.param)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={"PATH": os.defpath},
    ) as driver:

        def ask(script, policy):
            pickle.dump((["bash", "-c", script], policy), driver.stdin)
            driver.stdin.flush()
            return pickle.load(driver.stdout)

        identity = ask("id -u", Policy())
        assert int(identity.stdout) == request.param
        if identity.isolation.backend == "none":
            pytest.skip(identity.isolation.detail)
        yield ask


@pytest.fixture
def folder():
    with tempfile.TemporaryDirectory() as name:
        root = Path(name).resolve()
        (root / "inner/deep").mkdir(parents=True)
        (root / "alias").symlink_to("inner")
        for each in (root, root / "inner", root / "inner/deep"):
            each.chmod(0o777)
            (each / "marker").write_text("marker")
            (each / "marker").chmod(0o666)
        yield root


def policy_in(folder, **names):
    return Policy(**{field: (folder / name,) for field, name in names.items()})


def assert_guarded(shell, script, policy):
    guarded = shell(script, policy)
    assert (guarded.isolation.backend, guarded.exit_code) == ("bwrap", 1)
    assert shell(script, replace(policy, isolation="off")).exit_code == 0


@pytest.mark.parametrize(
    ("script", "names"),
    [
        ("cat {}/marker", {}),
        ("cat {}/inner/../marker", {"writable": "inner"}),
        ("echo > {}/marker", {"readable": "."}),
        ("cat {}/marker", {"readable": ".", "hidden": "marker"}),
        ("cat {}/marker", {"writable": ".", "hidden": "."}),
        ("cat {}/inner/marker", {"readable": ".", "hidden": "alias"}),
        ("cat {}/alias/deep/marker", {"readable": "alias", "hidden": "inner/deep"}),
        ("echo > {}/inner/new", {"writable": ".", "hidden": "inner"}),
        ("echo > {}/inner/marker", {"writable": ".", "readable": "inner"}),
        ("test -e {}/inner", {"hidden": "inner"}),
    ],
)
def test_a_path_the_policy_withholds_is_out_of_reach(shell, folder, script, names):
    assert_guarded(shell, script.format(folder), policy_in(folder, **names))


def test_a_writable_folder_inside_a_hidden_one_works_through_a_link(shell, folder):
    policy = policy_in(folder, readable=".", hidden="inner", writable="alias/deep")
    assert shell(f"cp {folder}/marker {folder}/alias/deep/copy", policy).exit_code == 0
    assert (folder / "inner/deep/copy").read_text() == "marker"


def test_tmp_is_empty_and_writable(shell):
    done = shell("ls -A /tmp; echo ok > /tmp/new; cat /tmp/new", Policy(hidden=(Path("/tmp"),)))
    assert done.stdout == b"ok\n"


def test_a_loopback_listener_is_reached_only_with_the_network_on(shell):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        script = f"echo > /dev/tcp/127.0.0.1/{listener.getsockname()[1]}"
        assert_guarded(shell, script, Policy())
        assert shell(script, Policy(network=True)).exit_code == 0


def test_the_processes_of_the_host_are_not_seen(shell):
    assert_guarded(shell, f"test -e /proc/{os.getpid()}", Policy())


def test_no_capability_is_left(shell):
    assert_guarded(shell, "grep 'CapBnd:.*[1-9a-f]' /proc/self/status", Policy())
