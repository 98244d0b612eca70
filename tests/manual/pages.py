"""The manual's pages, and the blocks of code on them."""

import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
TUTORIAL = DOCS / "tutorial.md"
PYTHON_GUIDE = DOCS / "guides/python.md"

_BLOCK = re.compile(r'^```(\w+)(?: title="(.+)")?\n((?s:.*?))^```$', re.MULTILINE)
_NEEDS_A_PRODUCT = re.compile(r"claude-code|skill-lens (benchmark|trial|unit-test)")
# tests/installs, the action's tests and test_containers.py run the commands of these.
_TESTED_ELSEWHERE = {DOCS / "install.md", DOCS / "guides/containers.md", DOCS / "guides/ci.md", PYTHON_GUIDE}


class Block(NamedTuple):
    """An `sh` block must succeed. A `console` block has `$ commands` and their output. One with a title is a file."""

    language: str
    file: str | None
    text: str


def pages():
    return [ROOT / "README.md", *sorted(DOCS.glob("**/*.md")), *sorted(ROOT.glob("[ap]*/*/README.md"))]


def blocks(page):
    return [Block(*found.groups()) for found in _BLOCK.finditer(page.read_text())]


def texts(page, language):
    return [block.text for block in blocks(page) if block.language == language]


def commands_in(block):
    """Those of a `console` block, each with the lines that continue it."""
    return re.findall(r"^\$ ((?:.*\\\n)*.*)", block.text, re.MULTILINE)


def pages_to_follow(*, with_products):
    """Those that have commands, by their paths from the root."""
    found = {}
    for page in pages():
        shown = [each for block in blocks(page) if block.language == "console" for each in commands_in(block)]
        commands = "\n".join([*texts(page, "sh"), *shown])
        if (
            commands
            and page not in _TESTED_ELSEWHERE
            and bool(_NEEDS_A_PRODUCT.search(commands)) is with_products
        ):
            found[str(page.relative_to(ROOT))] = page
    return found


def rewrite(page, language, new_texts):
    """Give the page's blocks of one language these texts, in order."""
    waiting = iter(new_texts)

    def renewed(found):
        opening = found[0].partition("\n")[0]
        return f"{opening}\n{next(waiting)}```" if found[1] == language else found[0]

    page.write_text(_BLOCK.sub(renewed, page.read_text()))
