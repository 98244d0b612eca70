"""The settings of `skill-lens.toml`."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field
from msgspec.structs import replace

from ._case import PassRule

Format = Literal["native", "evals-json", "triggers", "cases-yaml", "skillgrade", "skillmaker", "plugin-eval"]
Rate = Annotated[float, Meta(ge=0, le=1)]
Change = Annotated[float, Meta(ge=-1, le=1)]
Count = Annotated[int, Meta(ge=1)]
Positive = Annotated[float, Meta(gt=0)]
Dollars = Annotated[float, Meta(ge=0)]
Temperature = Annotated[float, Meta(ge=0)] | Literal["unset"]
SandboxMode = Literal["auto", "required", "off"]
MAX_REPEAT = 10_000
"""The most repetitions of a case. All trials are planned before the first one runs."""
BASELINE_KEYS = ("baseline", "baseline_ref", "baseline_skill_path")


class RunnerConfig(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A `[runners.NAME]` table: how to start an agent product."""

    protocol: Literal["acp"] | None = None
    command: tuple[str, ...] | None = None
    model: str = ""
    args: tuple[str, ...] = ()
    timeout_seconds: Positive | None = None
    max_output_bytes: Count = 8_000_000
    pass_env: tuple[str, ...] | None = None
    home_files: dict[str, str] = {}
    skills_dir: str | None = None
    invoke: str | None = None


class ModelSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """A `[model_settings]` table: what each request asks of the model. An unset key is left to the provider."""

    max_output_tokens: Count | None = None
    thinking: bool | Literal["minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    cache: bool = False
    seed: Annotated[int, Meta(ge=0, le=2**63 - 1)] | None = None
    service_tier: Literal["auto", "default", "flex", "priority"] | None = None
    extra_body: dict[str, Any] = {}


class Price(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A `[prices."MODEL"]` table, in US dollars a million tokens. Cached tokens cost `input` by default."""

    input: Dollars
    output: Dollars
    cache_read: Dollars | None = None
    cache_write: Dollars | None = None


class SensitiveSetting(Struct, frozen=True):
    """A setting that takes effect only if the user trusts the file that it comes from."""

    source: str
    key: str
    value: str
    """As JSON."""


class Config(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Every key of `skill-lens.toml`, with its default."""

    formats: Annotated[tuple[Format, ...], Meta(min_length=1)] | None = None
    pass_rule: PassRule | None = None
    default_runner: str | tuple[str, ...] | None = None
    model: str = "openai:gpt-6-luna"
    base_url: str = ""
    temperature: Temperature | None = None
    judge: str = "fake"
    judge_model: str = ""
    judge_base_url: str = ""
    judge_temperature: Temperature | None = None
    model_settings: ModelSettings = ModelSettings()
    judge_model_settings: ModelSettings = ModelSettings()
    prices: dict[str, Price] = {}

    min_pass_rate: Rate | None = None
    per_skill_min: dict[str, Rate] = {}
    fail_on_error: bool = True
    infra_exit_code: Annotated[int, Meta(ge=1, le=255)] = 1

    baseline: Literal["", "none", "previous"] = ""
    baseline_ref: str = ""
    baseline_skill_path: str = ""
    changed: str = ""
    repeat: Annotated[int, Meta(ge=1, le=MAX_REPEAT)] | Literal["auto"] = 1
    max_repeat: Annotated[int, Meta(ge=1, le=100)] = 12
    fail_on_regression: bool = False
    new_skill_min_pass_rate: Rate = 0.5
    per_skill_min_delta: Change | dict[str, Change] | None = None
    max_cost_increase: Annotated[float, Meta(ge=-1)] | None = None
    max_token_increase: Annotated[float, Meta(ge=-1)] | None = None
    min_delta: Change | None = None
    max_spend_usd: Positive | None = None

    concurrency: Count = 1
    scheduler: str = ""
    timeout_seconds: Positive = 600.0
    max_turns: Count = 50
    retries: Annotated[int, Meta(ge=0)] = 2
    retry_backoff_seconds: Annotated[float, Meta(ge=0)] = 1.0

    keep_workspace: bool = False
    full_output: bool = False
    max_file_bytes: Count = 1_000_000
    max_files: Count = 200
    max_total_bytes: Count = 5_000_000

    allow_scripts: bool = False
    script_sandbox: SandboxMode = "auto"
    script_timeout_seconds: Positive = 30.0
    max_script_output_bytes: Count = 20_000
    script_interpreters: dict[str, tuple[str, ...]] = field(
        default_factory=lambda: {"py": ("python3",), "sh": ("bash",)}
    )

    product_sandbox: SandboxMode = "auto"
    sandbox_readable: tuple[str, ...] = ()
    allow_hosts: tuple[str, ...] = ()
    expose_logins: tuple[str, ...] = ()
    permissive: bool = False
    runners: dict[str, RunnerConfig] = {}

    needs_trust: tuple[SensitiveSetting, ...] = ()
    """No key of the file: reading one fills it in, and planning a run checks it."""

    def without_baseline(self) -> "Config":
        """These settings, for a run of the candidate alone."""
        unset = {key: getattr(Config(), key) for key in (*BASELINE_KEYS, *self.comparing_keys, "changed")}
        return replace(self, **unset)

    @property
    def baseline_kind(self) -> str:
        """`none`, `previous`, `ref` or `path`; empty without a baseline."""
        return self.baseline or ("ref" if self.baseline_ref else "path" if self.baseline_skill_path else "")

    @property
    def comparing_keys(self) -> list[str]:
        """The settings in force that mean nothing without a baseline."""
        limits = ("min_delta", "per_skill_min_delta", "max_cost_increase", "max_token_increase")
        switches = {"fail_on_regression": self.fail_on_regression, "repeat": self.repeat == "auto"}
        return [key for key in limits if getattr(self, key) is not None] + [
            key for key, on in switches.items() if on
        ]

    @property
    def required_pass_rate(self) -> float:
        """A regression gate turns off the default bar, and not one that the user set."""
        return (0.0 if self.fail_on_regression else 1.0) if self.min_pass_rate is None else self.min_pass_rate

    @property
    def runner_names(self) -> tuple[str, ...]:
        """The runners that each case goes through."""
        chosen = "fake" if self.default_runner is None else self.default_runner
        return (chosen,) if isinstance(chosen, str) else chosen
