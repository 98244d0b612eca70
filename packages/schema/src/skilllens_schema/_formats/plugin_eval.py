"""The case folders of `claude plugin eval`: `case.yaml`, or `prompt.md` with `graders/*.md`."""

import os
import re
from pathlib import Path

from msgspec.structs import replace

from .._loading.fixtures import read_fixture
from .._loading.places import is_eval_folder
from .._loading.reach import only, reach_from
from .._loading.ties import Tie
from .._model.case import MAX_REPEAT, Assertion, Case, Criterion, FileTarget, Rubric, SeedFile
from .._parsing.reader import Fields, collecting
from .._parsing.skill_file import read_frontmatter
from .._parsing.text import read_text
from .._parsing.tree import Node, parse_yaml
from .building import script_as_setup
from .foreign import TOP, ForeignReader, as_prose, distinct, first, listed, under
from .history import retold
from .weights import read_weight

_UNAPPLIED = ("model", "allowed_tools", "disallowed_tools", "plugins")
_SETTINGS = (
    *(
        "schema_version",
        "name",
        "description",
        "tags",
        "runs",
        "expected_outcome",
        "graders",
        "execution",
        "context",
    ),
    *(
        "prompt",
        "max_turns",
        "timeout_seconds",
        "append_system_prompt",
        "env",
        "add_dirs",
        *_UNAPPLIED,
        "scaffold_script",
        "history_file",
    ),
)
_GRADER_KEYS = (
    *(
        "name",
        "type",
        "weight",
        "arm",
        "pattern",
        "flags",
        "match",
        "target",
        "tool",
        "input_match",
        "min",
        "max",
    ),
    *("before", "after", "path", "exists", "criteria", "focus", "baseline_file"),
)
_NEEDS = {
    "regex": ("pattern",),
    "tool_used": ("tool",),
    "tool_order": ("before", "after"),
    "file_exists": ("path",),
    "llm": ("criteria",),
    "baseline": ("baseline_file",),
}
_REFERENCE_CHARS = 20_000


def recognises(names: set[str]) -> bool:
    return "case.yaml" in names or {"prompt.md", "graders"} <= names


def read(reader: ForeignReader) -> None:
    folder = reader.path
    # Other tools call a file `case.yaml` too.
    if not (reader.is_expected or any(map(is_eval_folder, folder.absolute().parts[:-1]))):
        return
    files = list(filter(os.path.isfile, (folder / "case.yaml", folder / "prompt.md")))
    if files and reader.takes(reader.ties.usual() or _skill_of_the_plugin(reader), TOP):
        fields: Fields = {}
        for path in files:
            with reader.inside(path):
                fields |= _settings(reader)
        with reader.inside(files[-1]):
            case = _case(reader, folder, fields)
            if case.setup and not reader.shared.config.allow_scripts:
                reader.set_aside("it has a `scaffold_script`; read it, then add --allow-scripts")
            reader.finish(TOP, case)


def _skill_of_the_plugin(reader: ForeignReader) -> Tie | None:
    """The case is the plugin's. It goes to its only skill, or else to the first that its files mention."""
    plugin = next(
        (each.parent for each in reader.path.absolute().parents if is_eval_folder(each.name)), reader.path
    )
    skills = reader.ties.below(plugin, "it is a case of the skill's plugin")
    text = ""
    for path in (reader.path / "case.yaml", *reader.path.glob("graders/*.md"), reader.path / "prompt.md"):
        with collecting([]):
            text += read_text(path)
    places = {
        tie: found.start()
        for tie in skills
        if tie.skill and (found := re.search(rf"\b{re.escape(tie.skill.own_name)}\b", text))
    }
    return skills[0] if len(skills) == 1 else min(places, key=places.__getitem__, default=None)


def _case(reader: ForeignReader, folder: Path, fields: Fields) -> Case:
    graders = [
        _check(reader, node, reader.known(node, "a grader", _GRADER_KEYS, ("type",)), folder)
        for node in listed(fields.get("graders"))
    ]
    for path in sorted(folder.glob("graders/*.md")):
        with reader.inside(path):
            graders.append(_check(reader, TOP, _grader_file(reader), folder))
    checks = list(filter(None, graders))
    # As in Claude Code, that the skill fired is shown and not scored, unless nothing else is checked.
    if not all(map(_is_about_firing, checks)):
        checks = [
            replace(each, weight=0, required=False) if _is_about_firing(each) else each for each in checks
        ]
    if not graders or "prompt" not in fields:
        reader.error(TOP, "missing-key", "a case needs a prompt and a grader")
    criteria = tuple(each for each in checks if isinstance(each, Criterion))
    script = fields.get("scaffold_script")
    return Case(
        name=reader.text(fields.get("name"), "`name`", folder.name),
        prompts=(_prompt(reader, fields, folder),),
        setup=script_as_setup(reader, script, folder / as_prose(script)) if script else "",
        tags=tuple(map(as_prose, listed(fields.get("tags")))),
        mode="installed",
        workspace=_added_folders(reader, fields, folder),
        env={name: as_prose(value) for name, value in reader.mapping(fields.get("env"), "`env`").items()},
        assertions=tuple(each for each in checks if isinstance(each, Assertion)),
        judge=Rubric(
            criteria,
            reader.text(fields.get("expected_outcome"), "`expected_outcome`"),
            transcript=True,
            produced=True,
            votes=3,
        )
        if criteria
        else None,
        repeat=reader.integer(fields.get("runs"), "`runs`", 1, MAX_REPEAT) or 3,
        threshold=1.0,
        pass_rule="all-graders",
        timeout_seconds=reader.number(fields.get("timeout_seconds"), "`timeout_seconds`", 1),
        max_turns=reader.integer(fields.get("max_turns"), "`max_turns`", 1),
    )


def _prompt(reader: ForeignReader, fields: Fields, folder: Path) -> str:
    parts = [*map(as_prose, under(fields, ("append_system_prompt", "prompt")))]
    if node := fields.get("history_file"):
        parts.insert(-1, retold(reader, node, folder / as_prose(node)))
    return "\n\n".join(parts)


def _settings(reader: ForeignReader) -> Fields:
    path = reader.path
    root = (
        parse_yaml(read_text(path), str(path), reader.problems)
        if path.suffix == ".yaml"
        else _markdown(reader, "prompt")
    )
    fields = reader.known(root, "a case", _SETTINGS)
    for key in ("execution", "context"):
        fields |= reader.known(fields.pop(key, None), f"`{key}`", _SETTINGS)
    if node := first(fields, _UNAPPLIED):
        reader.warn_once(
            node, "not-applied", "a case's model and tool lists are not applied: the runner decides them"
        )
    return fields


def _markdown(reader: ForeignReader, body_key: str) -> Node:
    """The frontmatter, with the text below it under `body_key`."""
    text = read_text(reader.path)
    fields, body = read_frontmatter(text, reader)
    node = Node(body.strip(), text.count("\n") - body.lstrip().count("\n"), 0)
    if body.strip().startswith("TODO:"):
        reader.error(
            node, "placeholder", "the scaffold's TODO is still here", "replace it with your own text"
        )
    return Node(({body_key: node} if body.strip() else {}) | fields, 0, 0, keys=fields)


def _grader_file(reader: ForeignReader) -> Fields:
    fields = reader.known(_markdown(reader, "criteria"), "a grader", _GRADER_KEYS, ("type",))
    body = {"pattern": fields["criteria"]} if "criteria" in fields else {}
    return {"name": Node(reader.path.stem, 0, 0)} | body | fields


def _check(reader: ForeignReader, node: Node, fields: Fields, folder: Path) -> Assertion | Criterion | None:
    kind = reader.choice(fields.get("type"), "`type`", _NEEDS)
    if kind is None:
        return None
    if missing := [key for key in _NEEDS[kind] if key not in fields]:
        reader.error(node, "missing-key", f"a {kind} grader needs `{missing[0]}`", f"add `{missing[0]}`")
        return None
    weight, criteria = (
        read_weight(reader, fields.get("weight")),
        reader.text(fields.get("criteria"), "`criteria`"),
    )
    if kind == "baseline":
        with reader.fixture(TOP):
            files = read_fixture(folder / as_prose(fields["baseline_file"]), "", only(folder))
            earlier = b"".join(file.content for file in files).decode(errors="replace")
            if (excess := len(earlier) - _REFERENCE_CHARS) > 0:
                earlier = f"[its first {excess:,} characters are cut]\n{earlier[excess:]}"
            criteria = f"The run is at least as good as the reference run below. {criteria}\n<reference>\n{earlier}\n</reference>"
    if kind in ("llm", "baseline"):
        return Criterion(criteria, **weight)
    return replace(_assertion(reader, kind, fields), text=reader.text(fields.get("name"), "`name`"), **weight)


def _assertion(reader: ForeignReader, kind: str, fields: Fields) -> Assertion:
    if kind == "tool_used":
        least, most = (reader.integer(fields.get(key), f"`{key}`") for key in ("min", "max"))
        if least is None:
            least = 0 if most == 0 else 1
        tool, matches = _calls(reader, fields)
        return Assertion("tool-used", tool, {"matches": matches, "min": least, "max": most})
    if kind == "tool_order":
        ends = (
            each.value if isinstance(each.value, dict) else {"tool": each}
            for each in under(fields, ("before", "after"))
        )
        (before, first_matches), (after, second_matches) = (_calls(reader, each) for each in ends)
        options = {
            "before": before,
            "after": after,
            "before_matches": first_matches,
            "after_matches": second_matches,
        }
        return Assertion("tool-order", options=options)
    if kind == "file_exists":
        path = reader.words(fields["path"], "`path`").strip()
        reader.check_path(fields["path"], path)
        return Assertion(
            "file-exists",
            path,
            negated=reader.flag(fields.get("exists"), "`exists`") is False,
        )
    return _regex(reader, fields)


def _regex(reader: ForeignReader, fields: Fields) -> Assertion:
    pattern = reader.pattern(
        fields["pattern"],
        reader.sought(fields["pattern"], "`pattern`"),
        reader.text(fields.get("flags"), "`flags`"),
    )
    count = re.fullmatch(r"count:(\d{1,9})", reader.text(fields.get("match"), "`match`"))
    match = None if count else reader.choice(fields.get("match"), "`match`", ("contains", "not_contains"))
    assertion = Assertion(
        "regex",
        pattern,
        {"times": int(count[1])} if count else {},
        negated=match == "not_contains",
    )
    target = fields.get("target")
    if target and isinstance(target.value, dict):
        path = reader.known(target, "`target`", ("source", "path"), ("path",)).get("path")
        return replace(assertion, file=FileTarget((reader.text(path, "`path`"),)))
    source = reader.choice(target, "`target`", ("last_message", "trace", "files", "mock_calls"))
    return replace(
        assertion,
        source="reply"
        if source in (None, "last_message")
        else "file-names"
        if source == "files"
        else "transcript",
    )


def _calls(reader: ForeignReader, fields: Fields) -> tuple[str, str]:
    """A tool, and a pattern for its arguments."""
    tool, node = reader.words(fields.get("tool"), "`tool`"), fields.get("input_match")
    return tool, reader.pattern(node, as_prose(node), "") if node else ""


def _is_about_firing(check: Assertion | Criterion) -> bool:
    return (
        isinstance(check, Assertion)
        and (check.kind, check.value) == ("tool-used", "Skill")
        and check.options["min"] > 0
    )


def _added_folders(reader: ForeignReader, fields: Fields, folder: Path) -> tuple[SeedFile, ...]:
    seeds: list[SeedFile] = []
    answers = [folder / "graders", folder / "case.yaml", folder / "prompt.md"]
    for node in listed(fields.get("add_dirs")):
        with reader.fixture(node):
            source = folder / as_prose(node)
            name = source.resolve().name if os.path.exists(source) else ""
            seeds += read_fixture(source, name, reach_from(folder), without=answers)
    return distinct(seeds)
