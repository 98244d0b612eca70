"""The HTML report, written by the real command and read in each browser. `tab` fails a page that makes a request."""

import json
import re
import shutil
import subprocess
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from support.browser import downloaded, tab
from support.model import Call, Calls, Fail, Say, ScriptedModel
from support.project import Project
from support.reading import POLITE, listed, open_case, part

pytestmark = pytest.mark.slow

MARKUP = '</script><script>document.title="taken"</script><!-- <img src="missing.png"><b>bold</b> $title'
ODD_NAME = """-it's "odd" </script> 100% #1 a/b $(touch made) é"""
PICTURE = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30"><script>console.log("ran")</script></svg>'
)
CASES = [
    {"name": "draws a card", "task": "Draw a card", "workspace": {}, "assertions": POLITE},
    {
        "name": "greets Ada",
        "task": "Greet the countess",
        "tools": [{"name": "look_up", "parameters": {"who": "string"}, "returns": "Ada Lovelace"}],
        "assertions": POLITE,
    },
    {"name": ODD_NAME, "task": f"Repeat {MARKUP}", "assertions": [{"kind": "contains", "value": MARKUP}]},
    {"name": "meets an outage", "task": "Break", "assertions": POLITE},
]
POLITE_IN_JSON = [{"type": "contains", "value": "Hello"}]
TRIGGERS = [
    {"name": task, "task": task, "mode": "offered", "trajectory": {"skill_triggered": should}}
    for task, should in {"Wave at Bo": True, "Salute Cy": True, "Add two numbers": False}.items()
]


def agent(request):
    if "Break" in request.prompt:
        return Fail(400, "the model is away")
    if "Repeat" in request.prompt:
        return Say(f"{MARKUP} \x1b[31mred\x1b[0m \u202e")
    if request.turn == 0 and "countess" in request.prompt:
        return Call("look_up", {"who": "countess"})
    if request.turn == 0 and "Draw" in request.prompt:
        files = {"card.svg": PICTURE, "card.html": MARKUP, "auth.json": "{}"}
        return Calls(*(Call("write_file", {"path": path, "content": text}) for path, text in files.items()))
    if request.turn == 0 and "Wave" in request.prompt:
        return Call("waver")
    return Say("What now?" if "countess" in request.prompt and "Be curt" in request.system else "Hello!")


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """A run of two skills, then a worse version of one against the first."""
    with Project(tmp_path_factory.mktemp("html")) as project, ScriptedModel() as model:
        model.script = agent
        first, second = project.root / "first.html", project.root / "second.html"
        project.skill("waver", TRIGGERS)
        shutil.copytree(project.skill("greeter", CASES, body="Be warm."), project.root / "old/greeter")
        project.run("run", "skills", *model.flags, "--html-output", first)
        project.skill("greeter", CASES, body="Be curt.")
        flags = ["--baseline-skill-path", "old/greeter", "--repeat", 3, "--model", "openai:gpt-4o"]
        compared = project.report("skills/greeter", *model.flags, *flags, "--html-output", second)
        yield SimpleNamespace(project=project, model=model, first=first, second=second, json=compared.json)


@pytest.fixture
def page(browser, runs):
    with tab(browser) as page:
        page.goto(runs.second.as_uri())
        yield page


def test_the_first_screen_agrees_with_the_json_report(page, runs):
    expect(page.get_by_role("heading", level=1)).to_contain_text("Gate failed")
    expect(page.locator(".reasons li")).to_have_text(runs.json["gate"]["reasons"], ignore_case=True)
    cost = runs.json["summary"]["total_cost_usd"]
    expect(page.locator(".figure")).to_contain_text(["50%", "24", f"${cost:.4f}"])
    expect(part(page, "Pass rate")).to_contain_text("greeter50%6 of 12")
    expect(part(page, "Pass rate")).to_contain_text("3 errored")
    [verdict] = runs.json["verdicts"]
    plot, bar = (page.locator(name).first.bounding_box() for name in (".plot", ".range"))
    ends = [2 * (x - plot["x"]) / plot["width"] - 1 for x in (bar["x"], bar["x"] + bar["width"])]
    assert ends == pytest.approx([verdict["low"], verdict["high"]], abs=0.01)


def test_a_verdict_leads_to_both_transcripts_and_the_change(page):
    page.get_by_role("link", name="1 case fell").click()
    expect(listed(page)).to_have_text(["greets Ada"])

    candidate, baseline = open_case(page, "greets Ada"), page.locator("article").last

    expect(part(page, "Prompt")).to_contain_text("Greet the countess")
    expect(candidate.locator(".tool")).to_contain_text(re.compile('look_up.*"countess".*Ada Lovelace', re.S))
    expect(candidate.locator(".checks")).to_contain_text("contains('Hello') did not hold")
    expect(candidate.locator(".assistant pre").last).to_have_text("What now?")
    expect(baseline.locator(".assistant pre").last).to_have_text("Hello!")
    left, right = candidate.bounding_box(), baseline.bounding_box()
    assert left["y"] == right["y"] and left["x"] + left["width"] < right["x"]
    expect(page.locator(".diff .removed")).to_have_text("-Be warm.")
    expect(page.locator(".diff .added")).to_have_text("+Be curt.")


def test_the_grid_puts_failures_first_and_is_searched_and_filtered(page, runs):
    expect(listed(page)).to_have_text(["greets Ada", "meets an outage", "draws a card", ODD_NAME])
    expect(page.locator(".grid tbody tr").first.locator(".mark")).to_have_text([*"✕✕✕✓✓✓"])
    searches = {"COUNTESS greet": "greets Ada", "what now": "greets Ada", "is away": "meets an outage"}
    for words, found in searches.items():
        page.get_by_label("Search").fill(words)
        expect(listed(page)).to_have_text([found])
    page.get_by_label("Result").select_option("Passed")
    expect(part(page, "Cases")).to_contain_text("No case matches.")
    page.get_by_label("Search").clear()
    expect(listed(page)).to_have_text(["draws a card", ODD_NAME])

    page.goto(runs.first.as_uri())
    page.get_by_label("Skill").select_option("waver")
    expect(listed(page)).to_have_text(["Salute Cy", "Wave at Bo", "Add two numbers"])


def test_a_trial_has_a_link_of_its_own(page, browser):
    page.locator(".grid tr", has_text=ODD_NAME).get_by_label("baseline run 2").click()

    with tab(browser) as other:
        other.goto(page.url)
        expect(other.locator("#trial h1")).to_have_text(ODD_NAME)
        expect(other.locator("[aria-current]").last).to_have_accessible_name("baseline run 2: passed")
        other.goto(f"{page.url}0")
        expect(other.get_by_role("alert")).to_have_text("This report has no trial at that link.")
    page.evaluate("history.back()")
    expect(page.locator(".grid")).to_be_visible()


def test_an_errored_trial_shows_its_cause_and_no_failed_check(page):
    checks = open_case(page, "meets an outage").locator(".checks")

    expect(checks).to_contain_text("the model is away")
    expect(checks.locator(".mark")).to_have_text(["!"])


def test_files_are_shown_in_place(page):
    trial = open_case(page, "draws a card")

    expect(trial.get_by_alt_text("card.svg")).to_have_js_property("naturalWidth", 40)
    expect(trial.locator(".file", has_text="card.html").locator("pre")).to_have_text(MARKUP)
    expect(trial.locator(".file", has_text="auth.json")).to_contain_text("Not shown")


def test_markup_and_terminal_codes_appear_as_text(page):
    trial = open_case(page, ODD_NAME)

    expect(trial.locator(".assistant pre")).to_have_text(rf"{MARKUP} \x1b[31mred\x1b[0m \u202e")
    expect(trial.locator(".checks")).to_contain_text("<b>bold</b>")
    expect(page.locator("b, img, main script")).to_have_count(0)
    assert page.title().startswith("skill-lens: gate failed")


def test_the_copied_command_reruns_that_case_and_nothing_else(page, runs):
    open_case(page, ODD_NAME)
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    page.get_by_label("Your note").press("ControlOrMeta+v")
    expect(page.get_by_label("Your note")).not_to_be_empty()
    command = page.get_by_label("Your note").input_value()

    def shell(**variables):
        options = {"cwd": runs.project.root, "env": runs.project.environment(variables), "text": True}
        return subprocess.run(["sh", "-c", f"{command} --no-store --json"], capture_output=True, **options)

    assert runs.model.url not in runs.second.read_text()
    assert "BASE_URL" in shell().stderr
    rerun = shell(BASE_URL=f"{runs.model.url}/v1")
    assert rerun.returncode == 0, rerun.stderr
    ran = [(each["case_name"], each["arm"], each["model"]) for each in json.loads(rerun.stdout)["outcomes"]]
    assert ran == [(ODD_NAME, "candidate", "gpt-4o"), (ODD_NAME, "baseline", "gpt-4o")]


def test_the_keyboard_is_enough(page):
    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    press("/", *"greeter", "Tab", "Tab", "Tab", "Enter")
    expect(page.locator("#trial h1:focus")).to_have_text("greets Ada")
    press("j")
    expect(page.locator("#trial h1:focus")).to_have_text("meets an outage")
    press("k")
    expect(page.locator("#trial h1:focus")).to_have_text("greets Ada")
    press("Escape")
    expect(listed(page).first).to_be_focused()
    expect(page.get_by_label("Search")).to_have_value("greeter")


def test_trigger_cases_make_a_confusion_table_that_leads_to_the_misfire(page, runs):
    page.goto(runs.first.as_uri())

    expect(page.locator(".confusion tbody td")).to_have_text(["1", "1", "0", "1"])
    expect(part(page, "Triggering").get_by_role("listitem")).to_have_text(["Missed in 1 of 1: Salute Cy"])
    part(page, "Triggering").get_by_role("link").click()
    expect(page.locator("#trial h1")).to_have_text("Salute Cy")


def test_history_appears_with_the_second_version_and_has_its_baseline_trials(page, runs):
    today, before = (
        part(page, "Across versions").locator("tbody tr").filter(has_text=role)
        for role in ("this run", "its baseline")
    )
    day = json.loads(runs.project.run("runs", "list", "--json").stdout)[0]["started_at"][:10]

    expect(part(page, "Across versions").locator("tbody tr")).to_have_count(3)
    expect(today).to_contain_text(re.compile(f"{day}.*gpt-4o.*from 6 of 9 trials$"))
    expect(before).to_contain_text(re.compile("gpt-4o.*from 9 of 9 trials9 run as a baseline"))
    page.goto(runs.first.as_uri())
    expect(part(page, "Across versions")).to_have_count(0)


def test_view_writes_the_latest_run_or_a_named_one(page, runs):
    latest = runs.project.run("view")
    page.goto(f"file://{latest.stdout.strip()}")
    expect(page.locator("header")).to_contain_text(runs.json["run_id"])
    expect(open_case(page, "greets Ada")).to_contain_text("Ada Lovelace")

    page.goto(runs.first.as_uri())
    earlier, named = page.title().split()[-1], runs.project.root / "pages/earlier.html"
    runs.project.run("view", earlier, "--output", named)
    page.goto(named.as_uri())
    expect(page.locator("header")).to_contain_text(earlier)
    expect(listed(page)).to_have_count(len(CASES + TRIGGERS))

    unknown = runs.project.run("view", "no-such-run")
    assert unknown.code == 2 and "no-such-run" in unknown.stderr


def test_without_a_store_the_page_still_has_transcripts_and_nothing_is_kept(page, project):
    project.skill(cases=[{"name": "echo", "task": "Hello there", "assertions": POLITE}])

    assert project.run("run", "--no-store", "--html-output", "page.html").code == 0

    assert sorted(path.name for path in project.root.iterdir()) == ["page.html", "skills"]
    assert not list(project.tmp.iterdir())
    page.goto((project.root / "page.html").as_uri())
    expect(page.get_by_role("heading", level=1)).to_contain_text("Gate passed")
    expect(open_case(page, "echo").locator(".user pre")).to_have_text("Hello there")


def test_trials_that_were_not_run_are_neither_passed_nor_failed(page, project, model):
    project.skill(cases=[{"name": name, "task": "Hi", "assertions": POLITE} for name in ("first", "second")])
    model.script = lambda _: Say("Hello", input_tokens=1_000_000)
    flags = ["--runner", "fake", "--max-spend", 0.01, "--html-output", "page.html"]
    report = project.report(*model.flags, *flags).json
    page.goto((project.root / "page.html").as_uri())

    assert report["not_run"]
    expect(page.locator(".grid .unrun.mark")).to_have_count(len(report["not_run"]))
    expect(page.locator(".grid thead th")).to_have_text(["Result", "Case", "fake", "pydantic-ai"])
    page.locator(".grid tr", has_text="first").locator("a.mark").last.click()
    expect(page.locator(".command")).to_contain_text(
        "--runner pydantic-ai --model openai:gpt-6-luna --base-url"
    )


def test_a_run_with_no_trials_says_why(page, project, git):
    project.skill(cases=CASES)
    project.run("run", "--changed", git.commit(), "--html-output", "page.html")
    page.goto((project.root / "page.html").as_uri())

    expect(page.locator(".reasons")).to_have_text("No skill changed, so nothing was run.")


def test_notes_outlast_a_reload_and_are_feedback_for_benchmark(page, project, model):
    evals = [{"id": id, "prompt": "Hello", "assertions": POLITE_IN_JSON} for id in (1, 2)]
    project.skill(files={"evals/evals.json": json.dumps({"skill_name": "greeter", "evals": evals})})
    project.run("run", "--html-output", "page.html")
    page.goto((project.root / "page.html").as_uri())
    listed(page).first.click()
    page.get_by_label("Your note").press_sequentially('just "ok" / é')
    page.reload()
    notes = downloaded(page, page.get_by_role("button", name="Download feedback.json").click)
    project.write("feedback.json", json.dumps(notes))
    tie = '{"winner": "tie", "evidence": "alike"}'
    model.script = lambda request: Say(tie if "reply A" in request.text else "Hello")

    flags = ["--skill-path", "skills/greeter", "--workspace", "out", "--feedback", "feedback.json"]
    result = project.run("benchmark", *flags, *model.flags)

    assert result.code == 0, result.stderr
    iteration = project.root / "out/iteration-1"
    feedback = json.loads((iteration / "feedback.json").read_bytes())
    assert feedback == {"eval-1": 'just "ok" / é', "eval-2": ""}
    assert sorted(path.name for path in iteration.iterdir() if path.is_dir()) == list(feedback)
