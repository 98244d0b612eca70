"""Results as aligned text or as JSON."""

from collections.abc import Iterable, Sequence
from typing import Any

from skilllens_reporting import plain_text
from skilllens_reporting._internal import json_text

from ._terminal import show


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [[" ".join(str(cell).split()) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    show(plain_text("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)))


def show_json(value: Any) -> None:
    show(json_text(value))
