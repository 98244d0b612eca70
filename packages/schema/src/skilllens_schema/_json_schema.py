"""JSON Schemas of the files that authors write, for editors."""

from pathlib import Path
from typing import Any, Literal

import msgspec
import yaml

from ._config import Config, ModelSettings, Price, RunnerConfig
from ._setting import keys_of

_DIALECT = "http://json-schema.org/draft-07/schema#"


def json_schema(kind: Literal["eval", "tools", "config"]) -> dict[str, Any]:
    """The schema of a native eval file, a tool library or `skill-lens.toml`, in the draft that editors know."""
    if kind == "config":
        return {"$schema": _DIALECT, **_config()}
    body = yaml.safe_load(Path(__file__).with_name("json_schema.yaml").read_bytes())["files"][kind]
    return {"$schema": _DIALECT, **_unshared(body)}


def _unshared(value: Any) -> Any:
    """YAML aliases share objects, and a caller may edit what it gets."""
    return msgspec.json.decode(msgspec.json.encode(value))


def _config() -> dict[str, Any]:
    _, models = msgspec.json.schema_components([Config], ref_template="#/definitions/{name}")
    del models["Config"]["properties"]["needs_trust"], models["SensitiveSetting"]
    for table in (Config, ModelSettings, Price, RunnerConfig):
        for name, described in models[table.__name__]["properties"].items():
            key = keys_of(table)[name]
            default = f" Default: {key.setting.default}." if key.setting.default else ""
            described["description"] = key.setting.help + default
    return {**models.pop("Config"), "title": "skill-lens.toml", "definitions": models}
