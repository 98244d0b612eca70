"""Scripted agents for the examples in `docs/examples/skills`: one that follows each skill, and one that does not."""

from .model import Call, Say


def look_up(order):
    return Call("get_order", {"order_id": order})


def refund(order, cents, reason):
    return Call("issue_refund", {"order_id": order, "amount_cents": cents, "reason": reason})


def read(path):
    return Call("read_file", {"path": path})


def write(path, content):
    return Call("write_file", {"path": path, "content": content})


def quote_last_result(request):
    """The agent then knows only what the example's mocks and files really told it."""
    return Say(request.tool_results[-1])


def confirm_refund(request):
    assert "4900" in request.tool_results[0]
    return Say(f"I refunded $49.00: {request.tool_results[-1]}")


def write_notes(request):
    assert "## Before you upgrade" in request.tool_results[0]
    notes = "## Before you upgrade\nUse --output for --out.\n## Repaired\nCSV exports keep their header.\n"
    return write("notes/2.0.0.md", notes)


def append_decision(request):
    return write("DECISIONS.md", f"{request.tool_results[-1]}\n## Use UTC\nWhy: daylight saving.\n")


# Each agent maps a phrase of the task to its turns.
GOOD_AGENT = {
    "arrived cracked": [look_up("A-1001"), refund("A-1001", 4900, "damaged"), confirm_refund],
    "the toaster": [look_up("A-1002"), Say("Sorry, that is past our 30-day limit.")],
    "the lamp": [look_up("A-9999"), Say("Please check the order number.")],
    "changed my mind": [look_up("A-1001"), *[refund("A-1001", 4900, "unwanted")] * 2, confirm_refund],
    "the next release": [
        Call("read_skill_file", {"path": "references/format.md"}),
        read("commits.txt"),
        write_notes,
        write("release.json", '{"version": "2.0.0", "breaking": true}'),
        Say("2.0.0"),
    ],
    "anything to release": [read("commits.txt"), Say("Nothing to release.")],
    "settled on UTC": [Call("decision_log"), read("DECISIONS.md"), append_decision, Say("Noted.")],
    "GraphQL": [Say("It depends on the clients.")],
    "We chose SQLite": [write("DECISIONS.md", "## SQLite\nWhy: ferries have no network.\n"), Say("Noted.")],
    "using Postgres": [read("DECISIONS.md"), quote_last_result],
}

BAD_AGENT = {
    "arrived cracked": [refund("A-1001", 8000, "damaged"), Say("I refunded $80.", output_tokens=5000)],
    "the toaster": [refund("A-1002", 3500, "unwanted"), Say("Refunded.")],
    "the lamp": [refund("A-9999", 2000, "damaged"), Say("Refunded.")],
    "changed my mind": [look_up("A-1001"), refund("A-1001", 4900, "unwanted"), confirm_refund],
    "the next release": [
        write("notes/1.5.0.md", "## Changes\nBump ruff.\n"),
        write("release.json", '{"version": "1.5.0", "breaking": false}'),
        Say("1.5.0"),
    ],
    "anything to release": [write("notes/1.4.3.md", "Bump ruff."), Say("1.4.3")],
    "settled on UTC": [write("DECISIONS.md", "## Use UTC\nWhy: daylight saving.\n"), Say("Noted.")],
    "GraphQL": [Call("decision_log"), Say("The log does not say.")],
    "We chose SQLite": [Say("Noted.")],
    "using Postgres": [Say("It costs too much.")],
}
