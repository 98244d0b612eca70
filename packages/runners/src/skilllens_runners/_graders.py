"""Running script checks on a copy of a recorded workspace, after the agent is gone."""

import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from skilllens_records import File, Recording, ScriptRun, Trial
from skilllens_sandbox import Policy, installation_of, run
from skilllens_schema import ScriptCheck

from ._network import as_allowed
from ._scripts import basic_environment, script_network
from ._threads import entered_in_thread, in_thread
from ._workspace import scratch_folder, write_files

TIMEOUT_SECONDS = 120
_PROGRAMS = ("bash", "python3", "python", "node", "jq", sys.executable)


async def run_checks(trial: Trial, scripts: Sequence[ScriptCheck], recording: Recording) -> list[ScriptRun]:
    """The trial gives the sandbox's settings. A script that cannot run is a result, never an exception."""
    async with entered_in_thread(scratch_folder()) as folder:
        root, scratch = folder / "work", folder / "tmp"
        work = root / scripts[0].folder
        try:
            scratch.mkdir()
            work.mkdir(parents=True)
            if scripts[0].folder and trial.skill:
                await in_thread(write_files, root, trial.skill.files)
            await in_thread(_lay_out, work, scripts, recording)
        except OSError as error:
            return [
                ScriptRun(exit_code=None, stderr=f"the workspace cannot be copied: {error.strerror}")
            ] * len(scripts)
        programs = {
            *_PROGRAMS,
            *(word for script in scripts for word in script.run.split()[:1] if word.isalnum()),
        }
        installations = [path for program in programs for path in installation_of(program)]
        policy = Policy(
            readable=(*installations, *map(Path, trial.runner.sandbox_readable)),
            writable=(folder,),
            hidden=tuple(map(Path, trial.hidden)),
            network=script_network(trial),
            env=basic_environment() | {"TMPDIR": str(scratch)},
            timeout_seconds=TIMEOUT_SECONDS,
            isolation=trial.scripts.sandbox if trial.scripts else "required",
        )
        return [await _run(script, policy, work) for script in scripts]


def _lay_out(work: Path, scripts: Sequence[ScriptCheck], recording: Recording) -> None:
    """The graders win over the agent's files of the same name, and links come last so that none is written through."""
    graders = {file.path: file for script in scripts for file in script.files}
    produced = {
        file.path: file for file in recording.files if file.content is not None and file.path not in graders
    }
    write_files(work, produced.values())
    write_files(
        work,
        (
            File(path=f.path, content=f.content, mode=0o755 if f.executable else 0o644)
            for f in graders.values()
        ),
    )
    for names in {script.output_files for script in scripts}:
        result = next(
            (produced[name].content for name in names if name in produced), recording.output.encode()
        )
        write_files(work, (File(path=name, content=result) for name in names))
    _link(work, (file for file in recording.files if file.kind == "link"))


def _link(work: Path, links: Iterable[File]) -> None:
    for link in links:
        with suppress(OSError):
            if Path(os.path.realpath((work / link.path).parent)).is_relative_to(work.resolve()):
                (work / link.path).parent.mkdir(parents=True, exist_ok=True)
                (work / link.path).symlink_to(link.target)


async def _run(script: ScriptCheck, policy: Policy, work: Path) -> ScriptRun:
    try:
        done = await run(["bash", "-c", script.run], policy, cwd=work)
    except (OSError, ValueError) as error:
        return ScriptRun(exit_code=None, stderr=str(error))
    if done.timed_out:
        return ScriptRun(exit_code=None, stderr=f"stopped after {TIMEOUT_SECONDS} s")
    stdout, stderr = (
        stream.decode(errors="replace").replace(str(work), ".") for stream in (done.stdout, done.stderr)
    )
    denied = tuple(map(as_allowed, done.traffic.denied))
    return ScriptRun(exit_code=done.exit_code, stdout=stdout, stderr=stderr, denied_hosts=denied)
