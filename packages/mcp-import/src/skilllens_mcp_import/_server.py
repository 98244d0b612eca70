"""Asking a local stdio server for its tools."""

import os
import shlex
import tempfile
from collections.abc import Sequence
from typing import IO, Any, TextIO, cast

from skilllens_schema import UserError

DEFAULT_TIMEOUT = 60.0
_STDERR_BYTES = 2_000


async def list_server_tools(command: Sequence[str], *, timeout: float = DEFAULT_TIMEOUT) -> list[Any]:
    """Start a server, list all pages of its tools, and stop it. Runs under trio. Raises `UserError`."""
    import trio
    from mcp import MCPError

    with tempfile.TemporaryFile() as stderr:
        try:
            with trio.move_on_after(timeout):
                return await _list_pages(command, cast(TextIO, stderr))
            problem = f"did not list its tools within {timeout:g} seconds (see --timeout)"
        except* OSError as group:
            problem = f"could not be run: {_first(group)}"
        # The SDK refuses a malformed reply with ValueError, and an unknown protocol with RuntimeError.
        except* (MCPError, ValueError, RuntimeError) as group:
            problem = f"did not list its tools: {_first(group)}"
        raise UserError(f"the server `{shlex.join(command)}` {problem}{_last_words(stderr)}")


async def _list_pages(command: Sequence[str], stderr: TextIO) -> list[Any]:
    from mcp import ClientSession, StdioServerParameters, stdio_client
    from mcp.types import PaginatedRequestParams

    tools: list[Any] = []

    async def keep_as_sent(request: Any, call_next: Any) -> Any:
        # The SDK would refuse a whole page over one schema without `type`, so it is shown none.
        result = await call_next(request)
        if request.method != "tools/list" or not isinstance(result.get("tools"), list):
            return result
        tools.extend(result["tools"])
        return {**result, "tools": []}

    server = StdioServerParameters(command=command[0], args=list(command[1:]), env=dict(os.environ))
    async with (
        stdio_client(server, stderr) as (reader, writer),
        ClientSession(reader, writer, middleware=[keep_as_sent]) as session,
    ):
        await session.initialize()
        seen: set[str] = set()
        page = await session.list_tools()
        while cursor := page.next_cursor:
            if cursor in seen:
                raise ValueError(f"it sent the cursor {cursor!r} twice")
            seen.add(cursor)
            page = await session.list_tools(params=PaginatedRequestParams(cursor=cursor))
    return tools


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def _last_words(stderr: IO[bytes]) -> str:
    stderr.seek(max(stderr.seek(0, os.SEEK_END) - _STDERR_BYTES, 0))
    text = stderr.read(_STDERR_BYTES).decode(errors="replace").strip()
    return f"\nIts standard error ends with:\n{text}" if text else ""
