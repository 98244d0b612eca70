"""The manual's commands run, its samples load and its links lead somewhere."""

import os
import re

import pytest

from settings_table import settings_table
from skilllens_schema import parse_config, parse_evals
from support import real_work
from support.manual import ROOT, blocks, follow_the_guide, pages, run_script, scripts
from test_examples import GOOD_AGENT

SCRIPTS = scripts(with_products=False)


def follows_the_examples(request):
    is_of_real_work = real_work.is_user(request) or any(
        phrase in request.prompt for phrase in real_work.GOOD_AGENT
    )
    if is_of_real_work:
        return real_work.playing(real_work.GOOD_AGENT)(request)
    turns = next((turns for phrase, turns in GOOD_AGENT.items() if phrase in request.prompt), None)
    step = turns and turns[request.turn]
    return step(request) if callable(step) else step


@pytest.mark.slow
@pytest.mark.parametrize("page", SCRIPTS)
def test_commands_run(project, model, git, page):
    """tests/products runs the pages that need Claude Code."""
    run_script(project, model, git, SCRIPTS[page], fallback=follows_the_examples)


@pytest.mark.slow
def test_the_python_guide_runs(project):
    follow_the_guide(project)


def test_the_table_of_settings_is_the_code_s():
    """To renew it: `python tests/settings_table.py`."""
    assert settings_table() in (ROOT / "docs/configuration.md").read_text()


def test_samples_load(project):
    home = project.write("env/Dockerfile", "").parents[1]
    suites = [text for page in pages() for text in blocks(page, "yaml") if text.startswith("cases:")]
    configs = [text for page in pages() if "docs" in page.parts for text in blocks(page, "toml")]
    assert suites and configs
    assert [each for text in suites for each in parse_evals(text, home / "a.eval.yaml").diagnostics] == []
    assert [each for text in configs for each in parse_config(text).diagnostics] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    links = [
        (page, *link.partition("#"))
        for page in pages()
        for link in re.findall(r"\]\((?!http)(.+?)\)", page.read_text())
    ]
    targets = [(page, page.parent / path if path else page, anchor) for page, path, _, anchor in links]
    assert [
        each for each in targets if not each[1].exists() or (each[2] and each[2] not in anchors(each[1]))
    ] == []
    listed = {os.path.normpath(target) for page, target, _ in targets if page == ROOT / "README.md"}
    assert set(map(str, ROOT.glob("docs/*.md"))) <= listed


def test_each_guarantee_names_a_test_that_exists():
    tables = re.findall(
        r"\| Guarantee \| Test \|\n.*\n((?:\|.*\n)+)", (ROOT / "docs/security.md").read_text()
    )
    named = [row.split("|")[-2].strip(" `") for table in tables for row in table.splitlines()]
    files = [*ROOT.glob("tests/**/test_*.py"), *ROOT.glob("packages/*/tests/test_*.py")]
    written = {name for file in files for name in re.findall(r"def (test_\w+)", file.read_text())}
    assert named and set(named) <= written
