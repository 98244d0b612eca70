"""A benchmark as a numbered folder, and as a few lines of text."""

import re
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from skilllens_records import ArmResult, Benchmark, File

from . import _skill_creator
from ._text import plain_text
from ._trial_folder import looks_like_credentials
from ._writing import whole, write_files, write_json

_NAME = re.compile(r"iteration-([0-9]+)")


class IterationFolder:
    """The folder after the highest in a workspace. Its methods raise `OSError`."""

    def __init__(self, workspace: Path) -> None:
        workspace.mkdir(parents=True, exist_ok=True)
        taken = (int(match[1]) for each in workspace.iterdir() if (match := _NAME.fullmatch(each.name)))
        self.number = max(taken, default=0)
        while True:
            self.number += 1
            self.path = workspace / f"iteration-{self.number}"
            try:
                # Making it is the claim: of two processes, one gets this number.
                self.path.mkdir()
            except FileExistsError:
                continue
            return

    def write_feedback(self, given: bytes | None, folders: Iterable[str]) -> None:
        if given is None:
            write_json(self.path / "feedback.json", dict.fromkeys(folders, ""))
        else:
            with whole(self.path / "feedback.json") as staged:
                staged.write_bytes(given)

    def write_arms(self, arms: Sequence[tuple[str, str, ArmResult]]) -> None:
        """Each trial, after the names of its case's folder and of its arm."""
        ids = _skill_creator.sortable_ids(result.eval_id for *_, result in arms)
        for case, arm, result in arms:
            (self.path / case).mkdir(exist_ok=True)
            metadata = _skill_creator.eval_metadata(ids[result.eval_id], result)
            write_json(self.path / case / "eval_metadata.json", metadata)
            with whole(self.path / case / arm) as staged:
                _write_arm(staged, result)

    def write_benchmark(self, benchmark: Benchmark, arms: Sequence[tuple[str, str, ArmResult]]) -> object:
        """Returns the content of the file."""
        named = [(arm, result) for _, arm, result in arms]
        content = msgspec.to_builtins(benchmark) | _skill_creator.benchmark_keys(benchmark.skill_name, named)
        write_json(self.path / "benchmark.json", content)
        return content


def _write_arm(folder: Path, result: ArmResult) -> None:
    inputs, outputs, only_run = folder / "inputs", folder / "outputs", folder / "run-1"
    inputs.mkdir(parents=True)
    outputs.mkdir()
    paths = {file.path for file in result.inputs}
    for file in result.inputs:
        short = file.path.removeprefix("evals/files/")
        write_files(inputs, [file if short in paths else replace(file, path=short)])
    (outputs / "response.md").write_text(result.response, encoding="utf-8", newline="")
    omitted = {file.path: reason for file in result.produced if (reason := _why_omitted(file))}
    kept = [file for file in result.produced if file.path not in omitted]
    write_files(outputs / "files", kept)
    write_files(outputs, _skill_creator.side_by_side(kept))
    if omitted:
        write_json(outputs / "omitted.json", omitted)
    write_json(folder / "timing.json", _skill_creator.timing(result))
    if result.grading:
        write_json(folder / "grading.json", _skill_creator.grading(result))
        # skill-creator's aggregator looks only here.
        only_run.mkdir()
        for name in ("timing.json", "grading.json"):
            shutil.copyfile(folder / name, only_run / name)


def _why_omitted(file: File) -> str:
    if looks_like_credentials(file.path):
        return "it is named like a credential"
    return file.unread if file.content is None else ""


def render_benchmark(benchmark: Benchmark) -> str:
    """Each case's pass rates and blind winner, and the differences of the means."""
    delta, width = benchmark.run_summary["delta"], max(4, *(len(str(case.id)) for case in benchmark.cases))
    lines = [
        f"{benchmark.skill_name}, iteration {benchmark.iteration}",
        f"{'case':{width}}  with_skill  {benchmark.baseline:>13}  blind winner",
        *(
            f"{case.id!s:{width}}  {case.with_skill_pass_rate:10.0%}  {case.baseline_pass_rate:13.0%}  "
            f"{case.blind_comparison.winner}"
            for case in benchmark.cases
        ),
        f"Mean difference: pass rate {delta['pass_rate']:+.0%}, time {delta['time_seconds']:+.1f} s, "
        f"tokens {delta['tokens']:+.0f}",
    ]
    return plain_text("\n".join(lines))
