"""Contained folders and bounded, isolated processes."""

from ._installation import installation_of
from ._isolation import Isolation, Unavailable, probe
from ._network import Endpoint, Key, Network, Traffic
from ._policy import Policy
from ._process import Process
from ._run import Completed, run, run_blocking
from ._spawn import Running, spawn
from ._workspace import Entry, Quota, Refused, Workspace

__all__ = [
    "Completed",
    "Endpoint",
    "Entry",
    "Isolation",
    "Key",
    "Network",
    "Policy",
    "Process",
    "Quota",
    "Refused",
    "Running",
    "Traffic",
    "Unavailable",
    "Workspace",
    "installation_of",
    "probe",
    "run",
    "run_blocking",
    "spawn",
]
