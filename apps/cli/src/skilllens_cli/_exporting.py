"""A stored run's trials as folders or files, for `runs export`."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from skilllens_records import Outcome, Recording, Trial
from skilllens_reporting._internal import TrialFolder, write_atif
from skilllens_schema import UserError
from skilllens_store import Store


def write_folders(store: Store, run_id: str, output: Path) -> list[Path]:
    written = []
    for path, trial, recording, outcome in _trials(store, run_id, output, contents=True):
        folder = TrialFolder(path, trial)
        for exchange in recording.exchanges:
            folder.append(exchange)
        folder.record(recording)
        if outcome:
            folder.grade(outcome)
        written.append(path)
    return written


def write_trajectories(store: Store, run_id: str, output: Path) -> list[Path]:
    report, written = store.report(run_id), []
    versions = {product.name: product.version for product in report.products} if report else {}
    for path, trial, recording, outcome in _trials(store, run_id, output, contents=False):
        output.mkdir(parents=True, exist_ok=True)
        written.append(path.with_suffix(".json"))
        write_atif(written[-1], run_id, trial, recording, outcome, versions.get(trial.id.runner, ""))
    return written


def _trials(
    store: Store, run_id: str, output: Path, *, contents: bool
) -> Iterator[tuple[Path, Trial, Recording, Outcome | None]]:
    """Each after a path of its own in `output`."""
    if os.path.exists(output) and any(output.iterdir()):
        raise UserError(f"{output} is not empty; name a new folder")
    outcomes = {outcome.id: outcome for outcome in store.outcomes(run_id)}
    for number, (id, entry) in enumerate(store.trials(run_id).items(), 1):
        name = re.sub(
            r"[^\w-]+",
            "-",
            f"{id.skill_name[:25]}-{id.case_name[:25]}-{id.runner[:15]}-{id.arm}-{id.repeat_index + 1}",
        )
        trial = replace(store.trial(entry.key, contents=contents), id=id)
        yield (
            output / f"{number:04}-{name}",
            trial,
            store.recording(entry.key, contents=contents),
            outcomes.get(id),
        )
