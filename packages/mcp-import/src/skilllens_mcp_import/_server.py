"""Asking a local stdio server for its tools."""

import shlex
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from skilllens_schema import UserError
from skilllens_schema._internal import first_error

from ._listing import EMPTY_CURSOR, Listing

if TYPE_CHECKING:
    from mcp import ClientSession

DEFAULT_TIMEOUT = 60.0
MAX_PAGES = 1_000


async def list_server_tools(command: Sequence[str], *, timeout: float = DEFAULT_TIMEOUT) -> list[Any]:
    """Start a server, list all pages of its tools, and stop it. Runs under trio. Raises `UserError`."""
    return (await ask_server(command, timeout)).warned_tools()


async def ask_server(command: Sequence[str], timeout: float) -> Listing:
    """As `list_server_tools`, with all else that the server said."""
    import anyio
    import trio
    from mcp import MCPError

    from ._stdio import StdioServer

    server = StdioServer(command)
    try:
        with trio.move_on_after(timeout):
            async with server.connected() as streams:
                return await _converse(*streams)
        problem = f"did not list its tools within {timeout:g} seconds (see --timeout)"
    except* OSError as group:
        problem = f"could not be run: {first_error(group)}"
    # The SDK refuses a malformed reply with ValueError, and an unknown protocol with RuntimeError.
    except* (MCPError, ValueError, RuntimeError) as group:
        problem = f"did not list its tools: {first_error(group)}"
    except* anyio.BrokenResourceError:
        problem = "did not list its tools: it closed its input"
    last_words = server.stderr_tail.decode(errors="replace").strip()
    ending = f"\nIts standard error ends with:\n{last_words}" if last_words else ""
    raise UserError(f"the server `{shlex.join(command)}` {problem}{ending}")


async def _converse(incoming: Any, outgoing: Any) -> Listing:
    from mcp import ClientSession

    tools: list[Any] = []

    async def keep_as_sent(request: Any, call_next: Any) -> Any:
        # The SDK would refuse a whole page over one schema without `type`, so it is shown none.
        result = await call_next(request)
        if request.method != "tools/list" or not isinstance(result.get("tools"), list):
            return result
        tools.extend(result["tools"])
        return {**result, "tools": []}

    async with ClientSession(incoming, outgoing, middleware=[keep_as_sent]) as session:
        await _greet(session)
        doubts = await _turn_pages(session)
        return Listing(tools, session.instructions or "", doubts)


async def _greet(session: "ClientSession") -> None:
    """From revision 2026-07-28 on there is no handshake. It goes first, as older servers may ignore all else."""
    from mcp import MCPError

    try:
        await session.initialize()
    except MCPError as refusal:
        try:
            await session.discover()
        except MCPError:
            raise refusal from None


async def _turn_pages(session: "ClientSession") -> tuple[str, ...]:
    """Ask for every page, and give a warning if some may be left."""
    from mcp.types import PaginatedRequestParams

    seen: set[str] = set()
    page = await session.list_tools()
    while (cursor := page.next_cursor) is not None:
        # Only the revisions without a handshake say that an empty cursor is a cursor.
        if not cursor and session.initialize_result:
            return (EMPTY_CURSOR,)
        if cursor in seen:
            raise ValueError(f"it sent the cursor {cursor[:100]!r} twice")
        seen.add(cursor)
        if len(seen) == MAX_PAGES:
            raise ValueError(f"it is past the limit of {MAX_PAGES:,} pages")
        page = await session.list_tools(params=PaginatedRequestParams(cursor=cursor))
    return ()
