"""The table of commands, and what every one of them does with an error."""

import keyword
import signal
import warnings
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from skilllens_schema import InvalidInput, UserError

from . import __version__
from ._exit import Exit, Failed
from ._terminal import tell

_COMMANDS = {
    "run": "Run the evals of skills, and gate on the result.",
    "init": "Write a starter suite for a skill.",
    "list": "Check skills and their eval files, and count the cases.",
    "view": "Open a stored run as an HTML page.",
    "lint": "Report every problem in skills and their eval files.",
    "trial": "Run one case once, and keep everything that happened.",
    "benchmark": "Compare a skill with a baseline, into a numbered iteration folder.",
    "regrade": "Score a stored run against today's evals, calling no agent.",
    "runs": "List, show, export, repair and prune stored runs.",
    "grade": "Record your own verdict on a trial.",
    "measurements": "Show a skill's pass rates over its stored trials.",
    "generate": "Write routing cases from usage, or have a model draft cases.",
    "unit-test": "Check mechanical assertions, or have a model draft them.",
    "composability": "Find the skills with which a skill meets more errors.",
    "family-overlap": "Find related skills that compete for the same requests.",
    "import": "Turn a corpus of tasks into routing cases.",
    "schema": "Print the JSON Schema of an eval file, a tool library, the config or the report.",
    "mcp-import": "Turn an MCP server's tool listing into mock tools.",
}


def build_app() -> App:
    app = App(
        name="skill-lens",
        help="The test runner for Agent Skills.",
        version=__version__,
        default_parameter=Parameter(negative_iterable=(), allow_repeating=True, show_default=False),
        result_action="return_value",
    )
    for position, (name, summary) in enumerate(_COMMANDS.items()):
        module = name.replace("-", "_") + "_" * keyword.iskeyword(name)
        app.command(f"{__package__}._commands.{module}:command", name=name, help=summary, sort_key=position)
    return app


def dispatch(arguments: Sequence[str]) -> int:
    """Run one command line. An error of the user's is a message and an exit code, never a traceback."""
    warnings.showwarning = lambda message, *_, **__: tell(f"warning: {message}")
    # Until a run takes over the signals, SIGTERM unwinds like Ctrl-C, so that nothing is left behind.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    app = build_app()
    if not arguments:
        app.help_print([])
        return Exit.USAGE
    code = Exit.USAGE
    try:
        return int(app(list(arguments), exit_on_error=False, print_error=False) or Exit.OK)
    except* CycloptsError as group:
        tell(f"error: {_first(group)}\nSee: skill-lens --help")
    except* Failed as group:
        tell(f"error: {_first(group)}")
        code = Exit.FAILED
    except* UserError as group:
        tell(_describe(_first(group)))
    except* KeyboardInterrupt:
        tell("Interrupted.")
        code = Exit.INTERRUPTED
    return code


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def _describe(error: BaseException) -> str:
    # Editors and CI read `file:line:column:` only at the start of a line.
    return str(error) if isinstance(error, InvalidInput) else f"error: {error}"
