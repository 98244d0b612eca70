"""How steadily a skill passes, and how well it triggers."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from math import comb
from statistics import fmean

from skilllens_records import CaseResult, Misfire, NotRun, Outcome, Reliability, Routing, Triggering

from .._cases import Cases
from .._checks.routes import claim_of

_Queries = dict[tuple[str, str, str, bool], list[bool | None]]
"""By skill, case, query and whether it should trigger: whether each trial did. `None` is unknown."""


def reliability(results: Iterable[CaseResult]) -> tuple[Reliability, ...]:
    """For skills with repeated cases. `k` is the fewest scored runs among those."""
    skills: dict[tuple[str, str], list[tuple[int, int]]] = defaultdict(list)
    for case in results:
        if case.runs - case.errored > 1 and not case.xfail:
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


def routing(outcomes: Iterable[Outcome]) -> tuple[Routing, ...]:
    counts = Counter((each.runner, each.route) for each in outcomes if each.route and each.arm == "candidate")
    return tuple(
        Routing(runner=runner, expected=route.expected, chosen=route.chosen, count=count)
        for (runner, route), count in counts.items()
    )


def triggering(trials: Iterable[Outcome | NotRun], cases: Cases) -> tuple[Triggering, ...]:
    """A skill is also measured by other skills' queries that it took, or should have."""
    skills: dict[tuple[str, str], _Queries] = defaultdict(lambda: defaultdict(list))
    for trial in trials:
        case = cases.get((trial.skill_name, trial.case_name)) if trial.arm == "candidate" else None
        if not case or (claim := claim_of(case, trial.skill_name)) is None:
            continue
        query = trial.skill_name, case.name, case.prompts[0]
        if case.mode != "loaded":
            skills[trial.skill_name, trial.runner][*query, claim is True].append(_fired(trial))
        if isinstance(trial, Outcome) and (route := trial.route):
            for other in dict.fromkeys((route.expected, route.chosen)):
                if other and other != trial.skill_name:
                    skills[other, trial.runner][*query, other == route.expected].append(other == route.chosen)
    return tuple(_confusion(*key, queries) for key, queries in skills.items())


def _fired(trial: Outcome | NotRun) -> bool | None:
    if isinstance(trial, NotRun) or trial.status == "errored":
        return None
    # An agent that was cut short might have gone on to load the skill.
    return None if trial.stop_note and not trial.skill_triggered else trial.skill_triggered


def _confusion(skill: str, runner: str, queries: _Queries) -> Triggering:
    counts = Counter((wanted, fired) for (*_, wanted), runs in queries.items() for fired in runs)
    hits, false_alarms, misses = counts[True, True], counts[False, True], counts[True, False]
    return Triggering(
        skill_name=skill,
        runner=runner,
        true_positives=hits,
        false_positives=false_alarms,
        false_negatives=misses,
        true_negatives=counts[False, False],
        unknown=counts[True, None] + counts[False, None],
        precision=hits / (hits + false_alarms) if hits + false_alarms else None,
        recall=hits / (hits + misses) if hits + misses else None,
        misfires=tuple(
            Misfire(
                of_skill="" if owner == skill else owner,
                case_name=name,
                query=query,
                should_trigger=wanted,
                misfired=runs.count(not wanted),
                runs=len(runs) - runs.count(None),
            )
            for (owner, name, query, wanted), runs in queries.items()
            if (not wanted) in runs
        ),
    )
