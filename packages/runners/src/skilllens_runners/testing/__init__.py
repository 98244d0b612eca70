"""The checks that every runner must pass. They need no test framework: a failure is an `AssertionError`."""

from ._checks import check_runner, checks_for
from ._script import CallMock, Hang, LoadSkill, Model, RejectKey, Reply, RunCommand, Step, WriteFile

__all__ = [
    "CallMock",
    "Hang",
    "LoadSkill",
    "Model",
    "RejectKey",
    "Reply",
    "RunCommand",
    "Step",
    "WriteFile",
    "check_runner",
    "checks_for",
]
