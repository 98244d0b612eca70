"""Contained folders and bounded, isolated processes."""

from ._containers.container import Container, Mount, open_container
from ._containers.engine import ContainerFailed, Engine, Image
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
    "Container",
    "ContainerFailed",
    "Endpoint",
    "Engine",
    "Entry",
    "Image",
    "Isolation",
    "Key",
    "Mount",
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
    "open_container",
    "probe",
    "run",
    "run_blocking",
    "spawn",
]
