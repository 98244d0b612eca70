"""Reading files that may hold cases, and giving each case to its skill."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from .._config.table import Config
from .._diagnostics import Diagnostic, InvalidInput, Location
from .._formats import evals_json, recognise
from .._formats.foreign import ForeignReader, Shared
from .._formats.table import FileFormat, file_format, folder_format
from .._model.case import Case
from .._model.suite import Placement, Skill
from .._parsing.reader import PLACEHOLDER, collecting
from .._parsing.text import read_text
from .._parsing.tree import Node
from .places import is_eval_folder, is_named_like_a_suite
from .ties import Ties, real

# Beside the suites of a repository lie many files of tasks and settings, which need not be parsed.
_SUITE_KEY = re.compile(
    r"""^(- )?["']?(providers|stimuli|scenarios?|tasks|tasks_from|cases|should_\w+)["']?\s*:""", re.M
)
_SURE_KEYS = ("providers", "stimuli", "scenarios", "tasks", "schema_version", "trigger_prompts")


class Source(NamedTuple):
    """A file or a case folder that may hold cases."""

    path: Path
    ties: Ties
    is_expected: bool = False
    """It lies where only suites do, so one that cannot be read is an error."""
    is_named: bool = False
    """The user says that it is a suite."""
    in_scope: bool = True
    """It lies under the paths that were given, so it gets a message even if no skill is its."""
    text: str | None = None
    """Of a file that is not saved."""


class Haul(NamedTuple):
    """What one source gave one skill."""

    format: str
    path: Path
    cases: list[Case]
    private: list[Path]
    """What the agent must not see."""


class CaseLoader:
    """`wanted` has the skills to read cases for, by the real folder of each copy."""

    def __init__(self, wanted: Mapping[Path, Skill], config: Config, problems: list[Diagnostic]) -> None:
        self.broken: set[str] = set()
        """The names of the skills that have a file with an error."""
        self.placements: list[Placement] = []
        self.answer_keys: list[Path] = []
        """Of every suite that was read, whichever skill it is for."""
        self._shared, self._problems = Shared(config, wanted), problems
        self._hauls: dict[str, dict[int, Haul]] = defaultdict(dict)
        self._claimed: set[Path] = set()

    def load(self, sources: Sequence[Source]) -> None:
        """A suite that points to other files goes first, since those are then no suites of their own."""
        later = [
            (position, source) for position, source in enumerate(sources) if not self._leads(position, source)
        ]
        for position, source in later:
            reader = ForeignReader(source.path, [], source.ties, self._shared)
            if not source.is_named and not self._claimed.isdisjoint(
                (path := real(source.path), *path.parents)
            ):
                self._note(source, "", "another suite uses it")
                continue
            root = self._parse(source, reader)
            found = root and file_format(root, source.path, is_named=source.is_named)
            if root and found and _is_meant_as_a_suite(source, root, found):
                self._read_file(position, source, reader, root, found)
            else:
                self._pass_over(source, reader, is_parsed=root is not None)

    def _leads(self, position: int, source: Source) -> bool:
        """Reads the source if its shape leaves no doubt that it is a suite."""
        reader = ForeignReader(source.path, [], source.ties, self._shared)
        if os.path.isdir(source.path) and source.text is None:
            self._read_folder(position, source, reader)
            return True
        root = self._parse(source, reader, only_with=_SURE_KEYS)
        found = root and file_format(root, source.path, is_named=source.is_named)
        if not (root and found) or found.is_lenient:
            return False
        self._read_file(position, source, reader, root, found)
        return True

    def hauls(self, skill_name: str) -> list[Haul]:
        """In the order of their sources."""
        return [haul for _, haul in sorted(self._hauls[skill_name].items())]

    def _parse(self, source: Source, reader: ForeignReader, only_with: Sequence[str] = ("",)) -> Node | None:
        if not source.is_named and (_holds_results(source) or self._is_left_out(source.path)):
            return None
        with collecting(reader.problems):
            reader.source = text = read_text(source.path) if source.text is None else source.text
            if not any(word in text for word in only_with):
                return None
            is_yaml = source.path.suffix in (".yaml", ".yml")
            if (
                source.is_expected
                or _has_a_suite_s_name(source)
                or (is_yaml and _SUITE_KEY.search(text))
                or (_has_a_suite_s_place(source) and recognise.looks_like_suite(source.path, text))
            ):
                return recognise.parse(text, source.path, reader.problems)
        return None

    def _is_left_out(self, path: Path) -> bool:
        formats = self._shared.config.formats
        return (
            bool(formats)
            and path.suffix.startswith(".json")
            and {"evals-json", "triggers"}.isdisjoint(formats or ())
        )

    def _read_folder(self, position: int, source: Source, reader: ForeignReader) -> None:
        if (found := folder_format(set(os.listdir(source.path)))) and self._reads(found.name, source):  # noqa: PTH208
            reader.is_expected = source.is_expected
            with collecting(reader.problems):
                found.read(reader)
            self._keep(position, source, reader, found.name)

    def _read_file(
        self, position: int, source: Source, reader: ForeignReader, root: Node, found: FileFormat
    ) -> None:
        if self._reads(found.name, source):
            if PLACEHOLDER in reader.source:
                reader.refuse_placeholders(root)
            reader.is_expected = source.is_expected
            with collecting(reader.problems):
                found.read(reader, root)
            self._keep(position, source, reader, found.name)

    def _reads(self, name: str, source: Source) -> bool:
        if (formats := self._shared.config.formats) is None or name in formats:
            return True
        self._skip(source, f"`formats` leaves out {name}")
        return False

    def _keep(self, position: int, source: Source, reader: ForeignReader, format: str) -> None:
        private = [source.path, *reader.private]
        seeds = (
            Path(seed.source)
            for cases in reader.cases.values()
            for case in cases
            for seed in case.workspace or ()
        )
        self.answer_keys += private
        self._claimed |= {*map(real, reader.private), *seeds}
        for name, cases in reader.cases.items():
            self._hauls[name][position] = Haul(format, source.path, cases, private)
            self.placements.append(
                Placement(str(source.path), format, name, len(cases), reader.reasons[name])
            )
        if reader.strays:
            self._note(source, format, reader.stray_reason())
        elif not reader.cases:
            self._note(
                source, format, "it is for other skills" if reader.serves_others else "it tests no skill"
            )
        if reader.cases or (
            source.in_scope and (reader.strays or (source.is_expected and not reader.serves_others))
        ):
            self._report(source, [*reader.problems, *reader.stray_warning()], reader.cases)

    def _pass_over(self, source: Source, reader: ForeignReader, *, is_parsed: bool) -> None:
        """It is in no format that we read, or cannot be parsed."""
        path, errors = (
            source.path,
            [] if is_parsed else [each for each in reader.problems if each.severity == "error"],
        )
        if not source.is_named and (_holds_results(source) or self._is_left_out(path)):
            self._skip(
                source, "`formats` leaves out JSON suites" if self._is_left_out(path) else "it is not a suite"
            )
        elif errors and (source.is_named or _may_be_a_broken_suite(source, reader.source, errors)):
            self._report(source, errors, {})
            self._note(source, "", "it cannot be read")
        elif errors and source.in_scope and is_named_like_a_suite(path.name):
            self._problems.append(replace(errors[0], severity="warning"))
            self._note(source, "", "it cannot be read")
        elif source.is_named or (source.is_expected and recognise.looks_like_suite(path)):
            self._report(source, [_unknown_format(path, "error")], {})
            self._note(source, "", "its format is unknown")
        elif source.in_scope and path.stem in ("evals", "eval") and source.ties.usual():
            self._problems.append(_unknown_format(path, "warning"))
            self._note(source, "", "its format is unknown")
        else:
            self._skip(source, "it is not a suite")

    def _report(self, source: Source, found: list[Diagnostic], served: Mapping[str, object]) -> None:
        if any(each.severity == "error" for each in found):
            tie = None if served else source.ties.usual()
            owner = tie and tie.skill and self._shared.wanted.get(real(tie.skill.folder))
            if tie and tie.skill and not owner:
                return
            self.broken |= {owner.name} if owner else served.keys()
        self._problems += found

    def _skip(self, source: Source, reason: str) -> None:
        self._note(source, "", reason)
        if source.is_expected and source.in_scope:
            self._problems.append(
                Diagnostic(Location(str(source.path)), "skipped-file", f"skipped: {reason}", "", "warning")
            )

    def _note(self, source: Source, format: str, reason: str) -> None:
        if source.in_scope:
            self.placements.append(Placement(str(source.path), format, "", 0, reason))


def _has_a_suite_s_name(source: Source) -> bool:
    """Or it is JSON that lies directly in `evals/`, where a routing file may have any name."""
    path = source.path
    return is_named_like_a_suite(path.name) or (path.suffix == ".json" and path.parent.name == "evals")


def _has_a_suite_s_place(source: Source) -> bool:
    """Directly in a folder of evals, or named after a skill."""
    return is_eval_folder(source.path.parent.name) or source.ties.knows(source.path.stem)


def _is_meant_as_a_suite(source: Source, root: Node, found: FileFormat) -> bool:
    """For a shape that other data may have too. Its name or its place must speak for it, or else its checks."""
    path = source.path
    if source.is_expected or (path.parent.name == "evals" and path.suffix == ".json"):
        return True
    if found.name in ("native", "cases-yaml"):
        return _has_a_suite_s_name(source) or recognise.entries_have(
            recognise.top_of(root).get("cases"), {"assertions", "judge", "trajectory"}
        )
    is_named_so = _has_a_suite_s_name(source) and ("eval" in str(path).lower() or "test" in path.name)
    return is_named_so or evals_json.has_checks(root)


def _holds_results(source: Source) -> bool:
    """Unless it is named after a skill, such as `weekly-report`."""
    return recognise.holds_results(source.path) and not source.ties.knows(source.path.stem)


def _may_be_a_broken_suite(source: Source, text: str, errors: list[Diagnostic]) -> bool:
    path = source.path
    if source.is_expected:
        is_unopened = errors[0].code in ("unreadable", "encoding") or not text
        return is_unopened or path.suffix in (".yaml", ".yml") or recognise.looks_like_suite(path, text)
    if not recognise.looks_like_suite(path):
        return False
    is_a_skill_s = recognise.has_suite_words(text) and source.ties.by_place() is not None
    return path.stem in ("evals", "eval") or path.parent.name == "evals" or is_a_skill_s


def _unknown_format(path: Path, severity: str) -> Diagnostic:
    message = "this file looks like a suite, but no case with a prompt was found in it"
    found = Diagnostic(Location(str(path)), "unknown-format", message, "convert it, or rename it")
    return replace(found, severity=severity)


def distinct_cases(hauls: Sequence[Haul], problems: list[Diagnostic]) -> tuple[Case, ...]:
    """A copy of a file counts once. Other tools let names repeat, so their cases are renamed where they must be."""
    cases: dict[str, Case] = {}
    tried: Counter[str] = Counter()
    for haul in _without_copies(hauls):
        for case in haul.cases:
            if (first := cases.get(case.name)) and haul.format == "native":
                message = f"the case name {case.name!r} is also used at {first.location}"
                problems.append(Diagnostic(case.location, "duplicate-case", message, "rename one"))
                continue
            name = case.name
            if first and first.location.path != case.location.path:
                name = f"{haul.path.parent.name if haul.path.stem in ('evals', 'eval') else haul.path.stem}/{name}"
            stem = name
            while name in cases:
                tried[stem] += 1
                name = f"{stem} ({tried[stem] + 1})"
            cases[name] = case if name == case.name else replace(case, name=name, id=None)
    return tuple(cases.values())


def _without_copies(hauls: Sequence[Haul]) -> Iterator[Haul]:
    seen = set()
    for haul in hauls:
        names, content = tuple(case.name for case in haul.cases), ""
        if sum(each.path.name == haul.path.name for each in hauls) > 1:
            with suppress(InvalidInput):
                content = (
                    repr([case.prompts for case in haul.cases])
                    if haul.path.is_dir()
                    else read_text(haul.path)
                )
        if not content or (haul.path.name, names, content) not in seen:
            yield haul
        seen.add((haul.path.name, names, content))
