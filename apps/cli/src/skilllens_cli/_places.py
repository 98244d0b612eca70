"""Where our own output goes."""

from pathlib import Path

from skilllens_schema import find_config

STORE_FOLDER = ".skill-lens"


def default_store(config: Path | None = None) -> Path:
    """Beside the config file, else in the current folder."""
    config = config or find_config()
    return (config.parent if config else Path()) / STORE_FOLDER
