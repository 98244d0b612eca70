"""`skill-lens family-overlap`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from skilllens_authoring import family_overlap, installed_skills
from skilllens_authoring._internal import FamilyOverlap
from skilllens_reporting import plain_text
from skilllens_schema import UserError

from .._evidence import Evidence, SkillFolders
from .._stores import AsJson
from .._tables import show_json, show_table
from .._terminal import show, tell


def command(
    *,
    skills: Annotated[str | None, Parameter(metavar="A,B")] = None,
    prefix: Annotated[str | None, Parameter(metavar="TEXT")] = None,
    parent_skill: Annotated[str, Parameter(metavar="NAME")] = "",
    min_overlap: Annotated[float, Parameter(metavar="RATE", validator=validators.Number(gte=0, lte=1))] = 0.3,
    min_shared: Annotated[int, Parameter(metavar="N", validator=validators.Number(gte=1))] = 2,
    skills_dir: SkillFolders = None,
    json: AsJson = False,
    evidence: Evidence | None = None,
) -> None:
    """Find related skills that compete for the same requests.

    Parameters
    ----------
    skills
        The family's names or folders, with commas between them.
    prefix
        The family is every skill whose name starts with this.
    parent_skill
        If a merge is proposed, the name to give the merged skill.
    min_overlap
        The least share of the smaller skill's queries that a pair must share. Default: 0.3.
    min_shared
        The fewest queries that a pair must share. Default: 2.
    """
    if (skills is not None and prefix is not None) or not (skills or prefix is not None or skills_dir):
        raise UserError("name the family with either --skills a,b or --prefix, or take all of a --skills-dir")
    given = [each.strip() for each in (skills or "").split(",") if each.strip()]
    folders = [Path(each.removesuffix("/SKILL.md")) for each in given if "/" in each]
    located = installed_skills(folders) if folders else {}
    installed = installed_skills(skills_dir or ()) | located
    names = [*(each for each in given if "/" not in each), *located]
    if not skills and prefix is None:
        names = list(installed)
    with (evidence or Evidence()).read([*installed, *names], queries=True, sessions=False) as usage:
        found = family_overlap(
            usage,
            installed,
            names=names,
            prefix=prefix or "",
            parent=parent_skill,
            min_overlap=min_overlap,
            min_shared=min_shared,
        )
    if missing := [member.skill_name for member in found.members if not member.skill_path]:
        tell(f"warning: no SKILL.md was found for {', '.join(missing)}; name the folder with --skills-dir")
    (show_json if json else _show)(found)


def _show(found: FamilyOverlap) -> None:
    tables: dict[tuple[str, ...], list[tuple[object, ...]]] = {
        ("Skill", "Trusted queries", "Folder"): [
            (each.skill_name, each.positive_query_count, each.skill_path or "not found")
            for each in found.members
        ],
        ("Share queries", "Overlap", "Queries", "Pressure", "Such as"): [
            (
                f"{each.skill_a} + {each.skill_b}",
                f"{each.overlap_pct:.0%}",
                each.shared_query_count,
                each.consolidation_pressure,
                each.shared_queries[0][:60],
            )
            for each in found.pairs
        ],
        ("Read alike", "Suspicion", "Description", "When to use", "In common"): [
            (
                f"{each.skill_a} + {each.skill_b}",
                each.suspicion_level,
                f"{each.description_similarity:.2f}",
                f"{each.when_to_use_similarity:.2f}",
                ", ".join(
                    [
                        *(f"`{command}`" for command in each.shared_command_surfaces[:2]),
                        *each.shared_terms[:5],
                    ]
                ),
            )
            for each in found.cold_start_suspicion.pairs
        ],
    }
    for header, rows in tables.items():
        if rows:
            show_table(header, rows)
            show("\n")
    show(plain_text(found.recommendation))
