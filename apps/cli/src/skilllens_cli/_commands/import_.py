"""`skill-lens import`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from skilllens_authoring import import_tasks
from skilllens_authoring._internal import check_writable, file_stem, write_suite
from skilllens_reporting import plain_text
from skilllens_schema._internal import counted

from .._agent import named_skill
from .._flags import Switch
from .._stores import AsJson
from .._tables import show_json
from .._terminal import show, tell


def command(
    *,
    dir: Path,
    skill: Annotated[str, Parameter(metavar="NAME")],
    match_strategy: Literal["exact", "fuzzy"] = "exact",
    output: Path | None = None,
    force: Switch = False,
    json: AsJson = False,
) -> None:
    """Turn SkillsBench tasks into cases that trigger a skill.

    Parameters
    ----------
    dir
        A folder with tasks/ID/instruction.md.
    skill
        The skill's name.
    match_strategy
        With exact, the default, a task must name or ship the skill. With fuzzy, a similar category or tag will do.
    output
        The file to write. Default: SKILL_skillsbench_eval.json.
    force
        Overwrite an existing file.
    """
    name, _ = named_skill(skill, None)
    output = output or Path(f"{file_stem(name)}_skillsbench_eval.json")
    check_writable(output, force=force)
    cases, total = import_tasks(dir, name, fuzzy=match_strategy == "fuzzy")
    if cases:
        write_suite(output, cases, force=force)
        (tell if json else show)(plain_text(f"Wrote {len(cases)} of {counted(total, 'task')} to {output}"))
    else:
        advice = "; try --match-strategy fuzzy" if match_strategy == "exact" else ""
        tell(f"warning: no task of {total:,} matches {name!r}, so nothing was written{advice}")
    if json:
        show_json(cases)
