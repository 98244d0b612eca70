"""A kind of assertion that skill-lens does not have: `{kind: word-limit, most: 50}`."""

from typing import Annotated

from msgspec import Meta

from skilllens_schema import CheckKind, Evidence


class WordLimit(CheckKind, frozen=True):
    """The text has at most this many words."""

    most: Annotated[int, Meta(ge=1, description="The limit.")]

    def problem(self, evidence: Evidence) -> str | None:
        words = len(evidence.text.split())
        return f"has {words} words" if words > self.most else None
