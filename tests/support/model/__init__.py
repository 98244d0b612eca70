"""A scripted model on loopback that real SDK clients and agent products can talk to."""

from ._judge import verdicts
from ._request import Request
from ._server import ScriptedModel
from ._steps import Call, Calls, Disconnect, Fail, Finish, Hang, Raw, Say

__all__ = [
    "Call",
    "Calls",
    "Disconnect",
    "Fail",
    "Finish",
    "Hang",
    "Raw",
    "Request",
    "Say",
    "ScriptedModel",
    "verdicts",
]
