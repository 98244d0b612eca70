"""What sets one product apart from the others, as data."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass

from skilllens_records import ProductSettings, SkillSnapshot
from skilllens_sandbox import Completed
from skilllens_schema import Action

from .setup import Setup

RunProduct = Callable[..., Awaitable[Completed]]
"""Runs the product's program with the given arguments."""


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
    why_unlisted: Callable[[SkillSnapshot], str] = lambda _: ""
    """The key, if any, for which it leaves a sound skill out of its list, and has no command for it."""
    credentials: tuple[str, ...] = ()
    """Variables of which one must be set under isolation."""
    credential_flags: tuple[str, ...] = ()
    """Flags that, in `args`, may bring a credential instead."""
    login_problem: Callable[[ProductSettings], str] = lambda _: ""
    """Why the login that the user chose cannot work under isolation, and the fix."""
    variables: tuple[str, ...] = ()
    """Patterns of the other variables that choose its endpoint and model."""
    certificate_variables: tuple[str, ...] = ()
    """Those of its own that name a file of authorities. In the sandbox, our proxy trusts that file in its place."""
    signs_in_at_any_base_url: bool = False
    """It sends its one key to whatever `base_url` its settings name. Others send a key that those tie to the URL."""
    login_hosts: Callable[[Mapping[str, str]], Sequence[str]] = lambda _variables: ()
    """The servers that it needs with a login that the user has exposed."""
    background_hosts: tuple[str, ...] = ()
    """Those that it asks by itself, and does without."""
    why_unpriced: str = ""
    set_variables: Callable[[Setup], None] = lambda _: None
    """Sets the variables that it needs whichever way we speak to it."""
    check_setup: Callable[[Setup, RunProduct], Awaitable[None]] | None = None
    """Raises `RunnerFault` if it would run there, but not fairly."""
    logged_finish: Callable[[Setup], str] | None = None
    """For a product whose trace does not say how the reply ended: the reason in its log, or "" if there is none."""
    prepare: Callable[[Setup], list[str]] = lambda _: []
    """Writes the files and variables for one conversation, and returns its extra arguments."""
    forgetting: tuple[str, ...] = ()
    """The flags of `command` that keep it from saving its session. A conversation does without them."""
    opening: Callable[[Setup], list[str]] = lambda _: []
    """More arguments for the first turn alone."""
    resume: Callable[[str], list[str]] | None = None
    """The last arguments for a later turn, given the id of the session. `None` if it cannot continue one."""
    counts_whole_session: bool = False
    """In a later turn, the usage that it reports includes the earlier ones."""
    lacks: tuple[Action, ...] = ()
    """The actions for which it has no tool, though its shell may do them."""
