"""Runners by name."""

from collections.abc import Iterator
from contextlib import contextmanager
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
    "langchain": "skilllens_runners._models:LANGCHAIN",
    "pydantic-ai": "skilllens_runners._models:PYDANTIC_AI",
    "claude-code": "skilllens_runners._products.claude_code:PLUGIN",
    "codex": "skilllens_runners._products.codex:PLUGIN",
    "copilot": "skilllens_runners._products.copilot:PLUGIN",
    "gemini": "skilllens_runners._products.gemini:PLUGIN",
    "opencode": "skilllens_runners._products.opencode:PLUGIN",
    "pi": "skilllens_runners._products.pi:PLUGIN",
    "cli": "skilllens_runners._products.cli:PLUGIN",
    "acp": "skilllens_runners._acp:PLUGIN",
}


_registered: list[RunnerPlugin] = []


@contextmanager
def registered(plugin: RunnerPlugin) -> Iterator[str]:
    """Make a runner known, in this process and for the block. Gives its name."""
    if plugin.name in _BUILT_IN or any(
        each.name == plugin.name and each is not plugin for each in _registered
    ):
        raise UserError(f"another runner is called {plugin.name!r}; give this one a `name` of its own")
    _registered.append(plugin)
    try:
        yield plugin.name
    finally:
        _registered.remove(plugin)


def find_runner(name: str) -> RunnerPlugin:
    """The registered, built-in or installed runner of that name."""
    return next((each for each in _registered if each.name == name), None) or _load(name)


@cache
def _load(name: str) -> RunnerPlugin:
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
