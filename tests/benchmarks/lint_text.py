"""What an editor waits for after a keystroke."""

import statistics
import timeit

from skilllens_schema import lint_text

from .harness import expect
from .solo import Figure

CASE = """\
  - name: case {n}
    task: Greet visitor {n}, who has just arrived.
    tags: [smoke]
    assertions:
      - kind: contains
        value: Hello
      - kind: regex
        value: visitor \\d+
    budget:
      max_tokens: 2000
"""


def benchmark(project, model):
    path = project.skill() / "evals/greeter.eval.yaml"
    text = "cases:\n" + "".join(CASE.format(n=n) for n in range(100))
    expect("problems", len(lint_text(text, path)), 0)
    seconds = statistics.median(timeit.repeat(lambda: lint_text(text, path), number=1, repeat=50))
    yield Figure("Linting the unsaved text of 100 cases", seconds * 1000, "ms", 20)
