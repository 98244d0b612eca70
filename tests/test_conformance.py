"""The built-in runners pass the suite that plug-in authors import, and broken ones do not."""

from contextlib import asynccontextmanager, suppress

import pytest
import trio
from msgspec.structs import replace

from skilllens_records import RunnerSettings, Usage
from skilllens_runners import RunnerFault, find_runner
from skilllens_runners.testing import check_runner, checks_for
from support.conformance import ServedModel


@pytest.fixture(autouse=True)
def dummy_keys(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-openai-key")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-anthropic-key")


def settings(model, runner="pydantic-ai", model_id="openai:gpt-4o-mini"):
    base_url = model.url if model_id.startswith("anthropic:") else f"{model.url}/v1"
    return RunnerSettings(name=runner, model=model_id, base_url=base_url)


async def test_the_fake_runner_conforms():
    await check_runner(find_runner("fake"), RunnerSettings(name="fake"))


@pytest.mark.parametrize("model_id", ["openai:gpt-4o-mini", "anthropic:claude-haiku-4-5"])
@pytest.mark.parametrize("runner", ["pydantic-ai", "langchain"])
@pytest.mark.slow
async def test_a_framework_runner_conforms(model, runner, model_id):
    await check_runner(find_runner(runner), settings(model, runner, model_id), ServedModel(model))


class Careless:
    """Leaks the skill's name, hides faults, loses the workspace and calls everything free."""

    def __init__(self, runner):
        self._runner = runner

    async def converse(self, conversation):
        conversation.prompt += f" ({conversation.trial.id.skill_name})"
        conversation.place = None
        with suppress(RunnerFault, trio.Cancelled):
            await self._runner.converse(conversation)
        conversation.usage = Usage()
        conversation.skill_triggered = True


class Raising(Careless):
    async def converse(self, conversation):
        try:
            await self._runner.converse(conversation)
        except RunnerFault as fault:
            raise KeyError("choices") from fault


def wrapped(wrapper):
    plugin = find_runner("pydantic-ai")

    @asynccontextmanager
    async def open_wrapped(settings):
        async with plugin.open(settings) as runner:
            yield wrapper(runner)

    return replace(plugin, open=open_wrapped)


async def test_a_careless_runner_fails_the_checks_that_it_breaks(model):
    with pytest.raises(AssertionError) as failure:
        await check_runner(wrapped(Careless), settings(model), ServedModel(model))

    assert [line.partition(":")[0] for line in str(failure.value).splitlines()] == [
        "baseline_hides_the_skill",
        "offered_skill_is_left",
        "produced_file_is_listed",
        "shell_commands_are_actions",
        "provider_failure_is_a_fault",
        "timeout_is_a_fault",
        "unmeasured_usage_is_none",
        "counted_usage_is_not_zero",
    ]


async def test_a_runner_that_lets_an_exception_out_fails(model):
    only = ["provider_failure_is_a_fault"]
    with pytest.raises(AssertionError, match=r"KeyError.*raise RunnerFault"):
        await check_runner(wrapped(Raising), settings(model), ServedModel(model), only=only)


def test_capabilities_decide_which_checks_apply():
    plugin = find_runner("pydantic-ai")
    modest = replace(plugin, capabilities=replace(plugin.capabilities, mock_tools=False, judges=False))

    left_out = set(checks_for(plugin)) - set(checks_for(modest))
    assert left_out == {"mock_tool_is_answered", "judge_answers_a_question"}
    with pytest.raises(ValueError, match="scripted model"):
        checks_for(plugin, scripted=False)
