"""`evals.json` in its many dialects, selftune's unit tests, and trigger sets."""

import os
import re
from pathlib import Path

from msgspec.structs import replace

from .._loading.fixtures import read_fixture
from .._loading.reach import reach_from
from .._loading.ties import Tie
from .._model.case import NO_SKILL, Case, SeedFile, Trajectory
from .._parsing.reader import Fields
from .._parsing.tree import Node
from .._parsing.validity import path_problem
from .dialects import ABOUT_TRIGGERING, CASE, CASE_TYPE, FILE, ROUTED_WINNER
from .foreign import TOP, ForeignReader, as_prose, distinct, every_key, first, listed, under
from .recognise import top_of
from .statements import read_checks

_FILE_KEYS, _CASE_KEYS = every_key(FILE), every_key(CASE)
_CHECKS = (
    "expected",
    "behavior",
    "statements",
    "vetoes",
    "mechanical",
    "phrases",
    "banned_phrases",
    "patterns",
    "banned_patterns",
)
_CHECK_KEYS = every_key({meaning: CASE[meaning] for meaning in _CHECKS})
_PROMPT_FILE = re.compile(r"[\w./-]{1,200}\.(md|txt)")
_TRIGGER_RUNS = 3
_LABEL_CHARS = 80


def entries_of(root: Node) -> list[tuple[str, Node]]:
    """Each entry of a file, with the meaning of the list that holds it."""
    if isinstance(root.value, list):
        return [("cases", node) for node in root.value]
    if not isinstance(root.value, dict):
        return []
    meanings = ("triggers", "positives", "negatives", "cases")
    found = [(meaning, node) for meaning in meanings for node in _items(root.value, FILE[meaning])]
    # A bare query can only be listed as a trigger because it should fire.
    bare = {id(node) for node in _items(root.value, ("triggers",)) if isinstance(node.value, str)}
    found = [("positives" if id(node) in bare else meaning, node) for meaning, node in found]
    found += [
        entry
        for node in under(root.value, FILE["triggers"])
        if isinstance(node.value, dict)
        for entry in entries_of(node)
    ]
    return found or ([("cases", root)] if prompt_of(root) else [])


def _items(fields: Fields, keys: tuple[str, ...]) -> list[Node]:
    return listed(*(node for node in under(fields, keys) if isinstance(node.value, list)))


def prompt_of(entry: Node) -> Node | None:
    return first(entry.value, CASE["prompt"]) if isinstance(entry.value, dict) else None


def is_trigger(meaning: str, entry: Node) -> bool:
    """Whether the entry asks only if the skill fires."""
    keys = entry.value.keys() if isinstance(entry.value, dict) else set()
    asks = any(key in keys for key in (*CASE["fires"], *CASE["winner"]))
    return meaning != "cases" or (asks and _CHECK_KEYS.isdisjoint(keys))


def recognises(root: Node, path: Path) -> bool:
    if any(prompt_of(node) or meaning in ("positives", "negatives") for meaning, node in entries_of(root)):
        return True
    top = top_of(root)
    is_empty = root.value == [] or any(top[key].value == [] for key in FILE["cases"] if key in top)
    return path.stem == "evals" and is_empty


def has_checks(root: Node) -> bool:
    """Whether an entry says what should happen, as mere data would not."""
    return any(
        is_trigger(meaning, node) or not _CHECK_KEYS.isdisjoint(top_of(node))
        for meaning, node in entries_of(root)
    )


def holds_only_triggers(root: Node, path: Path) -> bool:
    entries = entries_of(root)
    return bool(entries) and all(is_trigger(*entry) for entry in entries) and recognises(root, path)


def read(reader: ForeignReader, root: Node) -> None:
    entries, ties = entries_of(root), reader.ties
    is_one_case = any(node is root for _, node in entries)
    top = reader.known(root, "the file", _FILE_KEYS) if top_of(root) and not is_one_case else {}
    owner = first(top, FILE["skill"])
    name = owner.value if owner and isinstance(owner.value, str) else ""
    tie = ties.by_place(name, "`skill_name`")
    is_routing = not tie and any(ties.knows(each) for _, node in entries for each in _winners(node))
    tie = tie or ties.only()
    reader.forget()
    if not entries and reader.takes(tie, root, name):
        reader.warn(root, "no-cases", "this file holds no case")
    for number, (meaning, node) in enumerate(entries, 1):
        own = as_prose(first(top_of(node), CASE["skill"]) or TOP)
        if is_routing and first(top_of(node), ROUTED_WINNER) and not (own and ties.knows(own)):
            _read_routed(reader, meaning, node, number)
        elif reader.takes(_tie_of_entry(reader, own, tie), node, own or name):
            if owner and name and not own and reader.skill and not _names_us(reader, owner):
                message = f"this file names the skill {name!r}, but is read for {reader.skill.name!r}"
                reader.warn_once(owner, "other-skill", message)
            _read_entry(reader, meaning, node, number)


def _tie_of_entry(reader: ForeignReader, name: str, of_the_file: Tie | None) -> Tie | None:
    """Outside any skill, an entry may name its own."""
    ties = reader.ties
    if not name:
        return of_the_file
    if ties.holding():
        return ties.by_place(name, "`skill` on a case")
    return ties.named(name, "`skill` on a case") or ties.like_path() or ties.only()


def _winners(entry: Node) -> list[str]:
    names = (as_prose(each).rpartition(":")[2] for each in listed(first(top_of(entry), ROUTED_WINNER)))
    return [name for name in names if name.lower() not in ("", "none")]


def _read_routed(reader: ForeignReader, meaning: str, node: Node, number: int) -> None:
    """An entry of a repository's file that names the skill to win it. A query for none is listed under each."""
    winners, prompt = _winners(node), prompt_of(node)
    has_checks = not (_CHECK_KEYS - {"expected"}).isdisjoint(top_of(node))
    ties = [(reader.ties.named(name, "`expected_skill`"), name) for name in winners]
    for name in (name for tie, name in ties if tie is None):
        message = f"this query expects the skill {name!r}, which the repository does not have"
        reader.warn(node, "unknown-skill", message, "correct the name, or remove the query")
    everyone = () if winners else reader.ties.below(reader.path.parent / "..", "a query is for no skill")
    for tie in filter(None, (*(tie for tie, _ in ties), *everyone)):
        if not (prompt and reader.takes(tie, node)):
            continue
        if has_checks:
            _read_entry(reader, meaning, node, number)
        else:
            case = Case(
                name=f"{reader.path.stem}-{number}", prompts=(reader.text(prompt, "the prompt"),), rivals=True
            )
            reader.finish(node, _as_trigger(case, bool(winners) or NO_SKILL))


def _names_us(reader: ForeignReader, node: Node) -> bool:
    names = {as_prose(each).rpartition(":")[2] for each in listed(node)} - {""}
    return bool(
        names & {reader.skill.own_name, reader.skill.folder.absolute().name} if reader.skill else names
    )


def _read_entry(reader: ForeignReader, meaning: str, node: Node, number: int) -> None:
    fields = _fields(reader, meaning, node)
    if _is_a_placeholder(node, fields):
        reader.warn(node, "placeholder-case", "this entry has no prompt and no check, so it is no case yet")
        reader.forget()
        return
    prefix = "trigger" if meaning != "cases" else "eval"
    prefix = prefix if reader.path.stem == "evals" else reader.path.stem
    written = first(fields, CASE["id"])
    id = reader.text(written, "`id`", str(number))
    is_number = (written is None or written.bare) and re.fullmatch(r"-?(0|[1-9][0-9]{0,17})", id)
    case = Case(
        name=f"{prefix}-{id}",
        id=(int(id) if is_number else id) if prefix == "eval" else None,
        label=reader.text(first(fields, CASE["label"]), "`name`"),
        prompts=(_prompt(reader, node, fields),),
        tags=tuple(as_prose(tag) for tag in listed(*under(fields, CASE["tags"]))),
    )
    fires = _fires(reader, meaning, fields)
    if is_trigger(meaning, node):
        if fires is None:
            reader.error(
                node,
                "missing-key",
                "a trigger case must say whether the skill should fire",
                "add `should_trigger`",
            )
        reader.finish(
            node, _as_trigger(replace(case, workspace=_workspace(reader, fields) or None), bool(fires))
        )
        return
    is_unit_test = {"query", "skill_name"} <= fields.keys() and any(
        isinstance(each.value, dict) for each in listed(fields.get("assertions"))
    )
    assertions, rubric = read_checks(reader, fields, is_unit_test=is_unit_test)
    case = replace(case, assertions=assertions, judge=rubric, workspace=_workspace(reader, fields))
    if is_unit_test and "id" in fields:
        case = replace(case, name=as_prose(fields["id"]))
    if fires is not None:
        case = replace(case, mode="offered", trajectory=Trajectory(skill_triggered=fires))
    elif any(as_prose(each).lower() in ABOUT_TRIGGERING for each in under(fields, CASE_TYPE)):
        # Only the checks say whether the skill should fire, so the judge is told whether it did.
        case = replace(case, mode="offered", judge=rubric and replace(rubric, activation=True))
    reader.finish(node, case)


def _is_a_placeholder(node: Node, fields: Fields) -> bool:
    left_empty = any(key in top_of(node) for key in CASE["prompt"]) and not first(fields, CASE["prompt"])
    return left_empty and not any(each.value for each in under(fields, _CHECK_KEYS - set(CASE["expected"])))


def _fields(reader: ForeignReader, meaning: str, node: Node) -> Fields:
    if meaning in ("positives", "negatives") and (
        text := node if isinstance(node.value, str) else reader.mapping(node, "a query").get("text")
    ):
        return {"prompt": text}
    fields = reader.known(node, "a case", _CASE_KEYS)
    for nested in under(fields, CASE["nested"]):
        fields = reader.known(nested, "`execution`", _CASE_KEYS) | fields
    for key in CASE["statements"]:
        # `"assertions": {"must_include": [...]}` groups keys that others write on the case.
        if (
            key in fields
            and isinstance(group := fields[key].value, dict)
            and not _CHECK_KEYS.isdisjoint(group)
        ):
            grouped = reader.known(fields.pop(key), f"`{key}`", _CHECK_KEYS)
            fields = grouped | fields
    # Here `null` has a meaning: no skill should fire.
    written = node.value if isinstance(node.value, dict) else {}
    return fields | {key: written[key] for key in CASE["winner"] if key in written}


def _prompt(reader: ForeignReader, node: Node, fields: Fields) -> str:
    if (written := first(fields, CASE["prompt"])) is None:
        if isinstance(node.value, dict):
            reader.unusable(node, "missing-key", "this case has no prompt, so no agent can run it")
        return ""
    prompt = written.value if isinstance(written.value, str) else as_prose(written)
    if _PROMPT_FILE.fullmatch(prompt) and os.path.isfile(file := _locate(reader, prompt)):
        prompt = reader.content_of(written, file).strip()
    # With a second prompt key, `input` is the material and the other says what to do with it.
    if "input" in fields and (asked := first(fields, (key for key in CASE["prompt"] if key != "input"))):
        prompt = "\n\n".join(dict.fromkeys(filter(None, map(as_prose, (asked, fields["input"])))))
    if not prompt.strip():
        reader.warn(written, "blank", "the prompt is blank")
    context = "\n".join(map(as_prose, under(fields, CASE["context"])))
    return f"Context: {context}\n\n{prompt}" if context else prompt


def _fires(reader: ForeignReader, meaning: str, fields: Fields) -> bool | None:
    if meaning in ("positives", "negatives"):
        return meaning == "positives"
    if node := first(fields, CASE["fires"]):
        return reader.flag(node, "`should_trigger`")
    if meaning == "triggers" and (node := fields.get("expected")):
        return reader.flag(node, "`expected`")
    return _names_us(reader, node) if (node := first(fields, CASE["winner"])) else None


def _as_trigger(case: Case, fires: bool | str) -> Case:
    return replace(
        case,
        label=case.label or " ".join(case.prompts[0].split())[:_LABEL_CHARS],
        mode="offered",
        trajectory=Trajectory(skill_triggered=fires),
        repeat=_TRIGGER_RUNS,
        threshold="majority",
    )


def _workspace(reader: ForeignReader, fields: Fields) -> tuple[SeedFile, ...]:
    seeds: list[SeedFile] = []
    for node in listed(*under(fields, CASE["files"])):
        if isinstance(node.value, dict):
            seeds += _inline_files(reader, node)
        else:
            name = reader.words(node, "a file's path")
            seeds += _copy(reader, node, name, Path(name).name if path_problem(name.rstrip("/")) else name)
    for node in under(fields, CASE["folder"]):
        # Beside `files`, a fixture that is not on disk is only the name of the set.
        if isinstance(node.value, str) and (not seeds or os.path.exists(_locate(reader, node.value))):
            seeds += _copy(reader, node, node.value, "")
    return distinct(seeds)


def _inline_files(reader: ForeignReader, node: Node) -> list[SeedFile]:
    fields = reader.mapping(node, "a file")
    if named := first(fields, ("path", "name")):
        name = reader.words(named, "`path`")
        if "content" not in fields:
            return _copy(reader, node, name, Path(name).name if path_problem(name) else name)
        fields = {name: fields["content"]}
    for name in fields:
        if problem := path_problem(name):
            reader.unusable(node, "bad-fixture", f"the path {name!r} {problem}")
    return [
        SeedFile(name, reader.text(content, "a file's content").encode()) for name, content in fields.items()
    ]


def _locate(reader: ForeignReader, name: str) -> Path:
    here = reader.path.parent
    root = reader.skill.folder if reader.skill else here.parent
    places = [base / name for base in (root, here, here / "files", here / "fixtures", reader.ties.root)]
    return next(filter(os.path.exists, places), places[0])


def _copy(reader: ForeignReader, node: Node, name: str, place: str) -> list[SeedFile]:
    with reader.fixture(node):
        source = _locate(reader, name)
        home = (
            reader.skill.folder
            if reader.skill and source.is_relative_to(reader.skill.folder)
            else reader.path.parent
        )
        return read_fixture(source, place, reach_from(home), without=[reader.path])
    return []
