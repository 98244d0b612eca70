"""Another version of a skill, in a folder of its own."""

from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from skilllens_schema import Case, Skill, SkillEvals, UserError

from .._planning.skill_files import BundleTooLarge, bundled
from .checkout import Checkout


class Earlier(Struct, frozen=True, kw_only=True):
    """The version that today's is compared with."""

    skill: Skill
    withheld: tuple[Path, ...]
    """Its answer key."""
    cases: tuple[Case, ...] | None = None
    """`None` if they are not known."""
    lent: tuple[str, ...] = ()
    """The files that git ignores. It was given today's, since there are no others."""


def earlier_at(other: Skill, today: SkillEvals) -> Earlier:
    """`other` as a version of today's skill. What is the answer key in that is withheld from it too."""
    home = today.skill.folder.resolve()
    inside = [
        path.relative_to(home) for path in map(Path.resolve, today.sources) if path.is_relative_to(home)
    ]
    # A copy that is named only after its folder must not differ by that.
    if today.skill.bundle or other.own_name in (other.folder.name, today.skill.own_name):
        other = replace(other, name=today.skill.name, namesake_folder=today.skill.namesake_folder)
    return Earlier(skill=other, withheld=tuple(other.folder / path for path in inside))


def earlier_in(checkout: Checkout, other: Skill, today: SkillEvals) -> Earlier:
    """As `earlier_at`, for a skill that `checkout` has restored. Raises `UserError` unless that is whole."""
    refuse_missing(checkout, checkout.origin(other.folder.resolve()))
    lent = []
    with suppress(BundleTooLarge):
        for name, file in bundled(today.skill, today.sources):
            if checkout.lend_if_ignored(file, other.folder / name):
                lent.append(name)
    return replace(earlier_at(other, today), lent=tuple(lent))


def refuse_missing(checkout: Checkout, folder: Path) -> None:
    """Raises `UserError` if `folder` lay in a submodule that cannot be had, or held one."""
    for submodule, reason in checkout.missing.items():
        if submodule.is_relative_to(folder) or folder.is_relative_to(submodule):
            raise UserError(reason)
