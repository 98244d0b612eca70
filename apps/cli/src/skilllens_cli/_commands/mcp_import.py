"""`skill-lens mcp-import`."""

from skilllens_mcp_import import command

__all__ = ["command"]
