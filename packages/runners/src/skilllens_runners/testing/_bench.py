"""An open runner, its scripted model, and the trials that the checks put to them."""

import hashlib
from collections.abc import Sequence
from typing import Any

from skilllens_records import File, Limits, Recording, RunnerSettings, SkillSnapshot, Trial, TrialId

from .._conversation import Conversation
from .._protocol import Capabilities, Runner, RunnerFault
from .._record import record
from ._script import Model, Step

# Single words, which no agent's own prompt holds and no encoding changes.
TASK = "quillwort"
_NAME, _DESCRIPTION, _BODY = "marshwren", "sedgefinder", "bogmyrtle"
_SKILL_MD = f"---\nname: {_NAME}\ndescription: {_DESCRIPTION}\n---\n{_BODY}\n".encode()
_DIGEST = hashlib.sha256(_SKILL_MD).hexdigest()
SKILL = SkillSnapshot(
    name=_NAME,
    tool_name=_NAME,
    description=_DESCRIPTION,
    body=_BODY,
    files=(File(path="SKILL.md", size=len(_SKILL_MD), digest=_DIGEST, content=_SKILL_MD),),
    digest=_DIGEST,
)


def expect(holds: object, complaint: str) -> None:
    # Not `assert`, which `python -O` would drop.
    if not holds:
        raise AssertionError(complaint)


class Bench:
    """Runs trials as a real run does, and watches for exceptions that `record` would absorb."""

    def __init__(
        self, runner: Runner, capabilities: Capabilities, settings: RunnerSettings, model: Model | None
    ) -> None:
        self.capabilities = capabilities
        self.scripted = model is not None
        self._runner = runner
        self._settings = settings
        self._model = model
        self._stray: Exception | None = None

    async def converse(self, conversation: Conversation) -> None:
        try:
            await self._runner.converse(conversation)
        except Exception as error:
            self._stray = None if isinstance(error, RunnerFault) else error
            raise

    async def attempt(self, steps: Sequence[Step], **fields: Any) -> Recording:
        """The recording of a trial with the skill loaded, unless `fields` say otherwise."""
        if self._model:
            self._model.play(steps)
        usual: dict[str, Any] = {
            "id": TrialId(SKILL.name, "conformance", self._settings.name),
            "runner": self._settings,
            "prompts": (TASK,),
            "skill": SKILL,
            "limits": Limits(timeout_seconds=60),
        }
        self._stray = None
        recording = await record(self, Trial(**usual | fields))
        expect(self._stray is None, f"the runner raised {self._stray!r}; raise RunnerFault instead")
        return recording

    async def complete(self, steps: Sequence[Step], **fields: Any) -> Recording:
        """As `attempt`, for a trial that must run to its end."""
        recording = await self.attempt(steps, **fields)
        ended_early = recording.fault or recording.stop
        expect(ended_early is None, f"the trial did not finish: {ended_early}")
        return recording

    def heard(self, text: str) -> bool:
        return self._model is not None and text in self._model.heard()
