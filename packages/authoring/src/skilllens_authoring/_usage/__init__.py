"""What people asked their agents, and which skills answered."""

from .history import Usage
from .sources import Reading, Sources, read_usage

__all__ = ["Reading", "Sources", "Usage", "read_usage"]
