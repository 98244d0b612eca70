"""The one retry layer."""

import math
import random
from collections.abc import Awaitable, Callable
from functools import partial

import trio

from skilllens_records import RunnerSettings

from .._conversation import Conversation
from .._deadline import queuing
from .._protocol import RunnerFault
from .diagnosis import Cause, denies_access, diagnose
from .endpoint import Reply, RequestFailed
from .receipt import Receipt, filling, waste
from .throttle import Throttle

Request = Callable[[], Awaitable[Reply]]

_MAX_BACKOFF_SECONDS = 60
_MAX_RETRY_AFTER_SECONDS = 600
_OVERLOAD_PATIENCE_SECONDS = 60
# With no backoff set, a minute of overload would otherwise be a minute of hammering.
_MIN_OVERLOAD_PAUSE_SECONDS = 0.25
# A firewall may block a prompt or two. So many in a row, with none let through, are about the key.
_TELLING_PROMPTS = 3


class Retrier:
    """Repeats a request, never a conversation, so no reply is paid for twice."""

    def __init__(self, settings: RunnerSettings) -> None:
        self._settings = settings
        self._throttle = Throttle()
        self._overloaded_since = math.inf
        self._forbidden_prompts: set[str] = set()

    async def send(self, request: Request, conversation: Conversation | None = None) -> Reply:
        """The reply, within `retries + 1` attempts, throttled ones aside. Raises `RunnerFault`.

        `conversation` is charged for every attempt but the one that gave the reply, even at a timeout.
        """
        receipts: list[Receipt] = []
        served = conversation.model if conversation else ""
        try:
            reply = await self._repeat(
                partial(_attempt, request, receipts), conversation.prompt if conversation else ""
            )
            self._overloaded_since = math.inf
            receipts.pop()
            served = reply.model if conversation else ""
            return reply
        finally:
            for receipt in receipts if conversation else ():
                assert conversation
                usage, note = waste(receipt, self._settings, served)
                conversation.spend(usage)
                if note:
                    conversation.notes.append(note)

    async def _repeat(self, request: Request, prompt: str) -> Reply:
        throttle, failures, borne, patient_until = self._throttle, 0, 0, math.inf
        while True:
            with queuing():
                attempt = await throttle.turn()
            try:
                return await throttle.send(attempt, request)
            except RequestFailed as failure:
                attempts = failures + borne + 1
                cause, advice = diagnose(failure)
                if cause is Cause.DOUBTFUL:
                    cause = Cause.SETUP if self._would_hit_all(failure, prompt) else Cause.REQUEST
                if cause not in (Cause.PASSING, Cause.OVERLOAD):
                    fatal, setup = cause is not Cause.REQUEST, cause is Cause.SETUP
                    raise _fault(failure, attempts, advice, fatal=fatal, setup=setup) from failure
                _refuse_long_wait(failure, attempts)
                # Under throttling the pause grows slowly and not far, since the limit may lift at any time.
                pause = self._pause(failure, doublings=failures + min(borne // 2, 3))
                now = trio.current_time()
                if cause is Cause.OVERLOAD:
                    # The minute is the endpoint's, or a long outage would cost one for each trial.
                    self._overloaded_since = min(self._overloaded_since, now)
                    patient_until = min(patient_until, self._overloaded_since + _OVERLOAD_PATIENCE_SECONDS)
                if cause is Cause.OVERLOAD and now < patient_until:
                    pause = max(pause, _MIN_OVERLOAD_PAUSE_SECONDS)
                    borne += 1
                elif attempt.refused and await throttle.others_succeed(attempt):
                    throttle.slow_down(attempt)
                    borne += 1
                elif (failures := failures + 1) > self._settings.retries:
                    raise _fault(failure, attempts) from failure
                # Sleeping into the timeout would hide the provider's error behind it.
                if now + pause >= trio.current_effective_deadline():
                    advice = f"a pause of {pause:.0f} s before the next attempt would outlast the timeout"
                    raise _fault(failure, attempts, advice) from failure
            await trio.sleep_until(now + pause)

    def _would_hit_all(self, failure: RequestFailed, prompt: str) -> bool:
        if self._throttle.successes:
            return False
        self._forbidden_prompts.add(prompt)
        return denies_access(failure) or len(self._forbidden_prompts) >= _TELLING_PROMPTS

    def _pause(self, failure: RequestFailed, doublings: int) -> float:
        backoff = min(self._settings.retry_backoff_seconds * 2.0 ** min(doublings, 30), _MAX_BACKOFF_SECONDS)
        if failure.retry_after is not None:
            return failure.retry_after + random.uniform(0, 0.1) * backoff
        return random.uniform(0.75, 1.25) * backoff


async def _attempt(request: Request, receipts: list[Receipt]) -> Reply:
    receipt = Receipt()
    receipts.append(receipt)
    try:
        with filling(receipt):
            return await request()
    except RequestFailed:
        if receipt.failure:
            raise receipt.failure from None
        raise


def _refuse_long_wait(failure: RequestFailed, attempts: int) -> None:
    if (wait := failure.retry_after or 0) > _MAX_RETRY_AFTER_SECONDS:
        advice = f"it asks for a wait of {wait:,.0f} s ({wait / 3600:.1f} h); use --resume after that"
        raise _fault(failure, attempts, advice, fatal=True) from failure


def _fault(
    failure: RequestFailed, attempts: int, advice: str = "", *, fatal: bool = False, setup: bool = False
) -> RunnerFault:
    tries = f" (after {attempts} attempts)" if attempts > 1 else ""
    return RunnerFault(f"{failure}{tries}{f'; {advice}' if advice else ''}", fatal=fatal, setup=setup)
