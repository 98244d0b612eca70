"""Everything needed to run one attempt. A trial holds no checks but those that need its container."""

from typing import Any, ClassVar, Literal

from msgspec import Struct

from skilllens_schema import MockTool, Requirements, StandIn, User

from ._agent import RunnerSettings
from ._container import ContainerSettings
from ._files import File, Image, SkillSnapshot

CANDIDATE, BASELINE = "candidate", "baseline"
"""The two variants that most runs have: the skill as it is, and what it is compared with."""

Role = Literal["agent", "judge", "user", "author"]
"""Whose part a trial plays. All but the agent answer one `Question`: about a trial, as its user, or for a draft."""


class Limits(Struct, frozen=True, kw_only=True):
    """What can stop a trial or refuse one of its writes."""

    timeout_seconds: float = 600.0
    max_turns: int = 50
    max_tokens: int | None = None
    max_file_bytes: int = 1_000_000
    max_files: int = 200
    max_total_bytes: int = 5_000_000


class ScriptRules(Struct, frozen=True, kw_only=True):
    """How bundled scripts are run."""

    interpreters: dict[str, tuple[str, ...]]
    sandbox: Literal["auto", "required", "off"] = "auto"
    timeout_seconds: float = 30.0
    max_output_bytes: int = 20_000

    def interpreter(self, path: str) -> tuple[str, ...]:
        """The command that runs a bundled file; empty unless that is a script."""
        _, dot, suffix = path.rpartition(".")
        return self.interpreters.get(suffix.lower(), ()) if dot and path.startswith("scripts/") else ()


class TrialId(Struct, frozen=True):
    """A trial's place in a run."""

    skill_name: str
    case_name: str
    runner: str
    arm: str = CANDIDATE
    """The name of its variant."""
    repeat_index: int = 0


class Question(Struct, frozen=True, kw_only=True):
    """A request for one structured answer, as put to a judge."""

    instructions: str
    prompt: str
    response_schema: dict[str, Any]
    images: tuple[Image, ...] = ()

    def put_to(
        self,
        runner: RunnerSettings,
        about: TrialId,
        role: Role,
        timeout_seconds: float,
        hidden: tuple[str, ...],
    ) -> "Trial":
        """The trial that asks it."""
        return Trial(
            id=about,
            runner=runner,
            role=role,
            prompts=(self.prompt,),
            instructions=self.instructions,
            response_schema=self.response_schema,
            images=self.images,
            limits=Limits(timeout_seconds=timeout_seconds, max_turns=1),
            hidden=hidden,
        )


class Trial(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One attempt at one case."""

    id: TrialId
    runner: RunnerSettings
    role: Role = "agent"
    prompts: tuple[str, ...]
    """Each opens a fresh conversation, in one workspace."""
    follow_ups: tuple[str, ...] = ()
    """What the user says next in the last conversation, each time that the agent has finished a turn."""
    user: User | None = None
    """Goes on after those."""
    user_runner: RunnerSettings | None = None
    """The agent that plays the user, if one is played."""
    skill: SkillSnapshot | None = None
    rivals: tuple[SkillSnapshot, ...] = ()
    """Other skills that are offered beside it."""
    mode: Literal["loaded", "offered"] = "loaded"
    tools: tuple[MockTool, ...] = ()
    workspace: tuple[File, ...] | None = None
    container: ContainerSettings | None = None
    image_digest: str = ""
    """Of the candidate's image. It is known once the run is open."""
    git: bool = False
    setup: str = ""
    shell: bool = False
    """A runner without a shell of its own must give the agent one."""
    stand_ins: tuple[StandIn, ...] = ()
    requires: Requirements | None = None
    env: dict[str, str] = {}
    """Variables that the case gives to the agent's processes."""
    limits: Limits = Limits()
    scripts: ScriptRules | None = None
    """`None` unless the run lets the agent run bundled scripts."""
    unconfined: bool = False
    """The run has turned a sandbox off, so the workspace is prepared without one too."""
    hidden: tuple[str, ...] = ()
    """Paths of this machine that no process of the trial may see. They are no part of its identity."""
    instructions: str = ""
    """Replaces the system prompt. Set, with `response_schema`, when the trial asks a `Question`."""
    response_schema: dict[str, Any] | None = None
    images: tuple[Image, ...] = ()
    """Shown with the prompt of a question."""

    # The instructions say the role. Of the user's runner, the fingerprint takes only what changes its answers.
    not_in_fingerprint: ClassVar = ("role", "user_runner", "unconfined")
