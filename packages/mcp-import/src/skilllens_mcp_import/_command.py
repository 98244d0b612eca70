"""The command line, shared by `skilllens-mcp-import` and `skill-lens mcp-import`."""

import logging
import os
import shlex
import sys
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, CycloptsError, Parameter

from skilllens_schema import UserError

from ._library import import_tools
from ._listing import MAX_BYTES, parse_listing
from ._server import DEFAULT_TIMEOUT, list_server_tools


def command(
    source: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    /,
    *,
    tool: Annotated[list[str] | None, Parameter(metavar="NAME")] = None,
    server: Annotated[str | None, Parameter(metavar="COMMAND")] = None,
    timeout: Annotated[float, Parameter(metavar="SECONDS")] = DEFAULT_TIMEOUT,
) -> None:
    """Turn an MCP server's tool listing into mock tools.

    Parameters
    ----------
    source
        A JSON file with a saved tools/list reply, or - for standard input.
    tool
        Import only this tool; repeat it for several.
    server
        Start this command as a stdio server and list its tools, in place of SOURCE.
    timeout
        Seconds that the server may take. Default: 60.
    """
    # The parser lets a leading hyphen through for the sake of `-`.
    if source is not None and source.startswith("-") and source != "-":
        raise UserError(f"unknown option {source}")
    if source is not None and server is None:
        tools = parse_listing(_read(source))
    elif server is not None and source is None:
        tools = _ask(server, timeout)
    else:
        raise UserError('give exactly one of: a JSON file, - for standard input, or --server "COMMAND"')
    imported = import_tools(tools, tool or ())
    for warning in imported.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    _show(imported.yaml)


def main() -> int:
    """Run `skilllens-mcp-import`, and return its exit code."""
    app = App(
        name="skilllens-mcp-import",
        default_command=command,
        version=_version,
        default_parameter=Parameter(negative_iterable=(), allow_repeating=True, show_default=False),
        result_action="return_value",
    )
    try:
        app(exit_on_error=False, print_error=False)
    except (CycloptsError, UserError) as error:
        # The message may quote a server, which must not get to drive the terminal.
        shown = (char if char.isprintable() or char == "\n" else ascii(char)[1:-1] for char in str(error))
        print(f"error: {''.join(shown)}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


def _version() -> str:
    try:
        return version("skilllens-mcp-import")
    except PackageNotFoundError:
        return version("skilllens")  # the bundle of all packages


def _read(source: str) -> bytes:
    try:
        with os.fdopen(0, "rb", closefd=False) if source == "-" else Path(source).open("rb") as stream:
            return stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise UserError(f"{source} cannot be read: {error.strerror}") from error


def _ask(server: str, timeout: float) -> list[Any]:
    import trio

    try:
        words = shlex.split(server)
    except ValueError as error:
        raise UserError(f"--server is not a valid command line: {error}") from error
    if not words:
        raise UserError("--server is empty; give the command that starts the server")
    if not timeout > 0:
        raise UserError("--timeout must be a positive number of seconds")
    # Without a handler, the SDK prints a traceback for each line of a server's that is not a message.
    logging.basicConfig(handlers=[logging.NullHandler()])
    try:
        return trio.run(partial(list_server_tools, words, timeout=timeout))
    except* KeyboardInterrupt:
        raise KeyboardInterrupt from None


def _show(text: str) -> None:
    # Eval files are UTF-8, whatever the terminal uses.
    try:
        sys.stdout.buffer.write(text.encode())
        sys.stdout.buffer.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise UserError(f"the output cannot be written: {error.strerror}") from error
