"""The figures of a benchmark."""

import math
from collections.abc import Iterator, Sequence
from statistics import fmean, pstdev
from typing import NamedTuple

from skilllens_records import (
    ArmResult,
    AssertionResult,
    Benchmark,
    BenchmarkCase,
    BlindComparison,
    EvalId,
    Grading,
    GradingSummary,
    Outcome,
    Recording,
    Timing,
    Trial,
)
from skilllens_schema import Case

_CHARS_A_TOKEN = 4


class Pair(NamedTuple):
    """A case whose arms are both graded."""

    with_skill: ArmResult
    baseline: ArmResult
    comparison: BlindComparison


def arm_result(
    id: EvalId, case: Case, trial: Trial, recording: Recording, outcome: Outcome | None
) -> ArmResult:
    """What one trial was given, what it made and, if all was decided, how it did."""
    decided = outcome and outcome.status != "errored"
    return ArmResult(
        eval_id=id,
        case_name=case.name,
        prompts=trial.prompts,
        inputs=trial.workspace or (),
        response=recording.output,
        produced=recording.produced,
        timing=_timing(trial, recording),
        grading=_grade(case, outcome) if outcome and decided else None,
    )


def _timing(trial: Trial, recording: Recording) -> Timing:
    if recording.usage.tokens is not None:
        return Timing(recording.usage.tokens, "reported", recording.latency_ms)
    texts = (trial.skill.body if trial.skill else "", *trial.prompts, recording.output)
    return Timing(math.ceil(sum(map(len, texts)) / _CHARS_A_TOKEN), "estimated", recording.latency_ms)


def _grade(case: Case, outcome: Outcome) -> Grading:
    results = tuple(_results(case, outcome))
    passed, total = sum(each.passed for each in results), len(results)
    return Grading(results, GradingSummary(passed, total - passed, total, passed / total if total else 0.0))


def _results(case: Case, outcome: Outcome) -> Iterator[AssertionResult]:
    if outcome.stop_note:
        # A stopped agent is not judged. Leaving its rubrics out would raise its rate.
        criteria = (each for rubric in case.rubrics for each in rubric.criteria)
        yield from (AssertionResult(each.text, False, outcome.stop_note) for each in criteria)
    for score in sorted(outcome.scores, key=lambda score: score.evaluator != "judge"):
        names = [check.id for check in score.checks]
        if score is outcome.scores[0] and len(names) == len(case.assertions) and not case.turns:
            names = [f"{each.kind}: {each.value}" if each.value else each.kind for each in case.assertions]
        for name, check in zip(names, score.checks, strict=True):
            yield AssertionResult(check.text or name, check.passed, check.evidence)


def build_benchmark(iteration: int, skill_name: str, baseline: str, pairs: Sequence[Pair]) -> Benchmark:
    """`baseline` is the name of the other arm."""
    ours, theirs = _spread([each.with_skill for each in pairs]), _spread([each.baseline for each in pairs])
    delta = {metric: ours[metric]["mean"] - theirs[metric]["mean"] for metric in ours}
    return Benchmark(
        iteration=iteration,
        skill_name=skill_name,
        baseline=baseline,
        run_summary={"with_skill": ours, baseline: theirs, "delta": delta},
        assertion_analysis={
            "always_pass_both_arms": _alike(pairs, passed=True),
            "always_fail_both_arms": _alike(pairs, passed=False),
        },
        cases=tuple(
            BenchmarkCase(
                each.with_skill.eval_id, _rate(each.with_skill), _rate(each.baseline), each.comparison
            )
            for each in pairs
        ),
    )


def _grading(arm: ArmResult) -> Grading:
    assert arm.grading
    return arm.grading


def _rate(arm: ArmResult) -> float:
    return _grading(arm).summary.pass_rate


def _spread(arms: Sequence[ArmResult]) -> dict[str, dict[str, float]]:
    metrics: dict[str, list[float]] = {
        "pass_rate": [_rate(arm) for arm in arms],
        "time_seconds": [arm.timing.duration_ms / 1000 for arm in arms],
        "tokens": [arm.timing.total_tokens for arm in arms],
    }
    return {name: {"mean": fmean(values), "stddev": pstdev(values)} for name, values in metrics.items()}


def _alike(pairs: Sequence[Pair], *, passed: bool) -> list[dict[str, EvalId]]:
    found: list[dict[str, EvalId]] = []
    for pair in pairs:
        results = [_grading(arm).assertion_results for arm in (pair.with_skill, pair.baseline)]
        for text in dict.fromkeys(each.text for each in results[0]):
            if all({each.passed for each in arm if each.text == text} == {passed} for arm in results):
                found.append({"eval_id": pair.with_skill.eval_id, "assertion": text})
    return found
