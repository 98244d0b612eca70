"""The facts of logs and transcripts, in a temporary database: they may not fit in memory."""

import hashlib
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator

from msgspec import Struct, field

from .queries import folded, is_upkeep

_TABLES = """
    CREATE TABLE asked (query TEXT, time TEXT);
    CREATE TABLE triggers (skill TEXT, query TEXT, time TEXT, trusted INTEGER, fired INTEGER);
    CREATE TABLE sessions (key TEXT PRIMARY KEY, time TEXT, turns INTEGER, errors INTEGER);
    CREATE TABLE session_skills (skill TEXT, key TEXT, PRIMARY KEY (skill, key)) WITHOUT ROWID;
    CREATE TABLE session_tools (key TEXT, tool TEXT, calls INTEGER);
    CREATE VIEW positives AS SELECT DISTINCT skill, query FROM triggers WHERE trusted;
"""


class Session(Struct):
    """What one conversation did."""

    key: str
    time: str = ""
    turns: int = 0
    errors: int = 0
    skills: set[str] = field(default_factory=set)
    tools: Counter[str] = field(default_factory=Counter)


class Logged(Struct, frozen=True):
    query: str
    time: str
    doubtful: bool = False
    """The skill was used, on evidence that is not trusted."""


class Usage:
    """Made by `read_usage`, and passed to the analyses. Its methods are theirs alone."""

    def __init__(self) -> None:
        # Without a name, SQLite makes a private file and unlinks it at once.
        self._database = sqlite3.connect("")
        self._database.executescript(_TABLES)
        self._database.create_function("rank", 2, _rank, deterministic=True)
        self._database.create_function("folded", 1, folded, deterministic=True)

    def close(self) -> None:
        self._database.close()

    def add_query(self, query: str, time: str) -> None:
        if query:
            self._database.execute("INSERT INTO asked VALUES (?, ?)", (query, time))

    def add_trigger(self, skill: str, query: str, time: str, *, reliable: bool, fired: bool = True) -> None:
        skill = bare_name(skill)
        counts = fired and bool(query) and not is_upkeep(query, skill)
        self._database.execute(
            "INSERT INTO triggers VALUES (?, ?, ?, ?, ?)", (skill, query, time, counts and reliable, counts)
        )

    def add_session(self, session: Session) -> None:
        """Parts with one key, such as a conversation and its subagents, add up."""
        key, run = session.key, self._database.executemany
        run(
            """INSERT INTO sessions VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET
               time = max(time, excluded.time), turns = turns + excluded.turns, errors = errors + excluded.errors""",
            [(key, session.time, session.turns, session.errors)],
        )
        run(
            "INSERT OR IGNORE INTO session_skills VALUES (?, ?)",
            [(bare_name(s), key) for s in session.skills],
        )
        run("INSERT INTO session_tools VALUES (?, ?, ?)", [(key, *each) for each in session.tools.items()])

    def positives(self, skill: str, seed: int, most: int) -> list[Logged]:
        """A sample that depends on the seed, and not on the order of files or lines."""
        rows = self._database.execute(
            """SELECT query, min(time) FROM triggers WHERE trusted AND skill = ?
               GROUP BY query ORDER BY rank(?, query) LIMIT ?""",
            (bare_name(skill), str(seed), most),
        )
        return [Logged(*row) for row in rows]

    def negatives(self, skill: str, seed: int, most: int) -> list[Logged]:
        rows = self._database.execute(
            """SELECT query, min(time), query IN (SELECT query FROM triggers WHERE fired AND skill = ?1)
               FROM asked WHERE folded(query) NOT IN (SELECT folded(query) FROM positives WHERE skill = ?1)
               GROUP BY query ORDER BY rank(?2, query) LIMIT ?3""",
            (bare_name(skill), str(seed), most),
        )
        return [Logged(query, time, bool(doubtful)) for query, time, doubtful in rows]

    def trigger_counts(self) -> dict[str, tuple[int, int]]:
        """Trusted and raw, for every skill that any record names."""
        counts = dict.fromkeys(
            (row[0] for row in self._database.execute("SELECT skill FROM session_skills")), (0, 0)
        )
        rows = self._database.execute("SELECT skill, sum(trusted), count(*) FROM triggers GROUP BY skill")
        return counts | {skill: (trusted, raw) for skill, trusted, raw in rows}

    def shared_positives(self, skills: Collection[str]) -> Iterator[tuple[str, list[str]]]:
        """Each trusted query, lowercased, with those of `skills` that it triggered."""
        rows = self._database.execute(
            "SELECT folded(query) AS text, group_concat(skill, char(31)) FROM positives GROUP BY text ORDER BY text"
        )
        for query, names in rows:
            if found := sorted({name for name in names.split("\x1f") if name in skills}):
                yield query, found

    def sessions(self, newest: int | None = None) -> Iterator[tuple[set[str], int, int]]:
        """The skills, turns and errors of each session."""
        rows = self._database.execute(
            """SELECT group_concat(skill, char(31)), turns, errors
               FROM (SELECT * FROM sessions ORDER BY julianday(time) DESC, rowid DESC LIMIT ?)
               LEFT JOIN session_skills USING (key) GROUP BY key""",
            (-1 if newest is None else newest,),
        )
        for names, turns, errors in rows:
            yield set(names.split("\x1f") if names else ()), turns, errors

    def tool_calls(self, skill: str) -> dict[str, int]:
        rows = self._database.execute(
            """SELECT tool, sum(calls) AS total FROM session_tools JOIN session_skills USING (key)
               WHERE skill = ? GROUP BY tool ORDER BY total DESC, tool""",
            (bare_name(skill),),
        )
        return dict(rows)


def bare_name(skill: str) -> str:
    """Without its plug-in, as in `plugin:name`, and in the lower case that a valid name has."""
    return skill.rpartition(":")[2].strip().removeprefix("/").lower()


def _rank(seed: str, query: str) -> bytes:
    return hashlib.blake2b(f"{seed} {query}".encode(), digest_size=12).digest()
