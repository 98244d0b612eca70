"""JSON Schemas of the files that authors write, for editors."""

from pathlib import Path
from typing import Any, Literal

import msgspec
import yaml

from ._config import Config

_DIALECT = "http://json-schema.org/draft-07/schema#"


def json_schema(kind: Literal["eval", "tools", "config"]) -> dict[str, Any]:
    """The schema of a native eval file, a tool library or `skill-lens.toml`, in the draft that editors know."""
    source = yaml.safe_load(Path(__file__).with_name("json_schema.yaml").read_bytes())
    body = _config(source["settings"]) if kind == "config" else source["files"][kind]
    return {"$schema": _DIALECT, **_unshared(body)}


def _unshared(value: Any) -> Any:
    """YAML aliases share objects, and a caller may edit what it gets."""
    return msgspec.json.decode(msgspec.json.encode(value))


def _config(descriptions: dict[str, dict[str, str]]) -> dict[str, Any]:
    _, models = msgspec.json.schema_components([Config], ref_template="#/definitions/{name}")
    del models["Config"]["properties"]["needs_trust"], models["SensitiveSetting"]
    for name, model in models.items():
        for key, setting in model["properties"].items():
            setting["description"] = descriptions[name].get(key, f"The `{key}` setting.")
    return {**models.pop("Config"), "title": "skill-lens.toml", "definitions": models}
