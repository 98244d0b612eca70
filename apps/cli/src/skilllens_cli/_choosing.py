"""The flags that choose which cases run."""

import re
from dataclasses import dataclass
from typing import Annotated

from cyclopts import Parameter

from skilllens_engine import Selection
from skilllens_schema import UserError

from ._flags import CASES, CaseName, SkillName, Switch, Tag

_MOST_SHARDS = 1_000


@Parameter(name="*", group=CASES)
@dataclass(kw_only=True)
class Choice:
    tag: Tag = None
    case: CaseName = None
    skill: SkillName = None
    skip_tag: Annotated[list[str] | None, Parameter(metavar="TAG")] = None
    """Leave out the cases with this tag. Repeat it for several."""
    skip_case: Annotated[list[str] | None, Parameter(metavar="TEXT")] = None
    """Leave out the cases that --case would choose. Repeat it for several."""
    last_failed: Annotated[Switch, Parameter(alias="--lf")] = False
    """Only the cases whose latest stored result failed or errored, or all if there is none."""
    shard: Annotated[str | None, Parameter(metavar="I/N")] = None
    """Split the run by skill into N parts, and run the Ith. `runs import` joins them."""

    def selection(self) -> Selection:
        return Selection(
            tag=self.tag, case=self.case, skill=self.skill, skip_tag=self.skip_tag, skip_case=self.skip_case
        )

    def shard_numbers(self) -> tuple[int, int] | None:
        if self.shard is None:
            return None
        found = re.fullmatch(r"(\d{1,4})/(\d{1,4})", self.shard, re.ASCII)
        if not found or not 1 <= int(found[1]) <= int(found[2]) <= _MOST_SHARDS:
            raise UserError(
                f"--shard must be I/N, such as 2/3, with I from 1 to N and N at most {_MOST_SHARDS:,}"
            )
        return int(found[1]), int(found[2])
