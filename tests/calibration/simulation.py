"""A run against an agent with known pass rates, through the real planner, scoring and gate."""

import random
import subprocess
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import fmean

import trio
from msgspec.structs import replace

from skilllens_engine import plan, repeat_cases
from skilllens_records import Recording, Session
from skilllens_schema import Config, load_suite
from skilllens_scoring import build_report, score

CASES = 10
SUBJECT = "s00"


@dataclass(frozen=True)
class Scenario:
    """One skill has the rates `before` and `after`. Any others stay at `before`'s last."""

    skills: int
    repeat: int | str
    before: tuple[float, ...]
    after: tuple[float, ...]
    setting: str = ""
    """Empty for one model against no skill; or `rivals`, or `three models`."""

    @property
    def true_delta(self):
        return fmean(self.after) - fmean(self.before)

    def covers(self, verdict):
        """Whether the interval holds the truth of what it says that it is about."""
        truth = self.true_delta
        if verdict.interval == "deciding case":
            case = int(verdict.decided_by)
            truth = self.after[case] - self.before[case] if verdict.skill_name == SUBJECT else 0
        return verdict.interval is not None and verdict.low <= truth <= verdict.high

    def rate(self, id):
        if id.skill_name != SUBJECT:
            return self.before[-1]
        return (self.after if id.arm == "candidate" else self.before)[int(id.case_name)]


@dataclass(frozen=True)
class Result:
    gate_failed: bool
    caught: bool
    no_gain: bool
    trials_per_skill: float
    covered: float
    """The share of intervals that hold the truth: of every skill, or of the one that changed."""


@cache
def planned(skills, repeat, setting=""):
    mode = "offered" if setting == "rivals" else "loaded"
    cases = "".join(
        f"- {{name: '{n}', task: t, mode: {mode}, assertions: [{{kind: equals, value: good}}]}}\n"
        for n in range(CASES)
    )
    config = Config(default_runner="fake", baseline="none", repeat=repeat, fail_on_regression=True)
    with tempfile.TemporaryDirectory() as folder:
        for number in range(skills):
            (skill := Path(folder, f"s{number:02}")).mkdir()
            (skill / "SKILL.md").write_text("Be good.")
            (skill / "a.eval.yaml").write_text(f"cases:\n{cases}")
        if setting == "three models":
            config = replace(config, default_runner="pydantic-ai", model=("openai:a", "openai:b", "openai:c"))
        elif setting == "rivals":
            config = replace(config, baseline="", baseline_ref="HEAD", changed="HEAD", rivals="all")
            _edit_one_description(folder)
        return plan(load_suite([folder]), config)


def _edit_one_description(folder):
    """Every other skill is then compared too, beside the old description and beside the new."""
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for words in (["init"], ["add", "."], [*identity, "commit", "--message", "Start"]):
        subprocess.run(["git", *words], cwd=folder, check=True, capture_output=True)
    Path(folder, SUBJECT, "SKILL.md").write_text("---\ndescription: Another.\n---\nBe good.")


_SCORED = {}


async def outcome_of(job, output):
    """Scoring is a function of the reply, so each of a trial's two replies is scored once."""
    if (key := (job.trial.id, output)) not in _SCORED:
        _SCORED[key] = await score(
            job.case, job.trial.id, Recording(sessions=(Session(output=output),)), None
        )
    return _SCORED[key]


class SimulatedRun:
    """What the workflow needs of an open run, with dice for an agent and no store."""

    not_run, why_stopped = (), ""

    def __init__(self, scenario, dice):
        self.plan, self.outcomes = planned(scenario.skills, scenario.repeat, scenario.setting), []
        self._scenario, self._dice = scenario, dice

    async def trials(self, jobs):
        for job in jobs:
            is_good = self._dice.random() < self._scenario.rate(job.trial.id)
            self.outcomes.append(await outcome_of(job, "good" if is_good else "bad"))


async def one_run(scenario, dice):
    run = SimulatedRun(scenario, dice)
    await repeat_cases(run)
    report = build_report(run.outcomes, run.plan.facts, run.plan.config, run.plan.cases)
    of_interest = report.verdicts[:1] if scenario.true_delta else report.verdicts
    return Result(
        gate_failed=not report.gate.passed,
        caught=report.verdicts[0].verdict == "worse",
        no_gain=report.verdicts[0].no_gain,
        trials_per_skill=fmean(verdict.trials for verdict in of_interest),
        covered=fmean(map(scenario.covers, of_interest)),
    )


def simulate(scenario, runs):
    async def all_runs():
        dice = random.Random(repr(scenario))
        return [await one_run(scenario, dice) for _ in range(runs)]

    return trio.run(all_runs)
