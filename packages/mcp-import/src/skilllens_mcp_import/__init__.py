"""Turn an MCP server's tool listing into skill-lens mock tools."""

from ._command import main
from ._library import Imported, import_tools
from ._listing import parse_listing
from ._server import list_server_tools

__all__ = ["Imported", "import_tools", "list_server_tools", "main", "parse_listing"]
