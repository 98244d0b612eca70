"""The `scenarios` of the skill-validator in dotnet/skills."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from .._model.case import Assertion, Budget, Case, Criterion, SeedFile
from .._parsing.reader import Fields
from .._parsing.tree import Node
from . import building
from .building import Check, phrases, text_check, translated
from .foreign import ForeignReader, as_prose, distinct, listed
from .patterns import from_go_or_dotnet
from .recognise import top_of

_KEYS = (
    *("name", "prompt", "setup", "assertions", "rubric", "timeout", "expect_activation"),
    *("expect_tools", "reject_tools", "max_turns", "max_tokens"),
)
_SETUP_KEYS = ("copy_test_files", "files", "commands", "additional_required_skills")
# Other tools' dialects of evals.json also have `scenarios`, and know none of these.
_OWN_KEYS = {"setup", "expect_activation", "expect_tools", "reject_tools", "timeout"}


def recognises(root: Node, path: Path) -> bool:
    scenarios = [top_of(each) for each in listed(top_of(root).get("scenarios"))]
    is_plausible = path.suffix in (".yaml", ".yml") and any(
        {"name", "prompt"} <= each.keys() for each in scenarios
    )
    return is_plausible and (path.stem == "eval" or any(_OWN_KEYS & each.keys() for each in scenarios))


def read(reader: ForeignReader, root: Node) -> None:
    folder = reader.path.absolute().parent.name
    # Such a folder tests a custom agent.
    if folder.startswith("agent.") and not reader.is_expected:
        return
    if reader.takes(reader.ties.by_place(), root, folder):
        for node in listed(top_of(root)["scenarios"]):
            building.finish(
                reader, node, _case(reader, reader.known(node, "a scenario", _KEYS, ("name", "prompt")))
            )


def _case(reader: ForeignReader, fields: Fields) -> Case:
    setup = reader.section(fields, "setup", _SETUP_KEYS)
    case = Case(
        name=reader.words(fields.get("name"), "`name`"),
        prompts=(reader.words(fields.get("prompt"), "`prompt`"),),
        mode="installed",
        skills=building.beside(reader, phrases(reader, setup.get("additional_required_skills"))),
        workspace=distinct(_seeds(reader, setup)),
        setup=building.one_after_another(phrases(reader, setup.get("commands"))),
        timeout_seconds=reader.number(fields.get("timeout"), "`timeout`", 1) or 120,
    )
    return building.with_checks(case, _checks(reader, fields))


def _seeds(reader: ForeignReader, setup: Fields) -> Iterator[SeedFile]:
    here = reader.path.parent
    if reader.flag(setup.get("copy_test_files"), "`copy_test_files`"):
        yield from reader.copy(
            setup["copy_test_files"], here, "", without=[*here.glob("eval*.y*ml"), here / "SKILL.md"]
        )
    for node in listed(setup.get("files")):
        fields = reader.known(node, "a file", ("path", "content", "source"), ("path",))
        path = reader.text(fields.get("path"), "`path`")
        if "source" not in fields:
            yield from reader.seed(fields.get("content", Node("", node.line, node.column)), path)
            continue
        places = [
            home / as_prose(fields["source"])
            for home in (here, reader.skill.folder if reader.skill else here)
        ]
        yield from reader.copy(node, next(filter(os.path.exists, places), places[0]), path)


def _checks(reader: ForeignReader, fields: Fields) -> Iterator[Check]:
    for node in listed(fields.get("assertions")):
        kind = reader.text(top_of(node).get("type"), "`type`")
        if check := _assertion(reader, kind, top_of(node)):
            yield check
        else:
            reader.cannot_check(node, f"an assertion of type {kind!r}")
    yield from map(Criterion, phrases(reader, fields.get("rubric")))
    yield from building.tools_used(reader, fields.get("expect_tools"), fields.get("reject_tools"))
    yield Budget(max_tokens=reader.integer(fields.get("max_tokens"), "`max_tokens`"))
    if "max_turns" in fields:
        reader.cannot_check(fields["max_turns"], "`max_turns`, which products do not report,")
    is_idle = reader.flag(fields.get("expect_activation"), "`expect_activation`") is False
    yield replace(building.skill_used(reader.skill.own_name if reader.skill else ""), negated=is_idle)


def _assertion(reader: ForeignReader, kind: str, fields: Fields) -> Check | None:
    negated, path = "_not_" in kind, as_prose(fields["path"]) if "path" in fields else ""
    match kind.replace("_not_", "_"):
        case "output_matches" if "pattern" in fields:
            return text_check(
                "regex",
                translated(reader, fields["pattern"], from_go_or_dotnet),
                ignore_case=True,
                negated=negated,
            )
        case "output_contains" if "value" in fields:
            return text_check(
                "contains", reader.sought(fields["value"], "`value`"), ignore_case=True, negated=negated
            )
        case "file_exists" if path:
            return replace(building.file_exists(path), negated=negated)
        case "file_contains" if path and "value" in fields:
            return _file_contains(reader.sought(fields["value"], "`value`"), path, negated)
        case "exit_success":
            return building.NOT_BLANK
        case "run_command_and_assert" if "command_to_run" in fields:
            return _command(reader, fields)
    return None


def _file_contains(value: str, path: str, negated: bool) -> Assertion:
    """Without such a file, the claim and its negation both fail."""
    claim = text_check("contains", value, file=building.any_file(path), negated=negated)
    return building.all_of([building.file_exists(path), claim]) if negated else claim


def _command(reader: ForeignReader, fields: Fields) -> Check | None:
    try:
        arguments = shlex.split(reader.text(fields.get("command_arguments"), "`command_arguments`"))
    except ValueError:
        return None
    return building.command_check(
        shlex.join([as_prose(fields["command_to_run"]), *arguments]),
        reader.integer(fields.get("expected_exit_code"), "`expected_exit_code`"),
        stdout=building.grep_for(fields.get("expected_std_output_contains"), "-iF")
        + building.grep_for(fields.get("expected_std_output_matches"), "-iPz"),
        stderr=building.grep_for(fields.get("expected_std_error_contains"), "-iF"),
    )
