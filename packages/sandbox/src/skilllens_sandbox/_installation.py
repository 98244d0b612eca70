"""What a program has to read in order to start."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ._view import links_to, real


def installation_of(program: str | Path) -> tuple[Path, ...]:
    """What `Policy.readable` needs for a program and its interpreter. Empty if the program is not found.

    One that lies directly in the home, the current or the temporary folder, or in a repository's root, brings only its
    own file.
    """
    found = shutil.which(program)
    paths = _needs(Path(found).absolute(), set()) if found else ()
    return tuple(dict.fromkeys(path for path in paths if os.path.exists(path) and not _is_too_wide(path)))


def _needs(program: Path, seen: set[Path]) -> Iterator[Path]:
    if program in seen or not os.path.isfile(program):
        return
    seen.add(program)
    # The name itself, so that every link on the way to the file exists in the sandbox too.
    yield program
    for name in (*filter(os.path.isfile, links_to(program)), real(program)):
        yield from _folders(name)
        for base in _settings(name.parent.parent / "pyvenv.cfg", "home"):
            yield from _folders(Path(base, "python"))
    if interpreter := _interpreter(program):
        yield from _needs(Path(interpreter).absolute(), seen)


def _folders(program: Path) -> Iterator[Path]:
    folder, prefix = program.parent, program.parent.parent
    if modules := [parent for parent in program.parents if parent.name == "node_modules"]:
        yield modules[-1]
        return
    yield folder
    if folder.name == "shims" and os.path.isdir(prefix / "versions"):
        yield prefix
    elif folder.name in ("bin", "sbin"):
        if any(os.path.exists(prefix / marker) for marker in ("pyvenv.cfg", "conda-meta")):
            yield from (prefix, prefix / "pyvenv.cfg")
        # Not the whole of any other prefix: ~/.local and ~/.cargo also hold credentials.
        yield from (prefix / name for name in ("lib", "lib64", "libexec"))


def _interpreter(program: Path) -> str | None:
    first_line = _head(program).partition("\n")[0]
    words = first_line[2:].split() if first_line.startswith("#!") else []
    if words and Path(words[0]).name == "env":
        words = [word for word in words[1:] if not word.startswith("-") and "=" not in word]
    return shutil.which(words[0]) if words else None


def _settings(file: Path, key: str) -> list[str]:
    return re.findall(rf"^{key} *= *(.+)$", _head(file), re.MULTILINE)


def _head(file: Path) -> str:
    try:
        with file.open("rb") as opened:
            return os.fsdecode(opened.read(4096))
    except OSError:
        return ""


def _is_too_wide(path: Path) -> bool:
    private = (Path.home(), Path.cwd(), Path(tempfile.gettempdir()), Path("/tmp"))
    # pyenv and its kin are clones, and hold nothing of the user's.
    is_a_project = os.path.exists(path / ".git") and not os.path.isdir(path / "shims")
    return is_a_project or any(real(each).is_relative_to(real(path)) for each in private)
