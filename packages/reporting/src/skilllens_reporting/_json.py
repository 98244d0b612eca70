"""The report for programs."""

import json
import re

import msgspec

from skilllens_records import Report

# CI systems read `##x[` anywhere in a line of their log. In JSON it can only be inside a string.
_CI_COMMAND = re.compile(r"#(?=#(?:vso|teamcity)?\[)")


def render_json(report: Report) -> str:
    """Every field of the report, uncut."""
    try:
        encoded = msgspec.json.encode(report)
    except UnicodeEncodeError:
        # Half a surrogate pair, as in a file name that is not UTF-8, can only be written as an escape.
        return json_text(report) + "\n"
    return _defused(msgspec.json.format(encoded).decode()) + "\n"


def json_text(value: object) -> str:
    """`value` as JSON that is safe to print in a CI log, and that reads back the same."""
    return _defused(json.dumps(msgspec.to_builtins(value), indent=2))


def _defused(text: str) -> str:
    return _CI_COMMAND.sub(r"\\u0023", text)
