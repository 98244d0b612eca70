"""The HTML report of runs that are not tidy: odd files, outages, several runners, and a process that died."""

import json
import re
import time

import pytest
from playwright.sync_api import expect

from support import acp_agent, studies
from support.browser import downloaded
from support.model import Call, Fail, Hang, Say, verdicts
from support.reading import POLITE, case, listed, total
from support.real_work import bash, workbook
from support.routing import choice, describe, write_repository

pytestmark = pytest.mark.slow

SECRET_FILES = [".env", "app/.env.local", ".npmrc", ".netrc", ".ssh/id_ed25519", "tls/Server.KEY"]


@pytest.fixture
def produce(page, project, model, show):
    """Open a trial whose bundled script wrote files, given as Python expressions by name."""

    def produce(files):
        script = "from pathlib import Path\n" + "".join(
            f"Path({name!r}).parent.mkdir(exist_ok=True); Path({name!r}).write_bytes({content})\n"
            for name, content in files.items()
        )
        project.skill(cases=[case("makes", workspace={})], files={"scripts/make.py": script})
        project.config(max_file_bytes=60_000_000, max_total_bytes=60_000_000)
        model.script = lambda request: (
            Say("Hello") if request.turn else Call("run_script", {"path": "scripts/make.py"})
        )
        show("run", *model.flags, "--allow-scripts")
        listed(page).click()
        return lambda name: page.locator(".file", has=page.get_by_text(name, exact=True))

    return produce


def feedback(page):
    return downloaded(page, page.get_by_role("button", name="Download feedback.json").click)


def write_notes(page, notes):
    for name, note in notes.items():
        page.keyboard.press("Escape")
        page.get_by_role("link", name=name, exact=True).click()
        expect(page.locator("#trial h1")).to_have_text(name)
        page.get_by_label("Your note").fill(note)
        page.get_by_label("Your note").blur()


def test_pictures_are_drawn_and_other_files_say_why_not(page, produce):
    area = {"x": 0, "y": 0, "width": 40, "height": 30}
    png, jpeg = (page.screenshot(type=kind, clip=area) for kind in ("png", "jpeg"))
    unshown = {"broken.png": "not a valid image", "huge.png": "too large", "data.bin": "not UTF-8 text"}

    file = produce(
        {"a.png": png, "b.JPG": jpeg, "broken.png": b"oops", "huge.png": "bytes(2_000_001)", "data.bin": png}
    )

    for name in ("a.png", "b.JPG"):
        expect(file(name).locator("img")).to_have_js_property("naturalWidth", 40)
    for name, why in unshown.items():
        expect(file(name)).to_contain_text(why)


def test_what_is_not_shown_takes_no_room_from_what_is(produce):
    file = produce({"a.bin": r"b'\xff' * 49_999_999", "b.log": "b'line ' * 30_000"})

    expect(file("a.bin")).to_contain_text("not UTF-8 text")
    expect(file("b.log")).to_contain_text("50,000 more characters")


def test_files_named_like_credentials_are_neither_shown_nor_exported(project, produce):
    file = produce(dict.fromkeys(SECRET_FILES, b"hunter2") | {"environment.md": b"plain"})
    assert project.run("runs", "export", "--output", "out").code == 0

    for name in SECRET_FILES:
        expect(file(name)).to_contain_text("named like a credential")
    assert "hunter2" not in (project.root / "page.html").read_text()
    exported = [path.name for path in project.root.glob("out/**/artifacts/**/*")]
    assert exported == ["environment.md"]


def test_an_outage_is_not_a_pass_rate_of_zero(page, project, model, show):
    project.skill(cases=[case("a"), case("b")])
    model.script = lambda _: Fail(400, "away")
    show("run", *model.flags, "--repeat", 2)
    expect(total(page, "Pass rate")).to_have_text(["not measured", "4 trials: 4 errored"])
    expect(page.locator(".tally")).to_have_text(["n/a", "n/a"])

    model.script = lambda request: Say("Hello") if request.prompt == "Hello a" else Fail(400, "away")
    show("run", *model.flags)
    expect(total(page, "Pass rate")).to_contain_text(["50%", "up to 100%"])


def test_totals_say_what_they_leave_out(page, project, model, show):
    project.skill(cases=[case("a")])
    project.config(runners={"mute": acp_agent.runner(["say", "Hello"], ["stop", "end_turn"])})
    model.script = lambda _: Say("Hello")
    project.run("run", *model.flags)

    show("run", *model.flags, "--runner", "mute", "--reuse")

    expect(total(page, "Tokens").last).to_contain_text("1 without a count")
    expect(total(page, "Cost").last).to_contain_text("1 reused, and paid for earlier")


@pytest.mark.parametrize("more", [["--repeat", 3], ["--runner", "fake"]], ids=["repetition", "runner"])
def test_a_case_has_not_passed_while_some_of_it_never_ran(page, project, model, show, more):
    project.skill(cases=[case("a")])
    model.script = lambda _: Say("Hello", input_tokens=1_000_000)

    show("run", *model.flags, *more, "--max-spend", 0.01)

    expect(page.locator(".grid .word")).to_have_text("unfinished")
    page.get_by_label("Result").select_option("Not run")
    expect(listed(page)).to_have_text(["a"])
    page.get_by_label("Result").select_option("Passed")
    expect(listed(page)).to_have_count(0)


def test_a_fall_on_one_runner_is_not_cancelled_by_a_rise_on_another(page, project, model, show):
    project.skill(cases=[case("a")], body="Be warm.")
    model.script = lambda request: Say("Hello" if len(model.requests) in (1, 4) else "No")

    show("run", *model.flags, "--runner", "langchain", "--baseline", "none")

    for link in ("1 case fell", "1 case rose"):
        page.get_by_role("link", name=link).click()
        expect(listed(page)).to_have_text(["a"])
    page.get_by_label("Result").select_option("Unsteady")
    expect(listed(page)).to_have_count(0)


def test_cases_that_share_a_key_keep_both_notes(page, project, show):
    notes = {"a/b": "one", "a#b": "two", "__proto__": "three", "100%25 挨拶": "four"}
    project.skill(cases=[case(name) for name in [*notes, "a b"]])
    show("run")

    write_notes(page, notes)

    assert feedback(page) == {"eval-a-b": "one\n\ntwo", "eval-proto": "three", "eval-100-25-挨拶": "four"}


def test_a_run_that_died_is_partial_and_keeps_a_note_for_each_case(page, project, model, show):
    project.skill(cases=[case(name) for name in "abc"])
    model.script = lambda request: Hang() if request.prompt == "Hello c" else Say("Hello")
    process = project.start("run", *model.flags)
    while len(model.requests) < 3:
        assert process.poll() is None
        time.sleep(0.01)
    process.kill()
    process.wait()

    show("view")

    expect(page.locator(".reasons li")).to_have_text(["The run is partial: its process died"])
    write_notes(page, {"a": "one", "b": "two"})
    assert feedback(page) == {"eval-a": "one", "eval-b": "two", "eval-c": ""}


def test_a_base_url_that_cannot_be_reached_stays_off_the_page(project, show):
    project.skill(cases=[case("a")])
    project.config(retries=0)

    show("run", "--runner", "pydantic-ai", "--base-url", f"{project.dead_url}/hunter2/v1")

    assert "hunter2" not in (project.root / "page.html").read_text()


def test_a_candidate_that_never_finished_is_not_shown_as_a_deleted_skill(page, project, model, show):
    project.skill(cases=[case("a"), case("b")], body="Be warm.")
    model.script = lambda request: Hang() if "Be warm." in request.system else Say("Hello")
    process = project.start("run", *model.flags, "--baseline", "none", "--concurrency", 2)
    while sum("Be warm." in request.system for request in model.requests) < 2:
        assert process.poll() is None
        time.sleep(0.01)
    process.terminate()
    process.communicate()

    show("view")
    listed(page).click()

    expect(page.locator("article h2")).to_have_text(["baseline"])
    expect(page.get_by_role("heading", name="SKILL.md")).to_have_count(0)


def test_a_rubric_that_nobody_graded_has_not_passed(page, project, model, show):
    project.skill(cases=[case("a", judge={"rubric": ["It is kind"]})])
    model.script = lambda _: Say("Hello")
    assert project.run("trial", "skills/greeter", "--case", "a", *model.flags).code == 0

    show("view")

    expect(page.locator(".reasons li")).to_contain_text(["The rubric was not graded"])
    expect(page.locator(".reasons")).not_to_contain_text("passed")


def test_each_session_has_its_prompt_and_conversation(page, project, model, show):
    project.skill(cases=[{"name": "a", "sessions": ["One", "Two"], "workspace": {}, "assertions": POLITE}])
    model.script = lambda request: Say(f"Hello {request.prompt}")

    show("run", *model.flags)
    listed(page).click()

    expect(page.locator(".prompt pre")).to_have_text(["One", "Two"])
    expect(page.locator("h4, .assistant pre")).to_have_text(
        ["Session 1", "Hello One", "Session 2", "Hello Two"]
    )


def test_a_trial_shows_its_turns_actions_git_changes_and_documents(project, model, page, show):
    turns = {"turns": ["Start.", "Make the sheet."], "shell": True, "workspace": {"git": True}}
    project.skill(cases=[{"name": "work", "assertions": [{"kind": "length", "min": 1}]} | turns])
    commit = bash("echo '<b>new</b>' > a.txt; git add .; git commit -qm 'Add a'")
    steps = iter([commit, Say("Which?"), workbook("=SUM(B2:B3)"), Say("Done.")])
    model.script = lambda _: next(steps)

    show("run", *model.flags, "--allow-scripts")
    page.get_by_role("link", name="work", exact=True).click()

    expect(page.locator("h4")).to_have_text(["Turn 1", "Turn 2"])
    expect(page.locator(".tool pre", has_text="import openpyxl")).to_contain_text(
        re.compile("openpyxl\nbook")
    )
    expect(page.locator(".action").first).to_contain_text("shell echo")
    expect(page.locator("pre.diff .added", has_text="+<b>new</b>")).to_be_visible()
    expect(page.locator("pre.diff")).to_contain_text("Add a")
    expect(page.locator(".file", has_text="expenses.xlsx")).to_contain_text("B4: =SUM(B2:B3)")


def test_models_are_plotted_and_a_cell_of_the_heat_map_opens_its_trials(project, model, page, show):
    write_repository(project, tested=["topic00", "topic01"])
    describe(project, "skill-00", "topic00", "topic01")

    def route(request):
        chosen = choice(request, {name: tool["description"] for name, tool in request.tools.items()})
        return Call(chosen) if chosen else Say("Done")

    model.script = route
    models = ["--model", "openai:gpt-4o-mini", "--model", "openai:gpt-4o"]
    show("run", *model.flags, *models, "--rivals", "all", "--min-pass-rate", 0.5)

    expect(page.locator("table.runners tbody tr")).to_have_count(2)
    cheap, dear = (point.bounding_box() for point in page.locator(".scatter .point").all())
    assert cheap["x"] < dear["x"] and cheap["y"] == dear["y"]
    page.get_by_role("button", name="For skill-01, chose skill-00: 6 trials").first.click()
    page.locator(".opened a").first.click()
    expect(page.locator(".checks")).to_contain_text("the agent chose skill-00")


def test_the_trend_keeps_every_case_after_a_rerun_of_one_and_marks_a_new_model(project, model, page, show):
    project.skill(
        cases=[
            {"name": name, "task": name, "assertions": [{"kind": "contains", "value": "ok"}]}
            for name in ("<b>a", "b")
        ]
    )
    for reply, served, flags in (
        ("ok", "m-1", []),
        ("no", "m-1", []),
        ("ok", "m-2", ["--case", "=b", "--label", "retry"]),
    ):
        model.script = [Say(reply, model=served)]
        project.run("run", *model.flags, *flags)
    page.goto("file://" + project.run("view", "--trend").stdout.strip())

    expect(page.locator(".trend h3")).to_have_text("greeter (pydantic-ai) 50% now")
    expect(page.locator(".trend circle")).to_have_count(3)
    expect(page.locator(".trend")).to_contain_text("The model became m-2")
    expect(page.locator(".trend tbody tr")).to_contain_text(["<b>afailed", "retry"])
    expect(page.locator("section", has_text="Flakiest")).to_contain_text("1 of 2")


def test_a_study_shows_each_part_beside_its_effect_and_the_winning_diff(project, model, page):
    def look_at(*command):
        project.run(
            *command, "skills/greeter", *model.flags, "--max-trials", 90, "--html-output", "study.html"
        )
        page.goto((project.root / "study.html").as_uri())

    project.skill(cases=studies.cases(9), body=studies.BODY)
    model.script = studies.playing(["Greet <b>as a sailor."])
    look_at("ablate")
    expect(page.locator(".part", has_text="Answer like a sailor")).to_contain_text("needed +100%")
    expect(page.locator(".part", has_text="long ago")).to_contain_text("not shown")

    project.skill(body="Greet them.")
    look_at("optimize", "--rounds", 1)
    expect(page.locator(".reasons")).to_contain_text("proposal 1 is better")
    expect(page.locator("pre.diff .added").last).to_have_text("+Greet <b>as a sailor.")


def test_twenty_replies_are_graded_blind_by_keyboard_and_give_the_judge_s_agreement(project, model, page):
    project.skill(
        cases=[{"name": f"c{n}", "task": f"Task {n}", "judge": {"rubric": ["Is kind"]}} for n in range(20)]
    )

    def reply(request):
        if request.response_schema:
            return verdicts(request, "Go away" not in request.prompt)
        number = int(request.prompt.split()[-1])
        return Say("Welcome" if number < 10 else "Go away" if number < 18 else "Charming, as ever")

    model.script = reply
    project.run("run", *model.flags, "--judge", "pydantic-ai")
    page.goto(project.run("view", "--grade").stdout.strip())

    for number in range(1, 21):
        shown = page.locator("body").inner_text()
        assert f"statement {number} of 20" in shown and not re.search(
            "evidence for|passed|failed|Gate", shown
        )
        page.keyboard.press("p" if "Welcome" in shown else "f")
    project.write("grades.json", json.dumps(downloaded(page, lambda: page.keyboard.press("d"))))

    assert [project.run("grade", "--from", "grades.json").stdout[:9] for _ in range(2)] == [
        "Stored 20",
        "Stored 0 ",
    ]
    (found,) = json.loads(project.run("audit", "judge", "--json", "--html-output", "a.html").stdout)["judges"]
    assert (found["agreement"]["value"], found["kappa"]["value"]) == (0.9, 0.8)
    page.goto((project.root / "a.html").as_uri())
    expect(page.locator("td", has_text="Charming")).to_have_count(2)
