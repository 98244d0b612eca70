"""A keep-alive HTTP/1.1 server on loopback, run by one asyncio loop in a thread."""

import asyncio
import threading
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field

import h11


@dataclass
class Response:
    status: int
    body: bytes
    content_type: str = "application/json"
    headers: dict[str, str] = field(default_factory=dict)


class Exchange:
    """One request, and the connection that it came by."""

    def __init__(self, head, body, reader):
        self.method = head.method.decode()
        self.path = head.target.decode().partition("?")[0]
        self.headers = {name.decode(): value.decode("latin-1") for name, value in head.headers}
        self.body = body
        self._reader = reader

    async def abandoned(self):
        """Wait until the client hangs up."""
        with suppress(ConnectionError):
            await self._reader.read()


class HttpServer:
    """`respond` turns an `Exchange` into a `Response`, or into None to drop the connection."""

    def __init__(self, respond):
        self.connections = 0
        self._respond = respond

    def start(self):
        listening = Future()
        self._thread = threading.Thread(target=asyncio.run, args=[self._serve(listening)], daemon=True)
        self._thread.start()
        self.port = listening.result(timeout=30)

    def stop(self):
        self._loop.call_soon_threadsafe(self._stopping.set)
        self._thread.join()

    async def _serve(self, listening):
        self._loop, self._stopping = asyncio.get_running_loop(), asyncio.Event()
        # asyncio sets TCP_NODELAY on every connection that it accepts.
        server = await asyncio.start_server(self._converse, "127.0.0.1", 0, backlog=2048)
        listening.set_result(server.sockets[0].getsockname()[1])
        await self._stopping.wait()
        server.close()

    async def _converse(self, reader, writer):
        self.connections += 1
        connection = h11.Connection(h11.SERVER)
        # Cancelling is how `asyncio.run` ends the conversations that are open at `stop`.
        with suppress(ConnectionError, h11.RemoteProtocolError, asyncio.CancelledError):
            while exchange := await _receive(connection, reader):
                response = await self._respond(exchange)
                if response is None:
                    break
                writer.write(_encode(connection, exchange, response))
                await writer.drain()
                if connection.our_state is h11.MUST_CLOSE:
                    break
                connection.start_next_cycle()
        writer.close()


async def _receive(connection, reader):
    head, body = None, bytearray()
    while True:
        match event := connection.next_event():
            case h11.NEED_DATA:
                connection.receive_data(await reader.read(1 << 16))
            case h11.Request():
                head = event
            case h11.Data():
                body += event.data
            case h11.EndOfMessage():
                return Exchange(head, body, reader)
            case _:
                return None


def _encode(connection, exchange, response):
    headers = {"content-type": response.content_type, "content-length": str(len(response.body))}
    head = h11.Response(status_code=response.status, headers=list((headers | response.headers).items()))
    body = h11.Data(b"" if exchange.method == "HEAD" else response.body)
    return b"".join(connection.send(event) for event in (head, body, h11.EndOfMessage()))
