"""JSON Schemas of the files that authors write, for editors."""

from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import msgspec
import yaml

from ._checks.kind import CheckKind
from ._checks.options import option_schemas, options_of, step_schema
from ._checks.registry import ASSERTION_KEYS, find_kind, kind_names
from ._config.setting import keys_of
from ._config.table import Config, ModelSettings, Price, RunnerConfig
from ._diagnostics import UserError

_DIALECT = "http://json-schema.org/draft-07/schema#"


def json_schema(kind: Literal["eval", "tools", "config"]) -> dict[str, Any]:
    """The schema of a native eval file, a tool library or `skill-lens.toml`, in the draft that editors know."""
    if kind == "config":
        return {"$schema": _DIALECT, **_config()}
    source = yaml.safe_load(Path(__file__).with_name("json_schema.yaml").read_bytes())
    _add_kinds(source["assertion"])
    definitions = (
        {"definitions": {"assertion": source["assertion"], "step": step_schema()}} if kind == "eval" else {}
    )
    return {"$schema": _DIALECT, **_unshared(source["files"][kind] | definitions)}


def _add_kinds(assertion: dict[str, Any]) -> None:
    """Installed kinds too. One that cannot be loaded is left out, and `lint` names it where it is used."""
    kinds = {}
    for name in kind_names():
        with suppress(UserError):
            kinds[name] = find_kind(name)
    assertion["properties"]["kind"]["enum"] = list(kinds)
    assertion["allOf"] = [
        {"if": {"required": ["kind"], "properties": {"kind": {"const": name}}}, "then": _kind(kind)}
        for name, kind in kinds.items()
    ]


def _kind(kind: type[CheckKind]) -> dict[str, Any]:
    options = option_schemas(kind)
    schema = {
        "description": kind.__doc__ or "",
        "required": [name for name, option in options_of(kind).items() if option.required],
        "properties": options,
        "propertyNames": {"enum": [*ASSERTION_KEYS, *options]},
    }
    names_a_file = {"anyOf": [{"required": [key]} for key in ("file", "file_glob", "any_file")]}
    rules: dict[str, dict[str, Any]] = {"must": names_a_file, "never": {"not": names_a_file}, "may": {}}
    return schema | rules[kind.takes_file]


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
