"""What must hold on every kind of page that we write."""

from functools import cache
from itertools import product

import pytest
from axe_playwright_python.sync_playwright import Axe

from support.browser import BROWSERS, chromium, firefox, served, tab
from support.pages import PAGES, each_view, write_page

pytestmark = pytest.mark.slow

# For each kind of page: its verdict, then a reason, then figures.
SUMMARIES = {
    "passing": ["Gate passed", "Every case passed", "100%", "9 trials: 9 passed"],
    "failing": ["Gate failed", "is below the required 100%", "Cost", "did not hold"],
    "comparison": ["Gate failed", "'order-refunds' got worse", "Pass rate", "better", "95%: -"],
    "work": ["Gate passed", "Every case passed", "plus the played user"],
    "untidy": ["Gate failed", "1 trial errored", "50%", "the model is away"],
    "benchmark": ["No gate", "sets it no bar", "3 on the baseline", "+100%"],
    "models": ["Gate failed", "below the required 60%", "75% (6/8)", "The cheapest", "for skill-01"],
    "ablate": ["Which parts earn", "1 of the 2 parts of greeter was shown to be needed", "Trials", "+100%"],
    "optimize": ["a better version", "proposal 1 is better", "+100%", "it won"],
    "suite_audit": ["Can these checks fail", "2 findings in 3 cases", "echo-passes"],
    "judge_audit": ["Can this judge be believed", "Against 3 labels", "67%", "Charming"],
    "trend": ["Skills over time", "1 of 5 cases failed", "75%", "greets guest 3"],
    "stopped": ["Stopped", "interrupted by SIGTERM", "3 trials not run", "unfinished"],
    "empty_trend": ["Skills over time", "No run has ended yet"],
    "nothing_changed": ["Gate passed", "No skill changed"],
}
POLICIES = [
    "script-src 'self'",
    # Jenkins's, which blocks the style too.
    "sandbox allow-same-origin; default-src 'none'; img-src 'self'; style-src 'self'",
]
DESKTOP, PHONE = {"width": 1200, "height": 800}, {"width": 360, "height": 700}
# The only rules whose answer a theme or a width can change.
RULES_OF_COLOUR = ["color-contrast", "link-in-text-block"]
RULES_OF_LAYOUT = ["scrollable-region-focusable", "target-size"]


@pytest.fixture(scope="session")
def written(tmp_path_factory):
    return cache(lambda kind: write_page(kind, tmp_path_factory.mktemp(kind)))


def assert_is_summarised(page, kind):
    shown, (verdict, reason, *figures) = page.inner_text("body"), SUMMARIES[kind]
    assert verdict in page.inner_text("h1") and reason in page.inner_text(".reasons"), shown
    assert [text for text in (*figures, "Scripts are blocked") if text not in shown] == [], shown


def test_with_javascript_off_every_page_has_its_verdict_in_chromium(written):
    with chromium() as browser, tab(browser, java_script_enabled=False) as page:
        for kind in PAGES:
            page.goto(written(kind).as_uri())
            assert_is_summarised(page, kind)


def test_with_javascript_off_every_page_has_its_verdict_in_firefox(written):
    with firefox({"javascript.enabled": False}) as browser, tab(browser) as page:
        for kind in PAGES:
            page.goto(written(kind).as_uri())
            assert_is_summarised(page, kind)


@pytest.mark.parametrize("launch", BROWSERS.values(), ids=BROWSERS)
def test_under_a_policy_that_blocks_scripts_every_page_has_its_verdict(launch, written):
    blocked = "Content.Security.Policy|Blocked script"
    with launch() as browser, tab(browser, offline=False, may_log=blocked) as page:
        for policy, kind in product(POLICIES, PAGES):
            with served(written(kind), policy) as address:
                page.goto(address)
                assert_is_summarised(page, kind)


@pytest.mark.parametrize("launch", BROWSERS.values(), ids=BROWSERS)
def test_every_view_is_drawn_without_an_error_and_fits_a_phone(launch, written):
    with launch() as browser, tab(browser, viewport=PHONE) as page:
        for kind in PAGES:
            for view in each_view(page, kind, written(kind)):
                assert "Scripts are blocked" not in page.text_content("main"), (kind, view)
                assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], (kind, view)


@pytest.mark.parametrize("launch", BROWSERS.values(), ids=BROWSERS)
def test_the_header_fits_a_phone_whatever_the_run_s_id(launch, written):
    with launch() as browser, tab(browser, viewport=PHONE) as page:
        page.goto(written("passing").as_uri())
        # Firefox breaks no line at a hyphen between digits.
        page.evaluate("document.querySelector('header span').textContent = 'run 20260101-000000-000000'")
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def grave_faults(page, *rules):
    """What axe-core finds serious or critical, by these rules or else by all."""
    options = {"resultTypes": ["violations"]} | ({"runOnly": rules} if rules else {})
    found = page.evaluate("async options => (await axe.run(options)).violations", options)
    return [
        (each["id"], each["nodes"][0]["html"]) for each in found if each["impact"] in ("serious", "critical")
    ]


@pytest.mark.parametrize("kind", PAGES)
def test_axe_finds_nothing_serious_on_any_view_in_either_theme(written, kind):
    with chromium() as browser, tab(browser) as page:
        for view in each_view(page, kind, written(kind)):
            page.evaluate(Axe().axe_script)
            page.emulate_media(color_scheme="light")
            page.set_viewport_size(DESKTOP)
            assert grave_faults(page) == [], view
            page.emulate_media(color_scheme="dark")
            assert grave_faults(page, *RULES_OF_COLOUR) == [], (view, "dark")
            page.set_viewport_size(PHONE)
            assert grave_faults(page, *RULES_OF_LAYOUT) == [], (view, "phone")


def test_axe_finds_nothing_serious_on_the_summary_without_scripts(written):
    """The policy blocks the page's scripts, and not the one that the test runs."""
    with chromium() as browser, tab(browser, offline=False, may_log="Content Security Policy") as page:
        with served(written("comparison"), POLICIES[0]) as address:
            page.goto(address)
        page.evaluate(Axe().axe_script)
        for theme in ("light", "dark"):
            page.emulate_media(color_scheme=theme)
            assert grave_faults(page) == [], theme
