"""Flags that override the config file. Each field is named after its key."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Group, Parameter

from skilllens_schema import Config, load_config

CASES = Group("Cases", sort_key=1)
AGENT = Group("Agent and judge", sort_key=2)
GATE = Group("Gate", sort_key=3)
COMPARISON = Group("Comparison", sort_key=4)
LIMITS = Group("Limits", sort_key=5)
REPORTS = Group("Reports", sort_key=6)

ALIASES = {"claude": "claude-code"}

Paths = Annotated[
    str,
    Parameter(
        name="PATH",
        help="A skill's folder, SKILL.md or name, or a folder to search. Default: the current folder.",
    ),
]
Evals = Annotated[
    Path | None, Parameter(group=CASES, help="Take the cases from this file or folder, not the skill's own.")
]
Switch = Annotated[bool, Parameter(negative=())]
Tag = Annotated[str | None, Parameter(group=CASES, help="Only cases with this tag.")]
CaseName = Annotated[str | None, Parameter(group=CASES, help="Only cases whose name or label contains this.")]
ConfigFile = Annotated[
    Path | None, Parameter(group=CASES, help="The config file. Default: the nearest skill-lens.toml.")
]


@Parameter(name="*")
@dataclass(kw_only=True)
class ConfigFlags:
    default_runner: Annotated[list[str] | None, Parameter(name="--runner", group=AGENT)] = None
    """The agent that runs each case; repeat it for several. Default: fake, which is offline."""
    model: Annotated[str | None, Parameter(group=AGENT)] = None
    """The model, as provider:name. Default: openai:gpt-4o-mini."""
    base_url: Annotated[str | None, Parameter(group=AGENT)] = None
    """Send model requests here, such as to a local server."""
    judge: Annotated[str | None, Parameter(group=AGENT)] = None
    """The runner that grades rubrics. Default: fake, which grades nothing."""
    judge_model: Annotated[str | None, Parameter(group=AGENT)] = None
    """The judge's model. Default: the agent's."""
    min_pass_rate: Annotated[float | None, Parameter(group=GATE)] = None
    """The share of outcomes that must pass, from 0 to 1. Default: 1."""
    pass_rule: Annotated[str | None, Parameter(group=GATE)] = None
    """For eval.yaml: weighted or all-graders. Default: by where the file is."""
    baseline: Annotated[str | None, Parameter(group=COMPARISON)] = None
    """Also run each case without the skill (none), or with its earlier version from git (previous)."""
    baseline_ref: Annotated[str | None, Parameter(group=COMPARISON)] = None
    """Compare with each skill as it is at the merge base of this revision and HEAD."""
    baseline_skill_path: Annotated[str | None, Parameter(group=COMPARISON)] = None
    """Compare with the skill in this folder."""
    changed: Annotated[str | None, Parameter(group=CASES)] = None
    """Only skills that differ from the merge base of this revision and HEAD."""
    repeat: Annotated[str | None, Parameter(group=COMPARISON)] = None
    """Trials of each case in each arm, or auto to spend only where the verdict is open. Default: 1."""
    max_repeat: Annotated[int | None, Parameter(group=COMPARISON)] = None
    """The most that auto gives a case in each arm. Default: 12."""
    fail_on_regression: Annotated[bool | None, Parameter(group=COMPARISON)] = None
    """Fail when a skill got worse, with at most a 5% chance of a false alarm."""
    min_delta: Annotated[float | None, Parameter(group=COMPARISON)] = None
    """Fail unless the pass rate is at least this much above the baseline's."""
    infra_exit_code: Annotated[int | None, Parameter(group=GATE)] = None
    """The exit code when only errored or unrun trials fail the gate. Default: 1."""
    concurrency: Annotated[int | None, Parameter(group=LIMITS)] = None
    """Trials in flight. Default: 1."""
    scheduler: Annotated[str | None, Parameter(group=LIMITS)] = None
    """Run trials on the Dask cluster at this address, or on local:N new workers."""
    timeout_seconds: Annotated[float | None, Parameter(name="--timeout", group=LIMITS)] = None
    """Seconds that one trial may take. Default: 600."""
    max_spend_usd: Annotated[float | None, Parameter(name="--max-spend", group=LIMITS)] = None
    """Start no trial once this many US dollars are spent."""
    allow_scripts: Annotated[bool | None, Parameter(group=LIMITS)] = None
    """Let the agent run the skill's bundled scripts, and run script checks, in a sandbox."""
    product_sandbox: Annotated[str | None, Parameter(group=LIMITS)] = None
    """Isolation of agent products: auto, required or off. Default: auto."""
    permissive: Annotated[bool | None, Parameter(group=LIMITS)] = None
    """Grant an ACP agent's requests to reach outside the workspace. The sandbox still applies."""
    keep_workspace: Annotated[bool | None, Parameter(group=REPORTS)] = None
    """Keep each trial's folder, and list them."""
    full_output: Annotated[bool | None, Parameter(group=REPORTS)] = None
    """Show failing output and tool calls uncut."""
    config: ConfigFile = None

    def given(self) -> dict[str, Any]:
        """The config keys that were set on the command line."""
        values = {field.name: getattr(self, field.name) for field in fields(self) if field.name != "config"}
        return {key: value for key, value in values.items() if value is not None}

    def load(self) -> Config:
        """Flag beats file beats default."""
        return load_config(self.config, self.given())
