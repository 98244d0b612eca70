"""What a trial that did not pass shows, the same in the console, JUnit and Markdown."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from textwrap import indent

from skilllens_records import Call, Check, Hook, Outcome, Report

from ._text import visible

_OUTPUT_CHARS = 500
_CLAIM_CHARS = 120
_CALLS, _VALUE_CHARS = 20, 80
_HOOKS, _STREAM_CHARS = 10, 200
_SEE_ALL = "--full-output shows"


def candidate_runs(report: Report) -> dict[tuple[str, str, str], list[Outcome]]:
    """The candidate's outcomes by skill, case and runner."""
    runs = defaultdict(list)
    for outcome in report.outcomes:
        if outcome.arm == "candidate":
            runs[outcome.skill_name, outcome.case_name, outcome.runner].append(outcome)
    return runs


def has_miss(outcome: Outcome) -> bool:
    """A trial can pass with checks that it missed, if they were optional or outweighed."""
    return outcome.status != "passed" or any(score.score < 1 and score.checks for score in outcome.scores)


def distinct_misses(runs: Sequence[Outcome], *, full: bool) -> dict[str, Outcome]:
    """A case's excerpts, each with its run: one for each way of failing, since a model never repeats its words."""
    first: dict[object, Outcome] = {}
    for run in filter(has_miss, runs):
        missed = tuple(
            (score.evaluator, check.id) for score in run.scores for check in score.checks if not check.passed
        )
        first.setdefault(run.repeat_index if full else (run.status, run.error, run.stop_note, missed), run)
    return {excerpt(run, full=full): run for run in first.values()}


def causes(outcome: Outcome) -> list[str]:
    """Why the trial did not pass, each reason once."""
    found = [outcome.error, outcome.stop_note]
    for score in outcome.scores:
        failed = [check for check in score.checks if not check.passed]
        if score.errored:
            found.append(f"{score.evaluator}: {score.detail}")
        else:
            found += [f"{score.evaluator} {check.id}{_claim(check)}: {check.evidence}" for check in failed]
    return [visible(cause) for cause in dict.fromkeys(found) if cause]


def _claim(check: Check) -> str:
    words = " ".join(check.text.split())
    words = words if len(words) <= _CLAIM_CHARS else f"{words[:_CLAIM_CHARS]}…"
    return (f" ({words})" if words else "") + ("" if check.required else " [not critical]")


def excerpt(outcome: Outcome, *, full: bool) -> str:
    """The causes, the output, the tool calls and the hooks that failed."""
    output = _cut(outcome.output, _OUTPUT_CHARS, full) if outcome.output.strip() else "(empty)"
    lines = [*causes(outcome), _labelled("output", output)]
    if outcome.tool_calls:
        lines += ["tool calls:", *_calls(outcome.tool_calls, full)]
    if hooks := [hook for hook in outcome.hooks if hook.outcome != "success"]:
        lines += ["failed hooks:", *_hooks(hooks, full)]
    return visible("\n".join(lines))


def _calls(calls: Sequence[Call], full: bool) -> Iterator[str]:
    for call in calls if full else calls[:_CALLS]:
        values = (
            f"{key}={_cut(json.dumps(value, ensure_ascii=False), _VALUE_CHARS, full)}"
            for key, value in call.arguments.items()
        )
        yield f"  {call.name}({', '.join(values)})"
    if not full and len(calls) > _CALLS:
        yield f"  … {len(calls) - _CALLS} more calls; {_SEE_ALL} them"


def _hooks(hooks: Sequence[Hook], full: bool) -> Iterator[str]:
    for hook in hooks if full else hooks[:_HOOKS]:
        code = "" if hook.exit_code is None else f", exit {hook.exit_code}"
        yield f"  {hook.name} ({hook.event}): {hook.outcome}{code}"
        for name, stream in (("stdout", hook.stdout), ("stderr", hook.stderr)):
            if stream.strip():
                yield indent(_labelled(name, _cut(stream.strip(), _STREAM_CHARS, full)), "    ")
    if not full and len(hooks) > _HOOKS:
        yield f"  … {len(hooks) - _HOOKS} more hooks; {_SEE_ALL} them"


def _labelled(label: str, text: str) -> str:
    # The bar keeps a model's lines apart from the report's own.
    return f"{label}: " + text.replace("\n", "\n  | ")


def _cut(text: str, limit: int, full: bool) -> str:
    if full or len(text) <= limit:
        return text
    return f"{text[:limit]}… ({len(text) - limit:,} more characters; {_SEE_ALL} them)"
