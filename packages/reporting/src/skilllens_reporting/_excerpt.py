"""What a trial that did not pass shows, the same in the console, JUnit and Markdown."""

import json
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from textwrap import indent

from skilllens_records import Call, CaseResult, Check, Hook, Outcome, Report

from ._text import counted, one_line, visible

_OUTPUT_CHARS = 500
_CLAIM_CHARS = 120
_CALLS, _VALUE_CHARS = 20, 80
_HOOKS, _STREAM_CHARS = 10, 200
_HOSTS = 10
_SEE_ALL = "--full-output shows"

Rerun = Callable[[str, str, str], str]
"""Gives the command that reruns a skill's case on a runner."""


def whereabouts(case: CaseResult, rerun: Rerun | None = None) -> list[str]:
    """Where the case is written, and how to run it again."""
    command = rerun and rerun(case.skill_name, case.case_name, case.runner)
    lines = {"at": case.place, "rerun": command}
    return [one_line(f"{label}: {text}") for label, text in lines.items() if text]


def candidate_runs(report: Report) -> dict[tuple[str, str, str], list[Outcome]]:
    """The candidate's outcomes by skill, case and runner."""
    runs = defaultdict(list)
    for outcome in report.outcomes:
        if outcome.arm == "candidate":
            runs[outcome.skill_name, outcome.case_name, outcome.runner].append(outcome)
    return runs


def has_miss(outcome: Outcome) -> bool:
    """A trial can pass with checks that it missed, if they were optional or outweighed."""
    fell_short = any(score.score < 1 and score.checks for score in outcome.scores)
    return outcome.status in ("failed", "errored") or fell_short


def distinct_misses(runs: Sequence[Outcome], *, full: bool) -> dict[str, Outcome]:
    """A case's excerpts, each with its run: one for each way of failing, since a model never repeats its words."""
    first: dict[object, Outcome] = {}
    for run in filter(has_miss, runs):
        checks = tuple((evaluator, check.id) for evaluator, check in missed(run))
        first.setdefault(run.repeat_index if full else (run.status, run.error, run.stop_note, checks), run)
    return {excerpt(run, full=full): run for run in first.values()}


def causes(outcome: Outcome) -> list[str]:
    """Why the trial did not pass, each reason once. What decided it comes first."""
    found = [outcome.error, outcome.stop_note]
    found += [f"{score.evaluator}: {score.detail}" for score in outcome.scores if score.errored]
    found += [
        f"{evaluator} {check.id}{_claim(check)}: {check.evidence}" for evaluator, check in missed(outcome)
    ]
    return [visible(cause) for cause in dict.fromkeys(found) if cause]


def missed(outcome: Outcome) -> list[tuple[str, Check]]:
    """Each check that did not hold, after its evaluator: the critical ones first, then the weightier."""
    found = [(s.evaluator, check) for s in outcome.scores for check in s.checks if not check.passed]
    return sorted(found, key=lambda pair: (not pair[1].required, -pair[1].weight))


def _claim(check: Check) -> str:
    words = " ".join(check.text.split())
    words = words if len(words) <= _CLAIM_CHARS else f"{words[:_CLAIM_CHARS]}…"
    return (f" (not met: {words})" if words else "") + ("" if check.required else " [not critical]")


def excerpt(outcome: Outcome, *, full: bool) -> str:
    """The causes, the output, the tool calls and the hooks that failed."""
    output = _both_ends(outcome.output, full) if outcome.output.strip() else "(empty)"
    lines = [*causes(outcome), *denials(outcome), _labelled("output", output)]
    if outcome.tool_calls:
        lines += ["tool calls:", *_calls(outcome.tool_calls, full)]
    if hooks := [hook for hook in outcome.hooks if hook.outcome != "success"]:
        lines += ["failed hooks:", *_hooks(hooks, full)]
    return visible("\n".join(lines))


def denials(outcome: Outcome) -> Iterator[str]:
    """The connections that the sandbox denied, each with the flag that would allow it."""
    for host in outcome.denied_hosts[:_HOSTS]:
        yield f"a connection to {host} was denied; --allow-host {shlex.quote(host)} would allow it"
    if (more := len(outcome.denied_hosts) - _HOSTS) > 0:
        yield f"… and to {more} more hosts, which the JSON report lists"


def _calls(calls: Sequence[Call], full: bool) -> Iterator[str]:
    for call in calls if full else calls[:_CALLS]:
        values = (
            f"{key}={_cut(json.dumps(value, ensure_ascii=False), _VALUE_CHARS, full)}"
            for key, value in call.arguments.items()
        )
        failure = f" failed: {_cut(' '.join(call.error.split()), _STREAM_CHARS, full)}" if call.error else ""
        yield f"  {call.name}({', '.join(values)}){failure}"
    if not full and len(calls) > _CALLS:
        yield f"  … {counted(len(calls) - _CALLS, 'more call')}; {_SEE_ALL} them"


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


def _both_ends(reply: str, full: bool) -> str:
    """The answer is usually at the end."""
    if full or len(reply) <= _OUTPUT_CHARS:
        return reply
    half = _OUTPUT_CHARS // 2
    return f"{reply[:half]}… ({len(reply) - 2 * half:,} more characters; {_SEE_ALL} them) …{reply[-half:]}"


def _cut(text: str, limit: int, full: bool) -> str:
    if full or len(text) <= limit:
        return text
    return f"{text[:limit]}… ({len(text) - limit:,} more characters; {_SEE_ALL} them)"
