"""The spend ceiling, through the real command."""

import pytest

from support.model import Say, verdicts

PRICES = {"openai:gpt-6-luna": {"input": 0.15, "output": 0.6}}
FIFTEEN_CENTS = Say("done", input_tokens=1_000_000, output_tokens=0)
CASES = [
    {"name": str(n), "task": "t", "assertions": [{"kind": "contains", "value": "done"}]} for n in range(5)
]


@pytest.fixture(autouse=True)
def _priced(project):
    project.config(prices=PRICES)


def test_no_trial_starts_once_the_ceiling_is_reached(project, model):
    model.script = [FIFTEEN_CENTS]
    project.skill(cases=CASES)
    result = project.report(*model.flags, "--max-spend", 0.45, "--infra-exit-code", 3)
    summary = result.json["summary"]
    assert (result.code, len(model.requests), summary["pass_rate"], summary["not_run"]) == (3, 3, 1, 2)
    assert [each["case_name"] for each in result.json["not_run"]] == ["3", "4"]
    assert result.json["spend_ceiling"]["spent_usd"] == pytest.approx(0.45)


def test_the_judge_and_the_baseline_count(project, model):
    def script(request):
        step = verdicts(request) if request.response_schema else Say("done")
        step.input_tokens = 1_000_000
        return step

    model.script = script
    project.skill(cases=[case | {"judge": {"rubric": ["Is done"]}} for case in CASES])
    result = project.report(*model.flags, "--judge", "pydantic-ai", "--baseline", "none", "--max-spend", 0.5)
    assert (result.code, len(model.requests), len(result.json["not_run"])) == (1, 4, 8)


def test_a_model_without_a_price_is_refused_before_it_is_paid(project, model):
    project.skill(cases=CASES)
    result = project.run("run", *model.flags, "--model", "openai:home-made", "--max-spend", 1)
    assert (result.code, model.requests) == (2, [])
    assert "no price for openai:home-made" in result.stderr


def test_spend_that_turns_out_unpriced_stops_the_run_and_fails_it(project, model):
    model.script = [Say("done", model="home-made")]
    project.config()
    project.skill(cases=CASES)
    result = project.report(*model.flags, "--max-spend", 1)
    assert (result.code, len(model.requests)) == (1, 1)
    assert "home-made" in result.json["spend_ceiling"]["unpriced"]
