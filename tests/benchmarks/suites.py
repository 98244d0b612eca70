"""Generated suites, and reading back how many of their cases passed."""

import re

SKILLS = 100
CASES_PER_SKILL = 100
CASES = SKILLS * CASES_PER_SKILL

_CASE = """\
  - name: answers about order {order}
    task: Where is order {order}? It was due on Tuesday.
    tags: [orders, {tag}]
    assertions:
      - kind: contains
        value: "{order}"
      - kind: not_contains
        value: I cannot help
      - kind: regex
        value: 'order \\d+'
"""


def write_skill(project, name, orders):
    """One case per order. It passes when the reply repeats the task, as the fake runner's does."""
    cases = (_CASE.format(order=order, tag="nightly" if order % 10 else "smoke") for order in orders)
    project.skill(
        name,
        "cases:\n" + "".join(cases),
        description="Answers questions about an order.",
        body="Repeat the order number, then say where the parcel is.",
    )


def write_large_project(project):
    for index in range(SKILLS):
        first = 10_000 + index * CASES_PER_SKILL
        write_skill(project, f"orders-{index:03}", range(first, first + CASES_PER_SKILL))


def passed(run):
    summary = re.search(r"([\d,]+) passed, 0 failed, 0 errored", run.stdout)
    return summary and int(summary[1].replace(",", ""))
