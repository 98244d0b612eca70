"""What the readers of Claude Code's and Codex's transcripts share."""

from collections.abc import Collection, Iterable

from msgspec import Raw, Struct

from .history import Session, Usage
from .queries import as_query

_PART_CHARS = 1_000_000


def joined(parts: Iterable[str]) -> str:
    """The parts of one message. Only its opening can be a query, and a whole copy may not fit in memory."""
    return "\n".join(part[:_PART_CHARS] for part in parts)


class Row(Struct, rename="camel"):
    """A line of either product. Large parts stay undecoded until they are known to matter."""

    type: str | None = None
    timestamp: str | None = None
    session_id: str | None = None
    is_sidechain: bool | None = None
    is_meta: bool | None = None
    message: Raw = Raw()
    payload: Raw = Raw()


class Transcript:
    """One file. A skill that is used is a trigger for the latest query."""

    def __init__(self, usage: Usage, key: str, known_skills: Collection[str]) -> None:
        self.session = Session(key)
        self.known_skills = set(known_skills)
        self.query = ""
        self._usage = usage
        self._asked_at = ""
        self._used: dict[str, bool] = {}

    def read(self, row: Row) -> None:
        """Raises `msgspec.DecodeError` for a line that is not as the product writes it."""
        raise NotImplementedError

    def asked(self, text: str) -> None:
        """Text that holds no query leaves the latest one standing."""
        if query := as_query(text):
            self.end_query()
            self.query, self._asked_at = query, self.session.time
            self._usage.add_query(query, self._asked_at)

    def used(self, skill: str, *, reliable: bool) -> None:
        self._used[skill] = reliable or self._used.get(skill, False)
        self.session.skills.add(skill)

    def end_query(self) -> None:
        for skill, reliable in self._used.items():
            self._usage.add_trigger(skill, self.query, self._asked_at, reliable=reliable)
        self.query, self._used = "", {}

    def end(self) -> None:
        self.end_query()
        if self.session.turns:
            self._usage.add_session(self.session)
