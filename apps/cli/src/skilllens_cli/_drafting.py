"""`generate` for an eval file's cases: drafted for many skills, tried if asked, and added to what is there."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from skilllens._internal import RunDrafter, objections, plan_pilot
from skilllens_authoring import DraftFailed
from skilllens_authoring._internal import Draft, add_drafts, as_cases, check_writable, draft_cases, suite_path
from skilllens_engine import Run, plan_questions, repeat_cases
from skilllens_engine._internal import bundled
from skilllens_records import Report
from skilllens_reporting._internal import looks_like_credentials
from skilllens_schema import Config, InvalidInput, Skill, SkillEvals, UserError, find_skills, load_suite
from skilllens_schema._internal import counted, one_skill

from ._agent import AgentFlags
from ._exit import Exit
from ._flags import PathOrName
from ._running import execute, exit_code
from ._stores import StoreFlags, origin_of
from ._tables import show_json
from ._terminal import tell

_BUNDLE_CHARS, _FILE_CHARS = 120_000, 30_000


@dataclass
class _Drafted:
    """What became of one skill."""

    evals: SkillEvals
    target: Path
    drafts: list[Draft] = field(default_factory=list)
    dropped: dict[str, str] = field(default_factory=dict)
    author: str = ""
    problem: str = ""
    files: list[Path] = field(default_factory=list)


@dataclass(kw_only=True)
class Drafting:
    agent: AgentFlags
    storing: StoreFlags
    most: int
    pilot: bool
    force: bool
    output: Path | None
    _is_unpriced: bool = False

    def run(self, paths: Sequence[PathOrName], *, as_json: bool) -> int:
        config = self.agent.load()
        skills = [
            _Drafted(each, suite_path(each.skill, "drafted"))
            for each in _skills(config.places(paths), config)
        ]
        if not skills:
            raise UserError("no SKILL.md was found")
        if self.output and len(skills) > 1:
            raise UserError("--output takes the cases of one skill")
        for each in skills:
            check_writable(each.target, force=True)
        if self.output:
            check_writable(self.output, force=self.force)
        report = self._draft(skills, config)
        spent = report.spend_usd
        if self.pilot and any(each.drafts for each in skills):
            report = self._try(skills, config, spent)
            spent += report.spend_usd
        for each in skills:
            self._write(each)
        if as_json:
            listed = [_as_json(each) for each in skills]
            show_json(listed[0] if len(listed) == 1 else {"skills": listed})
        kept = sum(len(each.drafts) for each in skills)
        cost = (
            "at an unknown cost"
            if report.summary.unpriced_trials or self._is_unpriced
            else f"for ${spent:.4f}"
        )
        tell(
            f"A model wrote {counted(kept, 'case')}, {cost}. Read them. Then: skill-lens run"
            if kept
            else f"No case was kept. The model was asked {cost}."
        )
        return exit_code(report, Exit.FAILED if any(each.problem for each in skills) else Exit.OK)

    def _draft(self, skills: Sequence[_Drafted], config: Config) -> Report:
        plan = plan_questions(config)
        (runner,) = plan.config.runner_names

        async def draft_one(run: Run, each: _Drafted) -> None:
            skill = each.evals.skill
            model = RunDrafter(
                skill.name, runner, announce=partial(tell, f"Sending {skill.name} and its files to {runner}.")
            )
            existing = [
                case
                for case in each.evals.cases
                if not (self.force and case.location.path == str(each.target))
            ]
            wishes = partial(
                draft_cases, skill, judged=config.judge != "fake", most=self.most, existing=existing
            )
            try:
                each.drafts = await model.draft(run, partial(wishes, files=dict(_texts(each.evals))))
            except DraftFailed as error:
                each.problem = str(error)
            each.author = model.name
            self._is_unpriced |= any(usage.cost_usd is None for usage in model.paid)

        async def workflow(run: Run) -> None:
            await run.each(skills, partial(draft_one, run))

        with self.storing.opened(origin_of("draft", flags=self.agent.given()), self.agent.config) as keeping:
            return execute(plan, keeping, workflow, signals=(), quiet=True)[1]

    def _try(self, skills: Sequence[_Drafted], config: Config, spent: float) -> Report:
        plan = plan_pilot(
            [replace(each.evals, cases=as_cases(each.drafts, each.target)) for each in skills], config
        )
        plan = replace(plan, spent_usd=spent)
        with self.storing.opened(origin_of("pilot", flags=self.agent.given()), self.agent.config) as keeping:
            _, report = execute(plan, keeping, repeat_cases, quiet=True)
        useless = objections(report)
        unfinished = {each.skill_name for each in report.cases if each.errored} | {
            each.skill_name for each in report.not_run
        }
        for each in skills:
            name = each.evals.skill.name
            each.dropped = {
                draft.name: useless[name, draft.name]
                for draft in each.drafts
                if (name, draft.name) in useless
            }
            each.drafts = [draft for draft in each.drafts if draft.name not in each.dropped]
            if name in unfinished:
                each.problem = (
                    "its pilot did not get to its end; with --reuse, a rerun pays only for the rest"
                )
        return report

    def _write(self, each: _Drafted) -> None:
        name = each.evals.skill.name
        for case, why in each.dropped.items():
            tell(f"Dropped {name} :: {case}: {why}")
        if each.problem:
            tell(f"error: {name}: {each.problem}{'' if each.drafts else '; nothing was written'}")
        elif not each.drafts:
            tell(f"{name}: no new case to add")
        if each.drafts:
            each.files = [add_drafts(each.target, each.drafts, replacing=self.force)]
            if self.output and self.output.resolve() != each.target.resolve():
                each.files.append(add_drafts(self.output, each.drafts, replacing=True))
        for file in each.files:
            tell(f"Wrote {counted(len(each.drafts), 'case')} to {file}")


def _skills(paths: Sequence[PathOrName], config: Config) -> list[SkillEvals]:
    """A suite that is unfinished must not stop a draft."""
    try:
        return list(load_suite(paths, config=config).skills)
    except InvalidInput:
        return [_with_cases_if_sound(skill, config) for skill in find_skills(paths, exclude=config.exclude)]


def _with_cases_if_sound(skill: Skill, config: Config) -> SkillEvals:
    try:
        return replace(load_suite([one_skill(skill.folder)], config=config).skills[0], skill=skill)
    except InvalidInput:
        return SkillEvals(skill)


def _texts(evals: SkillEvals) -> Iterator[tuple[str, str]]:
    """The files that an agent would get, and so neither answers nor secrets. Only its references, and what it names, are read."""
    files = [each for each in bundled(evals.skill, evals.sources) if each[0] != "SKILL.md"]
    room = _BUNDLE_CHARS
    for name, path in sorted(files, key=lambda each: each[0] not in evals.skill.body):
        if looks_like_credentials(name) or not (name in evals.skill.body or name.startswith("references/")):
            yield name, "(not shown)"
            continue
        with path.open(encoding="utf-8", errors="replace") as file:
            text = file.read(min(room, _FILE_CHARS))
        text = "(not text)" if "\0" in text else text
        room = max(0, room - len(text))
        yield name, text


def _as_json(each: _Drafted) -> dict[str, object]:
    return {
        "skill_name": each.evals.skill.name,
        "files": [*map(str, each.files)],
        "drafted_by": each.author,
        "cases": [draft.name for draft in each.drafts],
        "dropped": each.dropped,
    }
