"""A case's mock tools, as an MCP server.

The product starts a relay that joins its pipes to a server in this process. So the scripted answers are never
in the agent's reach, and the SDK is imported once a run and not once a trial.
"""

import re
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, cast

import trio

from skilllens_schema import ToolError

from .._conversation import Conversation
from .._mock_tools import MockAnswers
from .._places.place import Place
from .._protocol import RunnerFault
from .lines import lines

SERVER_NAME = "app"
"""Products put it before each tool's name, where the model reads it."""
_MAX_REQUEST_BYTES = 100_000_000
# Claude Code would hide the tools behind a search, whose call would count as one of the agent's.
_ALWAYS_LOAD = {"anthropic/alwaysLoad": True}


class Mocks:
    """The mock tools of one conversation."""

    def __init__(self, conversation: Conversation) -> None:
        self.command: tuple[str, ...] = ()
        self.hosts: tuple[str, ...] = ()
        self._tools = {tool.name: tool for tool in conversation.trial.tools}
        self._answers = MockAnswers(conversation)
        self._listed = False
        self._token = secrets.token_hex(16)

    def case_name(self, traced: str) -> str:
        """The case's name for a tool that a product has prefixed, and perhaps respelt."""
        prefix = re.match(rf"(?:mcp[_.]+)?{SERVER_NAME}(?:__|[_./-])", traced)
        name = traced[prefix.end() :] if prefix else ""
        alike = (known for known in self._tools if known.replace("-", "_") == name.replace("-", "_"))
        return name if name in self._tools else next(alike, traced)

    def rejects(self, name: str, arguments: dict[str, Any]) -> bool:
        return name in self._tools and bool(self._tools[name].rejection(arguments))

    def check_listed(self, runner: str) -> None:
        if self._tools and not self._listed:
            raise RunnerFault(
                f"{runner} never listed the mock tools, so the agent could not have called them"
            )

    @asynccontextmanager
    async def serving(self, place: Place, scratch: Path) -> AsyncIterator[None]:
        """Sets `command` and `hosts` for as long as the block lasts."""
        if not self._tools:
            yield
            return
        server = self._server()
        listeners = await trio.open_tcp_listeners(0, host="127.0.0.1")
        relay = scratch / "relay.py"
        relay.write_bytes(Path(__file__).with_name("relay.py").read_bytes())
        address = place.way_to(listeners[0].socket.getsockname()[1])
        self.command = (*place.python, str(relay), address, self._token)
        self.hosts = (address,)
        async with trio.open_nursery() as nursery:
            await nursery.start(trio.serve_listeners, lambda stream: self._serve(server, stream), listeners)
            yield
            nursery.cancel_scope.cancel()

    def _server(self) -> Any:
        from mcp import types
        from mcp.server.lowlevel import Server

        async def list_tools(*_: Any) -> types.ListToolsResult:
            self._listed = True
            tools = [
                types.Tool(
                    name=t.name, description=t.description, input_schema=t.input_schema, _meta=_ALWAYS_LOAD
                )
                for t in self._tools.values()
            ]
            return types.ListToolsResult(tools=tools)

        async def call_tool(_: Any, call: types.CallToolRequestParams) -> types.CallToolResult:
            tool = self._tools.get(call.name)
            reply = self._answers.answer(tool, call.arguments or {}) if tool else ToolError("no such tool")
            text = reply.error if isinstance(reply, ToolError) else reply
            return types.CallToolResult(
                content=[types.TextContent(type="text", text=text)], is_error=isinstance(reply, ToolError)
            )

        return Server(SERVER_NAME, version="1", on_list_tools=list_tools, on_call_tool=call_tool)

    async def _serve(self, server: Any, stream: trio.SocketStream) -> None:
        from mcp.server.stdio import stdio_server

        incoming = lines(stream, _MAX_REQUEST_BYTES)
        # A product that is killed hangs up at any moment.
        with suppress(trio.BrokenResourceError, ExceptionGroup):
            if await anext(incoming, "") == self._token:
                async with stdio_server(cast(Any, incoming), cast(Any, _Writer(stream))) as streams:
                    await server.run(*streams, server.create_initialization_options())


class _Writer:
    def __init__(self, stream: trio.SocketStream) -> None:
        self._stream = stream

    async def write(self, text: str) -> None:
        await self._stream.send_all(text.encode())

    async def flush(self) -> None:
        """Nothing is buffered."""
