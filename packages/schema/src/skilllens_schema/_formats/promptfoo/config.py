"""A config and its tests. Most configs test no skill, and those are passed over in silence."""

import glob
import itertools
import math
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ..._loading.ties import Tie
from ..._model.case import MAX_REPEAT, Assertion, Case, Rubric, Trajectory
from ..._parsing.reader import Fields
from ..._parsing.tree import Node
from .. import building
from ..foreign import TOP, ForeignReader, as_prose, distinct, listed
from ..recognise import top_of
from .assertions import read_assertion, skills_named
from .templates import Unrendered, render

_FILE = "file://"
_CODE = re.compile(r".*\.(js|cjs|mjs|ts|py|rb|go)(:[\w.]+)?")
_AGENTS = re.compile(r"claude-agent-sdk|claude-code|codex|opencode")
_TASK_VARIABLES = ("prompt", "task", "query", "question", "request", "input", "message")
_SKILL_IS_LOADED = "(The skill is in your instructions.)"
_MOST_EXPANSIONS = 1_000


def recognises(root: Node, path: Path) -> bool:
    top = top_of(root)
    return "providers" in top and not top.keys().isdisjoint(("prompts", "tests"))


def read(reader: ForeignReader, root: Node) -> None:
    config = _Config(reader, top_of(root))
    for path, node in config.tests(top_of(root).get("tests"), reader.path):
        with reader.inside(path):
            _Test(reader, config, node, path).read()


class _Config:
    def __init__(self, reader: ForeignReader, fields: Fields) -> None:
        self._reader, self.fields, self.file, self.home = reader, fields, reader.path, reader.path.parent
        defaults = fields.get("defaultTest", TOP)
        if isinstance(defaults.value, str) and (paths := self.files(defaults)):
            defaults = reader.open(paths[0])
        self.defaults = top_of(defaults)
        providers = [top_of(each) or {"id": each} for each in listed(fields["providers"])]
        self.providers = " ".join(
            as_prose(each[key]) for each in providers[:1] for key in ("id", "label") if key in each
        )
        self.provider_settings = top_of(providers[0].get("config", TOP)) if providers else {}

    def files(self, node: Node) -> list[Path]:
        """Those that a `file://` reference names, which may be a glob."""
        pattern = as_prose(node).removeprefix(_FILE).replace("\0", "")
        return [self.home / name for name in sorted(glob.glob(pattern, root_dir=self.home, recursive=True))]  # noqa: PTH207

    def tests(self, node: Node | None, file: Path) -> Iterator[tuple[Path, Node]]:
        reader = self._reader
        for each in listed(node):
            if not isinstance(each.value, str):
                yield file, each
                continue
            paths = self.files(each)
            readable = [path for path in paths if path.suffix in (".yaml", ".yml", ".json", ".jsonl")]
            if len(readable) < len(paths) or not paths:
                why = "are code or a table" if paths else "do not exist"
                reader.warn(each, "unread-suite", f"the tests in {each.value} {why}, and are not read")
            for path in readable:
                yield from ((path, test) for test in listed(reader.open(path)) if top_of(test))


class _Test:
    def __init__(self, reader: ForeignReader, config: _Config, node: Node, file: Path) -> None:
        self._reader, self._config, self._node, self._file = reader, config, node, file
        self._fields = {key: each for key, each in top_of(node).items() if not each.is_null}
        self._variables, self._options = self._merged("vars"), self._merged("options")
        inherits = not reader.flag(self._options.get("disableDefaultAsserts"), "`disableDefaultAsserts`")
        self._inherited = listed(config.defaults.get("assert")) if inherits else []
        self._assertions = listed(self._fields.get("assert"))

    def read(self) -> None:
        reader, (tie, absent) = self._reader, self._tie()
        # A second config with the same test is usually its baseline.
        same = ("promptfoo", tie and tie.skill, repr(self._node.data()))
        if (tie or absent) and reader.shared.memory.setdefault(same, self._config) is self._config:
            for variables in self._expansions() if reader.takes(tie, self._node, absent) else ():
                building.finish(reader, self._node, self._case(variables))
        elif tie:
            reader.serves_others = True

    def _merged(self, key: str) -> Fields:
        return top_of(self._config.defaults.get(key, TOP)) | top_of(self._fields.get(key, TOP))

    def _tie(self) -> tuple[Tie | None, str]:
        """The skill or, if the first sign that applies names an absent one, that name."""
        ties = self._reader.ties
        self._reader.mapping(
            self._fields.get("metadata") or self._config.defaults.get("metadata"), "`metadata`"
        )
        if named := self._merged("metadata").get("skill"):
            return ties.named(as_prose(named), "`metadata.skill`"), as_prose(named)
        for path in filter(None, map(_skill_path, self._variables.values())):
            found = (ties.at(home / path, "a variable") for home in (self._config.home, ties.root))
            return next(filter(None, found), None) or ties.named(
                path.parent.name, "a variable"
            ), path.parent.name
        if tie := ties.like_path(self._file) or ties.like_path():
            return tie, ""
        for fields in map(top_of, (*self._inherited, *self._assertions)):
            if as_prose(fields.get("type", TOP)) == "skill-used" and (
                names := skills_named(fields.get("value", TOP))
            ):
                return ties.named(names[0], "`skill-used`"), names[0].rpartition(":")[2]
        return ties.holding(), ""

    def _expansions(self) -> list[Fields]:
        """A list of texts, or a glob, makes one test for each of its values."""
        if self._reader.flag(self._options.get("disableVarExpansion"), "`disableVarExpansion`"):
            return [self._variables]
        choices = [self._choices(node) for node in self._variables.values()]
        if math.prod(map(len, choices)) > _MOST_EXPANSIONS:
            self._reader.error(
                self._node, "limit", f"the variables make over {_MOST_EXPANSIONS:,} tests", "split it"
            )
            return []
        return [dict(zip(self._variables, chosen, strict=True)) for chosen in itertools.product(*choices)]

    def _choices(self, node: Node) -> list[Node]:
        if (
            isinstance(node.value, list)
            and node.value
            and all(isinstance(each.data(), str) for each in node.value)
        ):
            return node.value
        if isinstance(node.value, str) and node.value.startswith(_FILE) and glob.has_magic(node.value):
            paths = (os.path.relpath(path, self._config.home) for path in self._config.files(node))
            return [Node(_FILE + path, node.line, node.column) for path in paths] or [node]
        return [node]

    def _case(self, nodes: Fields) -> Case:
        reader, config = self._reader, self._config
        variables = {
            name: _SKILL_IS_LOADED if _is_embedded_skill(node) else self._value(node)
            for name, node in nodes.items()
        }
        if "transform" in self._options:
            reader.cannot_check(self._node, "a test with `transform`")
        prefix, suffix = (reader.text(self._options.get(key), f"`{key}`") for key in ("prefix", "suffix"))
        prompt = (
            self._rendered(self._node, prefix, variables)
            + self._prompt(variables)
            + self._rendered(self._node, suffix, variables)
        )
        threshold = reader.number(
            self._fields.get("threshold") or config.defaults.get("threshold"), "`threshold`", 0, 1
        )
        repeat = reader.integer(
            top_of(config.fields.get("evaluateOptions", TOP)).get("repeat"), "`repeat`", 1, MAX_REPEAT
        )
        number = 1 + len(reader.cases_so_far())
        case = Case(
            name=" ".join(reader.text(self._fields.get("description"), "`description`").split())
            or f"test-{number}",
            prompts=(prompt,),
            repeat=repeat,
            threshold=threshold,
            pass_rule=None if threshold is None else "weighted",
        )
        if (winner := self._routed_to()) is not None:
            return _as_routing(reader, case, winner)

        def text_of(node: Node) -> str:
            return self._rendered(node, self._text(node), variables)

        with reader.inside(config.file):
            checks = [check for node in self._inherited for check in read_assertion(reader, node, text_of)]
        checks += [check for node in self._assertions for check in read_assertion(reader, node, text_of)]
        case = building.with_checks(case, checks, Rubric(()))
        return (
            self._on_an_agent(case)
            if _AGENTS.search(config.providers) or any(map(_uses_a_skill, case.assertions))
            else case
        )

    def _on_an_agent(self, case: Case) -> Case:
        """The agent finds the skill itself, among those of its plugins."""
        reader, config = self._reader, self._config
        plugins = (
            config.home / as_prose(top_of(each).get("path", each))
            for each in listed(config.provider_settings.get("plugins"))
        )
        others = (
            tie.skill.own_name for folder in plugins for tie in reader.ties.below(folder, "") if tie.skill
        )
        folder = config.provider_settings.get("working_dir")
        source = config.home / as_prose(folder) if folder else None
        # A folder that holds the config is the whole project, with its answers.
        is_fixture = source and not config.home.resolve().is_relative_to(source.resolve())
        with reader.inside(config.file):
            seeds = reader.copy(folder, source, "") if folder and source and is_fixture else []
        return replace(
            case, mode="installed", skills=building.beside(reader, others), workspace=distinct(seeds)
        )

    def _routed_to(self) -> str | None:
        """Under a provider that answers with the name of a skill, the name that is expected."""
        match [top_of(each) for each in self._assertions]:
            case [{"type": Node("equals"), "value": Node(str(name))}] if (
                "rout" in self._config.providers.lower()
            ):
                return name
        return None

    def _prompt(self, variables: dict[str, Any]) -> str:
        """The first, since another is usually the baseline's. Code is not run, so a variable must then hold the task."""
        prompts = listed(self._config.fields.get("prompts"))
        node = next((top_of(each).get("raw") or top_of(each).get("id") or each for each in prompts), None)
        if node and not _CODE.fullmatch(as_prose(node)):
            with self._reader.inside(self._config.file):
                return self._rendered(
                    node,
                    re.split(r"^---$", self._text(node), flags=re.M)[0]
                    if _is_file(node)
                    else self._text(node),
                    variables,
                ).strip()
        if (task := next((variables[name] for name in _TASK_VARIABLES if name in variables), None)) is None:
            self._reader.unusable(
                self._node, "unsupported-feature", "its prompt is made by code, which is not run"
            )
        return str(task or "")

    def _value(self, node: Node) -> Any:
        return self._text(node) if isinstance(node.value, str) else node.data()

    def _text(self, node: Node) -> str:
        if not _is_file(node):
            return node.value if isinstance(node.value, str) else as_prose(node)
        if _CODE.fullmatch(name := as_prose(node).removeprefix(_FILE)):
            self._reader.unusable(node, "unsupported-feature", f"{name} is code, which is not run")
            return ""
        return self._reader.content_of(node, self._config.home / name).strip()

    def _rendered(self, node: Node, template: str, variables: dict[str, Any]) -> str:
        try:
            return render(template, variables)
        except Unrendered as tag:
            self._reader.unusable(
                node, "unsupported-feature", f"the template tag {str(tag)!r} is not supported"
            )
            return template


def _is_file(node: Node) -> bool:
    return isinstance(node.value, str) and node.value.startswith(_FILE)


def _skill_path(node: Node) -> Path | None:
    is_one = isinstance(node.value, str) and node.value.endswith("SKILL.md") and "\n" not in node.value
    return Path(as_prose(node).removeprefix(_FILE)) if is_one else None


def _is_embedded_skill(node: Node) -> bool:
    """Pasted into the prompt, it would reach the baseline too."""
    return _is_file(node) and _skill_path(node) is not None


def _uses_a_skill(assertion: Assertion) -> bool:
    return assertion.kind == "skill-used" or any(map(_uses_a_skill, assertion.options.get("assertions", ())))


def _as_routing(reader: ForeignReader, case: Case, winner: str) -> Case:
    others = building.beside(reader, [winner])
    is_ours = reader.skill is None or winner == reader.skill.own_name
    claims = Trajectory(skill_triggered=is_ours or (winner if others else False))
    return replace(case, mode="offered", rivals=True, skills=others, trajectory=claims)
