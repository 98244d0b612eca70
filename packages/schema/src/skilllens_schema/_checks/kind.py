"""What a kind of assertion is. The built-in ones use nothing that a plug-in lacks."""

import inspect
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Protocol, TypeVar

from msgspec import Struct

T = TypeVar("T")

MISSED = "did not hold"

# An option of one of these types is checked where it is written.
Pattern = Annotated[str, "pattern"]
"""A regular expression."""
WorkspaceGlob = Annotated[str, "glob"]
"""A path in the workspace, which may hold wildcards."""
JsonSchema = Annotated[dict[str, Any], "json-schema"]


class Undecidable(Exception):
    """A check can be neither passed nor failed, through no fault of the skill. Its trial is errored."""


class SeenCall(Protocol):
    """A tool call of the agent's."""

    @property
    def name(self) -> str: ...

    @property
    def arguments(self) -> dict[str, Any]: ...

    @property
    def rejection(self) -> str:
        """Why the tool never ran, if it did not."""

    @property
    def action(self) -> str | None:
        """`shell`, `read`, `write`, `search`, `web`, `ask`, `skill` or `delegate`."""

    @property
    def subjects(self) -> Sequence[str]:
        """What the action is on: the command, the paths, the query or the name."""

    @property
    def names(self) -> Sequence[str]:
        """Its name, and all that `is_of` takes."""

    @property
    def parts(self) -> Sequence["SeenCall"]:
        """Of a shell call: each of its commands, in order."""

    def by_shell(self, action: str) -> Sequence[str]:
        """The paths, queries or addresses on which a shell call plainly takes this action."""

    def is_of(self, tool: str) -> bool:
        """A product's own tool also answers to what other products call it."""


class Evidence(Protocol):
    """What a check may look at."""

    @property
    def text(self) -> str:
        """The reply, or the file that the assertion names. A file that is absent or no text fails the check."""

    @property
    def source(self) -> str:
        """What `text` is: `file`, or the assertion's `source`."""

    @property
    def earlier(self) -> Sequence[str]:
        """What the agent told the user before its reply. Empty unless `text` is the reply."""

    @property
    def calls(self) -> Sequence[SeenCall] | None:
        """In order. `None` if the runner does not report them."""

    @property
    def files(self) -> Mapping[str, bytes | None]:
        """The workspace at the end, by path. `None` stands for a link, or a content that was not recorded."""

    @property
    def recording(self) -> Any:
        """The whole `skilllens_records.Recording`."""

    def file(self) -> str:
        """The path of the one file that the assertion names. If there is no such file, the check fails."""

    def paths(self, glob: str | None = None) -> Mapping[str, bool]:
        """The files that `glob` matches, by default the assertion's own. Each says whether the agent wrote it."""

    def removed(self) -> Sequence[str]:
        """Those of the assertion's files that the workspace started with, and no longer has."""

    def used_skill(self, name: str) -> bool | None:
        """Whether the agent loaded an offered skill. `None` in a baseline that lacks it."""

    async def problem_with(self, assertion: Any) -> str | None:
        """Why another `Assertion` fails on the same trial, if it does."""

    async def count(self, pattern: str, text: str, most: int | None = None) -> int:
        """How often a regular expression matches, up to `most`, within a time limit."""

    async def in_thread(self, work: Callable[[], T]) -> T:
        """Run what may be slow, without holding up other trials."""

    async def schema_violation(self, schema: dict[str, Any], text: str) -> str | None:
        """Why `text` is not JSON that meets `schema`, if it is not."""


class Doubt(NamedTuple):
    """A warning about an option that is valid, and is probably not what its author meant."""

    option: str
    message: str
    suggestion: str = ""
    code: str = "empty-check"


class CheckKind(Struct, frozen=True, kw_only=True):
    """A kind of assertion. The fields of a subclass are its options, and its docstring is its description.

    A `ValueError` from `__post_init__` is an error in the eval file.
    """

    takes_file: ClassVar[Literal["may", "must", "never"]] = "may"
    """Whether the assertion names a `file` or `file_glob`."""
    file_must_be: ClassVar[Literal["new", "seeded"] | None] = None
    """Otherwise the check could never fail, or never pass."""

    def problem(self, evidence: Evidence) -> str | Awaitable[str | None] | None:
        """Why the claim is false, in words that follow the check's name, or `None` if it is true. It may be async."""
        raise NotImplementedError

    def doubts(self) -> Iterable[Doubt]:
        """What `lint` should warn of."""
        return ()

    def shown_options(self) -> list[str]:
        """What reports put in brackets after the kind's name."""
        values = {name: getattr(self, name) for name in self.__struct_fields__}
        if "value" in values:
            return [repr(values["value"])]
        return [f"{name}={value!r}" for name, value in values.items()]

    async def decide(self, evidence: Evidence, *, negated: bool) -> str | None:
        """As `problem`. Override it only if the negation is more than the plain opposite."""
        if inspect.iscoroutinefunction(self.problem):
            found = await self.problem(evidence)
        else:
            found = await evidence.in_thread(lambda: self.problem(evidence))
        if not (found is None or (isinstance(found, str) and found)):
            raise Undecidable(f"`problem` must give a reason or None, and gave {found!r}")
        return opposite(found) if negated else found


def opposite(problem: str | None) -> str | None:
    """The problem of a negated claim, given that of the claim."""
    return None if problem else MISSED
