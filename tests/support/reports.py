"""Every report of one run, to check that they say the same."""

import json
from types import SimpleNamespace
from xml.etree import ElementTree

from .browser import chromium, tab

FILES = {"json": "r.json", "junit": "r.xml", "markdown": "r.md", "html": "r.html", "scorecard": "card.md"}


def report_flags(project):
    return [word for kind, name in FILES.items() for word in (f"--{kind}-output", project.home / name)]


def read_reports(project, code, console):
    texts = {kind: (project.home / name).read_text() for kind, name in FILES.items()}
    return SimpleNamespace(
        code=code,
        console=console,
        json=json.loads(texts["json"]),
        junit=ElementTree.fromstring(texts["junit"].encode()),
        junit_text=texts["junit"],
        markdown=texts["markdown"].replace("\\", ""),
        scorecard=texts["scorecard"].replace("\\", ""),
    )


def every_report(project, *args):
    result = project.run(*args, *report_flags(project))
    assert (project.home / FILES["json"]).exists(), result.stdout + result.stderr
    return read_reports(project, result.code, result.stdout)


def page_text(project, *links):
    """What the last HTML report shows: its overview or, after a click on each of `links`, a trial."""
    with chromium() as browser, tab(browser) as page:
        page.goto((project.home / FILES["html"]).as_uri())
        for link in links:
            page.get_by_role("link", name=link, exact=True).first.click()
            page.locator("#trial h1").wait_for()
        return page.locator("body").inner_text()
