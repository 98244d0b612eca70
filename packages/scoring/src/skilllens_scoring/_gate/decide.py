"""The rules that decide a run."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from skilllens_records import Gate, NotRun, Outcome, RunFacts
from skilllens_schema import Config
from skilllens_schema._internal import counted, listing

from .._cases import Cases, case_results
from .._stats.delta import compare
from .._summary import by_skill
from .comparison_rules import comparison_reasons
from .rules import Reason, Run, missed_on_runners
from .weights import count

_FAILED = 1
_WRONGLY_SET_UP = 2


def decide(run: Run, outcomes: Sequence[Outcome], config: Config, cases: Cases) -> Gate:
    """The verdict, with every reason for a failure."""
    to_mend = next((outcome.setup_error for outcome in outcomes if outcome.setup_error), "")
    reasons = _reasons(run, config)
    if to_mend:
        reasons.append(Reason(f"the set-up needs mending: {to_mend}"))
    if run.facts.unreadable:
        reasons.append(Reason(f"some cases could not be read: {listing(run.facts.unreadable)}"))
    # Neither `fail_on_error` nor `infra_exit_code` may excuse what would be the same tomorrow.
    if to_mend or run.facts.unreadable:
        code = _WRONGLY_SET_UP
    elif not reasons:
        code = 0
    elif config.infra_exit_code != _FAILED and not _reasons(_best_case(run, outcomes, config, cases), config):
        code = config.infra_exit_code
    else:
        code = _FAILED
    return Gate(
        passed=not reasons,
        exit_code=code,
        reasons=tuple(reason.text for reason in reasons),
        untested_reasons=tuple(reason.text for reason in reasons if not reason.shown_by_outcomes),
        on_regression=config.fail_on_regression,
        skills_at_fault=tuple(dict.fromkeys(reason.skill for reason in reasons if reason.skill)),
        applies=not run.facts.only_measures and not any(case.status == "ungraded" for case in run.cases),
    )


def _reasons(run: Run, config: Config) -> list[Reason]:
    rules = (_pass_rate, _mended, _errors, _skill_minimums, _faults, _spend, comparison_reasons)
    return [reason for rule in rules for reason in rule(run, config)]


def _best_case(run: Run, outcomes: Sequence[Outcome], config: Config, cases: Cases) -> Run:
    """The run if every errored or unrun trial had gone the candidate's way."""
    imagined = [_favourable(o) if o.status == "errored" else o for o in outcomes]
    imagined += map(_favourable, run.facts.not_run)
    facts = replace(run.facts, not_run=(), partial="")
    # An outage often hides what the broken request cost, which is no more the skill's doing than the outage.
    unpriced = next((o.unpriced for o in imagined if o.unpriced), "")
    ceiling = replace(run.ceiling, unpriced=unpriced) if run.ceiling else None
    hoped = [
        replace(each, verdict="inconclusive") if each.verdict == "incomplete" else each
        for each in run.verdicts
    ]
    results = case_results(imagined, cases)
    return Run(
        facts,
        results,
        compare(imagined, facts, config.baseline_kind),
        ceiling,
        hoped,
    )


def _favourable(trial: Outcome | NotRun) -> Outcome:
    return Outcome(
        skill_name=trial.skill_name,
        case_name=trial.case_name,
        runner=trial.runner,
        arm=trial.arm,
        status="passed" if trial.arm == "candidate" else "failed",
    )


def _pass_rate(run: Run, config: Config) -> Iterator[Reason]:
    if not any(case.runs for case in run.cases) and not _nothing_changed(run.facts):
        yield Reason(f"no eval cases ran: {_why_none_ran(run.facts)}")
    for missed in missed_on_runners(run.cases, config.required_pass_rate, config):
        yield Reason(f"pass rate {missed}", shown_by_outcomes=True)


def _mended(run: Run, config: Config) -> Iterator[Reason]:
    for case in (case for case in run.cases if case.status == "xpassed"):
        text = (
            f"{case.skill_name} :: {case.case_name} passed {case.passed} times in a row; remove its `xfail`"
        )
        yield Reason(text, shown_by_outcomes=True, skill=case.skill_name)


def _nothing_changed(facts: RunFacts) -> bool:
    """Or all that did is in other shards."""
    if facts.shard and facts.shard.skills and facts.shard.index not in facts.shard.skills.values():
        return True
    left_out = (
        facts.not_run
        or facts.skipped_cases
        or facts.skipped_skills
        or facts.tag_filtered_skills
        or facts.case_filtered_skills
    )
    deleted = any(change.kind == "skill_deleted" for change in facts.suite_changes)
    return bool(facts.unchanged_skills or deleted) and not left_out


def _why_none_ran(facts: RunFacts) -> str:
    if facts.not_run:
        return "none has ended yet" if facts.in_progress else "the run stopped before any of them ended"
    causes = (
        ("the --tag filter excluded every case of", facts.tag_filtered_skills),
        ("the --case filter matched no case of", facts.case_filtered_skills),
        (
            "`skip` sets aside the cases of",
            list(dict.fromkeys(each.skill_name for each in facts.skipped_cases)),
        ),
        ("there are no eval cases for", facts.skipped_skills),
    )
    found = [f"{cause} {listing(skills)}" for cause, skills in causes if skills]
    return "; ".join(found) or "no skills were found"


def _errors(run: Run, config: Config) -> Iterator[Reason]:
    errored = sum(case.errored for case in run.cases)
    if errored and config.fail_on_error:
        yield Reason(f"{counted(errored, 'trial')} errored", shown_by_outcomes=bool(count(run.cases).errored))


def _skill_minimums(run: Run, config: Config) -> Iterator[Reason]:
    skills = by_skill(run.cases)
    for name, minimum in config.per_skill_min.items():
        if name in run.facts.left_to_others:
            continue
        if name not in skills:
            yield Reason(f"skill {name!r} must reach {minimum * 100:g}% but produced no results")
        for missed in missed_on_runners(skills.get(name, ()), minimum, config):
            yield Reason(f"skill {name!r} pass rate {missed}", shown_by_outcomes=True, skill=name)


def _faults(run: Run, config: Config) -> Iterator[Reason]:
    if run.facts.partial:
        yield Reason(f"the run is partial: {run.facts.partial}")
    lost = Counter(trial.reason for trial in run.facts.not_run if trial.cause in ("fault", "changed"))
    for reason, trials in lost.items():
        yield Reason(f"{counted(trials, 'trial')} not run: {reason}")


def _spend(run: Run, config: Config) -> Iterator[Reason]:
    if run.ceiling is None:
        return
    ceiling = f"the spend ceiling of ${run.ceiling.max_spend_usd:g}"
    if lost := sum(trial.cause == "spend_ceiling" for trial in run.facts.not_run):
        yield Reason(f"{ceiling} left {counted(lost, 'trial')} not run (${run.ceiling.spent_usd:g} spent)")
    if run.ceiling.unpriced:
        yield Reason(f"{ceiling} could not be enforced: some spend has no price ({run.ceiling.unpriced})")
