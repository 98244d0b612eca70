"""A scored trial as spans and events, by OpenTelemetry's GenAI conventions of April 2026."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import msgspec
from opentelemetry.context import Context
from opentelemetry.logs import Logger
from opentelemetry.trace import Span, SpanKind, StatusCode, Tracer, set_span_in_context

from skilllens_records import Message, Outcome, Recording, Session, ToolCall, Trial
from skilllens_reporting._internal import Reply, given_scores, last_ms, measured, replies

Attributes = dict[str, Any]

_NS_IN_MS = 1_000_000
_EVALUATION = "gen_ai.evaluation.result"
_PROVIDERS = {"bedrock": "aws.bedrock", "google": "gcp.gen_ai", "mistral": "mistral_ai", "xai": "x_ai"}
# These can quote the conversation.
_TEXT = {
    "gen_ai.input.messages",
    "gen_ai.output.messages",
    "gen_ai.tool.call.arguments",
    "gen_ai.tool.call.result",
    "gen_ai.evaluation.explanation",
    "skill_lens.error",
}


@dataclass
class Scored:
    run_id: str
    outcome: Outcome
    trial: Trial
    recording: Recording
    ended_ns: int


@dataclass
class Tracing:
    tracer: Tracer
    logger: Logger | None
    """Without one, scores are events of the span."""
    with_text: bool

    def trace(self, scored: Scored) -> None:
        recording = scored.recording
        duration_ms = max(recording.latency_ms, sum(map(last_ms, recording.sessions)))
        began = scored.ended_ns - duration_ms * _NS_IN_MS
        attributes = _model(scored) | _about(scored)
        root = self._start("invoke_agent", scored.trial.id.runner, None, began, attributes)
        for session in recording.sessions:
            self._session(scored, session, root, began)
            began += last_ms(session) * _NS_IN_MS
        for each in map(self._shown, _evaluations(scored.outcome)):
            if not self.logger:
                root.add_event(_EVALUATION, each, scored.ended_ns)
            elif root.is_recording():
                context = set_span_in_context(root)
                self.logger.emit(
                    event_name=_EVALUATION, attributes=each, context=context, timestamp=scored.ended_ns
                )
        root.end(scored.ended_ns)

    def _session(self, scored: Scored, session: Session, root: Span, began: int) -> None:
        model, heard, since = _model(scored), [], began
        for each in replies(scored.trial, session):
            at = began + each.at_ms * _NS_IN_MS
            if isinstance(each, Message):
                heard += [_message(each.role, [_text(each.text)])] * (each.role != "note")
                since = at
                continue
            attributes = model | _chat(each, heard)
            self._start("chat", model["gen_ai.request.model"], root, since, attributes).end(at)
            # A recording has the time of a call, and not of its result.
            for call in sorted([*each.calls, *each.stand_ins], key=lambda call: call.at_ms):
                at = began + call.at_ms * _NS_IN_MS
                self._start("execute_tool", call.name, root, at, _tool(call)).end(at)
            heard, since = [_tool_message(call) for call in each.calls if call.result is not None], at

    def _start(
        self, operation: str, subject: str, parent: Span | None, at: int, attributes: Attributes
    ) -> Span:
        span = self.tracer.start_span(
            f"{operation} {subject}".strip(),
            set_span_in_context(parent) if parent else Context(),
            SpanKind.CLIENT if operation == "chat" else SpanKind.INTERNAL,
            self._shown({"gen_ai.operation.name": operation} | attributes),
            start_time=at,
        )
        if attributes.get("error.type"):
            span.set_status(StatusCode.ERROR)
        return span

    def _shown(self, attributes: Attributes) -> Attributes:
        return {
            name: msgspec.json.encode(value).decode() if isinstance(value, list | dict) else value
            for name, value in attributes.items()
            if value not in (None, "", []) and (self.with_text or name not in _TEXT)
        }


def _model(scored: Scored) -> Attributes:
    runner = scored.trial.runner
    provider, colon, model = runner.model.partition(":")
    if runner.product or not colon:
        provider, model = runner.plugin, runner.model
    return {
        "gen_ai.provider.name": _PROVIDERS.get(provider, provider),
        "gen_ai.request.model": model,
        "gen_ai.response.model": scored.recording.model,
    }


def _about(scored: Scored) -> Attributes:
    id, recording, outcome = scored.trial.id, scored.recording, scored.outcome
    tokens, cost = measured(recording)
    return {
        "gen_ai.agent.name": id.runner,
        "error.type": recording.fault and ("setup" if recording.fault.setup else "fault"),
        "skill_lens.error": outcome.error,
        "skill_lens.run_id": scored.run_id,
        "skill_lens.skill": id.skill_name,
        "skill_lens.case": id.case_name,
        "skill_lens.arm": id.arm,
        "skill_lens.repeat_index": id.repeat_index,
        "skill_lens.status": outcome.status,
        "skill_lens.reward": outcome.reward,
        "skill_lens.skill_triggered": outcome.skill_triggered,
        "skill_lens.stop": recording.stop and recording.stop.limit,
        "skill_lens.tokens": tokens,
        "skill_lens.cost_usd": cost,
    }


def _chat(reply: Reply, heard: list[Attributes]) -> Attributes:
    parts = [{"type": "reasoning", "content": reply.reasoning}] * bool(reply.reasoning)
    parts += [_text(reply.text)] * bool(reply.text)
    calls = [
        {"type": "tool_call", "id": call.id or None, "name": call.name, "arguments": call.arguments}
        for call in reply.calls
    ]
    said = _message("assistant", [*parts, *calls]) | {"finish_reason": "tool_call" if calls else "stop"}
    return {
        "gen_ai.input.messages": heard,
        "gen_ai.output.messages": [said],
        "skill_lens.turn": reply.turn,
        "skill_lens.tokens": reply.tokens,
        "skill_lens.cost_usd": reply.cost_usd,
    }


def _tool(call: ToolCall) -> Attributes:
    return {
        "gen_ai.tool.name": call.name,
        "gen_ai.tool.call.id": call.id,
        "gen_ai.tool.call.arguments": call.arguments,
        "gen_ai.tool.call.result": call.result,
        "error.type": "rejected" if call.rejected else "failed" if call.failed else None,
        "skill_lens.stand_in": call.is_stand_in or None,
    }


def _evaluations(outcome: Outcome) -> Iterator[Attributes]:
    """One for each check, and one for an evaluator that failed or errored without any."""
    for score in given_scores(outcome):
        whole = {
            "gen_ai.evaluation.name": score.evaluator,
            "gen_ai.evaluation.explanation": score.detail,
            "skill_lens.evaluator": score.evaluator,
        }
        if score.errored:
            yield whole | {"error.type": "undecided"}
        elif not score.checks:
            yield whole | _verdict(score.passed, score.score)
        else:
            for check in score.checks:
                own = {"gen_ai.evaluation.name": check.id, "gen_ai.evaluation.explanation": check.evidence}
                yield whole | own | _verdict(check.passed, check.credit)


def _verdict(passed: bool, value: float) -> Attributes:
    return {
        "gen_ai.evaluation.score.label": "pass" if passed else "fail",
        "gen_ai.evaluation.score.value": float(value),
    }


def _message(role: str, parts: list[Attributes]) -> Attributes:
    return {"role": role, "parts": parts}


def _tool_message(call: ToolCall) -> Attributes:
    return _message("tool", [{"type": "tool_call_response", "id": call.id or None, "response": call.result}])


def _text(text: str) -> Attributes:
    return {"type": "text", "content": text}
