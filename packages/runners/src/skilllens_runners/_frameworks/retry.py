"""The one retry layer, and the throttle that a rate limit turns on."""

import math
import random
from collections.abc import Awaitable, Callable

import trio

from skilllens_records import RunnerSettings

from .._protocol import RunnerFault
from .endpoint import Reply, RequestFailed

_MAX_BACKOFF_SECONDS = 60
_JUST_NOW_SECONDS = 3
_OUT_OF_CREDIT = {"insufficient_quota", "billing_error"}
_REJECTED_SETTING = {"unsupported_parameter", "unsupported_value", "model_not_found"}
_ADVICE = {
    401: "check the API key in the environment",
    403: "check that the API key may use this model",
    404: "check the model id and the base URL",
}


class Throttle:
    """How many requests may be open: fewer after a 429, slowly more after each success."""

    def __init__(self) -> None:
        self.slots = trio.CapacityLimiter(math.inf)
        self.successes = 0
        self._window = math.inf
        self._narrowed_at = -math.inf
        self._on_the_wire = 0
        self._shared_success_at = -math.inf
        self._settled = trio.Event()

    async def send(self, request: Callable[[], Awaitable[Reply]]) -> Reply:
        self._on_the_wire += 1
        try:
            reply = await request()
            self.successes += 1
            if self.slots.borrowed_tokens > 1:
                self._shared_success_at = trio.current_time()
            self._resize(self._window + 1 / self._window)
            return reply
        finally:
            self._on_the_wire -= 1
            self._settled.set()
            self._settled = trio.Event()

    def narrow(self, sent_at: float) -> None:
        # Requests sent before the last cut met the old window; one burst is one signal.
        if sent_at >= self._narrowed_at:
            self._narrowed_at = trio.current_time()
            self._resize(max(1, 0.7 * min(self._window, self.slots.borrowed_tokens)))

    async def others_succeed(self, successes_before: int) -> bool:
        """Whether other requests got through just now, waiting for those whose fate is still open."""
        if trio.current_time() - self._shared_success_at < _JUST_NOW_SECONDS:
            return True
        while self._on_the_wire and self.successes == successes_before:
            await self._settled.wait()
        return self.successes > successes_before

    def _resize(self, window: float) -> None:
        self._window = window
        if math.isfinite(window):
            self.slots.total_tokens = math.ceil(window)


class Retrier:
    """Repeats a request, never a conversation, so no reply is paid for twice."""

    def __init__(self, settings: RunnerSettings) -> None:
        self._settings = settings
        self._throttle = Throttle()
        self._turnstile = trio.Lock()

    async def send(self, request: Callable[[], Awaitable[Reply]]) -> Reply:
        """The reply, within `retries + 1` attempts, throttled ones aside. Raises `RunnerFault`."""
        throttle, failures = self._throttle, 0
        # The slot is held through the pauses, or waiting requests would take the place of refused ones.
        async with throttle.slots:
            while True:
                await self._stagger()
                sent_at, successes = trio.current_time(), throttle.successes
                try:
                    return await throttle.send(request)
                except RequestFailed as failure:
                    if not _may_pass(failure):
                        raise self._fault(failure, failures + 1) from failure
                    resume_at = trio.current_time() + self._pause(failure, failures)
                    if failure.status == 429 and await throttle.others_succeed(successes):
                        throttle.narrow(sent_at)
                    elif (failures := failures + 1) > self._settings.retries:
                        raise self._fault(failure, failures) from failure
                await trio.sleep_until(resume_at)

    async def _stagger(self) -> None:
        # Building a request takes CPU. One a scheduler round keeps the time that a reply
        # sits unread in its socket, and so counts as latency, short.
        async with self._turnstile:
            await trio.lowlevel.checkpoint()

    def _pause(self, failure: RequestFailed, failures: int) -> float:
        backoff = min(self._settings.retry_backoff_seconds * 2.0 ** min(failures, 30), _MAX_BACKOFF_SECONDS)
        if failure.retry_after is not None:
            return failure.retry_after + random.uniform(0, 0.1) * backoff
        return random.uniform(0.75, 1.25) * backoff

    def _fault(self, failure: RequestFailed, attempts: int) -> RunnerFault:
        status, message = failure.status, str(failure)
        advice = _ADVICE.get(status or 0)
        rejects_temperature = status == 400 and "temperature" in message
        if rejects_temperature:
            advice = 'set temperature (or judge_temperature) to "unset" in skill-lens.toml'
        fatal = (
            status in (401, 402)
            or rejects_temperature
            or failure.code in _OUT_OF_CREDIT | _REJECTED_SETTING
            # Once others have got through, these are about one request, such as a moderated prompt.
            or (status in (403, 404) and not self._throttle.successes)
        )
        tries = f" (after {attempts} attempts)" if attempts > 1 else ""
        return RunnerFault(f"{message}{tries}{f'; {advice}' if advice else ''}", fatal=fatal)


def _may_pass(failure: RequestFailed) -> bool:
    status = failure.status
    transient = status is None or status in (408, 409, 429) or status >= 500
    return transient and failure.code not in _OUT_OF_CREDIT
