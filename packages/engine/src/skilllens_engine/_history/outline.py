"""What a run sets out to do, kept so that it can be reported before it has ended, or if it never does."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from skilllens_records import NotRun, Outcome, Report, RunFacts, StoredRun, TrialId
from skilllens_schema import Case, Config, Trajectory
from skilllens_scoring import build_report
from skilllens_store import Store

from .._planning.plan import Plan
from .._planning.subjects import Subject

_STATES = {
    "running": "it is still going",
    "died": "its process died",
    "interrupted": "its process died, and `runs repair` has closed it",
}

# What a report reads. The rest may be private, as a URL is.
_SETTINGS = [
    "baseline",
    "baseline_ref",
    "baseline_skill_path",
    "changed",
    "repeat",
    "max_repeat",
    "min_pass_rate",
    "per_skill_min",
    "fail_on_error",
    "fail_on_regression",
    "new_skill_min_pass_rate",
    "min_delta",
    "per_skill_min_delta",
    "max_cost_increase",
    "max_token_increase",
    "max_spend_usd",
    "infra_exit_code",
]
_CASE_FIELDS = ("name", "id", "label", "mode", "threshold", "pass_rule", "xfail", "location")


class PlannedCase(Struct, frozen=True, array_like=True):
    skill_name: str
    runner: str
    repeat: int
    is_compared: bool
    case: dict[str, Any]
    checks: str = ""
    """A digest of them, by which two runs are known to have graded alike."""


class Outline(Struct, frozen=True):
    """A plan without its trials and checks."""

    facts: RunFacts
    settings: dict[str, Any]
    cases: tuple[PlannedCase, ...]


def outline_of(plan: Plan) -> Outline:
    settings = {key: getattr(plan.config, key) for key in _SETTINGS}
    # Without its id, runs of one plan share one stored outline.
    return Outline(replace(plan.facts, run_id=""), settings, tuple(map(_planned, plan.subjects)))


def _planned(subject: Subject) -> PlannedCase:
    case, id = subject.case, subject.candidate.id
    shown = {key: value for key in _CASE_FIELDS if (value := getattr(case, key)) is not None} | {
        "prompts": ()
    }
    if case.trajectory and (wanted := case.trajectory.skill_triggered) is not None:
        shown |= {"prompts": case.prompts[:1], "trajectory": Trajectory(skill_triggered=wanted)}
    return PlannedCase(
        id.skill_name, id.runner, subject.repeat, subject.is_compared, shown, _checks_digest(case)
    )


def _checks_digest(case: Case) -> str:
    checks = (
        case.assertions,
        case.trajectory,
        case.budget,
        case.judge,
        case.scripts,
        case.turns,
        case.pass_rule,
    )
    return hashlib.sha256(msgspec.json.encode(checks, enc_hook=repr)).hexdigest()[:8]


def stored_report(store: Store, run_id: str) -> Report:
    """The report of a run or, if it never ended, a partial one with the trials that it had not scored."""
    run = store.run(run_id)
    report = store.report(run.id) or _unfinished_report(store, run)
    # The first version gave a benchmark a gate.
    return (
        replace(report, gate=replace(report.gate, applies=False))
        if run.origin.kind == "benchmark"
        else report
    )


def _unfinished_report(store: Store, run: StoredRun) -> Report:
    outcomes, begun = store.outcomes(run.id), list(store.trials(run.id))
    outline = store.outline(run, Outline)
    return _so_far(
        run, outline or _guessed_outline([*(each.id for each in outcomes), *begun]), outcomes, begun
    )


def _so_far(
    run: StoredRun, outline: Outline, outcomes: Sequence[Outcome], begun: Sequence[TrialId]
) -> Report:
    state = _STATES.get(run.status, _STATES["running"])
    cases = {(each.skill_name, each.case["name"]): msgspec.convert(each.case, Case) for each in outline.cases}
    known: list[Outcome | NotRun] = [*outline.facts.not_run, *outcomes]
    results = {each.id: each for each in known}
    trials = [
        results.get(id) or NotRun(**asdict(id), cause="interrupted", reason=state)
        for id in _due(outline, [*results, *begun])
    ]
    facts = replace(
        outline.facts,
        run_id=run.id,
        partial=state,
        in_progress=run.status == "running",
        not_run=tuple(each for each in trials if isinstance(each, NotRun)),
    )
    scored = [each for each in trials if isinstance(each, Outcome)]
    report = build_report(scored, facts, msgspec.convert(outline.settings, Config), cases)
    if report.delta and not run.origin.outline:
        return replace(report, delta=replace(report.delta, baseline_kind="of that run"))
    return report


def _due(outline: Outline, seen: Sequence[TrialId]) -> Iterator[TrialId]:
    """Every trial of the first round, and of each later repetition that was begun."""
    drawn: dict[tuple[str, str, str], int] = defaultdict(int)
    for id in seen:
        key = (id.skill_name, id.case_name, id.runner)
        drawn[key] = max(drawn[key], id.repeat_index + 1)
    for each in outline.cases:
        key = (each.skill_name, each.case["name"], each.runner)
        repetitions = range(max(each.repeat, drawn[key]))
        yield from (TrialId(*key, "candidate", index) for index in repetitions)
        yield from (TrialId(*key, "baseline", index) for index in repetitions if each.is_compared)


def _guessed_outline(seen: Sequence[TrialId]) -> Outline:
    """The first versions kept none, so only the cases that were begun are known."""
    compared = {(id.skill_name, id.case_name) for id in seen if id.arm == "baseline"}
    cases = (
        PlannedCase(skill, runner, 1, (skill, name) in compared, {"name": name, "prompts": ()})
        for skill, name, runner in dict.fromkeys((id.skill_name, id.case_name, id.runner) for id in seen)
    )
    return Outline(RunFacts(run_id=""), {"baseline": "previous" if compared else ""}, tuple(cases))
