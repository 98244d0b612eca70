"""What a search for a better description or body may do, settled before anything is spent."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from math import ceil
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from skilllens_schema import Case, Config, Suite, UserError

from .._execution.spend import refuse_unpriced
from .._planning.agents import capabilities_of, judge_settings
from .._planning.plan import Plan
from .._planning.subjects import Subject
from .._planning.trust import Trust
from .bench import Version, plan_study
from .split import Split, split
from .versions import SKILL_FILE, SkillText, text_of
from .vetting import Vetter

Target = Literal["description", "body"]

DEFAULT_ROUNDS = 2
PROPOSALS = 4
RETESTS = 3
_MOST_ROUNDS = 20
_ADVICE = {
    "body": "`skill-lens generate SKILL --pilot --max 20` drafts more",
    "description": "`skill-lens generate SKILL --synthetic --max 15` drafts queries",
}


class Repeats(NamedTuple):
    """How often a version meets each case."""

    learning: int
    heats: tuple[int, ...]
    """What each heat adds. Half of the entrants go on from the first, and two to the last."""
    final: int

    @classmethod
    def at(cls, scale: float, cases: Split) -> "Repeats":
        """At a scale of 1, an edit that adds 25 points is found and confirmed nine times in ten."""

        def repeats(trials: int, subjects: Sequence[Subject]) -> int:
            return ceil(scale * trials / len(subjects)) if subjects else 0

        heats = tuple(repeats(trials, cases.choose) for trials in (20, 20, 40))
        return cls(repeats(12, cases.learn), heats, max(2, repeats(100, cases.untouched)))


class OptimizationPlan(Struct, frozen=True, kw_only=True):
    plan: Plan
    target: Target
    original: Version
    vetter: Vetter
    cases: Split
    guarded: tuple[Subject, ...]
    """The queries that are for its rivals."""
    tried: dict[str, SkillText]
    rounds: int
    repeats: Repeats
    max_trials: int | None


def plan_optimization(
    suite: Suite,
    skill_name: str,
    config: Config,
    *,
    target: Target = "body",
    rounds: int = DEFAULT_ROUNDS,
    tried: Mapping[str, bytes] | None = None,
    max_trials: int | None = None,
    seed: int = 0,
    flagged: Collection[str] = (),
    trust: Trust = None,
) -> OptimizationPlan:
    """`suite` holds the skill's rivals too. `tried` has the user's own versions of `SKILL.md`. Raises `UserError`."""
    if not 0 <= rounds <= _MOST_ROUNDS or not (rounds or tried):
        raise UserError(f"--rounds must be from 1 to {_MOST_ROUNDS}, or 0 with --try")

    def is_wanted(skill: str, case: Case) -> bool:
        if target == "body":
            return skill == skill_name and case.mode != "offered"
        expected = case.trajectory and case.trajectory.skill_triggered
        return case.mode == "offered" and (skill == skill_name or expected in (True, skill))

    config = replace(config, rivals="all") if target == "description" else config
    plan = plan_study(suite, config, is_wanted, flagged, trust)
    own = [each for each in plan.subjects if each.skill_name == skill_name]
    cases = split(own, seed, has_proposer=bool(rounds), advice=_ADVICE[target])
    original = plan.contents.fill(own[0].candidate).skill
    assert original
    folder = next(each.skill.folder for each in suite.skills if each.skill.name == skill_name)
    texts = {name: SkillText.of(content, name) for name, content in (tried or {}).items()}
    digest = hashlib.sha256(repr(texts).encode(errors="replace")).hexdigest()
    # A leader that takes a rival's queries is replaced, and there is room for that to happen once a round.
    leaders = 2 if len(own) < len(plan.subjects) else 1
    for percent in range(100, 0, -1):
        repeats = Repeats.at(percent / 100, cases)
        subjects = tuple(
            _with_counts(each, cases, repeats, rounds, len(texts), leaders) for each in plan.subjects
        )
        if (most := sum(each.at_most for each in subjects)) <= (most if max_trials is None else max_trials):
            break
    else:
        raise UserError(
            f"this search takes up to {most:,} trials at its smallest; raise --max-trials, or lower --rounds"
        )
    study = f"optimize {target} {rounds} {seed} {repeats} {digest}"
    plan = replace(_with_proposer(plan) if rounds else plan, subjects=subjects, study=study)
    return OptimizationPlan(
        plan=plan,
        max_trials=max_trials,
        target=target,
        original=original,
        vetter=Vetter(text_of(original), folder / SKILL_FILE, target, [each.case for each in own]),
        cases=cases,
        guarded=tuple(each for each in plan.subjects if each.skill_name != skill_name),
        tried=texts,
        rounds=rounds,
        repeats=repeats,
    )


def _with_proposer(plan: Plan) -> Plan:
    """It is the judge or, without one, the agent under test."""
    (runner,) = plan.runners
    author = judge_settings(plan.config) or (
        runner if capabilities_of(plan.config, runner.name).judges else None
    )
    if author is None:
        raise UserError(
            f"runner {runner.name!r} has no model to propose edits; add --judge, or --rounds 0 with --try"
        )
    if plan.config.max_spend_usd is not None:
        refuse_unpriced("proposer", [author])
    return replace(plan, author=author)


def _with_counts(
    subject: Subject, cases: Split, repeats: Repeats, rounds: int, tried: int, leaders: int
) -> Subject:
    """For the forecast."""
    if subject in cases.learn:
        return replace(subject, repeat=repeats.learning, at_most=repeats.learning * rounds)
    if subject in cases.untouched:
        return replace(subject, repeat=0, at_most=2 * repeats.final)
    if subject not in cases.choose:
        return replace(subject, repeat=0, at_most=max(1, rounds) * leaders * (1 + 2 * RETESTS))
    first, second, last = repeats.heats
    fields = [1 + PROPOSALS * bool(rounds) + tried * (number == 0) for number in range(max(1, rounds))]
    most = sum(
        count * first + (max(2, ceil(count / 2)) + leaders - 1) * second + (1 + leaders) * last
        for count in fields
    )
    return replace(subject, repeat=0, at_most=most)
