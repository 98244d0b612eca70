"""The flags that say where usage is read from."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from cyclopts import Group, Parameter

from skilllens_authoring import Sources, read_usage
from skilllens_authoring._internal import Usage
from skilllens_schema import UserError

from ._terminal import tell
from ._unread import refuse_unread

EVIDENCE = Group("Logs and transcripts", sort_key=8)
SkillFolders = Annotated[
    list[Path] | None,
    Parameter(help="Look for skills below this folder; repeat it for several. Default: where agents look."),
]
NO_USAGE = (
    "no usage log was found; read transcripts with --transcripts ~/.claude/projects or ~/.codex/sessions"
)


@Parameter(name="*", group=EVIDENCE)
@dataclass(kw_only=True)
class Evidence:
    transcripts: list[Path] = field(default_factory=list)
    """Read Claude Code or Codex transcripts below this folder, and no default log; repeat it for several."""
    skill_log: Path | None = None
    """Which query triggered which skill. Default: ~/.claude/skill_usage_log.jsonl."""
    query_log: Path | None = None
    """Every query. Default: ~/.claude/all_queries_log.jsonl."""
    telemetry_log: Path | None = None
    """Each session's skills, tools and errors. Default: ~/.claude/session_telemetry_log.jsonl."""

    @contextmanager
    def read(
        self, skills: Collection[str], *, queries: bool, sessions: bool, required: bool = False
    ) -> Iterator[Usage]:
        """Says what was read, since people's queries are private."""
        if not queries:
            refuse_unread("here: only sessions are read", skill_log=self.skill_log, query_log=self.query_log)
        if not sessions:
            refuse_unread("here: only queries are read", telemetry_log=self.telemetry_log)
        sources = Sources(
            skill_log=self.skill_log,
            query_log=self.query_log,
            telemetry_log=self.telemetry_log,
            transcripts=tuple(self.transcripts),
        )
        with read_usage(sources, skills, queries=queries, sessions=sessions) as (usage, readings):
            for reading in readings:
                tell(f"Read {reading}")
            if not readings and required:
                raise UserError(NO_USAGE)
            if not readings:
                tell(f"note: {NO_USAGE}")
            yield usage
