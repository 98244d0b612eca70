"""Streaming transcripts: memory that stays flat, and time in proportion."""

import json

from support.usage import calls, jsonl, says

from .harness import Metric, expect, timed
from .solo import Figure

FILE_BYTES = 10_000_000
RESULT = says([{"type": "tool_result", "content": "A line of some command's output.\n" * 60}])


def benchmark(project, model):
    turn = jsonl(
        says("Question NUMBER: which of these orders are late, and why? " * 3),
        calls("Bash", command="ls"),
        RESULT,
    )
    trigger, turns = jsonl(calls("Skill", skill="orders")), FILE_BYTES // len(turn)
    for file in range(100):
        text = (turn.replace(b"NUMBER", b"%d-%d" % (file, n)) + trigger * (n % 4 == 0) for n in range(turns))
        project.write(f"history/{'first' if file < 10 else 'rest'}/{file}.jsonl", b"".join(text))
    small, large = (generate(project, folder) for folder in ("history/first", "history"))
    what = f"`generate` on 1 GB of transcripts with {100 * turns:,} different queries"
    yield Figure(f"{what}: memory", large[Metric.RSS], "MB", 200)
    yield Figure("The same: time", large[Metric.CPU], "s CPU")
    yield Figure("The same, against a tenth of it", large[Metric.CPU] / small[Metric.CPU], "times", 12)
    # One emoji makes Python keep four bytes for each character of the text.
    pasted = says([{"type": "text", "text": text} for text in (" 😀" + "a " * 7_900_000, "b ")])
    project.write("history/first/long.jsonl", jsonl(pasted, says([{}] * 3_900_000), pasted))
    long = generate(project, "history/first")
    yield Figure("`generate` on lines of almost 16 MB: memory", long[Metric.RSS], "MB", 200)


def generate(project, folder):
    run = timed(project, "generate", "--skill", "orders", "--transcripts", folder, "--json")
    expect("logged queries", sum(each["source"] == "log" for each in json.loads(run.stdout)), 100)
    return run.cost
