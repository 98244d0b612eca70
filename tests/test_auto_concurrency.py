"""The default concurrency, through the real command."""

import asyncio

import pytest

from support.model import Hang, Say, verdicts

pytestmark = pytest.mark.slow


def cases(count, **more):
    return [
        {"name": f"c{n}", "task": f"Say {n}", "assertions": [{"kind": "contains", "value": "done"}]} | more
        for n in range(count)
    ]


def serve_one_at_a_time(model, seconds):
    turn = asyncio.Lock()

    async def scripted(request):
        async with turn:
            await asyncio.sleep(seconds(request))
        return Say("done")

    model._scripted = scripted


def test_it_widens_while_the_provider_keeps_up_and_results_keep_their_order(project, model):
    project.skill(cases=cases(40))
    model.delay = 1
    assert list(project.report(*model.flags).outcomes) == [f"c{n}" for n in range(40)]
    assert model.peak_in_flight >= 8


def test_at_a_server_that_queues_it_stays_narrow_and_nothing_times_out(project, model):
    project.skill(cases=cases(7))
    # Either of the two long ones fits the timeout, but not behind the other.
    serve_one_at_a_time(model, lambda request: 3 if request.prompt in ("Say 2", "Say 3") else 1)
    result = project.report(*model.flags, "--timeout", 5)
    assert result.code == 0, result.stdout
    assert model.peak_in_flight <= 4


def test_a_verdict_that_timed_out_beside_others_is_asked_for_again_without_a_new_trial(project, model):
    project.skill(cases=cases(8, judge={"rubric": ["It is done"]}))
    kept_waiting = []

    def reply(request):
        if not request.response_schema:
            return Say("done")
        if "Say 5" in request.prompt and not kept_waiting:
            kept_waiting.append(request)
            return Hang()
        return verdicts(request)

    model.script, model.delay = reply, 0.5
    result = project.report(*model.flags, "--judge", "pydantic-ai", "--timeout", 10)
    assert (result.code, len(kept_waiting)) == (0, 1), result.stdout
    assert sum(not request.response_schema for request in model.requests) == 8


def test_a_case_whose_latency_is_checked_runs_alone(project, model):
    project.skill(cases=cases(5, budget={"max_latency_ms": 60_000}))
    model.delay = 1
    assert project.report(*model.flags).code == 0
    assert model.peak_in_flight == 1


def test_it_spends_no_more_than_one_at_a_time_would(project, model):
    project.skill(cases=cases(30))
    model.delay = 0.7
    each = project.report(*model.flags, "--case", "=c0").outcomes["c0"]["cost_usd"]
    model.requests.clear()
    project.report(*model.flags, "--max-spend", f"{11.5 * each:.10f}")
    assert len(model.requests) == 12
    assert model.peak_in_flight > 1


def test_cheap_cases_do_not_widen_it_for_dear_ones_near_the_ceiling(project, model):
    dear = [each | {"name": f"dear-{each['name']}", "task": "word " * 20_000} for each in cases(8)]
    project.skill(cases=cases(12) + dear)
    model.script, model.delay = (lambda request: Say("done", input_tokens=len(request.text) // 5)), 0.5
    project.report(*model.flags, "--max-spend", 0.001)
    assert sum(len(each.prompt) > 1_000 for each in model.requests) == 1


def test_a_run_that_the_store_serves_loads_no_model_library(project, model):
    project.skill(cases=cases(2))
    flags, env = (*model.flags, "--reuse"), {"PYTHONPROFILEIMPORTTIME": 1}
    fresh, stored = (project.start("run", *flags, env=env).communicate()[1] for _ in range(2))
    assert ("pydantic_ai.direct" in fresh, "| pydantic_ai" in stored, "openai" in stored) == (
        True,
        False,
        False,
    )
    assert len(model.requests) == 2
