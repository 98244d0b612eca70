"""Settings and fixtures for every test in the workspace."""

import pytest
from hypothesis import HealthCheck, settings

from .git import Git
from .model import ScriptedModel
from .needs import require_sandbox, what_was_lacking
from .project import Project

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line("markers", "needs_sandbox: runs only where bwrap works")
    config.addinivalue_line("markers", "slow: left to `just test-slow`")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "langchain" in item.nodeid.lower():
            item.add_marker("slow")


def pytest_runtest_setup(item):
    if item.get_closest_marker("needs_sandbox"):
        require_sandbox()


def pytest_terminal_summary(terminalreporter):
    for line in what_was_lacking(terminalreporter.stats.get("skipped", ())):
        terminalreporter.write_line(line, yellow=True)


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path) as project:
        yield project


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    # Imported here, since most tests need no Playwright.
    from .browser import BROWSERS

    with BROWSERS[request.param]() as browser:
        yield browser


@pytest.fixture
def page(browser):
    from .browser import tab

    with tab(browser) as page:
        yield page


@pytest.fixture
def show(page, project):
    """Run the command, and open the page that it wrote."""

    def show(*args):
        result = project.run(*args, "--output" if args[0] == "view" else "--html-output", "page.html")
        assert result.code in (0, 1), result.stderr
        page.goto("about:blank")
        page.goto((project.root / "page.html").as_uri())

    return show


@pytest.fixture
def git(project):
    return Git(project)
