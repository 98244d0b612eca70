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

    @property
    def tool_name(self) -> str:
        """The name of the tool by which the skill is offered to a model."""
        return re.sub(r"[^A-Za-z0-9_]", "_", self.name)[:64]


class SkillEvals(Struct, frozen=True):
    """A skill and its cases."""

    skill: Skill
    cases: tuple[Case, ...] = ()
    sources: tuple[Path, ...] = ()
    """The files that the cases were read from, tool libraries included. The agent must see none."""


class Suite(Struct, frozen=True):
    """Validated skills, sorted by name."""

    skills: tuple[SkillEvals, ...] = ()
    warnings: tuple[Diagnostic, ...] = ()
    paths: tuple[Path, ...] = ()
    """The files and folders in which the skills were looked for."""
    evals: Path | None = None
    """Where the cases were read from, if not from each skill's own files."""
