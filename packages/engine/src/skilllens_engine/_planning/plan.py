"""What a run will do, settled and checked before anything is spent."""

import secrets
import time
from collections import defaultdict
from collections.abc import Collection
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from skilllens_records import Agent, Entry, Question, Role, RunFacts, RunnerSettings, Trial, TrialId
from skilllens_runners import find_runner
from skilllens_runners._internal import scratch_folder, takes_images
from skilllens_schema import Case, Config, Diagnostic, InvalidInput, SkillEvals, Suite, UserError
from skilllens_schema._internal import checked, counted
from skilllens_scoring._internal import can_conclude

from .._baselines.base import Base
from .._baselines.changes import Changes
from .._baselines.git import GitFailed
from .._execution.spend import refuse_unpriced
from . import named_tools
from . import preflight as _preflight
from .agents import (
    agent_settings,
    judge_settings,
    refuse_unread_flags,
    refuse_unread_tables,
    temperature_warnings,
    timeout_of,
)
from .contents import Contents
from .rivals import each_query_once, refuse_lone_skill
from .scripts import with_script_facts
from .selection import Selection, select
from .subjects import Job, Subject, Subjects
from .trust import Trust, trusted

# Every trial is planned, and every outcome kept for the report, in memory.
MAX_TRIALS = 250_000


class Plan(Struct, frozen=True, kw_only=True):
    """A run that is ready to start."""

    config: Config
    subjects: tuple[Subject, ...]
    runners: tuple[RunnerSettings, ...]
    judge: RunnerSettings | None
    """The agent that answers questions. `None` if no judge is set, or no case needs one."""
    user: RunnerSettings | None = None
    """The agent that plays users, if a case has one."""
    author: RunnerSettings | None = None
    """The agent that proposes edits."""
    study: str = ""
    """Set if the workflow makes its trials up as it goes: a name for all that decides them."""
    facts: RunFacts
    warnings: tuple[str, ...]
    spent_usd: float = 0
    """What its ceiling has had to cover already, in earlier runs of one command."""
    replays: dict[TrialId, Entry] | None = None
    """Set for a regrade: the stored recordings, which are all that it scores."""
    contents: Contents = field(default_factory=Contents)
    """A planned trial may lack the content of its large files, which `contents.fill` gives it."""

    @property
    def cases(self) -> dict[tuple[str, str], Case]:
        """By the names of skill and case."""
        return {(each.skill_name, each.case.name): each.case for each in self.subjects}

    @property
    def agents(self) -> tuple[RunnerSettings, ...]:
        """The runners, the judge, and the agent that plays users."""
        return (*self.runners, *filter(None, (self.judge, self.user, self.author)))

    @property
    def shows_images(self) -> bool:
        """Whether the judge can be shown them."""
        if not (self.judge and find_runner(self.judge.plugin).capabilities.reads_model):
            return False
        return (
            takes_images(self.judge.model) if self.config.judge_images is None else self.config.judge_images
        )

    @property
    def spends(self) -> bool:
        """Whether the run may cost money."""
        agents = self.agents if self.subjects or self.study else filter(None, [self.judge])
        return any(find_runner(each.plugin).capabilities.spends for each in agents)

    def first_round(self) -> list[Job]:
        """Every case, as often as it is sure to run. A regrade has only what was stored."""
        jobs = (job for subject in self.subjects for job in subject.jobs(range(subject.repeat)))
        return [job for job in jobs if self.replays is None or job.trial.id in self.replays]

    def question(
        self, question: Question, about: TrialId, role: Role, agent: RunnerSettings | None = None
    ) -> Trial:
        """The trial that puts a question to the judge, to the author, or to another `agent` of the plan's."""
        agent = agent or (role == "author" and self.author) or self.judge
        assert agent, "the plan has no agent to ask"
        hidden = self.subjects[0].candidate.hidden if self.subjects else ()
        return question.put_to(agent, about, role, timeout_of(self.config, agent.name), hidden)


def plan(
    suite: Suite,
    config: Config,
    selection: Selection | None = None,
    flagged: Collection[str] = (),
    config_file: Path | None = None,
    *,
    trust: Trust = None,
) -> Plan:
    """Choose and check the trials. `flagged` holds the config keys that were set by flags.

    With `config.changed`, a setting that was edited in `config_file` is a change of the skills that it bears on.

    Raises `UserError` for whatever would make the run fail or mislead, and for a file's settings that lack `trust`.
    """
    config = trusted(checked(config), trust)
    refuse_unread_tables(config)
    refuse_unread_flags(config, flagged)
    _check_baseline(config)
    if config.rivals == "all" and "rivals" in flagged:
        refuse_lone_skill(suite)
    runners = tuple(agent_settings(config, name) for name in config.runner_names)
    judge = judge_settings(config)
    with scratch_folder() if config.changed or config.baseline_ref else nullcontext(Path()) as scratch:
        bases = {
            revision: Base(revision, suite, config, flagged=flagged, config_file=config_file, scratch=scratch)
            for revision in filter(None, (config.changed, config.baseline_ref))
        }
        changes = {revision: Changes(base, suite, config) for revision, base in bases.items()}
        chosen, facts = _only_changed(suite, changes.get(config.changed))
        skills, facts = select(chosen, selection or Selection(), facts)
        base = bases.get(config.baseline_ref)
        collected = Subjects(config, runners, suite, flagged, base)
        for evals in each_query_once(skills, partial(_is_new, base)):
            collected.add(evals)
        recorded = dict.fromkeys(change for each in changes.values() for change in each.record())
    subjects = tuple(collected.found)
    if selection and selection.among is not None:
        absent = {each.skill.name for each in suite.skills} - {each.skill.name for each in skills}
        config = replace(
            config,
            per_skill_min={name: bar for name, bar in config.per_skill_min.items() if name not in absent},
        )
    _refuse_too_many(subjects, config)
    judged = sum(bool(case.rubrics) for evals in skills for case in evals.cases)
    facts = replace(
        facts,
        skills_without_evals=sum(not each.cases for each in suite.skills),
        baseline_notes=tuple(collected.notes),
        suite_changes=tuple(recorded),
        unreadable=tuple(
            map(str, (*suite.errors, *(each for each in suite.warnings if each.code == "unknown-skill")))
        ),
        agents=tuple(map(_as_agent, runners)),
        judge=_as_agent(judge) if judge and judged else None,
        changed_rivals=tuple(collected.changed_rivals),
    )
    facts = with_script_facts(facts, subjects, config)
    warnings = [*_check(subjects), *_too_small(subjects, config), *collected.baselines.warnings]
    warnings += (warning for each in changes.values() for warning in each.warnings)
    warnings += temperature_warnings(config, judged=bool(judged))
    if judged and not judge and any(find_runner(runner.plugin).capabilities.spends for runner in runners):
        warnings.append(
            f"warning: {counted(judged, 'case has', 'cases have')} a rubric but the judge is {config.judge!r}, which grades "
            "nothing: such cases end as errored; add --judge pydantic-ai"
        )
    if judge and judged and len(config.models) > 1 and not (config.judge_model or judge.product):
        warnings.append(
            f"note: {judge.model} judges every model, itself too; choose another with --judge-model"
        )
    user = next(filter(None, (each.candidate.user_runner for each in subjects)), None)
    if config.max_spend_usd is not None:
        refuse_unpriced("played user", [user] if user else [])
        refuse_unpriced("runner", runners)
        refuse_unpriced("judge", [judge] if judge and judged else [])
    return Plan(
        config=config,
        subjects=subjects,
        runners=runners,
        judge=judge if judged else None,
        user=user,
        facts=facts,
        contents=collected.contents,
        warnings=(*map(str, (*suite.errors, *suite.warnings)), *warnings),
    )


def _as_agent(settings: RunnerSettings) -> Agent:
    return Agent(runner=settings.name, plugin=settings.plugin, model=settings.model)


def _is_new(base: Base | None, evals: SkillEvals) -> bool:
    with suppress(GitFailed, UserError):
        return base is not None and base.earlier(evals) is None
    return False


def _check_baseline(config: Config) -> None:
    if sum(map(bool, (config.baseline, config.baseline_ref, config.baseline_skill_path))) > 1:
        raise UserError("choose one of --baseline, --baseline-ref and --baseline-skill-path")
    if config.fail_fast and config.fail_on_regression:
        raise UserError(
            "--fail-fast cannot go with --fail-on-regression, which needs every trial for its verdict"
        )
    gates = [key for key in config.comparing_keys if key != "repeat"]
    if config.baseline_kind and gates and config.default_runner is None:
        raise UserError(
            "no runner is chosen, and the default, fake, only echoes each task, so this comparison could not tell "
            "a ruined skill from a sound one; add --runner pydantic-ai or another agent, or --runner fake to try the wiring"
        )
    if not config.baseline_kind and (keys := config.comparing_keys):
        flags = {
            "repeat": "--repeat auto",
            "min_delta": "--min-delta",
            "fail_on_regression": "--fail-on-regression",
        }
        raise UserError(
            f"{flags.get(keys[0], keys[0])} needs a baseline; add --baseline-ref REV, --baseline none or --baseline previous"
        )


def _only_changed(suite: Suite, changes: Changes | None) -> tuple[Suite, RunFacts]:
    if changes is None:
        return suite, RunFacts(run_id=new_run_id())
    changed = changes.changed_skills()
    names = {evals.skill.name for evals in changed}
    unchanged = tuple(evals.skill.name for evals in suite.skills if evals.skill.name not in names)
    return replace(suite, skills=tuple(changed)), RunFacts(run_id=new_run_id(), unchanged_skills=unchanged)


def _refuse_too_many(subjects: tuple[Subject, ...], config: Config) -> None:
    most = sum(len(each.arms) * (config.max_repeat if each.adaptive else each.repeat) for each in subjects)
    if most > MAX_TRIALS:
        flag = "--max-repeat" if config.repeat == "auto" else "--repeat"
        raise UserError(
            f"this run may take {most:,} trials, past the limit of {MAX_TRIALS:,}; "
            f"lower {flag}, or split the run by skill or with --tag"
        )


def _too_small(subjects: tuple[Subject, ...], config: Config) -> list[str]:
    """A gate that could not fail, whatever happened, must say so before it is paid for."""
    repeats: dict[tuple[str, str], list[int]] = defaultdict(list)
    for subject in subjects if config.fail_on_regression else ():
        if subject.is_compared:
            repeats[subject.skill_name, subject.candidate.id.runner].append(subject.repeat)
    small = dict.fromkeys(
        skill for (skill, _), counts in repeats.items() if not can_conclude(counts, len(repeats), config)
    )
    fix = "raise --max-repeat" if config.repeat == "auto" else "use --repeat auto"
    return (
        [f"warning: too few trials ever to reach a verdict on {', '.join(small)}; add cases, or {fix}"]
        if small
        else []
    )


def new_run_id() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{secrets.token_hex(3)}"


def _check(subjects: tuple[Subject, ...]) -> list[str]:
    """Raise all problems at once, or return the warnings."""
    errors: list[Diagnostic] = []
    warnings: dict[str, str] = {}
    for subject in subjects:
        trial = subject.candidate
        capabilities = find_runner(trial.runner.plugin).capabilities
        errors += _preflight.problems(subject.case, trial, capabilities)
        for found in named_tools.problems(subject.case, trial, capabilities):
            if found.severity == "error":
                errors.append(found)
            else:
                warnings[str(found)] = str(found)
        if trial.id.skill_name not in warnings and (
            warning := _preflight.unreachable_files(subject.case, trial, capabilities)
        ):
            warnings[trial.id.skill_name] = str(warning)
    if errors:
        raise InvalidInput(dict.fromkeys(errors))
    return list(warnings.values())
