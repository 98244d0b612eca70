"""The checks, and which of them a runner's capabilities call for."""

from collections.abc import Awaitable, Callable, Iterable

import msgspec

from skilllens_records import Limits, Message, Recording, RunnerSettings, ScriptRules, TrialId
from skilllens_schema import Answer, MockTool, StandIn, User

from .._protocol import RunnerPlugin
from ._bench import SKILL, TASK, Bench, expect
from ._script import CallMock, Hang, LoadSkill, Model, RejectKey, Reply, RunCommand, WriteFile

_DONE = Reply('Done: "é" <b>\n✓')


async def reply_is_recorded(bench: Bench) -> None:
    output = (await bench.complete([_DONE])).output
    expect(output.strip() == _DONE.text if bench.scripted else output, f"the output is {output!r}")


async def recording_survives_json(bench: Bench) -> None:
    recording = await bench.complete([_DONE], workspace=())
    try:
        copy = msgspec.json.decode(msgspec.json.encode(recording), type=Recording)
    except (TypeError, msgspec.MsgspecError) as error:
        raise AssertionError(f"the recording does not fit its type: {error}") from error
    expect(copy == recording, f"JSON turns {recording} into {copy}")


async def loaded_skill_reaches_the_model(bench: Bench) -> None:
    await bench.complete([_DONE])
    expect(bench.heard(TASK), "the model never got the task")
    expect(bench.heard(SKILL.body), "the model never got the skill's body")


async def baseline_hides_the_skill(bench: Bench) -> None:
    # A candidate first, to catch a runner that keeps the skill from one trial to the next.
    await bench.complete([_DONE])
    await bench.complete([_DONE], skill=None, id=TrialId(SKILL.name, "conformance", "runner", "baseline"))
    expect(bench.heard(TASK), "the model never got the task")
    for part in ("name", "description", "body"):
        expect(not bench.heard(getattr(SKILL, part)), f"the model got the skill's {part}")


async def offered_skill_is_taken(bench: Bench) -> None:
    recording = await bench.complete([LoadSkill(SKILL.name, SKILL.tool_name), _DONE], mode="offered")
    _expect_triggered(recording, True)
    expect(bench.heard(SKILL.body), "the model never got the skill's body")


async def offered_skill_is_left(bench: Bench) -> None:
    recording = await bench.complete([_DONE], mode="offered")
    _expect_triggered(recording, False if bench.scripted else None)
    if bench.scripted:
        expect(bench.heard(SKILL.description), "the model never got the skill's description")
        expect(not bench.heard(SKILL.body), "the model got the skill's body without asking")


def _expect_triggered(recording: Recording, expected: bool | None) -> None:
    triggered = recording.sessions[-1].skill_triggered
    expect(triggered is expected, f"skill_triggered is {triggered}, not {expected}")


async def mock_tool_is_answered(bench: Bench) -> None:
    schema = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
    reply = "sleetstorm"
    tool = MockTool("get_weather", "The weather in a city.", schema, (reply,))
    call = CallMock(tool.name, {"city": "Tromsø"})
    recording = await bench.complete([call, _DONE], tools=(tool,))
    expect(bench.heard(reply), "the model never got the tool's result")
    if bench.capabilities.reports_calls:
        calls = [(c.arguments, c.result, c.failed) for c in recording.tool_calls if c.name == tool.name]
        expect(calls == [(call.arguments, reply, False)], f"the calls are {recording.tool_calls}")


async def produced_file_is_listed(bench: Bench) -> None:
    write = WriteFile("notes.txt", "first line\n")
    recording = await bench.complete([write, _DONE], workspace=())
    files = {file.path: file.content for file in recording.files}
    expect(files == {write.path: write.content.encode()}, f"the manifest holds {files}")


async def conversation_continues(bench: Bench) -> None:
    first, follow_up, answer = Reply("Which bittercress?"), "ragwort", "toadflax"
    steps = [first, Reply("And which vetch?"), _DONE]
    user = User(answers=(Answer("Which bittercress", "unused"), Answer("vetch", answer)))
    once = (await bench.complete([_DONE])).usage.tokens
    recording = await bench.complete(steps, follow_ups=(follow_up,), user=user)
    messages = (each for each in recording.sessions[0].events if isinstance(each, Message))
    said = [(each.turn, each.text.strip()) for each in messages if each.role == "assistant"]
    expect(said == [(turn, step.text) for turn, step in enumerate(steps)], f"the agent's turns are {said}")
    expect(bench.heard(follow_up) and bench.heard(answer), "the model never got the user's later messages")
    tokens = recording.usage.tokens
    expect(tokens == (once and 3 * once), f"one reply has {once} tokens, and three have {tokens}")


async def shell_commands_are_actions(bench: Bench) -> None:
    command, printed = "gh pr view > seen.txt", "loosestrife"
    stand_ins = (StandIn("gh", "pr view", printed),)
    surroundings = {
        "workspace": (),
        "scripts": ScriptRules(interpreters={}),
        "shell": True,
        "stand_ins": stand_ins,
    }
    recording = await bench.complete([RunCommand(command), _DONE], **surroundings)
    ran = {subject for call in recording.tool_calls if call.action == "shell" for subject in call.subjects}
    expect(ran == {command, "gh pr view"}, f"the shell actions are {ran}, of {recording.tool_calls}")
    files = {file.path: file.content for file in recording.files}
    expect(files == {"seen.txt": f"{printed}\n".encode()}, f"the stand-in's answer did not arrive: {files}")


async def provider_failure_is_a_fault(bench: Bench) -> None:
    recording = await bench.attempt([RejectKey()])
    expect(bench.heard(TASK), f"the model never got the task: {recording.fault}")
    expect(recording.fault and recording.fault.message, "HTTP 401 left no fault, so it would be scored")
    expect("timed out after" not in str(recording.fault), "HTTP 401 was retried until the timeout")


async def timeout_is_a_fault(bench: Bench) -> None:
    # Agents take their time to start, and a timeout before the first request proves nothing.
    for seconds in (0.25, 1, 4, 16, 60):
        recording = await bench.attempt([Hang()], limits=Limits(timeout_seconds=seconds))
        expect(recording.fault, "a timeout left no fault, so it would be scored")
        if bench.heard(TASK):
            return
    raise AssertionError("the model never got the task")


async def unmeasured_usage_is_none(bench: Bench) -> None:
    usage = (await bench.complete([Reply(_DONE.text, counted=False)])).usage
    expect(usage.tokens is None and usage.cost_usd is None, f"nothing was measured, yet usage is {usage}")
    expect(usage.usage_note and usage.cost_note, f"no note says why a figure is missing: {usage}")


async def counted_usage_is_not_zero(bench: Bench) -> None:
    usage = (await bench.complete([_DONE])).usage
    expect(usage.tokens != 0 and usage.cost_usd != 0, f"a reply is not free, yet usage is {usage}")


async def judge_answers_a_question(bench: Bench) -> None:
    schema = {
        "type": "object",
        "properties": {"checks": {"type": "array", "items": {"type": "string"}}},
        "required": ["checks"],
        "additionalProperties": False,
    }
    answer = {"checks": ["sound"]}
    reply = Reply(msgspec.json.encode(answer).decode())
    recording = await bench.complete(
        [reply], role="judge", skill=None, instructions="gradewell", response_schema=schema
    )
    expect(bench.heard("gradewell") and bench.heard(TASK), "the model never got the whole question")
    expect(reply.text in "".join(recording.output.split()), f"the answer is {recording.output!r}")


def _applicable(plugin: RunnerPlugin, scripted: bool) -> dict[str, Callable[[Bench], Awaitable[None]]]:
    can = plugin.capabilities
    if not scripted and (can.spends or can.reads_model or can.judges):
        raise ValueError("a runner that spends, reads a model or judges is checked with a scripted model")
    applies = {
        reply_is_recorded: True,
        recording_survives_json: True,
        loaded_skill_reaches_the_model: scripted,
        baseline_hides_the_skill: scripted,
        offered_skill_is_taken: scripted and can.offered_mode,
        offered_skill_is_left: can.offered_mode,
        mock_tool_is_answered: scripted and can.mock_tools,
        produced_file_is_listed: scripted,
        conversation_continues: scripted and can.continues,
        shell_commands_are_actions: scripted and can.reports_calls and (can.gives_shell or can.is_product),
        provider_failure_is_a_fault: scripted,
        timeout_is_a_fault: scripted,
        unmeasured_usage_is_none: can.spends,
        counted_usage_is_not_zero: can.spends,
        judge_answers_a_question: can.judges,
    }
    return {check.__name__: check for check, needed in applies.items() if needed}


def checks_for(plugin: RunnerPlugin, *, scripted: bool = True) -> list[str]:
    """The names of the checks that apply. `scripted` is false for a runner with no model behind it."""
    return list(_applicable(plugin, scripted))


async def check_runner(
    plugin: RunnerPlugin,
    settings: RunnerSettings,
    model: Model | None = None,
    *,
    only: Iterable[str] | None = None,
) -> None:
    """Run the checks that apply, or `only` these, under trio. One `AssertionError` lists every failure."""
    checks = _applicable(plugin, model is not None)
    names = list(checks if only is None else only)
    if unknown := [name for name in names if name not in checks]:
        raise ValueError(f"no check {unknown[0]!r} applies to this runner; these do: {', '.join(checks)}")
    failures = []
    async with plugin.open(settings) as runner:
        bench = Bench(runner, plugin.capabilities, settings, model)
        for name in names:
            try:
                await checks[name](bench)
            except AssertionError as failure:
                failures.append(f"{name}: {failure}")
    expect(not failures, "\n".join(failures))
