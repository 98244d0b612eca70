"""What `ablate` and `optimize` found, as every report words it."""

from collections.abc import Iterator

from skilllens_records import Ablation, Optimization, PartEffect, Study

from ._figures import percent
from ._text import counted

HEADINGS = ("Part", "Tokens", "Effect", "Interval", "Finding")
NOT_SHOWN = "“Not shown” means either dead weight or a missing case: the suite does not protect that part."


def interval(figures: Study | PartEffect) -> str:
    if figures.low is None or figures.high is None:
        return "not measured"
    return " to ".join(percent(end, "+" if end else "") for end in (figures.low, figures.high))


def rows(ablation: Ablation) -> list[tuple[str, ...]]:
    return [
        (each.name, f"{each.tokens:,}", percent(each.effect, "+"), interval(each), each.finding)
        for each in ablation.parts
    ]


def conclusion(study: Ablation | Optimization) -> Iterator[str]:
    """Its first line is the result."""
    change = f"{percent(study.delta, '+')} (95%: {interval(study)})"
    if study.verdict == "incomplete":
        yield f"The study of {study.skill_name} is incomplete, and speaks for no change."
    elif isinstance(study, Ablation):
        yield from _of_a_cut(study, change)
    elif study.verdict == "unchanged":
        yield f"Nothing was shown to be better than the {study.target} of {study.skill_name}: no other version won."
    else:
        where = f"on {len(study.split['untouched'])} untouched cases"
        if study.is_sound:
            yield f"{study.winner} is better than the {study.target} of {study.skill_name}: {change}, {where}."
        else:
            yield f"Nothing was shown to be better than the {study.target} of {study.skill_name}."
            yield f"The best other version, {study.winner}, is {study.verdict}: {change}, {where}."


def _of_a_cut(study: Ablation, change: str) -> Iterator[str]:
    needed = sum(part.finding == "needed" for part in study.parts)
    parts, verb = counted(len(study.parts), "part"), "was" if needed == 1 else "were"
    yield f"{needed} of the {parts} of {study.skill_name} {verb} shown to be needed."
    if study.verdict == "unchanged":
        yield "No cut is proposed."
        return
    shorter = f"A version about {study.tokens_saved:,} tokens shorter"
    yield f"{shorter} is {study.verdict} against the whole, on fresh trials: {change}."
    if not study.is_sound:
        yield "It fell too far to be applied. Parts that say the same thing hide each other: cut one at a time."
