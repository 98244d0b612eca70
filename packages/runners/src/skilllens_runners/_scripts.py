"""Running a script on a workspace, with nothing of the user's in reach."""

import os
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from skilllens_records import File, ScriptRules
from skilllens_sandbox import Completed, Policy, installation_of, run

from ._threads import entered_in_thread, in_thread
from ._workspace import scratch_folder, write_files

_INHERITED = ("PATH", "HOME", "LANG", "LANGUAGE", "TZ")


def basic_environment() -> dict[str, str]:
    """The variables that any program needs, and that hold no secret."""
    return {name: value for name, value in os.environ.items() if name in _INHERITED or name.startswith("LC_")}


async def run_bundled(
    path: str,
    arguments: Sequence[str],
    bundle: Iterable[File],
    workspace: Path,
    rules: ScriptRules,
    hidden: Sequence[str],
    readable: Sequence[str] = (),
) -> Completed:
    """Run one script from a fresh, read-only copy of the bundle."""
    program, *options = rules.interpreter(path)
    executable = os.path.abspath(shutil.which(program) or program)
    async with entered_in_thread(scratch_folder()) as folder:
        skill, scratch = folder / "skill", folder / "tmp"
        await in_thread(write_files, skill, bundle)
        scratch.mkdir()
        policy = Policy(
            readable=(skill, *installation_of(executable), *map(Path, readable)),
            writable=(workspace, scratch),
            hidden=tuple(map(Path, hidden)),
            env=basic_environment() | {"TMPDIR": str(scratch)},
            timeout_seconds=rules.timeout_seconds,
            max_output_bytes=rules.max_output_bytes,
            isolation=rules.sandbox,
        )
        return await run([executable, *options, str(skill / path), *arguments], policy, cwd=workspace)
