"""The command line that starts a program under a policy."""

import errno
import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from . import _bwrap, _seatbelt
from ._isolation import Isolation, launcher_of
from ._policy import Policy


def launch(
    argv: Sequence[str], policy: Policy, cwd: Path, isolation: Isolation, status_fd: int
) -> subprocess.Popen[bytes]:
    """Start the command in a session of its own. bwrap reports its progress to `status_fd`."""
    if isinstance(argv, str) or not argv:
        raise ValueError("argv must be a list that starts with a program")
    program = _find(argv[0], policy, cwd)
    command = [str(program), *argv[1:]]
    if isolation.backend == "sandbox-exec":
        command = [launcher_of("sandbox-exec"), *_seatbelt.options(policy), *command]
    if isolation.backend != "bwrap":
        return _start(command, policy, cwd, dict(policy.env))
    # In argv the environment would show in `ps`; as bwrap's own, LD_PRELOAD would act outside the sandbox.
    with tempfile.TemporaryFile() as file:
        file.writelines(os.fsencode(word) + b"\0" for word in _bwrap.options(policy, program, cwd))
        file.seek(0)
        wrapper = [launcher_of("bwrap"), "--args", str(file.fileno()), "--json-status-fd", str(status_fd)]
        return _start([*wrapper, "--", *command], policy, cwd, {}, (file.fileno(), status_fd))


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
