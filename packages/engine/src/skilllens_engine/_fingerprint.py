"""When two trials are the same trial."""

import hashlib
from collections.abc import Iterable
from typing import Any

import msgspec

from skilllens_records import Trial

from ._subjects import Subject

# Raise it when the harness's own prompts or tools change, since old recordings then answer another question.
_HARNESS_VERSION = 1


def task_of(trial: Trial) -> tuple[Any, ...]:
    """All that the case and the limits contribute."""
    seeds = trial.workspace and [(file.path, file.digest, file.mode) for file in trial.workspace]
    return trial.prompts, trial.mode, trial.tools, seeds, trial.env, trial.limits


def fingerprint(trial: Trial) -> bytes:
    """Of all that can change the agent's answer, apart from the repetition. Not of the checks or the case's name."""
    runner, product = trial.runner, trial.runner.product
    launch = product and (
        product.protocol,
        product.command,
        product.args,
        product.skills_dir,
        product.invoke,
        product.sandbox,
        product.permissive,
    )
    parts = (
        (
            _HARNESS_VERSION,
            trial.id.skill_name,
            trial.skill and trial.skill.digest,
            [each.digest for each in trial.rivals],
        ),
        (runner.name, runner.model, runner.base_url, runner.temperature, launch, trial.scripts),
        (trial.instructions, trial.response_schema),
        task_of(trial),
    )
    return hashlib.sha256(msgspec.json.encode(parts)).digest()[:16]


def plan_key(subjects: Iterable[Subject], agent_versions: list[str]) -> str:
    """The same for runs of the same trials, whatever their checks, concurrency or ceiling."""
    digest = hashlib.sha256(repr(agent_versions).encode())
    for subject in subjects:
        digest.update(
            b"".join(
                [
                    f"{subject.case.name!r}{subject.repeat}{subject.adaptive}".encode(),
                    *map(fingerprint, subject.arms),
                ]
            )
        )
    return digest.hexdigest()


def pair_keys(subjects: Iterable[Subject]) -> dict[tuple[str, str], str]:
    """For each compared skill and runner, a name for its two versions on that agent."""
    keys = {}
    for subject in subjects:
        if len(subject.arms) > 1:
            id, runner = subject.arms[0].id, subject.arms[0].runner
            versions = [trial.skill.digest if trial.skill else "none" for trial in subject.arms]
            keys[id.skill_name, id.runner] = " ".join([id.skill_name, runner.name, runner.model, *versions])
    return keys
