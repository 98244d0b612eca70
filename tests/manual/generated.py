"""The parts of the manual that come from the code."""

import os
import re

from skilllens_cli._app import build_app
from skilllens_schema import Config
from skilllens_schema._internal import keys_of

from .pages import DOCS

_MARK = "<!-- Generated from the code by `just renew-docs`. -->\n"
_END = "<!-- End of what is generated. -->\n"


def renewed_pages():
    """The text that each page with a generated part should have."""
    parts = {DOCS / "reference/settings.md": _settings(), DOCS / "reference/commands.md": _commands()}
    for page, lines in parts.items():
        before, _, rest = page.read_text().partition(_MARK)
        yield page, before + _MARK + "\n" + "\n".join(lines) + "\n\n" + _END + rest.partition(_END)[2]


def _settings():
    yield from _row("Key", "Flag", "Default", "Meaning", is_header=True)
    for key in keys_of(Config).values():
        page = key.setting.page and os.path.relpath(key.setting.page, "reference")
        name = f"[`{key.name}`]({page})" if page else f"`{key.name}`"
        flag = f"`{key.flag_name}`" if key.setting.flag else ""
        yield from _row(name, flag, key.default_text, key.setting.help)


def _commands():
    commands = dict(_leaves(build_app(), ()))
    flags = {name: dict(_flags(app)) for name, app in commands.items()}
    yield from _row("Command", "Job", is_header=True)
    for name, app in commands.items():
        yield from _row(f"[`{name}`](#{name.replace(' ', '-')})", app.help.splitlines()[0])
    for name, app in commands.items():
        yield from ("", f"## `{name}`", "", app.help.strip())
        # Many commands repeat the flags of `run`, word for word.
        shared = [
            flag for flag, text in flags[name].items() if name != "run" and flags["run"].get(flag) == text
        ]
        if own := {flag: text for flag, text in flags[name].items() if flag not in shared}:
            yield ""
            yield from _row("Argument", "Meaning", is_header=True)
            for flag, text in own.items():
                yield from _row(flag, text)
        if shared:
            names = ", ".join(re.match(r"`[^ `]+", flag)[0] + "`" for flag in shared)
            yield from ("", f"As in [`run`](#run): {names}.")


def _leaves(app, path):
    if app.default_command:
        yield " ".join(path), app
    for name in app:
        if not name.startswith("-"):
            yield from _leaves(app[name], (*path, name))


def _flags(app):
    for argument in app.assemble_argument_collection(parse_docstring=True):
        if argument.show:
            names = [name for name in argument.names if not name.startswith("--empty-")]
            value = argument.parameter.metavar or "|".join(argument.get_choices() or ())
            spellings = [f"{names[0]} {value}".strip(), *names[1:]]
            meaning = (argument.parameter.help or "") + " Required." * argument.required
            yield ", ".join(f"`{each}`" for each in spellings), meaning


def _row(*cells, is_header=False):
    yield "| " + " | ".join(cell.replace("|", " or ").replace("\n", " ") for cell in cells) + " |"
    if is_header:
        yield "|" + " --- |" * len(cells)
