"""Script checks that run in a trial's container while it lives. The recording keeps how each ended."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from msgspec import structs

from skilllens_records import File, Recording, ScriptRun, Trial
from skilllens_schema import ScriptCheck, Verifier

from .._threads import in_thread
from .graders import check_command, run_check, what_was_said
from .place import Place
from .workspace import write_files

_WITH_FILES = 'cp -Rf "$TMPDIR/files/." . || exit 126\n'
# Its output is the reward. Whatever the agent left under these paths goes first, and the tests do not outlast their step.
_VERIFY = """rm -rf /tests /logs/verifier && mkdir -p /logs/verifier /logs/agent && cp -R "$TMPDIR/files" /tests || exit 126
chmod +x /tests/test.sh
(
{run}
) >"$TMPDIR/log" 2>&1 </dev/null
{{ grep -m 2 -e 'not found$' -e 'No module named' "$TMPDIR/log" | cut -c 1-200; tail -c 400 "$TMPDIR/log"; }} >&2
cat /logs/verifier/reward.json 2>/dev/null || cat /logs/verifier/reward.txt 2>/dev/null
rm -rf /tests /logs/verifier"""

# Any other missing program may be one that the agent was to make.
_LACKS_ITS_TOOL = re.compile(r"\b(pytest|uvx?): (command )?not found|No module named '?pytest\b")


class LiveChecks:
    """Those of one trial."""

    def __init__(self, trial: Trial, place: Place) -> None:
        self._trial, self._place = trial, place
        self._checks = trial.container.checks if trial.container else ()
        self._ended: dict[str, ScriptRun] = {}

    async def after_step(self, step: int) -> bool:
        """Run the verifier of this session, from 0. False if the task goes no further."""
        for check in self._checks:
            if check.verifier and check.verifier.step == step:
                reward = await self._verify(check, check.verifier)
                return reward is not None and reward >= check.verifier.min_reward
        return True

    async def finish(self, recording: Recording) -> tuple[ScriptRun, ...]:
        """Run the other checks. A step that the agent never reached has earned nothing."""
        for check in (each for each in self._checks if each.digest not in self._ended):
            self._ended[check.digest] = (
                _scored(0, "the step was not reached")
                if check.verifier
                else await self._run(check, _WITH_FILES + check.run, what_was_said(recording))
            )
        return tuple(structs.replace(run, check=digest) for digest, run in self._ended.items())

    async def _verify(self, check: ScriptCheck, verifier: Verifier) -> float | None:
        run = await self._run(check, _VERIFY.format(run=check.run), (), verifier.timeout_seconds)
        reward, said = _reward_in(run.stdout), " ".join(run.stderr.split())
        if run.exit_code is None:
            problem = f"the verifier did not end: {said}"
        elif run.denied_hosts and (reward is None or reward < 1):
            # Most install their test tools as they go, and without those give any agent 0.
            problem = f"the verifier could not reach a server; add --allow-host {run.denied_hosts[0]}"
        elif reward == 0 and (lack := _LACKS_ITS_TOOL.search(said)):
            problem = f"the verifier could not run its tests: {lack[0]}"
        elif reward is None:
            wrote = (
                f"the reward {run.stdout.strip()[:80]!r}, which is no number"
                if run.stdout.strip()
                else "no reward"
            )
            problem = f"the verifier wrote {wrote}: {said or 'it printed nothing'}"
        else:
            self._ended[check.digest] = _scored(reward, said)
            return reward
        self._ended[check.digest] = ScriptRun(exit_code=None, stderr=problem)
        return None

    async def _run(
        self, check: ScriptCheck, text: str, said: Sequence[File], seconds: float = 0
    ) -> ScriptRun:
        files = (
            File(path=f"files/{each.path}", content=each.content, mode=0o755 if each.executable else 0o644)
            for each in check.files
        )
        async with self._place.scratch() as scratch:
            (scratch / "files").mkdir()
            await in_thread(write_files, scratch, [*files, *said])
            command = check_command(self._trial, structs.replace(check, run=text), scratch)
            command = replace(command, timeout_seconds=seconds or command.timeout_seconds)
            return await run_check(self._place, command, self._place.workspace.root)


async def recorded_checks(scripts: Sequence[ScriptCheck], recording: Recording) -> list[ScriptRun]:
    """The grader of a trial that ran in a container."""
    ended = {run.check: run for run in recording.script_runs}
    unknown = ScriptRun(exit_code=None, stderr="it was not run in this trial's container")
    return [ended.get(script.digest, unknown) for script in scripts]


def _scored(reward: float, details: str) -> ScriptRun:
    return ScriptRun(exit_code=0, stdout=json.dumps({"score": reward, "details": details}))


def _reward_in(text: str) -> float | None:
    """One number, or names with numbers: that of `reward`, or else their mean."""
    try:
        if not text.lstrip().startswith("{"):
            return float(text)
        named = json.loads(text)
        return fmean([named["reward"]] if "reward" in named else named.values())
    except (ValueError, TypeError, OverflowError, RecursionError):
        return None
