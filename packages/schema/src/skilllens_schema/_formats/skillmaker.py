"""skillmaker's bundles: cases as folders, described in `skill.json` (v2) or each in its `case.json` (v1)."""

import os
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from .._diagnostics import Diagnostic, InvalidInput, Location
from .._loading.fixtures import BadFixture, read_fixture
from .._loading.reach import only
from .._model.case import Case, Criterion, Rubric, Trajectory
from .._parsing.json_tree import parse_json
from .._parsing.reader import Fields, Reader
from .._parsing.text import read_text
from .._parsing.tree import Node

_ADOPTED = ".skillmaker-adopt.json"
_NOT_THE_SKILL = (
    _ADOPTED,
    "bundle.json",
    "skill.json",
    "design.md",
    "dossier.md",
    "research",
    "evals",
    "runs",
    ".skillmaker",
)
_AGREES = Criterion("The result agrees with what a good result looks like.")


def skill_folder(folder: Path) -> Path | None:
    """Where the skill is, if `folder` is a bundle. Other tools keep a `skill.json` too, beside `SKILL.md`."""
    if not (os.path.isfile(folder / "skill.json") or os.path.isfile(folder / "bundle.json")):
        return None
    if os.path.exists(folder / _ADOPTED):
        return folder
    laid_out = any(os.path.isdir(folder / name) for name in ("output", "evals/cases", "evals/fixtures"))
    return folder / "output" if laid_out and not os.path.lexists(folder / "SKILL.md") else None


def bundle_of(folder: Path) -> Path | None:
    """The bundle whose skill is in `folder`."""
    above = Path(os.path.normpath(folder / ".."))
    if os.path.basename(os.path.abspath(folder)) == "output" and skill_folder(above) == above / "output":  # noqa: PTH119
        return above
    return folder if skill_folder(folder) == folder else None


def private_paths(bundle: Path) -> list[Path]:
    """All of the bundle that the agent must not see."""
    return [bundle / name for name in _NOT_THE_SKILL if os.path.exists(bundle / name)]


def read_bundle(bundle: Path, problems: list[Diagnostic]) -> list[Case]:
    home = bundle / "evals" / ("cases" if os.path.isdir(bundle / "evals/cases") else "fixtures")
    found: list[Diagnostic] = []
    described = _described(bundle / "skill.json", found)
    cases = [
        case
        for folder in (sorted(filter(os.path.isdir, home.iterdir())) if os.path.isdir(home) else ())
        for case in _read_case(folder, described, found)
    ]
    # skillmaker lists what it can, so one damaged description must not hide the other cases.
    problems += [replace(each, severity="warning") for each in found]
    return cases


def _read_json(path: Path, problems: list[Diagnostic]) -> tuple[Reader, Fields] | None:
    reader = Reader(path, problems)
    try:
        return reader, _present(reader, parse_json(read_text(path), str(path), problems), "the file")
    except InvalidInput as refusal:
        problems += refusal.diagnostics
        return None


def _present(reader: Reader, node: Node | None, what: str) -> Fields:
    return {key: value for key, value in reader.mapping(node, what).items() if not value.is_null}


def _described(path: Path, problems: list[Diagnostic]) -> dict[str, tuple[Reader, Fields]] | None:
    """The cases of a usable `skill.json`, by name."""
    if not os.path.exists(path) or not (read := _read_json(path, problems)):
        return None
    reader, top = read
    listed = reader.items(_present(reader, top.get("evals"), "`evals`").get("cases"), "`cases`")
    entries = (_present(reader, node, "a case") for node in listed)
    return {reader.text(entry.get("name"), "`name`"): (reader, entry) for entry in entries}


def _read_case(
    folder: Path, described: dict[str, tuple[Reader, Fields]] | None, problems: list[Diagnostic]
) -> Iterator[Case]:
    if described is not None:
        reader, entry = described.get(folder.name) or (Reader(folder, problems), {})
        grading, setup = entry, _present(reader, entry.get("sandbox"), "`sandbox`")
        key = reader.text(entry.get("expected"), "`expected`", "expected.md")
    elif (read := _read_json(folder / "case.json", problems)) and "case" in read[1]:
        reader, entry = read
        grading, setup = (_present(reader, entry.get(name), f"`{name}`") for name in ("grading", "setup"))
        key = reader.text(grading.get("answerKey"), "`answerKey`", "expected/answer-key.md")
    else:
        problems.append(
            Diagnostic(
                Location(str(folder)), "skipped-case", "skipped: it has no case.json that names a `case`"
            )
        )
        return
    kind = reader.text(entry.get("class"), "`class`")
    variables = _present(reader, setup.get("env"), "`env`")
    case = Case(
        name=folder.name,
        prompts=("",),
        tags=(kind,) if kind else (),
        # The prompt is sent as it is, and the agent finds the skill for itself.
        mode="offered" if kind == "trigger" else "installed",
        env={name: reader.text(value, name) for name, value in variables.items()},
        trajectory=Trajectory(skill_triggered=True) if kind == "trigger" else None,
        location=Location(str(folder / "prompt.md")),
    )
    try:
        case = _with_files(case, folder, reader.text(setup.get("files"), "`files`"), key)
        if kind != "trigger":
            case = replace(case, judge=_rubric(reader, grading, folder, key))
    except (BadFixture, InvalidInput) as problem:
        problems.append(Diagnostic(case.location, "bad-fixture", str(problem)))
        case = replace(case, problem=str(problem))
    yield case


def _with_files(case: Case, folder: Path, named: str, key: str) -> Case:
    source = folder / (named or "files")
    private = [folder / name for name in (key, "case.json", "expected", "expected.md")]
    seeds = read_fixture(source, "", only(folder), without=private) if named or os.path.exists(source) else []
    return replace(case, prompts=(read_text(folder / "prompt.md"),), workspace=tuple(seeds))


def _rubric(reader: Reader, grading: Fields, folder: Path, key: str) -> Rubric | None:
    texts = [reader.text(grading.get("expectedBehavior"), "`expectedBehavior`")]
    if os.path.isfile(folder / key) or "expected" in grading or "answerKey" in grading:
        texts += [
            seed.content.decode("utf-8-sig", "replace")
            for seed in read_fixture(folder / key, "", only(folder))
        ]
    expected = "\n\n".join(filter(None, map(str.strip, texts)))
    criteria = tuple(map(Criterion, reader.texts(grading.get("checks"), "`checks`"))) or (
        (_AGREES,) if expected else ()
    )
    return Rubric(criteria, expected, transcript=True, produced=True) if criteria else None
