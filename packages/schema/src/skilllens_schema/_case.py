"""The one model of a case, whichever file it came from."""

from typing import Any, Literal

from msgspec import Struct

from ._diagnostics import Location
from ._tools import MockTool

Mode = Literal["loaded", "offered"]
AssertionKind = Literal["contains", "not_contains", "regex", "equals", "json-schema", "file-produced"]

WORKSPACE_TOOLS = ("list_files", "read_file", "write_file")
BUNDLE_TOOLS = ("list_skill_files", "read_skill_file", "run_script")


class FileTarget(Struct, frozen=True):
    """One workspace file: a literal path or, if `glob`, patterns that must match exactly one file."""

    patterns: tuple[str, ...]
    glob: bool = False


class Assertion(Struct, frozen=True):
    """A claim about the agent's reply or, with `file`, about a workspace file."""

    kind: AssertionKind
    value: str = ""
    json_schema: dict[str, Any] | None = None
    file: FileTarget | None = None


class CallArgs(Struct, frozen=True):
    """A call of `tool` has arguments that contain `arguments` or, if `exact`, equal them."""

    tool: str
    arguments: dict[str, Any]
    exact: bool = False
    every: bool = False


class Trajectory(Struct, frozen=True):
    """Claims about the tools that the agent called."""

    called: tuple[str, ...] = ()
    forbidden: tuple[str, ...] = ()
    order: tuple[str, ...] = ()
    max_calls: int | None = None
    skill_triggered: bool | None = None
    call_args: tuple[CallArgs, ...] = ()


class Budget(Struct, frozen=True):
    """What one trial may use, over all its sessions."""

    max_tokens: int | None = None
    max_cost_usd: float | None = None
    max_latency_ms: int | None = None


class Criterion(Struct, frozen=True):
    """One statement for the judge to decide."""

    text: str


class Rubric(Struct, frozen=True):
    """What the judge decides and what it is shown."""

    criteria: tuple[Criterion, ...]
    expected: str = ""
    artifacts: tuple[FileTarget, ...] = ()
    transcript: bool = False
    produced: bool = False
    """Also show every file that the agent made or changed."""


class SeedFile(Struct, frozen=True):
    """A file that is in the workspace before the agent starts."""

    path: str
    content: bytes
    executable: bool = False
    copied: bool = False
    """It comes from disk, so it adds to the workspace's limits and does not count against them."""


class Case(Struct, frozen=True, kw_only=True):
    """A task for the agent and the checks on what it does."""

    name: str
    prompts: tuple[str, ...]
    """One prompt per session. Sessions are fresh conversations in one workspace."""
    tags: tuple[str, ...] = ()
    mode: Mode = "loaded"
    workspace: tuple[SeedFile, ...] | None = None
    """`None` gives the agent no workspace; `()` gives it an empty one."""
    env: dict[str, str] = {}
    """Variables for a product's process. They never replace one that the run sets."""
    tools: tuple[MockTool, ...] = ()
    assertions: tuple[Assertion, ...] = ()
    trajectory: Trajectory | None = None
    budget: Budget | None = None
    judge: Rubric | None = None
    problem: str = ""
    """Why this case cannot run, such as a missing fixture. Its trials are errored, and cost nothing."""
    location: Location = Location("<case>")

    @property
    def has_checks(self) -> bool:
        """Whether anything that the agent does could fail the case."""
        return bool(self.assertions or self.trajectory or self.budget or self.judge)
