"""Vally: a file of stimuli, each with its graders and the skills that it is given."""

import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from .._checks.actions import Step
from .._diagnostics import InvalidInput
from .._loading.ties import Tie
from .._model.case import MAX_REPEAT, Assertion, Budget, Case, Criterion, SeedFile
from .._parsing.reader import Fields
from .._parsing.tree import Node
from . import building
from .building import Check, phrases, text_check, translated
from .foreign import ForeignReader, as_prose, distinct, first, listed, under
from .patterns import from_javascript
from .recognise import entries_have, top_of
from .variables import read_variables

_ENVIRONMENTS = ("environment", "agent_environment")
_SHARED_KEYS = ("name", "description", "tags", "config", "constraints", "grading_environment", *_ENVIRONMENTS)
_FILE_KEYS = (*_SHARED_KEYS, "version", "type", "defaults", "scoring", "stimuli")
_STIMULUS_KEYS = (*_SHARED_KEYS, "prompt", "turns", "graders", "rubric", "runs", "timeout")
_ENVIRONMENT_KEYS = ("skills", "files", "commands", "git", "env", "mcpServers")
_CONSTRAINTS = ("max_duration", "max_agent_duration", "max_turns", "max_tokens")
_OLD_CONSTRAINTS = ("expect_skills", "reject_skills", "expect_tools", "reject_tools")
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_DURATION = re.compile(r"(\d{1,9}(?:\.\d+)?)\s*(ms|s|m|h)")
_TEXT_GRADER = re.compile(r"(output|file)-(not-)?(matches|contains|exists)")
_USUAL_RUBRIC = ["The agent did the task.", "Its output is clear."]


def recognises(root: Node, path: Path) -> bool:
    return entries_have(top_of(root).get("stimuli"), {"prompt", "turns"})


def read(reader: ForeignReader, root: Node) -> None:
    file = reader.known(root, "the file", _FILE_KEYS)
    for node in reader.items(file.get("stimuli"), "`stimuli`"):
        stimulus = _Stimulus(reader, file, node)
        if reader.takes(stimulus.tie(), node, stimulus.tagged_skill()):
            building.finish(reader, node, stimulus.case())


class _Grader(NamedTuple):
    kind: str
    check: Check
    turn: int | None = None


class _Stimulus:
    def __init__(self, reader: ForeignReader, file: Fields, node: Node) -> None:
        self._reader, self._file, self._node = reader, file, node
        self._fields = reader.known(node, "a stimulus", _STIMULUS_KEYS, ("name",))
        self._environments = [
            self._environment(each) for part in (file, self._fields) for each in under(part, _ENVIRONMENTS)
        ]

    def tagged_skill(self) -> str:
        tags = self._merged("tags")
        return as_prose(listed(tags["skill"])[0]) if listed(tags.get("skill")) else ""

    def tie(self) -> Tie | None:
        ties, given = self._reader.ties, self._given_skills()
        tagged = ties.named(self.tagged_skill(), "the tag `skill`") if self.tagged_skill() else None
        return (
            tagged
            or (given[0] if len(given) == 1 else None)
            or ties.by_place()
            or next(filter(None, given), None)
        )

    def case(self) -> Case:
        reader, fields = self._reader, self._fields
        settings = self._merged("defaults") | self._merged("config") | fields
        limits = self._merged("constraints")
        for key, node in (
            (key, each[key]) for _, each in self._environments for key in ("git", "mcpServers") if key in each
        ):
            reader.unusable(node, "unsupported-feature", f"`{key}` is not supported")
        if None in self._given_skills():
            reader.unusable(self._node, "unknown-skill", "a path in `environment.skills` leads to no skill")
        scoring = reader.section(self._file, "scoring", ("threshold", "weights"))
        threshold = reader.number(scoring.get("threshold"), "`threshold`", 0, 1)
        tags = [
            f"{key}:{as_prose(value)}" for key, node in self._merged("tags").items() for value in listed(node)
        ]
        case = Case(
            name=reader.words(fields.get("name"), "`name`"),
            prompts=(reader.text(fields.get("prompt"), "`prompt`"),),
            tags=tuple(tags),
            mode="installed",
            skills=building.beside(
                reader, (tie.skill.own_name for tie in self._given_skills() if tie and tie.skill)
            ),
            workspace=distinct(
                seed for home, each in self._environments for seed in _files(reader, home, each)
            ),
            setup=building.one_after_another(
                command for _, each in self._environments for command in phrases(reader, each.get("commands"))
            ),
            env={
                name: value
                for _, each in self._environments
                for name, value in read_variables(reader, each.get("env")).items()
            },
            repeat=reader.integer(settings.get("runs"), "`runs`", 1, MAX_REPEAT) or 1,
            threshold=1.0 if threshold is None else threshold,
            pass_rule="all-graders" if threshold is None else "weighted",
            timeout_seconds=_seconds(reader, first(limits, _CONSTRAINTS[:2]) or settings.get("timeout"))
            or 120,
        )
        messages = phrases(reader, fields.get("turns")) or case.prompts
        by_turn: dict[int | None, list[Check]] = defaultdict(list)
        for turn, check in self._weighted(self._graders(limits, len(messages)), scoring.get("weights")):
            by_turn[turn].append(check)
        case = building.with_checks(case, by_turn[None])
        return building.with_turns(
            case, messages, {turn: own for turn, own in by_turn.items() if turn is not None}
        )

    def _merged(self, key: str) -> Fields:
        """The file's mapping under `key`, and over it the stimulus's."""
        return {
            name: node
            for part in (self._file, self._fields)
            if key in part
            for name, node in top_of(part[key]).items()
        }

    def _environment(self, node: Node) -> tuple[Path, Fields]:
        """Its keys, and the folder from which its paths start. Text names one in `.vally.yaml`."""
        reader = self._reader
        if not isinstance(node.value, str):
            return reader.path.parent, reader.known(node, "`environment`", _ENVIRONMENT_KEYS)
        for folder in reader.path.absolute().parents:
            with suppress(InvalidInput):
                shared = (
                    top_of(reader.open(folder / ".vally.yaml")).get("environments")
                    if (folder / ".vally.yaml").is_file()
                    else None
                )
                if shared and node.value in top_of(shared):
                    return folder, top_of(top_of(shared)[node.value])
        reader.unusable(node, "missing-key", f"no .vally.yaml has the environment {node.value!r}")
        return reader.path.parent, {}

    def _given_skills(self) -> list[Tie | None]:
        paths = (
            home / as_prose(node) for home, each in self._environments for node in listed(each.get("skills"))
        )
        return [self._reader.ties.at(path, "`environment.skills`") for path in dict.fromkeys(paths)]

    def _graders(self, limits: Fields, turns: int) -> Iterator[_Grader]:
        reader = self._reader
        if "rubric" in self._fields and not listed(self._fields.get("graders")):
            yield _Grader("prompt", _judged(reader, {}, self._fields))
        for node in listed(self._fields.get("graders")):
            fields = reader.known(
                node, "a grader", ("type", "name", "turn", "config", "description"), ("type",)
            )
            kind, config = reader.text(fields.get("type"), "`type`"), top_of(fields.get("config", node))
            check = _check(reader, kind, config, self._fields)
            turn = reader.integer(fields.get("turn"), "`turn`", 0, turns - 1)
            if check is None or (turn is not None and not building.sees_only_a_turn(check)):
                reader.cannot_check(
                    node, f"a grader of type {kind!r}{'' if turn is None else ' for one turn'}"
                )
            else:
                name = reader.text(fields.get("name"), "`name`")
                yield _Grader(
                    kind, replace(check, text=name) if isinstance(check, Assertion) else check, turn
                )
        for kind, subject, build in (
            ("skill-invocation", "skills", _invocation),
            ("tool-calls", "tools", _calls),
        ):
            old = {"required": limits.get(f"expect_{subject}"), "disallowed": limits.get(f"reject_{subject}")}
            if claim := build(reader, {key: node for key, node in old.items() if node}):
                yield _Grader(kind, claim)

    def _weighted(
        self, graders: Iterator[_Grader], weights: Node | None
    ) -> Iterator[tuple[int | None, Check]]:
        """Each type of grader is averaged first. One that `weights` does not list weighs nothing."""
        found, reader = list(graders), self._reader
        counts = Counter(each.kind for each in found)
        for kind, check, turn in found:
            if weights and not isinstance(check, Budget):
                check = replace(
                    check, weight=(reader.number(top_of(weights).get(kind), "a weight") or 0) / counts[kind]
                )
            yield turn, check


def _files(reader: ForeignReader, home: Path, environment: Fields) -> Iterator[SeedFile]:
    for node in listed(environment.get("files")):
        fields = reader.known(node, "a file", ("src", "dest"), ("src",))
        source = reader.words(fields.get("src"), "`src`")
        yield from reader.copy(
            node, home / source, reader.text(fields.get("dest"), "`dest`", Path(source).name)
        )


def _seconds(reader: ForeignReader, node: Node | None) -> float | None:
    if node is None:
        return None
    if _DURATION.sub("", text := as_prose(node)).strip() or not text:
        reader.unusable(node, "bad-value", f"the duration {text!r} needs a unit, as in 90s or 2m")
    return sum(float(number) * _SECONDS[unit] for number, unit in _DURATION.findall(text)) or None


def _check(reader: ForeignReader, kind: str, config: Fields, stimulus: Fields) -> Check | None:
    """`None` for a grader that we cannot run."""
    if found := _TEXT_GRADER.fullmatch(kind):
        claim = _text(reader, found[1], found[3], config)
        inverted = bool(found[2]) != bool(reader.flag(config.get("negate"), "`negate`"))
        return claim and replace(claim, negated=inverted)
    most = config.get("max")
    match kind:
        case "skill-invocation":
            return _invocation(reader, config)
        case "tool-calls":
            return _calls(reader, config)
        case "prompt":
            return _judged(reader, config, stimulus)
        case "completed":
            return building.NOT_BLANK
        case "wall-time" if most:
            return Budget(max_latency_ms=round(1000 * (_seconds(reader, most) or 0)))
        case "token-budget" if most:
            return Budget(max_tokens=reader.integer(most, "`max`"))
        case "tool-call-count" if most:
            return building.at_most_calls(reader.integer(most, "`max`") or 0)
        case "run-command" if "command" in config:
            return _command(reader, config, stimulus)
    return None


def _text(reader: ForeignReader, subject: str, test: str, config: Fields) -> Assertion | None:
    path, operand = config.get("path"), first(config, ("pattern", "substring", "value"))
    if subject == "file" and path is None:
        return None
    if test == "exists":
        return building.file_exists(as_prose(path)) if path else None
    if operand is None:
        return None
    where = {"file": building.any_file(as_prose(path))} if path and subject == "file" else {}
    if test == "matches":
        return text_check("regex", translated(reader, operand, from_javascript), ignore_case=False, **where)
    ignore_case = subject == "output" and not reader.flag(config.get("case_sensitive"), "`case_sensitive`")
    return text_check("contains", reader.sought(operand, "`substring`"), ignore_case=ignore_case, **where)


def _invocation(reader: ForeignReader, config: Fields) -> Assertion | None:
    claims = [
        replace(building.skill_used(name), negated=key == "disallowed")
        for key in ("required", "disallowed")
        for name in phrases(reader, config.get(key))
    ]
    return building.all_of(claims) if claims else None


def _calls(reader: ForeignReader, config: Fields) -> Assertion | None:
    claims = [
        Assertion("did", options={"call": _step(reader, node)}, negated=key == "disallowed")
        for key in ("required", "disallowed")
        for node in listed(config.get(key))
    ]
    if steps := tuple(_step(reader, node) for node in listed(config.get("sequence"))):
        claims.append(Assertion("in-order", options={"calls": steps}))
    return building.all_of(claims) if claims else None


def _step(reader: ForeignReader, node: Node) -> Step:
    fields = top_of(node) or {"name": node}
    for key in fields.keys() - {"name", "command", "path", "args"}:
        reader.cannot_check(node, f"`{key}` of a tool call")
    patterns = {
        key: translated(reader, fields[key], from_javascript)
        for key in ("name", "command", "path")
        if key in fields
    }
    arguments = top_of(fields["args"]) if "args" in fields else {}
    # Each agent has its own name for the argument that holds a command or a path.
    return Step(
        tool=patterns.get("name", ""),
        matches=patterns.get("command") or patterns.get("path", ""),
        arguments={name: translated(reader, each, from_javascript) for name, each in arguments.items()},
    )


def _judged(reader: ForeignReader, config: Fields, stimulus: Fields) -> Criterion:
    lines = [f"- {line}" for line in phrases(reader, stimulus.get("rubric")) or _USUAL_RUBRIC]
    guidance = [reader.text(config.get("prompt"), "`prompt`").strip()]
    if reader.text(config.get("scoring"), "`scoring`") == "binary":
        return Criterion("\n".join(["The work meets this rubric.", *lines, *guidance]).strip())
    threshold = reader.number(config.get("threshold"), "`threshold`", 0, 1)
    opening = (
        "The work meets this rubric. Give one overall score, from 0 for the worst mark to 1 for the best."
    )
    return Criterion(
        "\n".join([opening, *lines, *guidance]).strip(),
        graded=True,
        pass_mark=0.5 if threshold is None else threshold,
    )


def _command(reader: ForeignReader, config: Fields, stimulus: Fields) -> Check:
    command = as_prose(config["command"])
    check = building.command_check(
        shlex.join([command, *phrases(reader, config["args"])]) if "args" in config else command,
        reader.integer(config.get("expected_exit_code"), "`expected_exit_code`") or 0,
        stdout=building.grep_for(config.get("stdout_contains"), "-F")
        + building.grep_for(config.get("stdout_matches"), "-Pz"),
    )
    late = top_of(stimulus["grading_environment"]) if "grading_environment" in stimulus else {}
    return replace(check, files=distinct(_files(reader, reader.path.parent, late)))
