"""The scripted model: it records each request and plays the script's next step."""

import asyncio
import json
import time
from collections import deque

from . import _anthropic, _chat, _gemini, _responses
from ._http import HttpServer, Response
from ._request import Request
from ._steps import Disconnect, Fail, Hang, Raw, Say

_WIRES = (_responses, _chat, _anthropic, _gemini)
_NOT_FOUND = Raw("404 page not found", 404)


class ScriptedModel:
    """A context manager. Leaving it raises the first exception that the script raised.

    `script` is a function from `Request` to step, or a list of steps indexed by `Request.turn` whose last
    one repeats. It runs on the server's only thread, so it needs no lock and must not block.
    """

    def __init__(self, script=None):
        self.script = script or [Say("done")]
        self.wires = {wire.NAME for wire in _WIRES}
        self.delay = 0
        """Seconds before each scripted step."""
        self.rate_limit = None
        """Requests admitted in any one second; the rest get 429."""
        self.requests = []
        """Every model request, including those refused by `wires` or `rate_limit`."""
        self.in_flight = 0
        self.peak_in_flight = 0
        self._admitted = deque()
        self._errors = []
        self._http = HttpServer(self._respond)

    def __enter__(self):
        self._http.start()
        self.url = f"http://127.0.0.1:{self._http.port}"
        return self

    def __exit__(self, *_):
        self._http.stop()
        if self._errors:
            raise self._errors[0]

    @property
    def connections(self):
        """How many were accepted so far."""
        return self._http.connections

    @property
    def flags(self):
        """What sends a `skill-lens run` here."""
        return ["--runner", "pydantic-ai", "--base-url", f"{self.url}/v1"]

    async def _respond(self, exchange):
        wire = next((wire for wire in _WIRES if exchange.path.endswith(wire.ENDINGS)), None)
        if wire is None or exchange.method != "POST":
            return _raw(_NOT_FOUND)
        self.in_flight += 1
        self.peak_in_flight = max(self.peak_in_flight, self.in_flight)
        try:
            return await self._play(wire, exchange)
        except asyncio.CancelledError:
            raise
        except BaseException as error:  # pytest.fail() raises no Exception
            self._errors.append(error)
            # No client retries a 400, so the test ends quickly.
            return _failure(wire, Fail(400, f"the scripted model raised {error!r}"))
        finally:
            self.in_flight -= 1

    async def _play(self, wire, exchange):
        body = json.loads(exchange.body)
        fields = wire.read(exchange.path, body)
        request = Request(wire.NAME, exchange.path, exchange.headers, body, time.monotonic(), **fields)
        self.requests.append(request)
        serial = len(self.requests)
        step = self._refusal(request) or await self._scripted(request)
        if isinstance(step, Hang):
            await exchange.abandoned()
        if isinstance(step, Hang | Disconnect):
            return None
        response = _render(wire, step, request, serial)
        request.status = response.status
        return response

    def _refusal(self, request):
        if request.wire not in self.wires:
            return _NOT_FOUND
        if self.rate_limit is not None:
            while self._admitted and self._admitted[0] <= request.time - 1:
                self._admitted.popleft()
            if len(self._admitted) >= self.rate_limit:
                return Fail(429, "rate limit reached", retry_after=1)
            self._admitted.append(request.time)
        return None

    async def _scripted(self, request):
        script = self.script
        step = script(request) if callable(script) else script[min(request.turn, len(script) - 1)]
        await asyncio.sleep(self.delay)
        return step


def _render(wire, step, request, serial):
    if isinstance(step, Raw):
        return _raw(step)
    if isinstance(step, Fail):
        return _failure(wire, step)
    model = step.model or request.model
    if request.streamed:
        stream = "".join(map(_server_sent_event, wire.events(step, model, serial)))
        return Response(200, stream.encode(), "text/event-stream")
    return Response(200, json.dumps(wire.whole(step, model, serial)).encode())


def _raw(step):
    body = step.body if isinstance(step.body, str | bytes) else json.dumps(step.body)
    return Response(step.status, body.encode() if isinstance(body, str) else body, headers=step.headers)


def _failure(wire, fail):
    headers = {} if fail.retry_after is None else {"retry-after": str(fail.retry_after)}
    return Response(fail.status, json.dumps(wire.error(fail)).encode(), headers=headers)


def _server_sent_event(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"
