"""A skill's cases, from files in any format."""

import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from .._diagnostics import Diagnostic, InvalidInput, Location
from .._formats import recognise, skillmaker
from .._formats.cases_yaml import read_cases_yaml
from .._formats.evals_json import read_evals_json, read_routing
from .._formats.foreign import ForeignReader
from .._formats.native import Libraries, read_native
from .._formats.plugin_eval import read_case_folder
from .._formats.skillgrade import read_skillgrade
from .._model.case import Case, PassRule
from .._model.suite import Skill, SkillEvals
from .._parsing.reader import PLACEHOLDER, Reader, collecting
from .._parsing.text import read_text
from .._parsing.tree import Node
from .discovery import case_folders, eval_files, outer_files, suites_in

_FOREIGN = {
    "evals-json": read_evals_json,
    "triggers": read_evals_json,
    "cases-yaml": read_cases_yaml,
    "skillgrade": read_skillgrade,
}


class CaseLoader:
    def __init__(
        self,
        problems: list[Diagnostic],
        formats: Collection[str] | None = None,
        pass_rule: PassRule | None = None,
    ) -> None:
        self._problems, self._formats, self._pass_rule = problems, formats, pass_rule
        self._libraries = Libraries()
        self._outer: dict[Path, Node | None] = {}

    def load(self, skill: Skill, evals: Path | None) -> SkillEvals:
        """The skill with its own cases, or with those at `evals`."""
        private = skillmaker.private_paths(skill.bundle) if skill.bundle else []
        own = (
            eval_files(skill.folder, self._problems if evals is None else [])
            if os.path.isdir(skill.folder)
            else []
        )
        files = own if evals is None else suites_in(evals)
        cases = (
            skillmaker.read_bundle(skill.bundle, self._problems)
            if skill.bundle and not evals and self._reads("skillmaker")
            else []
        )
        private += (*own, *files)
        for file in files:
            with collecting(self._problems):
                cases += self._read_file(file, skill, private, is_named=file == evals)
        for folder in case_folders(evals or skill.folder / "evals") if self._reads("plugin-eval") else ():
            with collecting(self._problems):
                private.append(folder)
                cases.append(read_case_folder(folder, skill, self._problems))
        for file in outer_files(skill) if evals is None else ():
            with collecting(self._problems):
                cases += self._read_outer(file, skill, private)
        self._problems += repeated_names(cases)
        return SkillEvals(skill, tuple(cases), tuple(dict.fromkeys(private)))

    def read(
        self, text: str, path: Path, skill: Skill | None, private: list[Path], *, is_named: bool
    ) -> list[Case]:
        """The cases in a text. Unless it `is_named` as a suite, it may turn out to be none, and is skipped."""
        found: list[Diagnostic] = []
        try:
            root = recognise.parse(text, path, found)
        except InvalidInput:
            if is_named or path.suffix in (".yaml", ".yml") or recognise.looks_like_suite(path, text):
                raise
            return self._skip(path, "it is not a suite")
        name = recognise.format_of(root, path) or (
            "native" if is_named and not path.suffix.startswith(".json") else None
        )
        if name is None and not (is_named or recognise.looks_like_suite(path)):
            return self._skip(path, "it is not a suite")
        if name is None:
            message = "this file looks like a suite, but no case with a prompt was found in it"
            raise InvalidInput(
                [Diagnostic(Location(str(path)), "unknown-format", message, "convert it, or rename it")]
            )
        if not self._reads(name):
            return self._skip(path, f"`formats` leaves out {name}")
        self._problems += found
        if PLACEHOLDER in text:
            Reader(path, self._problems).refuse_placeholders(root)
        if name == "native":
            cases, named = read_native(Reader(path, self._problems), root, skill, self._libraries)
        else:
            reader = ForeignReader(path, self._problems, skill, self._pass_rule)
            cases, named = _FOREIGN[name](reader, root), reader.private
        private += named
        return cases

    def _reads(self, name: str) -> bool:
        return self._formats is None or name in self._formats

    def _read_file(self, file: Path, skill: Skill, private: list[Path], *, is_named: bool) -> list[Case]:
        if not is_named and recognise.holds_results(file):
            return self._skip(file, "it is not a suite")
        if (
            not is_named
            and file.suffix.startswith(".json")
            and self._formats
            and {"evals-json", "triggers"}.isdisjoint(self._formats)
        ):
            return self._skip(file, "`formats` leaves out JSON suites")
        return self.read(read_text(file), file, skill, private, is_named=is_named)

    def _skip(self, path: Path, reason: str) -> list[Case]:
        self._problems.append(
            Diagnostic(Location(str(path)), "skipped-file", f"skipped: {reason}", "", "warning")
        )
        return []

    def _read_outer(self, file: Path, skill: Skill, private: list[Path]) -> list[Case]:
        """A file above the skill. It may belong to anything, so only a shape that we know is taken."""
        if file.parent.parent.name == "evals":
            private.append(file.parent)
            return self._read_file(file, skill, private, is_named=False)
        if file not in self._outer:
            self._outer[file] = None
            with collecting([]):
                self._outer[file] = recognise.parse(read_text(file), file, [])
        if (root := self._outer[file]) is None or recognise.holds_results(file):
            return []
        reader = ForeignReader(file, self._problems, skill, self._pass_rule)
        cases: list[Case] = []
        if recognise.format_of(root, file) == "skillgrade":
            cases = _tasks_for(skill, reader, root) if self._reads("skillgrade") else []
        elif file.suffix == ".json" and self._reads("triggers"):
            cases = list(read_routing(reader, root))
        private += (file, *reader.private) if cases else ()
        return cases


def _tasks_for(skill: Skill, reader: ForeignReader, root: Node) -> list[Case]:
    """The tasks of a repository's `eval.yaml`. Among several skills, each goes to the first that it mentions."""
    home, ours = reader.path.parent, skill.folder.resolve()
    if named := reader.mapping(root, "the file").get("skill"):
        target = home / reader.text(named, "`skill`")
        is_ours = os.path.exists(target) and target.resolve() in (ours, ours / "SKILL.md")
        return read_skillgrade(reader, root) if is_ours else []
    places = ("skills", ".agents/skills", ".claude/skills")
    skills = list(
        dict.fromkeys(
            path.parent.resolve() for place in places for path in sorted(home.glob(f"{place}/*/SKILL.md"))
        )
    )
    if ours not in skills or os.path.exists(home / "SKILL.md"):
        return []
    return [
        replace(case, rivals=len(skills) > 1)
        for case in read_skillgrade(reader, root)
        if next((each for each in skills if each.name in case.prompts[0]), skills[0]) == ours
    ]


def repeated_names(cases: Sequence[Case]) -> Iterator[Diagnostic]:
    first: dict[str, Case] = {}
    for case in cases:
        if case.name in first and case.name.strip():
            message = f"the case name {case.name!r} is also used at {first[case.name].location}"
            yield Diagnostic(case.location, "duplicate-case", message, "rename one")
        first.setdefault(case.name, case)
