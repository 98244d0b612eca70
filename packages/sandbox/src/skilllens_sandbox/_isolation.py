"""Which sandbox works on this machine."""

import functools
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from . import _bwrap, _seatbelt
from ._cures import cure_for_bwrap
from ._policy import Policy

# Before this version, setting a sandbox up could follow a link out of it.
_PATCHED_BWRAP = (0, 12)


class Unavailable(Exception):
    """No sandbox works here. The message says why, and how to get one."""


@dataclass(frozen=True)
class Isolation:
    """The sandbox in use and what it does, or "none" and the reason."""

    backend: Literal["bwrap", "sandbox-exec", "container", "none"]
    detail: str
    cure: str = ""
    """Without a sandbox: the steps that give this system one, a line or more."""


@functools.cache
def probe() -> Isolation:
    """Run this system's sandbox once: one that is installed may still be forbidden to start."""
    if sys.platform == "darwin":
        return _try("sandbox-exec")
    isolation = _try("bwrap")
    if isolation.backend != "none":
        return isolation
    return replace(isolation, cure=cure_for_bwrap(is_installed=bool(launcher_of("bwrap"))))


def _try(backend: Literal["bwrap", "sandbox-exec"]) -> Isolation:
    if not (launcher := launcher_of(backend)):
        return Isolation("none", f"{backend} is not installed")
    try:
        shell, policy = Path("/bin/sh"), Policy()
        options = (
            _bwrap.options(policy, shell, Path("/")) if backend == "bwrap" else _seatbelt.options(policy)
        )
        trial = subprocess.run(
            [launcher, *options, str(shell), "-c", ":"],
            input="",
            capture_output=True,
            errors="replace",
            env={},
            cwd="/",
            timeout=10,
        )
    except subprocess.TimeoutExpired:
        return Isolation("none", f"{backend} did not answer in time")
    except OSError as error:
        return Isolation("none", f"{backend} cannot start: {error}")
    if trial.returncode:
        reason = trial.stderr.strip().removeprefix(f"{backend}: ") or f"exit code {trial.returncode}"
        return Isolation("none", f"{backend} cannot start: {reason}")
    if backend == "bwrap":
        return Isolation(backend, _describe_bwrap(launcher))
    return Isolation(backend, f"{backend} limits files and network to the policy")


def _describe_bwrap(launcher: str) -> str:
    answer = subprocess.run([launcher, "--version"], capture_output=True, errors="replace", env={}).stdout
    found = re.search(r"(\d+)\.(\d+)[.\d]*", answer)
    detail = f"bwrap {found[0] if found else 'of an unknown version'} limits files and network to the policy"
    if found and (int(found[1]), int(found[2])) >= _PATCHED_BWRAP:
        return detail
    return f"{detail}; use 0.12 or later, or a package that is patched for GHSA-pxhw-h44j-8pfx"


@functools.cache
def launcher_of(backend: str) -> str:
    """Remembered, so that the program that was probed is the one that runs."""
    found = shutil.which(backend)
    return os.path.abspath(found) if found else ""


def isolation_for(policy: Policy) -> Isolation:
    if policy.isolation == "off":
        return Isolation("none", "isolation is off")
    isolation = probe()
    if isolation.backend == "none":
        raise Unavailable(f"no sandbox works here: {isolation.detail}\n{isolation.cure}".strip())
    return isolation
