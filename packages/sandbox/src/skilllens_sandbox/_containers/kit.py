"""A small copy of this Python, with its C library, that runs in any image."""

import atexit
import functools
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from contextlib import ExitStack
from pathlib import Path

from .._workspace import Workspace
from .engine import ContainerFailed

KIT = "/.sandbox/kit"
PYTHON = (f"{KIT}/c/loader", "--library-path", f"{KIT}/c", f"{KIT}/bin/python", "-I", "-S")
"""Runs a script inside a container. Of the standard library it has json, os, socket and threading."""

_LIST_MODULES = """
import encodings.ascii, encodings.idna, json, os, socket, sys, threading, warnings
for module in list(sys.modules.values()):
    print(getattr(module, "__file__", ""), getattr(module, "__cached__", None) or "", sep="\\n")
"""
_LIBRARY = re.compile(r"^\s*(?:(\S+) => )?(/.*) \(0x", re.MULTILINE)
_SCRIPTS = (Path(__file__).with_name("resident.py"), Path(__file__).parents[1] / "_gateway" / "inside.py")


@functools.cache
def kit() -> Path:
    """Its folder on this machine, which lasts as long as this process. Raises `ContainerFailed`."""
    if sys.platform != "linux":
        raise ContainerFailed("containers need a Linux host")
    stack = ExitStack()
    atexit.register(stack.close)
    folder = stack.enter_context(Workspace.temporary(prefix="container-")).root
    try:
        _fill(folder)
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        raise ContainerFailed(f"this Python cannot be lent to a container: {error}") from error
    return folder


def _fill(folder: Path) -> None:
    python, standard = os.path.realpath(sys.executable), Path(os.path.realpath(sysconfig.get_path("stdlib")))
    listed = _output(python, "-I", "-S", "-c", _LIST_MODULES).splitlines()
    modules = [Path(os.path.realpath(each)) for each in listed if os.path.isfile(each)]
    home = folder / sys.platlibdir / standard.name
    (home / "lib-dynload").mkdir(parents=True)
    copies = {folder / "bin" / "python": Path(python)}
    copies |= {home / each.relative_to(standard): each for each in modules}
    copies |= {folder / each.name: each for each in _SCRIPTS}
    compiled = (str(each) for each in modules if each.suffix == ".so")
    for name, path in _LIBRARY.findall(_output("ldd", python, *compiled)):
        is_loader = Path(path).name.startswith("ld")
        copies[folder / "c" / ("loader" if is_loader else Path(name or path).name)] = Path(path)
    for target, source in copies.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(source, target)


def _output(*argv: str) -> str:
    return subprocess.run(argv, capture_output=True, text=True, check=True).stdout
