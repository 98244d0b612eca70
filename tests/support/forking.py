"""Runs the real command in a fork of a process that has its libraries loaded, since most of a short run is imports.

The fork gets its own arguments, variables, folder and streams, and enters `skilllens_cli.main` as the script does.
"""

import atexit
import gc
import os
import pickle
import pkgutil
import resource
import select
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from functools import cache
from importlib import import_module
from importlib.util import find_spec

_LARGEST_ORDER = 200_000
_OURS = (
    "cli",
    "authoring",
    "engine",
    "mcp_import",
    "reporting",
    "runners",
    "sandbox",
    "schema",
    "scoring",
    "store",
)
_NOT_LOADED = ("__main__", "cluster", "testing", "langchain", "langchain_models")
_LIBRARIES = (
    *("pydantic_ai.models.openai", "pydantic_ai.models.anthropic", "pydantic_ai.direct", "openai.resources"),
    *("anthropic.resources", "genai_prices.data", "httpcore2"),
    *("mcp.server.lowlevel", "mcp.server.stdio", "rich.console", "trustme", "anyio._backends._trio"),
)
# Each library makes every later fork slower, so these wait for a test that is named after them.
_LANGCHAIN = ("langchain_openai", "langchain_anthropic", "skilllens_runners._models.langchain")


def run_forked(command, *, env, cwd, stdin, timeout, limits):
    """Its exit code, standard output and standard error."""
    with ExitStack() as stack:
        streams = [stack.enter_context(tempfile.TemporaryFile()) for _ in range(3)]
        streams[0].write(stdin or b"")
        streams[0].seek(0)
        ours, theirs = map(stack.enter_context, socket.socketpair(type=socket.SOCK_SEQPACKET))
        more_libraries = _LANGCHAIN if "langchain" in os.environ.get("PYTEST_CURRENT_TEST", "") else ()
        order = pickle.dumps(((command, env, cwd, limits), more_libraries))
        socket.send_fds(_server(), [order], [each.fileno() for each in (*streams, theirs)])
        theirs.close()
        pid = int(ours.recv(32))
        ours.settimeout(timeout)
        try:
            code = int(ours.recv(32))
        except BaseException:
            os.kill(pid, 9)
            raise
        return code, *(os.pread(each.fileno(), os.fstat(each.fileno()).st_size, 0) for each in streams[1:])


def can_fork(command, env):
    """A variable of Python's acts at start-up, and a cluster's workers import the main module again."""
    is_plain = not any(name.startswith("PYTHON") for name in env) and env.get("LANG") == "C.UTF-8"
    fits = sum(map(len, [*command, *env.values()])) < _LARGEST_ORDER / 8
    return sys.platform == "linux" and is_plain and fits and "--scheduler" not in command


@cache
def _server():
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        process = subprocess.Popen([sys.executable, "-P", __file__], stdin=theirs, env={"LANG": "C.UTF-8"})
    atexit.register(process.wait)
    atexit.register(ours.close)
    return ours


def _load():
    import_module("skilllens._internal")
    for package in (import_module(f"skilllens_{name}") for name in _OURS):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}.", onerror=lambda _: None):
            if not any(part in module.name.split(".") for part in _NOT_LOADED):
                import_module(module.name)
    for name in _LIBRARIES:
        if find_spec(name):
            import_module(name)
    _build_reply_models()
    gc.freeze()


def _build_reply_models():
    """The SDKs build these when the first reply comes."""
    for name, module in list(sys.modules.items()):
        if name.startswith(
            ("openai.types.responses.response", "openai.types.chat", "anthropic.types.beta.beta_message")
        ):
            for model in vars(module).values():
                if getattr(model, "__module__", None) == name and hasattr(model, "model_rebuild"):
                    model.model_rebuild(raise_errors=False)


def _serve():
    orders, running = socket.socket(fileno=0), {}
    while True:
        for ready in select.select([orders, *running], [], [])[0]:
            if ready is not orders:
                os.close(ready)
                _report_end(*running.pop(ready))
                continue
            order, descriptors, *_ = socket.recv_fds(orders, _LARGEST_ORDER, 4)
            if not order:
                return
            others = [each for ended, (_, reply) in running.items() for each in (ended, reply)]
            pid = _start(*pickle.loads(order), descriptors, others)
            running[os.pidfd_open(pid)] = pid, descriptors[-1]


def _start(order, more_libraries, descriptors, others):
    *streams, reply = descriptors
    for name in more_libraries:
        import_module(name)
    if not (pid := os.fork()):
        for number, each in enumerate(streams):
            os.dup2(each, number)
        for each in (*descriptors, *others):
            os.close(each)
        try:
            _become(*order)
        finally:
            os._exit(70)
    for each in streams:
        os.close(each)
    os.write(reply, b"%d" % pid)
    return pid


def _report_end(pid, reply):
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    with suppress(OSError):
        os.write(reply, b"%d" % code)
    os.close(reply)


def _become(command, env, cwd, limits):
    from skilllens_cli import main

    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)
    for kind, limit in limits.items():
        resource.setrlimit(kind, (limit, limit))
    sys.argv, tempfile.tempdir = command, None
    sys.stdin = sys.__stdin__ = open(0, closefd=False)  # noqa: SIM115
    code = main()
    atexit._run_exitfuncs()
    sys.stderr.flush()
    os._exit(code)


if __name__ == "__main__":
    _load()
    _serve()
