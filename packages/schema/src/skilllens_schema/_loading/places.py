"""The names and places by which skills and suites are known."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from .._diagnostics import Diagnostic, Location, UserError

SKILL_FILE = "SKILL.md"
DATA_SUFFIXES = (".yaml", ".yml", ".json", ".jsonl")
EDITOR_FILES = ("._", ".#")

_EVAL_FOLDER = re.compile(r"([\w.-]*[-_.])?(evals?|evaluations?)|evals?[-_](suites?|cases|sets)|promptfoo")
_SUITE_NAME = re.compile(
    r"(.*[-_.])?(evals?|triggers?|triggering|promptfooconfig|promptfoo)([-_.].*)?\.\w+"
    r"|(.*[-_])?(queries|test[-_](cases|prompts))\.jsonl?|(.*[-_])?cases\.ya?ml"
)
_FOREIGN_BESIDE = re.compile(
    r"eval\.ya?ml|(evals|eval[-_](queries|cases|set)|.*trigger[-_](evals?|queries|cases)|.*_skillsbench_eval)\.json"
)
_LEVELS_ABOVE = 3


def is_eval_folder(name: str) -> bool:
    return bool(_EVAL_FOLDER.fullmatch(name.lower()))


def is_named_like_a_suite(name: str) -> bool:
    return bool(_SUITE_NAME.fullmatch(name.lower()))


def repository_root(path: Path) -> Path:
    """The real folder in which suites for the skills at `path` are looked for.

    That is its git repository or, without one, the current folder. It is never the home folder, or one above it.
    """
    start = Path(os.path.abspath(path if os.path.isdir(path) else path.parent))
    here, home = Path.cwd(), Path(os.path.expanduser("~"))  # noqa: PTH111
    nearby = [each for each in (start, *start.parents) if not home.is_relative_to(each)]
    root = next((each for each in nearby if os.path.exists(each / ".git")), here if here in nearby else start)
    return Path(os.path.realpath(root))


def own_files(folder: Path, problems: list[Diagnostic]) -> list[Path]:
    """The files in a skill's usual places. Of these, one that looks like a suite and cannot be read is an error."""
    names = _names_in(folder)
    beside = [folder / name for name in names if name.endswith((".eval.yaml", ".eval.yml"))]
    has_folder = os.path.isdir(folder / "evals")
    for path in beside:
        if has_folder:
            problems.append(unread(path, "the `evals` folder hides it", "move it there"))
        elif path.suffix == ".yml":
            problems.append(unread(path, "it does not end in .eval.yaml", "rename it"))
    native = files_in(folder / "evals") if has_folder else [path for path in beside if path.suffix == ".yaml"]
    foreign = [folder / name for name in names if _FOREIGN_BESIDE.fullmatch(name)]
    if "eval" in names:
        foreign += [path for path in files_in(folder / "eval") if _FOREIGN_BESIDE.fullmatch(path.name)]
    return native + foreign


def files_in(folder: Path) -> list[Path]:
    """Those directly in it that may be suites."""
    return [folder / name for name in _names_in(folder) if name.endswith(DATA_SUFFIXES)]


def files_above(skill_folder: Path, name: str, root: Path) -> Iterator[Path]:
    """Without a repository: `evals/<skill>/*`, `evals/*.json` and `eval.yaml` in the folders just above `root`."""
    here = Path(os.path.realpath(skill_folder))
    for levels, above in enumerate(here.parents[:_LEVELS_ABOVE], 1):
        if os.path.exists(root / ".git") or os.path.exists(above / SKILL_FILE):
            return
        if above.is_relative_to(root) or not root.is_relative_to(above):
            continue
        shown = Path(os.path.normpath(skill_folder / ("../" * levels)))
        if os.path.isfile(above / "eval.yaml"):
            yield shown / "eval.yaml"
        if not here.is_relative_to(above / "evals"):
            yield from (path for path in files_in(shown / "evals") if path.suffix == ".json")
            for folder in {here.name, name} & set(_names_in(shown / "evals")):
                yield from files_in(shown / "evals" / folder)


def unread(path: Path, reason: str, suggestion: str) -> Diagnostic:
    return Diagnostic(
        Location(str(path)), "unread-suite", f"this file is not read: {reason}", suggestion, "warning"
    )


def _names_in(folder: Path) -> list[str]:
    try:
        return sorted(name for name in os.listdir(folder) if not name.startswith(EDITOR_FILES))  # noqa: PTH208
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise UserError(f"{folder} cannot be searched: {error.strerror}") from error
