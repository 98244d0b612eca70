"""The text of Office files and PDFs. An agent made them, so a process of its own reads each, under limits."""

import os
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import msgspec
from msgspec.structs import replace

from skilllens_records import Document, File, Recording
from skilllens_sandbox import Policy, installation_of, probe, run

from .._places.workspace import scratch_folder
from .._record import mark_secrets
from .._threads import entered_in_thread, in_thread

_SECONDS = 20
_MAX_BYTES = 50_000_000
_MAX_DOCUMENTS = 20
_MEMORY_BYTES = 2_000_000_000
_MAX_ANSWER_BYTES = 20_000_000
_READER = Path(__file__).with_name("reader.py")
_LIBRARIES = ("docx", "openpyxl", "pptx", "pypdf")


def missing_extra() -> str:
    """Why no document can be read here; empty if they can."""
    if all(map(find_spec, _LIBRARIES)):
        return ""
    return "reading documents needs the documents extra; install again from your source, as 'skilllens[documents] @ URL'"


async def with_documents(recording: Recording, is_named: Callable[[str], bool]) -> Recording:
    """Each document that a check names or that the agent wrote gets its text, unless it has it already."""
    unread = [
        file
        for file in recording.files
        if file.is_document and file.content is not None and (file.document is None or file.document.unread)
    ]
    wanted = [file for file in unread if is_named(file.path)]
    wanted += (file for file in unread if not file.untouched and not is_named(file.path))
    if not wanted:
        return recording
    too_many = Document(unread=f"only {_MAX_DOCUMENTS} documents of a trial are read")
    found = {
        file.path: await _read(file) if count < _MAX_DOCUMENTS else too_many
        for count, file in enumerate(wanted)
    }
    files = (
        replace(file, document=found[file.path]) if file.path in found else file for file in recording.files
    )
    return await in_thread(mark_secrets, replace(recording, files=tuple(files)))


async def _read(file: File) -> Document:
    if reason := missing_extra():
        return Document(unread=reason)
    if file.size > _MAX_BYTES:
        return Document(unread=f"it is past the limit of {_MAX_BYTES:,} bytes a document")
    argv = [sys.executable, "-I", str(_READER), file.path.rpartition(".")[2].lower(), *_library_folders()]
    async with entered_in_thread(scratch_folder()) as folder:
        policy = Policy(
            readable=(*installation_of(sys.executable), _READER, *map(Path, _library_folders())),
            writable=(folder,),
            timeout_seconds=_SECONDS,
            max_output_bytes=_MAX_ANSWER_BYTES,
            max_memory_bytes=_MEMORY_BYTES if sys.platform == "linux" else None,
            # The program is ours, so a machine without a sandbox still gets its text.
            isolation="off" if probe().backend == "none" else "required",
        )
        try:
            done = await run(argv, policy, cwd=folder, stdin=file.content or b"")
        except OSError as error:
            return Document(unread=f"its reader cannot be started: {error}")
    if done.timed_out:
        return Document(unread=f"reading it ran past the limit of {_SECONDS} s")
    try:
        return msgspec.json.decode(done.stdout, type=Document)
    except msgspec.DecodeError:
        return Document(unread=f"its reader broke: {done.stderr.decode(errors='replace').strip()[-200:]}")


def _library_folders() -> list[str]:
    """They may be outside the interpreter's own, as in a user's site or under `uv run --with`."""
    origins = (spec.origin for spec in map(find_spec, _LIBRARIES) if spec and spec.origin)
    return sorted({os.fspath(Path(origin).parents[1]) for origin in origins})
