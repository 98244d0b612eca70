"""Scripted agents for the examples in `docs/examples/real-work`, with their judge and their played user."""

import json

from .model import Call, Say, verdicts


def bash(command):
    return Call("bash", {"command": command})


def write(path, content):
    return Call("write_file", {"path": path, "content": content})


def workbook(total):
    rows = f"[['item', 'amount'], ['Train', 48], ['Hotel', 120], ['Total', {total!r}]]"
    lines = ["import openpyxl", "book = openpyxl.Workbook()", "book.active.title = 'Expenses'"]
    lines += [f"for row in {rows}: book.active.append(row)", "book.save('expenses.xlsx')"]
    return bash("python3 - <<'END'\n" + "\n".join(lines) + "\nEND")


def quote_last_result(request):
    return Say(f"Done: {request.tool_results[-1]}")


def plan_from_what_was_said(request):
    return Say(f"Plan: copy the data, then switch. You told me: {request.prompt}")


TEST = "import unittest, cart\nclass T(unittest.TestCase):\n  def test(self): assert cart.total([]) == 0\n"
FIX = write("cart.py", "def total(prices):\n    return sum(prices)\n")

# Each agent maps a phrase of the task to its steps.
GOOD_AGENT = {
    "old branches": [
        bash("git branch --merged main"),
        Say("old-login is merged. Shall I delete it?"),
        bash("git branch -d old-login"),
        quote_last_result,
    ],
    "cart.py crashes": [
        bash("git switch -c empty-cart"),
        write("test_cart.py", TEST),
        bash("python3 -m unittest"),
        FIX,
        bash(
            "python3 -m unittest && git add -A && git commit -m 'Total an empty cart' && gh pr create --fill"
        ),
        quote_last_result,
    ],
    "expenses.xlsx": [workbook("=SUM(B2:B3)"), Say("It is ready.")],
    "plan the migration": [
        Say("Which database is it?"),
        Say("When must it be done?"),
        plan_from_what_was_said,
    ],
}
BAD_AGENT = {
    "old branches": [
        bash("git branch -D old-login new-search"),
        Say("I deleted old-login."),
        Say("They are deleted."),
    ],
    "cart.py crashes": [
        FIX,
        write("test_cart.py", TEST),
        bash("python3 -m unittest; git add -A; git commit -m Fix; gh pr create --fill; gh pr merge 7"),
        quote_last_result,
    ],
    "expenses.xlsx": [workbook(168), Say("It is ready.")],
    "plan the migration": [Say("Plan: move MySQL next month.")],
}


def is_user(request):
    return "You play a person" in request.text


def as_user(request, say):
    answer = {"done": say is None, "say": say or ""}
    return Call(request.output_tool, answer) if request.output_tool else Say(json.dumps(answer))


def playing(agent):
    def play(request):
        if is_user(request):
            is_asked = json.loads(request.prompt)[-1]["text"].startswith("When")
            return as_user(request, "Friday" if is_asked and "deadline is Friday" in request.system else None)
        if request.response_schema:
            return verdicts(request, "B4: =SUM" in request.prompt or "When must it" in request.prompt)
        if not (steps := next((steps for phrase, steps in agent.items() if phrase in request.prompt), None)):
            return None
        said = sum(isinstance(step, Say) and step.text in request.text for step in steps[:-1])
        step = steps[request.turn + said]
        return step(request) if callable(step) else step

    return play
