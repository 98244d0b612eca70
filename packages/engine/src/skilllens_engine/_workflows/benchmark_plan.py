"""One skill's cases, once in each of two arms."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from skilllens_records import BASELINE, EvalId, Variant
from skilllens_schema import Case, Config, Suite, UserError

from .._execution.spend import refuse_unpriced
from .._planning.agents import judge_settings, model_for_products
from .._planning.plan import Plan, plan
from .._planning.subjects import Subject


class Place(NamedTuple):
    """What an iteration calls a case."""

    id: EvalId
    folder: str


def benchmark_config(
    config: Config, flagged: Collection[str], model: str | None, baseline: Path | None
) -> Config:
    """`config` with one runner, which judges unless another is named, and one trial of each arm."""
    if len(config.runner_names) > 1:
        names = ", ".join(config.runner_names)
        raise UserError(f"a benchmark takes one runner; choose one of {names} with --runner")
    (runner,) = config.runner_names
    judge = runner if config.judge == "fake" and "judge" not in flagged else config.judge
    if model is not None:
        if not model.strip():
            raise UserError("--model must not be blank")
        for name in [runner] if config.judge_model else [runner, judge]:
            config = model_for_products(replace(config, default_runner=name), model)
    return replace(
        config.without_baseline(),
        default_runner=runner,
        judge=judge,
        repeat=1,
        min_pass_rate=0.0,
        per_skill_min={},
        baseline="" if baseline else "none",
        baseline_skill_path=str(baseline or ""),
    )


def plan_benchmark(suite: Suite, config: Config, flagged: Collection[str]) -> Plan:
    """`suite` holds one skill, and `config` comes from `benchmark_config`."""
    (evals,) = suite.skills
    left_out = [case.name for case in evals.cases if _only_triggers(case, config)]
    cases = tuple(case for case in evals.cases if case.name not in left_out)
    if not cases:
        reason = "has only trigger cases, which `run` measures" if left_out else "has no cases"
        raise UserError(f"{evals.skill.name} {reason}; name an eval file with --evals")
    if broken := next((case for case in cases if case.problem), None):
        raise UserError(f"{broken.name} cannot run: {broken.problem}")
    if (judge := judge_settings(config)) is None:
        raise UserError(f"{config.judge!r} cannot compare replies; choose a runner that can with --judge")
    if config.max_spend_usd is not None:
        refuse_unpriced("judge", [judge])
    places_of(cases)
    planned = plan(
        replace(suite, skills=(replace(evals, cases=cases),)), config, flagged={*flagged, "repeat"}
    )
    if new := next((note for note in planned.facts.baseline_notes if note.is_new), None):
        raise UserError(f"--baseline-skill-path: {evals.skill.name}: {new.reason}")
    notes = {
        "left out, since they test triggering": left_out,
        "these have no checks, so their pass rate is 0": [case.name for case in cases if not case.has_checks],
    }
    return replace(
        planned,
        judge=judge,
        subjects=tuple(map(_with_both_arms, planned.subjects)),
        facts=replace(planned.facts, baseline_notes=(), only_measures=True),
        warnings=(
            *planned.warnings,
            *(f"note: {note}: {', '.join(names)}" for note, names in notes.items() if names),
        ),
    )


def _only_triggers(case: Case, config: Config) -> bool:
    checks_result = case.assertions or case.judge or case.scripts or case.turns
    return case.mode == "offered" and not (config.baseline_skill_path and checks_result)


def _with_both_arms(subject: Subject) -> Subject:
    """A baseline that equals the skill still runs: it shows how much of a difference is noise."""
    return (
        subject
        if subject.is_compared
        else subject.beside(Variant(name=BASELINE, skill=subject.candidate.skill))
    )


def places_of(cases: Sequence[Case]) -> dict[str, Place]:
    """By case name. Raises `UserError` unless each case has a folder of its own."""
    owners: dict[str, str] = {}
    for case in cases:
        if (owner := owners.setdefault(case.slug, case.name)) != case.name:
            raise UserError(f"the cases {owner!r} and {case.name!r} would share {case.slug}/; rename one")
    return {case.name: Place(case.name if case.id is None else case.id, case.slug) for case in cases}
