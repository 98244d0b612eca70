"""Checks that a script decides."""

import json
import math
import re
from collections.abc import Awaitable, Callable, Sequence

from skilllens_records import Check, Recording, Score, ScriptRun
from skilllens_schema import ScriptCheck, Undecidable
from skilllens_schema._internal import clip

from .tally import tally

Grader = Callable[[Sequence[ScriptCheck], Recording], Awaitable[Sequence[ScriptRun]]]
"""Runs the scripts, in order, on one copy of the recorded workspace."""

_CANNOT_EXECUTE = 126
# Without a score, these show that the grader is broken. Any other crash may be the agent's bad output.
_BROKEN = re.compile(
    r"ModuleNotFoundError|ImportError|Cannot find (module|package)|command not found|can't open file"
)


async def score_scripts(scripts: Sequence[ScriptCheck], recording: Recording, grader: Grader | None) -> Score:
    if grader is None:
        return tally("script", (), ["script checks are off; add --allow-scripts"])
    checks, undecided = [], []
    runs = await grader(scripts, recording)
    for index, (script, run) in enumerate(zip(scripts, runs, strict=True)):
        try:
            score, evidence = _read(script, run)
            _check_whole(recording)
            if score < 1 and run.denied_hosts:
                host = run.denied_hosts[0]
                evidence += f"; its connection to {host} was denied, which --allow-host {host} would allow"
        except Undecidable as reason:
            undecided.append(f"script[{index}] could not run: {reason}")
        else:
            checks.append(
                Check(
                    f"script[{index}]",
                    score == 1,
                    evidence,
                    clip(script.run),
                    script.weight,
                    script.required,
                    score,
                )
            )
    return tally("script", checks, undecided)


def _read(script: ScriptCheck, run: ScriptRun) -> tuple[float, str]:
    if script.prints_score and run.exit_code is not None and (printed := _printed_score(run.stdout)):
        return printed
    said = clip(f"{run.stdout.strip()} {run.stderr.strip()}".strip())
    if run.exit_code is None or (run.exit_code and not 0 < run.exit_code < _CANNOT_EXECUTE):
        raise Undecidable(said or f"exit code {run.exit_code}")
    if script.prints_score and _BROKEN.search(run.stderr):
        raise Undecidable(said)
    if script.prints_score:
        return 0.0, f"it printed no JSON score: {said or 'nothing'}"
    return float(run.exit_code == 0), f"exit code {run.exit_code}{said and ': '}{said}"


def _printed_score(stdout: str) -> tuple[float, str] | None:
    try:
        printed = json.loads(stdout[stdout.find("{") : stdout.rfind("}") + 1])
    except (ValueError, RecursionError):
        return None
    if "score" not in printed:
        return None
    score = _in_range(printed["score"])
    listed = printed.get("checks") if isinstance(printed.get("checks"), list) else []
    missed = [
        f"{each.get('name')}: {each.get('message', 'failed')}"
        for each in listed
        if isinstance(each, dict) and not each.get("passed")
    ]
    evidence = "; ".join([f"score {score:g}", *map(str, filter(None, [printed.get("details")])), *missed])
    return score, clip(evidence).encode(errors="replace").decode()


def _in_range(printed: object) -> float:
    """Any other score shows a grader on another scale, or a broken one."""
    try:
        # Rounded, since parts that add up to 1 can come out a hair above it.
        score = round(float(str(printed)), 12)
    except ValueError:
        score = math.nan
    if not 0 <= score <= 1:
        raise Undecidable(f"it printed the score {clip(json.dumps(printed))}, which is no number from 0 to 1")
    return score


def _check_whole(recording: Recording) -> None:
    """A script may fail for want of a file, or pass because it could not search it."""
    if unread := [
        file
        for file in (*recording.files, *recording.repository)
        if file.kind == "file" and file.content is None
    ]:
        raise Undecidable(f"it was given the workspace without {unread[0].path}: {unread[0].unread}")
