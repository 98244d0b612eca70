"""What sets one product apart from the others, as data."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .stage import Stage


@dataclass(frozen=True, kw_only=True)
class Preset:
    command: tuple[str, ...]
    """Without `{prompt}`, the prompt goes to standard input, where no length or leading dash can harm it."""
    install: str = ""
    """The command that installs the product."""
    trust: str
    """What the agent may do without asking."""
    skills_dirs: tuple[str, ...] = (".agents/skills",)
    invoke: str = ""
    """A prompt with `{name}` and `{task}` that forces the skill to load. Without one, its body is pasted in."""
    can_invoke: Callable[[str, str], bool] = lambda _name, _text: True
    """Whether `invoke` is safe for a skill of this name, with this body and task. If not, the body is pasted in."""
    credentials: tuple[str, ...] = ()
    """Variables of which one must be set under isolation."""
    variables: tuple[str, ...] = ()
    """Patterns of the other variables that choose its endpoint and model."""
    why_unpriced: str = ""
    prepare: Callable[["Stage"], list[str]] = lambda _: []
    """Writes the files and variables for one conversation, and returns its extra arguments."""
