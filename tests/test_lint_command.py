import json

import jsonschema
import pytest

from skilllens_cli._app import dispatch

UNCHECKED = [{"name": "{a} 5%", "task": "Hi"}]
ODD = "a,b:\n::c d"


@pytest.fixture
def cli(project, monkeypatch, capsys):
    monkeypatch.chdir(project.root)
    monkeypatch.delenv("GITHUB_WORKSPACE", raising=False)
    monkeypatch.setattr("warnings.showwarning", None)
    return lambda *arguments: (dispatch(arguments), capsys.readouterr().out)


def test_warnings_exit_0_errors_1_and_usage_2(project, cli):
    project.skill(cases=UNCHECKED)
    code, out = cli("lint")
    assert (code, out.splitlines()[-1]) == (0, "0 errors, 1 warning")
    project.write("skill-lens.toml", "repet = 2")
    code, out = cli("lint", "skill-lens.toml", "skills/greeter/SKILL.md", "--format", "json")
    assert code == 1
    assert [(row["code"], row["line"]) for row in json.loads(out)] == [("unknown-key", 1), ("no-checks", 2)]
    for arguments in (["absent"], ["--format", "xml"], ["--config", "absent"]):
        assert cli("lint", *arguments) == (2, "")


def test_odd_paths_and_names_stay_text_in_every_format(project, cli):
    project.write(f"{ODD}/a.eval.yaml", json.dumps({"cases": UNCHECKED}))
    text, github, sarif = (
        cli("lint", f"{ODD}/a.eval.yaml", "--format", name)[1] for name in ("text", "github", "sarif")
    )
    assert len(text.splitlines()) == len(github.splitlines()) == 2
    assert github.startswith(
        "::warning file=a%2Cb%3A%0A%3A%3Ac d/a.eval.yaml,line=1,col=12,title=no-checks::"
    )
    assert "5%25" in github
    (result,) = json.loads(sarif)["runs"][0]["results"]
    assert (result["ruleId"], result["level"]) == ("no-checks", "warning")
    assert "{{a}} 5%" in result["message"]["text"]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "a%2Cb%3A%0A%3A%3Ac%20d/a.eval.yaml"},
        "region": {"startLine": 1, "startColumn": 12, "endColumn": 46},
    }


def test_ci_is_told_a_file_of_the_repository_from_any_folder(project):
    file = project.skill(cases=UNCHECKED) / "evals/greeter.eval.yaml"
    (project.root / ".git").mkdir()

    def lint(output):
        options = {"cwd": project.root / "skills", "env": {"GITHUB_WORKSPACE": project.root}}
        return project.start("lint", "--format", output, **options).communicate()[0]

    assert lint("github").startswith(f"::warning file={file},")
    (result,) = json.loads(lint("sarif"))["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"] == {
        "uri": "skills/greeter/evals/greeter.eval.yaml"
    }


def test_a_real_report_meets_the_printed_schema(project, cli):
    project.skill(cases=UNCHECKED)
    schema = json.loads(cli("schema", "report")[1])
    jsonschema.Draft202012Validator(schema).validate(project.report().json)
    assert not jsonschema.Draft202012Validator(schema).is_valid({})
    assert "cases" in json.loads(cli("schema", "eval")[1])["properties"]
