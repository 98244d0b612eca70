"""Can a suite's checks fail, and can they pass? Agents that cost nothing play each case."""

import hashlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any
from weakref import WeakKeyDictionary

from msgspec.structs import replace

from skilllens_records import AuditFinding, Outcome, SuiteAudit, Trial
from skilllens_runners import Capabilities, Conversation, RunnerFault, RunnerPlugin, registered
from skilllens_runners._internal import Place, open_shell
from skilllens_sandbox import Refused
from skilllens_schema import Assertion, Case, Config, Solution, Suite, UserError
from skilllens_schema._internal import listing
from skilllens_scoring._internal import case_results

from .._execution.run import Run
from .._planning.agents import judge_settings
from .._planning.plan import Plan, plan
from .._planning.selection import Selection
from .._planning.subjects import Job, Subject
from .._planning.trust import Trust
from .restraint import asks_only_for_restraint

_ABOUT_CALLS = ("tool-used", "tool-order", "did", "in-order", "skill-used")
_NAMES = {"idle": "an agent that does nothing", "echo": "an agent that only repeats the task"}


class SuiteAuditor:
    """Plans the audit, and is its runner. The solutions reach that through this object, and never through a trial."""

    def __init__(
        self, suite: Suite, config: Config, selection: Selection, flagged: Collection[str], trust: Trust
    ) -> None:
        self._written = {(each.skill.name, case.name): case for each in suite.skills for case in each.cases}
        self._can_judge, self._can_run = judge_settings(config) is not None, config.allow_scripts
        self._sessions = WeakKeyDictionary[Any, int]()
        """How many each place has seen."""
        skills = (replace(each, cases=tuple(map(self._playable, each.cases))) for each in suite.skills)
        # The judge's model, and its server, may be the agent's.
        config = replace(
            config.without_baseline(),
            default_runner="audit",
            model=config.models[0],
            repeat=1,
            scheduler="",
            rivals="none",
        )
        planned = plan(replace(suite, skills=tuple(skills)), config, selection, flagged, trust=trust)
        if not planned.subjects:
            raise UserError("there is no case to audit")
        subjects = tuple(replace(each, repeat=2 + bool(each.case.solution)) for each in planned.subjects)
        self.plan: Plan = replace(
            planned, subjects=subjects, study="audit", facts=replace(planned.facts, only_measures=True)
        )

    def _playable(self, case: Case) -> Case:
        """Without what cannot be had here, and without what only a real agent would use."""
        case = replace(case, user=None, shell=False, hosts=(), skills=(), rivals=False, xfail="")
        case = replace(
            case, requires=case.requires if self._can_run and case.solution and case.solution.run else None
        )
        if not self._can_judge:
            case = replace(case, judge=None, turns=tuple(replace(turn, judge=None) for turn in case.turns))
        return case if self._can_run else replace(case, scripts=(), setup="", environment=None)

    async def converse(self, conversation: Conversation) -> None:
        id = conversation.trial.id
        solution = (
            self._written[id.skill_name, id.case_name].solution if id.arm.startswith("solution") else None
        )
        conversation.skill_triggered = False if conversation.trial.mode == "offered" else None
        conversation.say("user", prompt := conversation.prompt)
        if solution and (place := conversation.place):
            self._sessions[place] = self._sessions.get(place, 0) + 1
            await _carry_out(solution, self._sessions[place] - 1, place, conversation.trial)
        while True:
            conversation.say("assistant", solution.reply if solution else prompt * (id.arm == "echo"))
            if (following := await conversation.next_prompt()) is None:
                return
            prompt = following

    async def audit(self, run: Run) -> None:
        """The findings go into the run's report."""
        subjects = [each for each in run.plan.subjects if not self._written[each.key[:2]].problem]
        jobs = [job for each in subjects for job in self._jobs(each)]
        ended = {each.id: each for each in await run.trials(jobs)}
        found: dict[tuple[str, ...], AuditFinding] = {}
        for job in jobs:
            if finding := self._finding(job, ended.get(job.trial.id)):
                # What an idle agent passes, an echo mostly does too.
                found.setdefault(
                    (finding.skill_name, finding.case_name, finding.code.replace("echo", "idle")), finding
                )
        unplayed = [
            _finding(each.skill_name, each.case, "unchecked", why)
            for each in self.plan.subjects
            if (why := self._why_unplayed(each))
        ]
        is_open = ("unchecked", "errored")
        audit = SuiteAudit(
            cases=len(self.plan.subjects),
            with_solution=sum(bool(each.case.solution) for each in self.plan.subjects),
            findings=tuple(each for each in found.values() if each.code not in is_open),
            undecided=(*(each for each in found.values() if each.code in is_open), *unplayed),
        )
        run.conclude(replace(run.plan.facts, audit=audit))

    def _why_unplayed(self, subject: Subject) -> str:
        written = self._written[subject.key[:2]]
        if (
            written.solution
            and not self._can_run
            and (written.solution.run or written.setup or written.environment)
        ):
            return "its solution was not played: that needs --allow-scripts"
        return written.problem

    def _jobs(self, subject: Subject) -> Iterator[Job]:
        def job(arm: str, case: Case) -> Job:
            return Job(case, replace(subject.candidate, id=replace(subject.candidate.id, arm=arm)))

        case = subject.case
        if not asks_only_for_restraint(self._written[subject.key[:2]]):
            yield from (job(arm, case) for arm in _NAMES)
        if case.solution and not self._why_unplayed(subject):
            # A solution is a result, so it is not held to how an agent would get there. Its name tells one from another.
            results = tuple(each for each in case.assertions if not _is_about_calls(each))
            arm = f"solution-{hashlib.sha256(repr(case.solution).encode()).hexdigest()[:8]}"
            yield job(arm, replace(case, trajectory=None, turns=(), assertions=results))

    def _finding(self, job: Job, outcome: Outcome | None) -> AuditFinding | None:
        skill, arm = job.trial.id.skill_name, job.trial.id.arm
        written = self._written[skill, job.case.name]
        if outcome is None or outcome.status == "errored":
            return _finding(
                skill, written, "errored", _causes(outcome) if outcome else "the audit was stopped before it"
            )
        (result,) = case_results([replace(outcome, arm="candidate")], {(skill, written.name): job.case})
        wants = {
            "--judge": written.rubrics and not self._can_judge,
            "--allow-scripts": written.runs_commands and not self._can_run,
        }
        missing = " and ".join(flag for flag, is_missing in wants.items() if is_missing)
        if arm not in _NAMES:
            if result.status == "passed":
                return (
                    _finding(
                        skill,
                        written,
                        "unchecked",
                        f"its solution meets the checks that ran; the rest need {missing}",
                    )
                    if missing
                    else None
                )
            is_sure = not (missing and written.pass_rule == "weighted")
            return _finding(
                skill,
                written,
                "solution-fails" if is_sure else "unchecked",
                f"its own solution fails: {_causes(outcome)}",
            )
        if (written.setup or written.environment) and not self._can_run:
            return _finding(skill, written, "unchecked", "its `setup` or container needs --allow-scripts")
        if result.status != "passed":
            return None
        if missing:
            return _finding(
                skill, written, "unchecked", f"only checks that need {missing} could fail {_NAMES[arm]}"
            )
        return _finding(skill, written, f"{arm}-passes", f"{_NAMES[arm]} passes it")


@contextmanager
def auditing_suite(
    suite: Suite,
    config: Config,
    selection: Selection | None = None,
    flagged: Collection[str] = (),
    *,
    trust: Trust = None,
) -> Iterator[SuiteAuditor]:
    """Open a run of its `plan` inside the block, and give that to its `audit`."""
    auditors: list[SuiteAuditor] = []
    free = Capabilities(spends=False, judges=False, continues=True, gives_shell=True, own_tools=True)
    with registered(RunnerPlugin(free, lambda _: nullcontext(auditors[0]), name="audit")):
        auditors.append(SuiteAuditor(suite, config, selection or Selection(), flagged, trust))
        yield auditors[0]


async def _carry_out(solution: Solution, session: int, place: Place, trial: Trial) -> None:
    await place.hold_still()
    try:
        for file in () if session else solution.files:
            place.workspace.write(file.path, file.content, executable=file.executable)
    except Refused as refusal:
        raise RunnerFault(f"the solution's files cannot be written: {refusal}") from refusal
    for text in filter(None, (solution.run, *solution.later)[session : session + 1]):
        async with open_shell(place, trial, trial.skill.files if trial.skill else ()) as shell:
            done = await shell.run(text)
        if done.exit_code != 0:
            said = done.stderr.decode(errors="replace").strip()[-300:]
            raise RunnerFault(f"the solution's `run` {'timed out' if done.timed_out else 'failed'}: {said}")


def _is_about_calls(assertion: Assertion) -> bool:
    return assertion.kind in _ABOUT_CALLS or any(
        map(_is_about_calls, assertion.options.get("assertions", ()))
    )


def _causes(outcome: Outcome) -> str:
    undecided = [score.detail for score in outcome.scores if score.errored]
    missed = [
        f"{check.text} {check.evidence}".strip()
        for score in outcome.scores
        for check in score.checks
        if not check.passed
    ]
    return outcome.error or listing(undecided or missed)


def _finding(skill_name: str, case: Case, code: Any, message: str) -> AuditFinding:
    place = f"{case.location.path}:{case.location.line}"
    return AuditFinding(skill_name=skill_name, case_name=case.name, code=code, message=message, place=place)
