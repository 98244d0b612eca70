"""Plan, run and score a skill-lens suite."""

from ._audits.judge import audit_judge, plan_judge_audit
from ._audits.suite import auditing_suite
from ._execution.open_run import open_run
from ._execution.run import Run
from ._execution.sink import Sink
from ._history.forecast import Forecast
from ._history.joining import join_shards
from ._history.latest import last_failed
from ._history.ledger import Keeping
from ._history.outline import stored_report
from ._history.two_runs import RunComparison, compare_runs
from ._planning.plan import Plan, plan
from ._planning.selection import Selection
from ._planning.shards import shard_of
from ._planning.subjects import Job, Subject
from ._planning.trust import Trust, trusted
from ._studies.ablate import AblationPlan, ablate, plan_ablation
from ._studies.bench import Improvement
from ._studies.optimize import optimize
from ._studies.optimize_plan import OptimizationPlan, plan_optimization
from ._workflows.benchmark import BenchmarkResult, run_benchmark
from ._workflows.benchmark_plan import benchmark_config, plan_benchmark
from ._workflows.dry_run import dry_run
from ._workflows.questions import plan_questions
from ._workflows.regrade import plan_regrade
from ._workflows.repeats import repeat_cases, run
from ._workflows.trial import plan_trial

__all__ = [
    "AblationPlan",
    "BenchmarkResult",
    "Forecast",
    "Improvement",
    "Job",
    "Keeping",
    "OptimizationPlan",
    "Plan",
    "Run",
    "RunComparison",
    "Selection",
    "Sink",
    "Subject",
    "Trust",
    "ablate",
    "audit_judge",
    "auditing_suite",
    "benchmark_config",
    "compare_runs",
    "dry_run",
    "join_shards",
    "last_failed",
    "open_run",
    "optimize",
    "plan",
    "plan_ablation",
    "plan_benchmark",
    "plan_judge_audit",
    "plan_optimization",
    "plan_questions",
    "plan_regrade",
    "plan_trial",
    "repeat_cases",
    "run",
    "run_benchmark",
    "shard_of",
    "stored_report",
    "trusted",
]
