"""A benchmark as a numbered folder, and as a few lines of text."""

import re
from collections.abc import Iterable
from pathlib import Path

import msgspec
from msgspec.structs import replace

from skilllens_records import ArmResult, Benchmark, File

from ._text import plain_text
from ._trial_folder import looks_like_credentials, write_files, write_json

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
            (self.path / "feedback.json").write_bytes(given)

    def write_arm(self, case: str, arm: str, result: ArmResult) -> None:
        folder = self.path / case / arm
        (folder / "inputs").mkdir(parents=True)
        (folder / "outputs").mkdir()
        paths = {file.path for file in result.inputs}
        for file in result.inputs:
            short = file.path.removeprefix("evals/files/")
            write_files(folder / "inputs", [file if short in paths else replace(file, path=short)])
        (folder / "outputs" / "response.md").write_text(result.response, encoding="utf-8", newline="")
        omitted = {file.path: reason for file in result.produced if (reason := _why_omitted(file))}
        write_files(folder / "outputs" / "files", (f for f in result.produced if f.path not in omitted))
        if omitted:
            write_json(folder / "outputs" / "omitted.json", omitted)
        write_json(folder / "timing.json", msgspec.to_builtins(result.timing))
        if result.grading:
            write_json(folder / "grading.json", msgspec.to_builtins(result.grading))

    def write_benchmark(self, benchmark: Benchmark) -> None:
        write_json(self.path / "benchmark.json", msgspec.to_builtins(benchmark))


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
