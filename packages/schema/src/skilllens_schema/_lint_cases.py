"""Suites that load, but would pass a skill that does nothing useful."""

from collections.abc import Iterator, Sequence

from ._case import Case
from ._diagnostics import Diagnostic


def weaknesses(cases: Sequence[Case]) -> Iterator[Diagnostic]:
    """Warnings about one skill's cases."""
    for case in cases:
        yield from _echoes(case)
    triggers = [(case, case.trajectory.skill_triggered) for case in cases if case.trajectory]
    wanted = [case for case, fires in triggers if fires]
    if wanted and not any(fires is False for _, fires in triggers):
        message = "no case expects the skill to stay unused, so a skill that always triggers passes"
        advice = "add a near miss that must not trigger it"
        yield Diagnostic(wanted[0].location, "no-negative-trigger", message, advice, "warning")


def _echoes(case: Case) -> Iterator[Diagnostic]:
    for check in case.assertions:
        # A value that must reach a file is work done, even if the task gave it.
        on_reply = check.kind == "contains" and check.value and not check.negated and check.file is None
        if on_reply and any(check.value in prompt for prompt in case.prompts):
            message = (
                f"the task of {case.name!r} holds {check.value!r}, so repeating the task meets that check"
            )
            advice = "look for something that only a good answer says"
            yield Diagnostic(case.location, "value-in-task", message, advice, "warning")
