"""Suites that load, but would pass a skill that does nothing useful."""

from collections.abc import Iterator, Sequence

from .._diagnostics import Diagnostic, Location
from .._model.case import Case
from .._model.tools import MockTool
from .provider_rules import schema_objections


def weaknesses(cases: Sequence[Case]) -> Iterator[Diagnostic]:
    """Warnings about one skill's cases."""
    for case in cases:
        yield from _echoes(case)
    # Cases share tools, and one warning for each is enough.
    first_users = {
        (tool.name, repr(tool.input_schema)): (tool, case) for case in reversed(cases) for tool in case.tools
    }
    for tool, case in first_users.values():
        yield from refused_schemas(tool, case.location)
    triggers = [(case, case.trajectory.skill_triggered) for case in cases if case.trajectory]
    wanted = [case for case, fires in triggers if fires is True]
    if wanted and not any(fires not in (True, None) for _, fires in triggers):
        message = "no case expects the skill to stay unused, so a skill that always triggers passes"
        advice = "add a near miss that must not trigger it"
        yield Diagnostic(wanted[0].location, "no-negative-trigger", message, advice, "warning")


def refused_schemas(tool: MockTool, location: Location) -> Iterator[Diagnostic]:
    """Warnings for what a provider would refuse in the tool's parameters."""
    for objection in schema_objections(tool.input_schema):
        yield Diagnostic(
            location, "refused-schema", f"tool {tool.name!r}: {objection}", objection.fix, "warning"
        )


def _echoes(case: Case) -> Iterator[Diagnostic]:
    """Beside a check that takes real work, a word from the task does no harm."""
    sought = [check for check in case.assertions if not check.negated]
    # A value that must reach a file is work done, even if the task gave it.
    in_task = [
        check.value
        for check in sought
        if check.kind == "contains"
        and check.file is None
        and any(check.value in prompt for prompt in case.prompts)
    ]
    if (
        in_task
        and len(in_task) == len(sought)
        and not (case.judge or case.scripts or case.trajectory or case.turns)
    ):
        message = f"the task of {case.name!r} holds {in_task[0]!r}, so repeating the task passes the case"
        advice = "look for something that only a good answer says"
        yield Diagnostic(case.location, "value-in-task", message, advice, "warning")
