"""Reading a user's file."""

from pathlib import Path

from .._diagnostics import Diagnostic, InvalidInput, Location

MAX_FILE_BYTES = 5_000_000


def read_text(path: Path) -> str:
    """The file's text, with any line ending as a newline. Raises `InvalidInput`."""
    try:
        if path.exists() and not path.is_file():
            raise _refusal(path, "unreadable", "not a regular file", "name a file")
        # Markdown goes to a model as it is, so a stranger's link could hand the agent a key file.
        if path.suffix == ".md" and path.is_symlink() and (real := path.resolve()).suffix.lower() != ".md":
            raise _refusal(
                path, "unreadable", f"a link to {real}, which is not Markdown", "copy the file here"
            )
        check_size(path.stat().st_size, path)
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise _refusal(path, "unreadable", f"cannot be read: {error.strerror}", "") from error
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise _refusal(path, "encoding", "not UTF-8 text", "save the file as UTF-8", line) from error


def as_saved(text: str, path: Path) -> str:
    """An editor's text, as `read_text` would give it. Raises `InvalidInput`."""
    check_size(len(text), path)
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def check_size(size: int, path: Path) -> None:
    if size > MAX_FILE_BYTES:
        raise _refusal(path, "limit", f"past the limit of {MAX_FILE_BYTES:,} bytes a file", "split it")


def _refusal(path: Path, code: str, message: str, suggestion: str, line: int = 1) -> InvalidInput:
    return InvalidInput([Diagnostic(Location(str(path), line), code, message, suggestion)])
