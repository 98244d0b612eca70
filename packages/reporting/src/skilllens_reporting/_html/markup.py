"""Elements for the part of a page that needs no script. Any string in them is text, so no escape can be forgotten."""

import html
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from .._text import visible


class Markup(NamedTuple):
    source: str


Child: TypeAlias = "Markup | str | Iterable[Child] | None"


def el(spec: str, *children: Child, **attributes: str) -> Markup:
    """`spec` is a tag and its classes, such as `p.quiet`. In an attribute's name, `_` stands for `-`."""
    tag, *classes = spec.split(".")
    attributes |= {"class": " ".join(classes)} if classes else {}
    pairs = "".join(f' {name.replace("_", "-")}="{source(value)}"' for name, value in attributes.items())
    return Markup(f"<{tag}{pairs}>{source(children)}</{tag}>")


def source(child: Child) -> str:
    if isinstance(child, Markup):
        return child.source
    if isinstance(child, str):
        return html.escape(visible(child))
    return "".join(map(source, child or ()))


def table_section(title: str, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> Markup | None:
    """Nothing, if there are no rows."""
    if not rows:
        return None
    head = el("thead", el("tr", (el("th", text, scope="col") for text in headings)))
    body = el("tbody", (_row(headings, row) for row in rows))
    table = el("div.scroll", el("table.listing.prose", head, body), tabindex="0")
    return el("section", el("h2", title), table)


def _row(headings: Sequence[str], cells: Sequence[str]) -> Markup:
    rest = (el("td", cell, data_label=label) for label, cell in zip(headings[1:], cells[1:], strict=True))
    return el("tr", el("th", cells[0], scope="row"), rest)


def lines_section(title: str, lines: Sequence[str]) -> Markup | None:
    return el("section", el("h2", title), el("pre", "\n".join(lines))) if lines else None
