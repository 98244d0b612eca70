"""Claims about the words of the reply or of a file."""

import json
from collections.abc import Iterable
from typing import Annotated, Self

from msgspec import Meta
from msgspec.structs import replace

from . import look_alikes
from .kind import MISSED, CheckKind, Doubt, Evidence, JsonSchema, Pattern, Undecidable, opposite
from .words import clip, counted

_LOOK_ALIKES = "look-alike quotes, dashes and spaces"
Times = Annotated[int, Meta(ge=0)]


class TextCheck(CheckKind, frozen=True, kw_only=True):
    """A ban covers all that the agent said, and a typed character also matches its look-alikes."""

    value: Annotated[str, Meta(description="The text to look for.")]
    ignore_case: Annotated[bool, Meta(description="Whether capitals and small letters are the same.")] = False
    exact: Annotated[
        bool, Meta(description="Whether typographic quotes, dashes and spaces differ from plain ones.")
    ] = False

    async def problem_in(self, text: str, evidence: Evidence) -> str | None:
        raise NotImplementedError

    def doubts(self) -> Iterable[Doubt]:
        if not self.value:
            yield Doubt(
                "value", "an empty value gives the same result for any text", "give the text to look for"
            )

    async def decide(self, evidence: Evidence, *, negated: bool) -> str | None:
        claim = _Claim(self, evidence, negated)
        # A check that silence would meet is a ban, however it is written.
        if await claim.problem("") is not None:
            return await claim.unmet_demand()
        problem = await claim.broken_ban(() if self.is_a_format(negated) else evidence.earlier)
        if not problem and evidence.source == "transcript" and evidence.calls is None:
            raise Undecidable("this runner does not report tool calls")
        return problem

    def is_a_format(self, negated: bool) -> bool:
        """Whether it says what the reply must look like, and merely allows an empty one."""
        return False

    def as_typed(self) -> Self:
        return replace(self, value=look_alikes.plain(self.value))

    def has_words(self) -> bool:
        return look_alikes.has_words(self.value, is_pattern=False)

    def folded(self, text: str) -> str:
        return text.casefold() if self.ignore_case else text


class _Claim:
    """A text check, or its negation, on one trial."""

    def __init__(self, check: TextCheck, evidence: Evidence, negated: bool) -> None:
        self._check, self._evidence, self._negated = check, evidence, negated

    async def problem(self, text: str, check: TextCheck | None = None) -> str | None:
        found = await (check or self._check).problem_in(text, self._evidence)
        return opposite(found) if self._negated else found

    async def broken_ban(self, earlier: Iterable[str]) -> str | None:
        for index, said in enumerate((self._evidence.text, *earlier)):
            problem = await self.problem(said)
            if not problem and await self._problem_as_typed(said, otherwise=None):
                problem = f"{MISSED}, with {_LOOK_ALIKES} read as plain ones"
            if problem:
                return (
                    f"{problem}; before its last message the agent said {clip(said)!r}" if index else problem
                )
        return None

    async def unmet_demand(self) -> str | None:
        text = self._evidence.text
        if (problem := await self.problem(text)) is None:
            return None
        if await self._problem_as_typed(text, otherwise=problem) is None:
            value = look_alikes.composed(self._check.value)
            # Whoever writes a typographic character into a value may be testing for just that one.
            # In a file, a program may read it.
            if self._check.as_typed().value == value and self._evidence.source != "file":
                return None
            return f"{problem}, but nearly: the text differs from {value!a} only in {_LOOK_ALIKES}"
        for said in self._evidence.earlier:
            if await self.problem(said) is None:
                return f"{problem} of the last message, which is the reply; it holds of an earlier one"
        return problem

    async def _problem_as_typed(self, text: str, *, otherwise: str | None) -> str | None:
        """The problem once look-alikes are made plain, or `otherwise` if that changes nothing."""
        check = self._check
        if check.exact or not check.has_words():
            return otherwise
        typed, plain = check.as_typed(), look_alikes.plain(text)
        return otherwise if (typed, plain) == (check, text) else await self.problem(plain, typed)


class Contains(TextCheck, frozen=True, kw_only=True):
    """The text holds `value`."""

    async def problem_in(self, text: str, evidence: Evidence) -> str | None:
        return None if self.folded(self.value) in self.folded(text) else MISSED


class NotContains(Contains, frozen=True, kw_only=True):
    """The text does not hold `value`."""

    async def problem_in(self, text: str, evidence: Evidence) -> str | None:
        return opposite(await Contains.problem_in(self, text, evidence))


class Equals(TextCheck, frozen=True, kw_only=True):
    """The text, stripped, is `value`."""

    async def problem_in(self, text: str, evidence: Evidence) -> str | None:
        return None if self.folded(text.strip()) == self.folded(self.value.strip()) else MISSED

    def doubts(self) -> Iterable[Doubt]:
        return ()


class _PatternCheck(TextCheck, frozen=True, kw_only=True):
    value: Annotated[Pattern, Meta(description="The regular expression.")]

    async def matches(self, text: str, evidence: Evidence, most: int | None) -> int:
        return await evidence.count(f"(?i){self.value}" if self.ignore_case else self.value, text, most)

    def as_typed(self) -> Self:
        return replace(self, value=look_alikes.plain_pattern(self.value))

    def has_words(self) -> bool:
        return look_alikes.has_words(self.value, is_pattern=True)


class Regex(_PatternCheck, frozen=True, kw_only=True):
    """The regular expression `value` matches somewhere in the text."""

    times: Annotated[Times | None, Meta(description="It must match exactly this often.")] = None

    async def problem_in(self, text: str, evidence: Evidence) -> str | None:
        if self.times is None:
            return None if await self.matches(text, evidence, 1) else MISSED
        found = await self.matches(text, evidence, None)
        return None if found == self.times else f"matched {counted(found, 'time')}"

    def is_a_format(self, negated: bool) -> bool:
        rules_something_out = any(sign in self.value for sign in ("(?!", "(?<!", "[^"))
        return not (negated or rules_something_out) and self.times is None


class NotRegex(_PatternCheck, frozen=True, kw_only=True):
    """The regular expression `value` matches nowhere in the text."""

    async def problem_in(self, text: str, evidence: Evidence) -> str | None:
        return MISSED if await self.matches(text, evidence, 1) else None


class JsonPath(TextCheck, frozen=True, kw_only=True):
    """The first JSON object in the text has a key with a value."""

    value: Annotated[str, Meta(description="The two, as `key=expected`.")]

    async def problem_in(self, text: str, evidence: Evidence) -> str | None:
        key, equals, expected = self.value.partition("=")
        try:
            found = json.JSONDecoder().raw_decode(text, text.index("{"))[0].get(key)
        except (ValueError, RecursionError):
            return MISSED
        if isinstance(found, float) and found.is_integer():
            found = int(found)
        if not isinstance(found, str):
            found = "" if found is None else json.dumps(found)
        return None if equals and self.folded(found) == self.folded(expected) else MISSED


class Length(CheckKind, frozen=True, kw_only=True):
    """The text has from `min` to `max` characters."""

    min: Annotated[Times, Meta(description="The fewest.")] = 0
    max: Annotated[Times | None, Meta(description="The most.")] = None

    async def problem(self, evidence: Evidence) -> str | None:
        size = len(evidence.text)
        return (
            None if self.min <= size and (self.max is None or size <= self.max) else f"has {size} characters"
        )

    def doubts(self) -> Iterable[Doubt]:
        if not self.min and self.max is None:
            yield Doubt("min", "any text has such a length", "give `min` or `max`")


class MeetsSchema(CheckKind, frozen=True, kw_only=True):
    """The text is bare JSON, without a code fence, that is valid under `json_schema`."""

    json_schema: Annotated[JsonSchema, Meta(description="The schema that the JSON must meet.")]

    async def problem(self, evidence: Evidence) -> str | None:
        return await evidence.schema_violation(self.json_schema, evidence.text)

    def shown_options(self) -> list[str]:
        return []
