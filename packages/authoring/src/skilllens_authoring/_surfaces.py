"""How alike two skills look to an agent that must choose, from their `SKILL.md` alone."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from skilllens_schema import Skill

_SIMILAR, _VERY_SIMILAR, _SUSPICIOUS_ALONE = 0.18, 0.22, 0.28
_SHOWN_WORDS = 10
_STOPWORDS = frozenset(
    """about after all also and any are ask asked asks been before but can could does each for from has have how
    including into its like may more most must need needs not only other our out over should skill skills such than
    that the their them then there these they this those through trigger triggers use used user users uses using
    via want wants was were what when whenever where which while who why will with without would you your""".split()  # noqa: SIM905
)
_WORD = re.compile(r"[^\W_]{3,}")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})\s*(\w*)")
_HEADING = re.compile(r"(#{1,6})\s+(.*)")
_SHELLS = {"", "sh", "bash", "zsh", "shell", "console", "powershell", "pwsh", "cmd", "fish"}
_COMMAND = re.compile(r"\s*(?:\$ +)?([a-z./][\w./-]*) +([\w.][\w./:@-]*)(?:\s|$)")
# These begin lines in every shell script, and say nothing about what a skill is for.
_PLUMBING = {"cd", "echo", "export", "for", "if", "while", "case", "set", "local", "exit", "import", "from"}


class Suspicion(Struct, frozen=True):
    skill_a: str
    skill_b: str
    suspicion_level: Literal["high", "medium", "low"]
    description_similarity: float
    when_to_use_similarity: float
    shared_command_surfaces: list[str]
    shared_terms: list[str]


class Surface(Struct, frozen=True):
    name: str
    description: frozenset[str]
    when_to_use: frozenset[str]
    commands: frozenset[str]


def surface_of(name: str, skill: Skill) -> Surface:
    advice, commands, level = list[str](), set[str](), 0
    for line, language in _lines(skill.body):
        if language is not None:
            if language in _SHELLS and (command := _COMMAND.match(line)) and command[1] not in _PLUMBING:
                commands.add(f"{command[1]} {command[2]}")
        elif (heading := _HEADING.match(line)) and (not level or len(heading[1]) <= level):
            level = len(heading[1]) if "when to use" in heading[2].lower() else 0
        elif level:
            advice.append(line)
    return Surface(name, _words(skill.description), _words("\n".join(advice)), frozenset(commands))


def suspicion(a: Surface, b: Surface) -> Suspicion | None:
    described, advised = _jaccard(a.description, b.description), _jaccard(a.when_to_use, b.when_to_use)
    commands, closest = sorted(a.commands & b.commands), max(described, advised)
    signals = (described >= _SIMILAR) + (advised >= _SIMILAR) + bool(commands)
    if signals < 2 and closest < _SUSPICIOUS_ALONE:
        return None
    is_high = signals == 3 or (commands and closest >= _VERY_SIMILAR)
    terms = [*sorted(a.description & b.description), *sorted(a.when_to_use & b.when_to_use)]
    return Suspicion(
        a.name,
        b.name,
        "high" if is_high else "medium" if signals == 2 else "low",
        described,
        advised,
        commands,
        list(dict.fromkeys(terms))[:_SHOWN_WORDS],
    )


def _lines(markdown: str) -> Iterator[tuple[str, str | None]]:
    """Each line, with the language of the fence that holds it."""
    opening, language = "", None
    for line in markdown.splitlines():
        fence = _FENCE.match(line)
        if fence and not opening:
            opening, language = fence[1], fence[2].lower()
        elif fence and not fence[2] and fence[1].startswith(opening):
            opening, language = "", None
        else:
            yield line, language


def _words(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(text.lower())) - _STOPWORDS


def _jaccard(a: frozenset[str], b: frozenset[str]) -> float:
    return len(a & b) / len(a | b) if a or b else 0.0
