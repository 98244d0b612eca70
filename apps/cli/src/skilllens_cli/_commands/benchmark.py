"""`skill-lens benchmark`."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from skilllens._internal import BenchmarkFolder, benchmark_workspace, read_feedback
from skilllens_engine import benchmark_config, plan_benchmark, run_benchmark
from skilllens_reporting._internal import json_text, render_benchmark
from skilllens_schema import load_suite
from skilllens_schema._internal import one_skill

from .._agent import AgentFlags
from .._exit import Exit
from .._flags import ALIASES, FOR_CASES, Evals, Model, PathOrName, Switch, with_settings
from .._running import execute, exit_code, withholding
from .._stores import StoreFlags, origin_of
from .._terminal import show, tell


@with_settings("judge", "concurrency", *FOR_CASES, defaults={"judge": "the configured one, else the agent"})
class _Flags(AgentFlags):
    model: Model = None
    """The model of the agent and of the judge."""

    def given(self) -> dict[str, Any]:
        return {
            key: ALIASES.get(value, value) if key == "judge" else value
            for key, value in super().given().items()
        }


def command(
    *,
    skill_path: Annotated[PathOrName, Parameter(metavar="PATH")],
    evals: Evals = None,
    workspace: Path | None = None,
    baseline_skill_path: Path | None = None,
    feedback: Path | None = None,
    flags: _Flags | None = None,
    storing: StoreFlags | None = None,
    json: Switch = False,
) -> int:
    """Compare a skill with a baseline, in a numbered folder.

    Parameters
    ----------
    skill_path
        The skill's folder or SKILL.md.
    workspace
        The folder that holds the numbered iterations. Default: NAME-workspace, beside the skill.
    baseline_skill_path
        Compare with this skill. Default: with no skill.
    feedback
        Your notes, as a JSON file of at most 5 MB, to keep with this iteration.
    json
        Print only the benchmark, as JSON.
    """
    flags, storing = flags or _Flags(), storing or StoreFlags()
    config = benchmark_config(flags.read(), flags.given(), flags.model, baseline_skill_path)
    suite = load_suite([one_skill(skill_path)], evals=evals, config=config)
    workspace = benchmark_workspace(suite, workspace, baseline_skill_path)
    folder = BenchmarkFolder(workspace, read_feedback(feedback) if feedback else None)
    plan = plan_benchmark(withholding(suite, [workspace]), config, flags.given())
    origin = origin_of(
        "benchmark",
        paths=[skill_path],
        evals=evals and str(evals),
        config=flags.config and str(flags.config),
        flags=flags.given() | {"judge": config.judge},
    )
    with storing.opened(origin, flags.config) as keeping:
        result, report = execute(plan, keeping, run_benchmark, sinks=[folder], quiet=True)

    if written := folder.write(result):
        benchmark, content = written
        show(json_text(content) if json else render_benchmark(benchmark))
        tell(f"Wrote {folder.path}")
        return Exit.OK
    problems = (*result.problems, *(each.reason for each in report.not_run), report.partial)
    for problem in filter(None, dict.fromkeys(problems)):
        tell(f"error: {problem}")
    advice = "" if storing.no_store else " With --resume, a rerun pays only for what is missing."
    tell(f"{folder.path} has no benchmark.json.{advice}")
    return exit_code(report, Exit.USAGE if result.wrongly_set_up else Exit.FAILED)
