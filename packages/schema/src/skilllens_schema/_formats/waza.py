"""microsoft/waza: an `eval.yaml` that points to task files, and `trigger_tests.yaml`."""

import glob
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from .._model.case import MAX_REPEAT, Assertion, Budget, Case, Criterion, FileTarget, SeedFile, Trajectory
from .._parsing.reader import Fields
from .._parsing.tree import Node
from .._parsing.validity import read_schema
from . import building, expressions
from .building import Check, phrases, text_check, translated
from .foreign import ForeignReader, as_prose, distinct, listed
from .patterns import from_go_or_dotnet
from .recognise import top_of

_TRIGGER_LISTS = {"should_trigger_prompts": True, "should_not_trigger_prompts": False}
_SUITE_KEYS = (
    "name",
    "description",
    "version",
    "skill",
    "config",
    "graders",
    "metrics",
    "tasks",
    "tasks_from",
    "hooks",
    "baseline",
)
_TASK_KEYS = (
    "id",
    "name",
    "description",
    "tags",
    "enabled",
    "timeout_seconds",
    "context_dir",
    "graders",
    "expected",
    "inputs",
)
_INPUT_KEYS = (
    "prompt",
    "prompt_file",
    "files",
    "context",
    "environment",
    "follow_up_prompts",
    "repos",
    "workdir",
)
_LIMIT_KEYS = (
    "max_tool_calls",
    "max_tokens",
    "max_duration_ms",
    "max_response_time_ms",
    "required_tools",
    "forbidden_tools",
)
# Each list of a `text` grader: the kind of check, and whether it ignores case.
_TEXT_LISTS = {
    "contains": ("contains", True),
    "not_contains": ("not_contains", True),
    "contains_cs": ("contains", False),
    "not_contains_cs": ("not_contains", False),
    **dict.fromkeys(("regex_match", "must_match"), ("regex", False)),
    **dict.fromkeys(("regex_not_match", "must_not_match"), ("not_regex", False)),
}
_CONFIG_KEYS = {
    **dict.fromkeys(("text", "regex"), tuple(_TEXT_LISTS)),
    "code": ("assertions", "language"),
    "behavior": _LIMIT_KEYS,
    "tool_constraint": ("expect_tools", "reject_tools", "max_tokens"),
    "file": ("must_exist", "must_not_exist", "content_patterns"),
    "skill_invocation": ("required_skills", "forbidden_skills", "mode", "allow_extra"),
    "action_sequence": ("expected_actions", "matching_mode"),
    "json_schema": ("schema",),
    "prompt": ("prompt", "model", "continue_session"),
    "llm": ("rubric", "model", "threshold"),
    "program": ("command", "args", "timeout"),
}
_LABEL_CHARS = 80


def recognises(root: Node, path: Path) -> bool:
    top = top_of(root)
    lists_files = "tasks" in top and all(isinstance(each.value, str) for each in listed(top["tasks"]))
    return ("skill" in top and (lists_files or "tasks_from" in top)) or not top.keys().isdisjoint(
        _TRIGGER_LISTS
    )


def read(reader: ForeignReader, root: Node) -> None:
    name = reader.text(top_of(root).get("skill"), "`skill`")
    tie = reader.ties.by_place(name, "`skill`")
    # A folder that is named like one skill does not get the suite of another.
    if tie and name and not (reader.ties.holding() or reader.ties.knows(name)):
        tie = None
    if not reader.takes(tie, root, name):
        return
    if not top_of(root).keys().isdisjoint(_TRIGGER_LISTS):
        _read_triggers(reader, root)
        return
    suite = reader.known(root, "the file", _SUITE_KEYS)
    for path in _task_files(reader, suite):
        task, home = reader.open(path), reader.path
        _Task(reader, suite, home, path).read(task)


def _read_triggers(reader: ForeignReader, root: Node) -> None:
    reader.not_applied(
        root, "`trigger_accuracy` is not applied: each prompt is a case, and --min-pass-rate sets the bar"
    )
    for key, fires in _TRIGGER_LISTS.items():
        for number, node in enumerate(listed(top_of(root).get(key)), 1):
            prompt = reader.words(top_of(node).get("prompt", node), "`prompt`")
            case = Case(
                name=f"{key.removesuffix('_prompts')}-{number}",
                label=" ".join(prompt.split())[:_LABEL_CHARS],
                prompts=(prompt,),
                mode="offered",
                trajectory=Trajectory(skill_triggered=fires),
            )
            reader.finish(node, case)


def _task_files(reader: ForeignReader, suite: Fields) -> list[Path]:
    if node := suite.get("tasks_from"):
        reader.error(node, "unsupported-feature", "`tasks_from` is not read", "write the rows as task files")
    home, found = reader.path.parent, []
    for node in listed(suite.get("tasks")):
        found += sorted(glob.glob(as_prose(node).replace("\0", ""), root_dir=home))  # noqa: PTH207
    if "tasks" in suite and not found:
        reader.error(
            suite["tasks"], "missing-file", "`tasks` matches no file", "patterns start from this file"
        )
    return [home / name for name in dict.fromkeys(found)]


class _Task:
    def __init__(self, reader: ForeignReader, suite: Fields, suite_file: Path, task_file: Path) -> None:
        self._reader, self._suite, self._home, self._file = reader, suite, suite_file.parent, task_file
        self._config = reader.mapping(suite.get("config"), "`config`")

    def read(self, node: Node) -> None:
        reader, config = self._reader, self._config
        if reader.flag(top_of(node).get("enabled"), "`enabled`") is False:
            return
        replaced = {
            as_prose(top_of(each)["name"])
            for each in listed(top_of(node).get("graders"))
            if "name" in top_of(each)
        }
        shared = (
            each
            for each in listed(self._suite.get("graders"))
            if as_prose(top_of(each).get("name", each)) not in replaced
        )
        checks = [check for grader in shared for check in self._grader(grader)]
        for key, section in (("hooks", self._suite), ("mcp_servers", config)):
            if key in section and section[key].value:
                reader.unusable(section[key], "unsupported-feature", f"`{key}` is not supported")
        trials = reader.integer(config.get("trials_per_task"), "`trials_per_task`", 1, MAX_REPEAT)
        timeout = reader.number(config.get("timeout_seconds"), "`timeout_seconds`", 1)
        is_loaded = reader.flag(config.get("inject_skill_body"), "`inject_skill_body`") is not False
        folders = (self._home / as_prose(each) for each in listed(config.get("skill_directories")))
        others = [
            tie.skill.own_name for folder in folders for tie in reader.ties.below(folder, "") if tie.skill
        ]
        with reader.inside(self._file):
            fields = reader.known(node, "a task", _TASK_KEYS, ("inputs",))
            checks += [check for grader in listed(fields.get("graders")) for check in self._grader(grader)]
            checks += self._expected(fields)
            invoked = [
                each.value for each in checks if isinstance(each, Assertion) and each.kind == "skill-used"
            ]
            case = replace(
                self._inputs(fields),
                label=reader.text(fields.get("name"), "`name`"),
                tags=tuple(map(as_prose, listed(fields.get("tags")))),
                mode="loaded" if is_loaded and not invoked else "installed",
                skills=building.beside(
                    reader, [*others, *invoked, *phrases(reader, config.get("required_skills"))]
                ),
                repeat=trials or 1,
                threshold=1.0,
                timeout_seconds=reader.number(fields.get("timeout_seconds"), "`timeout_seconds`", 1)
                or timeout,
            )
            building.finish(reader, node, building.with_checks(case, checks))

    def _inputs(self, fields: Fields) -> Case:
        reader = self._reader
        inputs = reader.section(fields, "inputs", _INPUT_KEYS)
        prompt = reader.text(inputs.get("prompt"), "`prompt`")
        if named := inputs.get("prompt_file"):
            prompt = reader.content_of(named, self._file.parent / as_prose(named))
        for key in inputs.keys() & {"repos", "workdir"}:
            reader.unusable(inputs[key], "unsupported-feature", f"`{key}` is not supported")
        fixtures = self._home / reader.text(fields.get("context_dir"), "`context_dir`", "fixtures")
        case = Case(
            name=reader.text(fields.get("id"), "`id`", self._file.stem),
            prompts=(prompt,),
            workspace=distinct(
                seed for each in listed(inputs.get("files")) for seed in self._seeds(each, fixtures)
            ),
        )
        return building.with_turns(case, [prompt, *phrases(reader, inputs.get("follow_up_prompts"))], {})

    def _seeds(self, node: Node, fixtures: Path) -> list[SeedFile]:
        fields = top_of(node) or {"path": node}
        path = self._reader.words(fields.get("path"), "`path`")
        if "content" in fields and not fields["content"].is_null:
            return self._reader.seed(fields["content"], path)
        return self._reader.copy(node, fixtures / path, path)

    def _expected(self, fields: Fields) -> Iterator[Check]:
        reader = self._reader
        lists = {
            "output_contains": "contains",
            "output_not_contains": "not_contains",
            "output_contains_any": "contains",
        }
        expected = reader.section(
            fields, "expected", (*lists, "outcomes", "behavior", "tool_calls", "should_trigger")
        )
        for key, kind in lists.items():
            found = [_said(kind, phrase, ignore_case=True) for phrase in phrases(reader, expected.get(key))]
            yield from [building.any_of(found)] if found and key.endswith("_any") else found
        yield from _limits(reader, reader.section(expected, "behavior", _LIMIT_KEYS))
        if (fires := reader.flag(expected.get("should_trigger"), "`should_trigger`")) is not None:
            yield replace(
                building.skill_used(reader.skill.own_name if reader.skill else ""), negated=not fires
            )

    def _grader(self, node: Node) -> Iterator[Check]:
        reader = self._reader
        fields = reader.known(node, "a grader", ("type", "name", "weight", "config", "description"))
        kind = reader.text(fields.get("type"), "`type`")
        if kind not in _CONFIG_KEYS:
            reader.cannot_check(node, f"a grader of type {kind!r}")
            return
        for key in reader.mapping(fields.get("config"), "`config`").keys() - _CONFIG_KEYS[kind]:
            reader.cannot_check(node, f"`{key}` of a grader of type {kind!r}")
        config = {key: each for key, each in top_of(fields.get("config", node)).items() if not each.is_null}
        name = reader.text(fields.get("name"), "`name`")
        for check in _checks(reader, kind, config, self._home):
            yield replace(check, text=name) if isinstance(check, Assertion) else check


def _said(kind: str, value: str, *, ignore_case: bool = False) -> Assertion:
    return text_check(kind, value, ignore_case=ignore_case, source="all-messages")


def _checks(reader: ForeignReader, kind: str, config: Fields, home: Path) -> Iterator[Check]:
    match kind:
        case "text" | "regex":
            yield from _text(reader, config)
        case "code":
            yield from _code(reader, config)
        case "behavior" | "tool_constraint":
            yield from _limits(reader, config)
        case "file":
            yield from _files(reader, config)
        case "skill_invocation":
            yield from _invocations(reader, config)
        case "action_sequence":
            yield from _sequence(reader, config)
        case "json_schema" if "schema" in config:
            yield Assertion(
                "json-schema", options={"json_schema": read_schema(reader, config["schema"], "`schema`")}
            )
        case "prompt" | "llm":
            yield from (Criterion(as_prose(config[key])) for key in ("prompt", "rubric") if key in config)
        case "program":
            words = [reader.text(config.get("command"), "`command`"), *phrases(reader, config.get("args"))]
            yield building.program_check(
                reader, words, [home], "WAZA_WORKSPACE_DIR=$PWD", f"<{building.REPLY_FILE}"
            )


def _text(reader: ForeignReader, config: Fields, file: str = "") -> Iterator[Assertion]:
    for key, (kind, ignore_case) in _TEXT_LISTS.items():
        for node in listed(config.get(key)):
            value = (
                translated(reader, node, from_go_or_dotnet)
                if "regex" in kind
                else reader.sought(node, f"`{key}`")
            )
            yield (
                text_check(kind, value, file=FileTarget((file,)))
                if file
                else _said(kind, value, ignore_case=ignore_case)
            )


def _code(reader: ForeignReader, config: Fields) -> Iterator[Assertion]:
    is_javascript = reader.text(config.get("language"), "`language`") == "javascript"
    translate = expressions.from_javascript if is_javascript else expressions.from_python
    for node in listed(config.get("assertions")):
        if claim := translate(as_prose(node), "all-messages"):
            yield claim
        else:
            reader.cannot_check(node, f"the `code` assertion {as_prose(node)[:80]!r}")


def _limits(reader: ForeignReader, config: Fields) -> Iterator[Check]:
    """A limit of 0 is none."""
    calls, tokens, *times = (reader.integer(config.get(key), f"`{key}`") or None for key in _LIMIT_KEYS[:4])
    if calls:
        yield building.at_most_calls(calls)
    yield Budget(max_tokens=tokens, max_latency_ms=min(filter(None, times), default=None))
    for required, forbidden in (("required_tools", "forbidden_tools"), ("expect_tools", "reject_tools")):
        nodes = [config.get(required), config.get(forbidden)]
        if any(top_of(each) for each in listed(*nodes)):
            reader.cannot_check(listed(*nodes)[0], "a tool with patterns for its arguments")
        else:
            yield from building.tools_used(reader, *nodes)


def _files(reader: ForeignReader, config: Fields) -> Iterator[Assertion]:
    for key, negated in (("must_exist", False), ("must_not_exist", True)):
        yield from (
            replace(building.file_exists(glob.escape(path)), negated=negated)
            for path in phrases(reader, config.get(key))
        )
    for node in listed(config.get("content_patterns")):
        fields = reader.known(node, "a content pattern", ("path", "must_match", "must_not_match"), ("path",))
        yield from _text(reader, fields, reader.words(fields.get("path"), "`path`"))


def _invocations(reader: ForeignReader, config: Fields) -> Iterator[Assertion]:
    required = phrases(reader, config.get("required_skills"))
    yield from map(building.skill_used, required)
    yield from (
        building.negation(building.skill_used(name))
        for name in phrases(reader, config.get("forbidden_skills"))
    )
    mode = reader.text(config.get("mode"), "`mode`", "any_order")
    if mode != "any_order" and len(required) > 1:
        yield Assertion("in-order", options={"calls": tuple(map(building.load_of, required))})


def _sequence(reader: ForeignReader, config: Fields) -> Iterator[Assertion]:
    names, mode = (
        phrases(reader, config.get("expected_actions")),
        reader.text(config.get("matching_mode"), "`matching_mode`"),
    )
    if mode.startswith("any_order"):
        yield from (Assertion("tool-used", name, {"min": names.count(name)}) for name in dict.fromkeys(names))
    elif names:
        yield Assertion("in-order", options={"calls": tuple(map(building.tool_named, names))})
    if mode.startswith("exact"):
        yield building.at_most_calls(len(names))
