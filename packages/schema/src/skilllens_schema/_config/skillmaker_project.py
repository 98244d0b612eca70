"""`skillmaker.config.json`: where a project keeps its bundles, and the ACP agents that it names."""

import os
from pathlib import Path

import msgspec
from msgspec.structs import replace

from .._diagnostics import Diagnostic, InvalidInput, Location
from .._parsing.text import read_text
from .sensitive import sensitive_settings
from .table import Config, RunnerConfig

PROJECT_FILE = "skillmaker.config.json"


class _Provider(msgspec.Struct):
    command: tuple[str, ...]


class _Project(msgspec.Struct, rename="camel"):
    skills_dir: str = "skills"
    providers: dict[str, _Provider] = {}


def with_providers(config: Config, start: Path) -> Config:
    """`config` with the providers of the skillmaker project around `start` as ACP runners."""
    if (found := _nearest(start)) is None:
        return config
    tables = {
        name: replace(config.runners.get(name, RunnerConfig()), protocol="acp", command=provider.command)
        for name, provider in found[1].providers.items()
        if provider.command
    }
    commands = {name: RunnerConfig(command=table.command) for name, table in tables.items()}
    asked = sensitive_settings({"runners": commands}, str(found[0] / PROJECT_FILE))
    needs_trust = tuple(dict.fromkeys((*config.needs_trust, *asked)))
    return replace(config, runners=config.runners | tables, needs_trust=needs_trust)


def bundle_named(slug: str) -> Path | None:
    """The folder of a bundle in the skillmaker project around the current folder."""
    if found := _nearest(Path()):
        folder = found[0] / found[1].skills_dir / slug
        return folder if os.path.isdir(folder) else None
    return None


def _nearest(start: Path) -> tuple[Path, _Project] | None:
    here = Path(os.path.abspath(start))
    root = next((each for each in (here, *here.parents) if os.path.isfile(each / PROJECT_FILE)), None)
    if root is None:
        return None
    try:
        return root, msgspec.json.decode(read_text(root / PROJECT_FILE), type=_Project)
    except (msgspec.DecodeError, RecursionError) as error:
        where = Location(str(root / PROJECT_FILE))
        raise InvalidInput([Diagnostic(where, "invalid-json", f"cannot be read: {error}")]) from error
