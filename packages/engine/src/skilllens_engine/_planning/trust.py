"""Whether the user stands behind the sensitive settings that a project's files hold."""

import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from skilllens_schema import Config, SensitiveSetting, UserError

from .._baselines.git import GitFailed, Repository

Trust = bool | Callable[[Sequence[SensitiveSetting]], bool] | None
"""`True` trusts every file, and `False` none. `None` goes by the environment, and by what the user has approved.

A function is like `None`, and is asked about the rest. What it approves is remembered.
"""

# These run with the repository's secrets, also when a stranger set them off.
_PRIVILEGED_EVENTS = ("pull_request_target", "workflow_run", "issue_comment")


def trusted(config: Config, trust: Trust = None) -> Config:
    """`config`, with nothing left that needs trust. Raises `UserError` if trust is not given."""
    by_source: dict[str, list[SensitiveSetting]] = defaultdict(list)
    for setting in config.needs_trust:
        by_source[setting.source].append(setting)
    for source, settings in by_source.items():
        if trust is True or (trust is not False and _is_trusted(source, settings)):
            continue
        if not callable(trust) or not trust(settings):
            raise UserError(_refusal(settings))
        remember(settings)
    return replace(config, needs_trust=())


def describe(settings: Sequence[SensitiveSetting]) -> str:
    """What the user is asked to trust. All are of one source."""
    lines = "".join(f"\n  {json.dumps(each.key)[1:-1]} = {each.value}" for each in settings)
    return f"{settings[0].source} has settings that can send your keys elsewhere, run commands or lift a limit:{lines}"


def remember(settings: Sequence[SensitiveSetting]) -> None:
    """Keep the user's approval, in place of any earlier one of that source. Only digests are written."""
    # Without a home to write to, the user is simply asked again.
    with suppress(OSError, RuntimeError):
        file = _approvals(settings[0].source)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("\n".join(sorted(_digests(settings))) + "\n")


def _is_trusted(source: str, settings: Sequence[SensitiveSetting]) -> bool:
    if _is_on("SKILL_LENS_TRUST") or (_is_on("CI") and not _may_be_a_fork_s(source)):
        return True
    with suppress(OSError, RuntimeError, ValueError):
        return _digests(settings) <= set(_approvals(source).read_text().split())
    return False


def _is_on(variable: str) -> bool:
    return os.environ.get(variable, "").lower() not in ("", "0", "false", "no")


def _may_be_a_fork_s(source: str) -> bool:
    """In a privileged job, a file is the repository's own if the workflow's commit has it so."""
    if os.environ.get("GITHUB_EVENT_NAME") not in _PRIVILEGED_EVENTS or _event_is_from_this_repository():
        return False
    with suppress(OSError, ValueError, GitFailed):
        repository, file = Repository(Path(source).parent), Path(source)
        committed = repository.read(os.environ.get("GITHUB_SHA") or "none", repository.relative(file))
        return committed != file.read_bytes()
    return True


def _event_is_from_this_repository() -> bool:
    with suppress(OSError, ValueError, KeyError):
        match json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes()):
            case {"pull_request": {"head": {"repo": {"full_name": name}}}} | {
                "workflow_run": {"head_repository": {"full_name": name}}
            }:
                return bool(name == os.environ["GITHUB_REPOSITORY"])
    return False


def _approvals(source: str) -> Path:
    # A link to a file that is trusted is not that file: its relative paths start elsewhere.
    place = Path(source).absolute().parent.resolve() / Path(source).name
    state = os.environ.get("XDG_STATE_HOME", "")
    folder = Path(state) if Path(state).is_absolute() else Path.home() / ".local/state"
    return folder / "skill-lens/trusted" / hashlib.sha256(os.fsencode(place)).hexdigest()


def _digests(settings: Iterable[SensitiveSetting]) -> set[str]:
    return {hashlib.sha256(json.dumps([each.key, each.value]).encode()).hexdigest() for each in settings}


def _refusal(settings: Sequence[SensitiveSetting]) -> str:
    fork = (
        " It may be a fork's, so CI does not trust it."
        if _is_on("CI") and _may_be_a_fork_s(settings[0].source)
        else ""
    )
    return (
        f"{describe(settings)}\nNothing was run.{fork} If you trust these, approve them once in a terminal, "
        "add --trust, or set SKILL_LENS_TRUST=1. In Python, pass trust=True"
    )
