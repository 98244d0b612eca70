"""Trial to Recording: the part that is the same for every runner."""

from contextlib import nullcontext, suppress
from functools import partial

import trio
from msgspec.structs import replace

from skilllens_records import Exchange, Fault, Hook, Question, Recording, Session, Stop, Trial, Usage
from skilllens_sandbox import ContainerFailed, Refused, Unavailable
from skilllens_schema._internal import first_error

from ._conversation import Conversation, Listener
from ._deadline import deadline, queuing
from ._fake import Instant
from ._places import repository
from ._places.container import Guest, open_container_place
from ._places.live_checks import LiveChecks
from ._places.place import Place
from ._places.preparation import prepare
from ._places.sandboxed_folder import open_place
from ._protocol import Runner, RunnerFault
from ._scrub import mend, scrub, without_packed_secrets
from ._stand_ins import serving_stand_ins
from ._threads import in_thread
from ._user import reply_of

_USER_SECONDS = 120


async def record(
    runner: Runner,
    trial: Trial,
    *,
    keep_workspace: bool = False,
    listener: Listener | None = None,
    user_runner: Runner | None = None,
) -> Recording:
    """Run every session of `trial`. Whatever breaks ends up in the recording, never as an exception.

    The environment's credentials are redacted from it. `user_runner` is the trial's, opened.
    """
    recorder = Recorder(runner, trial, listener, user_runner)
    return redacted(await recorder.record(keep_workspace=keep_workspace))


class Recorder:
    """Records one trial, with its transcript and files as they were. Keep or show that only through `redacted`."""

    def __init__(
        self,
        runner: Runner,
        trial: Trial,
        listener: Listener | None = None,
        user_runner: Runner | None = None,
    ) -> None:
        self._runner, self._trial, self._listener, self._user_runner = runner, trial, listener, user_runner
        self._held: list[Conversation] = []

    @property
    def usage(self) -> Usage:
        """So far. A cancelled trial has no recording, and has used this."""
        return self._held[-1].usage if self._held else Usage()

    async def record(self, *, keep_workspace: bool = False) -> Recording:
        trial = self._trial
        # A product always needs a folder to run in, and what is required is looked for from one.
        if trial.workspace is None and not trial.runner.product and not trial.requires:
            fault = await self._hold_sessions(None)
            return mark_secrets(_joined(self._held, fault))
        opening = (
            open_container_place(trial, getattr(self._runner, "guest", Guest()), keep=keep_workspace)
            if trial.container
            else open_place(trial, keep=keep_workspace)
        )
        try:
            async with opening as place:
                recording = await self._record_in(place)
                recording = replace(
                    recording, workspace=str(place.workspace.root) if keep_workspace else None
                )
        except (OSError, Refused) as error:
            recording = _joined(self._held, Fault(f"the workspace failed: {error}"))
        except ContainerFailed as failure:
            recording = _joined(self._held, Fault(str(failure)))
        with trio.CancelScope(shield=True):
            recording = await in_thread(mark_secrets, recording)
        return recording  # noqa: RET504

    async def _record_in(self, place: Place) -> Recording:
        trial = self._trial
        try:
            await prepare(place, trial)
        except RunnerFault as fault:
            return _joined([], Fault(str(fault), setup=fault.setup))
        except (Unavailable, ValueError) as error:
            return _joined([], Fault(f"the workspace cannot be prepared: {error}", setup=True))
        start = await repository.head(place, trial) if trial.git or trial.setup else ""
        is_given = trial.workspace is not None or trial.runner.product
        checks = LiveChecks(trial, place)
        ending = await self._hold_sessions(place if is_given else None, checks)
        if ending and trial.container:
            with suppress(ContainerFailed):
                return await self._with_workspace(_joined(self._held, ending), place, "")
            return _joined(self._held, ending)
        # The trial is paid for by now, so Ctrl-C must not cost its recording.
        with trio.CancelScope(shield=True):
            recording = await self._with_workspace(_joined(self._held, ending), place, start)
        return (
            replace(recording, script_runs=await checks.finish(recording)) if trial.container else recording
        )

    async def _with_workspace(self, recording: Recording, place: Place, start: str) -> Recording:
        found = await place.files(self._held[-1].harness_paths if self._held else ())
        files = tuple(file for file in found if not repository.is_of_a_repository(file.path))
        of_git = [file for file in found if repository.is_of_a_repository(file.path)]
        # The empty repository that a product is given tells nothing.
        if self._trial.runner.product and not any("/objects/" in file.path for file in of_git):
            of_git = []
        has_real_secrets = repository.may_hold_secrets(self._trial)
        gone = {file.path for file in place.start} - {file.path for file in found}
        return replace(
            recording,
            files=await in_thread(without_packed_secrets, files) if has_real_secrets else files,
            repository_root=str(place.workspace.root) if of_git else "",
            repository=await repository.without_secrets(of_git, place, self._trial),
            removed=tuple(sorted(path for path in gone if not repository.is_of_a_repository(path))),
            git_changes=await repository.changes_since(start, place, self._trial) if start else "",
        )

    async def _hold_sessions(self, place: Place | None, checks: LiveChecks | None = None) -> Fault | None:
        trial, held = self._trial, self._held
        limit = trial.limits.timeout_seconds
        # A deadline would be a third of the cost of a trial that never waits.
        with nullcontext() if isinstance(self._runner, Instant) else deadline(limit):
            for number, prompt in enumerate(trial.prompts, 1):
                is_last = number == len(trial.prompts)
                follow_ups = trial.follow_ups if is_last else ()
                user = (
                    partial(reply_of, trial.user, ask=self._ask_as_user) if is_last and trial.user else None
                )
                held.append(Conversation(trial, prompt, place, self.usage, self._listener, follow_ups, user))
                held[-1].harness_paths = held[0].harness_paths
                fault = await _converse(self._runner, held[-1])
                if checks and trial.container and not fault:
                    with queuing():
                        if not await checks.after_step(number - 1):
                            break
                if fault or held[-1].stop:
                    return fault
            return None
        return Fault(f"timed out after {limit:g} s; raise --timeout if the task needs longer", timed_out=True)

    async def _ask_as_user(self, question: Question) -> Recording:
        trial, settings = self._trial, self._trial.user_runner
        if not (settings and self._user_runner):
            return Recording(fault=Fault("no model is there to play it; add --judge pydantic-ai", setup=True))
        asking = question.put_to(settings, trial.id, "user", _USER_SECONDS, trial.hidden)
        recorder = Recorder(self._user_runner, asking)
        try:
            with queuing():
                return await recorder.record()
        finally:
            paid = recorder.usage
            self._held[-1].usage += Usage(user_cost_usd=None if paid.cost_usd is None else paid.known_usd)


def redacted(recording: Recording) -> Recording:
    """`recording`, fit to be kept, shown or sent to a judge."""
    return scrub(recording) if recording.holds_secret else recording


def mark_secrets(recording: Recording) -> Recording:
    """Valid Unicode throughout, and a credential only in what checks read."""
    recording, secrets = mend(recording)
    if not secrets:
        return recording
    clean = scrub(recording)
    checked = {name: getattr(recording, name) for name in ("sessions", "files", "repository")}
    if all(getattr(clean, name) == real for name, real in checked.items()):
        return clean
    return replace(clean, **checked, holds_secret=True)


def _joined(held: list[Conversation], fault: Fault | None) -> Recording:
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
    )


async def _converse(runner: Runner, conversation: Conversation) -> Fault | None:
    started = trio.current_time()
    try:
        async with serving_stand_ins(conversation) if conversation.trial.stand_ins else nullcontext():
            await runner.converse(conversation)
    except Exception as raised:
        error = first_error(raised)
        if isinstance(error, RunnerFault):
            return Fault(str(error), error.fatal, error.setup)
        if isinstance(error, ContainerFailed):
            return Fault(str(error))
        # A bug in one runner must not take the trials that were already paid for with it.
        return Fault(f"runner {conversation.trial.runner.name} broke: {type(error).__name__}: {error}")
    finally:
        if conversation.agent_seconds is None:
            conversation.agent_seconds = trio.current_time() - started - conversation.user_seconds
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
