"""Claude Code's own frontmatter keys and logins."""

import json

import pytest

from products.scripting import offered
from support.model import Finish, Say

DONE = [{"kind": "equals", "value": "done"}]
KEYS = {"unlisted": "user-invocable: false", "scoped": "paths: ['**/*.py']", "forked": "context: fork"}


@pytest.fixture(autouse=True)
def only_claude(agent):
    if "claude" not in agent.name:
        pytest.skip("it is about Claude Code")


def one_case(project, **keys):
    project.skill(cases=[{"name": "one", "task": "Greet", "assertions": DONE} | keys])


def test_skills_that_it_does_not_list_or_runs_in_a_subagent_are_tested(project, model, agent):
    for name, line in KEYS.items():
        loaded = {"name": name, "task": f"task-{name}", "assertions": DONE}
        project.skill(name, cases=[loaded, offered(f"quiet-{name}", False)])
        project.write(
            f"skills/{name}/SKILL.md", f"---\ndescription: Greets.\n{line}\n---\nbody-{name} $ARGUMENTS"
        )
    model.script = lambda _: Say("done")

    result = project.report("--concurrency", 2, env=agent.env())

    assert result.code == 0, result.stdout
    heard = "".join(request.text for request in model.requests)
    for name in KEYS:
        assert f"body-{name} task-{name}" in heard
        assert result.outcomes[name]["model"].startswith("claude-")


@pytest.mark.parametrize("finish", [Finish.CUT, Finish.REFUSED])
def test_an_unfinished_reply_of_a_forked_skill_is_no_pass(project, model, agent, finish):
    one_case(project, assertions=[{"kind": "not_contains", "value": "secret"}])
    project.write("skills/greeter/SKILL.md", "---\ndescription: Greets.\ncontext: fork\n---\nGreet.")
    model.script = lambda _: Say("partial", finish=finish)

    assert project.report(env=agent.env()).outcomes["one"]["status"] != "passed"


def test_a_cut_reply_that_it_resumes_is_scored_whole(project, model, agent):
    one_case(project)
    model.script = lambda request: Say("ne") if "limit hit" in request.text else Say("do", finish=Finish.CUT)

    assert project.report(env=agent.env()).outcomes["one"]["status"] == "passed"


def test_mock_tools_do_not_wait_behind_tool_search(project, model, agent):
    one_case(project, tools=[{"name": "find"}])
    table = agent.table(project.root) | {"pass_env": ["ENABLE_TOOL_SEARCH"]}
    project.config(default_runner=agent.name, runners={agent.name: table})
    model.script = lambda _: Say("done")

    # Against Anthropic's own host the search is on by default.
    assert project.report(env=agent.env() | {"ENABLE_TOOL_SEARCH": "true"}).code == 0

    tools = {tool["name"]: tool for tool in model.requests[0].body["tools"]}
    assert "ToolSearch" in tools and not tools["mcp__app__find"].get("defer_loading")


def test_a_key_helper_in_settings_is_a_credential(project, model, agent):
    if agent.name != "claude-code":
        pytest.skip("the adapter takes no such flag")
    one_case(project)
    settings = project.write("settings.json", json.dumps({"apiKeyHelper": "echo key-from-helper"}))
    project.config(default_runner=agent.name, runners={agent.name: {"args": ["--settings", str(settings)]}})
    model.script = lambda _: Say("done")

    without_key = agent.env() | {"ANTHROPIC_API_KEY": None}

    assert "--expose-login args" in project.run("run", env=without_key).stderr
    assert project.report("--expose-login", "args", env=without_key).code == 0

    assert model.requests[0].headers["x-api-key"] == "key-from-helper"
