"""Everything needed to run one attempt. A trial holds no checks."""

from typing import Any, Literal

from msgspec import Struct

from skilllens_schema import MockTool

Arm = Literal["candidate", "baseline"]


class File(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One entry of a folder's manifest. Folders themselves are not listed."""

    path: str
    """Relative, with forward slashes."""
    kind: Literal["file", "link", "other"] = "file"
    size: int = 0
    mode: int = 0o644
    digest: str = ""
    """SHA-256 of `content`, in hex."""
    content: bytes | None = None
    """`None` unless this is a regular file that could be read; `unread` then says why."""
    unread: str = ""
    target: str = ""
    """Where a link points."""
    untouched: bool = False
    """In a recording: the file is as it was seeded."""


class SkillSnapshot(Struct, frozen=True, kw_only=True):
    """A skill as an install would copy it."""

    name: str
    tool_name: str
    description: str
    body: str
    files: tuple[File, ...]
    """The bundle, `SKILL.md` included."""
    digest: str


class ProductSettings(Struct, frozen=True, kw_only=True):
    """How an installed agent is started. Empty fields leave the product's preset in force."""

    protocol: str = ""
    command: tuple[str, ...] = ()
    args: tuple[str, ...] = ()
    max_output_bytes: int = 8_000_000
    pass_env: tuple[str, ...] | None = None
    home_files: dict[str, str] = {}
    """Files to copy into the fresh home: their paths there, and on this machine."""
    skills_dir: str = ""
    invoke: str = ""
    sandbox: Literal["auto", "required", "off"] = "auto"
    permissive: bool = False


class RunnerSettings(Struct, frozen=True, kw_only=True):
    """Which agent runs a trial. Credentials are never here: they stay in the environment."""

    name: str
    model: str = ""
    base_url: str = ""
    temperature: float | None = None
    retries: int = 2
    retry_backoff_seconds: float = 1.0
    product: ProductSettings | None = None

    @property
    def plugin(self) -> str:
        """The name of the runner plug-in. An ACP agent is named by its user, and served by `acp`."""
        return (self.product and self.product.protocol) or self.name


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
    arm: Arm = "candidate"
    repeat_index: int = 0


class Question(Struct, frozen=True, kw_only=True):
    """A request for one structured answer, as put to a judge."""

    instructions: str
    prompt: str
    response_schema: dict[str, Any]


class Trial(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One attempt at one case."""

    id: TrialId
    runner: RunnerSettings
    prompts: tuple[str, ...]
    skill: SkillSnapshot | None = None
    rivals: tuple[SkillSnapshot, ...] = ()
    """Other skills that are offered beside it."""
    mode: Literal["loaded", "offered"] = "loaded"
    tools: tuple[MockTool, ...] = ()
    workspace: tuple[File, ...] | None = None
    env: dict[str, str] = {}
    """Variables that the case gives to a product."""
    limits: Limits = Limits()
    scripts: ScriptRules | None = None
    """`None` unless the run lets the agent run bundled scripts."""
    hidden: tuple[str, ...] = ()
    """Paths of this machine that no process of the trial may see. They are no part of its identity."""
    instructions: str = ""
    """Replaces the system prompt. Set, with `response_schema`, when the trial asks a `Question`."""
    response_schema: dict[str, Any] | None = None
