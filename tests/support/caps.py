"""Caps on memory and CPU time, so that a runaway command fails its test and spares the machine."""

import resource


def cap(project):
    """Every command that `project` starts from now on is capped."""
    project.limits = {resource.RLIMIT_DATA: 1_000_000_000, resource.RLIMIT_CPU: 25}
