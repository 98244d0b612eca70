"""`run --watch`."""

import json
import signal

import pytest

from support.model import Hang, Say
from support.watching import wait_for

pytestmark = pytest.mark.slow


def cases(*values):
    return [
        {"name": f"c{n}", "task": f"task {n}", "assertions": [{"kind": "contains", "value": each}]}
        for n, each in enumerate(values)
    ]


class Watching:
    def __init__(self, project, model, *flags):
        self._log, self._model, self._read = project.tmp / "log", model, 0
        with self._log.open("w") as log:
            self.process = project.start("run", "--watch", *model.flags, *flags, stdout=log, stderr=log)

    def round(self, ending="Ctrl-C ends it."):
        """What it printed, and the requests that it sent, since the last one."""
        wait_for(lambda: ending in self._log.read_text()[self._read :] or self.process.poll() is not None)
        text, sent = self._log.read_text()[self._read :], list(self._model.requests)
        self._read += len(text)
        self._model.requests.clear()
        return text, sent


def test_each_save_costs_only_what_it_can_affect_and_ctrl_c_loses_nothing(project, model):
    project.skill("a", cases("Hi", "absent")), project.skill("b", cases("Hi"))
    model.script = [Say("Hi")]
    watch = Watching(project, model)
    assert len(watch.round()[1]) == 3

    project.skill("b", body="Edited.")
    assert "these still fail: a :: c1" in watch.round()[0]

    project.skill("a", body="Edited.")
    text, sent = watch.round()
    assert [each.prompt for each in sent] == ["task 1", "task 0"] and "b :: " not in text

    project.skill("a", cases("Hi", "H"), body="Edited.")
    text, sent = watch.round()
    assert not sent and "[PASS] a :: c1" in text and "c0" not in text and "spent so far" in text

    project.write("skills/a/evals/a.eval.yaml", "cases: [")
    text, sent = watch.round()
    assert not sent and "a.eval.yaml:" in text and "not valid YAML" in text
    project.skill("a", cases("Hi", "H"), body="Edited.")
    assert not watch.round()[1]

    model.script = lambda request: Say("Hi") if request.prompt == "task 0" else Hang()
    project.skill("a", body="Again.")
    wait_for(lambda: len(model.requests) == 2)
    watch.process.send_signal(signal.SIGINT)
    assert watch.process.wait(30) == 130
    model.requests.clear()
    model.script = [Say("Hi")]
    assert project.run("run", *model.flags, "--reuse").code == 0
    assert [each.prompt for each in model.requests] == ["task 1"]


def test_the_ceiling_is_over_the_whole_watch(project, model):
    project.skill(cases=cases("Hi"))
    model.script = [Say("Hi")]
    one = json.loads(project.run("run", *model.flags, "--json", "--no-store").stdout)["summary"][
        "total_cost_usd"
    ]
    watch = Watching(project, model, "--max-spend", f"{1.5 * one:.9f}")
    watch.round()
    project.skill(body="Edited.")
    assert watch.process.wait(60) == 1 and "ended at --max-spend" in watch.round()[0]
