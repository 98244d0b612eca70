"""What `ablate` and `optimize` conclude. Field names are the keys of their JSON."""

from typing import Literal

from msgspec import Struct

from ._verdict import Conclusion

Finding = Literal["needed", "harmful", "not shown"]


class Study(Struct, frozen=True, kw_only=True):
    """It ends with another version of a skill, and with that version against today's, on fresh trials."""

    skill_name: str
    trials: int
    verdict: Conclusion
    """`unchanged` if no other version came of it, and `incomplete` if errors or a stop left that open."""
    delta: float | None = None
    low: float | None = None
    high: float | None = None
    diff: str = ""
    is_sound: bool = False
    """The comparison speaks for the other version, so `--apply` would write it."""
    notes: tuple[str, ...] = ()


class PartEffect(Struct, frozen=True, kw_only=True):
    """A section of a skill's body, or one of its reference files."""

    name: str
    tokens: int
    """Estimated from its length."""
    effect: float | None
    """The pass rate with it, less that without, while the other parts come and go. `None` if it was not measured."""
    low: float | None
    high: float | None
    """The intervals of all parts hold together 95% of the time."""
    finding: Finding
    cases: tuple[str, ...] = ()
    """Of a needed part: the cases that fell most without it."""
    is_file: bool = False
    text: str = ""


class Ablation(Study, frozen=True, kw_only=True):
    opening: str = ""
    """The text above the first part, which always stays."""
    parts: tuple[PartEffect, ...] = ()
    tokens_saved: int = 0


class Entrant(Struct, frozen=True, kw_only=True):
    name: str
    fate: str
    """Whether it won or lost, or why it was refused."""


class Optimization(Study, frozen=True, kw_only=True):
    target: Literal["description", "body"]
    winner: str | None = None
    """A proposal's name, or the file that was tried."""
    entrants: tuple[Entrant, ...] = ()
    split: dict[str, tuple[str, ...]] = {}
    """The names of the cases under `learn`, `choose` and `untouched`."""
