"""The rules of the gate that read the baseline."""

from collections.abc import Iterator

from skilllens_records import CaseDelta, Delta, Verdict
from skilllens_schema import Config
from skilllens_schema._internal import listing

from .._cases import case_key
from .._stats.delta import exact_rates
from .._summary import by_skill
from .rules import Reason, Run, missed_on_runners, shortfall


def comparison_reasons(run: Run, config: Config) -> Iterator[Reason]:
    for rule in (_regressions, _untested_changes, _improvement, _skill_deltas, _increases):
        yield from rule(run, config)


def _regressions(run: Run, config: Config) -> Iterator[Reason]:
    if not config.fail_on_regression:
        return
    if run.cases and not run.verdicts:
        yield Reason("no case could be compared, so a regression would not have been seen")
    several = len({verdict.runner for verdict in run.verdicts}) > 1
    passing = _with_a_pass(run)
    for verdict in run.verdicts:
        name = f"skill {verdict.skill_name!r}" + (f" on runner {verdict.runner!r}" if several else "")
        if verdict.verdict == "worse":
            fell = [case.case_name for case in verdict.worse_cases]
            text = f"{name} got worse, in: {listing([verdict.decided_by] if verdict.decided_by else fell)}"
        elif verdict.broken_cases:
            text = f"{name} broke, whatever it gained elsewhere, in: {listing(verdict.broken_cases)}"
        elif verdict.verdict == "incomplete":
            text = f"the comparison of {name} is incomplete: {verdict.reason}"
        elif verdict.verdict == "inconclusive" and (verdict.skill_name, verdict.runner) not in passing:
            text = f"{name} passed nothing, and nor did its baseline, so the comparison measured nothing"
        else:
            continue
        if verdict.verdict == "worse" or verdict.broken_cases:
            text += _blame(verdict, run)
        yield Reason(text, skill=verdict.skill_name)
    yield from _uncompared(run, config)


def _blame(verdict: Verdict, run: Run) -> str:
    if verdict.taken_by:
        return f"; its queries went to {listing([*map(repr, verdict.taken_by)])}"
    others = [repr(name) for name in run.facts.changed_rivals if name != verdict.skill_name]
    return f"; beside it, these changed: {listing(others)}" if others else ""


def _with_a_pass(run: Run) -> set[tuple[str, str]]:
    """The skills and runners on which a compared case passed, in either arm."""
    met = {case_key(case) for case in run.cases if case.status == "passed"}
    return {
        (case.skill_name, case.runner)
        for case in _comparable(run)
        if case.candidate.passed
        or (case.baseline and case.baseline.passed)
        or (case.skill_name, case.case_name, case.runner) in met
    }


def _uncompared(run: Run, config: Config) -> Iterator[Reason]:
    """Where there is nothing to compare with, the cases' own results decide.

    So they do where a branch wrote cases, which may fail in both arms and so never show as a fall.
    """
    deltas = run.delta.cases if run.delta else ()
    compared = {(case.skill_name, case.case_name, case.runner) for case in deltas if case.baseline}
    compared |= {case_key(trial) for trial in run.facts.not_run if trial.arm == "baseline"}
    new = {verdict.skill_name for verdict in run.verdicts if verdict.verdict == "new"}
    written = {
        each.skill_name for each in run.facts.suite_changes if each.kind in ("case_added", "case_changed")
    }
    held = (case for case in run.cases if case_key(case) not in compared or case.skill_name in written)
    for skill, cases in by_skill(held).items():
        for missed in missed_on_runners(cases, config.new_skill_min_pass_rate, config):
            why = (
                "new or changed cases"
                if any(case_key(case) in compared for case in cases)
                else "nothing to compare"
            )
            subject = f"new skill {skill!r}" if skill in new else f"skill {skill!r}, with {why}"
            yield Reason(f"{subject}: pass rate {missed}", shown_by_outcomes=True, skill=skill)


def _untested_changes(run: Run, config: Config) -> Iterator[Reason]:
    """Deleting a skill's evals must not be a way through the gate."""
    if config.changed and config.fail_on_regression and run.cases and run.facts.skipped_skills:
        yield Reason(f"changed, but without eval cases: {listing(run.facts.skipped_skills)}")
    dropped = [each.skill_name for each in run.facts.suite_changes if each.kind == "skill_excluded"]
    if config.fail_on_regression and dropped:
        yield Reason(f"the branch takes skills that have cases out of the gate: {listing(dropped)}")
    tested = {case.skill_name for case in run.cases if not case.xfail} | run.facts.left_to_others
    set_aside = {*(each.skill_name for each in run.facts.skipped_cases), *by_skill(run.cases)} - tested
    if config.changed and config.fail_on_regression and set_aside:
        yield Reason(f"changed, but with every case under `skip` or `xfail`: {listing(sorted(set_aside))}")


def _improvement(run: Run, config: Config) -> Iterator[Reason]:
    if config.min_delta is None or (run.facts.shard and not run.cases):
        return
    if run.delta is None:
        yield Reason("a minimum delta is set, but no baseline arm ran")
    else:
        yield from _runner_deltas(run.delta, config.min_delta)
    for note in run.facts.baseline_notes:
        if note.kind == "unavailable":
            yield Reason(
                f"skill {note.skill_name!r} has no resolvable baseline: {note.reason}", skill=note.skill_name
            )


def _runner_deltas(delta: Delta, minimum: float) -> Iterator[Reason]:
    for name in (runner.runner for runner in delta.runners):
        where = f" on runner {name!r}" if len(delta.runners) > 1 else ""
        comparable = [case for case in delta.cases if case.comparable and case.runner == name]
        if not comparable:
            yield Reason(f"a minimum delta is set, but no case was comparable{where}")
            continue
        candidate, baseline = exact_rates(comparable)
        if missed := shortfall(candidate - baseline, minimum, sign="+"):
            yield Reason(f"pass-rate delta {missed}{where}")


def _comparable(run: Run) -> list[CaseDelta]:
    return [case for case in run.delta.cases if case.comparable] if run.delta else []


def _has_no_past(run: Run) -> set[str]:
    """The skills for which having no baseline is an answer, and not a failure to get one."""
    return {
        *run.facts.left_to_others,
        *(each.skill_name for each in run.verdicts if each.verdict in ("new", "unchanged")),
    }


def _skill_deltas(run: Run, config: Config) -> Iterator[Reason]:
    if (bars := config.per_skill_min_delta) is None:
        return
    bars = bars if isinstance(bars, dict) else dict.fromkeys(by_skill(run.cases), bars)
    comparable, exempt = _comparable(run), _has_no_past(run)
    for name, minimum in bars.items():
        own = [case for case in comparable if case.skill_name == name]
        if not own and name not in exempt:
            yield Reason(f"skill {name!r} has a minimum delta, but no comparable case", skill=name)
        for runner in dict.fromkeys(case.runner for case in own):
            candidate, baseline = exact_rates([case for case in own if case.runner == runner])
            if missed := shortfall(candidate - baseline, minimum, sign="+"):
                yield Reason(f"skill {name!r} pass-rate delta {missed} on runner {runner!r}", skill=name)


def _increases(run: Run, config: Config) -> Iterator[Reason]:
    limits = (
        ("cost", "mean_cost_usd", config.max_cost_increase),
        ("token", "mean_tokens", config.max_token_increase),
    )
    for noun, field, limit in limits:
        if limit is None:
            continue
        comparable = _comparable(run)
        if not comparable and by_skill(run.cases).keys() - _has_no_past(run):
            yield Reason(f"max_{noun}_increase is set, but no case was comparable")
        for runner in dict.fromkeys(case.runner for case in comparable):
            pairs = [
                (getattr(c.candidate, field), getattr(c.baseline, field))
                for c in comparable
                if c.runner == runner
            ]
            if any(None in pair for pair in pairs):
                yield Reason(f"max_{noun}_increase was not evaluated: runner {runner!r} did not measure it")
                continue
            after, before = map(sum, zip(*pairs, strict=True))
            if round(after - before * (1 + limit), 12) > 0:
                rise = f"by {after / before - 1:+.1%}" if before else "from nothing"
                yield Reason(
                    f"{noun} use changed {rise} on runner {runner!r}, past max_{noun}_increase ({limit:+.1%})"
                )
