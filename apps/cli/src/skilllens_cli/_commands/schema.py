"""`skill-lens schema`."""

import json
from typing import Annotated, Literal

import msgspec
from cyclopts import Parameter

from skilllens_records import Report
from skilllens_schema import json_schema

from .._terminal import show

_REPORT_DIALECT = "https://json-schema.org/draft/2020-12/schema"


def command(
    kind: Annotated[Literal["eval", "tools", "config", "report"], Parameter(help="The kind of file.")], /
) -> None:
    schema = (
        {"$schema": _REPORT_DIALECT, **msgspec.json.schema(Report)} if kind == "report" else json_schema(kind)
    )
    show(json.dumps(schema, indent=2))
