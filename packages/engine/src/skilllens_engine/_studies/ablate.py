"""Which parts of a skill earn their tokens. Every trial leaves out a random half, so each tells of all the parts."""

import random
import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from skilllens_records import BASELINE, CANDIDATE, Ablation, PartEffect
from skilllens_schema import Config, Suite, UserError
from skilllens_schema._internal import counted, listing
from skilllens_scoring._internal import can_show_an_effect, effect_of

from .._execution.run import Run
from .._planning.plan import Plan
from .._planning.subjects import Subject
from .._planning.trust import Trust
from .bench import Bench, Improvement, Version, job_for, plan_study
from .versions import SKILL_FILE, diff, edited, text_of, tokens_in

DEFAULT_TRIALS = 300
_MOST_TRIALS = 100_000
_SCREENING_SHARE = 0.8
_FEWEST_A_CASE = 4
_REFERENCE_SUFFIXES = (".md", ".markdown", ".txt", ".rst")
_NO_REFERENCES = ("LICENSE", "NOTICE", "README", "CHANGELOG", "REQUIREMENTS", "SCRIPTS/", "ASSETS/")
_BEARABLE_DROP = 0.05
_RETESTS = 4
_SHOWN_CHARS = 20_000


class _Part(NamedTuple):
    name: str
    text: str
    section: int | None = None
    """Its place among the body's sections; `None` for a file."""


class AblationPlan(Struct, frozen=True, kw_only=True):
    plan: Plan
    whole: Version
    parts: tuple[_Part, ...]
    each_way: int
    """How many trials of a case have a part, and how many lack it."""
    confirming: int
    spare: int
    """The trials left over, for cases that the shorter version seems to break."""
    seed: int
    notes: tuple[str, ...]


def plan_ablation(
    suite: Suite,
    skill_name: str,
    config: Config,
    *,
    max_trials: int = DEFAULT_TRIALS,
    seed: int = 0,
    flagged: Collection[str] = (),
    trust: Trust = None,
) -> AblationPlan:
    """Raises `UserError` if no result could come of it."""
    if not 1 <= max_trials <= _MOST_TRIALS:
        raise UserError(f"--max-trials must be from 1 to {_MOST_TRIALS:,}")
    plan = plan_study(
        suite, config, lambda skill, case: skill == skill_name and case.mode != "offered", flagged, trust
    )
    if not plan.subjects or not (whole := plan.contents.fill(plan.subjects[0].candidate).skill):
        raise UserError(
            f"{skill_name} has no case that checks what it does once loaded; try `skill-lens generate --pilot`"
        )
    notes, subjects = [], list(plan.subjects)
    reads_files = any(
        each.candidate.workspace is not None or each.candidate.runner.product for each in subjects
    )
    parts, files = _sections(whole), _references(whole)
    if files and not reads_files:
        notes.append(
            f"its {counted(len(files), 'reference file')} went untried: "
            "no case has the `workspace` that lets the agent read files"
        )
    if not (parts := [*parts, *(files if reads_files else ())]):
        raise UserError(
            f"{skill_name} has no part to leave out: no heading with text under it, and no reference file in reach"
        )

    screening = int(max_trials * _SCREENING_SHARE)
    if len(subjects) > (room := screening // _FEWEST_A_CASE) > 0:
        notes.append(
            f"{room} of its {len(subjects)} cases were drawn at random; raise --max-trials to have all"
        )
        subjects = [subjects[at] for at in sorted(random.Random(seed).sample(range(len(subjects)), room))]
    each_way = screening // (2 * len(subjects))
    confirming = (max_trials - 2 * each_way * len(subjects)) // (2 * len(subjects))
    if not confirming and each_way > _FEWEST_A_CASE // 2:
        each_way, confirming = each_way - 1, 1
    if not can_show_an_effect(len(subjects), each_way, len(parts)):
        raise UserError(
            f"{max_trials} trials could show nothing of {counted(len(parts), 'part')}; raise --max-trials"
        )
    most = 2 * (each_way + confirming)
    spare = max_trials - most * len(subjects)
    shaped = [replace(each, repeat=2 * each_way, at_most=most) for each in subjects]
    shaped[0] = replace(shaped[0], at_most=most + spare)
    plan = replace(plan, subjects=tuple(shaped), study=f"ablate {seed} {max_trials}")
    return AblationPlan(
        plan=plan,
        whole=whole,
        parts=tuple(parts),
        each_way=each_way,
        confirming=confirming,
        spare=spare,
        seed=seed,
        notes=tuple(notes),
    )


def _sections(skill: Version) -> list[_Part]:
    seen, parts = Counter[str](), []
    for place, (heading, text) in enumerate(text_of(skill).sections()):
        if heading:
            seen[heading] += 1
            parts.append(
                _Part(heading if seen[heading] == 1 else f"{heading} ({seen[heading]})", text, place)
            )
    return parts


def _references(skill: Version) -> list[_Part]:
    return [
        _Part(file.path, (file.content or b"").decode(errors="replace"))
        for file in skill.files
        if file.path != SKILL_FILE
        and (
            file.path.startswith(("references/", "reference/"))
            or file.path.lower().endswith(_REFERENCE_SUFFIXES)
        )
        and not file.path.upper().startswith(_NO_REFERENCES)
    ]


async def ablate(run: Run, design: AblationPlan) -> Improvement:
    """The findings go into the run's report."""
    bench, cutter = Bench(run), _Cutter(design.whole)
    effects, relied_on = await _screen(bench, design, cutter)
    notes, whole, shorter = list(design.notes), design.whole, None
    notes += [
        f"{part.name} stays: {case} passed whenever it was there, and never without it, though that may be chance"
        for part, case in relied_on.items()
    ]
    figures: dict[str, Any] = {"verdict": "incomplete" if bench.is_incomplete else "unchanged"}
    cut = [] if bench.is_incomplete else _to_cut(design, effects, cutter, relied_on)
    if cut and design.confirming:
        shorter = cutter.without(cut)
        figures = await bench.compare(shorter, whole, design.plan.subjects, design.confirming) | {
            "diff": diff(whole, shorter)
        }
    elif cut:
        notes.append("no trial was left to confirm a cut with; raise --max-trials")
    is_sound = figures["verdict"] in ("better", "inconclusive") and figures["delta"] >= -_BEARABLE_DROP
    if is_sound and shorter and (broken := await _broken_by(shorter, bench, design)):
        notes.append(f"the shorter version may break {listing(broken)}, which only the whole passed")
        is_sound = False
    found = Ablation(
        skill_name=design.plan.subjects[0].skill_name,
        trials=bench.trials,
        is_sound=is_sound,
        notes=(*bench.notes(), *notes),
        opening=cutter.opening,
        parts=tuple(effects),
        tokens_saved=sum(tokens_in(part.text) for part in cut) if shorter else 0,
        **figures,
    )
    run.conclude(replace(run.plan.facts, ablation=found))
    return Improvement(whole, shorter if is_sound else None)


class _Cutter:
    def __init__(self, whole: Version) -> None:
        self._whole, self._text = whole, text_of(whole)
        self._sections = self._text.sections()
        first = next((at for at, each in enumerate(self._sections) if each.heading), len(self._sections))
        self.opening = "".join(each.text for each in self._sections[:first]).strip()

    def without(self, parts: Collection[_Part]) -> Version:
        places = {part.section for part in parts}
        body = "".join(each.text for at, each in enumerate(self._sections) if at not in places)
        files = {part.name for part in parts if part.section is None}
        return edited(self._whole, self._text._replace(body=body), without=files)


async def _screen(
    bench: Bench, design: AblationPlan, cutter: _Cutter
) -> tuple[list[PartEffect], dict[_Part, str]]:
    """Each part's effect; and the parts that were not shown over all cases, but that one case hangs on."""
    subjects, count = design.plan.subjects, 2 * design.each_way
    lacking = {each.case.name: _draw(design, each) for each in subjects}
    order = [(each, index) for index in range(count) for each in subjects]
    jobs = [
        job_for(
            each,
            "subset",
            index,
            cutter.without([part for part, gone in lacking[each.case.name].items() if index in gone]),
        )
        for each, index in order
    ]
    credits = dict(
        zip(((each.case.name, index) for each, index in order), await bench.credits(jobs), strict=True)
    )
    effects, relied_on = [], {}
    for part in design.parts:
        arms = {
            case: (
                [credits[case, index] for index in range(count) if index not in gone[part]],
                [credits[case, index] for index in sorted(gone[part])],
            )
            for case, gone in lacking.items()
        }
        effects.append(
            PartEffect(
                name=part.name,
                tokens=tokens_in(part.text),
                is_file=part.section is None,
                text=part.text.strip()[:_SHOWN_CHARS],
                **effect_of(arms, len(design.parts))._asdict(),
            )
        )
        for case, (with_it, without_it) in arms.items() if effects[-1].finding == "not shown" else ():
            if set(with_it) == {1} and set(without_it) == {0}:
                relied_on[part] = case
    return effects, relied_on


def _draw(design: AblationPlan, subject: Subject) -> dict[_Part, set[int]]:
    """For each part, the half of a case's trials that lack it."""
    dice = random.Random(f"{design.seed} {subject.case.name}")
    return {part: set(dice.sample(range(2 * design.each_way), design.each_way)) for part in design.parts}


def _to_cut(
    design: AblationPlan, effects: Sequence[PartEffect], cutter: _Cutter, spared: Collection[_Part]
) -> list[_Part]:
    """A suite that protects no part cannot speak for cutting the rest. A file stays while another points to it."""
    findings = {part: effect.finding for part, effect in zip(design.parts, effects, strict=True)}
    unwanted = {"harmful", "not shown"} if "needed" in findings.values() else {"harmful"}
    cut = [part for part, finding in findings.items() if finding in unwanted and part not in spared]
    while True:
        left = "\n".join((file.content or b"").decode(errors="replace") for file in cutter.without(cut).files)
        files = (part for part in cut if part.section is None and findings[part] != "harmful")
        if not (wanted := [part for part in files if _points_to(part.name, left)]):
            return cut
        cut = [part for part in cut if part not in wanted]


def _points_to(file: str, text: str) -> bool:
    """By the file's name, or by that of a folder that holds it."""
    path = PurePosixPath(file)
    folders = (rf"{re.escape(each.name)}(/(?![\w-])|[\"'`])" for each in path.parents if each.name)
    return path.name in text or any(re.search(folder, text) for folder in folders)


async def _broken_by(shorter: Version, bench: Bench, design: AblationPlan) -> list[str]:
    """One broken case hides in a mean. One that only the whole passed is tried again, until it passes or trials run out."""

    async def best(subject: Subject, arm: str, version: Version, count: int) -> float:
        jobs = [job_for(subject, arm, index, version) for index in range(count)]
        return max(each or 0 for each in await bench.credits(jobs))

    broken, spare = [], design.spare
    for subject in design.plan.subjects:
        before = await best(subject, BASELINE, design.whole, design.confirming)
        now, retests = await best(subject, CANDIDATE, shorter, design.confirming), 0
        while now < before and retests < min(_RETESTS, spare):
            retests += 1
            now = await best(subject, "retest", shorter, retests)
        spare -= retests
        broken += [subject.case.name] * (now < before)
    return broken
