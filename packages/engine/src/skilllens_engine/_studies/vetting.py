"""Edits that may not compete, whatever they would score."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from skilllens_schema import Assertion, Case, Skill, lint_text, parse_skill

from .versions import SkillText

_COPIED_WORDS, _FEWEST_TASK_WORDS, _FEWEST_VALUE_CHARS = 8, 3, 2
_GROWTH, _ROOM_CHARS = 1.5, 600
# In scripts that are written without spaces, each character counts as a word.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")


class Vetter:
    """No objection quotes a case, since the proposer hears it."""

    def __init__(self, original: SkillText, path: Path, target: str, cases: Sequence[Case]) -> None:
        self._original, self._path, self._target = original, path, target
        self._known = {(each.code, each.severity) for each in lint_text(original.text, path)}
        words = _words(original.text)
        self._tasks = {each for case in cases for each in _pieces_of_tasks(case) if each not in words}
        self._answers = {
            each for case in cases for each in _answers(case) if each.strip() and each not in words
        }
        self._skill = self.read(original)

    def read(self, text: SkillText) -> Skill | None:
        return parse_skill(text.text, self._path).value

    def objection(self, text: SkillText, *, is_proposed: bool) -> str:
        """Empty if there is none."""
        for found in lint_text(text.text, self._path):
            if (found.code, found.severity) not in self._known and (is_proposed or found.severity == "error"):
                return f"`lint` objects: {found.message}"
        if not (skill := self.read(text)) or not self._skill:
            return "it cannot be read"
        own = ("body",) if self._target == "body" else ("description", "when_to_use")
        if (
            replace(skill, version=self._skill.version, **{key: getattr(self._skill, key) for key in own})
            != self._skill
        ):
            return f"it changes more than the {self._target}"
        if is_proposed and len(text.text) > (most := self.most_chars):
            return f"it makes SKILL.md longer than {most:,} characters"
        words = _words(text.text)
        if any(each in words for each in self._tasks):
            return "it copies a case's task"
        return "it copies a value that a case expects" if any(each in words for each in self._answers) else ""

    @property
    def most_chars(self) -> int:
        size = len(self._original.text)
        return max(round(size * _GROWTH), size + _ROOM_CHARS)


def _words(text: str) -> str:
    """With a space at each end, so that only whole words match."""
    return " ".join(["", *_WORD.findall(text.casefold()), ""])


def _runs_of_words(text: str) -> Iterator[str]:
    words = _words(text).split()
    for start in range(max(1, len(words) - _COPIED_WORDS + 1)):
        yield f" {' '.join(words[start : start + _COPIED_WORDS])} "


def _pieces_of_tasks(case: Case) -> Iterator[str]:
    for task in (*case.prompts, *(turn.say for turn in case.turns)):
        yield from _runs_of_words(task) if len(_words(task).split()) >= _FEWEST_TASK_WORDS else ()


def _answers(case: Case) -> Iterator[str]:
    for part in case.parts:
        for value in (*_values(part.assertions), *(rubric.expected for rubric in part.rubrics)):
            yield from _runs_of_words(value) if len(value.strip()) >= _FEWEST_VALUE_CHARS else ()


def _values(assertions: Iterable[Assertion]) -> Iterator[str]:
    for each in (each for each in assertions if not each.negated):
        if each.kind == "regex":
            # Of a pattern, the plain words of each alternative are what an edit could copy.
            plain = re.sub(r"\\.|\[.*?\]|\{.*?\}", " ", each.value)
            yield from re.split(r"\(\?\w*[:)]|[|()]", plain)
        elif each.kind == "json-path":
            yield each.value.partition("=")[2]
        elif each.kind in ("contains", "equals"):
            yield each.value
        yield from _values(each.options.get("assertions", ()))
