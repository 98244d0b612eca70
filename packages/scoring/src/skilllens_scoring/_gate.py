"""The rules that decide a run."""

from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from skilllens_records import CaseResult, Delta, Gate, NotRun, Outcome, RunFacts, SkillSummary, SpendCeiling
from skilllens_schema import Config

from ._cases import Cases, case_results
from ._checks import listing
from ._delta import compare, exact_rates
from ._summary import skill_summaries

_FAILED = 1


class Run(Struct, frozen=True):
    """What the rules read."""

    facts: RunFacts
    cases: Sequence[CaseResult]
    skills: Sequence[SkillSummary]
    delta: Delta | None
    ceiling: SpendCeiling | None


class _Reason(NamedTuple):
    text: str
    shown_by_outcomes: bool = False


def decide(run: Run, outcomes: Sequence[Outcome], config: Config, cases: Cases) -> Gate:
    """The verdict, with every reason for a failure."""
    reasons = _reasons(run, config)
    if not reasons:
        return Gate(passed=True, exit_code=0)
    infra = config.infra_exit_code != _FAILED and not _reasons(
        _best_case(run, outcomes, config, cases), config
    )
    return Gate(
        passed=False,
        exit_code=config.infra_exit_code if infra else _FAILED,
        reasons=tuple(reason.text for reason in reasons),
        untested_reasons=tuple(reason.text for reason in reasons if not reason.shown_by_outcomes),
    )


def _reasons(run: Run, config: Config) -> list[_Reason]:
    rules = (_pass_rate, _errors, _skill_minimums, _faults, _spend, _improvement)
    return [reason for rule in rules for reason in rule(run, config)]


def _best_case(run: Run, outcomes: Sequence[Outcome], config: Config, cases: Cases) -> Run:
    """The run if every errored or unrun trial had gone the candidate's way."""
    imagined = [_favourable(o) if o.status == "errored" else o for o in outcomes]
    imagined += map(_favourable, run.facts.not_run)
    facts = replace(run.facts, not_run=(), partial="")
    # An outage often hides what the broken request cost, which is no more the skill's doing than the outage.
    unpriced = next((o.unpriced for o in imagined if o.unpriced), "")
    ceiling = replace(run.ceiling, unpriced=unpriced) if run.ceiling else None
    results = case_results(imagined, cases)
    return Run(facts, results, skill_summaries(results), compare(imagined, facts, config.baseline), ceiling)


def _favourable(trial: Outcome | NotRun) -> Outcome:
    return Outcome(
        skill_name=trial.skill_name,
        case_name=trial.case_name,
        runner=trial.runner,
        arm=trial.arm,
        status="passed" if trial.arm == "candidate" else "failed",
    )


def _pass_rate(run: Run, config: Config) -> Iterator[_Reason]:
    total = sum(skill.total for skill in run.skills)
    if not total:
        yield _Reason(f"no eval cases ran: {_why_none_ran(run.facts)}")
    elif missed := _shortfall(Fraction(sum(s.passed for s in run.skills), total), config.min_pass_rate):
        yield _Reason(f"pass rate {missed}", shown_by_outcomes=True)


def _why_none_ran(facts: RunFacts) -> str:
    if facts.not_run:
        return "the run stopped before any of them started"
    causes = (
        ("the --tag filter excluded every case of", facts.tag_filtered_skills),
        ("the --case filter matched no case of", facts.case_filtered_skills),
        ("there are no eval cases for", facts.skipped_skills),
    )
    found = [f"{cause} {listing(skills)}" for cause, skills in causes if skills]
    return "; ".join(found) or "no skills were found"


def _errors(run: Run, config: Config) -> Iterator[_Reason]:
    errored = sum(case.errored for case in run.cases)
    if errored and config.fail_on_error:
        yield _Reason(
            f"{_count(errored, 'case')} errored", shown_by_outcomes=any(skill.errored for skill in run.skills)
        )


def _skill_minimums(run: Run, config: Config) -> Iterator[_Reason]:
    skills = {skill.skill_name: skill for skill in run.skills}
    for name, minimum in config.per_skill_min.items():
        if (skill := skills.get(name)) is None:
            yield _Reason(f"skill {name!r} must reach {minimum * 100:g}% but produced no results")
        elif missed := _shortfall(Fraction(skill.passed, skill.total), minimum):
            yield _Reason(f"skill {name!r} pass rate {missed}", shown_by_outcomes=True)


def _faults(run: Run, config: Config) -> Iterator[_Reason]:
    if run.facts.partial:
        yield _Reason(f"the run is partial: {run.facts.partial}")
    lost = Counter(trial.reason for trial in run.facts.not_run if trial.cause in ("fault", "changed"))
    for reason, count in lost.items():
        yield _Reason(f"{_count(count, 'trial')} not run: {reason}")


def _spend(run: Run, config: Config) -> Iterator[_Reason]:
    if run.ceiling is None:
        return
    ceiling = f"the spend ceiling of ${run.ceiling.max_spend_usd:g}"
    if lost := sum(trial.cause == "spend_ceiling" for trial in run.facts.not_run):
        yield _Reason(f"{ceiling} left {_count(lost, 'trial')} not run (${run.ceiling.spent_usd:g} spent)")
    if run.ceiling.unpriced:
        yield _Reason(f"{ceiling} could not be enforced: some spend has no price ({run.ceiling.unpriced})")


def _improvement(run: Run, config: Config) -> Iterator[_Reason]:
    if config.min_delta is None:
        return
    if run.delta is None:
        yield _Reason("a minimum delta is set, but no baseline arm ran")
    else:
        yield from _runner_deltas(run.delta, config.min_delta)
    for note in run.facts.baseline_notes:
        if note.kind == "unavailable":
            yield _Reason(f"skill {note.skill_name!r} has no resolvable baseline: {note.reason}")


def _runner_deltas(delta: Delta, minimum: float) -> Iterator[_Reason]:
    for name in (runner.runner for runner in delta.runners):
        where = f" on runner {name!r}" if len(delta.runners) > 1 else ""
        comparable = [case for case in delta.cases if case.comparable and case.runner == name]
        if not comparable:
            yield _Reason(f"a minimum delta is set, but no case was comparable{where}")
            continue
        candidate, baseline = exact_rates(comparable)
        if missed := _shortfall(candidate - baseline, minimum, sign="+"):
            yield _Reason(f"pass-rate delta {missed}{where}")


def _shortfall(rate: Fraction, minimum: float, sign: str = "") -> str | None:
    """Words for a missed minimum, with enough digits to tell the two figures apart."""
    # A float's repr is the decimal as it was typed; the float nearest to 0.1 is more than a tenth.
    required = Fraction(repr(minimum))
    if rate >= required:
        return None
    digits = next((n for n in range(15) if round(rate * 100, n) < required * 100), 15)
    got, wanted = float(round(rate * 100, digits)), float(required * 100)
    return f"{got:{sign}.{digits}f}% is below the required {wanted:{sign}.15g}%"


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
