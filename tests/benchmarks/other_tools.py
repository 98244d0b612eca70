"""The same work on pydantic-evals and promptfoo: one request and one `contains` check a case, with default logging."""

import json
import shutil
from statistics import median

from support import other_tools
from support.model import Say

from . import suites
from .harness import Metric, expect, timed, timed_command
from .solo import Figure

CASES, ROUNDS = 256, 3
_SYSTEM = "Repeat the order number."
_PYDANTIC_EVALS = """
import json, sys
from pydantic_ai import Agent
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import Contains

agent = Agent("openai-chat:local", system_prompt=sys.argv[2])
cases = [Case(name=order, inputs=task, evaluators=[Contains(order)]) for order, task in json.load(open("tasks.json")).items()]

async def answer(task):
    return (await agent.run(task)).output

report = Dataset(name="orders", cases=cases).evaluate_sync(answer, max_concurrency=int(sys.argv[1]))
report.print()
sys.exit(bool(report.failures) or report.averages().assertions != 1)
"""


def ours(project, url, tasks, concurrency):
    cases = [
        {"name": order, "task": task, "assertions": [{"kind": "contains", "value": order}]}
        for order, task in tasks.items()
    ]
    project.skill("orders", cases, body=_SYSTEM)
    shutil.rmtree(project.root / ".skill-lens", ignore_errors=True)
    flags = ("--runner", "pydantic-ai", "--model", "openai-chat:local", "--base-url", url)
    run = timed(project, "run", "skills", *flags, "--concurrency", concurrency)
    expect("cases passed", suites.passed(run), len(tasks))
    return run


def pydantic_evals(project, url, tasks, concurrency):
    project.write("tasks.json", json.dumps(tasks))
    command = [*other_tools.pydantic_evals(), "-c", _PYDANTIC_EVALS, concurrency, _SYSTEM]
    return timed_command(project, command, {"OPENAI_BASE_URL": url})


def promptfoo(project, url, tasks, concurrency):
    config = {
        "prompts": [
            json.dumps([{"role": "system", "content": _SYSTEM}, {"role": "user", "content": "{{task}}"}])
        ],
        "providers": [{"id": "openai:chat:local", "config": {"apiBaseUrl": url}}],
        "tests": [
            {"vars": {"task": task}, "assert": [{"type": "contains", "value": order}]}
            for order, task in tasks.items()
        ],
    }
    project.write("promptfoo.json", json.dumps(config))
    command = [*other_tools.promptfoo(), "eval", "-c", "promptfoo.json", "--no-cache", "-j", concurrency]
    return timed_command(project, command, {"PROMPTFOO_DISABLE_TELEMETRY": 1, "PROMPTFOO_DISABLE_UPDATE": 1})


def one_round(tool, project, model):
    def cost(count, concurrency, delay=0):
        model.delay = delay
        model.requests.clear()
        tasks = {str(order): f"Where is order {order}?" for order in range(10_000, 10_000 + count)}
        run = tool(project, f"{model.url}/v1", tasks, concurrency)
        expect(f"{tool.__name__}: different prompts", len({each.prompt for each in model.requests}), count)
        return run.cost

    one, many, burst = cost(1, 16), cost(2 * CASES + 1, 16), cost(CASES, CASES, delay=0.2)
    each = 1000 * (many[Metric.CPU] - one[Metric.CPU]) / (2 * CASES)
    return one[Metric.CPU], each, burst[Metric.WALL], burst[Metric.RSS]


def benchmark(project, model):
    model.script = lambda request: Say(f"You asked: {request.prompt}")
    tools = (ours, pydantic_evals, promptfoo)
    rounds = [[one_round(tool, project, model) for tool in tools] for _ in range(ROUNDS)]
    rows = (
        ("One case, CPU s", 1),
        ("CPU ms for each further case", 1 / 3),
        (f"{CASES} at once at a 200 ms server, wall s", 1 / 2),
        ("The same, peak MB", 1),
    )
    for row, (what, share) in enumerate(rows):
        own, *others = (median(each[tool][row] for each in rounds) for tool in range(len(tools)))
        figures = f"ours {own:.3g}, pydantic-evals {others[0]:.3g}, promptfoo {others[1]:.3g}"
        yield Figure(f"{what}: {figures}", own / min(others), "of the better", round(share, 3))
