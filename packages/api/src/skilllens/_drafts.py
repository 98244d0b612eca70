"""The model that drafts cases, as one more user of an open run."""

from collections.abc import Callable
from typing import Any, TypeVar

import trio

from skilllens_authoring import Drafter, DraftFailed
from skilllens_engine import Run
from skilllens_records import Question, TrialId, Usage

T = TypeVar("T")


class RunDrafter:
    """Drafts for one skill, in a run that has a plan from `plan_questions`."""

    def __init__(self, skill_name: str, runner: str, announce: Callable[[], None]) -> None:
        """`announce` is called before anything leaves the machine."""
        self.name, self._announce = runner, announce
        self.paid: list[Usage] = []
        self._about = TrialId(skill_name, "draft", runner)

    async def draft(self, run: Run, work: Callable[[Drafter], T]) -> T:
        """What `work` makes of this model. It is blocking code, so it gets a thread."""
        self._run = run
        return await trio.to_thread.run_sync(work, self)

    def ask(self, instructions: str, prompt: str, schema: dict[str, Any]) -> str:
        if not self.paid:
            self._announce()
        question = Question(instructions=instructions, prompt=prompt, response_schema=schema)
        runner = self._about.runner
        answer = trio.from_thread.run(self._run.ask, question, self._about, "author")
        self.paid.append(answer.usage)
        if answer.fault:
            raise DraftFailed(f"{runner} failed: {answer.fault.message}")
        self.name = f"{answer.model} through {runner}" if answer.model else runner
        return answer.output

    @property
    def cost(self) -> str:
        if any(usage.cost_usd is None for usage in self.paid):
            return "cost unknown"
        return f"${sum((usage.cost_usd or 0) + usage.retry_cost_usd for usage in self.paid):.4f}"
