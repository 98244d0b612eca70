"""The one table of settings. To add one, add a field with its `Setting`."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field
from msgspec.structs import replace

from .._model.case import PassRule
from . import rules
from .setting import Flag, Setting

Format = Literal[
    "native",
    "evals-json",
    "triggers",
    "cases-yaml",
    "skillgrade",
    "skillmaker",
    "plugin-eval",
    "waza",
    "vally",
    "skill-up",
    "tessl",
    "promptfoo",
    "skill-validator",
    "harbor",
]
Rate = Annotated[float, Meta(ge=0, le=1)]
Change = Annotated[float, Meta(ge=-1, le=1)]
Count = Annotated[int, Meta(ge=1)]
Positive = Annotated[float, Meta(gt=0)]
Dollars = Annotated[float, Meta(ge=0)]
Temperature = Annotated[float, Meta(ge=0)] | Literal["unset"]
Formats = Annotated[tuple[Format, ...], Meta(min_length=1)]
Seconds = Annotated[float, Meta(ge=0)]
Increase = Annotated[float, Meta(ge=-1)]
ExitCode = Annotated[int, Meta(ge=1, le=255)]
Seed = Annotated[int, Meta(ge=0, le=2**63 - 1)]
Effort = Literal["minimal", "low", "medium", "high", "xhigh", "max"]
ServiceTier = Literal["auto", "default", "flex", "priority"]
SandboxMode = Literal["auto", "required", "off"]
MAX_REPEAT = 10_000
"""The most repetitions of a case. All trials are planned before the first one runs."""
Repeat = Annotated[int, Meta(ge=1, le=MAX_REPEAT)]

BASELINE_KEYS = ("baseline", "baseline_ref", "baseline_skill_path")


class ModelSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """A `[model_settings]` table: what each request asks of the model. An unset key is left to the provider."""

    max_output_tokens: Annotated[
        Count | None, Setting("The most tokens in one reply, reasoning included.")
    ] = None
    thinking: Annotated[bool | Effort | None, Setting("Whether the model reasons, or how hard.")] = None
    cache: Annotated[bool, Setting("Ask for prompt caching where it is not automatic.")] = False
    seed: Annotated[Seed | None, Setting("The seed for sampling.")] = None
    service_tier: Annotated[ServiceTier | None, Setting("The provider's tier of service.")] = None
    extra_body: Annotated[
        dict[str, Any], Setting("More fields for each request's JSON.", rule=rules.json_values)
    ] = {}


class RunnerConfig(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A `[runners.NAME]` table: how to start an agent product, or a runner of your own naming."""

    plugin: Annotated[
        str, Setting("The runner that this one is, with other settings: pydantic-ai, codex and so on.")
    ] = ""
    protocol: Annotated[
        Literal["acp"] | None,
        Setting('Set to "acp" for an agent that speaks the Agent Client Protocol.', needs_trust=rules.always),
    ] = None
    command: Annotated[
        tuple[str, ...] | None, Setting("The program and its arguments.", needs_trust=rules.always)
    ] = None
    model: Annotated[str, Setting("The model that it uses.")] = ""
    base_url: Annotated[
        str, Setting("For a model API: its own `base_url`.", rule=rules.url, needs_trust=rules.if_remote_url)
    ] = ""
    temperature: Annotated[Temperature | None, Setting("For a model API: its own `temperature`.")] = None
    model_settings: Annotated[ModelSettings | None, Setting("For a model API: its own `model_settings`.")] = (
        None
    )
    args: Annotated[
        tuple[str, ...], Setting("Arguments to add to the command.", needs_trust=rules.always)
    ] = ()
    timeout_seconds: Annotated[Positive | None, Setting("The time limit of a trial with this runner.")] = None
    max_output_bytes: Annotated[Count, Setting("The limit on the product's output.")] = 8_000_000
    pass_env: Annotated[
        tuple[str, ...] | None, Setting("More variables that the product is given.", needs_trust=rules.always)
    ] = None
    home_files: Annotated[
        dict[str, str], Setting("Files to copy into the product's home folder.", needs_trust=rules.always)
    ] = {}
    skills_dir: Annotated[
        str | None, Setting("The workspace folder in which the product looks for skills.")
    ] = None
    invoke: Annotated[
        str | None, Setting("The prompt that loads the skill, with {task} and perhaps {name}.")
    ] = None


class Price(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A `[prices."MODEL"]` table."""

    input: Annotated[Dollars, Setting("US dollars a million input tokens.")]
    output: Annotated[Dollars, Setting("US dollars a million output tokens.")]
    cache_read: Annotated[Dollars | None, Setting("US dollars for a million tokens read from the cache.")] = (
        None
    )
    cache_write: Annotated[
        Dollars | None, Setting("US dollars for a million tokens written to the cache.")
    ] = None


class SensitiveSetting(Struct, frozen=True):
    """A setting that takes effect only if the user trusts the file that it comes from."""

    source: str
    key: str
    value: str
    """As JSON."""


class Config(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Every key of `skill-lens.toml`, with its default."""

    profile: Annotated[
        str,
        Setting(
            "Lay this table of `profiles` over the other settings.",
            Flag("Cases", "NAME"),
            page="reference/settings.md#profiles",
            shapes_results=False,
        ),
    ] = ""
    profiles: Annotated[
        dict[str, dict[str, Any]],
        Setting("Named sets of settings.", page="reference/settings.md#profiles", shapes_results=False),
    ] = {}

    # Which cases run
    paths: Annotated[
        tuple[str, ...],
        Setting(
            "Where to look for skills when a command names no path.",
            rule=rules.paths,
            default="the current folder",
            shapes_results=False,
        ),
    ] = ()
    exclude: Annotated[
        tuple[str, ...],
        Setting(
            "Skills to leave out of a search, as globs on the end of their folders' paths.",
            rule=rules.paths,
            shapes_results=False,
        ),
    ] = ()
    formats: Annotated[
        Formats | None, Setting("The eval formats to read.", default="all", page="reference/other-formats.md")
    ] = None
    pass_rule: Annotated[
        PassRule | None,
        Setting(
            "How an eval.yaml's graders add up: weighted or all-graders.",
            Flag("Passing and failing", "RULE"),
            default="by where the file is",
        ),
    ] = None
    tessl_threshold: Annotated[
        Rate, Setting("The score at which a Tessl scenario passes.", page="reference/other-formats.md#tessl")
    ] = 0.7
    changed: Annotated[
        str,
        Setting(
            "Only skills that differ from the merge base of this revision and HEAD.",
            Flag("Cases", "REV"),
            page="reference/gate.md#baselines",
            shapes_results=False,
        ),
    ] = ""
    rivals: Annotated[
        Literal["all", "none"],
        Setting(
            "With all, each offered case has every skill under the paths beside its own.",
            Flag("Cases", "WHICH"),
            page="guides/routing.md",
        ),
    ] = "none"

    # The agent and the judge
    default_runner: Annotated[
        str | tuple[str, ...] | None,
        Setting(
            "The agent that runs each case: pydantic-ai (a model's API), claude-code, codex, "
            "copilot, gemini, opencode, pi, langchain or one that you configure. Give several to run each.",
            Flag("Agent and judge", "NAME", "runner"),
            rule=rules.runner_names,
            page="reference/runners.md",
            default="fake, which is offline",
        ),
    ] = None
    model: Annotated[
        str | tuple[str, ...],
        Setting(
            "The model, as provider:name. Give several to run each on each runner.",
            Flag("Agent and judge", "MODEL"),
            rule=rules.model_names,
        ),
    ] = "openai:gpt-6-luna"
    base_url: Annotated[
        str,
        Setting(
            "Send model requests here, such as to a local server.",
            Flag("Agent and judge", "URL"),
            rule=rules.url,
            needs_trust=rules.if_remote_url,
        ),
    ] = ""
    temperature: Annotated[
        Temperature | None,
        Setting(
            'The agent\'s temperature, or "unset" to send none.',
            page="reference/runners.md#model-settings",
            default="0, where the model takes it",
        ),
    ] = None
    model_settings: Annotated[
        ModelSettings,
        Setting("What each request asks of the agent's model.", page="reference/runners.md#model-settings"),
    ] = ModelSettings()
    judge: Annotated[
        str,
        Setting(
            "The runner that grades rubrics.",
            Flag("Agent and judge", "NAME"),
            rule=rules.not_blank,
            default="fake, which grades nothing",
        ),
    ] = "fake"
    judge_model: Annotated[
        str,
        Setting(
            "The judge's model.",
            Flag("Agent and judge", "MODEL"),
            default="the agent's, or the first of several",
        ),
    ] = ""
    judge_base_url: Annotated[
        str,
        Setting(
            "Send the judge's requests here.",
            rule=rules.url,
            needs_trust=rules.if_remote_url,
            default="base_url, if it has the agent's model",
        ),
    ] = ""
    judge_temperature: Annotated[
        Temperature | None,
        Setting('The judge\'s temperature, or "unset" to send none.', default="0, where the model takes it"),
    ] = None
    judge_model_settings: Annotated[
        ModelSettings,
        Setting("What each request asks of the judge's model.", page="reference/runners.md#model-settings"),
    ] = ModelSettings()
    judge_votes: Annotated[
        Annotated[int, Meta(ge=1, le=15)],
        Setting(
            "How often the judge is asked, unless a rubric says. The majority decides.",
            Flag("Agent and judge", "N"),
            rule=rules.odd,
            page="guides/judge.md#votes",
        ),
    ] = 1
    judge_images: Annotated[
        bool | None,
        Setting("Whether the judge's model is shown images.", default="yes, for models known to take them"),
    ] = None
    user_model: Annotated[
        str,
        Setting(
            "The model that plays a case's user.", Flag("Agent and judge", "MODEL"), default="the judge's"
        ),
    ] = ""
    prices: Annotated[
        dict[str, Price],
        Setting(
            "Prices by model, in place of the known ones.",
            needs_trust=rules.always,
            page="reference/runners.md#model-settings",
        ),
    ] = {}
    runners: Annotated[
        dict[str, RunnerConfig],
        Setting(
            "How to start each agent product, and runners of your own naming.",
            page="reference/products.md#runnersname",
        ),
    ] = {}

    # The gate
    min_pass_rate: Annotated[
        Rate | None,
        Setting(
            "The share of outcomes that must pass, from 0 to 1. Under fail_on_regression there is no bar unless you set one.",
            Flag("Passing and failing", "RATE"),
            default="1",
        ),
    ] = None
    per_skill_min: Annotated[dict[str, Rate], Setting("The lowest pass rate for each named skill.")] = {}
    fail_on_error: Annotated[bool, Setting("An errored trial fails the gate.")] = True
    fail_fast: Annotated[
        bool,
        Setting(
            "Start no more trials once a case has failed.",
            Flag("Passing and failing", short="-x"),
            shapes_results=False,
        ),
    ] = False
    infra_exit_code: Annotated[
        ExitCode,
        Setting(
            "The exit code when the run fails only because trials errored or never ran.",
            Flag("Passing and failing", "CODE"),
            page="reference/gate.md#exit-codes",
            shapes_results=False,
        ),
    ] = 1

    # Comparison
    baseline: Annotated[
        Literal["", "none", "previous"],
        Setting(
            "Also run each case without the skill (none), or with its earlier version from git (previous).",
            Flag("Comparison", "KIND"),
            page="reference/gate.md#baselines",
        ),
    ] = ""
    baseline_ref: Annotated[
        str,
        Setting(
            "Compare with each skill as it is at the merge base of this revision and HEAD.",
            Flag("Comparison", "REV"),
        ),
    ] = ""
    baseline_skill_path: Annotated[
        str,
        Setting(
            "Compare with the skill in this folder.",
            Flag("Comparison", "PATH"),
            needs_trust=rules.if_outside_the_project,
        ),
    ] = ""
    repeat: Annotated[
        Repeat | Literal["auto"],
        Setting(
            "Trials of each case in each arm. A case's own `repeat` beats a number in the config. "
            "With auto, repeat only where the verdict is open.",
            Flag("Comparison", "N"),
            page="reference/statistics.md",
        ),
    ] = 1
    max_repeat: Annotated[
        Annotated[int, Meta(ge=1, le=100)],
        Setting("The most trials of a case in each arm under auto.", Flag("Comparison", "N")),
    ] = 12
    fail_on_regression: Annotated[
        bool,
        Setting(
            "Fail when a skill got worse, with at most a 5% chance of a false alarm.",
            Flag("Comparison"),
            page="reference/statistics.md",
        ),
    ] = False
    new_skill_min_pass_rate: Annotated[
        Rate,
        Setting(
            "Under fail_on_regression, the bar where a comparison cannot decide.",
            page="reference/gate.md#the-gate",
        ),
    ] = 0.5
    min_delta: Annotated[
        Change | None,
        Setting(
            "Fail unless the pass rate is at least this much above the baseline's.",
            Flag("Comparison", "RATE"),
        ),
    ] = None
    per_skill_min_delta: Annotated[
        Change | dict[str, Change] | None,
        Setting("The least gain over the baseline for each skill: one number, or a table by name."),
    ] = None
    max_cost_increase: Annotated[
        Increase | None, Setting("Fail if the mean cost rose by more than this fraction.")
    ] = None
    max_token_increase: Annotated[
        Increase | None, Setting("Fail if the mean tokens rose by more than this fraction.")
    ] = None

    # Limits
    max_spend_usd: Annotated[
        Positive | None,
        Setting(
            "Start nothing once this many US dollars are spent.",
            Flag("Limits", "USD", "max-spend"),
            page="reference/gate.md#spend",
            shapes_results=False,
        ),
    ] = None
    concurrency: Annotated[
        Count | Literal["auto"],
        Setting(
            "How many trials run at once. `auto` widens while the provider keeps up.",
            Flag("Limits", "N"),
            page="reference/gate.md#concurrency",
            shapes_results=False,
        ),
    ] = "auto"
    scheduler: Annotated[
        str,
        Setting(
            "Run trials on the Dask cluster at this address, or on local:N new workers.",
            Flag("Limits", "ADDRESS"),
            rule=rules.scheduler,
            needs_trust=rules.if_remote_scheduler,
            page="guides/clusters.md",
            shapes_results=False,
        ),
    ] = ""
    timeout_seconds: Annotated[
        Positive,
        Setting("Seconds that one trial may take.", Flag("Limits", "SECONDS", "timeout"), default="600"),
    ] = 600.0
    max_turns: Annotated[
        Count, Setting("The most requests that our own tool loop makes for one message of the user's.")
    ] = 50
    retries: Annotated[
        Annotated[int, Meta(ge=0)],
        Setting("How often a failed model request is tried again.", shapes_results=False),
    ] = 2
    retry_backoff_seconds: Annotated[
        Seconds, Setting("The first pause before a retry. It doubles.", shapes_results=False)
    ] = 1.0
    max_file_bytes: Annotated[
        Count, Setting("The largest workspace file that our own tools read or write.")
    ] = 1_000_000
    max_files: Annotated[Count, Setting("The most files that our own tools let a workspace hold.")] = 200
    max_total_bytes: Annotated[Count, Setting("The most bytes that our own tools let a workspace hold.")] = (
        5_000_000
    )

    # The sandbox
    allow_scripts: Annotated[
        bool,
        Setting(
            "Run bundled scripts, script checks, and a case's `setup` and `shell`, in a sandbox.",
            Flag("Sandbox"),
            needs_trust=rules.always,
            page="reference/runners.md#bundled-scripts",
        ),
    ] = False
    script_sandbox: Annotated[
        SandboxMode,
        Setting(
            "Isolation of scripts: auto (or required), which needs a sandbox, or off.",
            Flag("Sandbox", "MODE"),
            needs_trust=rules.if_off,
        ),
    ] = "auto"
    image: Annotated[
        str,
        Setting(
            "Run each case that has a workspace or a product, and no `environment`, in a container of this image.",
            Flag("Sandbox", "NAME"),
            rule=rules.image,
            page="guides/containers.md",
        ),
    ] = ""
    container_engine: Annotated[
        Literal["auto", "podman", "docker"],
        Setting("What runs containers. `auto` takes the first that is installed."),
    ] = "auto"
    container_memory_mb: Annotated[Count, Setting("The most memory that a container gets.")] = 4096
    script_timeout_seconds: Annotated[
        Positive, Setting("The time limit of a bundled script, a `setup`, or one command of the shell.")
    ] = 30.0
    max_script_output_bytes: Annotated[
        Count, Setting("How much of each output stream of a script is kept.")
    ] = 20_000
    script_interpreters: Annotated[
        dict[str, tuple[str, ...]],
        Setting(
            "The command for each file suffix.",
            rule=rules.interpreters,
            needs_trust=rules.always,
            default="python3 for py, and bash for sh",
        ),
    ] = field(default_factory=lambda: {"py": ("python3",), "sh": ("bash",)})
    product_sandbox: Annotated[
        SandboxMode,
        Setting(
            "Isolation of installed agents: auto (or required), which needs a sandbox, or off.",
            Flag("Sandbox", "MODE"),
            needs_trust=rules.if_off,
            page="reference/products.md#isolation",
        ),
    ] = "auto"
    sandbox_readable: Annotated[
        tuple[str, ...],
        Setting(
            "More paths that sandboxed scripts and products may read.",
            rule=rules.paths,
            needs_trust=rules.always,
        ),
    ] = ()
    pass_env: Annotated[
        tuple[str, ...],
        Setting(
            "Give the agent's shell, scripts and products these variables. Their values are redacted.",
            Flag("Sandbox", "NAME"),
            rule=rules.variables,
            needs_trust=rules.always,
            flag_adds=True,
            page="guides/real-work.md#what-a-skill-needs",
        ),
    ] = ()
    allow_hosts: Annotated[
        tuple[str, ...],
        Setting(
            "Let the agent and scripts reach these servers, such as pypi.org or localhost:8000, or with '*' any.",
            Flag("Sandbox", "HOST", "allow-host"),
            rule=rules.hosts,
            needs_trust=rules.always,
            flag_adds=True,
            page="reference/security.md#network",
        ),
    ] = ()
    expose_logins: Annotated[
        tuple[str, ...],
        Setting(
            "Give an installed agent the real credential in these variables or home files, where its shell can read it.",
            Flag("Sandbox", "NAME", "expose-login"),
            needs_trust=rules.always,
            flag_adds=True,
            page="reference/security.md#keys",
            shapes_results=False,
        ),
    ] = ()
    permissive: Annotated[
        bool,
        Setting(
            "Grant an ACP agent's requests to reach outside the workspace. The sandbox still applies.",
            Flag("Sandbox"),
            needs_trust=rules.always,
        ),
    ] = False

    # Reports
    keep_workspace: Annotated[
        bool,
        Setting("Keep each trial's working folder, and list them.", Flag("Reports"), shapes_results=False),
    ] = False
    full_output: Annotated[
        bool, Setting("Show failing output and tool calls uncut.", Flag("Reports"), shapes_results=False)
    ] = False

    quiet: Annotated[
        bool,
        Setting("Show only the failures and the result.", Flag("Reports", short="-q"), shapes_results=False),
    ] = False

    needs_trust: tuple[SensitiveSetting, ...] = ()
    """No key of the file: reading one fills it in, and planning a run checks it."""

    def without_baseline(self) -> "Config":
        """These settings, for a run of the candidate alone."""
        unset = {key: getattr(Config(), key) for key in (*BASELINE_KEYS, *self.comparing_keys, "changed")}
        return replace(self, **unset)

    def places(self, given: Sequence[Any]) -> Sequence[Any]:
        """Where to look for skills, if a command was `given` these paths."""
        return given or self.paths or (".",)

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
        """The runners that each case goes through. Under several models, one for each is called `RUNNER@MODEL`."""
        chosen = "fake" if self.default_runner is None else self.default_runner
        names = (chosen,) if isinstance(chosen, str) else chosen
        if len(self.models) == 1:
            return names
        own = {
            name
            for name in names
            if "@" in name or (self.table_of(name).plugin and self.table_of(name).model)
        }
        crossed = ([name] if name in own else [f"{name}@{model}" for model in self.models] for name in names)
        return tuple(dict.fromkeys(name for group in crossed for name in group))

    @property
    def models(self) -> tuple[str, ...]:
        return (self.model,) if isinstance(self.model, str) else self.model

    def table_of(self, runner: str) -> RunnerConfig:
        """Its settings. A runner that has no table has an empty one."""
        base, _, model = runner.partition("@")
        if runner in self.runners or not model:
            return self.runners.get(runner) or RunnerConfig()
        table = self.table_of(base)
        return replace(table, plugin=table.plugin or base, model=model)
