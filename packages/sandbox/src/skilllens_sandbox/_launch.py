"""The command line that starts a program under a policy."""

import errno
import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from . import _bwrap, _seatbelt
from ._isolation import Isolation, launcher_of
from ._policy import Policy


@dataclass(frozen=True, kw_only=True)
class Wiring:
    """What joins a command to its network."""

    shares_network: bool = False
    loopback_ports: Sequence[int] = ()
    """Ports of the host that stay open to a command that has no network of its own."""
    ports: str = ""
    """Those on which the first program in a container must listen for the gateway."""
    prelude: Sequence[str] = ()
    """A program that runs first, and then becomes the command."""
    readable: Sequence[Path] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    descriptors: Sequence[int] = ()


def launch(
    argv: Sequence[str], policy: Policy, cwd: Path, isolation: Isolation, status_fd: int, wiring: Wiring
) -> subprocess.Popen[bytes]:
    """Start the command in a session of its own. bwrap reports its progress to `status_fd`."""
    if isinstance(argv, str) or not argv:
        raise ValueError("argv must be a list that starts with a program")
    program = _find(argv[0], policy, cwd)
    command = [*wiring.prelude, str(program), *argv[1:]]
    policy = replace(
        policy,
        readable=(*policy.readable, *wiring.readable),
        env={**policy.env, **wiring.env},
        network=wiring.shares_network,
    )
    if isolation.backend == "sandbox-exec":
        command = [launcher_of("sandbox-exec"), *_seatbelt.options(policy, wiring.loopback_ports), *command]
    if isolation.backend != "bwrap":
        return _start(command, policy, cwd, dict(policy.env))
    # In argv the environment would show in `ps`; as bwrap's own, LD_PRELOAD would act outside the sandbox.
    with tempfile.TemporaryFile() as file:
        file.writelines(os.fsencode(word) + b"\0" for word in _bwrap.options(policy, program, cwd))
        file.seek(0)
        wrapper = [launcher_of("bwrap"), "--args", str(file.fileno()), "--json-status-fd", str(status_fd)]
        descriptors = (file.fileno(), status_fd, *wiring.descriptors)
        return _start([*wrapper, "--", *command], policy, cwd, {}, descriptors)


def _start(
    command: list[str], policy: Policy, cwd: Path, env: dict[str, str], fds: Sequence[int] = ()
) -> subprocess.Popen[bytes]:
    # The session starts here and not with bwrap's --new-session, which would move the sandbox out of the
    # group that gets killed.
    return subprocess.Popen(
        [*_memory_limit(policy.max_memory_bytes), *command],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        bufsize=0,
        cwd=cwd,
        env=env,
        pass_fds=fds,
        start_new_session=True,
    )


def _find(name: str, policy: Policy, cwd: Path) -> Path:
    folders = [""] if os.sep in name else os.get_exec_path(policy.env)
    candidates = [path for folder in folders if os.path.isfile(path := Path(cwd, folder, name).absolute())]
    if not candidates:
        raise FileNotFoundError(errno.ENOENT, "No such program", name)
    for path in candidates:
        if os.access(path, os.X_OK):
            return path
    raise PermissionError(errno.EACCES, "The program is not executable", name)


def _memory_limit(limit: int | None) -> list[str]:
    # The data limit, because runtimes such as Node reserve far more address space than they use.
    if limit is None:
        return []
    if prlimit := shutil.which("prlimit", path=os.defpath):
        return [prlimit, f"--data={limit}", "--"]
    return ["/bin/sh", "-c", f'ulimit -d {limit // 1024} && exec "$@"', "sh"]
