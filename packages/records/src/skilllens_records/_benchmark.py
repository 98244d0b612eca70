"""A skill set against a baseline, case by case. Field names are the keys of an iteration's files."""

from typing import Literal

from msgspec import Struct

from ._files import File

EvalId = int | float | str


class AssertionResult(Struct, frozen=True):
    text: str
    passed: bool
    evidence: str


class GradingSummary(Struct, frozen=True):
    passed: int
    failed: int
    total: int
    pass_rate: float


class Grading(Struct, frozen=True):
    """The content of `grading.json`."""

    assertion_results: tuple[AssertionResult, ...]
    summary: GradingSummary


class Timing(Struct, frozen=True):
    """The content of `timing.json`."""

    total_tokens: int
    token_measurement: Literal["reported", "estimated"]
    duration_ms: int


class ArmResult(Struct, frozen=True, kw_only=True):
    """One case in one arm."""

    eval_id: EvalId
    case_name: str
    prompts: tuple[str, ...]
    inputs: tuple[File, ...]
    response: str
    produced: tuple[File, ...]
    timing: Timing
    grading: Grading | None
    """`None` if a check could not be decided."""


class BlindComparison(Struct, frozen=True):
    winner: Literal["with_skill", "baseline", "tie"]
    evidence: str


class BenchmarkCase(Struct, frozen=True):
    id: EvalId
    with_skill_pass_rate: float
    baseline_pass_rate: float
    blind_comparison: BlindComparison


class Benchmark(Struct, frozen=True, kw_only=True):
    """The content of `benchmark.json`."""

    iteration: int
    skill_name: str
    baseline: str
    run_summary: dict[str, dict[str, dict[str, float]] | dict[str, float]]
    """For each arm, the `mean` and `stddev` of each metric; under `delta`, the difference of the means."""
    assertion_analysis: dict[str, list[dict[str, EvalId]]]
    cases: tuple[BenchmarkCase, ...]
