"""Skills with their cases."""

import re
from pathlib import Path

from msgspec import Struct

from .._diagnostics import Diagnostic
from .case import Case


class Skill(Struct, frozen=True, kw_only=True):
    """What a `SKILL.md` says."""

    name: str
    description: str = ""
    body: str = ""
    version: str | None = None
    folder: Path
    bundle: Path | None = None
    """The skillmaker bundle that the skill belongs to."""
    when_to_use: str = ""
    """Claude Code shows it to the model after the description."""
    model_invocable: bool = True
    """False under `disable-model-invocation`: the model is never offered the skill."""
    user_invocable: bool = True
    """False if `/name` does not load it."""
    paths: tuple[str, ...] = ()
    """Globs. If there are any, Claude Code offers the skill only once a matching file is worked on."""
    arguments: tuple[str, ...] | None = None
    """The names of its arguments; `None` unless the frontmatter says that it takes any."""
    context: str = ""
    """`fork` if Claude Code runs the body in a subagent."""
    namesake_folder: str = ""
    """Set if a run has another skill of its name. `name` is then this folder, a slash and `own_name`."""

    @property
    def own_name(self) -> str:
        """What an agent knows it by."""
        return self.name.removeprefix(f"{self.namesake_folder}/") if self.namesake_folder else self.name

    @property
    def tool_name(self) -> str:
        """The name of the tool by which the skill is offered to a model."""
        return re.sub(r"[^A-Za-z0-9_]", "_", self.own_name)[:64]


class SkillEvals(Struct, frozen=True):
    """A skill and its cases."""

    skill: Skill
    cases: tuple[Case, ...] = ()
    sources: tuple[Path, ...] = ()
    """The files that the cases were read from, tool libraries included. The agent must see none."""


class Placement(Struct, frozen=True):
    """Where a file's cases went, and why."""

    path: str
    format: str
    skill_name: str
    """Empty if they went to none."""
    cases: int
    reason: str


class Suite(Struct, frozen=True):
    """Validated skills, sorted by name."""

    skills: tuple[SkillEvals, ...] = ()
    warnings: tuple[Diagnostic, ...] = ()
    paths: tuple[Path, ...] = ()
    """The files and folders in which the skills were looked for."""
    evals: Path | None = None
    """Where the cases were read from, if not from each skill's own files."""
    errors: tuple[Diagnostic, ...] = ()
    """Why some skills are left out. A run of such a suite never passes its gate."""
    bystanders: tuple[SkillEvals, ...] = ()
    """Skills outside `paths` that some case has beside its own."""
    excluded: tuple[SkillEvals, ...] = ()
    """Those under `paths` that the config leaves out. They are still there as rivals."""
    placements: tuple[Placement, ...] = ()
