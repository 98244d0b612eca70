"""Deciding a case's assertions, each by its kind."""

from collections.abc import Sequence

from skilllens_records import Check, Recording, Score
from skilllens_schema import Assertion, Case, Undecidable
from skilllens_schema._internal import clip, listing

from . import files
from .calls import Calls
from .evidence import TrialEvidence
from .tally import tally


async def score_assertions(case: Case, recording: Recording, calls: Calls) -> Score:
    """One check for each assertion, except those that cannot be decided."""
    checks, undecided = [], []
    for index, assertion in enumerate(case.assertions):
        check_id = f"{assertion.kind}[{index}]"
        try:
            evidence, passed = await _decide(assertion, TrialEvidence(assertion, case, recording, calls))
        except (Undecidable, files.Unrecorded) as reason:
            undecided.append(f"{check_id} could not be decided: {reason}")
        except Exception as error:
            # A fault in a plug-in says nothing of the skill.
            undecided.append(f"{check_id} broke: {type(error).__name__}: {clip(str(error))}")
        else:
            checks.append(
                Check(check_id, passed, evidence, assertion.text, assertion.weight, assertion.required)
            )
    return tally("assertion", checks, undecided)


async def _decide(assertion: Assertion, evidence: TrialEvidence) -> tuple[str, bool]:
    """A file that is absent or is no text fails an assertion and its negation alike."""
    check = assertion.check()
    try:
        problem = await check.decide(evidence, negated=assertion.negated)
    except files.Missing as reason:
        problem = f"{reason}; workspace held {listing(sorted(evidence.files))}"
    except files.Unreadable as reason:
        problem = str(reason)
    return f"{_label(assertion, check.shown_options())} {problem or 'held'}", problem is None


def _label(assertion: Assertion, options: Sequence[str]) -> str:
    shown = [clip(option) for option in options]
    if target := assertion.file:
        key = "file_glob=" if target.glob else "file=" if options else ""
        shown.append(f"{key}{files.describe(target)!r}")
    return f"{'not ' if assertion.negated else ''}{assertion.kind}({', '.join(shown) or 'output'})"
