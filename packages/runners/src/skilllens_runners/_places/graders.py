"""Running script checks on a copy of a recorded workspace, after the agent is gone."""

import json
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from skilllens_records import File, Recording, ScriptRun, Trial
from skilllens_schema import ScriptCheck

from .._threads import in_thread
from .bundled import bash_command
from .place import Command, Place
from .sandboxed_folder import open_place
from .traffic import as_allowed
from .workspace import write_files

TIMEOUT_SECONDS = 120
_MAX_OUTPUT_BYTES = 1_000_000
_REPLY, _TRANSCRIPT = "reply.txt", "transcript.json"
# The agent could write `.git/config`, and these two would start its programs inside a check's `git status`.
_INERT_GIT = {"GIT_CONFIG_PARAMETERS": "'core.fsmonitor=false' 'core.hooksPath=/dev/null'"}
_NAMES_ABSOLUTE_PATHS = re.compile(r"(^|/)\.git(/config|/worktrees/[^/]+/gitdir)?$")


async def run_checks(trial: Trial, scripts: Sequence[ScriptCheck], recording: Recording) -> list[ScriptRun]:
    """The trial gives the sandbox's settings. A script that cannot run is a result, never an exception."""
    async with open_place(structs.replace(trial, workspace=())) as place, place.scratch() as scratch:
        root = place.workspace.root
        work = root / scripts[0].folder
        try:
            work.mkdir(exist_ok=True)
            if scripts[0].folder and trial.skill:
                await in_thread(write_files, root, trial.skill.files)
            await in_thread(_lay_out, work, scripts, recording)
            await in_thread(write_files, scratch, what_was_said(recording))
        except OSError as error:
            return [
                ScriptRun(exit_code=None, stderr=f"the workspace cannot be copied: {error.strerror}")
            ] * len(scripts)
        return [await run_check(place, check_command(trial, script, scratch), work) for script in scripts]


def check_command(trial: Trial, script: ScriptCheck, scratch: Path) -> Command:
    said = {"SKILL_LENS_REPLY": str(scratch / _REPLY), "SKILL_LENS_TRANSCRIPT": str(scratch / _TRANSCRIPT)}
    return replace(
        bash_command(trial, script.run, scratch, **said, **_INERT_GIT),
        folder=script.folder,
        timeout_seconds=TIMEOUT_SECONDS,
        max_output_bytes=_MAX_OUTPUT_BYTES,
    )


def what_was_said(recording: Recording) -> list[File]:
    transcript = json.dumps(recording.transcript(), ensure_ascii=False)
    texts = {_REPLY: recording.whole_reply, _TRANSCRIPT: transcript}
    return [File(path=name, content=text.encode(errors="replace")) for name, text in texts.items()]


def _lay_out(work: Path, scripts: Sequence[ScriptCheck], recording: Recording) -> None:
    """The graders win over the agent's files of the same name, and links come last so that none is written through."""
    graders = {file.path: file for script in scripts for file in script.files}
    left = (*recording.files, *recording.repository)
    produced = {file.path: file for file in left if file.content is not None and file.path not in graders}
    write_files(work, (_moved(file, recording.repository_root, work) for file in produced.values()))
    write_files(
        work,
        (
            File(path=f.path, content=f.content, mode=0o755 if f.executable else 0o644)
            for f in graders.values()
        ),
    )
    for names in {script.output_files for script in scripts}:
        result = next(
            (produced[name].content for name in names if name in produced), recording.whole_reply.encode()
        )
        write_files(work, (File(path=name, content=result) for name in names))
    # Git knows a repository by these folders, and a recording lists no empty one.
    for head in (work / path for path in produced if path.endswith(".git/HEAD")):
        for name in ("objects", "refs"):
            head.with_name(name).mkdir(exist_ok=True)
    _link(work, (file for file in left if file.kind == "link"))


def _moved(file: File, old_root: str, work: Path) -> File:
    if not (old_root and file.content and _NAMES_ABSOLUTE_PATHS.search(file.path)):
        return file
    return structs.replace(file, content=file.content.replace(os.fsencode(old_root), os.fsencode(work)))


def _link(work: Path, links: Iterable[File]) -> None:
    for link in links:
        with suppress(OSError):
            if Path(os.path.realpath((work / link.path).parent)).is_relative_to(work.resolve()):
                (work / link.path).parent.mkdir(parents=True, exist_ok=True)
                (work / link.path).symlink_to(link.target)


async def run_check(place: Place, command: Command, work: Path) -> ScriptRun:
    try:
        done = await place.run(command)
    except (OSError, ValueError) as error:
        return ScriptRun(exit_code=None, stderr=str(error))
    if done.timed_out:
        return ScriptRun(exit_code=None, stderr=f"stopped after {command.timeout_seconds:g} s")
    stdout, stderr = (
        stream.decode(errors="replace").replace(str(work), ".") for stream in (done.stdout, done.stderr)
    )
    denied = tuple(map(as_allowed, done.traffic.denied))
    return ScriptRun(exit_code=done.exit_code, stdout=stdout, stderr=stderr, denied_hosts=denied)
