"""How a stored trial differs from today's, in words."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import to_builtins
from msgspec.structs import replace

from skilllens_records import File, RunnerSettings, SkillSnapshot, Trial

from .fingerprint import later_fields, launch_of, plain, player_of

_FILES_NAMED = 3
_LINE_ENDINGS = "in line endings alone: git's core.autocrlf does that, and `* text=auto eol=lf` in .gitattributes stops it"


def task_differences(then: Trial, now: Trial) -> list[str]:
    """In what the case asks of the agent. Limits that the agent never hears of are left out."""
    found = list(_differing(_task(then), _task(now)))
    if (then.workspace is None) != (now.workspace is None):
        return [*found, "the workspace"]
    return [*found, *_file_differences("the workspace's", then.workspace or (), now.workspace or ())]


def setup_differences(then: Trial, now: Trial) -> list[str]:
    """In the skills and the agent. Not in the endpoint, which is never stored."""
    found = list(_file_differences("the skill's", _files(then.skill), _files(now.skill)))
    if [each.name for each in then.rivals] != [each.name for each in now.rivals]:
        found.append("the other skills on offer")
    else:
        for old, new in zip(then.rivals, now.rivals, strict=True):
            found += _file_differences(f"{new.name}'s", old.files, new.files)
    if now.image_digest not in ("", then.image_digest):
        found.append("the image")
    if then.runner.model != now.runner.model:
        found.append(f"the model (it was {then.runner.model or 'the default'})")
    players = (
        {"the played user's model": each.user_runner and player_of(each.user_runner)} for each in (then, now)
    )
    found += _differing(*players)
    found += _differing(_agent(then.runner), _agent(now.runner))
    return [
        *found,
        *_differing({"the rules for scripts": then.scripts}, {"the rules for scripts": now.scripts}),
    ]


def _task(trial: Trial) -> dict[str, Any]:
    limits = trial.limits
    return {
        "the prompts": trial.prompts,
        "the mode": trial.mode,
        "the tools": trial.tools,
        "the variables": trial.env,
        "the limits on files": (limits.max_file_bytes, limits.max_files, limits.max_total_bytes),
        **later_fields(limits),
        **later_fields(replace(trial, image_digest="")),
    }


def _agent(runner: RunnerSettings) -> dict[str, Any]:
    return {
        "the temperature": runner.temperature,
        "the product's settings": runner.product
        and (launch_of(runner.product), later_fields(runner.product)),
        **later_fields(runner),
    }


def _differing(then: dict[str, Any], now: dict[str, Any]) -> Iterator[str]:
    # A record that has been through the store has lists for tuples, and text for dates.
    return (
        name for name in then | now if plain(to_builtins(then.get(name))) != plain(to_builtins(now.get(name)))
    )


def _files(skill: SkillSnapshot | None) -> tuple[File, ...]:
    return skill.files if skill else ()


def _file_differences(whose: str, then: Iterable[File], now: Iterable[File]) -> Iterator[str]:
    before, after = ({file.path: file for file in files} for files in (then, now))
    paths: dict[str, list[str]] = {}
    for path in sorted(before | after):
        if how := _change(before.get(path), after.get(path)):
            paths.setdefault(how, []).append(path)
    for how, found in paths.items():
        more = f" and {len(found) - _FILES_NAMED} more" if len(found) > _FILES_NAMED else ""
        yield f"{whose} {', '.join(found[:_FILES_NAMED])}{more} ({how})"


def _change(then: File | None, now: File | None) -> str:
    if then is None or now is None:
        return "added" if now else "removed"
    if then.digest == now.digest:
        return (
            "" if then.mode == now.mode else "made executable" if now.mode & 0o100 else "no longer executable"
        )
    with_lf = (now.content or b"").replace(b"\r\n", b"\n")
    either = (with_lf, with_lf.replace(b"\n", b"\r\n")) if with_lf else ()
    return (
        _LINE_ENDINGS if any(hashlib.sha256(text).hexdigest() == then.digest for text in either) else "edited"
    )
