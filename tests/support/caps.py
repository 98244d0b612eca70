"""Caps on memory and CPU time, so that a runaway command fails its test and spares the machine."""

import resource
from functools import partial

_CAPS = {resource.RLIMIT_DATA: 1_000_000_000, resource.RLIMIT_CPU: 25}


def cap(project):
    """Every command that `project` starts from now on is capped."""
    project.start = partial(project.start, preexec_fn=_apply)


def _apply():
    for kind, limit in _CAPS.items():
        resource.setrlimit(kind, (limit, limit))
