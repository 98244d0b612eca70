"""Flags that override the config file. Each field is named after its key."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Group, Parameter

from skilllens_schema import Config, load_config

from ._unread import refuse_unread

CASES = Group("Cases", sort_key=1)
AGENT = Group("Agent and judge", sort_key=2)
GATE = Group("Passing and failing", sort_key=3)
COMPARISON = Group("Comparison", sort_key=4)
LIMITS = Group("Limits", sort_key=5)
SANDBOX = Group("Sandbox", sort_key=5.5)
REPORTS = Group("Reports", sort_key=6)

ALIASES = {"claude": "claude-code"}

# It arrives as typed, in a str. Path is what makes shells complete file names.
PathOrName = str | Path
Paths = Annotated[
    PathOrName,
    Parameter(
        name="PATH",
        help="A skill's folder, SKILL.md or name, or a folder to search. Default: the current folder.",
    ),
]
Evals = Annotated[
    Path | None, Parameter(group=CASES, help="Take the cases from this file or folder, not the skill's own.")
]
Switch = Annotated[bool, Parameter(negative=())]
Tag = Annotated[
    list[str] | None,
    Parameter(group=CASES, metavar="TAG", help="Only cases with this tag. Repeat it for several."),
]
CaseName = Annotated[
    list[str] | None,
    Parameter(
        group=CASES,
        metavar="TEXT",
        help="Only cases whose name or label contains this, or with =NAME the case of exactly that name. "
        "Repeat it for several.",
    ),
]
ConfigFile = Annotated[Path | None, Parameter(help="The config file. Default: the nearest skill-lens.toml.")]
Runner = Annotated[str | None, Parameter(group=AGENT, metavar="NAME")]
Model = Annotated[str | None, Parameter(group=AGENT, metavar="MODEL")]
BaseUrl = Annotated[
    str | None,
    Parameter(group=AGENT, metavar="URL", help="Send model requests here, such as to a local server."),
]
Concurrency = Annotated[
    int | None, Parameter(group=LIMITS, metavar="N", help="How many trials run at once. Default: 1.")
]
Timeout = Annotated[float | None, Parameter(name="--timeout", group=LIMITS, metavar="SECONDS")]
AllowScripts = Annotated[
    bool | None,
    Parameter(
        group=SANDBOX,
        help="Let the agent run the skill's bundled scripts, and run script checks, in a sandbox.",
    ),
]
ProductSandbox = Annotated[
    str | None,
    Parameter(
        group=SANDBOX,
        metavar="MODE",
        help="Isolation of installed agents, such as claude-code: auto, which needs a sandbox, or off.",
    ),
]
ScriptSandbox = Annotated[
    str | None,
    Parameter(
        group=SANDBOX, metavar="MODE", help="Isolation of scripts: auto, which needs a sandbox, or off."
    ),
]
AllowHosts = Annotated[
    list[str] | None,
    Parameter(
        name="--allow-host",
        group=SANDBOX,
        metavar="HOST",
        help="Let the agent and scripts reach this server, such as pypi.org or localhost:8000, or with '*' any. "
        "Repeat it for several.",
    ),
]
ExposeLogins = Annotated[
    list[str] | None,
    Parameter(
        name="--expose-login",
        group=SANDBOX,
        metavar="NAME",
        help="Give an installed agent the real credential in this variable or home file, where its shell can read it. "
        "Repeat it for several.",
    ),
]
Trust = Annotated[
    bool | None,
    Parameter(
        group=SANDBOX, help="Trust the servers, commands and permissions in the config file, this once."
    ),
]
Permissive = Annotated[
    bool | None,
    Parameter(
        group=SANDBOX,
        help="Grant an ACP agent's requests to reach outside the workspace. The sandbox still applies.",
    ),
]


@Parameter(name="*")
@dataclass(kw_only=True)
class ConfigFlags:
    default_runner: Annotated[list[str] | None, Parameter(name="--runner", group=AGENT, metavar="NAME")] = (
        None
    )
    """The agent that runs each case: pydantic-ai (a model's API), claude-code, codex, copilot, gemini, opencode,
    pi, langchain or one that you configure. Repeat it for several. Default: fake, which is offline."""
    model: Model = None
    """The model, as provider:name. Default: openai:gpt-6-luna."""
    base_url: BaseUrl = None
    judge: Runner = None
    """The runner that grades rubrics. Default: fake, which grades nothing."""
    judge_model: Model = None
    """The judge's model. Default: the agent's."""
    min_pass_rate: Annotated[float | None, Parameter(group=GATE, metavar="RATE")] = None
    """The share of outcomes that must pass, from 0 to 1. Default: 1."""
    pass_rule: Annotated[str | None, Parameter(group=GATE, metavar="RULE")] = None
    """How an eval.yaml's graders add up: weighted or all-graders. Default: by where the file is."""
    baseline: Annotated[str | None, Parameter(group=COMPARISON, metavar="KIND")] = None
    """Also run each case without the skill (none), or with its earlier version from git (previous)."""
    baseline_ref: Annotated[str | None, Parameter(group=COMPARISON, metavar="REV")] = None
    """Compare with each skill as it is at the merge base of this revision and HEAD."""
    baseline_skill_path: Annotated[PathOrName | None, Parameter(group=COMPARISON, metavar="PATH")] = None
    """Compare with the skill in this folder."""
    changed: Annotated[str | None, Parameter(group=CASES, metavar="REV")] = None
    """Only skills that differ from the merge base of this revision and HEAD."""
    repeat: Annotated[str | None, Parameter(group=COMPARISON, metavar="N")] = None
    """Trials of each case, for the skill and for its baseline. With auto, repeat only where the verdict is open.
    Default: 1."""
    max_repeat: Annotated[int | None, Parameter(group=COMPARISON, metavar="N")] = None
    """The most trials of a case under --repeat auto, for the skill and for its baseline. Default: 12."""
    fail_on_regression: Annotated[bool | None, Parameter(group=COMPARISON)] = None
    """Fail when a skill got worse, with at most a 5% chance of a false alarm."""
    min_delta: Annotated[float | None, Parameter(group=COMPARISON, metavar="RATE")] = None
    """Fail unless the pass rate is at least this much above the baseline's."""
    infra_exit_code: Annotated[int | None, Parameter(group=GATE, metavar="CODE")] = None
    """The exit code when the run fails only because trials errored or never ran. Default: 1."""
    concurrency: Concurrency = None
    scheduler: Annotated[str | None, Parameter(group=LIMITS, metavar="ADDRESS")] = None
    """Run trials on the Dask cluster at this address, or on local:N new workers."""
    timeout_seconds: Timeout = None
    """Seconds that one trial may take. Default: 600."""
    max_spend_usd: Annotated[float | None, Parameter(name="--max-spend", group=LIMITS, metavar="USD")] = None
    """Start no trial once this many US dollars are spent."""
    allow_scripts: AllowScripts = None
    script_sandbox: ScriptSandbox = None
    product_sandbox: ProductSandbox = None
    allow_hosts: AllowHosts = None
    expose_logins: ExposeLogins = None
    trust: Trust = None
    permissive: Permissive = None
    keep_workspace: Annotated[bool | None, Parameter(group=REPORTS)] = None
    """Keep each trial's working folder, and list them."""
    full_output: Annotated[bool | None, Parameter(group=REPORTS)] = None
    """Show failing output and tool calls uncut."""
    config: ConfigFile = None

    def given(self) -> dict[str, Any]:
        """The config keys that were set on the command line."""
        keys = (field.name for field in fields(self) if field.name not in ("config", "trust"))
        values = {key: getattr(self, key) for key in keys}
        return {key: value for key, value in values.items() if value is not None}

    def load(self) -> Config:
        """Flag beats file beats default."""
        config = load_config(self.config, self.given())
        if config.repeat != "auto":
            refuse_unread("without --repeat auto", max_repeat=self.max_repeat)
        return config
