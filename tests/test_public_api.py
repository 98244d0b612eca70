"""What users may rely on. Words and lines may be added to `public_api.txt`, and none may leave it."""

import ast
import inspect
import re
from importlib import import_module
from pathlib import Path

import msgspec

from skilllens_cli._app import build_app

ROOT = Path(__file__).parents[1]
PINNED = Path(__file__).with_name("public_api.txt")
SOURCES = [*ROOT.glob("packages/*/src/skilllens*"), *ROOT.glob("apps/*/src/skilllens_*")]


def parameters(function):
    """A word for each, so that a new optional one adds a word and changes none."""
    given = (each for each in inspect.signature(function).parameters.values() if each.name != "self")
    for position, each in enumerate(given):
        place = "" if each.kind is each.KEYWORD_ONLY else f"{position}:"
        yield f"{place}{each.name}{'?' * (each.default is not each.empty)}"


def described(name, value):
    if inspect.isfunction(value) or (inspect.isclass(value) and issubclass(value, msgspec.Struct)):
        yield " ".join([name, *parameters(value)])
    elif inspect.isclass(value) and inspect.isfunction(value.__init__):
        yield " ".join([name, *parameters(value.__init__)])
    else:
        yield name
    for member, held in vars(value).items() if inspect.isclass(value) else ():
        if not member.startswith("_") and (inspect.isfunction(held) or isinstance(held, property)):
            yield from described(f"{name}.{member}", held)


def flags(app, path):
    commands = sorted(name for name in app if not name.startswith("-"))
    if app.default_command:
        names = {name for each in app.assemble_argument_collection() if each.show for name in each.names}
        yield " ".join([path, *sorted(name for name in names if re.match("-(?!-empty-)", name))])
    for name in commands:
        yield from flags(app[name], f"{path}/{name}")


def public_api():
    for package in sorted([*(folder.name for folder in SOURCES), "skilllens_runners.testing"]):
        module = import_module(package)
        for name in sorted(module.__all__):
            yield from described(f"{package}.{name}", getattr(module, name))
    yield from flags(build_app(), "skill-lens")


def test_the_public_api_is_the_pinned_one():
    """To add to it on purpose: `python tests/test_public_api.py`."""
    assert list(public_api()) == PINNED.read_text().splitlines()


def test_packages_reach_each_other_only_through_their_two_doors():
    imported = {
        node.module
        for folder in SOURCES
        for path in folder.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.ImportFrom) and not node.level and node.module.startswith("skilllens")
    }
    assert {name.partition(".")[2] for name in imported} == {"", "_internal"}


if __name__ == "__main__":
    PINNED.write_text("\n".join(public_api()) + "\n")
