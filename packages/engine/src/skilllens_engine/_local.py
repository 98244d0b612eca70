"""Runs trials in this process."""

from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager

from skilllens_records import Recording, RunnerSettings, Trial
from skilllens_runners import Runner, find_runner, record

from ._plan import Plan


class LocalExecutor:
    """Holds one open runner per distinct settings, so an agent and a judge that agree share a client."""

    def __init__(self, runners: Mapping[RunnerSettings, Runner], *, keep_workspace: bool) -> None:
        self.runners = runners
        self._keep_workspace = keep_workspace

    async def execute(self, trial: Trial) -> Recording:
        return await record(self.runners[trial.runner], trial, keep_workspace=self._keep_workspace)


@asynccontextmanager
async def open_local(plan: Plan) -> AsyncIterator[LocalExecutor]:
    """Open the plan's runners and judge. Raises `UserError` if one lacks a key, an extra or an executable."""
    needed = dict.fromkeys(filter(None, (*plan.runners, plan.judge)))
    async with AsyncExitStack() as stack:
        runners = {
            each: await stack.enter_async_context(find_runner(each.name).open(each)) for each in needed
        }
        yield LocalExecutor(runners, keep_workspace=plan.config.keep_workspace)
