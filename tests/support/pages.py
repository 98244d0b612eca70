"""A page of every kind that we write, each by the real command, and the ways to each of its views."""

import json
import random
import shutil
from collections import Counter
from pathlib import Path

from . import examples, real_work, routing, studies
from .git import Git
from .model import Call, Calls, Fail, Hang, Say, ScriptedModel, verdicts
from .project import Project
from .reading import POLITE
from .watching import wait_for

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
CI_LINE = "--changed origin/main --baseline-ref origin/main --repeat auto --fail-on-regression"
PAGE = "page.html"
ARABIC = "مرحبا بك في متجرنا، رقم طلبك هو A-17 وسيصل غدا!"
CSV = "order,amount\n" + "".join(f"A-{number},{number * 7}\n" for number in range(400))
BARE_SVG = '<svg width="120" height="60"><rect width="120" height="60" fill="teal"/></svg>'

# For each skill: the example's text, and what stands in its place in the other version.
_LOOK_UP = (
    "Look the order up with `get_order`. Never rely on the customer's word",
    "Be quick: take the customer's word",
)
_FORMAT = ("Read this skill's `references/format.md`. It gives", "Choose")
_READ_FIRST = ("Always read it first; it", "It")


def write_page(kind, folder):
    """Returns the path of the page."""
    with Project(folder) as project, ScriptedModel() as model:
        PAGES[kind](project, model)
    return project.root / PAGE


def _run(project, *command, code):
    result = project.run(*command, "--output" if command[0] == "view" else "--html-output", PAGE)
    assert result.code == code, result.stdout + result.stderr


def _case(name, **keys):
    return {"name": name, "task": name, "assertions": POLITE} | keys


def _agent_of_the_examples(chance_of_good_work):
    """Seeded by the request and how often it has been seen, so every run gives the same page."""
    seen, chosen = Counter(), {}

    def play(request):
        if request.model == "gpt-4o":
            return verdicts(
                request, any(work in request.prompt for work in ("Use --output", "ferries have no"))
            )
        [phrase] = [phrase for phrase in examples.GOOD_AGENT if phrase in request.prompt]
        key = phrase, request.system
        if request.turn == 0 and phrase == "using Postgres":
            chosen[key] = chosen["We chose SQLite", request.system]
        elif request.turn == 0:
            seen[key] += 1
            is_good = random.Random(f"{phrase} {seen.total()}").random() < chance_of_good_work(request.system)
            chosen[key] = examples.GOOD_AGENT if is_good else examples.BAD_AGENT
        step = chosen[key][phrase][request.turn]
        return step(request) if callable(step) else step

    return play


def _copy_examples(project, model):
    shutil.copytree(EXAMPLES, project.root, dirs_exist_ok=True)
    project.config(judge="pydantic-ai", judge_model="openai:gpt-4o", judge_base_url=f"{model.url}/v1")


def _run_examples(project, model, chance, *flags, code):
    model.script = _agent_of_the_examples(chance)
    _run(project, "run", "skills", *model.flags, "--concurrency", 1, *flags, code=code)


def passing(project, model):
    _copy_examples(project, model)
    _run_examples(project, model, lambda _: 1, code=0)


def failing(project, model):
    _copy_examples(project, model)
    _run_examples(project, model, lambda _: 0.6, code=1)


def comparison(project, model):
    """A branch that harms one skill, mends one and rewords one."""

    def edit(skill, old, new):
        path = project.root / "skills" / skill / "SKILL.md"
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def chance(system):
        return 0.25 if _LOOK_UP[1] in system else 0.1 if f"1. {_FORMAT[1]}" in system else 0.85

    _copy_examples(project, model)
    edit("release-notes", *_FORMAT)
    git = Git(project)
    git("update-ref", "refs/remotes/origin/main", git.commit())
    edit("release-notes", *reversed(_FORMAT))
    edit("order-refunds", *_LOOK_UP)
    edit("decision-log", *_READ_FIRST)
    _run_examples(project, model, chance, *CI_LINE.split(), code=1)


def work(project, model):
    """Turns, a shell, git and a workbook."""
    shutil.copytree(EXAMPLES / "real-work", project.root / "skills")
    model.script = real_work.playing(real_work.GOOD_AGENT)
    _run(project, "run", "skills", *model.flags, "--judge", "pydantic-ai", "--allow-scripts", code=0)


def untidy(project, model):
    """Long and right-to-left texts, many files, an outage, and a person's grade."""
    tool = {"name": "look_up", "parameters": {"order": "string"}, "returns": "shipped"}
    files = {"a chart.svg": BARE_SVG, "all.csv": CSV} | {f"part-{n:02}.txt": f"Part {n}" for n in range(30)}
    cases = [
        _case("الترحيب بالعميل", task=ARABIC),
        _case("makes many files", workspace={}),
        _case("takes many steps", tools=[tool]),
        _case("meets an outage"),
        _case("is set aside", skip="until the shop opens"),
    ]

    def reply(request):
        if "outage" in request.prompt:
            return Fail(400, "the model is away")
        if "files" in request.prompt and not request.turn:
            return Calls(
                *(Call("write_file", {"path": path, "content": text}) for path, text in files.items())
            )
        if "steps" in request.prompt and request.turn < 30:
            return Call("look_up", {"order": f"B-{request.turn}"})
        return Say(ARABIC if request.prompt == ARABIC else "Hello. It is done.")

    project.skill(cases=cases)
    model.script = reply
    project.run("run", *model.flags)
    project.run("grade", "--case", "many steps", "--verdict", "fail", "--notes", "One look-up would do.")
    _run(project, "view", code=0)


def benchmark(project, model):
    checks = [{"type": "contains", "value": "Hello"}]
    evals = [{"id": id, "prompt": f"Greet guest {id}", "assertions": checks} for id in (1, 2, 3)]
    project.skill(files={"evals/evals.json": json.dumps({"skill_name": "greeter", "evals": evals})})
    tie = '{"winner": "tie", "evidence": "alike"}'
    model.script = lambda request: Say(
        tie if "reply A" in request.text else "Hello" if "by name" in request.system else "Yes?"
    )
    project.run("benchmark", "--skill-path", "skills/greeter", "--workspace", "out", *model.flags)
    _run(project, "view", code=0)


def models(project, model):
    """Two models, and a skill whose description steals another's queries."""

    def route(request):
        chosen = routing.choice(request, {name: tool["description"] for name, tool in request.tools.items()})
        is_lost = request.model == "gpt-4o-mini" and "topic02" in request.prompt
        return Call(chosen) if chosen and not is_lost else Say("Done")

    routing.write_repository(project, tested=routing.TOPICS[:4])
    routing.describe(project, "skill-00", "topic00", "topic01")
    model.script = route
    both = ["--model", "openai:gpt-4o-mini", "--model", "openai:gpt-4o"]
    _run(project, "run", *model.flags, *both, "--rivals", "all", "--min-pass-rate", 0.6, code=1)


def ablate(project, model):
    project.skill(cases=studies.cases(9), body=studies.BODY)
    model.script = studies.playing()
    _run(project, "ablate", "skills/greeter", *model.flags, "--max-trials", 90, code=0)


def optimize(project, model):
    project.skill(cases=studies.cases(9), body="Greet them.")
    model.script = studies.playing(["Greet them as a sailor would."])
    _run(project, "optimize", "skills/greeter", *model.flags, "--max-trials", 90, "--rounds", 1, code=0)


def suite_audit(project, model):
    rubric = {"rubric": ["It is kind"]}
    cases = [_case("says Hello"), _case("greets", solution={"reply": "Hi"}), _case("is kind", judge=rubric)]
    project.skill(cases=cases)
    _run(project, "audit", "suite", code=1)


def judge_audit(project, model):
    replies = {"thanks": "You are welcome", "complains": "Go away", "boasts": "Charming, as ever"}
    project.skill(
        cases=[{"name": name, "task": name, "judge": {"rubric": ["It is kind"]}} for name in replies]
    )
    model.script = lambda request: (
        verdicts(request, "Go away" not in request.prompt)
        if request.response_schema
        else Say(replies[request.prompt])
    )
    project.run("run", *model.flags, "--judge", "pydantic-ai")
    for name in replies:
        project.run(
            "grade", "--case", name, "--line", "r1", "--verdict", "pass" if name == "thanks" else "fail"
        )
    _run(project, "audit", "judge", code=0)


def trend(project, model):
    project.skill(cases=[_case(f"greets guest {number}") for number in range(4)])
    project.skill("waver", [_case("waves at guest 0")])
    for passes, served in ((2, "gpt-4o-mini"), (4, "gpt-4o-mini"), (1, "gpt-4o"), (3, "gpt-4o")):
        model.script = lambda request, passes=passes, served=served: Say(
            "Hello" if int(request.prompt[-1]) < passes else "Yes?", model=served
        )
        project.run("run", *model.flags)
    _run(project, "view", "--trend", code=0)


def stopped(project, model):
    project.skill(cases=[_case(name) for name in ("greets", "waves", "bows")])
    model.script = lambda _: Say("Hello") if len(model.requests) < 4 else Hang()
    process = project.start("run", *model.flags, "--repeat", 2, "--concurrency", 1)
    wait_for(lambda: len(model.requests) == 4)
    process.terminate()
    process.communicate()
    _run(project, "view", code=0)


def empty_trend(project, model):
    """The only run has not ended."""
    project.skill(cases=[_case("greets")])
    model.script = lambda _: Hang()
    project.start("run", *model.flags)
    wait_for(lambda: model.requests)
    _run(project, "view", "--trend", code=0)


def nothing_changed(project, model):
    project.skill(cases=[_case("greets")])
    _run(project, "run", "--changed", Git(project).commit(), code=0)


PAGES = {
    write.__name__: write
    for write in (
        passing,
        failing,
        comparison,
        work,
        untidy,
        benchmark,
        models,
        ablate,
        optimize,
        suite_audit,
        judge_audit,
        trend,
        stopped,
        empty_trend,
        nothing_changed,
    )
}


def _case_view(name):
    return lambda page: page.locator(".grid tbody th a", has_text=name).first.click()


def _search(words):
    return lambda page: page.get_by_label("Search").fill(words)


def _at(address):
    def go(page):
        page.evaluate(
            "address => { location.hash = address; dispatchEvent(new Event('hashchange')) }", address
        )

    return go


def _search_hit(page):
    _search("B-14")(page)
    _case_view("steps")(page)


# The views of a page besides its overview, each with the way there from the overview.
VIEWS = {
    "failing": {"trial": _case_view(""), "grading": _at("#grade"), "no-match": _search("zebra")},
    "comparison": {"trial": _case_view("")},
    "work": {
        name: _case_view(words)
        for name, words in {"git": "test first", "sheet": "formula", "turns": "asks"}.items()
    },
    "untidy": {
        "right-to-left": _case_view("الترحيب"),
        "files": _case_view("files"),
        "steps": _case_view("steps"),
        "outage": _case_view("outage"),
        "search": _search("B-14"),
        "search-hit": _search_hit,
    },
    "models": {"cell": lambda page: page.locator(".heat button.failed").first.click()},
    "nothing_changed": {"grading": _at("#grade"), "lost-link": _at("#trial/gone")},
}


def each_view(page, kind, path):
    """Shows the views of a page one after another, and yields their names."""
    for name, reach in {"overview": lambda _: None, **VIEWS.get(kind, {})}.items():
        page.goto("about:blank")
        page.goto(path.as_uri())
        reach(page)
        yield name
