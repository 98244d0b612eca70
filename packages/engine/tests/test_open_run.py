"""Properties of any workflow: it keeps to the budget, it can be resumed, and its store scores as it did."""

import tempfile
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path

import trio
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from skilllens_engine import (
    Keeping,
    open_run,
    plan,
    plan_questions,
    plan_regrade,
    repeat_cases,
    stored_report,
)
from skilllens_records import Contrast, Question, TrialId, Usage, Variant
from skilllens_runners import Capabilities, RunnerPlugin, registered
from skilllens_schema import Assertion, Case, Config, SkillEvals, Suite, find_skills
from skilllens_scoring import contrast_verdicts
from skilllens_store import Store

(SKILL,) = find_skills([Path(__file__).parents[3] / "docs/examples/offline"])
FEW = settings(max_examples=15)
REPLIES = st.lists(st.sampled_from(["yes", "no"]), min_size=6, max_size=6)


def suite(cases=3):
    made = (
        Case(name=f"c{n}", prompts=(str(n),), assertions=(Assertion("equals", "yes"),)) for n in range(cases)
    )
    return Suite((SkillEvals(SKILL, tuple(made)),))


@contextmanager
def agent(reply):
    """A runner that bills a dollar for `reply(trial)`. Gives a config for it, and the trials that it ran."""
    ran = []

    class Agent:
        async def converse(self, conversation):
            ran.append(conversation.trial.id)
            conversation.spend(Usage(cost_usd=1))
            conversation.say("assistant", reply(conversation.trial))

    with registered(RunnerPlugin(Capabilities(), lambda _: nullcontext(Agent()))) as name:
        yield partial(Config, default_runner=name), ran


def by_place(replies):
    return lambda trial: replies[2 * int(trial.prompts[0]) + trial.id.repeat_index]


def perform(planned, workflow=repeat_cases, keeping=None):
    async def main():
        async with open_run(planned, keeping=keeping) as run:
            await workflow(run)
        return run.report

    return trio.run(main)


def verdict(report):
    return report.gate, report.cases, [(each.id, each.status, each.scores) for each in report.outcomes]


@FEW
@given(REPLIES, st.integers(1, 6))
def test_resuming_equals_not_stopping_and_pays_for_nothing_twice(replies, ceiling):
    with agent(by_place(replies)) as (config, ran), tempfile.TemporaryDirectory() as folder:
        whole = perform(plan(suite(), config(repeat=2)))
        ran.clear()
        with Store(folder, create=True) as store:
            perform(plan(suite(), config(repeat=2, max_spend_usd=ceiling)), keeping=Keeping(store=store))
            assert len(ran) == ceiling
            resumed = perform(plan(suite(), config(repeat=2)), keeping=Keeping(store=store, resume=True))

    assert verdict(resumed) == verdict(whole)
    assert len(ran) == len(set(ran)) == 6


@FEW
@given(REPLIES)
def test_a_stored_run_scores_as_the_live_one_did(replies):
    with (
        agent(by_place(replies)) as (config, ran),
        tempfile.TemporaryDirectory() as folder,
        Store(folder, create=True) as store,
    ):
        live = perform(plan(suite(), config(repeat=2)), keeping=Keeping(store=store))
        again = plan_regrade(store, live.run_id, suite(), config(repeat=2))
        regraded = perform(again, keeping=Keeping(store=store, reuse=True))

        assert stored_report(store, live.run_id) == live
    assert (verdict(regraded), len(ran)) == (verdict(live), 6)


@FEW
@given(st.integers(0, 9), st.integers(1, 9))
def test_a_workflow_that_only_asks_stops_at_the_ceiling(questions, ceiling):
    answers = []

    async def ask_on(run):
        for number in range(questions):
            question = Question(instructions="Answer.", prompt=str(number), response_schema={})
            answers.append(await run.ask(question, TrialId("s", "c", "r"), "author"))

    with agent(lambda _: "{}") as (config, ran):
        perform(plan_questions(config(max_spend_usd=ceiling)), ask_on)

    assert len(ran) == sum(not each.fault for each in answers) == min(questions, ceiling)


def test_any_two_of_several_variants_can_be_compared():
    with agent(lambda trial: "no" if trial.skill.body == "ruined" else "yes") as (config, _):
        planned = plan(suite(8), config(repeat=3))
        skill = planned.subjects[0].candidate.skill
        others = [
            Variant(name=body, skill=replace(skill, body=body, digest=body)) for body in ("short", "ruined")
        ]
        planned = replace(planned, subjects=tuple(each.beside(*others) for each in planned.subjects))
        report = perform(planned)

    assert (report.gate.passed, report.summary.total, len(report.outcomes)) == (True, 24, 72)
    found = {
        name: contrast_verdicts(
            Contrast(name, "candidate"), report.outcomes, (), planned.config, planned.cases
        )[0].verdict
        for name in ("short", "ruined")
    }
    assert found == {"short": "inconclusive", "ruined": "worse"}
