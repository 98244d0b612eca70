"""Whether each skill got better or worse."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from math import ceil
from statistics import NormalDist, fmean

from msgspec.structs import replace

from skilllens_records import BaselineNote, MovedCase, NotRun, Outcome, RunFacts, Shard, Verdict
from skilllens_schema import Config
from skilllens_schema._internal import counted

from .._cases import Cases, credit
from . import intervals as _intervals
from .agreement import interval_agrees, with_doubt_explained, with_interval_on_its_side
from .permutation import Arms, smallest_p
from .retest import FIRST_LOOK
from .sequential import Decision, at_once, look_by_look

FALSE_ALARMS = Fraction(1, 20)
# Stopping on what the trials show makes an interval too narrow; `just calibrate` checks that this makes up for it.
_ADAPTIVE_Z = 2.3
_ONE_SIDED_Z = 1.645
_GAIN_WORTH_HAVING = 0.1
_Z_FOR_POWER = 0.84
_MOST_REPEATS_WORTH_NAMING = 200

_Key = tuple[str, str]
_Drawn = tuple[dict[int, float | None], dict[int, float | None]]
"""A case's credits by repetition, in the candidate and the baseline. `None` is a trial without a result."""


def first_repeats(config: Config) -> int:
    """The repetitions that every case gets."""
    return min(FIRST_LOOK, config.max_repeat) if config.repeat == "auto" else config.repeat


def can_conclude(repeats: Sequence[int], comparisons: int, config: Config) -> bool:
    """Whether any result at all could give a verdict, for a skill whose cases have these repetitions."""
    alpha = FALSE_ALARMS / comparisons
    if config.repeat != "auto":
        return smallest_p(repeats) <= alpha
    collapse = {
        str(case): ([0.0] * config.max_repeat, [1.0] * config.max_repeat)
        for case in range(min(len(repeats), 40))
    }
    return look_by_look(collapse, alpha, config.max_repeat).direction == "worse"


def repeats_needed(
    trials: Iterable[Outcome | NotRun], cases: Cases, config: Config, shard: Shard | None = None
) -> dict[tuple[str, str, str], int]:
    """Under `--repeat auto`: for each case of a comparison that is still open, the repetitions that it should have."""
    compared, needed = _comparisons(trials, cases), dict[tuple[str, str, str], int]()
    for (skill, runner), drawn in compared.items():
        for decision in _decisions(drawn, _share(len(compared), shard), config):
            for case, count in decision.needs.items() if decision.is_open else ():
                needed[skill, case, runner] = max(count, needed.get((skill, case, runner), 0))
    return needed


def verdicts(
    outcomes: Sequence[Outcome], facts: RunFacts, config: Config, cases: Cases
) -> tuple[Verdict, ...]:
    """One for each skill and runner that has a baseline, or a reason to have none."""
    if not config.baseline_kind:
        return ()
    trials: list[Outcome | NotRun] = [*outcomes, *facts.not_run]
    compared = _comparisons(trials, cases)
    notes = {note.skill_name: note for note in facts.baseline_notes if not note.case_name}
    fresh = {(outcome.skill_name, outcome.runner) for outcome in outcomes if not outcome.reused_from}
    strays = defaultdict(list)
    for outcome in (each for each in outcomes if each.route and each.route.chosen != each.route.expected):
        strays[outcome.skill_name, outcome.runner].append(outcome)
    found = []
    for key in sorted({(trial.skill_name, trial.runner) for trial in trials}):
        if key in compared:
            verdict = _verdict(key, compared[key], _share(len(compared), facts.shard), config)
            verdict = replace(verdict, reused=bool(verdict.trials) and key not in fresh)
            found.append(replace(verdict, taken_by=_takers(verdict, strays.get(key, ()))))
        elif key[0] in notes:
            found.append(_without_baseline(key, notes[key[0]]))
    return tuple(found)


def _share(comparisons: int, shard: Shard | None) -> Fraction:
    """Of the chance of a false alarm, for one comparison."""
    return FALSE_ALARMS / max(comparisons, shard.comparisons if shard else 0)


def _takers(verdict: Verdict, strays: Iterable[Outcome]) -> tuple[str, ...]:
    """The one that gained most comes first."""
    fallen, gained = {case.case_name for case in verdict.worse_cases}, Counter[str]()
    for each in strays:
        if each.case_name in fallen and each.route and each.route.chosen not in (None, verdict.skill_name):
            gained[str(each.route.chosen)] += 1 if each.arm == "candidate" else -1
    return tuple(name for name, _ in (+gained).most_common())


def _without_baseline(key: _Key, note: BaselineNote) -> Verdict:
    if note.kind == "unchanged" or note.is_new:
        return Verdict(skill_name=key[0], runner=key[1], verdict="new" if note.is_new else "unchanged")
    return Verdict(
        skill_name=key[0], runner=key[1], verdict="incomplete", reason=f"no baseline: {note.reason}"
    )


def _comparisons(trials: Iterable[Outcome | NotRun], cases: Cases) -> dict[_Key, dict[str, _Drawn]]:
    drawn: dict[tuple[str, str, str], _Drawn] = defaultdict(lambda: ({}, {}))
    for trial in trials:
        earned = None
        if isinstance(trial, Outcome) and trial.status != "errored":
            earned = credit(trial, cases.get((trial.skill_name, trial.case_name)))
        drawn[trial.skill_name, trial.runner, trial.case_name][trial.arm == "baseline"][
            trial.repeat_index
        ] = earned
    compared: dict[_Key, dict[str, _Drawn]] = defaultdict(dict)
    for (skill, runner, case), arms in sorted(drawn.items()):
        if arms[1]:
            compared[skill, runner][case] = arms
    return compared


def _decisions(drawn: Mapping[str, _Drawn], alpha: Fraction, config: Config) -> list[Decision]:
    """The decision or, if trials have no result, those with the gaps filled for and against the candidate."""
    decisions = []
    has_gaps = any(
        None in arm.values() or len(arm) != len(arms[1]) for arms in drawn.values() for arm in arms
    )
    for favour in (1.0, 0.0) if has_gaps else (1.0,):
        filled = {
            name: (_filled(arms, 0, favour), _filled(arms, 1, 1 - favour)) for name, arms in drawn.items()
        }
        decisions.append(
            look_by_look(filled, alpha, config.max_repeat, is_gate=config.fail_on_regression)
            if config.repeat == "auto"
            else at_once(filled, alpha)
        )
    return decisions


def _filled(arms: _Drawn, arm: int, stand_in: float) -> list[float]:
    credits = map(arms[arm].get, range(1 + max([*arms[0], *arms[1]])))
    return [stand_in if each is None else each for each in credits]


def _scored(drawn: Mapping[str, _Drawn], depth: int | None = None) -> dict[str, Arms]:
    """The cases with a result in both arms, from their first `depth` repetitions."""
    both = {
        name: [
            [c for index, c in sorted(arm.items()) if c is not None and (depth is None or index < depth)]
            for arm in arms
        ]
        for name, arms in drawn.items()
    }
    return {name: (ours, theirs) for name, (ours, theirs) in both.items() if ours and theirs}


def _verdict(key: _Key, drawn: Mapping[str, _Drawn], alpha: Fraction, config: Config) -> Verdict:
    decisions, everything = _decisions(drawn, alpha, config), _scored(drawn)
    results = [each for arms in drawn.values() for arm in arms for each in arm.values()]
    moved = [
        MovedCase(name, sum(ours), len(ours), sum(theirs), len(theirs))
        for name, (ours, theirs) in everything.items()
    ]
    change = {name: _intervals.mean_change([arms]) for name, arms in everything.items()}
    verdict = Verdict(
        skill_name=key[0],
        runner=key[1],
        verdict=decisions[0].direction,
        alpha=float(alpha),
        cases=len(everything),
        trials=len(results) - results.count(None),
        worse_cases=tuple(
            sorted(
                (case for case in moved if change[case.case_name] < 0),
                key=lambda case: change[case.case_name],
            )
        ),
        better_cases=tuple(
            sorted(
                (case for case in moved if change[case.case_name] > 0),
                key=lambda case: -change[case.case_name],
            )
        ),
    )
    # A retest's trials were chosen for being extreme, so the figures rest on the rounds that every case had.
    if even := _scored(drawn, max(decision.depth for decision in decisions)):
        verdict = _with_figures(verdict, even, config)
    broken = tuple(name for name in decisions[0].broken if all(name in each.broken for each in decisions))
    verdict = replace(verdict, broken_cases=broken)
    in_doubt = (
        verdict.verdict == "inconclusive" and len({(each.broken, each.mended) for each in decisions}) > 1
    )
    if in_doubt or not even or any(each.is_open or each.direction != verdict.verdict for each in decisions):
        lost = results.count(None)
        reason = (
            f"{counted(lost, 'trial')} errored or did not run, and could have changed the verdict"
            if lost
            else "more trials are needed"
        )
        return replace(verdict, verdict="incomplete", reason=reason, repeats_to_decide=None)
    if config.baseline == "none" and verdict.verdict != "better":
        verdict = replace(verdict, no_gain=_adds_nothing(verdict, everything))
    if verdict.verdict == "inconclusive":
        return with_doubt_explained(verdict)
    weakest = max(decisions, key=lambda decision: decision.p_value)
    verdict = replace(
        verdict, p_value=float(weakest.p_value), decided_by=weakest.decided_by, repeats_to_decide=None
    )
    if verdict.decided_by and not interval_agrees(verdict):
        verdict = _about_its_retest(verdict, drawn[verdict.decided_by], config)
    return with_interval_on_its_side(verdict)


def _adds_nothing(verdict: Verdict, cases: Mapping[str, Arms]) -> bool:
    """By the one-sided 95% bound of the gain. Where both arms only fail, the model does not do well at all."""
    if verdict.low is None or verdict.high is None or not any(any(theirs) for _, theirs in cases.values()):
        return False
    middle = (verdict.low + verdict.high) / 2
    return middle + (verdict.high - middle) * _ONE_SIDED_Z / _intervals.Z < _GAIN_WORTH_HAVING


def _about_its_retest(verdict: Verdict, arms: _Drawn, config: Config) -> Verdict:
    """One case decided, and the mean over all has not been shown to move. So the figures are that case's."""
    ours, theirs = ({index: each for index, each in arm.items() if index >= FIRST_LOOK} for arm in arms)
    alone = _with_figures(verdict, _scored({verdict.decided_by: (ours, theirs)}), config)
    return replace(verdict, delta=alone.delta, low=alone.low, high=alone.high, interval="deciding case")


def _with_figures(verdict: Verdict, cases: Mapping[str, Arms], config: Config) -> Verdict:
    arms = list(cases.values())
    repeated = all(len(arm) > 1 for pair in arms for arm in pair)
    z = _ADAPTIVE_Z if config.repeat == "auto" else _intervals.Z
    low, high = _intervals.for_these_cases(arms, z) if repeated else _intervals.for_similar_cases(arms)
    delta = _intervals.mean_change(arms)
    return replace(
        verdict,
        delta=delta,
        mean_delta=delta,
        low=low,
        high=high,
        interval="these cases" if repeated else "similar cases",
        p_value=float(at_once(cases, FALSE_ALARMS).p_value),
        repeats_to_decide=_repeats_to_decide(arms, delta, verdict.alpha or 0.05),
    )


def _repeats_to_decide(cases: Sequence[Arms], delta: float, alpha: float) -> int | None:
    """For four chances in five of a verdict, if the change is what it seems."""
    if not delta:
        return None
    rates = [fmean([*ours, *theirs]) for ours, theirs in cases]
    variance = 2 * sum(rate * (1 - rate) for rate in rates) / len(cases) ** 2
    needed = ceil(variance * ((NormalDist().inv_cdf(1 - alpha) + _Z_FOR_POWER) / delta) ** 2)
    needed = max(needed, 1 + max(len(ours) for ours, _ in cases))
    return needed if needed <= _MOST_REPEATS_WORTH_NAMING else None
