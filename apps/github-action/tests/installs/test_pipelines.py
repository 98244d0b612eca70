"""The action and the pipelines of docs/guides/ci.md, under their linters."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from support.installing import CACHE, from_conda_forge, install_once
from support.model import Say

ROOT = Path(__file__).parents[4]
ACTION = Path("apps/github-action")
PIPELINES = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/guides/ci.md").read_text(), re.DOTALL)
WORKFLOWS = [text for text in PIPELINES if "\njobs:" in text]
(GITLAB,) = (text for text in PIPELINES if text not in WORKFLOWS)


def complaints(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    return f"exit {done.returncode}: {done.stdout}{done.stderr}" if done.returncode else ""


def against_schema(name, text):
    check = ["uv", "tool", "run", "--quiet", "check-jsonschema==0.40.0"]
    return complaints(*check, f"--builtin-schema={name}", "--default-filetype=yaml", "-", input=text)


@pytest.fixture(scope="module")
def linters():
    prefix = CACHE / "linters"
    install_once(prefix, from_conda_forge(prefix, "actionlint==1.7.12", "shellcheck==0.11.0"))
    return prefix / "bin"


@pytest.fixture
def actionlint(project, git, linters):
    shutil.copytree(ROOT / ACTION, project.root / ACTION)

    def lint(text):
        # actionlint knows the inputs and outputs only of an action in the same repository.
        project.write(
            ".github/workflows/example.yml", re.sub(rf"OWNER/skill-lens/({ACTION})@REF", r"./\1", text)
        )
        return complaints(linters / "actionlint", "-shellcheck", linters / "shellcheck", cwd=project.root)

    return lint


@pytest.mark.parametrize("text", WORKFLOWS, ids=lambda text: yaml.safe_load(text)["name"])
def test_a_workflow_of_the_manual(actionlint, text):
    assert actionlint(text) == ""
    assert 'input "runer" is not defined' in actionlint(text.replace("runner:", "runer:"))


def test_the_action(action, actionlint):
    assert against_schema("github-actions", (ROOT / ACTION / "action.yml").read_text()) == ""
    # actionlint skips the steps of a composite action, so they are shown to it as a reusable workflow.
    inputs = {name: {"type": "string"} for name in action.definition["inputs"]}
    outputs = {name: each["value"] for name, each in action.definition["outputs"].items()}
    job = {"runs-on": "ubuntu-latest", "outputs": outputs, "steps": action.definition["runs"]["steps"]}
    text = yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"action": job}})
    assert actionlint(text) == ""
    assert "SC2086" in actionlint(text.replace('"$GITHUB_ACTION_PATH/steps.py"', "$GITHUB_ACTION_PATH"))


def test_the_gitlab_job_is_valid_and_its_command_runs(project, git, model, linters):
    assert against_schema("gitlab-ci", GITLAB) == ""
    job = yaml.safe_load(GITLAB)["skills"]
    assert complaints(linters / "shellcheck", "--shell=sh", "-", input="\n".join(job["script"])) == ""

    cases = [{"name": "a", "task": "Greet", "assertions": [{"kind": "contains", "value": "hello"}]}]
    project.skill(cases=cases)
    variables = {"CI_MERGE_REQUEST_DIFF_BASE_SHA": git.commit(), "OPENAI_BASE_URL": f"{model.url}/v1"}
    project.skill(cases=cases, body="Greet warmly.")
    model.script = [Say("hello")]

    assert (
        complaints("sh", "-c", job["script"][-1], cwd=project.root, env=project.environment(variables)) == ""
    )
    assert model.requests
    for path in (*job["cache"]["paths"], job["artifacts"]["reports"]["junit"]):
        assert (project.root / path).exists()


def test_the_workflow_that_init_writes(project, actionlint):
    project.run("init", "--ci", "github", "--action", "OWNER/skill-lens@REF")
    written = project.root / ".github/workflows/skill-lens.yml"
    text = written.read_text()
    written.unlink()
    assert actionlint(text) == ""
