"""Trial to Recording: the part that is the same for every runner."""

from collections.abc import Callable
from contextlib import nullcontext

import trio
from msgspec.structs import replace

from skilllens_records import Exchange, Fault, File, Hook, Recording, Session, Stop, Trial, Usage
from skilllens_sandbox import Refused
from skilllens_schema._internal import first_error

from ._conversation import Conversation, Listener
from ._deadline import deadline
from ._fake import Instant
from ._places.place import Place
from ._places.sandboxed_folder import open_place
from ._protocol import Runner, RunnerFault
from ._scrub import mend, scrub
from ._threads import in_thread


async def record(
    runner: Runner, trial: Trial, *, keep_workspace: bool = False, listener: Listener | None = None
) -> Recording:
    """Run every session of `trial`. Whatever breaks ends up in the recording, never as an exception.

    The environment's credentials are redacted from it.
    """
    return redacted(await record_for_scoring(runner, trial, keep_workspace=keep_workspace, listener=listener))


async def record_for_scoring(
    runner: Runner,
    trial: Trial,
    *,
    keep_workspace: bool = False,
    listener: Listener | None = None,
    on_cancel: Callable[[Usage], None] = lambda _: None,
) -> Recording:
    """Like `record`, with the transcript and the files as they were. Keep or show it only through `redacted`.

    A cancelled trial has no recording, so `on_cancel` is told what it had used.
    """
    held: list[Conversation] = []
    place: Place | None = None
    files: tuple[File, ...] = ()
    try:
        # A product always needs a folder to run in.
        if trial.workspace is None and not trial.runner.product:
            fault = await _hold_sessions(runner, trial, None, held, listener)
            return mark_secrets(_joined(held, files, fault, None))
        try:
            async with open_place(trial, keep=keep_workspace) as place:
                fault = await _hold_sessions(runner, trial, place, held, listener)
                left_out = held[-1].harness_paths if held else ()
                # The trial is paid for by now, so Ctrl-C must not cost its recording.
                with trio.CancelScope(shield=True):
                    files = await place.files(left_out)
        except (OSError, Refused) as error:
            fault = Fault(f"the workspace failed: {error}")
    except BaseException:
        on_cancel(held[-1].usage if held else Usage())
        raise
    kept = str(place.workspace.root) if place and keep_workspace else None
    recording = _joined(held, files, fault, kept)
    with trio.CancelScope(shield=True):
        recording = await in_thread(mark_secrets, recording)
    return recording  # noqa: RET504


def redacted(recording: Recording) -> Recording:
    """`recording`, fit to be kept, shown or sent to a judge."""
    return scrub(recording) if recording.holds_secret else recording


def mark_secrets(recording: Recording) -> Recording:
    """Valid Unicode throughout, and a credential only in what checks read."""
    recording, secrets = mend(recording)
    if not secrets:
        return recording
    clean = scrub(recording)
    if (clean.sessions, clean.files) == (recording.sessions, recording.files):
        return clean
    return replace(clean, sessions=recording.sessions, files=recording.files, holds_secret=True)


def _joined(
    held: list[Conversation], files: tuple[File, ...], fault: Fault | None, kept: str | None
) -> Recording:
    sessions: list[Session] = []
    hooks: list[Hook] = []
    notes: list[str] = []
    exchanges: list[Exchange] = []
    seconds, model, calls_known = 0.0, "", True
    for conversation in held:
        sessions.append(conversation.session())
        hooks += conversation.hooks
        notes += conversation.notes
        exchanges += conversation.exchanges
        seconds += conversation.agent_seconds or 0
        model = conversation.model or model
        calls_known &= conversation.calls_known
    return Recording(
        sessions=tuple(sessions),
        files=files,
        usage=held[-1].usage if held else Usage(),
        latency_ms=round(1000 * seconds),
        model=model,
        hooks=tuple(hooks),
        notes=tuple(dict.fromkeys(notes)),
        denied_hosts=tuple(dict.fromkeys(host for each in held for host in each.denied_hosts)),
        exchanges=tuple(exchanges),
        stderr=held[-1].stderr if held and fault else "",
        calls_known=calls_known,
        finish_checked=True,
        fault=fault,
        stop=held[-1].stop if held else None,
        workspace=kept,
    )


async def _hold_sessions(
    runner: Runner,
    trial: Trial,
    place: Place | None,
    held: list[Conversation],
    listener: Listener | None,
) -> Fault | None:
    limit = trial.limits.timeout_seconds
    # A deadline would be a third of the cost of a trial that never waits.
    with nullcontext() if isinstance(runner, Instant) else deadline(limit):
        for number, prompt in enumerate(trial.prompts, 1):
            used, follow_ups = (
                held[-1].usage if held else Usage(),
                trial.follow_ups if number == len(trial.prompts) else (),
            )
            held.append(Conversation(trial, prompt, place, used, listener, follow_ups))
            held[-1].harness_paths = held[0].harness_paths
            fault = await _converse(runner, held[-1])
            if fault or held[-1].stop:
                return fault
        return None
    return Fault(f"timed out after {limit:g} s; raise --timeout if the task needs longer")


async def _converse(runner: Runner, conversation: Conversation) -> Fault | None:
    started = trio.current_time()
    try:
        await runner.converse(conversation)
    except Exception as raised:
        error = first_error(raised)
        if isinstance(error, RunnerFault):
            return Fault(str(error), error.fatal, error.setup)
        # A bug in one runner must not take the trials that were already paid for with it.
        return Fault(f"runner {conversation.trial.runner.name} broke: {type(error).__name__}: {error}")
    finally:
        if conversation.agent_seconds is None:
            conversation.agent_seconds = trio.current_time() - started
    return _unanswered(conversation)


def _unanswered(conversation: Conversation) -> Fault | None:
    """A stop counts against a skill. A judge has none, so its cut or refused reply is an error, and no answer."""
    if conversation.ended_in_reasoning and not conversation.stop:
        conversation.stop = Stop("max_tokens", "the reply ended in its reasoning, before any answer")
    stop = conversation.stop
    if conversation.is_unfinished and not stop:
        return Fault(f"runner {conversation.trial.runner.name} ended the conversation before its last turn")
    if conversation.trial.role == "agent" or not stop or stop.limit == "max_turns":
        return None
    conversation.stop, conversation.output = None, ""
    return Fault(stop.message)
