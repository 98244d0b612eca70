"""The SDK's connection, joined to the pipes of a sandboxed process.

The SDK runs on asyncio and pairs requests with answers. The pipes are read here, on trio, so that messages are
recorded in the order in which they came.
"""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any, Protocol

import trio
from acp import RequestError
from acp.connection import Connection

from skilllens_sandbox import Process

from .._bridge import in_asyncio
from .._products.lines import Stderr, lines

Json = dict[str, Any]
# A child that the agent left behind may hold its pipes open.
_DRAIN_SECONDS = 1
_EXIT_SECONDS = 5


class Client(Protocol):
    def sent(self, message: Json) -> None: ...

    def feed(self, line: str) -> None: ...

    def permit(self, params: Json) -> Json: ...

    async def fill_in(self, form: Json) -> Json: ...


class _Queues:
    """The SDK's transport."""

    def __init__(self) -> None:
        self.incoming: asyncio.Queue[Json | None] = asyncio.Queue()
        self.outgoing: asyncio.Queue[Json] = asyncio.Queue()

    async def send(self, message: Json) -> None:
        await self.outgoing.put(message)

    async def receive(self) -> Json | None:
        return await self.incoming.get()

    async def close(self) -> None:
        """The pipes close with the process."""

    async def deliver(self, message: Json | None) -> None:
        await in_asyncio(lambda: self.incoming.put(message))


class Link:
    def __init__(self, connection: Connection, process: Process) -> None:
        self._connection, self._process = connection, process

    async def let_exit(self) -> None:
        """Hang up, and give the agent a moment to write its logs before it is killed."""
        await self._process.stdin.aclose()
        with trio.move_on_after(_EXIT_SECONDS):
            await self._process.wait()

    async def request(self, method: str, **params: Any) -> Json:
        """Raises `RequestError` for the agent's error, and `ConnectionError` once it is gone."""
        result = await in_asyncio(lambda: self._connection.send_request(method, params))
        return result if isinstance(result, dict) else {}


@asynccontextmanager
async def open_link(process: Process, client: Client, stderr: Stderr, max_bytes: int) -> AsyncIterator[Link]:
    queues, handler = _Queues(), _handler(client)

    async def connect() -> Connection:
        return Connection(handler, queues)

    connection = await in_asyncio(connect)
    try:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(stderr.drain, process.stderr)
            nursery.start_soon(_write, process.stdin, queues, client)
            nursery.start_soon(_read, process.stdout, max_bytes, queues, client)
            nursery.start_soon(_watch, process, queues)
            try:
                yield Link(connection, process)
            except ConnectionError:
                # Its last words on stderr say why.
                with trio.move_on_after(_DRAIN_SECONDS):
                    await process.wait()
                    await trio.sleep(0.05)
                raise
            nursery.cancel_scope.cancel()
    finally:
        with trio.CancelScope(shield=True):
            await in_asyncio(connection.close)


def _handler(client: Client) -> Callable[[str, Any, bool], Any]:
    token = trio.lowlevel.current_trio_token()

    def permit(params: Json) -> Json:
        return trio.from_thread.run_sync(client.permit, params, trio_token=token)

    async def handle(method: str, params: Any, _is_notification: bool) -> Json:
        if method != "session/request_permission":
            raise RequestError.method_not_found(method)
        try:
            return await asyncio.to_thread(permit, params)
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            raise RequestError.invalid_params() from error

    return handle


async def _write(stream: trio.abc.SendStream, queues: _Queues, client: Client) -> None:
    with suppress(trio.BrokenResourceError, trio.ClosedResourceError):
        while True:
            message = await in_asyncio(queues.outgoing.get)
            client.sent(message)
            await stream.send_all(json.dumps(message).encode() + b"\n")


async def _read(stream: trio.abc.ReceiveStream, max_bytes: int, queues: _Queues, client: Client) -> None:
    async for line in lines(stream, max_bytes):
        client.feed(line)
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            continue
        # Notifications need no answer, and the client has read them.
        match message:
            case {"id": id, "method": "elicitation/create", "params": dict(form)}:
                # Answered here, so that the trial's timeout and Ctrl-C also stop a played user.
                answer = {"jsonrpc": "2.0", "id": id, "result": await client.fill_in(form)}
                await in_asyncio(partial(queues.send, answer))
            case {"id": _}:
                await queues.deliver(message)
    await queues.deliver(None)


async def _watch(process: Process, queues: _Queues) -> None:
    await process.wait()
    await trio.sleep(_DRAIN_SECONDS)
    await queues.deliver(None)
