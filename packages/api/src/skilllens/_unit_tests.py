"""selftune's unit tests as a plan, and its report as their results."""

from collections.abc import Collection
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from skilllens_authoring._internal import UnitTest
from skilllens_engine import Plan, plan
from skilllens_records import Outcome, Report
from skilllens_schema import Config, Skill, SkillEvals, Suite, UserError


def plan_unit_tests(
    skill: Skill, tests: list[UnitTest], source: Path, config: Config | None, flagged: Collection[str] = ()
) -> Plan:
    """Without a `config` it is a dry run, in which each query stands for the reply."""
    if config is None:
        cases = tuple(replace(test.case, workspace=None) for test in tests)
        return plan(Suite((SkillEvals(skill, cases),)), Config(default_runner="echo"))
    if len(config.runner_names) > 1 or config.runner_names[0] in ("fake", "echo"):
        raise UserError(
            f"--run-agent takes one real agent, not {', '.join(config.runner_names)}; name it with --runner"
        )
    once = replace(config.without_baseline(), repeat=1, per_skill_min={}, judge="fake")
    return plan(
        Suite((SkillEvals(skill, tuple(test.case for test in tests), (source,)),)), once, flagged=flagged
    )


def unit_test_summary(name: str, tests: list[UnitTest], report: Report, *, agent_ran: bool) -> dict[str, Any]:
    """The results, under selftune's keys."""
    outcomes = {outcome.case_name: outcome for outcome in report.outcomes}
    reasons = {each.case_name: f"not run: {each.reason}" for each in report.not_run}
    results = [_result(test, outcomes.get(test.case.name), reasons.get(test.case.name)) for test in tests]
    passed = sum(result["passed"] for result in results)
    return {
        "skill_name": name,
        "agent_ran": agent_ran,
        "total": len(results),
        "passed": passed,
        "failed": len(results) - passed,
        "errored": sum("error" in result for result in results),
        "pass_rate": passed / len(results) if results else None,
        "run_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "results": results,
    }


def _result(test: UnitTest, outcome: Outcome | None, why_not_run: str | None) -> dict[str, Any]:
    scores = outcome.scores if outcome else ()
    checks = {check.id: check for score in scores for check in score.checks}
    decided = (
        (written, checks.get(f"{parsed.kind}[{index}]"))
        for index, (written, parsed) in enumerate(zip(test.assertions, test.case.assertions, strict=True))
    )
    error = (
        why_not_run
        or (outcome and (outcome.error or outcome.stop_note))
        or "; ".join(s.detail for s in scores if s.errored)
    )
    return {
        "test_id": test.case.name,
        "passed": bool(outcome and outcome.status == "passed"),
        "duration_ms": outcome and outcome.latency_ms,
        **({"error": error} if error else {}),
        "assertion_results": [
            {"assertion": written, "passed": check.passed, "actual": check.evidence}
            for written, check in decided
            if check
        ],
        "output": outcome and outcome.output,
    }
