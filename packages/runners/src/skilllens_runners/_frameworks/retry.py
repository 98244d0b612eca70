"""The one retry layer."""

import random
from collections.abc import Awaitable, Callable

import trio

from skilllens_records import RunnerSettings

from .._deadline import queuing
from .._protocol import RunnerFault
from .endpoint import Reply, RequestFailed
from .throttle import Throttle

_MAX_BACKOFF_SECONDS = 60
_OUT_OF_CREDIT = {"insufficient_quota", "billing_error"}
_REJECTED_SETTING = {"unsupported_parameter", "unsupported_value", "model_not_found"}
_ADVICE = {
    401: "check the API key in the environment",
    403: "check that the API key may use this model",
    404: "check the model id and the base URL",
}


class Retrier:
    """Repeats a request, never a conversation, so no reply is paid for twice."""

    def __init__(self, settings: RunnerSettings) -> None:
        self._settings = settings
        self._throttle = Throttle()

    async def send(self, request: Callable[[], Awaitable[Reply]]) -> Reply:
        """The reply, within `retries + 1` attempts, throttled ones aside. Raises `RunnerFault`."""
        throttle, failures, throttled = self._throttle, 0, 0
        while True:
            with queuing():
                attempt = await throttle.turn()
            try:
                return await throttle.send(attempt, request)
            except RequestFailed as failure:
                if not _may_pass(failure):
                    raise self._fault(failure, failures + 1) from failure
                # Under throttling the pause grows slowly and not far, since the limit may lift at any time.
                doublings = failures + min(throttled // 2, 3)
                resume_at = trio.current_time() + self._pause(failure, doublings)
                if attempt.refused and await throttle.others_succeed(attempt):
                    throttle.slow_down(attempt)
                    throttled += 1
                elif (failures := failures + 1) > self._settings.retries:
                    raise self._fault(failure, failures) from failure
            await trio.sleep_until(resume_at)

    def _pause(self, failure: RequestFailed, doublings: int) -> float:
        backoff = min(self._settings.retry_backoff_seconds * 2.0 ** min(doublings, 30), _MAX_BACKOFF_SECONDS)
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
