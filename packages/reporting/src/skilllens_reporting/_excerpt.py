"""What a trial that did not pass shows, the same in the console, JUnit and Markdown."""

import json
from collections.abc import Iterator, Sequence
from textwrap import indent

from skilllens_records import Call, Hook, Outcome

from ._text import visible

_OUTPUT_CHARS = 500
_CALLS, _VALUE_CHARS = 20, 80
_HOOKS, _STREAM_CHARS = 10, 200
_SEE_ALL = "--full-output shows"


def causes(outcome: Outcome) -> list[str]:
    """Why the trial did not pass, each reason once."""
    found = [outcome.error, outcome.stop_note]
    for score in outcome.scores:
        failed = [check for check in score.checks if not check.passed]
        if score.errored:
            found.append(f"{score.evaluator}: {score.detail}")
        else:
            found += [f"{score.evaluator} {check.id}: {check.evidence}" for check in failed]
    return [visible(cause) for cause in dict.fromkeys(found) if cause]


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
