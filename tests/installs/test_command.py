"""The command, installed in each way of docs/install.md and run outside the checkout."""

import json
import shutil

import pytest

from manual.following import assert_output_is_as_shown, follow_the_python_guide
from manual.pages import TUTORIAL
from support.model import Call, Say
from support.project import Project
from support.usage import write_logs

REFUND = {
    "name": "refunds an order",
    "task": "Refund order A-17.",
    "tools": [{"name": "refund", "parameters": {"order": "string"}, "returns": "refunded"}],
    "trajectory": {"call_args": [{"tool": "refund", "contains": {"order": "A-17"}}]},
    "assertions": [{"kind": "regex", "value": "on its way"}],
}
WITH_EXTRAS = "uv-tool-extras"
NEEDS_EXTRA = {"dask": ["--scheduler", "local:1"], "langchain": ["--runner", "langchain"]}


@pytest.fixture(scope="module")
def installed(tmp_path_factory, call, python, repository, wheels):
    """Gives the command as one way installs it."""
    base, url = tmp_path_factory.mktemp("installed"), f"git+{repository.as_uri()}"

    def with_uv_tool(folder, requirement=url):
        places = {"UV_TOOL_DIR": folder / "tools", "UV_TOOL_BIN_DIR": folder / "bin"}
        call("uv", "tool", "install", "--python", python("3.13"), requirement, **places)

    def with_pip(folder, version, *requirements):
        call(python(version), "-m", "venv", folder)
        call(folder / "bin/pip", "install", "--no-compile", *requirements)

    ways = {
        "uv-tool": with_uv_tool,
        "pip": lambda folder: with_pip(folder, "3.12", url),
        "wheels": lambda folder: with_pip(folder, "3.11", *wheels.values()),
        WITH_EXTRAS: lambda folder: with_uv_tool(folder, f"skilllens[dask,langchain] @ {url}"),
    }

    def install(way):
        if not (base / way).exists():
            ways[way](base / way)
        return base / way / "bin/skill-lens"

    yield install
    shutil.rmtree(base)


@pytest.fixture(params=["uv-tool", "pip", "wheels"])
def project(request, tmp_path, installed):
    with Project(tmp_path, installed(request.param)) as project:
        yield project


def refund(request):
    return Say("The money is on its way.") if request.turn else Call("refund", {"order": "A-17"})


def test_a_run_on_a_model_gates_and_writes_the_html_report(project, model):
    project.skill(
        cases=[
            REFUND,
            REFUND | {"name": "says sorry", "assertions": [{"kind": "contains", "value": "sorry"}]},
        ]
    )
    model.script = refund

    result = project.report(*model.flags, "--html-output", "report.html")

    statuses = {name: outcome["status"] for name, outcome in result.outcomes.items()}
    assert (result.code, statuses) == (1, {"refunds an order": "passed", "says sorry": "failed"})
    assert len(model.requests) == 4
    page = (project.root / "report.html").read_text()
    assert "<style" in page and "<script" in page and "says sorry" in page
    assert len(json.loads(project.run("runs", "list", "--json").stdout)) == 1


@pytest.mark.parametrize("project", ["uv-tool", "wheels"], indirect=True)
def test_the_tutorial_works_as_written_in_an_empty_folder(project, model):
    assert_output_is_as_shown(TUTORIAL, project, model)


def test_the_commands_that_read_shipped_files_find_them(project):
    skill = project.skill()
    write_logs(project, triggers=[("greeter", "wave hello")])

    assert project.run("init", skill).code == 0
    assert "TODO(skill-lens)" in (skill / "evals/greeter.eval.yaml").read_text()
    assert "cases" in project.run("schema", "eval").stdout
    made = project.run("generate", "--skill-path", skill, "--json")
    assert {(each["should_trigger"], each["source"]) for each in json.loads(made.stdout)} == {
        (True, "log"),
        (False, "synthetic"),
    }


@pytest.mark.parametrize("project", ["pip", "wheels"], indirect=True)
def test_the_python_guide_and_a_third_party_s_check_work(project, call, repository):
    pip = project.executable.with_name("pip")
    call(pip, "install", "--no-compile", "pytest", repository / "docs/examples/word-limit")
    follow_the_python_guide(project)
    project.skill(cases=[{"name": "brief", "task": "Go", "assertions": [{"kind": "word-limit", "most": 2}]}])
    assert "has 4 words" in project.run("run", "skills").stdout


@pytest.mark.parametrize("extra", NEEDS_EXTRA)
def test_a_missing_extra_is_named(project, extra):
    project.skill(cases=[REFUND])
    result = project.run("run", *NEEDS_EXTRA[extra])
    assert result.code == 2
    assert f"needs the {extra} extra" in result.stderr and f"skilllens[{extra}]" in result.stderr


@pytest.mark.parametrize("project", [WITH_EXTRAS], indirect=True)
@pytest.mark.parametrize(
    "flags", [["--runner", "pydantic-ai", *NEEDS_EXTRA["dask"]], NEEDS_EXTRA["langchain"]], ids=NEEDS_EXTRA
)
def test_an_installed_extra_works(project, model, flags):
    project.skill(cases=[REFUND])
    model.script = refund
    result = project.report(*flags, "--base-url", f"{model.url}/v1")
    assert (result.code, len(model.requests)) == (0, 2), result.stdout + result.stderr


def test_pip_finds_an_extra_of_the_wheels_and_takes_no_member_from_the_index(installed, call, wheels):
    pip = installed("wheels").with_name("pip")
    plan = call(pip, "install", "--quiet", "--dry-run", "--report=-", *wheels.values(), "skilllens-cli[dask]")
    is_direct = {each["metadata"]["name"]: each["is_direct"] for each in json.loads(plan)["install"]}
    assert "distributed" in is_direct
    assert all(direct for name, direct in is_direct.items() if name.startswith("skilllens"))
