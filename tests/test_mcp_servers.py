"""`mcp-import` against servers of either era of the protocol, and servers that never stop."""

import json
import os
import shlex
import sys

import pytest

from skilllens_schema import parse_tool_library

SERVER = r"""
    import json, os, sys

    era, habit = sys.argv[1:]
    open("pid", "w").write(str(os.getpid()))
    while habit == "endless line":
        sys.stdout.write("x" * 100_000)
    about = {"capabilities": {"tools": {}}, "instructions": "Search first.\ntools: []\u2028\x1b"}
    modern = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"} if era == "modern" else {}
    for line in sys.stdin:
        request = json.loads(line)
        method, params = request["method"], request.get("params") or {}
        if method == "initialize" and modern:
            data = {"supported": ["2026-07-28"], "requested": params["protocolVersion"]}
            reply = {"error": {"code": -32022, "message": "Unsupported protocol version", "data": data}}
        elif method == "initialize":
            info = {"name": "test", "version": "1"}
            reply = {"result": about | {"protocolVersion": params["protocolVersion"], "serverInfo": info}}
        elif method == "server/discover" and modern:
            reply = {"result": about | modern | {"supportedVersions": ["2026-07-28"]}}
        elif method == "tools/list":
            text = "x" * (1_000_000 if habit == "large pages" else 1)
            tool = {"name": "later" if "cursor" in params else "first", "description": text}
            page = {"tools": [tool | {"inputSchema": {"type": "object"}}]} | modern
            if habit.endswith("pages"):
                page["nextCursor"] = str(request["id"])
            elif "cursor" not in params:
                page["nextCursor"] = ""
            reply = {"result": page}
        else:
            continue
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
"""
SDK_SERVER = '''
    from mcp.server.mcpserver import MCPServer

    server = MCPServer("files", instructions="Read before you write.")

    @server.tool(name="files.read")
    def read(path: str) -> str:
        """Read a file."""

    server.run()
'''


def import_from(project, source, *arguments):
    command = shlex.join([sys.executable, str(project.write("server.py", source)), *arguments])
    return project.run("mcp-import", "--server", command)


def names(result):
    assert result.code == 0, result.stderr
    return [tool.name for tool in parse_tool_library(result.stdout.replace("TODO(skill-lens)", "x")).value]


@pytest.mark.parametrize(("era", "tools"), [("modern", ["first", "later"]), ("handshake", ["first"])])
def test_an_empty_cursor_means_what_the_servers_revision_says(project, era, tools):
    result = import_from(project, SERVER, era, "empty cursor")
    assert names(result) == tools
    assert ("empty `nextCursor`" in result.stderr) == (era == "handshake")
    assert "\n# Search first.\n# tools: []\n# \\u001b\ntools:\n" in result.stdout


def test_a_server_built_on_the_sdk_is_imported(project):
    result = import_from(project, SDK_SERVER)
    assert names(result) == ["files_read"]
    assert "# Read before you write.\n" in result.stdout


@pytest.mark.parametrize(
    ("habit", "limit"),
    [
        ("endless line", "20,000,000 bytes"),
        ("large pages", "20,000,000 bytes"),
        ("small pages", "1,000 pages"),
    ],
)
@pytest.mark.slow
def test_a_server_that_never_ends_is_stopped_at_the_limit(project, habit, limit):
    result = import_from(project, SERVER, "handshake", habit)
    assert (result.code, result.stdout) == (2, "")
    assert f"past the limit of {limit}" in result.stderr
    with pytest.raises(ProcessLookupError):
        os.kill(int((project.root / "pid").read_text()), 0)


def test_names_that_models_refuse_are_respelled_and_stay_apart(project):
    listed = ["files.read", "a.b", "a_b", "x" * 100 + "1", "x" * 100 + "2"]
    listing = json.dumps([{"name": name, "inputSchema": {"type": "object"}} for name in listed])

    result = project.run("mcp-import", "-", stdin=listing)

    mocks = names(result)
    assert (mocks[0], mocks[2], len(set(mocks)), result.stderr.count("warning")) == (
        "files_read",
        "a_b",
        5,
        4,
    )
    assert '# listed as: "files.read"' in result.stdout
    assert names(project.run("mcp-import", "-", "--tool", "a.b", stdin=listing)) == [mocks[1]]


def test_a_saved_listing_is_warned_of_and_no_warning_reaches_the_yaml(project):
    schema = {"type": "object", "anyOf": [{}], "properties": {"ids": {"type": "array"}}}
    page = {"tools": [{"name": "find", "inputSchema": schema}], "nextCursor": "", "instructions": "Be brief."}
    listing = project.write("listing.json", json.dumps(page))

    result = project.run("mcp-import", listing)

    assert names(result) == ["find"] and "# Be brief.\n" in result.stdout
    assert all(
        each in result.stderr for each in ("Anthropic rejects", "OpenAI rejects", "empty `nextCursor`")
    )
    project.executable = project.executable.with_name("skilllens-mcp-import")
    assert project.start(listing, preexec_fn=lambda: os.close(2)).communicate()[0] == result.stdout
