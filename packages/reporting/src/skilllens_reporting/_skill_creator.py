"""What skill-creator's viewer and aggregator read in an iteration, beside our own files and keys."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from pathlib import PurePosixPath
from typing import Any

import msgspec
from msgspec.structs import replace

from skilllens_records import ArmResult, EvalId, File

# Our own names in `outputs/`, and those that the viewer hides.
_RESERVED = ("response.md", "omitted.json", "files", "transcript.md", "user_notes.md", "metrics.json")
_NUMBERED_NAME_CHARS = 60


def sortable_ids(ids: Iterable[EvalId]) -> dict[EvalId, EvalId]:
    """Both tools sort the ids, and fail on numbers among texts."""
    own = {id: id for id in ids}
    return {id: str(id) for id in own} if any(isinstance(id, str) for id in own) else own


def eval_metadata(id: EvalId, result: ArmResult) -> dict[str, Any]:
    return {"eval_id": id, "eval_name": result.case_name, "prompt": "\n\n".join(result.prompts)}


def timing(result: ArmResult) -> dict[str, Any]:
    return {**msgspec.to_builtins(result.timing), "total_duration_seconds": result.timing.duration_ms / 1000}


def grading(result: ArmResult) -> dict[str, Any]:
    ours = msgspec.to_builtins(result.grading)
    return {**ours, "expectations": ours["assertion_results"]}


def side_by_side(files: Iterable[File]) -> Iterator[File]:
    """The files without their folders, since the viewer looks no deeper than `outputs/`."""
    taken, numbers = set(_RESERVED), count(2)
    for file in files:
        name = own = PurePosixPath(file.path).name
        while name.casefold() in taken:
            name = f"{next(numbers)}-{own[-_NUMBERED_NAME_CHARS:]}"
        taken.add(name.casefold())
        yield replace(file, path=name)


def benchmark_keys(skill_name: str, arms: Sequence[tuple[str, ArmResult]]) -> dict[str, Any]:
    """`metadata` and `runs`, from each graded trial with the name of its arm."""
    ids = sortable_ids(result.eval_id for _, result in arms)
    return {
        "metadata": {"skill_name": skill_name, "evals_run": list(ids.values()), "runs_per_configuration": 1},
        "runs": [_run(ids[result.eval_id], arm, result) for arm, result in arms],
    }


def _run(id: EvalId, arm: str, result: ArmResult) -> dict[str, Any]:
    graded = grading(result)
    used = {"time_seconds": result.timing.duration_ms / 1000, "tokens": result.timing.total_tokens}
    return {
        "eval_id": id,
        "eval_name": result.case_name,
        "configuration": arm,
        "run_number": 1,
        "result": graded["summary"] | used,
        "expectations": graded["expectations"],
    }
