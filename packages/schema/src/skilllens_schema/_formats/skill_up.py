"""alibaba/skill-up: an `eval.yaml` that lists case files. Every path starts at the skill's root."""

import glob
import json
import os
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from .._checks.actions import Step
from .._model.case import Assertion, Case, Criterion, FileTarget, Rubric, SeedFile
from .._model.surroundings import MAX_USER_TURNS, User
from .._parsing.reader import Fields
from .._parsing.tree import Node
from . import building
from .building import Check, negation, phrases, text_check, translated
from .foreign import ForeignReader, as_prose, distinct, listed, under
from .patterns import from_go_or_dotnet
from .recognise import top_of
from .variables import read_variables

_CASE_KEYS = (
    "id",
    "title",
    "description",
    "tag",
    "input",
    "context",
    "constraints",
    "expect",
    "judge",
    "mcp",
)
_EXPECT_KEYS = (
    "must_contain",
    "must_not_contain",
    "exit_code",
    "files_exist",
    "files_not_exist",
    "file_contains",
    "golden_file",
)
_JUDGE_KEYS = (
    "type",
    "success",
    "failure",
    "criteria",
    "pass_threshold",
    "script_path",
    "model",
    "timeout_seconds",
)
_SCRIPT_VARIABLES = (
    f'EVAL_FINAL_MESSAGE="$(cat {building.REPLY_FILE})" EVAL_EXIT_CODE=0 '
    f"EVAL_TRANSCRIPT_PATH={building.TRANSCRIPT_FILE}"
)
_INTERPRETERS = {".py": ["python3"], ".ps1": ["pwsh", "-File"], ".js": ["node"], ".sh": ["bash"]}
_TURN_RULES = (
    "turn_response_contains",
    "turn_response_not_contains",
    "tool_called_in_turn",
    "tool_not_called_in_turn",
)
_ALWAYS = Assertion("length", text="The agent ended normally")


def recognises(root: Node, path: Path) -> bool:
    top = top_of(root)
    return "schema_version" in top and "cases" in top and "files" in top_of(top["cases"])


def read(reader: ForeignReader, root: Node) -> None:
    suite, folders = top_of(root), reader.path.absolute().parents
    depth = next((depth for depth, folder in enumerate(folders) if os.path.isfile(folder / "SKILL.md")), 1)
    home = Path(os.path.normpath(reader.path.parent / ("../" * depth)))
    paths = (home / as_prose(top_of(each).get("path", each)) for each in listed(suite.get("skills")))
    given = list(filter(None, (reader.ties.at(path, "`skills`") for path in paths)))
    if not reader.takes(reader.ties.holding() or next(iter(given), None), root):
        return
    others = building.beside(reader, (tie.skill.own_name for tie in given if tie.skill))
    for node in listed(top_of(suite["cases"])["files"]):
        path = home / as_prose(node)
        _Case(reader, suite, home, path).read(reader.open(path), others)


class _Case:
    def __init__(self, reader: ForeignReader, suite: Fields, home: Path, file: Path) -> None:
        self._reader, self._suite, self._home, self._file = reader, suite, home, file
        self._of_turns: dict[int, list[Check]] = defaultdict(list)

    def read(self, node: Node, others: tuple[str, ...]) -> None:
        reader, suite = self._reader, self._suite
        defaults = _under(_under(suite, "cases"), "defaults")
        environment = _under(suite, "environment")
        if reader.text(environment.get("type"), "`type`", "none") != "none":
            reader.unusable(environment["type"], "unsupported-feature", "the suite needs a container")
        if (servers := _under(suite, "mcp").get("servers")) and servers.value:
            reader.unusable(servers, "unsupported-feature", "`servers` is not supported")
        steps = [as_prose(top_of(each).get("run", each)) for each in listed(environment.get("setup_steps"))]
        checks, rubric = list[Check](self._expect(defaults)), None
        if "type" not in _under(top_of(node), "judge"):
            rubric = self._judge(_under(suite, "judge"), checks)
        with reader.inside(self._file):
            fields = reader.known(node, "a case", _CASE_KEYS, ("input",))
            checks += self._expect(fields)
            if "type" in (judge := reader.section(fields, "judge", _JUDGE_KEYS)):
                inherited = {
                    key: each for key, each in _under(suite, "judge").items() if key == "pass_threshold"
                }
                rubric = self._judge(inherited | judge, checks)
            limits = defaults | _under(fields, "constraints")
            case = Case(
                name=reader.text(fields.get("id"), "`id`", self._file.stem),
                label=reader.text(fields.get("title"), "`title`"),
                prompts=("",),
                git=bool(git := _under(_under(fields, "context"), "git")),
                setup=building.one_after_another([*steps, *_git_commands(git)]),
                tags=tuple(map(as_prose, listed(fields.get("tag")))),
                mode="installed",
                skills=others,
                workspace=distinct(self._seeds(fields)),
                env=read_variables(reader, environment.get("env")),
                timeout_seconds=reader.number(limits.get("timeout_seconds"), "`timeout_seconds`", 1) or 300,
                max_turns=reader.integer(limits.get("max_turns"), "`max_turns`", 1) or 12,
            )
            building.finish(
                reader, node, self._with_input(building.with_checks(case, checks, rubric), fields)
            )

    def _with_input(self, case: Case, fields: Fields) -> Case:
        reader = self._reader
        given = reader.section(fields, "input", ("prompt", "turns", "user_simulator"))
        if _under(fields, "mcp"):
            reader.unusable(fields["mcp"], "unsupported-feature", "`mcp` is not supported")
        turns = [
            reader.known(each, "a turn", ("role", "content", "post_condition", "capture"), ("content",))
            for each in listed(given.get("turns"))
        ]
        for position, turn in enumerate(turns):
            if "capture" in turn:
                reader.unusable(turn["capture"], "unsupported-feature", "`capture` is not supported")
            if conditions := list(_post_conditions(reader, turn)):
                self._of_turns[position][:0] = conditions
        messages = [reader.text(each.get("content"), "`content`") for each in turns]
        messages = messages or [reader.text(given.get("prompt"), "`prompt`")]
        if max(self._of_turns, default=0) >= len(messages):
            reader.cannot_check(fields["input"], "a rule about a turn that the case does not script")
        if scenario := _under(given, "user_simulator").get("scenario"):
            turns_in_all = min(max(2, case.max_turns or 0), MAX_USER_TURNS)
            case = replace(case, user=User(persona=as_prose(scenario), max_turns=turns_in_all))
        return building.with_turns(case, messages, self._of_turns)

    def _seeds(self, fields: Fields) -> Iterator[SeedFile]:
        reader = self._reader
        context = reader.section(fields, "context", ("files", "repo_fixture", "git"))
        if folder := context.get("repo_fixture"):
            yield from reader.copy(folder, self._home / as_prose(folder), "")
        for path, content in _under(context, "files").items():
            yield from reader.seed(content, path)

    def _expect(self, fields: Fields) -> Iterator[Assertion]:
        reader = self._reader
        expect = reader.section(fields, "expect", _EXPECT_KEYS)
        for key, kind in (("must_contain", "contains"), ("must_not_contain", "not_contains")):
            yield from (text_check(kind, phrase) for phrase in phrases(reader, expect.get(key)))
        for key in ("exit_code", "files_exist", "files_not_exist"):
            # An agent that ends in an error has errored its trial already.
            if key in expect and (rule := self._rule(key, expect[key])) not in (None, _ALWAYS):
                assert rule
                yield rule
        for node in listed(expect.get("file_contains")):
            entry = reader.known(
                node, "an entry of `file_contains`", ("path", "content"), ("path", "content")
            )
            target = FileTarget((reader.text(entry.get("path"), "`path`"),))
            yield text_check("contains", reader.text(entry.get("content"), "`content`"), file=target)
        if golden := expect.get("golden_file"):
            yield text_check("equals", reader.content_of(golden, self._home / as_prose(golden)).strip())

    def _judge(self, judge: Fields, checks: list[Check]) -> Rubric:
        """Adds its checks, and gives how the statements among them are judged."""
        reader, found = self._reader, list[Check]()
        match kind := reader.text(judge.get("type"), "`type`"):
            case "rule_based":
                found += self._rules(judge.get("success"), must_hold=True)
                found += self._rules(judge.get("failure"), must_hold=False)
            case "agent_judge":
                found += (Criterion(line, required=False) for line in phrases(reader, judge.get("criteria")))
            case "script" if "script_path" in judge:
                script = as_prose(judge["script_path"])
                words = [*_INTERPRETERS.get(Path(script).suffix, []), script]
                found.append(building.program_check(reader, words, [self._home], _SCRIPT_VARIABLES))
            case _ if kind:
                reader.cannot_check(judge["type"], f"a judge of type {kind!r}")
        checks += found
        share = reader.number(judge.get("pass_threshold"), "`pass_threshold`", 0, 1)
        return Rubric((), transcript=True, produced=True, pass_share=0.7 if share is None else share)

    def _rules(self, node: Node | None, *, must_hold: bool) -> Iterator[Assertion]:
        """Those about one turn go to that turn."""
        for key, operand in (pair for rule in listed(node) for pair in top_of(rule).items()):
            claim = _turn_rule(self._reader, key, operand) if key in _TURN_RULES else self._rule(key, operand)
            if claim and key in _TURN_RULES:
                number = self._reader.integer(top_of(operand).get("turn"), "`turn`", 1) or 1
                self._of_turns[number - 1].append(claim if must_hold else negation(claim))
            elif claim:
                yield claim if must_hold else negation(claim)

    def _rule(self, key: str, node: Node) -> Assertion | None:
        reader = self._reader
        match key:
            case "output_contains" | "output_matches":
                parts = list(self._output(key == "output_matches", node))
            case "files_exist" | "files_not_exist":
                parts = [building.file_exists(glob.escape(path)) for path in phrases(reader, node)]
                parts = [negation(each) for each in parts] if key == "files_not_exist" else parts
            case "exit_code":
                parts = [_ALWAYS if reader.integer(node, "`exit_code`") == 0 else negation(_ALWAYS)]
            case "tool_called":
                parts = [Assertion("did", options={"call": _call(reader, node)})]
            case _:
                parts = []
                reader.cannot_check(node, f"the rule {key!r}")
        return building.all_of(parts) if parts else None

    def _output(self, is_pattern: bool, node: Node) -> Iterator[Assertion]:
        reader = self._reader
        for key, given in reader.known(node, "a rule", ("all", "any", "not")).items():
            claims = [
                text_check("regex", translated(reader, each, from_go_or_dotnet))
                if is_pattern
                else text_check("contains", reader.sought(each, "a text to look for"))
                for each in listed(given)
            ]
            if claims and key == "any":
                claims = [building.any_of(claims)]
            yield from map(negation, claims) if key == "not" else claims


def _under(fields: Fields, key: str) -> Fields:
    return (
        {name: node for name, node in top_of(fields[key]).items() if not node.is_null}
        if key in fields
        else {}
    )


def _turn_rule(reader: ForeignReader, key: str, node: Node) -> Assertion | None:
    if key.startswith("tool_"):
        return Assertion("did", options={"call": _call(reader, node)}, negated="_not_" in key)
    fields = top_of(node)
    claims = list(_phrase_checks(reader, *map(fields.get, ("contains_all", "contains_any", "not_contains"))))
    return building.all_of(claims) if claims else None


def _post_conditions(reader: ForeignReader, turn: Fields) -> Iterator[Assertion]:
    keys = ("must_contain_all", "must_contain_any", "must_not_contain")
    fields = reader.section(turn, "post_condition", (*keys, "on_fail"))
    if reader.text(fields.get("on_fail"), "`on_fail`") == "skip_remaining":
        reader.not_applied(
            fields["on_fail"], "`skip_remaining` is not applied: the case fails, and its turns go on"
        )
    return _phrase_checks(reader, *map(fields.get, keys))


def _phrase_checks(
    reader: ForeignReader, every: Node | None, some: Node | None, none: Node | None
) -> Iterator[Assertion]:
    yield from (text_check("contains", phrase) for phrase in phrases(reader, every))
    if either := [text_check("contains", phrase) for phrase in phrases(reader, some)]:
        yield building.any_of(either)
    yield from (text_check("not_contains", phrase) for phrase in phrases(reader, none))


def _git_commands(git: Fields) -> Iterator[str]:
    for remote in map(top_of, listed(git.get("remotes"))):
        yield shlex.join(["git", "remote", "add", *map(as_prose, under(remote, ("name", "url")))])
    if "checkout" in git:
        branch = shlex.quote(as_prose(git["checkout"]))
        yield f"git checkout --quiet {branch} 2>/dev/null || git checkout --quiet -b {branch}"
    if "apply_diff" in git:
        yield f"printf %s {shlex.quote(str(git['apply_diff'].value))} | git apply"


def _call(reader: ForeignReader, node: Node) -> Step:
    fields = top_of(node) or {"name": node}
    given = {
        name: each.value if isinstance(each.value, str) else json.dumps(each.data())
        for name, each in _under(fields, "args").items()
    }
    tool = building.tool_named(reader.words(fields.get("name"), "`name`")).tool
    return Step(tool=tool, arguments={name: rf"\A{re.escape(value)}\Z" for name, value in given.items()})
