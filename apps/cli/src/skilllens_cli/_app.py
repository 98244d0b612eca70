"""The table of commands, and what every one of them does with an error."""

import keyword
import warnings
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

from cyclopts import App, CycloptsError, Group, Parameter

from skilllens_schema import InvalidInput, UserError
from skilllens_schema._internal import first_error

from . import __version__
from ._exit import Exit, Failed
from ._process import Stopping
from ._terminal import tell

_COMMANDS = {
    "Start here": {
        "run": "Run the evals of skills, and exit 1 if they fail.",
        "init": "Set a repository up, or write a starter eval file for a skill.",
        "list": "Find skills, check their eval files, and count the cases.",
    },
    "Improve a skill": {
        "lint": "Report every problem in skills and their eval files.",
        "trial": "Run one case once, and keep everything that happened.",
        "benchmark": "Compare a skill with a baseline, in a numbered folder.",
        "ablate": "Find which parts of a skill earn their tokens.",
        "optimize": "Search for a better description or body, and measure the gain.",
        "audit": "Test the tests: can a suite fail, and can its judge be believed?",
        "unit-test": "Check a skill's selftune assertions, or draft some.",
    },
    "Stored runs": {
        "view": "Open a stored run as an HTML page.",
        "runs": "List, show, compare, import, export, repair and prune stored runs.",
        "regrade": "Score a stored run against today's evals, with no agent.",
        "grade": "Record your own verdict on a trial.",
        "measurements": "Show a skill's pass rates over its stored trials.",
    },
    "Write cases": {
        "generate": "Write cases from your agents' logs, or have a model draft them.",
        "convert": "Write a skill's evals, from any format, as native YAML.",
        "import": "Turn SkillsBench tasks into cases that trigger a skill.",
        "mcp-import": "Turn an MCP server's tool listing into mock tools.",
        "schema": "Print a JSON Schema, for editors and scripts.",
    },
    "Skills that clash": {
        "composability": "Find the skills that bring more errors when used with yours.",
        "family-overlap": "Find related skills that compete for the same requests.",
    },
}
_COMPLETION = {
    "--install-completion": ("install", "Set up tab completion for bash, zsh or fish."),
    "--show-completion": ("print_script", "Print the completion script, and change no file."),
}
# The others need file locks and process groups, which Windows lacks.
_PORTABLE = {"convert", "init", "lint", "list", "mcp-import", "schema"}
# The parser would call each of these arguments ARGS.
_USAGE = {
    **dict.fromkeys(["run", "list", "lint", "generate"], "[OPTIONS] [PATH...]"),
    **dict.fromkeys(["view", "regrade"], "[OPTIONS] [RUN]"),
    "convert": "[OPTIONS] [SKILL]",
    "init": "[OPTIONS] [PATH]",
    "grade": "(--verdict VERDICT | --from FILE) [OPTIONS] [RUN]",
    "mcp-import": "[OPTIONS] [SOURCE]",
}
_DETAILS = {
    "run": "The default runner only echoes each task. To measure a skill, name an agent:\n\n"
    "`skill-lens run skills --runner pydantic-ai --judge pydantic-ai`\n\n"
    "A trial is one attempt at one case. A flag beats the same setting in skill-lens.toml.",
    "init": "At a repository's root it writes the config; `skill-lens generate --pilot` then writes the cases.",
    "regrade": "The run's own flags apply, apart from --allow-scripts, --max-spend and those that you give.",
    "generate": "Routing cases are requests that should, or should not, trigger the skill. "
    "Name the skill with --skill-path or --skill.",
    "unit-test": "Name the skill with --skill-path or --skill.",
    "composability": "It reads your agents' logs or transcripts, and runs nothing.",
    "family-overlap": "Name the family of skills with --skills, --prefix or --skills-dir.",
}


def build_app() -> App:
    app = App(
        name="skill-lens",
        help="The test runner for Agent Skills. `skill-lens COMMAND --help` lists a command's flags.",
        version=__version__,
        default_parameter=Parameter(negative_iterable=(), json_list=False, show_default=False),
        group_parameters=Group.create_default_parameters("Options"),
        group_commands=Group("Options", sort_key=len(_COMMANDS)),
    )
    for rank, (title, commands) in enumerate(_COMMANDS.items()):
        group = Group(title, sort_key=rank)
        for position, (name, summary) in enumerate(commands.items()):
            module = name.replace("-", "_") + "_" * keyword.iskeyword(name)
            usage: dict[str, Any] = (
                {"usage": f"Usage: skill-lens {name} {_USAGE[name]}"} if name in _USAGE else {}
            )
            app.command(
                f"{__package__}._commands.{module}:command",
                name=name,
                help=f"{summary}\n\n{_DETAILS.get(name, '')}",
                group=group,
                sort_key=position,
                **usage,
            )
    for flag, (function, summary) in _COMPLETION.items():
        app.command(f"{__package__}._commands.completion:{function}", name=flag, help=summary)
    return app


def dispatch(arguments: Sequence[str]) -> int:
    """Run one command line. An error of the user's is a message and an exit code, never a traceback."""
    warnings.showwarning = lambda message, *_, **__: tell(f"warning: {message}")
    app = build_app()
    if not arguments:
        app.help_print([])
        return Exit.USAGE
    command = [name for name in arguments[:1] if any(name in each for each in _COMMANDS.values())]
    if command and command[0] not in _PORTABLE and not find_spec("fcntl"):
        tell(f"error: `skill-lens {command[0]}` needs Linux or macOS; on Windows, install and run it in WSL")
        return Exit.USAGE
    code, stopping = Exit.USAGE, Stopping()
    try:
        function, bound, _ = app.parse_args(list(arguments), exit_on_error=False, print_error=False)
        stopping.listen()
        return int(function(*bound.args, **bound.kwargs) or Exit.OK)
    except* CycloptsError as group:
        tell(f"error: {first_error(group)}\nSee: {' '.join(['skill-lens', *command, '--help'])}")
    except* Failed as group:
        tell(f"error: {first_error(group)}")
        code = Exit.FAILED
    except* UserError as group:
        tell(_describe(first_error(group)))
    except* KeyboardInterrupt:
        tell("Interrupted.")
        code = stopping.exit_code
    return code


def _describe(error: BaseException) -> str:
    # Editors and CI read `file:line:column:` only at the start of a line.
    return str(error) if isinstance(error, InvalidInput) else f"error: {error}"
