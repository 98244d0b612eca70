"""What a recording says of a conversation: its turns, its actions and the skills that were chosen."""

from collections import Counter

import pytest
from msgspec.structs import replace

from skilllens_records import RunnerSettings, ToolCall, Trial, TrialId
from skilllens_runners import find_runner, record
from skilllens_runners._actions import with_action
from skilllens_runners.testing._bench import SKILL
from support.model import Call, Say

RIVALS = tuple(replace(SKILL, name=name, tool_name=name) for name in ("alder", "birch"))


def trial(runner, **fields):
    return Trial(
        id=TrialId(SKILL.name, "c", runner.name), runner=runner, prompts=("one",), skill=SKILL, **fields
    )


@pytest.fixture
def settings(model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key")
    return RunnerSettings(name="pydantic-ai", model="openai:gpt-4o-mini", base_url=f"{model.url}/v1")


async def test_events_have_turns_ids_and_usage(model, settings):
    steps = iter([Call("birch"), Say("first", input_tokens=200), Say("second", input_tokens=300)])
    model.script = lambda _: next(steps)
    async with find_runner("pydantic-ai").open(settings) as runner:
        recording = await record(runner, trial(settings, follow_ups=("two",), mode="offered", rivals=RIVALS))

    (session,) = recording.sessions
    assert [(event.turn, event.tokens) for event in session.events[1:]] == [
        (0, None),
        (0, 110),
        (0, 210),
        (1, None),
        (1, 310),
    ]
    assert [(bool(call.id), call.action, call.subjects) for call in recording.tool_calls] == [
        (True, "skill", ("birch",))
    ]
    assert (session.output, session.skills_loaded, session.skill_triggered) == ("second", ("birch",), False)
    assert all(word in model.requests[-1].text for word in ("one", "first", "two"))


async def test_a_runner_that_drops_a_turn_gives_no_score():
    class OneShot:
        async def converse(self, conversation):
            conversation.say("assistant", "done")

    recording = await record(OneShot(), trial(RunnerSettings(name="mine"), follow_ups=("two",)))
    assert "before its last turn" in recording.fault.message


async def test_no_offered_skill_always_has_the_same_place(model, settings):
    first = trial(settings, mode="offered", rivals=RIVALS)
    async with find_runner("pydantic-ai").open(settings) as runner:
        for index in [*range(12), 0]:
            await record(runner, replace(first, id=replace(first.id, repeat_index=index)))

    places = [list(request.tools).index(SKILL.tool_name) for request in model.requests]
    assert (set(Counter(places)), places[0]) == ({0, 1, 2}, places[-1])


@pytest.mark.parametrize(
    ("name", "arguments", "action", "subjects"),
    [
        ("Bash", {"command": "git status"}, "shell", ("git status",)),
        ("command_execution", {"command": "/bin/bash -lc 'echo \"hi\"'"}, "shell", ('echo "hi"',)),
        ("run_script", {"path": "scripts/a.py", "args": ["x"]}, "shell", ("scripts/a.py x",)),
        ("file_change", {"changes": [{"path": "a", "kind": "add"}, {"path": "b"}]}, "write", ("a", "b")),
        ("apply_patch", {"patchText": "*** Add File: a\n+x\n*** Delete File: b"}, "write", ("a", "b")),
        ("read", {"filePath": "a"}, "read", ("a",)),
        ("AskUserQuestion", {"questions": [{"question": "Which?"}]}, "ask", ("Which?",)),
        ("TodoWrite", {"todos": []}, None, ()),
    ],
)
def test_a_call_has_the_same_action_on_any_agent(name, arguments, action, subjects):
    call = with_action(ToolCall(name, arguments), trial(RunnerSettings(name="any")))
    assert (call.action, call.subjects) == (action, subjects)
