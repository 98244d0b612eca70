"""A container that lives no longer than a block, and the commands in it."""

import os
import secrets
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import ExitStack, asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import trio

from .._isolation import Isolation
from .._leftovers import is_left_over, own_prefix
from .._network import Network, Traffic
from .._policy import Policy
from .._process import Process
from .._run import Completed, run
from .._spawn import Running, spawn
from .._workspace import Workspace
from .engine import ContainerFailed, Engine, Image, end_of
from .kit import KIT, PYTHON, kit
from .resident import CANNOT_START, CANNOT_START_CODE

_PREFIX = "skill-lens-"
_COMMANDS = "/.sandbox/commands"
_RESIDENT = (*PYTHON, f"{KIT}/resident.py")
_NOT_THE_COMMAND_S = (CANNOT_START.encode(), b"Error: runc", b"Error: crun", b"Error: OCI", b"OCI runtime")
_START_SECONDS, _ANSWER_SECONDS = 120, 20
_swept: set[str] = set()


@dataclass(frozen=True)
class Mount:
    """A file or folder of this machine, and where the container has it."""

    source: Path
    target: Path
    writable: bool = False


class Container:
    """`open_container` makes one. What a command leaves running goes on, unless that command was stopped."""

    python = PYTHON

    def __init__(self, engine: Engine, name: str, first: Process, commands: Path, memory_mb: int) -> None:
        self._engine, self._name, self._first = engine, name, first
        self._commands, self._memory_mb = commands, memory_mb
        self._isolation = Isolation("container", f"a container of {engine.name}")
        self._turn = trio.Lock()
        self._has_run = self.is_paused = False

    async def run(self, argv: Sequence[str], policy: Policy, *, cwd: Path, stdin: bytes = b"") -> Completed:
        """Of the policy, the network, variables, timeout and output limit apply. Raises `ContainerFailed`."""
        client = self._engine.policy(policy.timeout_seconds, policy.max_output_bytes)
        async with self._command(argv, policy, cwd) as command:
            done = await run(command.client, client, cwd=Path("/"), stdin=stdin)
            command.has_ended = not done.timed_out
        if done.exit_code >= CANNOT_START_CODE and done.stderr.startswith(_NOT_THE_COMMAND_S):
            raise ContainerFailed(end_of(done.stderr))
        return replace(done, isolation=self._isolation, traffic=command.traffic)

    @asynccontextmanager
    async def spawn(self, argv: Sequence[str], policy: Policy, *, cwd: Path) -> AsyncIterator[Running]:
        """As `run`, for a live process."""
        async with (
            self._command(argv, policy, cwd) as command,
            spawn(command.client, self._engine.policy(), cwd=Path("/")) as running,
        ):
            yield Running(running.process, self._isolation, command.traffic)
            command.has_ended = running.process.returncode is not None

    async def pause(self) -> None:
        """Until the next command. Call it before you touch a writable mount, where a process could swap in a link."""
        async with self._turn:
            if self._has_run and not self.is_paused:
                self.is_paused = True
                await self._engine.must("the container cannot be paused", "pause", self._name)

    async def memory_kills(self, stopping: str = "") -> int:
        """How many processes it has lost for want of memory. First it kills the command with this mark."""
        async with self._turn:
            with trio.move_on_after(_ANSWER_SECONDS), suppress(trio.BrokenResourceError, ValueError):
                await self._first.stdin.send_all(f"{stopping}\n".encode())
                return int(await self._first.stdout.receive_some())
        raise ContainerFailed(f"the container has ended, perhaps at its {self._memory_mb} MB of memory")

    @asynccontextmanager
    async def _command(self, argv: Sequence[str], policy: Policy, cwd: Path) -> AsyncIterator["_Command"]:
        from .._gateway.gateway import Gateway

        async with self._turn:
            if self.is_paused:
                await self._engine.must("the container cannot go on", "unpause", self._name)
            self._has_run, self.is_paused = True, False
        mark = secrets.token_hex(8)
        client = [
            self._engine.program,
            "exec",
            "--interactive",
            self._name,
            *_RESIDENT,
            f"{_COMMANDS}/{mark}",
            mark,
        ]
        command, folder = _Command(client, Traffic()), self._commands / mark
        folder.mkdir()
        with ExitStack() as stack:
            env, ports, serving = dict(policy.env), "", None
            if network := (Network(hosts=("*",)) if policy.network is True else policy.network):
                shared = (folder, Path(_COMMANDS, mark))
                gateway = stack.enter_context(
                    Gateway(network, command.traffic, has_namespaces=True, shared=shared)
                )
                env, ports, serving = env | dict(gateway.wiring.env), gateway.wiring.ports, gateway.serving()
            # In the engine's arguments, the variables would show in `ps`.
            words = (str(cwd), ports, str(len(argv)), *argv, *map("=".join, env.items()))
            (folder / "command").write_bytes(b"\0".join(map(os.fsencode, words)))
            try:
                async with serving or nullcontext():
                    yield command
            finally:
                with trio.CancelScope(shield=True):
                    (folder / "command").unlink()
                    if await self.memory_kills("" if command.has_ended else mark):
                        raise ContainerFailed(f"the container ran out of memory, at {self._memory_mb} MB")


@dataclass
class _Command:
    client: list[str]
    traffic: Traffic
    has_ended: bool = False


@asynccontextmanager
async def open_container(
    engine: Engine,
    image: Image,
    mounts: Sequence[Mount] = (),
    *,
    memory_mb: int = 4096,
    max_processes: int = 1024,
    cpus: float | None = None,
) -> AsyncIterator[Container]:
    """It has no network but each command's gateway. If this process is killed it ends, or else the next one removes it."""
    await _remove_leftovers(engine)
    name = own_prefix(_PREFIX) + secrets.token_hex(6)
    with Workspace.temporary(prefix="container-") as commands:
        mounts = (Mount(kit(), Path(KIT)), Mount(commands.root, Path(_COMMANDS)), *mounts)
        argv = [
            *(
                engine.program,
                "run",
                "--rm",
                "--interactive",
                f"--name={name}",
                "--stop-timeout=0",
                "--user=0:0",
            ),
            *("--network=none", *engine.without_proxy, "--log-driver=none", "--no-healthcheck"),
            *("--cap-drop=MKNOD", "--security-opt=no-new-privileges", "--security-opt=label=disable"),
            *(f"--memory={memory_mb}m", f"--memory-swap={memory_mb}m", f"--pids-limit={max_processes}"),
            *([f"--cpus={min(cpus, os.cpu_count() or 1)}"] if cpus else ()),
            *map(_mount_option, mounts),
            *(f"--entrypoint={_RESIDENT[0]}", image.id, *_RESIDENT[1:]),
        ]
        async with spawn(argv, engine.policy(), cwd=Path(tempfile.gettempdir())) as running:
            container = Container(engine, name, running.process, commands.root, memory_mb)
            try:
                await _wait_until_ready(running.process)
                yield container
            finally:
                with trio.CancelScope(shield=True):
                    await _remove(engine, name, running.process, is_paused=container.is_paused)


def _mount_option(mount: Mount) -> str:
    if any(sign in f"{mount.source}{mount.target}" for sign in ',"\n'):
        raise ContainerFailed(f"{mount.source} cannot be mounted at {mount.target}, for a comma or a quote")
    return f"--mount=type=bind,source={mount.source},target={mount.target}{'' if mount.writable else ',readonly'}"


async def _wait_until_ready(first: Process) -> None:
    log = b""
    with trio.move_on_after(_START_SECONDS):
        if await first.stdout.receive_some():
            return
        async for chunk in first.stderr:
            log += chunk
    raise ContainerFailed(f"the container did not start: {end_of(log) or 'the engine gave no answer'}")


async def _remove(engine: Engine, name: str, first: Process, *, is_paused: bool) -> None:
    await first.stdin.aclose()
    with trio.move_on_after(0 if is_paused else _ANSWER_SECONDS):
        await first.wait()
    if first.returncode != 0:
        await engine.call("rm", "--force", "--volumes", name)


async def _remove_leftovers(engine: Engine) -> None:
    """One that was paused when its process died cannot see that its input has closed."""
    if engine.program not in _swept:
        _swept.add(engine.program)
        listed = await engine.call("ps", "--all", "--format={{.Names}}")
        if names := [name for name in listed.stdout.decode().split() if is_left_over(name, _PREFIX)]:
            await engine.call("rm", "--force", "--volumes", *names)
