"""A case's user, its stand-in commands, and what it requires."""

import re
from collections.abc import Callable

from ..._model.hosts import HOST_ADVICE, is_host
from ..._model.surroundings import MAX_USER_TURNS, Answer, Requirements, StandIn, User
from ..._parsing.reader import Fields, Reader
from ..._parsing.tree import Node
from ..._parsing.validity import check_pattern

_COMMAND = re.compile(r"\w[\w.+-]{0,99}", re.ASCII)
# Stand-ins start through `sh`, and a stand-in shell would take the agent's own tool away.
_SHELLS = ("sh", "bash", "zsh")
_NAMES: dict[str, tuple[Callable[[str], object], str]] = {
    "commands": (_COMMAND.fullmatch, "write the name of a program, without a path"),
    "python": (
        re.compile(r"[^\W\d]\w*(\.\w+)*").fullmatch,
        "write the name that is imported, such as `docx`",
    ),
    "env": (str.isidentifier, "use letters, digits and `_`"),
    "hosts": (is_host, HOST_ADVICE),
}


def read_user(reader: Reader, node: Node | None) -> User | None:
    if node is None:
        return None
    before = len(reader.problems)
    fields = reader.fields(node, "`user`", ("answers", "persona", "knows", "max_turns"))
    entries = (
        reader.fields(item, "an answer", ("when", "say"), ("when", "say"))
        for item in reader.items(fields.get("answers"), "`answers`")
    )
    user = User(
        answers=tuple(
            Answer(_when(reader, each), reader.words(each.get("say"), "`say`")) for each in entries
        ),
        persona=reader.text(fields.get("persona"), "`persona`").strip(),
        knows=reader.texts(fields.get("knows"), "`knows`"),
        max_turns=reader.integer(fields.get("max_turns"), "`max_turns`", 2, MAX_USER_TURNS)
        or User().max_turns,
    )
    if not (user.answers or user.is_played) and len(reader.problems) == before:
        reader.error(
            node, "missing-key", "this user has nothing to say", "add `answers`, `persona` or `knows`"
        )
    return user


def read_stand_ins(reader: Reader, node: Node | None) -> tuple[StandIn, ...]:
    found: list[StandIn] = []
    for item in reader.items(node, "`commands`"):
        fields = reader.fields(item, "a command", ("name", "when", "stdout", "stderr", "exit"), ("name",))
        name = reader.words(fields.get("name"), "`name`")
        if name.strip() and (not _COMMAND.fullmatch(name) or name in _SHELLS):
            reader.error(
                fields["name"], "bad-value", f"{name!r} cannot be stood in for", _NAMES["commands"][1]
            )
        if any(each.name == name and not each.when for each in found):
            message = f"this entry is never reached: an earlier one takes every call of {name}"
            reader.error(item, "shadowed-return", message, "put the more specific entry first")
        streams = (reader.text(fields.get(key), f"`{key}`") for key in ("stdout", "stderr"))
        code = reader.integer(fields.get("exit"), "`exit`", 0, 255) or 0
        found.append(StandIn(name, _when(reader, fields), next(streams), next(streams), code))
    return tuple(found)


def read_requirements(reader: Reader, node: Node | None) -> tuple[Requirements | None, tuple[str, ...]]:
    """What is looked for in the sandbox, and the hosts."""
    fields = reader.fields(node, "`requires`", _NAMES) if node else {}
    names = {key: reader.texts(fields.get(key), f"`{key}`") for key in _NAMES}
    for key, (is_valid, advice) in _NAMES.items():
        for name in (name for name in names[key] if not is_valid(name)):
            reader.error(fields[key], "bad-value", f"`{key}` cannot take {name!r}", advice)
    hosts = names.pop("hosts")
    return Requirements(**names) if any(names.values()) else None, hosts


def _when(reader: Reader, fields: Fields) -> str:
    if "when" not in fields:
        return ""
    pattern = reader.sought(fields["when"], "`when`")
    check_pattern(reader, fields["when"], pattern)
    return pattern
