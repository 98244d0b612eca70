"""The page's figures agree with each other, or say why not, and long or odd texts can be read."""

import re

import pytest
from playwright.sync_api import expect

from support.model import Say
from support.pages import write_page
from support.reading import case, listed, open_case, part, total

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def untidy_report(tmp_path_factory):
    return write_page("untidy", tmp_path_factory.mktemp("untidy"))


@pytest.fixture
def untidy(page, untidy_report):
    page.goto(untidy_report.as_uri())
    return page


def test_a_half_is_rounded_alike_in_the_headline_and_the_table(page, project, show):
    project.skill(cases=[case(str(n), task="Hello" if n < 5 else "Bye") for n in range(8)])

    show("run")

    expect(total(page, "Pass rate")).to_have_text(["62%", "8 trials: 5 passed, 3 failed"])
    expect(part(page, "Pass rate").locator(".number")).to_have_text("62%")


def test_a_pass_rate_says_whether_it_counts_cases_or_trials(page, project, show):
    project.skill("once", [case("a", threshold=0.5)])
    project.skill("often", [case("b")])

    show("run", "--repeat", 3)

    expect(total(page, "Pass rate").last).to_have_text(
        "4 results: 4 passed; a case with a threshold counts once"
    )
    for skill, basis in {"once": "from 1 of 1 case", "often": "from 3 of 3 trials"}.items():
        expect(part(page, "Pass rate").locator("tr", has_text=skill)).to_contain_text(basis)


def test_a_change_that_leaves_out_retests_says_what_the_grid_adds_up_to(page, project, model, show):
    project.skill(cases=[case(str(n)) for n in range(8)], body="Be warm.")
    tries = []

    def reply(request):
        """One case fails at the first look, and mostly passes its retest."""
        if request.prompt != "Hello 0" or "Be warm." not in request.system:
            return Say("Hello")
        tries.append(request)
        return Say("No" if len(tries) < 5 else "Hello")

    model.script = reply
    show("run", *model.flags, "--baseline", "none", "--repeat", "auto", "--fail-on-regression")

    passed, tried = map(int, page.locator(".tally").first.inner_text().split("/"))
    in_the_grid = f"{(passed / tried - 1) / 8:+.0%}"
    expect(part(page, "Against the baseline").locator(".number")).not_to_have_text(in_the_grid)
    expect(page.locator(".remarks")).to_contain_text(f"the grid shows {in_the_grid}: it also has the retests")


def test_a_failed_gate_links_to_the_skills_at_fault_among_many(page, project, show):
    for number in range(14):
        project.skill(
            f"skill-{number:02}", [case(f"case {number}", task="Bye" if number in (3, 9) else "Hello")]
        )
    links = page.locator(".banner").get_by_role("link")

    show("run")
    expect(links).to_have_text(["skill-03", "skill-09"])
    links.last.click()
    expect(listed(page)).to_have_text(["case 9"])
    expect(listed(page)).to_be_in_viewport()
    page.get_by_role("button", name="Show all 14").click()
    expect(part(page, "Pass rate").locator("tbody a").nth(12)).to_be_focused()

    project.config(min_pass_rate=0.5, per_skill_min={"skill-09": 1})
    show("run")
    expect(links).to_have_text(["skill-09"])


def test_the_history_marks_the_version_of_the_run_that_is_viewed(page, project, show):
    project.skill(cases=[case("a", threshold=0.5)], body="Be warm.")
    first = project.report("--repeat", 3).json["run_id"]
    project.skill(body="Be curt.")
    project.run("run")
    project.run("grade", "--verdict", "fail")

    show("view", first)

    rows = part(page, "Across versions").locator("tbody tr")
    expect(rows.filter(has_text="this run")).to_contain_text("from 3 of 3 trials")
    expect(rows.filter(has_not_text="this run")).to_contain_text("from 0 of 1 trial")


def test_right_to_left_text_starts_on_the_right(untidy):
    reply = open_case(untidy, "الترحيب").locator(".assistant pre")
    ends = """node => [0, node.firstChild.length - 1].map((at) => {
        const letter = new Range();
        letter.setStart(node.firstChild, at);
        letter.setEnd(node.firstChild, at + 1);
        return letter.getBoundingClientRect().x;
    })"""

    (first, last), box = reply.evaluate(ends), reply.bounding_box()

    assert last < first and first > box["x"] + box["width"] - 30


def test_long_files_and_lists_are_folded_and_a_bare_svg_is_drawn(untidy):
    trial = open_case(untidy, "many files")
    table, last = (trial.locator(".file", has_text=name) for name in ("all.csv", "part-29.txt"))

    expect(trial.get_by_alt_text("a chart.svg")).to_have_js_property("naturalWidth", 120)
    assert table.bounding_box()["height"] < 400
    table.get_by_role("button", name="Show all 401 lines").click()
    assert table.bounding_box()["height"] > 4000
    expect(last).to_be_hidden()
    trial.get_by_text("27 more files").click()
    expect(last).to_be_visible()


def test_a_long_conversation_shows_its_ends_and_unfolds_for_a_search(untidy):
    trial = open_case(untidy, "many steps")
    middle = trial.locator(".tool", has_text=re.compile(r"B-14\b"))

    expect(trial.locator(".checks")).to_be_in_viewport()
    expect(trial.locator(".assistant")).to_be_visible()
    expect(middle).to_be_hidden()

    untidy.keyboard.type("/B-14")
    open_case(untidy, "many steps")
    expect(middle.locator("mark")).to_be_visible()
