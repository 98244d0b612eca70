"""Runners by name."""

from difflib import get_close_matches
from functools import cache
from pkgutil import resolve_name

from skilllens_schema import UserError

from ._protocol import RunnerPlugin

ENTRY_POINT_GROUP = "skilllens.runners"

# A table, not entry points: reading every installed package's metadata would slow each start.
_BUILT_IN = {
    "fake": "skilllens_runners._fake:PLUGIN",
    "echo": "skilllens_runners._fake:ECHO",
    "langchain": "skilllens_runners._frameworks:LANGCHAIN",
    "pydantic-ai": "skilllens_runners._frameworks:PYDANTIC_AI",
    "claude-code": "skilllens_runners._products.claude_code:PLUGIN",
    "codex": "skilllens_runners._products.codex:PLUGIN",
    "copilot": "skilllens_runners._products.copilot:PLUGIN",
    "gemini": "skilllens_runners._products.gemini:PLUGIN",
    "opencode": "skilllens_runners._products.opencode:PLUGIN",
    "pi": "skilllens_runners._products.pi:PLUGIN",
    "cli": "skilllens_runners._products.cli:PLUGIN",
    "acp": "skilllens_runners._acp:PLUGIN",
}


@cache
def find_runner(name: str) -> RunnerPlugin:
    """The built-in or installed runner of that name."""
    known = _BUILT_IN if name in _BUILT_IN else _BUILT_IN | _installed()
    if name not in known:
        guess = "".join(f"did you mean {match!r}? " for match in get_close_matches(name, known, 1))
        raise UserError(f"unknown runner {name!r}; {guess}The runners are: {', '.join(sorted(known))}")
    try:
        plugin = resolve_name(known[name])
    except Exception as error:
        raise UserError(f"runner {name!r} cannot be loaded from {known[name]}: {error}") from error
    if not isinstance(plugin, RunnerPlugin):
        raise UserError(f"runner {name!r} cannot be used: {known[name]} is not a RunnerPlugin")
    return plugin


def _installed() -> dict[str, str]:
    from importlib.metadata import entry_points

    return {point.name: point.value for point in entry_points(group=ENTRY_POINT_GROUP)}
