"""What a reader writes or chooses on the page is not lost, and what people graded is shown."""

import re

import pytest
from playwright.sync_api import expect

from support.browser import downloaded, served, tab
from support.model import Say, verdicts
from support.reading import case, listed, open_case

pytestmark = pytest.mark.slow

KIND = {"rubric": ["It is kind"]}


def write_note(page, name, note):
    open_case(page, name)
    page.get_by_label("Your note").fill(note)
    page.keyboard.press("Escape")


def all_notes(page):
    found = downloaded(page, page.get_by_role("button", name="Download all notes").click)
    return {(each["skill_name"], each["case_name"]): each["note"] for each in found["notes"]}


def second_tab(page, fragment=""):
    other = page.context.new_page()
    other.goto(page.url.partition("#")[0] + fragment)
    return other


def test_two_tabs_keep_each_other_s_notes_and_one_download_has_every_skill_s(page, project, show):
    project.skill("greeter", [case("first"), case("silent")])
    project.skill("waver", [case("second")])
    show("run")
    other = second_tab(page)

    write_note(other, "second", "two")
    page.bring_to_front()
    write_note(page, "first", "one")

    # Tabs may be in two processes, which hear of a write a moment later.
    expect(page.locator(".grid tr", has_text="second").locator(".badge")).to_have_text("note")
    page.reload()
    assert all_notes(page) == {("greeter", "first"): "one", ("waver", "second"): "two"}


def test_a_note_marks_its_case_is_searched_and_outlasts_regrades_but_not_a_new_run(page, project, show):
    project.skill(cases=[case("first"), case("second")])
    show("run")
    write_note(page, "second", "too curt")

    for _ in range(2):
        show("regrade")
        expect(page.locator(".grid tr:has(.badge) th a")).to_have_text(["second"])
    page.get_by_label("Result").select_option("With a note")
    expect(listed(page)).to_have_text(["second"])
    page.get_by_label("Search").fill("curt")
    open_case(page, "second")
    expect(page.get_by_label("Your note")).to_have_value("too curt")

    show("run")
    expect(page.locator(".grid .badge")).to_have_count(0)


def test_without_storage_notes_and_grades_come_with_a_warning_and_can_be_downloaded(browser, project, model):
    project.skill(cases=[case("first", judge=KIND)])
    model.script = lambda request: verdicts(request) if request.response_schema else Say("Hello")
    project.run("run", *model.flags, "--judge", "pydantic-ai", "--html-output", "page.html")
    policy = "sandbox allow-scripts allow-downloads"

    with served(project.root / "page.html", policy) as address, tab(browser, offline=False) as page:
        page.goto(address)
        open_case(page, "first")
        expect(page.get_by_role("alert")).to_have_count(0)
        page.get_by_label("Your note").fill("one")
        expect(page.get_by_role("alert")).to_contain_text("not saving")
        page.keyboard.press("Escape")
        assert all_notes(page) == {("greeter", "first"): "one"}

        page.get_by_role("link", name="Grade the replies").click()
        page.keyboard.press("p")
        expect(page.get_by_role("alert")).to_contain_text("not saving")


def test_two_tabs_keep_each_other_s_grades_and_a_button_keeps_the_focus(page, project, model, show):
    project.skill(cases=[case(name, judge=KIND) for name in "abc"])
    model.script = lambda request: verdicts(request) if request.response_schema else Say("Hello")
    show("run", *model.flags, "--judge", "pydantic-ai")
    page.get_by_role("link", name="Grade the replies").click()
    other = second_tab(page, "#grade")

    other.get_by_role("button", name="Skip").press("Enter")
    expect(other.get_by_role("button", name="Skip")).to_be_focused()
    other.keyboard.press("f")
    page.bring_to_front()
    page.keyboard.press("p")

    expect(page.get_by_role("status")).to_contain_text("2 graded")
    assert "passed" not in page.title()
    grades = downloaded(page, lambda: page.keyboard.press("d"))["grades"]
    assert [each["verdict"] for each in grades] == ["pass", "fail"]


def test_a_person_s_latest_grade_is_shown_on_its_trial_and_after_a_regrade(page, project, model, show):
    project.skill(cases=[case("first"), case("second", judge=KIND)])
    model.script = lambda request: verdicts(request) if request.response_schema else Say("Hello")
    project.run("run", *model.flags, "--judge", "pydantic-ai", "--repeat", 2)
    for grade in (["partial"], ["fail", "--notes", "<b>Too</b> curt"], ["fail", "--line", "r1"]):
        assert project.run("grade", "--case", "second", "--repetition", 2, "--verdict", *grade).code == 0

    for command in (["view"], ["regrade", "--base-url", f"{model.url}/v1"]):
        show(*command)
        page.get_by_label("Result").select_option("Graded by a person")
        expect(page.locator(".grid .badge")).to_have_text(["graded fail", "statement graded"])
        trial = open_case(page, "second")
        expect(trial.locator(".arm")).to_contain_text("passedrun 2")
        expect(trial.locator("> .grade")).to_have_text(re.compile("graded fail by .*: <b>Too</b> curt"))
        expect(trial.locator(".checks li", has_text="It is kind")).to_contain_text("graded fail")


def test_storage_is_opened_only_once_the_browser_knows_of_the_page(page, project, show):
    """Chromium's race is too rare to meet in a test, so this holds to the order that avoids it."""
    page.add_init_script("""
        window.touched = [];
        for (const [owner, name] of [[Document.prototype, "cookie"], [window, "localStorage"]]) {
            const { get } = Object.getOwnPropertyDescriptor(owner, name);
            Object.defineProperty(owner, name, { get() { touched.push(name); return get.call(this); } });
        }
    """)
    project.skill("greeter", [case("first")])
    show("run")
    assert page.evaluate("touched") == ["cookie", "localStorage"]


def test_the_chosen_theme_outlasts_a_reload(page, project, show):
    def is_dark():
        return (
            int(re.search(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0]) < 50
        )

    project.skill(cases=[case("first")])
    show("run")
    at_first = is_dark()

    page.get_by_role("button", name="Light / dark").click()
    page.reload()

    assert is_dark() != at_first
