"""When two trials are the same trial.

A new field of a trial, or of any record inside it, enters the fingerprint by itself once it is off its default.
So adding one leaves stored trials reusable. A field that cannot change the agent's answer opts out in its class:

    not_in_fingerprint: ClassVar = ("prices",)
"""

import hashlib
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from skilllens_records import (
    File,
    Limits,
    ProductSettings,
    RunnerSettings,
    ScriptRules,
    SkillSnapshot,
    Trial,
)
from skilllens_schema import Lookup, MockTool

from .._planning.subjects import Subject

# Raise it when the harness's own prompts or tools change, since old recordings then answer another question.
_HARNESS_VERSION = 1
_ANY_TIMEOUT = 600.0

# The fields that `_first_layout` places, or leaves out, as the first stores did. A new field does not belong here.
_FIRST_FIELDS: dict[type, str] = {
    Trial: "id runner prompts skill rivals mode tools workspace env limits scripts hidden instructions response_schema",
    RunnerSettings: "name model base_url endpoint temperature retries retry_backoff_seconds product",
    ProductSettings: "protocol command args max_output_bytes pass_env home_files skills_dir invoke sandbox permissive",
    SkillSnapshot: "name tool_name description body files digest",
    File: "path kind size mode digest content unread target untouched",
    Limits: "timeout_seconds max_turns max_tokens max_file_bytes max_files max_total_bytes",
    ScriptRules: "interpreters sandbox timeout_seconds max_output_bytes",
    MockTool: "name description input_schema replies lookups",
    Lookup: "value when",
}


def fingerprint(trial: Trial) -> bytes:
    """Of all that can change the agent's answer, apart from the repetition.

    Not of the checks, the case's name or the timeout, which a trial that ended in time never met.
    """
    if trial.limits.timeout_seconds != _ANY_TIMEOUT:
        trial = replace(trial, limits=replace(trial.limits, timeout_seconds=_ANY_TIMEOUT))
    added = _added_fields(trial)
    if user := trial.user_runner:
        added["user"] = [player_of(user), user.base_url or user.endpoint]
    for position, skill in enumerate((trial.skill, *trial.rivals)):
        # A skill's digest is of its files' contents alone.
        if skill and (paths := executables(skill)):
            added[f"executable {position}"] = paths
    return _digest(trial, added)


def first_fingerprint(trial: Trial) -> bytes:
    """What the first stores filed a trial under: with its timeout, and without the modes of the skill's files."""
    # Those stores had no played user, and this name would not tell two of them apart.
    return fingerprint(trial) if trial.user_runner else _digest(trial, _added_fields(trial))


def player_of(settings: RunnerSettings) -> list[Any]:
    """What decides a played user's words, apart from the server."""
    return [settings.own_name, settings.model, settings.temperature, plain(settings.model_settings)]


def executables(skill: SkillSnapshot) -> list[str]:
    """The paths of the skill's files that can be run."""
    return [file.path for file in skill.files if file.mode & 0o100]


def later_fields(record: Struct) -> dict[str, Any]:
    """The fields of `record` that came after the first stores, are off their default, and have not opted out."""
    return {
        name: plain(value)
        for name, default in _later_defaults(type(record))
        if (value := getattr(record, name)) != default
    }


def plain(value: Any) -> Any:
    """`value` as lists and dicts, without the later fields that do not count."""
    if isinstance(value, Struct):
        first = _FIRST_FIELDS.get(type(value), "").split()
        return {name: plain(getattr(value, name)) for name in first} | later_fields(value)
    if isinstance(value, tuple | list):
        return [plain(each) for each in value]
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    return value


# Nearly all trials of a run have the same.
_plain_limits = lru_cache(maxsize=16)(plain)


@cache
def _later_defaults(kind: type[Struct]) -> list[tuple[str, Any]]:
    settled = {*_FIRST_FIELDS.get(kind, "").split(), *getattr(kind, "not_in_fingerprint", ())}
    return [
        (field.name, field.default if field.default_factory is msgspec.NODEFAULT else field.default_factory())
        for field in msgspec.structs.fields(kind)
        if field.name not in settled
    ]


def _added_fields(trial: Trial) -> dict[str, Any]:
    """The later fields of the records that `_first_layout` takes apart, by their place in the trial."""
    skills = [skill for skill in (trial.skill, *trial.rivals) if skill]
    records: list[Struct | None] = [trial, trial.runner, trial.runner.product, trial.skill, *trial.rivals]
    if _later_defaults(File):
        records += [*(trial.workspace or ()), *(file for skill in skills for file in skill.files)]
    return {
        str(position): fields
        for position, record in enumerate(records)
        if record and (fields := later_fields(record))
    }


def launch_of(product: ProductSettings) -> tuple[Any, ...]:
    """How a product is started."""
    return (
        product.protocol,
        product.command,
        product.args,
        product.skills_dir,
        product.invoke,
        product.sandbox,
        product.permissive,
    )


def _first_layout(trial: Trial) -> tuple[Any, ...]:
    runner = trial.runner
    launch = runner.product and launch_of(runner.product)
    server = runner.base_url or runner.endpoint
    seeds = trial.workspace and [(file.path, file.digest, file.mode) for file in trial.workspace]
    return (
        (
            _HARNESS_VERSION,
            trial.id.skill_name,
            trial.skill and trial.skill.digest,
            [each.digest for each in trial.rivals],
        ),
        (runner.own_name, runner.model, server, runner.temperature, launch, plain(trial.scripts)),
        (trial.instructions, trial.response_schema),
        (trial.prompts, trial.mode, plain(trial.tools), seeds, trial.env, _plain_limits(trial.limits)),
    )


def _digest(trial: Trial, added: dict[str, Any]) -> bytes:
    text = msgspec.json.encode(_first_layout(trial))
    if added:
        text += msgspec.json.encode(added, order="deterministic")
    return hashlib.sha256(text).digest()[:16]


def plan_key(
    subjects: Iterable[Subject], agent_versions: list[str], name_of: Callable[[Trial], bytes] = fingerprint
) -> str:
    """The same for runs of the same trials, whatever their checks, timeout, concurrency or ceiling."""
    digest = hashlib.sha256(repr(agent_versions).encode())
    for subject in subjects:
        digest.update(f"{subject.case.name!r}{subject.repeat}{subject.adaptive}".encode())
        digest.update(b"".join(map(name_of, subject.arms)))
    return digest.hexdigest()


def pair_keys(subjects: Iterable[Subject]) -> dict[tuple[str, str], str]:
    """For each compared skill and runner, a name for its two versions on that agent."""
    keys, beside = {}, {}
    for subject in subjects:
        if subject.is_compared:
            id, runner = subject.candidate.id, subject.candidate.runner
            versions = [trial.skill.digest if trial.skill else "none" for trial in subject.arms]
            rivals = [[each.digest for each in trial.rivals] for trial in subject.arms]
            if rivals[0] != rivals[-1]:
                beside[id.skill_name, id.runner] = [hashlib.sha256(repr(rivals).encode()).hexdigest()[:16]]
            words = [
                id.skill_name,
                runner.own_name,
                runner.model,
                *versions,
                *beside.get((id.skill_name, id.runner), ()),
            ]
            keys[id.skill_name, id.runner] = " ".join(words)
    return keys
