"""Diagnostics for people, scripts, GitHub's annotations and code scanning."""

import json
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

from msgspec.structs import asdict, replace

from skilllens_reporting import plain_text
from skilllens_schema import Diagnostic, Location
from skilllens_schema._internal import counted

from . import __version__

Format = Literal["text", "json", "github", "sarif"]

_DATA_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _DATA_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def render(problems: Iterable[Diagnostic], output: Format) -> str:
    """Each problem once. GitHub never learns the folder of a step, so it gets paths from the repository's root."""
    start = _repository_root() if output in ("github", "sarif") else Path.cwd()
    located = (
        replace(
            each, location=_seen_from(start, each.location), end=_seen_from(start, each.end or each.location)
        )
        for each in problems
    )
    return _RENDERERS[output](list({replace(each, end=None): each for each in located}.values()))


def _repository_root() -> Path:
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if os.path.exists(folder / ".git")), here)


def _seen_from(start: Path, place: Location) -> Location:
    absolute = Path(os.path.abspath(place.path))
    return (
        replace(place, path=absolute.relative_to(start).as_posix())
        if absolute.is_relative_to(start)
        else place
    )


def _sentence(problem: Diagnostic) -> str:
    return "; ".join(filter(None, (problem.message, problem.suggestion)))


def _tally(problems: list[Diagnostic]) -> str:
    errors = sum(each.severity == "error" for each in problems)
    return f"{counted(errors, 'error')}, {counted(len(problems) - errors, 'warning')}"


def _text(problems: list[Diagnostic]) -> str:
    lines = (f"{each.location}: {each.severity}: {_sentence(each)} [{each.code}]" for each in problems)
    return "\n".join([*(plain_text(line).replace("\n", "\\n") for line in lines), _tally(problems)])


def _json(problems: list[Diagnostic]) -> str:
    rows = [asdict(each) for each in problems]
    for row in rows:
        row["end_column"] = row.pop("end").column
    return json.dumps([asdict(row.pop("location")) | row for row in rows], indent=2)


def _github(problems: list[Diagnostic]) -> str:
    return "\n".join([*map(_annotation, problems), _tally(problems)])


def _annotation(problem: Diagnostic) -> str:
    at = problem.location
    # The runner makes an absolute path relative to the checkout, also to one that `path:` put in a folder.
    path = os.path.abspath(_repository_root() / at.path) if "GITHUB_WORKSPACE" in os.environ else at.path
    place = f"file={path.translate(_PROPERTY_ESCAPES)},line={at.line},col={at.column}"
    details = f"{place},title={problem.code}::{_sentence(problem).translate(_DATA_ESCAPES)}"
    return f"::{problem.severity} {plain_text(details)}"


def _sarif(problems: list[Diagnostic]) -> str:
    rules = [{"id": code} for code in sorted({each.code for each in problems})]
    run = {
        "tool": {"driver": {"name": "skill-lens", "version": __version__, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": [_result(each) for each in problems],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2)


def _result(problem: Diagnostic) -> dict[str, Any]:
    at, path = problem.location, Path(problem.location.path)
    place = {
        "artifactLocation": {
            "uri": path.as_uri() if path.is_absolute() else quote(os.fsencode(path.as_posix()))
        },
        "region": {"startLine": at.line, "startColumn": at.column, "endColumn": (problem.end or at).column},
    }
    # In a SARIF message, braces mark placeholders and square brackets mark links.
    text = _sentence(problem).translate(str.maketrans({"{": "{{", "}": "}}", "[": "\\[", "]": "\\]"}))
    return {
        "ruleId": problem.code,
        "level": problem.severity,
        "message": {"text": text},
        "locations": [{"physicalLocation": place}],
    }


_RENDERERS: dict[Format, Callable[[list[Diagnostic]], str]] = {
    "text": _text,
    "json": _json,
    "github": _github,
    "sarif": _sarif,
}
