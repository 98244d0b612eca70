"""One agent process for each conversation."""

import json
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import trio
from acp import RequestError

from skilllens_records import Product, RunnerSettings
from skilllens_schema import UserError
from skilllens_schema._internal import first_error

from .._conversation import Conversation
from .._places.sandboxed_folder import open_empty_place
from .._products.installed import Installed
from .._products.launcher import Launcher, open_launcher
from .._products.lines import Stderr
from .._products.session import open_product_session
from .._protocol import RunnerFault
from .known_agents import known_agent
from .link import Client, Json, Link, open_link
from .session import initialize, open_session
from .trace import AcpTrace

_HANDSHAKE_SECONDS = 30
_AUTHENTICATION_CODES = (-32000, 401)
_MISSHAPEN = (LookupError, TypeError, AttributeError, ValueError)


class _Agent(Installed):
    def _command(self) -> tuple[str, ...]:
        """A missing program is one more agent that cannot be started, which its trial reports."""
        command = self.product.command
        return command if command and not shutil.which(command[0]) else super()._command()


class _Unrecorded:
    """The client of a handshake that belongs to no trial."""

    def sent(self, message: Json) -> None:
        pass

    def feed(self, line: str) -> None:
        pass

    def permit(self, params: Json) -> Json:
        return {"outcome": {"outcome": "cancelled"}}

    async def fill_in(self, form: Json) -> Json:
        return {"action": "cancel"}


async def _take_turns(link: Link, session_id: str, first_prompt: str, trace: AcpTrace) -> None:
    prompt: str | None = first_prompt
    while prompt is not None:
        blocks = [{"type": "text", "text": prompt}]
        trace.end_turn(await link.request("session/prompt", sessionId=session_id, prompt=blocks))
        prompt = await trace.conversation.next_prompt()


class AcpRunner:
    def __init__(self, settings: RunnerSettings) -> None:
        self._name, self._known = settings.name, known_agent(settings)
        permissive = bool(settings.product and settings.product.permissive)
        self._agent = _Agent(self._known.preset(permissive=permissive), settings)
        self.guest = self._agent.guest

    async def describe(self) -> Product:
        """Only an unknown model raises. Any other failure is met again by a trial, which keeps the evidence."""
        version = ""
        with (
            suppress(RunnerFault, RequestError, OSError, *_MISSHAPEN),
            trio.move_on_after(_HANDSHAKE_SECONDS),
        ):
            async with (
                open_empty_place(self._agent.settings) as place,
                open_launcher(self._agent, place) as launcher,
                self._start(launcher, _Unrecorded(), Stderr()) as link,
            ):
                version = await initialize(link)
                if launcher.setup.model:
                    await open_session(link, launcher.setup, self._known)
        return self._agent.facts(version)

    async def converse(self, conversation: Conversation) -> None:
        async with open_product_session(self._agent, conversation) as session:
            trace = AcpTrace(session, self._known)
            started = trio.current_time()
            try:
                await self._prompt(session.launcher, session.prompt, trace)
            finally:
                conversation.agent_seconds = trio.current_time() - started - conversation.user_seconds
                trace.close()
                conversation.spend(trace.usage())

    async def _prompt(self, launcher: Launcher, prompt: str, trace: AcpTrace) -> None:
        stderr, session = Stderr(trace.conversation), None
        try:
            async with self._start(launcher, trace, stderr) as link:
                await initialize(link, has_user=launcher.setup.has_user)
                session = await open_session(link, launcher.setup, self._known)
                trace.advertised_model = session.model
                await _take_turns(link, session.id, prompt, trace)
                if self._agent.preset.logged_finish:
                    await link.let_exit()
            trace.finish()
        except (RequestError, UserError, OSError, *_MISSHAPEN) as error:
            if isinstance(error, RequestError) and trace.conversation.stop:
                return  # Claude's adapter reports a cut reply as an error.
            fault = self._fault(error, trace)
            said = f"; its stderr: {stderr.quote()}" if stderr.quote() else ""
            # What breaks the handshake has nothing to do with the case.
            fatal, setup = fault.fatal or session is None, fault.setup or isinstance(error, UserError)
            raise RunnerFault(f"{fault}{said}", fatal=fatal, setup=setup) from error

    def _fault(self, error: Exception, trace: AcpTrace) -> RunnerFault:
        match error:
            case RequestError(code=code, data=data):
                fault = trace.fault(f"{error} (error {code}){f' {json.dumps(data)}' if data else ''}")
                return (
                    RunnerFault(str(fault), fatal=True, setup=True)
                    if code in _AUTHENTICATION_CODES
                    else fault
                )
            case ConnectionError():
                return RunnerFault(f"the connection to {self._name} was lost")
            case OSError():
                return RunnerFault(f"{self._name} cannot be started: {error}", setup=True)
            case UserError():
                return RunnerFault(str(error))
        return RunnerFault(f"{self._name} sent an answer of an unknown shape ({error!r})")

    @asynccontextmanager
    async def _start(self, launcher: Launcher, client: Client, stderr: Stderr) -> AsyncIterator[Link]:
        agent = self._agent
        if not shutil.which(agent.command[0]):
            raise OSError(f"{agent.command[0]} is not on PATH; check `command` under [runners.{self._name}]")
        argv = [*agent.command, *agent.preset.prepare(launcher.setup), *agent.product.args]
        try:
            async with (
                launcher.spawn(argv) as process,
                open_link(process, client, stderr, agent.product.max_output_bytes) as link,
            ):
                yield link
        except ExceptionGroup as group:
            raise first_error(group) from None
