"""How steadily a skill passes, and how well it triggers."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from math import comb
from statistics import fmean

from skilllens_records import CaseResult, Misfire, Outcome, Reliability, Triggering

from ._cases import Cases


def reliability(results: Iterable[CaseResult]) -> tuple[Reliability, ...]:
    """For skills with repeated cases. `k` is the fewest scored runs among those."""
    skills: dict[tuple[str, str], list[tuple[int, int]]] = defaultdict(list)
    for case in results:
        if case.runs - case.errored > 1:
            skills[case.skill_name, case.runner].append((case.passed, case.runs - case.errored))
    return tuple(_over_cases(*key, counts) for key, counts in skills.items())


def _over_cases(skill: str, runner: str, counts: Sequence[tuple[int, int]]) -> Reliability:
    # Drawn without replacement: raising a measured rate to a power would flatter it.
    k = min(runs for _, runs in counts)
    return Reliability(
        skill_name=skill,
        runner=runner,
        k=k,
        pass_at_k=fmean(1 - comb(runs - passed, k) / comb(runs, k) for passed, runs in counts),
        pass_hat_k=fmean(comb(passed, k) / comb(runs, k) for passed, runs in counts),
    )


def triggering(outcomes: Iterable[Outcome], cases: Cases) -> tuple[Triggering, ...]:
    skills: dict[tuple[str, str], dict[tuple[str, str, bool], list[bool]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for outcome in outcomes:
        if outcome.skill_triggered is None or outcome.arm != "candidate":
            continue
        case = cases.get((outcome.skill_name, outcome.case_name))
        if case and case.trajectory and (wanted := case.trajectory.skill_triggered) is not None:
            skills[outcome.skill_name, outcome.runner][case.name, case.prompts[0], wanted].append(
                outcome.skill_triggered
            )
    return tuple(_confusion(*key, queries) for key, queries in skills.items())


def _confusion(skill: str, runner: str, queries: dict[tuple[str, str, bool], list[bool]]) -> Triggering:
    counts = Counter((wanted, fired) for (_, _, wanted), runs in queries.items() for fired in runs)
    hits, false_alarms, misses = counts[True, True], counts[False, True], counts[True, False]
    return Triggering(
        skill_name=skill,
        runner=runner,
        true_positives=hits,
        false_positives=false_alarms,
        false_negatives=misses,
        true_negatives=counts[False, False],
        precision=hits / (hits + false_alarms) if hits + false_alarms else None,
        recall=hits / (hits + misses) if hits + misses else None,
        misfires=tuple(
            Misfire(
                case_name=name,
                query=query,
                should_trigger=wanted,
                misfired=runs.count(not wanted),
                runs=len(runs),
            )
            for (name, query, wanted), runs in queries.items()
            if (not wanted) in runs
        ),
    )
