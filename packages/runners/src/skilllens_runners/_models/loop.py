"""The tool loop."""

from typing import Any

import msgspec
import trio

from skilllens_records import RunnerSettings, Stop

from .._conversation import Conversation
from .._finish import finish_of, promises_calls, stop_for
from .._places.shell import open_shell
from .._protocol import RunnerFault
from .endpoint import Dialogue, Endpoint, Opening, Reply, ToolRequest
from .lost_context import check_context
from .prompt import system_prompt
from .retry import Retrier
from .toolbox import Tool, ToolRefusal, readable_files, toolbox
from .unparsed_calls import unparsed_call

# Recordings are walked recursively, and no real call comes near this.
_MAX_ARGUMENT_DEPTH = 100


class FrameworkRunner:
    """Asks the model, runs the tools that it calls, and repeats until it answers."""

    def __init__(self, endpoint: Endpoint, settings: RunnerSettings) -> None:
        self._endpoint = endpoint
        self._retrier = Retrier(settings)

    async def converse(self, conversation: Conversation) -> None:
        trial, place = conversation.trial, conversation.place
        if not (trial.shell and place):
            return await self._hold(conversation, toolbox(conversation))
        async with open_shell(place, trial, readable_files(trial).values()) as shell:
            return await self._hold(conversation, toolbox(conversation, shell))

    async def _hold(self, conversation: Conversation, tools: dict[str, Tool]) -> None:
        trial, system = conversation.trial, system_prompt(conversation)
        conversation.say("system", system)
        conversation.say("user", conversation.prompt)
        conversation.agent_seconds = 0
        specs = tuple(tool.spec for tool in tools.values())
        opening = Opening(system, conversation.prompt, specs, trial.response_schema, trial.images)
        dialogue = self._endpoint.start(opening)
        await self._turn(conversation, dialogue, tools)
        while (prompt := await conversation.next_prompt()) is not None:
            dialogue.add_prompt(prompt)
            await self._turn(conversation, dialogue, tools)

    async def _turn(self, conversation: Conversation, dialogue: Dialogue, tools: dict[str, Tool]) -> None:
        most = conversation.trial.limits.max_turns
        for _ in range(most):
            if await self._step(conversation, dialogue, tools):
                return
        conversation.stop = Stop("max_turns", f"still calling tools after {most} turns (max_turns)")

    async def _step(self, conversation: Conversation, dialogue: Dialogue, tools: dict[str, Tool]) -> bool:
        """One request and its tool calls. True if the agent has finished its turn."""
        reply = await self._retrier.send(dialogue.request, conversation)
        conversation.spend(reply.usage)
        conversation.model = reply.model
        conversation.agent_seconds = (conversation.agent_seconds or 0) + reply.seconds
        check_context(conversation, reply.input_tokens)
        if reply.text or not reply.calls:
            conversation.say("assistant", reply.text)
        fault = _fault(conversation, reply, tools)
        conversation.stop = None if fault else _reply_stop(conversation, reply) or _token_stop(conversation)
        if fault or conversation.stop:
            for call in reply.calls:
                conversation.call(call.name, _parse_arguments(call) or {}, id=call.id)
        if fault:
            conversation.output = ""  # It stays in the transcript, but is no answer.
            raise fault
        if conversation.stop or not reply.calls:
            return True
        started = trio.current_time()
        # In order, not in parallel: a later call may read what an earlier one wrote.
        dialogue.add_results([await _run_tool(conversation, tools, call) for call in reply.calls])
        conversation.agent_seconds += trio.current_time() - started
        return False


def _fault(conversation: Conversation, reply: Reply, tools: dict[str, Tool]) -> RunnerFault | None:
    """What went wrong with a reply that is the provider's doing, and says nothing of the skill."""
    finish = finish_of(reply.reason)
    if finish == "broken":
        reason = f"finish reason {reply.reason[:100]!r}" if reply.reason else "no finish reason"
        return RunnerFault(f"the provider did not complete its reply ({reason})")
    if reply.calls or conversation.trial.role != "agent":
        return None
    if fault := unparsed_call(conversation.output, tools):
        return fault
    if promises_calls(reply.reason):
        return RunnerFault(
            f"the provider's reply holds no tool call, though its finish reason is {reply.reason!r}"
        )
    return None


def _reply_stop(conversation: Conversation, reply: Reply) -> Stop | None:
    limit = conversation.trial.runner.model_settings.max_output_tokens
    # Not every server owns up to a cut.
    if limit and reply.output_tokens >= limit:
        return Stop("max_tokens", f"the reply was cut short at max_output_tokens ({limit})")
    return stop_for(reply.reason, reply.refusal[:500])


def _token_stop(conversation: Conversation) -> Stop | None:
    used, limit = conversation.usage.tokens, conversation.trial.limits.max_tokens
    if used is None or limit is None or used <= limit:
        return None
    return Stop("max_tokens", f"stopped at {used} tokens, past max_tokens ({limit})")


async def _run_tool(conversation: Conversation, tools: dict[str, Tool], call: ToolRequest) -> str:
    arguments = _parse_arguments(call)
    handle = conversation.call(call.name, arguments or {}, id=call.id)
    try:
        if call.name not in tools:
            raise ToolRefusal(
                f"there is no tool {call.name!r}; the tools are: {', '.join(tools) or 'none'}", rejected=True
            )
        if arguments is None:
            raise ToolRefusal(
                f"the arguments must be one JSON object, not {str(call.arguments)[:200]!r}", rejected=True
            )
        result = await tools[call.name].run(arguments)
    except ToolRefusal as refusal:
        conversation.answer(handle, refusal.reply, failed=True, rejected=refusal.rejected)
        return refusal.reply
    conversation.answer(handle, result)
    return result


def _parse_arguments(call: ToolRequest) -> dict[str, Any] | None:
    arguments = call.arguments
    if isinstance(arguments, str):
        try:
            arguments = msgspec.json.decode(arguments.strip() or "{}", type=dict[str, Any])
        except (ValueError, RecursionError):
            return None
    return arguments if _fits(arguments, _MAX_ARGUMENT_DEPTH) else None


def _fits(value: Any, depth: int) -> bool:
    children = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return depth > 0 and all(_fits(child, depth - 1) for child in children)
