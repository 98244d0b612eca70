"""`eval.yaml`, as skillgrade reads it beside a skill and run-skill-eval reads it in `eval/`."""

import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from .._loading.fixtures import read_fixture
from .._loading.reach import reach_from
from .._loading.ties import Tie
from .._model.case import MAX_REPEAT, Case, Criterion, PassRule, Rubric, ScriptCheck, SeedFile
from .._parsing.reader import Fields
from .._parsing.tree import Node
from .._parsing.validity import path_problem
from .foreign import ForeignReader, as_prose, distinct, first, listed
from .recognise import entries_have, top_of
from .weights import read_weight

_CONTAINER_KEYS = ("docker", "environment", "setup")
_AGENT_KEYS = ("agent", "acp", "grader_model", "model")
_SETTINGS = ("trials", "timeout", "provider", *_CONTAINER_KEYS, *_AGENT_KEYS)
_TASK_KEYS = ("name", "instruction", "graders", "workspace", "solution", *_SETTINGS)
_GRADER_KEYS = ("type", "run", "rubric", "weight", "model", "setup")
_WORD = re.compile(r"[\w.-]+(?:/[\w.-]+)*")
_FILE_NAME = re.compile(rf"{_WORD.pattern}\.\w+")
_PART_OF_A_SKILL = ("scripts", "references", "assets")
_CONTAINER_WORKSPACE = "/workspace/"


def recognises(root: Node, path: Path) -> bool:
    top = top_of(root)
    has_its_keys = path.name == "eval.yaml" and "tasks" in top and "defaults" in top
    return has_its_keys or entries_have(top.get("tasks"), {"instruction", "graders"})


def read(reader: ForeignReader, root: Node) -> None:
    top = reader.known(root, "the file", ("version", "skill", "defaults", "tasks"), ("tasks",))
    defaults = reader.known(top.get("defaults"), "`defaults`", ("threshold", *_SETTINGS))
    _note_unapplied(reader, defaults)
    if not (tasks := reader.items(top.get("tasks"), "`tasks`")):
        reader.error(root, "no-cases", "`tasks` is empty", "add a task")
    # Every task's graders and answers must be known before any workspace is copied.
    described = [
        (node, reader.known(node, "a task", _TASK_KEYS, ("name", "instruction", "graders"))) for node in tasks
    ]
    for _, fields in described:
        reader.private += _answer_paths(reader, fields)
    skills = _skills(reader, top)
    for node, fields in described:
        case = replace(_Task(reader, defaults | fields).case(), rivals=len(skills) > 1)
        # Among several skills, a task goes to the first that it mentions.
        mentioned = (tie for tie in skills if tie.skill and tie.skill.folder.name in case.prompts[0])
        if reader.takes(
            next(mentioned, skills[0] if skills else None), node, reader.text(top.get("skill"), "`skill`")
        ):
            reader.finish(node, case)


def _skills(reader: ForeignReader, top: Fields) -> list[Tie]:
    ties, home = reader.ties, reader.path.parent
    if holder := ties.holding():
        return [holder]
    if "skill" in top:
        return list(filter(None, [ties.at(home / as_prose(top["skill"]), "`skill`")]))
    places = ("skills", ".agents/skills", ".claude/skills")
    below = [tie for place in places for tie in ties.below(home / place, "the skill lies below the file")]
    return below or list(filter(None, [ties.like_path()]))


def _note_unapplied(reader: ForeignReader, fields: Fields) -> None:
    in_docker = (
        fields.get("provider") if "provider" in fields and fields["provider"].value == "docker" else None
    )
    if node := in_docker or first(fields, _CONTAINER_KEYS):
        reader.warn_once(
            node,
            "not-applied",
            "Docker settings are not applied: tasks run on this machine, and graders in its sandbox",
        )
    if node := first(fields, _AGENT_KEYS):
        reader.warn_once(
            node,
            "not-applied",
            "the file's agent and models are not applied: --runner and --judge choose them",
        )


def _file_named(reader: ForeignReader, node: Node | None) -> Path | None:
    name = node.value.strip() if node and isinstance(node.value, str) else "\n"
    return (
        reader.path.parent / name if "\n" not in name and os.path.isfile(reader.path.parent / name) else None
    )


def _paths_in(command: str) -> list[str]:
    return [os.path.normpath(name[0]) for name in map(_FILE_NAME.match, _WORD.findall(command)) if name]


def _answer_paths(reader: ForeignReader, task: Fields) -> Iterator[Path]:
    graders = [each.value for each in listed(task.get("graders")) if isinstance(each.value, dict)]
    named = [task.get("solution"), *(grader.get(key) for grader in graders for key in ("run", "rubric"))]
    yield from filter(None, (_file_named(reader, node) for node in named))
    for command in (as_prose(grader["run"]) for grader in graders if "run" in grader):
        paths = (reader.path.parent / token for token in _paths_in(command) if token.startswith("graders/"))
        yield from filter(os.path.isfile, paths)


class _Task:
    def __init__(self, reader: ForeignReader, fields: Fields) -> None:
        self._reader, self._fields, self._home = reader, fields, reader.path.parent
        self._in_eval_folder = self._home.absolute().name == "eval"
        self._rule: PassRule = reader.shared.config.pass_rule or (
            "all-graders" if self._in_eval_folder else "weighted"
        )
        self._name = reader.words(fields.get("name"), "`name`")
        self._sources: list[Path] = []

    def case(self) -> Case:
        reader, fields, weighted = self._reader, self._fields, self._rule == "weighted"
        _note_unapplied(reader, fields)
        seeds = distinct(seed for item in listed(fields.get("workspace")) for seed in self._copy(item))
        if "graders" in fields and fields["graders"].value == []:
            reader.error(fields["graders"], "no-checks", "`graders` is empty", "add a grader")
        graders = [self._grader(each, seeds) for each in reader.items(fields.get("graders"), "`graders`")]
        criteria = tuple(each for each in graders if isinstance(each, Criterion))
        trials = reader.integer(fields.get("trials"), "`trials`", 1, MAX_REPEAT)
        threshold = reader.number(fields.get("threshold"), "`threshold`", 0, 1)
        return Case(
            name=self._name,
            prompts=(self._text(fields.get("instruction"), "`instruction`"),),
            workspace=seeds,
            scripts=tuple(each for each in graders if isinstance(each, ScriptCheck)),
            judge=Rubric(criteria, transcript=weighted, produced=True) if criteria else None,
            repeat=(trials or 5) if weighted else 1,
            threshold=threshold if threshold is not None else 0.8 if weighted else 1.0,
            pass_rule=self._rule,
            timeout_seconds=reader.number(fields.get("timeout"), "`timeout`", 1) or 300,
        )

    def _text(self, node: Node | None, what: str) -> str:
        """The value, or the content of the file that it names."""
        if node and (path := _file_named(self._reader, node)):
            with self._reader.fixture(node):
                (file,) = read_fixture(path, "", reach_from(self._home))
                return file.content.decode("utf-8-sig", "replace").replace("\r\n", "\n").strip()
        return self._reader.words(node, what).strip()

    def _copy(self, node: Node) -> list[SeedFile]:
        reader, fields = self._reader, {"src": node}
        if isinstance(node.value, dict):
            fields = reader.known(node, "a workspace entry", ("src", "dest", "chmod"), ("src",))
        source = reader.words(fields.get("src"), "`src`")
        in_place = self._in_eval_folder and not path_problem(source.rstrip("/"))
        place = reader.text(fields.get("dest"), "`dest`", source if in_place else PurePosixPath(source).name)
        place = os.path.normpath(f"{place}/".removeprefix(_CONTAINER_WORKSPACE))
        if place != "." and (problem := path_problem(place)):
            reader.unusable(node, "bad-fixture", f"the destination {place!r} {problem}")
            return []
        with reader.fixture(node):
            mode = reader.text(fields.get("chmod"), "`chmod`")
            executable = "x" in mode or mode.lstrip("0")[:1] in ("5", "7")
            self._sources.append(self._home / source)
            graders = self._home / "graders"
            swept_up = [] if (self._home / source).is_relative_to(graders) else [graders]
            return read_fixture(
                self._home / source,
                place,
                reach_from(self._home),
                executable=executable,
                without=[reader.path, *reader.private, *swept_up],
            )
        return []

    def _grader(self, node: Node, seeds: tuple[SeedFile, ...]) -> ScriptCheck | Criterion | None:
        reader = self._reader
        fields = reader.known(node, "a grader", _GRADER_KEYS, ("type",))
        _note_unapplied(reader, fields)
        kind = reader.choice(fields.get("type"), "`type`", ("deterministic", "llm_rubric"))
        key = "run" if kind == "deterministic" else "rubric"
        if kind and key not in fields:
            reader.error(node, "missing-key", f"a {kind} grader needs `{key}`", f"add `{key}`")
        if not kind or key not in fields:
            return None
        text, weight = self._text(fields[key], f"`{key}`"), read_weight(reader, fields.get("weight"))
        if kind == "llm_rubric":
            return Criterion(text, graded=self._rule == "weighted", **weight)
        seeded = {seed.path for seed in seeds}
        return ScriptCheck(
            run=text,
            files=tuple(
                file for file in distinct(self._grader_files(fields[key], text)) if file.path not in seeded
            ),
            prints_score=True,
            folder="eval" if self._in_eval_folder else "",
            output_files=("output.md", f"output-{self._name.replace('/', '-')}.md")
            if self._in_eval_folder
            else (),
            **weight,
        )

    def _grader_files(self, node: Node, command: str) -> Iterator[SeedFile]:
        """Each top-level file or folder that the command names. An output of an earlier run is none of them."""
        for token in dict.fromkeys(_paths_in(command)):
            top = token.partition("/")[0]
            is_program = token.endswith((".py", ".js", ".mjs", ".cjs", ".ts", ".sh"))
            if (
                top == ".."
                or re.fullmatch(r"output(-.*)?\.\w+", token)
                or not os.path.exists(self._home / top)
            ):
                continue
            with self._reader.fixture(node):
                if is_program and top == "graders":
                    read_fixture(self._home / token, "", reach_from(self._home))
                if (
                    not any(source.is_relative_to(self._home / top) for source in self._sources)
                    and top != "SKILL.md"
                ):
                    self._reader.private.append(self._home / (token if top in _PART_OF_A_SKILL else top))
                yield from read_fixture(self._home / top, top, reach_from(self._home))
