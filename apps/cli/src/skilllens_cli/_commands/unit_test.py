"""`skill-lens unit-test`."""

import os
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from skilllens._internal import plan_unit_tests, unit_test_summary
from skilllens_authoring import installed_skills
from skilllens_authoring._internal import UnitTest, add_unit_tests, load_unit_tests, suite_path
from skilllens_engine import repeat_cases
from skilllens_engine._internal import scratch_folder
from skilllens_records import Report
from skilllens_reporting import plain_text
from skilllens_schema import Skill, UserError
from skilllens_schema._internal import counted

from .._agent import AgentFlags, draft, named_skill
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
        refuse_unread("with --generate, which runs nothing", run_agent=run_agent)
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
        return _generate(path, found, agent, storing or StoreFlags(), eval_set, json)
    loaded = load_unit_tests(path, found) if tests or path.exists() else []
    report = _run(name, found if run_agent else None, loaded, path, agent, storing or StoreFlags())
    summary = unit_test_summary(name, loaded, report, agent_ran=run_agent)
    _show(summary, json)
    if not loaded:
        tell(f"{path} holds no unit test; draft some with --generate")
    return exit_code(report, Exit.OK if loaded and not summary["failed"] else Exit.FAILED)


def _generate(
    path: Path, skill: Skill, agent: AgentFlags, storing: StoreFlags, examples: Path | None, as_json: bool
) -> int:
    quoted = " and ".join(str(each) for each in (path, examples) if each and os.path.exists(each))
    sent = f"SKILL.md and, redacted, queries of {quoted}" if quoted else "SKILL.md"
    added, kept = draft(
        agent, storing, skill, sent, lambda model: add_unit_tests(path, skill, model, examples)
    )
    if as_json:
        show_json({"skill_name": skill.name, "file": str(path), "added": added, "kept": kept})
    else:
        show(
            plain_text(
                f"Added {counted(added, 'test')} to {path}, and kept the {kept} that it had. A model wrote them: read them."
            )
        )
    return Exit.OK


def _run(
    name: str, skill: Skill | None, tests: list[UnitTest], path: Path, agent: AgentFlags, storing: StoreFlags
) -> Report:
    """Without a `skill` it is a dry run."""
    if skill is None:
        with scratch_folder() as empty:
            plan = plan_unit_tests(Skill(name=name, folder=empty), tests, path, None)
        storing, origin = StoreFlags(no_store=True), origin_of("unit-test")
    else:
        plan = plan_unit_tests(skill, tests, path, agent.load(), agent.given())
        origin = origin_of("unit-test", paths=[str(skill.folder)], evals=str(path), flags=agent.given())
    with storing.opened(origin, agent.config) as keeping:
        return execute(plan, keeping, repeat_cases, quiet=True)[1]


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
