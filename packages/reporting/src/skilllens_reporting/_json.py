"""The report for programs."""

import json

import msgspec

from skilllens_records import Report


def render_json(report: Report) -> str:
    """Every field of the report, uncut."""
    try:
        encoded = msgspec.json.encode(report)
    except UnicodeEncodeError:
        # Half a surrogate pair, as in a file name that is not UTF-8, can only be written as an escape.
        return json.dumps(msgspec.to_builtins(report), indent=2) + "\n"
    return msgspec.json.format(encoded).decode() + "\n"
