"""A whole run. Field names are the JSON report's keys."""

from typing import Literal

from msgspec import Struct

from ._audit import JudgeAudit, SuiteAudit
from ._delta import BaselineNote, Delta, SuiteChange
from ._outcome import CaseResult, NotRun, Outcome, SkippedCase
from ._study import Ablation, Optimization
from ._verdict import Reliability, Routing, Triggering, Verdict

StopCause = Literal["SIGINT", "SIGTERM", "store", "caller"]
"""A signal, a store that cannot be written, or the program that holds the run."""


class SkillSummary(Struct, frozen=True, kw_only=True):
    """The candidate outcomes of one skill or, if `skill_name` is empty, of all skills on one runner."""

    skill_name: str
    total: int
    passed: int
    failed: int
    errored: int
    not_run: int = 0
    pass_rate: float | None
    """`None` if none of its cases has a result yet."""
    best_pass_rate: float | None = None
    """The pass rate had the errored trials passed."""
    measured_pass_rate: float | None = None
    interval: tuple[float, float] | None = None
    """The 95% Wilson interval of `measured_pass_rate`, which leaves errors out."""


class Agent(Struct, frozen=True, kw_only=True):
    """A runner, or the judge, as the run set it up."""

    runner: str
    plugin: str = ""
    model: str = ""
    """As it was asked for; empty if a product chose."""


class RunnerSummary(Agent, frozen=True, kw_only=True):
    """One runner and model. Its figures are of the candidate arm, and hold no other runner's trials."""

    served_models: tuple[str, ...] = ()
    results: SkillSummary
    """Over all skills, so its `skill_name` is empty."""
    skills: tuple[SkillSummary, ...] = ()
    gain: float | None = None
    """The change of its pass rate over the baseline."""
    cost_per_pass_usd: float | None = None
    """What all its trials cost, for each one that passed. `None` if none did, or one has no price."""
    latency_per_pass_ms: float | None = None
    works: bool = False
    """It meets the required pass rate, or else 100%, and has left no trial unrun."""


class Summary(Struct, frozen=True, kw_only=True):
    """Rates and counts cover the candidate arm, except `baseline_errored`, `reused` and `unpriced_trials`.

    Tokens, costs and latency cover both arms. Tokens and costs are `None` if no trial measured them.
    """

    total: int
    passed: int
    failed: int
    errored: int
    baseline_errored: int
    not_run: int
    pass_rate: float
    best_pass_rate: float | None = None
    """The pass rate had the errored trials passed."""
    measured_pass_rate: float | None
    """Leaves errored trials out."""
    pass_rate_by_skill: dict[str, float]
    total_tokens: int | None
    total_cost_usd: float | None
    total_latency_ms: int
    judge_cost_usd: float | None
    user_cost_usd: float | None = 0.0
    """Of played users."""
    reused: int = 0
    skipped: int = 0
    xfailed: int = 0
    xpassed: int = 0
    """These three count cases, which are in no other count and no rate."""
    unpriced_trials: int
    """Trials with spend that the totals leave out."""


class Gate(Struct, frozen=True, kw_only=True):
    """The verdict, with every reason for a failure."""

    passed: bool
    exit_code: int
    reasons: tuple[str, ...] = ()
    untested_reasons: tuple[str, ...] = ()
    """The reasons that no failed or errored outcome shows by itself."""
    on_regression: bool = False
    """It asks whether a skill got worse, so trials may fail under a gate that passes."""
    skills_at_fault: tuple[str, ...] = ()
    """The skills that the reasons are about."""
    applies: bool = True
    """False for a run that only measures, such as a benchmark."""


class SpendCeiling(Struct, frozen=True, kw_only=True):
    """The ceiling and what was spent against it."""

    max_spend_usd: float
    spent_usd: float
    unpriced: str
    """Why some spend has no price; empty if all of it has."""


class ScriptStatus(Struct, frozen=True, kw_only=True):
    """The isolation that the run gives to scripts."""

    sandbox: str
    detail: str
    hardening: None = None
    """A key of skill-lens 0.25.0's report, for which we have nothing to say."""


class ScriptNote(Struct, frozen=True, kw_only=True):
    """A skill bundles scripts that the run did not turn on."""

    skill_name: str
    script_count: int
    product_note: str = ""


class ProductSandbox(Struct, frozen=True, kw_only=True):
    """The isolation that a product really ran under."""

    mode: str
    backend: str
    home_isolated: bool
    detail: str


class Product(Struct, frozen=True, kw_only=True):
    """An agent product that took part in the run."""

    name: str
    executable: str
    version: str
    trust: str
    sandbox: ProductSandbox
    setup_digest: str = ""
    """Of the files and variables that choose its model, so that a change of them is not taken for the same agent."""


class Shard(Struct, frozen=True, kw_only=True):
    """One job's part of a run that was split by skill."""

    index: int
    """From 1."""
    count: int
    plan: str
    """The same in all shards of one run."""
    attempt: str = ""
    """The CI pipeline or the label, which tells today's shards of one plan from yesterday's."""
    skills: dict[str, int]
    """The shard of every skill of the whole run, in its order."""
    comparisons: int
    """Of the whole run, over which the chance of a false alarm is split."""


class RunFacts(Struct, frozen=True, kw_only=True):
    """What is known of a run apart from its outcomes."""

    run_id: str
    partial: str = ""
    """Why the run stopped before its end; empty if it did not."""
    stopped_by: StopCause | None = None
    """The same, for programs."""
    only_measures: bool = False
    """It has no gate, as a benchmark has none."""
    in_progress: bool = False
    """It is partial because it is still going."""
    notes: tuple[str, ...] = ()
    """What a reader must know about the run."""
    not_run: tuple[NotRun, ...] = ()
    unreadable: tuple[str, ...] = ()
    """The errors in files, for which their skills were left out."""
    ungraded: tuple[str, ...] = ()
    """The statements of a rubric that was left out, since no judge was set."""
    baseline_notes: tuple[BaselineNote, ...] = ()
    skipped_skills: tuple[str, ...] = ()
    skills_without_evals: int = 0
    """Among all under the paths, whichever were selected."""
    skipped_cases: tuple[SkippedCase, ...] = ()
    shard: Shard | None = None
    ablation: Ablation | None = None
    optimization: Optimization | None = None
    audit: SuiteAudit | None = None
    judge_audit: JudgeAudit | None = None
    tag_filtered_skills: tuple[str, ...] = ()
    case_filtered_skills: tuple[str, ...] = ()
    unchanged_skills: tuple[str, ...] = ()
    """Left out by `--changed`."""
    suite_changes: tuple[SuiteChange, ...] = ()
    scripts: ScriptStatus | None = None
    script_notes: tuple[ScriptNote, ...] = ()
    products: tuple[Product, ...] = ()
    agents: tuple[Agent, ...] = ()
    judge: Agent | None = None
    changed_rivals: tuple[str, ...] = ()
    """The skills that were other than today's, or absent, beside a skill of the baseline arm."""
    unscored_cost_usd: float = 0.0
    """Paid to agents for work that no outcome shows, such as a trial that was interrupted."""
    unscored_judge_cost_usd: float = 0.0
    """Likewise to the judge, such as for blind comparisons."""

    @property
    def study(self) -> Ablation | Optimization | None:
        return self.ablation or self.optimization

    @property
    def left_to_others(self) -> set[str]:
        """The skills that are rightly absent: they did not change, or another shard has them."""
        shards = self.shard.skills if self.shard else {}
        elsewhere = (name for name, index in shards.items() if self.shard and index != self.shard.index)
        return {*self.unchanged_skills, *elsewhere}


class Report(RunFacts, frozen=True, kw_only=True):
    """The results of a run, without transcripts or files. Outcomes are in plan order."""

    schema_version: int = 1
    gate: Gate
    summary: Summary
    skills: tuple[SkillSummary, ...] = ()
    cases: tuple[CaseResult, ...] = ()
    outcomes: tuple[Outcome, ...] = ()
    delta: Delta | None = None
    verdicts: tuple[Verdict, ...] = ()
    reliability: tuple[Reliability, ...] = ()
    triggering: tuple[Triggering, ...] = ()
    routing: tuple[Routing, ...] = ()
    runners: tuple[RunnerSummary, ...] = ()
    cheapest_runner: str | None = None
    """Of those that work and have a price, the one with the lowest cost for each pass."""
    spend_ceiling: SpendCeiling | None = None

    @property
    def spend_usd(self) -> float:
        """All that the run is known to have paid."""
        summary = self.summary
        return sum(
            each or 0 for each in (summary.total_cost_usd, summary.judge_cost_usd, summary.user_cost_usd)
        )
