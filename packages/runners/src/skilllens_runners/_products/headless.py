"""Starting a product for each turn, and reading what it prints."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial

import trio
from msgspec.structs import replace

from skilllens_records import Product, RunnerSettings, Usage
from skilllens_sandbox import Process
from skilllens_schema import UserError
from skilllens_schema._internal import first_error

from .._conversation import Conversation
from .._places.sandboxed_folder import open_empty_place
from .._protocol import Capabilities, Runner, RunnerFault, RunnerPlugin
from .environment import endpoint
from .installed import Installed
from .launcher import Launcher, open_launcher
from .lines import Stderr, lines
from .preset import Preset
from .session import ProductSession, open_product_session
from .trace import Trace

# A child that the product left behind may hold its pipes open.
_DRAIN_SECONDS = 1
_SESSION_ID = re.compile(r"\w[\w.-]*")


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

    return RunnerPlugin(
        capabilities or Capabilities(own_tools=True, is_product=True, continues=bool(preset.resume)),
        open_runner,
        lambda _: preset.why_unpriced,
        describe,
        partial(endpoint, preset),
        lambda _: preset.lacks,
    )


class Headless:
    def __init__(self, installed: Installed, trace: type[Trace]) -> None:
        self._installed, self._trace, self.guest = installed, trace, installed.guest

    async def converse(self, conversation: Conversation) -> None:
        installed, preset = self._installed, self._installed.preset
        async with open_product_session(installed, conversation) as session:
            setup, forgetting = session.launcher.setup, preset.forgetting if conversation.may_continue else ()
            command = [word for word in installed.command if word not in forgetting]
            # Prepared once: after the first turn the agent may have left links among those files.
            argv = [*command, *preset.prepare(setup), *installed.product.args]
            conversation.agent_seconds = 0
            trace = await self._turn(session, [*argv, *preset.opening(setup)], session.prompt, None)
            while (prompt := await conversation.next_prompt()) is not None:
                if not (preset.resume and _SESSION_ID.fullmatch(str(trace.session_id))):
                    raise RunnerFault(f"{trace.runner} named no session, so the conversation cannot go on")
                trace = await self._turn(session, [*argv, *preset.resume(trace.session_id)], prompt, trace)

    async def _turn(
        self, session: ProductSession, argv: list[str], prompt: str, earlier: Trace | None
    ) -> Trace:
        conversation, trace = session.conversation, self._trace(session)
        started = trio.current_time() - conversation.user_seconds
        try:
            exit_code, stderr = await self._run(session.launcher, argv, prompt, trace)
        finally:
            seconds = trio.current_time() - conversation.user_seconds - started
            conversation.agent_seconds = (conversation.agent_seconds or 0) + seconds
            trace.close()
            is_a_total = trace.preset.counts_whole_session
            conversation.spend(
                _since(earlier.usage(), trace.usage()) if earlier and is_a_total else trace.usage()
            )
        if trace.ended and not trace.failure:
            trace.read_logged_finish()
        _check_ending(trace, exit_code, stderr)
        return trace

    async def _run(
        self, launcher: Launcher, argv: list[str], prompt: str, trace: Trace
    ) -> tuple[int, Stderr]:
        stderr, is_an_argument = Stderr(trace.conversation), "{prompt}" in argv
        try:
            async with (
                launcher.spawn([prompt if word == "{prompt}" else word for word in argv]) as process,
                trio.open_nursery() as nursery,
            ):
                nursery.start_soon(_send, process, "" if is_an_argument else prompt, trace)
                nursery.start_soon(stderr.drain, process.stderr)
                nursery.start_soon(_read, process, self._installed.product.max_output_bytes, trace)
                exit_code = await process.wait()
                nursery.cancel_scope.relative_deadline = _DRAIN_SECONDS
        except (OSError, ValueError) as error:
            raise RunnerFault(f"{trace.runner} cannot be started: {error}") from error
        except ExceptionGroup as group:
            if not isinstance(fault := first_error(group), RunnerFault):
                raise
            raise fault from None
        return exit_code, stderr


def _since(before: Usage, now: Usage) -> Usage:
    return replace(
        now,
        tokens=now.tokens and max(0, now.tokens - (before.tokens or 0)),
        cost_usd=now.cost_usd and max(0, now.cost_usd - (before.cost_usd or 0)),
    )


async def _send(process: Process, prompt: str, trace: Trace) -> None:
    with suppress(trio.BrokenResourceError):
        await trace.send(prompt, process.stdin)


async def _read(process: Process, max_bytes: int, trace: Trace) -> None:
    async for line in lines(process.stdout, max_bytes):
        trace.feed(line)
        with suppress(trio.BrokenResourceError, trio.ClosedResourceError):
            await trace.attend(process.stdin)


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
