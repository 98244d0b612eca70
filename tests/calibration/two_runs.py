"""False alarms of `runs compare`, between stored runs of an agent that has not changed."""

import random
import tempfile
from contextlib import nullcontext
from pathlib import Path
from statistics import fmean

import trio

from skilllens_engine import Keeping, compare_runs, plan, run
from skilllens_runners import Capabilities, RunnerPlugin, registered
from skilllens_schema import Config, load_suite
from skilllens_store import Store

from .simulation import CASES


class Dice:
    def __init__(self, rate):
        self._rate, self._dice = rate, random.Random(rate)

    async def converse(self, conversation):
        conversation.say("assistant", "good" if self._dice.random() < self._rate else "bad")


def false_alarms(rate, pairs):
    """The share of pairs of runs, each of one skill at three repeats, whose comparison fails the gate."""
    agent = Dice(rate)
    plugin = RunnerPlugin(Capabilities(spends=False), lambda _: nullcontext(agent), name="dice")
    cases = (
        f"- {{name: '{n}', task: t, assertions: [{{kind: equals, value: good}}]}}\n" for n in range(CASES)
    )
    with tempfile.TemporaryDirectory() as folder, registered(plugin) as name:
        (skill := Path(folder, "skill")).mkdir()
        (skill / "SKILL.md").write_text("Be good.")
        (skill / "a.eval.yaml").write_text("".join(["cases:\n", *cases]))
        suite, config = load_suite([skill]), Config(default_runner=name, repeat=3, concurrency=1)

        async def is_alarm(store):
            old, new = [
                (await run(plan(suite, config), keeping=Keeping(store=store))).run_id for _ in range(2)
            ]
            return not compare_runs(store, old, new).report.gate.passed

        with Store(Path(folder, "store"), create=True) as store:
            return fmean(trio.run(is_alarm, store) for _ in range(pairs))
