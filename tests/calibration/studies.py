"""`ablate` and `optimize` against an agent with known pass rates, through their real plans and workflows."""

import json
import random
import tempfile
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean

import trio
from msgspec.structs import replace

from skilllens_engine import ablate, optimize, plan_ablation, plan_optimization
from skilllens_records import Outcome, Recording, Session
from skilllens_schema import Config, load_suite

CONFIG = Config(default_runner="pydantic-ai")
PARTS, PROPOSALS = 10, 8


class SimulatedRun:
    """Dice for an agent, whose chance on a case is `rate(number, body)`, and a proposer that counts its edits."""

    not_run, why_stopped = (), ""

    def __init__(self, plan, rate, dice):
        self.plan, self.outcomes, self._rate, self._dice, self._edits = plan, [], rate, dice, 0

    async def trials(self, jobs):
        ended = [self._outcome(job.trial) for job in jobs]
        self.outcomes += ended
        return ended

    def _outcome(self, trial):
        id, is_good = trial.id, self._dice.random() < self._rate(int(trial.id.case_name), trial.skill.body)
        names = {"skill_name": id.skill_name, "case_name": id.case_name, "runner": id.runner}
        return Outcome(
            **names, arm=id.arm, repeat_index=id.repeat_index, status="passed" if is_good else "failed"
        )

    async def ask(self, *_):
        self._edits += 1
        return Recording(sessions=(Session(output=json.dumps({"text": f"Edit-{self._edits}."})),))

    def conclude(self, facts):
        self.plan = replace(self.plan, facts=facts)


@contextmanager
def suite_of(cases):
    with tempfile.TemporaryDirectory() as folder:
        (skill := Path(folder, "s")).mkdir()
        body = "".join(f"# Part-{number}.\n\nText.\n\n" for number in range(PARTS))
        (skill / "SKILL.md").write_text(f"---\nname: s\ndescription: Does it.\n---\n{body}")
        entries = (
            f"- {{name: '{n}', task: t{n}, assertions: [{{kind: equals, value: good}}]}}\n"
            for n in range(cases)
        )
        (skill / "a.eval.yaml").write_text("cases:\n" + "".join(entries))
        yield load_suite([skill])


def hardness(case):
    """Cases differ, by up to 15 points either way."""
    return (case % 7 - 3) * 0.05


def ablations(worth, runs):
    """Part 0 adds `worth`, around the pass rate of one half at which it is hardest to see."""

    def rate(case, body):
        return 0.5 + hardness(case) + worth * (("Part-0." in body) - 0.5)

    async def one(design):
        await ablate(run := SimulatedRun(design.plan, rate, dice), design)
        return run.plan.facts.ablation

    dice = random.Random(f"ablate {worth}")
    with suite_of(20) as suite:
        design = plan_ablation(suite, "s", CONFIG)
        found = [trio.run(one, replace(design, seed=seed)) for seed in range(runs)]
    false = fmean(any(part.finding != "not shown" for part in each.parts[bool(worth) :]) for each in found)
    truth = (
        f"`ablate`: one part of ten is worth {worth * 100:.0f} points"
        if worth
        else "`ablate`: no part matters"
    )
    trials = f"{max(each.trials for each in found)} at most"
    yield truth, "any false finding", false, "at most", 0.05, runs, trials
    if worth:
        yield (
            truth,
            "it is found",
            fmean(each.parts[0].finding == "needed" for each in found),
            "at least",
            0.9,
            runs,
            trials,
        )
        yield (
            truth,
            "its interval covers",
            fmean(each.parts[0].low <= worth <= each.parts[0].high for each in found),
            "at least",
            0.95,
            runs,
            trials,
        )


def optimizations(gain, runs):
    """One of the eight edits, at a random turn, adds `gain` to a pass rate of one half. No other changes anything."""

    async def one(design, good):
        def rate(case, body):
            return 0.5 + hardness(case) + gain * (body == f"Edit-{good}.")

        await optimize(run := SimulatedRun(design.plan, rate, dice), design)
        return run.plan.facts.optimization, f"proposal {good}"

    dice = random.Random(f"optimize {gain}")
    with suite_of(30) as suite:
        design = plan_optimization(suite, "s", CONFIG)
        found = [trio.run(one, design, dice.randint(1, PROPOSALS)) for _ in range(runs)]
    trials = f"{fmean(each.trials for each, _ in found):.0f}"
    if gain:
        confirmed = fmean(each.verdict == "better" and each.winner == good for each, good in found)
        yield (
            f"`optimize`: one edit of eight adds {gain * 100:.0f} points",
            "it wins and is confirmed",
            confirmed,
            "at least",
            0.8,
            runs,
            trials,
        )
        return
    truth = "`optimize`: no edit is better"
    yield (
        truth,
        "says `better`",
        fmean(each.verdict == "better" for each, _ in found),
        "at most",
        0.05,
        runs,
        trials,
    )
    bias = abs(fmean(each.delta for each, _ in found if each.delta is not None))
    yield truth, "the mean reported gain is off zero by", bias, "at most", 0.02, runs, trials


STUDIES = [(ablations, 0.0), (ablations, 0.3), (optimizations, 0.0), (optimizations, 0.25)]
RUNS = 600


def lines(study):
    simulate, effect = study
    return [
        f"| {truth} | {what} | {share:.1%} | {side} {bar:.0%} | {runs} | {trials} | "
        f"{'met' if (share <= bar if side == 'at most' else share >= bar) else 'MISSED'} |"
        for truth, what, share, side, bar, runs, trials in simulate(effect, RUNS)
    ]
