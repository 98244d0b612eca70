"""Runs trials in this process."""

from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from skilllens_records import Exchange, Fault, Product, Recording, RunnerSettings, Trial, Usage
from skilllens_runners import Runner, find_runner
from skilllens_runners._internal import Recorder, redacted
from skilllens_schema import UserError

from .sink import Sink

_SLOW_TO_LOAD = ("pydantic-ai", "langchain")


class LocalExecutor:
    """Holds one open runner per distinct settings, so an agent and a judge that agree share a client."""

    room = None

    def __init__(
        self, stack: AsyncExitStack, *, keep_workspace: bool, sinks: Iterable[Sink], offline: bool
    ) -> None:
        self._offline = offline
        self.products: dict[str, Product] = {}
        self.abandoned: list[tuple[Trial, Usage]] = []
        self._stack, self._keep_workspace, self._sinks = stack, keep_workspace, tuple(sinks)
        self.put_off: list[RunnerSettings] = []
        """Those that are opened together, before the first trial that spends."""
        self._runners: list[tuple[RunnerSettings, Runner]] = []

    async def open(self, settings: RunnerSettings) -> Runner:
        """Raises `UserError` if the runner lacks a key, an extra or an executable."""
        for known, runner in self._runners:
            if known == settings:
                return runner
        plugin = find_runner(settings.plugin)
        runner = await self._stack.enter_async_context(plugin.open(settings))
        self._runners.append((settings, runner))
        if plugin.describe:
            self.products[settings.name] = await plugin.describe(settings)
        return runner

    async def execute(self, trial: Trial) -> Recording:
        if self._offline and find_runner(trial.runner.plugin).capabilities.spends:
            return Recording(
                fault=Fault("the store has no matching recording, and --offline allows no request")
            )
        try:
            for settings in self.put_off if find_runner(trial.runner.plugin).capabilities.spends else ():
                await self.open(settings)
        except UserError as error:
            return Recording(fault=Fault(str(error), fatal=True, setup=True))
        is_agent = trial.role == "agent"
        recorder = Recorder(
            await self.open(trial.runner),
            trial,
            partial(self._heard, trial) if is_agent else None,
            await self.open(trial.user_runner) if trial.user_runner else None,
        )
        try:
            recording = await recorder.record(keep_workspace=is_agent and self._keep_workspace)
        except BaseException:
            self.abandoned.append((trial, recorder.usage))
            raise
        return recording if is_agent else redacted(recording)

    def _heard(self, trial: Trial, exchange: Exchange) -> None:
        for sink in self._sinks:
            sink.heard(trial, exchange)


@asynccontextmanager
async def open_local(
    needed: Iterable[RunnerSettings],
    *,
    keep_workspace: bool = False,
    sinks: Iterable[Sink] = (),
    offline: bool = False,
    may_be_stored: bool = False,
) -> AsyncIterator[LocalExecutor]:
    """An executor with the `needed` runners open. If the whole run `may_be_stored`, no model library is loaded yet."""
    async with AsyncExitStack() as stack:
        executor = LocalExecutor(stack, keep_workspace=keep_workspace, sinks=sinks, offline=offline)
        for settings in needed:
            if may_be_stored and settings.plugin in _SLOW_TO_LOAD:
                executor.put_off.append(settings)
            else:
                await executor.open(settings)
        yield executor
