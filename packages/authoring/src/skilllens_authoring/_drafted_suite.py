"""Native cases that a model drafts from a skill and its files."""

import itertools
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import yaml
from msgspec import Struct

from skilllens_schema import Case, Skill, parse_evals

from ._drafting import Drafter, about, draft, each_like, sound
from ._files import read_text, write_suite

DEFAULT_CASES = 5
_MOST_KNOWN_TASKS, _KNOWN_TASK_CHARS = 200, 300
_SAME_TASK = 0.95
_WRITE = """\
You write evals for a skill of an AI agent. The agent gets the skill's instructions and the task. It can read the \
skill's files, if there are any, and nothing else, so a task must hold all other facts that it needs. Write {most} \
cases that an agent without the skill would fail, and that differ from each other and from the tasks already covered. \
Mix these kinds:
- happy-path: a common request.
- edge: an unusual request that a rule of the skill, or a fact in its files, decides.
- decline: a request that the skill should turn down, or say that it does not cover.

Give each a short name, the task in a user's words, and checks that a good reply is sure to meet:
- contains: short exact phrases that the skill forces into the reply and that the task does not hold.
- not_contains: short exact phrases that only a wrong reply would hold.
- rubric: two or three statements about the reply, each true or false on its own.
Every case needs at least one phrase."""


class _Case(Struct):
    kind: Literal["happy-path", "edge", "decline"]
    name: str
    task: str
    contains: list[str]
    not_contains: list[str]
    rubric: list[str]


class _Suite(Struct):
    cases: Annotated[list[Any], each_like(_Case)]


class Draft(NamedTuple):
    name: str
    text: str
    """Its entry under `cases:`, after a comment that credits the model."""


def draft_suite(skill: Skill, drafter: Drafter, *, judged: bool, taken: Collection[str] = ()) -> str:
    """The text of an eval file whose case names are not among `taken`. Unless `judged`, rubrics are comments."""
    existing = [Case(name=name, prompts=(name,)) for name in taken]
    return _as_file(draft_cases(skill, drafter, judged=judged, existing=existing))


def draft_cases(
    skill: Skill,
    drafter: Drafter,
    *,
    judged: bool,
    most: int = DEFAULT_CASES,
    existing: Sequence[Case] = (),
    files: Mapping[str, str] | None = None,
) -> list[Draft]:
    """Up to `most` cases that repeat none of `existing`, and that draw no warning. `files` are the skill's, as text.

    Unless the project is `judged`, rubrics are comments: they would make every case an error.
    """
    covered = [case.prompts[0][:_KNOWN_TASK_CHARS] for case in existing[:_MOST_KNOWN_TASKS]]
    material = {"skill": about(skill), "its files": files or {}, "tasks already covered": covered}
    accept = partial(_accepted, drafter, judged, bool(files), existing)
    return draft(drafter, _WRITE.format(most=most), material, _Suite, accept)[:most]


def _accepted(
    drafter: Drafter, judged: bool, has_files: bool, existing: Sequence[Case], reply: _Suite
) -> list[Draft]:
    names, tasks = {case.name for case in existing}, [_plain(case.prompts[0]) for case in existing]
    drafts, problems, repeated = [], [], 0
    for case in sound(reply.cases, _Case):
        if any(_is_alike(_plain(case.task), task) for task in tasks):
            repeated += 1
            continue
        name = f"{case.kind}: {' '.join(case.name.split())}"
        while name in names:
            name += " (drafted)"
        credit = f"  # A model ({ascii(drafter.name)[1:-1]}) wrote this case.\n"
        found = Draft(name, credit + "".join(f"{line}\n" for line in _lines(name, case, judged, has_files)))
        if remarks := parse_evals(_as_file([found]), "drafted.eval.yaml").diagnostics:
            problems.append(f"the {case.kind} case: {remarks[0].message}")
            continue
        drafts.append(found)
        names.add(name)
        tasks.append(_plain(case.task))
    if not (drafts or repeated):
        raise ValueError("; ".join(problems) or "it holds no sound case")
    return drafts


def _plain(task: str) -> str:
    return " ".join("".join(each if each.isalnum() else " " for each in task.casefold()).split())


def _is_alike(one: str, other: str) -> bool:
    matcher = SequenceMatcher(None, one.split(), other.split())
    return matcher.quick_ratio() >= _SAME_TASK and matcher.ratio() >= _SAME_TASK


def _lines(name: str, case: _Case, judged: bool, has_files: bool) -> list[str]:
    fields: dict[str, Any] = {"name": name, "task": case.task.strip(), "tags": ["model-drafted", case.kind]}
    # Without a workspace, a model's API has no tool to read the skill's files.
    fields |= {"workspace": {}} if has_files else {}
    checks, rubric = _assertions(case), [each.strip() for each in case.rubric if each.strip()]
    lines = _yaml_lines([fields | ({"assertions": checks} if checks else {})], "  ")
    return lines + (
        _yaml_lines({"judge": {"rubric": rubric}}, "    " if judged else "    # ") if rubric else []
    )


def _as_file(drafts: Sequence[Draft]) -> str:
    advice = "# Read these cases before you trust them. A rubric that is a comment needs a judge to be set."
    return f"{advice}\ncases:\n" + "".join(each.text for each in drafts)


def as_cases(drafts: Sequence[Draft], path: Path) -> tuple[Case, ...]:
    return parse_evals(_as_file(drafts), path).value or () if drafts else ()


def add_drafts(target: Path, drafts: Sequence[Draft], *, replacing: bool = False) -> Path:
    """Add them to the end of `target` or, where that would not read as meant, to a new file beside it."""
    for path in _candidates(target):
        if replacing or not os.path.lexists(path):
            write_suite(path, _as_file(drafts), force=replacing)
            break
        before = read_text(path).rstrip("\n") + "\n"
        after = before + "".join(each.text for each in drafts)
        old, new = (parse_evals(text, path).value for text in (before, after))
        if (
            old
            and new
            and new[: len(old)] == old
            and len(new) == len(old) + len(drafts)
            and not path.is_symlink()
        ):
            write_suite(path, after, force=True)
            break
    return path


def _candidates(target: Path) -> Iterator[Path]:
    yield target
    stem, dot, suffixes = target.name.partition(".")
    yield from (target.with_name(f"{stem}-{number}{dot}{suffixes}") for number in itertools.count(2))


def _assertions(case: _Case) -> list[dict[str, str]]:
    wanted = [each for each in case.contains if each not in case.task]
    banned = [each for each in case.not_contains if not any(each in phrase for phrase in wanted)]
    return [
        {"kind": kind, "value": value}
        for kind, values in (("contains", wanted), ("not_contains", banned))
        for value in dict.fromkeys(values)
        if value.strip()
    ]


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        """One line each, so that any of them can be indented or commented out."""
        return self.represent_scalar("tag:yaml.org,2002:str", data, None if data.isprintable() else '"')


_Dumper.add_representer(str, _Dumper.represent_str)


def _yaml_lines(value: Any, prefix: str) -> list[str]:
    text = yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1 << 30)
    return [prefix + line for line in text.splitlines()]
