import json
from urllib.request import url2pathname

import pytest

from skilllens_authoring import scaffold
from skilllens_schema import json_schema, load_suite

TODO = "TODO(skill-lens)"
CASES = "cases: [{name: mine, task: Hi, assertions: [{kind: contains, value: Hello}]}]"


def fill_in(file):
    file.write_text(file.read_text().replace(TODO, "some"))


def test_a_scaffold_is_refused_until_it_is_filled_in(project):
    folder = project.skill()
    assert project.run("init", folder / "SKILL.md").code == 0
    refused = project.run("list", folder)
    assert refused.code == 2
    assert TODO in refused.stderr

    fill_in(folder / "evals/greeter.eval.yaml")
    listed = project.run("list", folder)
    assert (listed.code, listed.stderr) == (0, "")
    common, edge, wanted, unwanted, artifact = load_suite([folder]).skills[0].cases
    assert common.assertions and edge.tools and edge.trajectory.forbidden
    assert (wanted.trajectory.skill_triggered, unwanted.trajectory.skill_triggered) == (True, False)
    assert [check.kind for check in artifact.assertions] == ["file-produced", "contains"]


@pytest.mark.parametrize("name", ["../../up", 'a: "b" #c\nd', "._hidden", "日本語" * 50, "???", "look_up"])
def test_an_odd_skill_name_gets_a_file_in_evals_that_loads(project, name):
    folder = project.write("odd/SKILL.md", f"---\nname: {json.dumps(name)}\ndescription: d\n---\nHi").parent
    assert project.run("init", folder).code == 0
    (file,) = project.root.rglob("*.yaml")
    assert file.parent == folder / "evals"
    fill_in(file)
    assert len(load_suite([folder]).skills[0].cases) == 5


def test_an_existing_file_is_overwritten_only_by_force(project):
    folder = project.skill(cases="broken: [")
    file = folder / "evals/greeter.eval.yaml"
    refused = project.run("init", folder)
    assert (refused.code, file.read_text()) == (2, "broken: [")
    assert "--force" in refused.stderr
    assert project.run("init", folder, "--force").code == 0
    assert TODO in file.read_text()


def test_suites_beside_the_skill_are_not_hidden(project):
    folder = project.skill(files={"mine.eval.yaml": CASES})
    assert project.run("init", folder).code == 0
    fill_in(folder / "greeter.eval.yaml")
    assert len(load_suite([folder]).skills[0].cases) == 6


def test_a_folder_of_skills_gets_files_only_where_there_are_no_evals(project):
    bare, done = project.skill("bare"), project.skill("done", files={"evals/other.yaml": CASES})
    assert project.run("init", "skills", "--force").code == 2
    assert not (bare / "evals").exists()

    first = project.run("init", "skills")
    assert first.code == 0
    assert "Skipped done" in first.stdout
    assert (bare / "evals/bare.eval.yaml").exists()
    assert not (done / "evals/done.eval.yaml").exists()

    again = project.run("init", "skills")
    assert again.code == 0
    assert "Nothing to do" in again.stdout


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "does not exist"),
        ({"s/notes.md": ""}, "no SKILL.md"),
        ({"s/a/SKILL.md": "Hi", "s/b/SKILL.md": "---\nname: [\n---\n"}, "not valid YAML"),
        ({"s/SKILL.md": "Hi", "s/evals": "a file"}, "cannot be written"),
    ],
)
def test_a_problem_exits_2_and_writes_nothing(project, files, cause):
    for path, text in files.items():
        project.write(path, text)
    result = project.run("init", "s")
    assert result.code == 2
    assert cause in result.stderr
    assert not list(project.root.rglob("*.yaml"))


@pytest.mark.parametrize("inside", [False, True])
def test_the_first_line_names_the_current_schema_outside_the_skill(project, monkeypatch, inside):
    folder = project.skill()
    ((folder if inside else project.root) / ".git").mkdir()
    monkeypatch.chdir(project.root)
    ((_, file),) = scaffold(folder)
    target = file.read_text().splitlines()[0].removeprefix("# yaml-language-server: $schema=")
    schema = file.parent / url2pathname(target.removeprefix("file://"))
    assert target.startswith("file://" if inside else "../../../.skill-lens/")
    assert json.loads(schema.read_text()) == json_schema("eval"), (
        "save `skill-lens schema eval` as eval.schema.json"
    )
    assert {path.name for path in folder.rglob("*") if path.is_file()} == {"SKILL.md", file.name}


def test_a_fresh_clone_gets_an_ignored_schema_though_every_skill_has_evals(project):
    project.skill(cases=CASES)
    (project.root / ".git").mkdir()
    assert [file for _, file in scaffold(project.root)] == [None]
    assert (project.root / ".skill-lens/eval.schema.json").is_file()
    assert (project.root / ".skill-lens/.gitignore").read_text() == "*\n"
