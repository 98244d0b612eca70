"""What a setting's type cannot say about it. Each rule gives the fix for a wrong value, or `None`."""

import json
import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from .._model.hosts import HOST_ADVICE, is_host
from .._model.surroundings import IMAGE_NAME

_OWN_VARIABLES = re.compile(r"HOME|USERPROFILE|TMPDIR|XDG_\w+_HOME|CODEX_HOME|COPILOT_HOME|CLAUDE_CONFIG_DIR")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def not_blank(value: str) -> str | None:
    return None if value.strip() else "must not be blank"


def model_names(value: str | tuple[str, ...]) -> str | None:
    names = [value] if isinstance(value, str) else value
    if not names or not all(name.strip() for name in names):
        return "must not be blank"
    return "names a model twice" if len(set(names)) < len(names) else None


def runner_names(value: str | tuple[str, ...]) -> str | None:
    names = [value] if isinstance(value, str) else value
    if not names or not all(name.strip() for name in names):
        return "must name a runner"
    return "names a runner twice" if len(set(names)) < len(names) else None


def url(value: str) -> str | None:
    # The value is never quoted back, since it may hold a password.
    try:
        parts = urlsplit(value)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        return "is not a valid URL"
    if value and (not sound or re.search(r"\s", value)):
        return "must start with http:// or https:// and a host, like http://localhost:11434/v1"
    return "must hold no credentials; keep the key in the environment" if "@" in parts.netloc else None


def scheduler(value: str) -> str | None:
    kind, _, count = value.partition(":")
    if kind == "local":
        sound = count.isascii() and count.isdecimal() and len(count) < 3 and int(count) > 0
        return None if sound else "must give from 1 to 99 workers, like local:4"
    is_address = re.fullmatch(r"(\w+://)?[^\s/@]+:[0-9]{1,5}/?", value)
    return None if is_address or not value else "must be an address like tcp://host:8786, or local:N"


def interpreters(value: dict[str, tuple[str, ...]]) -> str | None:
    sound = all(suffix.strip(". ") and command and all(command) for suffix, command in value.items())
    return None if sound else 'needs a file suffix and a command in each entry, like py = ["python3"]'


def odd(value: int) -> str | None:
    return None if value % 2 else "must be odd, so that no vote can tie"


def paths(value: tuple[str, ...]) -> str | None:
    return None if all(path.strip() for path in value) else "must not hold a blank path"


def variables(value: tuple[str, ...]) -> str | None:
    refused = (name for name in value if _OWN_VARIABLES.fullmatch(name) or not name.isidentifier())
    return next(
        (f"cannot pass {name!r}; give names of variables, apart from HOME and its kin" for name in refused),
        None,
    )


def hosts(value: tuple[str, ...]) -> str | None:
    return next((f"cannot take {host!r}; {HOST_ADVICE}" for host in value if not is_host(host)), None)


def image(value: str) -> str | None:
    return None if not value or IMAGE_NAME.fullmatch(value) else "must name an image, such as python:3.13"


def json_values(value: dict[str, Any]) -> str | None:
    try:
        json.dumps(value, allow_nan=False)
    except (TypeError, ValueError):
        return "must hold only what JSON can: no date, time, inf or nan"
    return None


# When a value that is not the default needs trust. Each also gets the file that holds it.


def always(value: Any, source: str) -> bool:
    return True


def if_off(value: str, source: str) -> bool:
    return value == "off"


def if_remote_url(value: str, source: str) -> bool:
    return urlsplit(value).hostname not in _LOOPBACK


def if_remote_scheduler(value: str, source: str) -> bool:
    return not value.startswith("local:")


def if_outside_the_project(value: str, source: str) -> bool:
    return not Path(os.path.realpath(value)).is_relative_to(Path(source).parent.resolve())
