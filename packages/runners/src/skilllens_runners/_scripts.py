"""Running a script on a workspace, with nothing of the user's in reach."""

import os
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from skilllens_records import File, Trial
from skilllens_sandbox import Completed, Network, Policy, installation_of, run

from ._threads import entered_in_thread, in_thread
from ._workspace import scratch_folder, write_files

_INHERITED = ("PATH", "HOME", "LANG", "LANGUAGE", "TZ")


def basic_environment() -> dict[str, str]:
    """The variables that any program needs, and that hold no secret."""
    return {name: value for name, value in os.environ.items() if name in _INHERITED or name.startswith("LC_")}


def script_network(trial: Trial) -> Network | bool:
    """Without a sandbox, a proxy would confine nothing."""
    return (trial.scripts is not None and trial.scripts.sandbox == "off") or Network(
        hosts=trial.runner.allow_hosts
    )


async def run_bundled(
    path: str,
    arguments: Sequence[str],
    bundle: Iterable[File],
    workspace: Path,
    trial: Trial,
) -> Completed:
    """Run one script from a fresh, read-only copy of the bundle."""
    rules = trial.scripts
    assert rules
    program, *options = rules.interpreter(path)
    executable = os.path.abspath(shutil.which(program) or program)
    async with entered_in_thread(scratch_folder()) as folder:
        skill, scratch = folder / "skill", folder / "tmp"
        await in_thread(write_files, skill, bundle)
        scratch.mkdir()
        policy = Policy(
            readable=(skill, *installation_of(executable), *map(Path, trial.runner.sandbox_readable)),
            writable=(workspace, scratch),
            hidden=tuple(map(Path, trial.hidden)),
            network=script_network(trial),
            env=basic_environment() | {"TMPDIR": str(scratch)},
            timeout_seconds=rules.timeout_seconds,
            max_output_bytes=rules.max_output_bytes,
            isolation=rules.sandbox,
        )
        return await run([executable, *options, str(skill / path), *arguments], policy, cwd=workspace)
