"""What a run will do, settled and checked before anything is spent."""

import secrets
import time
from collections.abc import Collection

from msgspec import Struct
from msgspec.structs import replace

from skilllens_records import Entry, RunFacts, RunnerSettings, TrialId
from skilllens_runners import find_runner
from skilllens_schema import Case, Config, Diagnostic, InvalidInput, Suite, UserError

from . import _preflight
from ._scripts import with_script_facts
from ._selection import Selection, select
from ._settings import agent_settings, capabilities_of, judge_settings, refuse_unread_flags
from ._spend import refuse_unpriced
from ._subjects import Subject, Subjects


class Plan(Struct, frozen=True, kw_only=True):
    """A run that is ready to start."""

    config: Config
    subjects: tuple[Subject, ...]
    runners: tuple[RunnerSettings, ...]
    judge: RunnerSettings | None
    """`None` if no judge is set, or no case needs one."""
    facts: RunFacts
    warnings: tuple[str, ...]
    replays: dict[TrialId, Entry] | None = None
    """Set for a regrade: the stored recordings, which are all that it scores."""

    @property
    def cases(self) -> dict[tuple[str, str], Case]:
        """By the names of skill and case."""
        return {(each.arms[0].id.skill_name, each.case.name): each.case for each in self.subjects}

    @property
    def agents(self) -> tuple[RunnerSettings, ...]:
        """The runners and the judge."""
        return (*self.runners, self.judge) if self.judge else self.runners

    @property
    def spends(self) -> bool:
        """Whether the run may cost money."""
        return bool(self.subjects) and any(
            find_runner(each.plugin).capabilities.spends for each in self.agents
        )


def plan(
    suite: Suite, config: Config, selection: Selection | None = None, flagged: Collection[str] = ()
) -> Plan:
    """Choose and check the trials. `flagged` holds the config keys that were set by flags.

    Raises `UserError` for whatever would make the run fail or mislead.
    """
    refuse_unread_flags(config, flagged)
    for name in config.runners:
        if not capabilities_of(config, name).is_product:
            raise UserError(f"[runners.{name}] is not read: {name} is not an agent product")
    if config.min_delta is not None and not config.baseline:
        raise UserError("--min-delta needs a baseline; add --baseline none or --baseline previous")
    runners = tuple(agent_settings(config, name) for name in config.runner_names)
    judge = judge_settings(config)
    skills, facts = select(suite, selection or Selection(), RunFacts(run_id=_new_run_id()))
    collected = Subjects(config, runners, suite, flagged)
    for evals in skills:
        collected.add(evals)
    subjects = tuple(collected.found)
    facts = with_script_facts(replace(facts, baseline_notes=tuple(collected.notes)), subjects, config)
    warnings = _check(subjects)
    judged = sum(case.judge is not None for evals in skills for case in evals.cases)
    if judged and not judge and any(find_runner(runner.plugin).capabilities.spends for runner in runners):
        warnings.append(
            f"warning: {judged} case(s) have a rubric but the judge is {config.judge!r}, which grades "
            "nothing: they will be paid for and end as errored; add --judge pydantic-ai"
        )
    if config.max_spend_usd is not None:
        refuse_unpriced("runner", runners)
        refuse_unpriced("judge", [judge] if judge and judged else [])
    return Plan(
        config=config,
        subjects=subjects,
        runners=runners,
        judge=judge if judged else None,
        facts=facts,
        warnings=(*map(str, suite.warnings), *warnings),
    )


def _new_run_id() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{secrets.token_hex(3)}"


def _check(subjects: tuple[Subject, ...]) -> list[str]:
    """Raise all problems at once, or return the warnings, one a skill."""
    errors: list[Diagnostic] = []
    warnings: dict[str, str] = {}
    for subject in subjects:
        trial = subject.arms[0]
        capabilities = find_runner(trial.runner.plugin).capabilities
        errors += _preflight.problems(subject.case, trial, capabilities)
        if trial.id.skill_name not in warnings and (
            warning := _preflight.unreachable_files(subject.case, trial, capabilities)
        ):
            warnings[trial.id.skill_name] = str(warning)
    if errors:
        raise InvalidInput(dict.fromkeys(errors))
    return list(warnings.values())
