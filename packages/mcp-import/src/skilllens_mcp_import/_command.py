"""The command line, shared by `skilllens-mcp-import` and `skill-lens mcp-import`."""

import logging
import math
import os
import shlex
import sys
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from cyclopts import App, CycloptsError, Parameter

from skilllens_schema import UserError

from ._library import import_tools
from ._listing import MAX_BYTES, Listing, read_listing
from ._server import DEFAULT_TIMEOUT, ask_server


def command(
    source: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    /,
    *,
    tool: Annotated[list[str] | None, Parameter(metavar="NAME")] = None,
    server: Annotated[str | None, Parameter(metavar="COMMAND")] = None,
    timeout: Annotated[float | None, Parameter(metavar="SECONDS")] = None,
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
        if timeout is not None:
            raise UserError("--timeout is read only with --server")
        listing = read_listing(_read(source))
    elif server is not None and source is None:
        listing = _ask(server, DEFAULT_TIMEOUT if timeout is None else timeout)
    else:
        raise UserError('give exactly one of: a JSON file, - for standard input, or --server "COMMAND"')
    imported = import_tools(listing.tools, tool or (), instructions=listing.instructions)
    for warning in (*listing.warnings, *imported.warnings):
        _tell(f"warning: {warning}")
    _show(imported.yaml)


def main() -> int:
    """Run `skilllens-mcp-import`, and return its exit code."""
    app = App(
        name="skilllens-mcp-import",
        default_command=command,
        version=_version,
        default_parameter=Parameter(negative_iterable=(), json_list=False, show_default=False),
        result_action="return_value",
    )
    try:
        app(exit_on_error=False, print_error=False)
    except (CycloptsError, UserError) as error:
        _tell(f"error: {error}")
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


def _ask(server: str, timeout: float) -> Listing:
    if not (find_spec("mcp") and find_spec("trio")):
        raise UserError(
            "--server needs an extra; install again from your source, as 'skilllens-mcp-import[server]'"
        )
    import trio

    try:
        words = shlex.split(server)
    except ValueError as error:
        raise UserError(f"--server is not a valid command line: {error}") from error
    if not words:
        raise UserError("--server is empty; give the command that starts the server")
    if not 0 < timeout < math.inf:
        raise UserError("--timeout must be a positive number of seconds")
    # Without a handler, the SDK prints a traceback for each message that it did not expect.
    logging.basicConfig(handlers=[logging.NullHandler()])
    try:
        return trio.run(ask_server, words, timeout)
    except* KeyboardInterrupt:
        raise KeyboardInterrupt from None


def _tell(message: str) -> None:
    # The message may quote a server, which must not get to drive the terminal.
    shown = "".join(char if char.isprintable() or char == "\n" else ascii(char)[1:-1] for char in message)
    # With standard error closed, `print` would write into the YAML.
    if sys.stderr:
        with suppress(OSError):
            print(shown, file=sys.stderr)


def _show(text: str) -> None:
    if not sys.stdout:
        raise UserError("standard output is closed")
    # Eval files are UTF-8, whatever the terminal uses.
    try:
        sys.stdout.buffer.write(text.encode())
        sys.stdout.buffer.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise UserError(f"the output cannot be written: {error.strerror}") from error
