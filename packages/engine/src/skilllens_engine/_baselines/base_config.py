"""The settings of a branch's base, and whether they ask anything else of a skill."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

from msgspec.structs import asdict, replace

from skilllens_schema import Config, UserError, find_config, parse_config
from skilllens_schema._internal import CONFIG_FILE, keys_of, with_providers

from .checkout import Checkout


def config_at(
    checkout: Checkout, config: Config, flagged: Collection[str], config_file: Path | None
) -> Config | None:
    """`config` with the values that its file had in `checkout`. `None` if that file could not be read."""
    folders = (Path.cwd(), *Path.cwd().parents)
    # The nearest file may have been another one, or none.
    places = [folder / CONFIG_FILE for folder in folders] if config_file == find_config() else [config_file]
    projects = [folder / "skillmaker.config.json" for folder in folders]
    for file in filter(None, (*places, *projects)):
        checkout.restore([file])
        if file.is_file():
            checkout.lend_if_ignored(file.resolve(), checkout.place(file))
    then = next((file for file in filter(None, places) if checkout.place(file).is_file()), None)
    try:
        before = _read(then and checkout.place(then), then, checkout.place(Path.cwd()), config.profile)
        after = _read(config_file, config_file, Path.cwd(), config.profile)
    except (UserError, OSError, UnicodeError):
        return None
    if before is None or after is None:
        return None
    edited = {key: value for key, value in asdict(before).items() if value != getattr(after, key)}
    return replace(config, **{key: value for key, value in edited.items() if key not in flagged})


def _read(file: Path | None, known_as: Path | None, folder: Path, profile: str) -> Config | None:
    """Paths in it start from where it is `known_as`, so that a copy reads as the file itself."""
    config = (
        parse_config(file.read_text(encoding="utf-8"), known_as, profile=profile).value
        if file and known_as
        else Config()
    )
    return config and with_providers(config, folder)


def bearing_on(config: Config, skill_name: str) -> Config:
    """`config` without what cannot change the results of this skill."""
    deltas = config.per_skill_min_delta
    return replace(
        config,
        **{key.name: key.default for key in keys_of(Config).values() if not key.setting.shapes_results},
        needs_trust=(),
        per_skill_min={name: bar for name, bar in config.per_skill_min.items() if name == skill_name},
        per_skill_min_delta=deltas.get(skill_name) if isinstance(deltas, dict) else deltas,
        runners={name: config.table_of(name) for name in _agents(config)},
    )


def files_named_by(config: Config) -> Iterator[Path]:
    """The files that make a product what it is: those of its home, and any that its command names."""
    for table in map(config.table_of, _agents(config)):
        words = (*table.home_files.values(), *(table.command or ()), *table.args)
        yield from (Path(word) for word in words if os.path.isfile(word))


def _agents(config: Config) -> tuple[str, ...]:
    return (*config.runner_names, config.judge)
