"""What skill-lens writes inside a skill does not become part of it."""

import json

from support.model import Call, Say

CASES = [{"name": "c", "task": "Hello", "workspace": {}}]
REPORTS = {"json": "r.json", "junit": "r.xml", "markdown": "r.md", "html": "r.html", "scorecard": "card.md"}


def versions(project, *flags):
    runs = json.loads(project.run("runs", "list", "--json", *flags).stdout)
    return [run["origin"]["skills"]["greeter"] for run in runs]


def test_reports_and_exports_of_earlier_runs_stay_out_of_the_skill(project, model):
    skill = project.skill(cases=CASES, files={"notes.md": "## skill-lens tips"})
    outputs = [word for kind, name in REPORTS.items() for word in (f"--{kind}-output", skill / "out" / name)]
    project.run("run", *outputs)
    assert project.run("runs", "export", "--output", skill / "trials").code == 0
    assert project.run("runs", "export", "--portable", "--output", skill / "replay").code == 0

    model.script = [Call("list_skill_files", {}), Say("Hello")]
    project.run("run", *model.flags)

    assert model.requests[1].tool_results[0].split() == ["notes.md"]
    first, second = versions(project)
    assert first == second


def test_a_store_among_a_skills_files_neither_joins_them_nor_hides_them(project):
    skill = project.skill(cases=CASES, files={"references/style.md": "a"})
    store = ["--store", skill / "references"]
    project.run("run", *store)
    # Another store, as it is in the moment between making its database and writing its .gitignore.
    project.write("skills/greeter/starting/skill-lens.db", "")
    project.write("skills/greeter/starting/.gitignore", "")
    project.run("run", *store)

    first, second = versions(project, *store)
    assert first == second
