"""Starting a product for one prompt, and reading what it prints."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial

import trio

from skilllens_records import Product, RunnerSettings
from skilllens_schema import UserError

from .._conversation import Conversation
from .._places.sandboxed_folder import open_empty_place
from .._protocol import Capabilities, Runner, RunnerFault, RunnerPlugin
from .environment import endpoint
from .installed import Installed
from .launcher import Launcher, open_launcher
from .lines import Stderr, lines
from .preset import Preset
from .session import open_product_session
from .trace import Trace

# A child that the product left behind may hold its pipes open.
_DRAIN_SECONDS = 1


def headless_plugin(
    preset: Preset, trace: type[Trace], capabilities: Capabilities | None = None
) -> RunnerPlugin:
    @asynccontextmanager
    async def open_runner(settings: RunnerSettings) -> AsyncIterator[Runner]:
        yield Headless(Installed(preset, settings), trace)

    async def describe(settings: RunnerSettings) -> Product:
        installed = Installed(preset, settings)
        # Nobody knows what an arbitrary command would do with `--version`.
        return installed.facts(await _version(installed) if preset.command else "")

    capabilities = capabilities or Capabilities(own_tools=True, is_product=True)
    return RunnerPlugin(
        capabilities, open_runner, lambda _: preset.why_unpriced, describe, partial(endpoint, preset)
    )


class Headless:
    def __init__(self, installed: Installed, trace: type[Trace]) -> None:
        self._installed, self._trace = installed, trace

    async def converse(self, conversation: Conversation) -> None:
        async with open_product_session(self._installed, conversation) as session:
            trace = self._trace(session)
            started = trio.current_time()
            try:
                exit_code, stderr = await self._run(session.launcher, session.prompt, trace)
            finally:
                conversation.agent_seconds = trio.current_time() - started
                trace.close()
                conversation.spend(trace.usage())
            if trace.ended and not trace.failure:
                trace.read_logged_finish()
            _check_ending(trace, exit_code, stderr)

    async def _run(self, launcher: Launcher, prompt: str, trace: Trace) -> tuple[int, Stderr]:
        installed, stderr = self._installed, Stderr(trace.conversation)
        command = [prompt if word == "{prompt}" else word for word in installed.command]
        argv = [*command, *installed.preset.prepare(launcher.setup), *installed.product.args]
        stdin = b"" if "{prompt}" in installed.command else prompt.encode()
        try:
            async with launcher.spawn(argv) as process, trio.open_nursery() as nursery:
                nursery.start_soon(_send, process.stdin, stdin)
                nursery.start_soon(stderr.drain, process.stderr)
                nursery.start_soon(_read, process.stdout, installed.product.max_output_bytes, trace)
                exit_code = await process.wait()
                nursery.cancel_scope.relative_deadline = _DRAIN_SECONDS
        except (OSError, ValueError) as error:
            raise RunnerFault(f"{trace.runner} cannot be started: {error}") from error
        return exit_code, stderr


async def _send(stream: trio.abc.SendStream, content: bytes) -> None:
    async with stream:
        with suppress(trio.BrokenResourceError):
            await stream.send_all(content)


async def _read(stream: trio.abc.ReceiveStream, max_bytes: int, trace: Trace) -> None:
    async for line in lines(stream, max_bytes):
        trace.feed(line)


def _check_ending(trace: Trace, exit_code: int, stderr: Stderr) -> None:
    """Exit 0 proves nothing: some products end with it after a rejected key."""
    if trace.failure:
        raise trace.failure
    said = f": {stderr.quote()}" if stderr.quote() else ""
    if exit_code and not trace.conversation.stop:
        # A product that fails before its first event has rejected its flags or its setup, unless it was killed.
        fatal = not trace.started and 0 < exit_code < 128
        raise RunnerFault(f"{trace.runner} exited with code {exit_code}{said}", fatal=fatal, setup=fatal)
    if not trace.ended:
        raise RunnerFault(f"the trace of {trace.runner} ends before its result{said}")


async def _version(installed: Installed) -> str:
    async with open_empty_place(installed.settings) as place, open_launcher(installed, place) as launcher:
        try:
            done = await launcher.run("--version")
        except OSError as error:
            raise UserError(f"runner {installed.settings.name!r} cannot be started: {error}") from error
    found = re.search(rb"\d+\.\d+[\w.+-]*\w|\d+\.\d", done.stdout)
    return found[0].decode() if found and not done.exit_code else ""
