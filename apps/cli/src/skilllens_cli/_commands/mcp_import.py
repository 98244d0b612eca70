"""`skill-lens mcp-import`."""

from skilllens_mcp_import._internal import command

__all__ = ["command"]
