"""`skill-lens unit-test`."""

import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter
from msgspec.structs import replace

import skilllens_engine as engine
from skilllens_authoring import installed_skills
from skilllens_authoring._internal import UnitTest, add_unit_tests, load_unit_tests, suite_path
from skilllens_engine._internal import scratch_folder
from skilllens_records import Outcome, Report
from skilllens_reporting import plain_text
from skilllens_schema import Config, Skill, SkillEvals, Suite, UserError

from .._agent import AgentFlags, drafting, named_skill
from .._exit import Exit
from .._flags import Switch
from .._running import execute, exit_code
from .._stores import AsJson, StoreFlags, origin_of
from .._tables import show_json, show_table
from .._terminal import show, tell
from .._unread import refuse_unread

_DRY_RUN = "Dry run: no agent ran. The assertions were checked against each query itself; add --run-agent to check replies."


def command(
    *,
    skill: Annotated[str | None, Parameter(metavar="NAME")] = None,
    skill_path: Path | None = None,
    tests: Path | None = None,
    run_agent: Switch = False,
    generate: Switch = False,
    eval_set: Path | None = None,
    json: AsJson = False,
    agent: AgentFlags | None = None,
    storing: StoreFlags | None = None,
) -> int:
    """Check a skill's selftune assertions, or draft some.

    Parameters
    ----------
    skill
        The skill's name.
    skill_path
        The skill's folder or SKILL.md. Default: the installed skill of that name.
    tests
        A JSON file with an array of tests, or an evals.json. Default: the skill's evals.json.
    run_agent
        Check an agent's replies. Without this no agent runs, and each query itself is checked.
    generate
        Run nothing; add 5 to 10 tests that a model drafts. Existing ones are kept.
    eval_set
        With --generate, show the model the queries in this file that should trigger.
    """
    agent = agent or AgentFlags()
    if generate:
        refuse_unread("with --generate, which runs nothing", storing, run_agent=run_agent)
    else:
        refuse_unread("without --generate", eval_set=eval_set)
    if not generate and not run_agent:
        refuse_unread("in a dry run; add --run-agent", agent, storing)
    name, found = named_skill(skill, skill_path)
    if not found and (run_agent or generate or not tests) and not (found := installed_skills().get(name)):
        raise UserError(f"no skill named {name!r} is installed; name its folder with --skill-path")
    path = tests or (found and suite_path(found, "unit-tests"))
    assert path
    if found and generate:
        return _generate(path, found, agent, eval_set, json)
    loaded = load_unit_tests(path, found) if tests or path.exists() else []
    storing = storing or StoreFlags()
    report = (
        _run_agent(found, loaded, path, agent, storing) if found and run_agent else _dry_run(name, loaded)
    )
    summary = _summary(name, loaded, report, agent_ran=run_agent)
    _show(summary, json)
    if not loaded:
        tell(f"{path} holds no unit test; draft some with --generate")
    return exit_code(report, Exit.OK if loaded and not summary["failed"] else Exit.FAILED)


def _generate(path: Path, skill: Skill, agent: AgentFlags, examples: Path | None, as_json: bool) -> int:
    quoted = " and ".join(str(each) for each in (path, examples) if each and os.path.exists(each))
    sent = f"SKILL.md and, redacted, queries of {quoted}" if quoted else "SKILL.md"
    with drafting(agent.load(), sent) as model:
        added, kept = add_unit_tests(path, skill, model, examples)
    if as_json:
        show_json({"skill_name": skill.name, "file": str(path), "added": added, "kept": kept})
    else:
        show(
            plain_text(
                f"Added {added} test(s) to {path}, and kept the {kept} that it had. A model wrote them: read them."
            )
        )
    return Exit.OK


def _dry_run(name: str, tests: list[UnitTest]) -> Report:
    with scratch_folder() as empty:
        evals = SkillEvals(
            Skill(name=name, folder=empty), tuple(replace(t.case, workspace=None) for t in tests)
        )
        plan = engine.plan(Suite((evals,)), Config(default_runner="echo"))
        return execute(plan, StoreFlags(no_store=True), origin_of("unit-test"), None, quiet=True)


def _run_agent(
    skill: Skill, tests: list[UnitTest], path: Path, agent: AgentFlags, storing: StoreFlags
) -> Report:
    config = replace(agent.load().without_baseline(), repeat=1, per_skill_min={}, judge="fake")
    if len(config.runner_names) > 1 or config.runner_names[0] in ("fake", "echo"):
        raise UserError(
            f"--run-agent takes one real agent, not {', '.join(config.runner_names)}; name it with --runner"
        )
    evals = SkillEvals(skill, tuple(test.case for test in tests), (path,))
    plan = engine.plan(Suite((evals,)), config, flagged=agent.given())
    origin = origin_of("unit-test", paths=[str(skill.folder)], evals=str(path), flags=agent.given())
    return execute(plan, storing, origin, agent.config, quiet=True)


def _summary(name: str, tests: list[UnitTest], report: Report, *, agent_ran: bool) -> dict[str, Any]:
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


def _show(summary: dict[str, Any], as_json: bool) -> None:
    if as_json:
        show_json(summary)
    elif summary["total"]:
        show_table(("Test", "Result", "Why"), map(_row, summary["results"]))
        errors = f" ({summary['errored']} with an error)" if summary["errored"] else ""
        show(f"\n{summary['passed']} passed, {summary['failed']} failed{errors}")
    if summary["total"] and not summary["agent_ran"]:
        (tell if as_json else show)(_DRY_RUN)


def _row(result: dict[str, Any]) -> tuple[str, str, str]:
    missed = "; ".join(each["actual"] for each in result["assertion_results"] if not each["passed"])
    verdict = "ERROR" if "error" in result else "pass" if result["passed"] else "FAIL"
    return result["test_id"], verdict, result.get("error", missed)
