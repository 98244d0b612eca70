"""A case's repetitions under its pass rule."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Literal

from skilllens_records import CaseResult, NotRun, Outcome
from skilllens_schema import Case

# An expected failure that passes this often in a row is mended. One that passes by a coin's toss does so 3% of the time.
PASSES_FOR_GOOD = 5

CaseKey = tuple[str, str, str]
Cases = Mapping[tuple[str, str], Case]
"""By the names of skill and case."""


def case_key(trial: Outcome | NotRun | CaseResult) -> CaseKey:
    """What the repetitions and arms of one case on one runner share."""
    return trial.skill_name, trial.case_name, trial.runner


def case_results(
    outcomes: Iterable[Outcome], cases: Cases, not_run: Iterable[NotRun] = ()
) -> tuple[CaseResult, ...]:
    """The candidate arm of each case, whether or not it has started."""
    groups: dict[CaseKey, list[Outcome]] = defaultdict(list)
    for outcome in outcomes:
        if outcome.arm == "candidate":
            groups[case_key(outcome)].append(outcome)
    unrun = Counter(case_key(trial) for trial in not_run if trial.arm == "candidate")
    keys = dict.fromkeys([*groups, *unrun])
    return tuple(_decide(key, groups[key], cases.get(key[:2]), unrun[key]) for key in keys)


def credit(outcome: Outcome, case: Case | None) -> float:
    """What a scored trial is worth, from 0 to 1."""
    if case and case.pass_rule == "weighted" and outcome.reward is not None:
        return outcome.reward
    return float(outcome.status == "passed")


def _decide(key: CaseKey, runs: Sequence[Outcome], case: Case | None, unrun: int) -> CaseResult:
    """Without a threshold every run must pass. Runs without a result decide nothing, unless they could have."""
    credits = [credit(run, case) for run in runs if run.status != "errored"]
    threshold = case.threshold if case else None
    if threshold is None:
        met, reachable = sum(credits) == len(runs) + unrun, sum(credits) == len(credits)
    else:
        earned, planned = sum(Fraction(repr(each)) for each in credits), len(runs) + unrun
        rates = (Fraction(earned + missing, planned) for missing in (0, planned - len(credits)))
        met, reachable = (
            rate > 0.5 if threshold == "majority" else rate >= Fraction(repr(threshold)) for rate in rates
        )
    errored = len(runs) - len(credits)
    status: Literal["passed", "failed", "errored", "ungraded", "unfinished", "xfailed", "xpassed"]
    if any(run.status == "ungraded" for run in runs):
        status = "ungraded"
    elif case and case.xfail and credits:
        status = "xpassed" if _passes_for_good(runs) else "xfailed"
    elif met and credits:
        status = "passed"
    elif not reachable:
        status = "failed"
    else:
        status = "errored" if errored else "unfinished"
    place = case.location if case and not case.location.path.startswith("<") else None
    return CaseResult(
        skill_name=key[0],
        case_name=key[1],
        runner=key[2],
        status=status,
        runs=len(runs),
        passed=sum(run.status == "passed" for run in runs),
        errored=errored,
        not_run=unrun,
        slug=case.slug if case else "",
        label=case.label if case else "",
        threshold=threshold,
        pass_rule=case.pass_rule if case else None,
        rate=round(sum(credits) / len(credits), 12) if credits and status != "ungraded" else None,
        xfail=case.xfail if case else "",
        file=place.path if place else "",
        line=place.line if place else None,
    )


def _passes_for_good(runs: Sequence[Outcome]) -> bool:
    statuses = [run.status for run in runs]
    return "failed" not in statuses and statuses.count("passed") >= PASSES_FOR_GOOD
