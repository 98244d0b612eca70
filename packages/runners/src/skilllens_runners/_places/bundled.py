"""Running a script on a workspace, with nothing of the user's in reach."""

import os
import shutil
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from skilllens_records import File, ScriptRules, Trial
from skilllens_sandbox import Completed, Network

from .._threads import in_thread
from .place import Command, Place
from .workspace import write_files

_PROGRAMS = ("bash", "git", "python3", "python", "node", "jq", sys.executable)
_INHERITED = ("PATH", "HOME", "LANG", "LANGUAGE", "TZ")


def basic_environment() -> dict[str, str]:
    """The variables that any program needs, and that hold no secret."""
    return {name: value for name, value in os.environ.items() if name in _INHERITED or name.startswith("LC_")}


def script_command(trial: Trial, argv: Sequence[str], scratch: Path) -> Command:
    """A command under the run's rules for scripts. Its temporary files go to `scratch`."""
    rules = trial.scripts or ScriptRules(interpreters={}, sandbox="off" if trial.unconfined else "auto")
    return Command(
        argv=argv,
        programs=argv[:1],
        writable=(scratch,),
        env=basic_environment() | {"TMPDIR": str(scratch)},
        # Without a sandbox, a proxy would confine nothing.
        network=rules.sandbox == "off" or Network(hosts=trial.runner.allow_hosts),
        isolation=rules.sandbox,
        timeout_seconds=rules.timeout_seconds,
        max_output_bytes=rules.max_output_bytes,
    )


def bash_command(trial: Trial, text: str, scratch: Path, **variables: str) -> Command:
    """As `script_command`, for a line of bash, which may start the usual interpreters."""
    command = script_command(trial, ["bash", "-c", text], scratch)
    first_word = (word for word in text.split()[:1] if word.isalnum())
    return replace(command, programs=(*_PROGRAMS, *first_word), env={**command.env, **variables})


async def run_bundled(
    path: str, arguments: Sequence[str], bundle: Iterable[File], place: Place, trial: Trial
) -> Completed:
    """Run one script from a fresh, read-only copy of the bundle."""
    assert trial.scripts
    async with place.scratch() as folder:
        skill, scratch = folder / "skill", folder / "tmp"
        await in_thread(write_files, skill, bundle)
        scratch.mkdir()
        program, *options = trial.scripts.interpreter(path)
        argv = [os.path.abspath(shutil.which(program) or program), *options, str(skill / path), *arguments]
        return await place.run(replace(script_command(trial, argv, scratch), readable=(skill,)))
