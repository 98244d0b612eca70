"""One trial in Harbor's Agent Trajectory Interchange Format. It refuses unknown keys, so ours are in `extra`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import asdict

from skilllens_records import Message, Outcome, Recording, ToolCall, Trial

from ._replies import Reply, given_scores, measured, replies
from ._writing import write_text

Json = dict[str, Any]


def write_atif(
    path: Path, run_id: str, trial: Trial, recording: Recording, outcome: Outcome | None, agent_version: str
) -> None:
    """`outcome` is `None` if the run ended before the trial was scored."""
    # The format needs a step, also where the agent never started.
    steps = list(_steps(trial, recording)) or [_note("Nothing was recorded.")]
    tokens, cost = measured(recording)
    document = _known(
        schema_version="ATIF-v1.8",
        session_id=run_id,
        trajectory_id=f"{run_id}/{path.stem}",
        agent={"name": trial.id.runner, "version": agent_version} | _known(model_name=recording.model),
        steps=[{"step_id": number} | step for number, step in enumerate(steps, 1)],
        notes="\n".join(recording.notes),
        final_metrics=_known(total_cost_usd=cost, total_steps=len(steps), extra=_known(total_tokens=tokens)),
        extra=asdict(trial.id) | _about(trial, recording) | (_scores(outcome) if outcome else {}),
    )
    write_text(path, msgspec.json.format(msgspec.json.encode(document)).decode() + "\n")


def _about(trial: Trial, recording: Recording) -> Json:
    return _known(
        skill_digest=trial.skill and trial.skill.digest,
        latency_ms=recording.latency_ms or None,
        error=recording.fault and recording.fault.message,
        stop=recording.stop,
        calls_known=recording.calls_known,
    )


def _scores(outcome: Outcome) -> Json:
    scores = [
        # An evaluator that could not decide has given no 0.
        {"evaluator": each.evaluator, "errored": True, "detail": each.detail}
        if each.errored
        else _known(
            evaluator=each.evaluator,
            passed=each.passed,
            score=each.score,
            detail=each.detail,
            checks=[_known(**asdict(check)) for check in each.checks],
        )
        for each in given_scores(outcome)
    ]
    return _known(
        status=outcome.status,
        reward=outcome.reward,
        scores=scores,
        error=outcome.error,
        skill_triggered=outcome.skill_triggered,
        reused_from=outcome.reused_from,
    )


def _steps(trial: Trial, recording: Recording) -> Iterator[Json]:
    ids: set[str] = set()
    for number, session in enumerate(recording.sessions):
        if number:
            yield _note("A fresh conversation begins, in the same workspace.", session=number)
        for each in replies(trial, session):
            place = {"session": number, "turn": each.turn, "at_ms": each.at_ms or None}
            if not isinstance(each, Message):
                yield _reply(each, trial, ids) | {"extra": _known(**place)}
            elif each.role == "note":
                yield _note(each.text, **place)
            else:
                yield {"source": each.role, "message": each.text, "extra": _known(**place)}


def _note(text: str, **place: Any) -> Json:
    return {"source": "system", "message": text, "extra": _known(note=True, **place)}


def _reply(reply: Reply, trial: Trial, ids: set[str]) -> Json:
    mocks = {tool.name for tool in trial.tools}
    calls, results = [], []
    for call in reply.calls:
        id = _unused_id(call.id, ids)
        extra = _known(mock=call.name in mocks or None, action=call.action)
        calls.append(
            {"tool_call_id": id, "function_name": call.name, "arguments": call.arguments}
            | _known(extra=extra)
        )
        if call.result is not None:
            results.append({"source_call_id": id} | _result(call))
    # The agent did not call a stand-in, so that is something observed, and no call.
    results += (_result(call, stand_in=call.arguments.get("command")) for call in reply.stand_ins)
    return {"source": "agent", "message": reply.text} | _known(
        reasoning_content=reply.reasoning,
        tool_calls=calls,
        observation=_known(results=results),
        metrics=_known(cost_usd=reply.cost_usd, extra=_known(total_tokens=reply.tokens)),
    )


def _result(call: ToolCall, **more: Any) -> Json:
    extra = _known(failed=call.failed or None, rejected=call.rejected or None, **more)
    return {"content": call.result} | _known(extra=extra)


def _unused_id(given: str, taken: set[str]) -> str:
    """Some agents give no ids, and some count from the start in each turn."""
    id = given or f"call-{len(taken) + 1}"
    while id in taken:
        id += f"-{len(taken) + 1}"
    taken.add(id)
    return id


def _known(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value not in (None, "", [], {})}
