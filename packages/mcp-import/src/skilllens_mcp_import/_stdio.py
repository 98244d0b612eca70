"""MCP's stdio transport, with a limit on what the server may say. The SDK's own reads a line of any length."""

import json
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio
import trio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp.shared.message import SessionMessage
from mcp.types import jsonrpc_message_adapter

from ._listing import MAX_BYTES

_STDERR_BYTES = 2_000
_SECONDS_TO_LEAVE = 2


class StdioServer:
    """A server's process, for as long as `connected` lasts."""

    def __init__(self, command: Sequence[str]) -> None:
        self._command = command
        self.stderr_tail = b""

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[tuple[Any, Any]]:
        """The two streams of a `ClientSession`. Raises `ValueError` once the server is past the limit."""
        # On Windows only `which` finds a script such as npx.cmd.
        program = shutil.which(self._command[0]) or self._command[0]
        pipe = subprocess.PIPE
        process = await trio.lowlevel.open_process(
            [program, *self._command[1:]], stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
        )
        assert process.stdin and process.stdout and process.stderr
        heard, incoming = anyio.create_memory_object_stream[SessionMessage]()
        outgoing, to_say = anyio.create_memory_object_stream[SessionMessage]()
        async with process.stdout, process.stderr, trio.open_nursery() as nursery:
            nursery.start_soon(_read_messages, process.stdout, heard)
            nursery.start_soon(_write_messages, to_say, process.stdin)
            nursery.start_soon(self._keep_tail, process.stderr)
            try:
                yield incoming, outgoing
            finally:
                with trio.CancelScope(shield=True):
                    await _stop(process)
                nursery.cancel_scope.cancel()

    async def _keep_tail(self, stderr: trio.abc.ReceiveStream) -> None:
        async for chunk in stderr:
            self.stderr_tail = (self.stderr_tail + chunk)[-_STDERR_BYTES:]


async def _read_messages(
    stdout: trio.abc.ReceiveStream, heard: MemoryObjectSendStream[SessionMessage]
) -> None:
    total, unfinished = 0, bytearray()
    with heard, suppress(anyio.BrokenResourceError):
        async for chunk in stdout:
            total += len(chunk)
            if total > MAX_BYTES:
                raise ValueError(f"its output is past the limit of {MAX_BYTES:,} bytes")
            unfinished += chunk
            if b"\n" in chunk:
                *lines, unfinished = unfinished.split(b"\n")
                for message in filter(None, map(_parse, lines)):
                    await heard.send(message)


def _parse(line: bytearray) -> SessionMessage | None:
    """`None` for what is no message: many servers also log to standard output."""
    if b"jsonrpc" not in line:
        return None
    try:
        document = json.loads(line.decode(errors="replace"))
        return SessionMessage(jsonrpc_message_adapter.validate_python(document))
    except (ValueError, RecursionError):
        return None


async def _write_messages(
    to_say: MemoryObjectReceiveStream[SessionMessage], stdin: trio.abc.SendStream
) -> None:
    with to_say, suppress(trio.BrokenResourceError, trio.ClosedResourceError):
        async for each in to_say:
            await stdin.send_all(
                each.message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n"
            )


async def _stop(process: trio.Process) -> None:
    """In the protocol's order: close its input, ask it to end, then end it and all that it started."""
    assert process.stdin
    await process.stdin.aclose()
    for is_final in (False, True):
        with trio.move_on_after(_SECONDS_TO_LEAVE):
            await process.wait()
        with suppress(ProcessLookupError, PermissionError):
            if sys.platform == "win32":
                process.kill()
            else:
                os.killpg(process.pid, signal.SIGKILL if is_final else signal.SIGTERM)
    await process.wait()
