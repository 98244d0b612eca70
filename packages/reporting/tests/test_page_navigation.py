"""Finding a trial on the page, linking to it, and getting back by keyboard."""

import pytest
from playwright.sync_api import expect

from support.browser import tab
from support.model import Call, Fail, Finish, Say
from support.pages import PAGE
from support.project import Project
from support.reading import case, listed, open_case

pytestmark = pytest.mark.slow

ODD_NAME = "it's (nearly) 100%? [yes] é"


@pytest.fixture(scope="module")
def large_report(tmp_path_factory):
    """220 cases, of which 213 are about parcels."""
    names = [*(f"parcel {n:03}" for n in range(213)), *(f"letter {n}" for n in range(6))]
    with Project(tmp_path_factory.mktemp("large")) as project:
        project.skill("post", [case(name) for name in names])
        project.skill("waver", [case(ODD_NAME)])
        project.run("run", "--repeat", 2, "--html-output", PAGE)
        return project.root / PAGE


@pytest.fixture
def large(page, large_report):
    page.goto(large_report.as_uri())
    return page


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def expect_to_be_at(link):
    expect(link).to_be_focused()
    expect(link).to_be_in_viewport()


def test_search_reads_all_of_a_trial_and_opens_the_one_that_matched(page, project, model, show):
    tool = {"name": "look_up", "parameters": {"who": "string"}, "returns": "a countess"}
    talk = {"name": "talks", "turns": ["Begin", "And the zebra?"], "assertions": case("")["assertions"]}
    calls = case("calls", tools=[tool])
    project.skill(
        cases=[case("judged", judge={"rubric": ["It is kind"]}), case("cut"), talk, calls, case("varies")]
    )
    variations = iter(["Hello", "Hello", "Hello (walrus)"])

    def reply(request):
        if request.response_schema:
            return Fail(400, "a gremlin")
        if request.prompt == "Hello calls" and not request.turn:
            return Call("look_up", {"who": "Lovelace"})
        if request.prompt == "Hello cut":
            return Say("Hello", finish=Finish.CUT)
        said = {"Begin": "A giraffe"}.get(request.prompt, "Hello")
        return Say(next(variations) if request.prompt == "Hello varies" else said)

    model.script = reply
    show("run", *model.flags, "--judge", "pydantic-ai", "--repeat", 3, "--concurrency", 1)
    stop_note = page.locator(".grid tr", has_text="cut").locator(".line bdi").last.inner_text()

    searches = {"gremlin": "judged", stop_note: "cut", "GIRAFFE zebra": "talks", "lovelace countess": "calls"}
    for words, found in (searches | {"(walrus": "varies"}).items():
        page.get_by_label("Search").fill(words)
        expect(listed(page)).to_have_text([found])
    expect(page.locator(".excerpt")).to_have_text("Hello (walrus)")
    trial = open_case(page, "varies")
    expect(trial.locator(".arm")).to_contain_text("run 3")
    expect(trial.locator(".assistant mark")).to_have_text("(walrus")


def test_a_case_that_moved_opens_on_a_pair_of_trials_that_shows_the_move(page, project, model, show):
    project.skill(cases=[case("fell", threshold=0.5), case("rose")], body="Be warm.")
    plays = {("fell", True): "+-+-", ("fell", False): "+-++", ("rose", True): "-++-", ("rose", False): "-+--"}
    plays = {key: iter(results) for key, results in plays.items()}
    model.script = lambda request: Say(
        "Hello" if next(plays[request.prompt.split()[-1], "Be warm." in request.system]) == "+" else "No"
    )
    show("run", *model.flags, "--baseline", "none", "--repeat", 4, "--concurrency", 1)

    open_case(page, "fell")
    expect(page.locator(".arm .badge")).to_have_text(["failed", "passed"])
    press(page, "Escape")
    page.get_by_role("link", name="1 case rose").click()
    open_case(page, "rose")
    expect(page.locator(".arm .badge")).to_have_text(["passed", "failed"])


def test_the_count_is_of_matches_and_show_more_moves_on_to_the_first_new_row(large):
    large.get_by_label("Search").fill("parcel")
    expect(large.get_by_role("status")).to_have_text("213 of 220 cases")
    expect(listed(large)).to_have_count(200)

    large.locator("button", has_text="Show more").press("Enter")

    expect(listed(large)).to_have_count(213)
    expect_to_be_at(listed(large).nth(200))


def test_the_filter_is_in_the_address_of_the_grid_and_of_a_trial(large, browser):
    large.get_by_label("Search").fill("letter")
    large.get_by_label("Result").select_option("Passed")
    large.get_by_label("Skill").select_option("post")
    large.reload()
    expect(listed(large)).to_have_count(6)
    open_case(large, "letter 3")

    with tab(browser) as other:
        other.goto(large.evaluate("location.href"))
        press(other, "Escape")
        chosen = [other.get_by_label(name).input_value() for name in ("Search", "Result", "Skill")]
        assert chosen == ["letter", "passed", "post"]
        expect_to_be_at(listed(other).filter(has_text="letter 3"))


def test_a_link_is_found_however_a_chat_program_encodes_it(large):
    large.get_by_label("Skill").select_option("waver")
    link = listed(large).get_attribute("href").partition("?")[0]
    file = large.url.partition("#")[0]

    assert "'" not in link and ")" not in link
    for variant in (link, link.replace("%27", "'").replace("%C3%A9", "%c3%a9"), link.replace("%5B", "[")):
        large.goto("about:blank")
        large.goto(file + variant)
        expect(large.locator("#trial h1")).to_have_text(ODD_NAME)


def test_every_way_back_from_a_trial_leads_to_where_the_reader_was(large):
    row = large.locator(".grid tbody tr").nth(150)
    back_link = large.locator("#trial nav a").first
    ways = [
        lambda: press(large, "Escape"),
        lambda: back_link.press("Enter"),
        lambda: large.evaluate("history.back()"),
    ]

    for left_by, go_back in zip(
        [row.locator("th a"), row.locator("th a"), row.locator(".mark").last], ways, strict=True
    ):
        left_by.press("Enter")
        expect(large.locator("#trial h1")).to_be_focused()
        go_back()
        expect_to_be_at(left_by)

    name = listed(large).last.inner_text()
    listed(large).last.press("Enter")
    press(large, "j", "j", "k", "Escape")
    assert listed(large).nth(199).inner_text() == name
    expect_to_be_at(listed(large).nth(200))


def test_on_a_trial_s_page_a_mark_keeps_the_focus_and_slash_searches(large):
    open_case(large, "parcel 007").get_by_label("candidate run 2").press("Enter")
    expect(large.locator("#trial [aria-current]:focus")).to_have_attribute("title", "candidate run 2: passed")

    press(large, "/", *"letter")

    expect_to_be_at(large.get_by_label("Search"))
    expect(listed(large)).to_have_count(6)


def test_every_stop_of_the_tab_key_shows_the_focus(page, project, show):
    outline = "(({outlineStyle, outlineWidth}) => [outlineStyle, outlineWidth])(getComputedStyle(document.activeElement))"
    stops = "main :is(a[href], button, input, select, textarea, summary, [tabindex='0']):visible"
    project.skill(cases=[case("long", task="line\n" * 50)])
    show("run", "--baseline", "none", "--repeat", 2)

    for view in ("overview", "trial"):
        if view == "trial":
            open_case(page, "long")
        page.get_by_role("button", name="Light / dark").focus()
        for stop in range(page.locator(stops).count()):
            press(page, "Tab")
            assert page.evaluate(outline) == ["solid", "2px"], (view, stop)
