"""Our two programs inside a container. They run on the kit's Python, and import nothing else of the package.

usage: resident.py              the first process, which ends the container when its input closes
       resident.py FOLDER MARK  joins the gateway, and becomes the command that FOLDER describes
"""

import _signal  # type: ignore[import-not-found]
import _socket
import os
import sys

MARK = b"SANDBOX_COMMAND"
CANNOT_START, CANNOT_START_CODE = "cannot start in the container", 125
_MEMORY_FILES = ("/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control")


def content(path: str) -> bytes:
    try:
        with open(path, "rb") as file:  # noqa: PTH123
            return file.read()
    except OSError:
        return b""


def keep_house() -> None:
    """Each line names a command to kill, or none. The answer is how many processes memory has killed so far."""
    _signal.signal(_signal.SIGCHLD, _signal.SIG_IGN)
    line = b"\n"
    while line:
        if mark := line.strip():
            kill(MARK + b"=" + mark)
        words = b" ".join(map(content, _MEMORY_FILES)).split()
        os.write(1, (words[words.index(b"oom_kill") + 1] if b"oom_kill" in words else b"0") + b"\n")
        line = sys.stdin.buffer.readline()


def kill(entry: bytes) -> None:
    for pid in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
        if entry in content(f"/proc/{pid}/environ").split(b"\0"):
            try:  # noqa: SIM105
                os.killpg(os.getpgid(int(pid)), _signal.SIGKILL)
            except OSError:
                pass  # It has just ended.


def become(folder: str, mark: str) -> None:
    where, ports, count, *words = content(f"{folder}/command").split(b"\0")
    argv, given = words[: int(count)], words[int(count) :]
    entries = (*content("/proc/self/environ").split(b"\0"), *given, MARK + b"=" + mark.encode())
    variables = dict(entry.partition(b"=")[::2] for entry in entries if entry)
    if os.getpgrp() != os.getpid():
        os.setsid()
    if ports:
        sys.path.append(__file__.rpartition("/")[0])
        import inside  # type: ignore[import-not-found]

        control = _socket.socket(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
        control.connect(f"{folder}/door")
        inside.hand_out_listeners(control, ports.decode())
        inside.leave_a_socket_maker(control)
        control.close()
    for number in (_signal.SIGPIPE, _signal.SIGXFSZ):
        _signal.signal(number, _signal.SIG_DFL)
    os.chdir(where)
    try:
        os.execvpe(argv[0], argv, variables)
    except FileNotFoundError:
        raise OSError(f"{os.fsdecode(argv[0])}; the image lacks it, or its C library") from None


if __name__ == "__main__":
    try:
        become(*sys.argv[1:]) if sys.argv[1:] else keep_house()
    except Exception as error:
        # It must not pass for the command's own failure.
        print(f"{CANNOT_START}: {error}", file=sys.stderr)
        sys.exit(CANNOT_START_CODE)
