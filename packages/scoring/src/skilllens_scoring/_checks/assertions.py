"""Deciding a case's assertions, each by its kind."""

from collections.abc import Sequence

from skilllens_records import Check, Score
from skilllens_schema import Assertion, Undecidable
from skilllens_schema._internal import clip

from . import files
from .evidence import Observed, decide
from .tally import tally


async def score_assertions(assertions: Sequence[Assertion], observed: Observed) -> Score:
    """One check for each assertion, except those that cannot be decided."""
    named = {f"{assertion.kind}[{index}]": assertion for index, assertion in enumerate(assertions)}
    return tally("assertion", *await decide_each(named, observed))


async def decide_each(assertions: dict[str, Assertion], observed: Observed) -> tuple[list[Check], list[str]]:
    """The checks, under the ids that they are given by, and the reason for each that got no verdict."""
    checks, undecided = [], []
    for check_id, assertion in assertions.items():
        try:
            evidence, passed = await decide(assertion, observed)
        except (Undecidable, files.Unrecorded) as reason:
            undecided.append(f"{check_id} could not be decided: {reason}")
        except Exception as error:
            # A fault in a plug-in says nothing of the skill.
            undecided.append(f"{check_id} broke: {type(error).__name__}: {clip(str(error))}")
        else:
            checks.append(
                Check(check_id, passed, evidence, assertion.text, assertion.weight, assertion.required)
            )
    return checks, undecided
