"""The manual's commands run and print what it shows, its samples load, and its links lead somewhere."""

import re

import pytest

from manual.following import assert_output_is_as_shown, follow_the_python_guide
from manual.generated import renewed_pages
from manual.pages import DOCS, ROOT, blocks, pages, pages_to_follow, texts
from skilllens_schema import parse_config, parse_evals

PAGES = pages_to_follow(with_products=False)


@pytest.mark.slow
@pytest.mark.parametrize("name", PAGES)
def test_commands_run_and_print_what_is_shown(project, model, name):
    """tests/products runs the pages that need Claude Code."""
    assert_output_is_as_shown(PAGES[name], project, model)


def test_output_is_shown_only_where_it_is_compared():
    assert [page for page in pages() if texts(page, "console") and page not in PAGES.values()] == []


@pytest.mark.slow
def test_the_python_guide_runs(project):
    follow_the_python_guide(project)


def test_the_settings_and_flags_are_the_code_s():
    """To renew them: `just renew-docs`."""
    for page, text in renewed_pages():
        assert page.read_text() == text


def test_samples_load(project):
    home = project.write("env/Dockerfile", "").parents[1]
    suites = [text for page in pages() for text in texts(page, "yaml") if text.startswith("cases:")]
    configs = [text for page in pages() if DOCS in page.parents for text in texts(page, "toml")]
    assert suites and configs
    assert [each for text in suites for each in parse_evals(text, home / "a.eval.yaml").diagnostics] == []
    assert [each for text in configs for each in parse_config(text).diagnostics] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    for link in re.findall(r"\]\((?!http)(.+?)\)", page.read_text()):
        path, _, anchor = link.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def test_links_lead_somewhere_in_the_repository():
    """`just docs` checks them on the site."""
    broken = [
        (page, target, anchor)
        for page in [*pages(), ROOT / "CHANGELOG.md"]
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_contents_list_every_page():
    listed = {target for index in (ROOT, DOCS) for target, _ in links(index / "README.md")}
    assert [
        page for page in DOCS.glob("**/*.md") if "examples" not in page.parts and page not in listed
    ] == []


def test_a_package_s_readme_stands_alone():
    """On a package index, a relative link leads nowhere."""
    readmes = ROOT.glob("[ap]*/*/README.md")
    assert [(page, target) for page in readmes for target, _ in links(page) if target != page] == []


def test_the_files_that_a_page_names_in_the_source_exist():
    prose = "\n".join(page.read_text() for page in DOCS.glob("**/*.md"))
    named = re.findall(r"`((?:packages|apps)/[\w./-]+)`", prose)
    assert named and [path for path in named if not (ROOT / path).exists()] == []


def test_a_file_that_the_reader_must_write_is_named_in_the_text():
    """GitHub does not show a block's title."""
    files = [(page, block.file) for page in pages() for block in blocks(page) if block.file]
    assert files and [each for each in files if f"`{each[1]}`" not in each[0].read_text()] == []


def test_each_guarantee_names_a_test_that_exists():
    text = (DOCS / "reference/security.md").read_text()
    tables = re.findall(r"\| Guarantee \| Test \|\n.*\n((?:\|.*\n)+)", text)
    named = [row.split("|")[-2].strip(" `") for table in tables for row in table.splitlines()]
    files = [*ROOT.glob("tests/**/test_*.py"), *ROOT.glob("packages/*/tests/test_*.py")]
    written = {name for file in files for name in re.findall(r"def (test_\w+)", file.read_text())}
    assert named and set(named) <= written
