"""The one model of a case, whichever file it came from."""

import hashlib
import posixpath
import re
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from .._checks.actions import Step
from .._checks.kind import CheckKind
from .._checks.registry import find_kind
from .._diagnostics import Location
from .globs import glob_matches
from .surroundings import Requirements, StandIn, User
from .tools import MockTool

Mode = Literal["loaded", "offered", "installed"]
"""`installed` is offered, in a case that is about the result and so can also run without the skill."""
Source = Literal["reply", "last-message", "all-messages", "transcript", "file-names"]
"""`reply` is the last message too, but a ban on it covers the earlier ones."""
PassRule = Literal["all-graders", "weighted"]
Threshold = float | Literal["majority"]

_SLUG_BYTES = 200
MAX_REPEAT = 1_000
MAX_VOTES = 15
WORKSPACE_TOOLS = ("list_files", "read_file", "write_file")
BUNDLE_TOOLS = ("list_skill_files", "read_skill_file", "run_script")
SHELL_TOOL = "bash"
NO_SKILL = "none"


class FileTarget(Struct, frozen=True):
    """One workspace file: a literal path or, if `glob`, patterns that must match exactly one file."""

    patterns: tuple[str, ...]
    glob: bool = False
    any: bool = False
    """The patterns may match any number of files, and the claim must hold of one of them."""

    def names(self, path: str) -> bool:
        """Whether the file at this path is meant."""
        if self.glob:
            return any(glob_matches(pattern, path) for pattern in self.patterns)
        return path in map(posixpath.normpath, self.patterns)


class Weighted(Struct, frozen=True, kw_only=True):
    """How much a check counts."""

    weight: float = 1.0
    """Its share of a trial's reward."""
    required: bool = True
    """False if a miss is only reported."""


class Assertion(Weighted, frozen=True):
    """A claim about what the agent did. Its `kind` says what the options mean, and decides it."""

    kind: str
    value: str = ""
    """The option of that name, which most kinds have."""
    options: dict[str, Any] = {}
    file: FileTarget | None = None
    """The workspace file that it is about, in place of the `source`."""
    text: str = ""
    """The claim in its author's words."""
    negated: bool = False
    source: Source = "reply"

    def check(self) -> CheckKind:
        """The object that decides it. Raises `UserError` for an unknown kind."""
        kind = find_kind(self.kind)
        value = {"value": self.value} if "value" in kind.__struct_fields__ else {}
        return kind(**value | self.options)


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
    skill_triggered: bool | str | None = None
    """Whether the case's own skill is loaded; or the name of another that is; or `NO_SKILL`."""
    call_args: tuple[CallArgs, ...] = ()
    did: tuple[Step, ...] = ()
    never: tuple[Step, ...] = ()
    in_order: tuple[Step, ...] = ()


class Budget(Struct, frozen=True):
    """What one trial may use, over all its sessions."""

    max_tokens: int | None = None
    max_cost_usd: float | None = None
    max_latency_ms: int | None = None


class Criterion(Weighted, frozen=True):
    """One statement for the judge to decide."""

    text: str
    negated: bool = False
    """It is met when the statement is false."""
    graded: bool = False
    """The judge gives it a score from 0 to 1."""
    pass_mark: float = 1.0
    """The least such score that meets it."""


class Rubric(Struct, frozen=True):
    """What the judge decides and what it is shown."""

    criteria: tuple[Criterion, ...]
    expected: str = ""
    artifacts: tuple[FileTarget, ...] = ()
    transcript: bool = False
    produced: bool = False
    """Also show every file that the agent made or changed."""
    activation: bool = False
    """Also say whether the agent loaded the offered skill."""
    pass_share: float | None = None
    """If set, the rubric passes when its weighted score reaches this, whichever statements are missed."""
    votes: int | None = None
    """How often the judge is asked. The majority decides each statement."""


class SeedFile(Struct, frozen=True):
    """A file that is in the workspace before the agent starts."""

    path: str
    inline: bytes = b""
    """Its content, if the eval file gives it."""
    executable: bool = False
    source: str = ""
    """The absolute path of the file that it copies, which is read only when it is needed."""

    @property
    def copied(self) -> bool:
        """It comes from disk, so it adds to the workspace's limits and does not count against them."""
        return bool(self.source)

    @property
    def content(self) -> bytes:
        """Reads a copied file anew each time."""
        return Path(self.source).read_bytes() if self.source else self.inline


class Environment(Struct, frozen=True, kw_only=True):
    """The container of a case: an `image` by name, or one that is built from the files of `context`."""

    image: str = ""
    context: tuple[SeedFile, ...] = ()
    workdir: str | None = None
    """Where commands start, from the image's own folder. `None` is the workspace."""
    memory_mb: int | None = None
    cpus: float | None = None
    offline: bool = False
    """The trial gets no host, whatever the run allows. Its build may."""
    build_timeout_seconds: float = 600.0


class Verifier(Struct, frozen=True):
    """Makes a script check a Harbor verifier: its files go to /tests, and it writes a reward."""

    step: int
    """The session after which it runs, from 0."""
    timeout_seconds: float
    min_reward: float
    """Below this the task goes no further."""


class ScriptCheck(Weighted, frozen=True):
    """A bash command that grades a copy of the final workspace or, if there is one, the live container."""

    run: str
    files: tuple[SeedFile, ...] = ()
    """What the command needs, added after the agent is done."""
    prints_score: bool = False
    """It prints a JSON `score`, and its exit code means nothing. Otherwise exit 0 passes."""
    folder: str = ""
    """If set, the workspace is this folder of a copy of the skill."""
    output_files: tuple[str, ...] = ()
    """Names for the agent's result: the first of them that it wrote, or else its reply."""
    verifier: Verifier | None = None

    @property
    def digest(self) -> str:
        """Of all that decides how it runs."""
        files = [(file.path, hashlib.sha256(file.content).digest(), file.executable) for file in self.files]
        return hashlib.sha256(repr((self.run, files, self.verifier)).encode()).hexdigest()[:16]


class Solution(Struct, frozen=True):
    """A known-good answer, which only `audit` plays. It is in no trial, so no agent can see it."""

    reply: str = ""
    files: tuple[SeedFile, ...] = ()
    run: str = ""
    """Bash that runs in the workspace, after the files are written."""
    later: tuple[str, ...] = ()
    """The same for each session after the first."""


class Turn(Struct, frozen=True):
    """What the user says, and the checks that see only the agent's response to it."""

    say: str
    assertions: tuple[Assertion, ...] = ()
    trajectory: Trajectory | None = None
    judge: Rubric | None = None


class Case(Struct, frozen=True, kw_only=True):
    """A task for the agent and the checks on what it does."""

    name: str
    id: int | float | str | None = None
    """As another tool's file gives it."""
    label: str = ""
    """A second name, which `--case` also matches."""
    prompts: tuple[str, ...]
    """One prompt per session. Sessions are fresh conversations in one workspace."""
    turns: tuple[Turn, ...] = ()
    """Of one conversation. The first says the one prompt."""
    user: User | None = None
    """Goes on after the prompts and turns."""
    tags: tuple[str, ...] = ()
    mode: Mode = "loaded"
    workspace: tuple[SeedFile, ...] | None = None
    """`None` gives the agent no workspace; `()` gives it an empty one."""
    environment: Environment | None = None
    git: bool = False
    """The workspace is a repository, with its files in one commit."""
    setup: str = ""
    """Bash that runs in the workspace before the agent."""
    shell: bool | Literal["auto"] = False
    """Whether a model API gets a `bash` tool. With `auto` it does if the run allows scripts."""
    stand_ins: tuple[StandIn, ...] = ()
    requires: Requirements | None = None
    env: dict[str, str] = {}
    """Variables for the agent's processes. They never replace one that the run sets."""
    hosts: tuple[str, ...] = ()
    """The servers that it must reach. Only a run can allow them."""
    tools: tuple[MockTool, ...] = ()
    assertions: tuple[Assertion, ...] = ()
    trajectory: Trajectory | None = None
    budget: Budget | None = None
    judge: Rubric | None = None
    scripts: tuple[ScriptCheck, ...] = ()
    repeat: int | None = None
    threshold: Threshold | None = None
    """If set, the case is decided over its repetitions, and counts once."""
    pass_rule: PassRule | None = None
    """`weighted` sets the threshold against the mean reward; otherwise it is the share of passing trials."""
    timeout_seconds: float | None = None
    max_turns: int | None = None
    rivals: bool = False
    """The other skills of the run are there too."""
    skills: tuple[str, ...] = ()
    """The names of skills of the repository that are there too."""
    problem: str = ""
    """Why this case cannot run, such as a missing fixture. Its trials are errored, and cost nothing."""
    solution: Solution | None = None
    skip: str = ""
    """Why its author has set it aside. It is not run."""
    xfail: str = ""
    """Why it is expected to fail."""
    location: Location = Location("<case>")

    @property
    def slug(self) -> str:
        """The name of its folder in a benchmark iteration, and its key in `feedback.json`."""
        words = re.sub(r"[\W_]+", "-", str(self.name if self.id is None else self.id).lower()).strip("-")
        return f"eval-{words.encode()[:_SLUG_BYTES].decode(errors='ignore') or 'case'}"

    @property
    def runs_commands(self) -> bool:
        """Whether it needs --allow-scripts on every runner."""
        return bool(self.scripts or self.setup or self.environment)

    @property
    def parts(self) -> tuple["Case", ...]:
        """The case itself, and then each turn as a case that has only that turn's checks."""
        return self, *(
            replace(
                self,
                prompts=(turn.say,),
                turns=(),
                assertions=turn.assertions,
                trajectory=turn.trajectory,
                judge=turn.judge,
                budget=None,
                scripts=(),
            )
            for turn in self.turns
        )

    @property
    def rubrics(self) -> list[Rubric]:
        """Its own, and those of its turns."""
        return list(filter(None, [self.judge, *(turn.judge for turn in self.turns)]))

    @property
    def file_targets(self) -> list[FileTarget]:
        """The files that its assertions and its rubric name."""
        waiting, found = list(self.assertions), list(self.judge.artifacts if self.judge else ())
        while waiting:
            assertion = waiting.pop()
            found += [assertion.file] if assertion.file else []
            waiting += assertion.options.get("assertions", ())
        return found

    def names_file(self, path: str) -> bool:
        return any(target.names(path) for target in self.file_targets)

    @property
    def has_checks(self) -> bool:
        """Whether anything that the agent does could fail the case."""
        own = self.assertions or self.trajectory or self.budget or self.judge or self.scripts
        return bool(own) or any(turn.assertions or turn.trajectory or turn.judge for turn in self.turns)
