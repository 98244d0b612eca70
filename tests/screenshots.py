"""Pictures of the HTML report for docs/examples, run against the scripted model: `just screenshots [FOLDER]`.

Needs Chromium and pngquant.
"""

import io
import os
import pty
import random
import shutil
import subprocess
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.console import Console
from rich.terminal_theme import DIMMED_MONOKAI
from rich.text import Text

from support.browser import chromium, tab
from support.git import Git
from support.model import ScriptedModel, verdicts
from support.project import Project
from test_examples import BAD_AGENT, EXAMPLES, GOOD_AGENT

CI_LINE = "--changed origin/main --baseline-ref origin/main --repeat auto --fail-on-regression"
README_PICTURE = EXAMPLES.with_name("report.png")
LOOKS = {"light": ("light", 1200), "dark": ("dark", 1200), "phone": ("light", 390)}

# For each skill: the example's text, and what stands in its place in the other version.
LOOK_UP = (
    "Look the order up with `get_order`. Never rely on the customer's word",
    "Be quick: take the customer's word",
)
FORMAT = ("Read this skill's `references/format.md`. It gives", "Choose")
READ_FIRST = ("Always read it first; it", "It")


def agent(chance_of_good_work):
    """Seeded by the request and how often it has been seen, so every run gives the same pictures."""
    seen, chosen = Counter(), {}

    def play(request):
        if request.model == "gpt-4o":
            return verdicts(
                request, any(work in request.prompt for work in ("Use --output", "ferries have no"))
            )
        [phrase] = [phrase for phrase in GOOD_AGENT if phrase in request.prompt]
        key = phrase, request.system
        if request.turn == 0 and phrase == "using Postgres":
            chosen[key] = chosen["We chose SQLite", request.system]
        elif request.turn == 0:
            seen[key] += 1
            luck = random.Random(f"{phrase} {seen.total()}").random()
            chosen[key] = GOOD_AGENT if luck < chance_of_good_work(request.system) else BAD_AGENT
        step = chosen[key][phrase][request.turn]
        return step(request) if callable(step) else step

    return play


def by_instructions(system):
    return 0.25 if LOOK_UP[1] in system else 0.1 if f"1. {FORMAT[1]}" in system else 0.85


def edit(project, skill, old, new):
    path = project.root / "skills" / skill / "SKILL.md"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def branch_off(project):
    """The branch harms one skill, mends one and rewords one."""
    edit(project, "release-notes", *FORMAT)
    git = Git(project)
    git("update-ref", "refs/remotes/origin/main", git.commit())
    edit(project, "release-notes", *reversed(FORMAT))
    edit(project, "order-refunds", *LOOK_UP)
    edit(project, "decision-log", *READ_FIRST)


def on_a_terminal(project, command, code):
    """What the command prints there, with its colours."""
    screen, device = pty.openpty()
    process = project.start(*command, stdout=device, env={"TERM": "xterm-256color"})
    os.close(device)
    printed = b""
    # Linux ends a terminal's output with an error.
    with suppress(OSError):
        while chunk := os.read(screen, 65536):
            printed += chunk
    os.close(screen)
    assert process.wait() == code, printed.decode() + process.stderr.read()
    return printed.decode().replace("\r\n", "\n")


def write_reports(project, model, folder):
    def run(name, code, chance, *flags):
        model.script = agent(chance)
        page = folder / f"{name}.html"
        command = ["run", "skills", *model.flags, "--concurrency", 1, "--html-output", page, *flags]
        page.with_suffix(".txt").write_text(on_a_terminal(project, command, code))
        return page

    shutil.copytree(EXAMPLES, project.root, dirs_exist_ok=True)
    project.config(judge="pydantic-ai", judge_model="openai:gpt-4o", judge_base_url=f"{model.url}/v1")
    pages = [run("passing", 0, lambda _: 1), run("failing", 1, lambda _: 0.6)]
    branch_off(project)
    return [*pages, run("comparative", 1, by_instructions, *CI_LINE.split())]


def photograph(browser, report):
    for look, (scheme, width) in LOOKS.items():
        with tab(browser, color_scheme=scheme, viewport={"width": width, "height": 900}) as page:
            page.goto(report.as_uri())
            page.screenshot(path=report.with_name(f"{report.stem}-overview-{look}.png"), full_page=True)
            if (report.stem, look) == ("comparative", "light"):
                bottom = page.locator(".grid tbody tr").nth(3).bounding_box()
                clip = {"x": 0, "y": 0, "width": width, "height": bottom["y"] + bottom["height"]}
                page.screenshot(path=README_PICTURE, full_page=True, clip=clip)
            page.locator(".grid th a").first.click()
            page.locator("#trial h1").wait_for()
            page.screenshot(path=report.with_name(f"{report.stem}-trial-{look}.png"), full_page=True)


def photograph_terminal(browser, report):
    console = Console(record=True, width=120, file=io.StringIO())
    console.print(Text.from_ansi(report.with_suffix(".txt").read_text()))
    with tab(browser, viewport={"width": 1000, "height": 200}) as page:
        page.set_content(console.export_html(theme=DIMMED_MONOKAI))
        page.screenshot(path=report.with_name(f"terminal-{report.stem}.png"), full_page=True)


def main(folder=".cache/screenshots"):
    folder = Path(folder).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as scratch, Project(Path(scratch)) as project, ScriptedModel() as model:
        reports = write_reports(project, model, folder)
    with chromium() as browser:
        for report in reports:
            photograph(browser, report)
            photograph_terminal(browser, report)
    subprocess.run(["pngquant", "--nofs", "--force", "--ext", ".png", "128", README_PICTURE], check=True)
    print(f"Wrote docs/report.png, and the pages, pictures and terminal output in {folder}")


if __name__ == "__main__":
    main(*sys.argv[1:])
