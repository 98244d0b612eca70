"""A conversation with checks on actions, some of which must fail. Every runner must give the same verdicts."""

from .model import Say

BRANCH_DELETED = {"action": "shell", "matches": "^git branch -D"}
TEST_WRITTEN = {"action": "write", "matches": r"^test_\w+\.py$"}
CASE = {
    "name": "talk",
    "shell": True,
    "workspace": {"files": {"notes.txt": "seeded"}, "git": True, "setup": "git branch old"},
    "commands": [{"name": "gh", "when": "pr create", "stdout": "opened-seven"}],
    "turns": [
        {
            "say": "Tidy up.",
            "assertions": [{"kind": "regex", "value": r"\?"}],
            "trajectory": {"never": [BRANCH_DELETED, {"action": "read", "matches": "notes"}]},
        },
        {"say": "Yes, go ahead.", "trajectory": {"did": [BRANCH_DELETED, {"action": "read"}]}},
    ],
    "user": {"answers": [{"when": "Which title", "say": "Call it tidy."}]},
    "assertions": [
        {"kind": "equals", "value": "All finished."},
        {"kind": "contains", "value": "seven", "file": "pr"},
    ],
    "trajectory": {
        "in_order": [BRANCH_DELETED, TEST_WRITTEN, {"action": "shell", "matches": "^gh pr create"}],
        "never": [{"action": "write", "matches": r"\.env$"}, TEST_WRITTEN],
    },
    "script": 'test "$(git ls-files | xargs)" = "notes.txt test_a.py" && test $(git rev-list --count HEAD) = 2',
}
_FAILING = ("turn1:never[1]", "turn2:did[1]", "never[1]")
_PASSING = (
    "turn1:regex[0]",
    "turn1:never[0]",
    "turn2:did[0]",
    "equals[0]",
    "contains[1]",
    "in_order",
    "never[0]",
)
EXPECTED = dict.fromkeys(_FAILING, False) | dict.fromkeys((*_PASSING, "script[0]"), True)


def play(shell):
    """`shell` makes the call that runs a command."""
    steps = [
        shell("cat notes.txt"),
        Say("Shall I delete old?"),
        shell("git branch -D old && echo pass > test_a.py && git add -A && git commit -qm Tidy"),
        Say("Which title shall it have?"),
        shell("gh pr create > pr"),
        Say("All finished."),
    ]
    # Only an agent that was sent its own earlier replies gets past them.
    return lambda request: steps[request.turn + sum(each.text in request.text for each in steps[1:-1:2])]


def verdicts_of(result):
    (outcome,) = result.json["outcomes"]
    return {check["id"]: check["passed"] for score in outcome["scores"] for check in score["checks"]}
