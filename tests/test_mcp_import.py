import json
import shlex
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skilllens_mcp_import import import_tools, parse_listing
from skilllens_schema import UserError, parse_tool_library

TODO = "TODO(skill-lens)"
SERVER = """
    import json, sys

    print("starting up", flush=True)
    for line in sys.stdin:
        request = json.loads(line)
        params = request.get("params") or {}
        if request["method"] == "initialize":
            info = {"name": "test", "version": "1"}
            result = {"protocolVersion": params["protocolVersion"], "capabilities": {}, "serverInfo": info}
        elif request["method"] != "tools/list":
            continue
        elif "cursor" in params and "loop" not in sys.argv:
            result = {"tools": [{"name": "second", "inputSchema": {}}]}
        else:
            schema = {"required": [], "title": "T", "type": "object"}
            result = {"tools": [{"name": "first", "inputSchema": schema}], "nextCursor": "2"}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


def tool(name="ping", **fields):
    return {"name": name, "description": "Café", "inputSchema": {"type": "object"}} | fields


def filled_in(text):
    loaded = parse_tool_library(text.replace(TODO, "some"))
    assert loaded.value is not None, loaded.diagnostics
    return loaded.value


def python(*arguments):
    return shlex.join([sys.executable, *map(str, arguments)])


TRICKY = [
    "yes",
    "1e3",
    "1e+3",
    "1.10",
    "null",
    "<<",
    "#",
    ": ",
    "\n",
    " ",
    "\x85",
    "\u2028",
    "é",
    "\r",
    "---",
]
texts = st.lists(st.sampled_from(TRICKY) | st.text(max_size=4), max_size=4).map("".join)
numbers = st.integers() | st.floats(allow_nan=False, allow_infinity=False)
values = st.recursive(
    st.none() | st.booleans() | numbers | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=6,
)


@given(st.sampled_from(["a-b", "yes", "1e3", "007", "null", "-"]), texts.filter(str.strip), values, values)
def test_a_tool_loads_back_as_it_was_listed(name, description, default, output):
    schema = {"title": description, "type": "object", "default": default}
    listing = [tool(name, description=description, inputSchema=schema, outputSchema=output)]
    (mock,) = filled_in(import_tools(parse_listing(json.dumps(listing))).yaml)
    assert (mock.name, mock.description) == (name, description)
    assert json.dumps(mock.input_schema) == json.dumps(schema)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_shape_of_listing_gives_the_same_tools(encoding):
    dumped = {"name": "ping", "description": "Café", "input_schema": {"type": "object"}}
    for shape in [{"id": 1, "result": {"tools": [tool()]}}, {"server_info": {}, "tools": [dumped]}]:
        content = json.dumps(shape, ensure_ascii=False).encode(encoding)
        assert import_tools(parse_listing(content)) == import_tools([tool()])


@pytest.mark.parametrize(
    ("listing", "cause"),
    [
        ("{", "not valid JSON"),
        ("", "the file is empty"),
        ("```json\n[]\n```", "line 1 column 1.*remove the Markdown code fence"),
        ('{"tools": [],\n}', "remove the comma"),
        ("// saved today\n[]", "remove the comment"),
        ('event: message\ndata: {"tools": []}', "event stream"),
        ('{"id": 1}\n{"tools": []}', "several messages"),
        ([tool(inputSchema={"properties": {"n": {"minimum": "1"}}})], "at properties/n/minimum"),
        (b"[\xff]", "not valid JSON"),
        ('{"tools": [], "tools": []}', "twice"),
        ("[NaN]", "finite"),
        ("[1e999]", "finite"),
        pytest.param("[" * 200_000, "too deeply", id="deep"),
        pytest.param(" " * 20_000_001, "limit", id="large"),
        ({"result": 1}, "not a tools/list reply"),
        ({"error": {"message": "denied"}}, "denied"),
        ({"tools": [], "nextCursor": "2"}, "one page"),
        ([1], "tool 1"),
        ([tool(), tool()], "2 tools named"),
        ([tool("")], "empty name"),
        ({"tools": [], "nextCursor": "", "resultType": "complete"}, "one page"),
        ([tool(description=1)], "not text"),
        ([tool(description="\ud800")], "cannot be a mock"),
        ([tool(inputSchema=None)], "inputSchema"),
        ([tool(inputSchema={"type": "array"})], "must describe an object"),
        ([tool(inputSchema={"required": 1})], "not a valid JSON Schema"),
        ([tool(outputSchema=json.loads("[" * 99 + "]" * 99))], "levels"),
    ],
)
def test_a_bad_listing_is_refused_with_its_cause(listing, cause):
    with pytest.raises(UserError, match=cause):
        import_tools(parse_listing(listing if isinstance(listing, str | bytes) else json.dumps(listing)))


@pytest.mark.parametrize("program", [["skill-lens", "mcp-import"], ["skilllens-mcp-import"]])
def test_both_commands_import_chosen_tools_from_standard_input(project, program):
    project.executable = project.executable.with_name(program[0])
    listing = json.dumps(
        [tool("a", outputSchema={"type": "object"}), tool("b.c"), tool("d", description=None)]
    )
    result = project.run(*program[1:], "-", "--tool", "a", "--tool", "d", stdin=listing)
    assert (result.code, result.stderr) == (0, "")
    assert result.stdout.startswith("tools:\n  - name: a\n")
    assert '# outputSchema: {"type": "object"}\n    returns:' in result.stdout
    assert f"description: {TODO}" in result.stdout
    assert parse_tool_library(result.stdout).value is None
    assert [mock.name for mock in filled_in(result.stdout)] == ["a", "d"]

    unknown = project.run(*program[1:], project.write("l.json", listing), "--tool", "x")
    assert (unknown.code, unknown.stdout) == (2, "")
    assert "a, b.c, d" in unknown.stderr


def test_every_page_of_a_server_is_imported(project):
    result = project.run("mcp-import", "--server", python(project.write("server.py", SERVER)))
    assert result.code == 0, result.stderr
    first, second = filled_in(result.stdout)
    assert list(first.input_schema) == ["required", "title", "type"]
    assert second.input_schema == {"type": "object"}
    assert "'second' has no `type`" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "exactly one"),
        (["--typo"], "unknown option --typo"),
        (["missing.json"], "cannot be read"),
        (["missing.json", "--timeout", "5"], "only with --server"),
        (["--server", "true", "--timeout", "inf"], "positive number"),
        (["--server", "'"], "not a valid command line"),
        (["--server", "./missing"], "could not be run"),
        (["--server", python("-c", "exit('no token'.upper())")], "NO TOKEN"),
        (
            ["--server", python("-c", "import sys; sys.stdin.read()"), "--timeout", "0.2"],
            "within 0.2 seconds",
        ),
        (["--server", python("server.py", "loop")], "twice"),
    ],
)
def test_a_bad_command_line_or_server_exits_2_with_its_cause(project, arguments, cause):
    project.write("server.py", SERVER)
    result = project.run("mcp-import", *arguments)
    assert (result.code, result.stdout) == (2, "")
    assert cause in result.stderr


def test_a_schema_stored_as_text_loses_nothing():
    real, sketch = '{"type": "object", "required": ["id"]}', '{"level": 0..255?}'
    imported = import_tools([tool("a", inputSchema=real), tool("b", inputSchema=sketch)])

    schemas = [each.input_schema for each in parse_tool_library(imported.yaml.replace(TODO, "x")).value]
    assert schemas == [json.loads(real), {"type": "object", "description": sketch}]
    assert len(imported.warnings) == 1
