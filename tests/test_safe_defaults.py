"""With no option set, nothing runs unconfined, and an agent gets neither a real key nor the network."""

import json
import os
import sys

import pytest

from support.model import Call, Say
from support.reports import every_report, page_text
from support.servers import Api, serving

REAL = "sk-ant-api03-the-real-key-of-the-user"
CASE = {"name": "c", "task": "t", "assertions": [{"kind": "contains", "value": "ok"}]}
FETCH = (
    "import sys, urllib.request as u\ntry: print(u.urlopen(sys.argv[1]).read())\nexcept OSError: print('no')"
)
sandboxed = pytest.mark.needs_sandbox


def command(project, *words, **table):
    """Make `words` the project's agent."""
    table = {"command": [*words, "{prompt}"], "pass_env": []} | table
    project.config(default_runner="cli", runners={"cli": table})


def failing_bwrap(project):
    project.write(
        "bin/bwrap", "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1"
    ).chmod(0o755)
    return {"PATH": f"{project.root / 'bin'}:{os.environ['PATH']}"}


@pytest.mark.parametrize("what", ["product", "judge", "bundled script", "script check"])
def test_without_a_sandbox_nothing_runs_until_the_user_says_off(project, model, what):
    marker = project.home / "marker"
    touch = f"touch {marker}"
    case = (
        CASE
        | {"workspace": {}}
        | {"judge": {"judge": {"rubric": ["Fine"]}}, "script check": {"script": touch}}.get(what, {})
    )
    project.skill(cases=[case], files={"scripts/go.sh": touch} if what == "bundled script" else {})
    command(project, "sh", "-c", touch)
    model.script = [Call("run_script", {"path": "scripts/go.sh"}), Say("ok")]
    flags = {"product": [], "judge": [*model.flags, "--judge", "cli"]}.get(
        what, [*model.flags, "--allow-scripts"]
    )
    switch = "--script-sandbox" if "script" in what else "--product-sandbox"

    refused = project.run("run", *flags, env=failing_bwrap(project))

    assert (refused.code, model.requests, marker.exists()) == (2, [], False)
    assert "setting up uid map" in refused.stderr and f"{switch} off" in refused.stderr
    project.run("run", *flags, switch, "off", env=failing_bwrap(project))
    assert marker.exists()


def test_a_run_that_would_start_no_script_needs_no_sandbox(project):
    project.skill(cases=[CASE | {"task": "ok"}], files={"scripts/go.sh": "true"})
    assert project.run("run", "--allow-scripts", env=failing_bwrap(project)).code == 0


@sandboxed
def test_a_denied_connection_is_in_every_report_with_its_flag_and_is_stored(project):
    with serving(Api) as server:
        project.skill(cases=[CASE | {"task": f"http://127.0.0.1:{server.port}/"}])
        command(project, sys.executable, "-c", FETCH)
        flag = f"--allow-host localhost:{server.port}"

        denied = every_report(project, "run")
        for text in (denied.console, denied.markdown, denied.junit_text, page_text(project, "c")):
            assert flag in text
        assert (flag in project.run("regrade").stdout, server.seen) == (True, [])

        assert project.run("run", "--reuse", *flag.split()).code == 0


@sandboxed
def test_scripts_and_script_checks_reach_what_the_run_allows(project, model):
    with serving(Api) as server:
        url, host = f"http://127.0.0.1:{server.port}/", f"localhost:{server.port}"
        check = {"run": f"python3 fetch.py {url} | grep ok", "files": ["fetch.py"]}
        files = {"scripts/fetch.py": FETCH, "evals/fetch.py": FETCH}
        project.skill(cases=[CASE | {"workspace": {}, "script": check}], files=files)
        model.script = [Call("run_script", {"path": "scripts/fetch.py", "args": [url]}), Say("ok")]

        denied = project.report(*model.flags, "--allow-scripts")
        assert (denied.outcomes["c"]["denied_hosts"], server.seen) == ([host], [])
        assert f"which --allow-host {host} would allow" in denied.stdout

        assert project.run("run", *model.flags, "--allow-scripts", "--allow-host", host).code == 0
        assert len(server.seen) == 2


@sandboxed
def test_a_case_can_ask_for_a_host_and_only_the_run_can_grant_it(project):
    project.skill(cases=[CASE | {"task": "ok", "requires": {"hosts": ["pypi.org", "a.example.com"]}}])
    command(project, "echo")
    project.write(
        "skill-lens.toml", 'allow_hosts = ["pypi.org"]\n' + (project.root / "skill-lens.toml").read_text()
    )

    refused = project.run("run")

    assert (refused.code, "add --allow-host a.example.com\n" in refused.stderr) == (2, True)
    assert project.run("run", "--allow-host", "*.example.com").code == 0
    assert "without http://" in project.run("run", "--allow-host", "https://a.example.com").stderr


@sandboxed
def test_a_key_in_a_variable_or_in_settings_becomes_a_dummy_that_works_only_at_its_server(project):
    agent = """
import json, os, urllib.request as u
held = {"variable": os.environ["ANTHROPIC_API_KEY"], "tied": os.environ["MY_API_KEY"]}
local = json.load(open(os.path.expanduser("~/models.json")))["local"]
held["file"] = local["apiKey"]
for url in (os.environ["ANTHROPIC_BASE_URL"], local["baseUrl"]):
    for key in held.values():
        u.urlopen(u.Request(url, headers={"x-api-key": key}))
print("ok", *held.values())
"""
    keys = {"variable": REAL, "tied": "another-real-key-of-the-user", "file": "a-third-real-key-of-the-user"}
    project.skill(cases=[CASE])
    with serving(Api) as vendor, serving(Api) as local:
        url = f"http://127.0.0.1:{local.port}"
        models = {
            "local": {"baseUrl": url, "apiKey": keys["file"]},
            "same": {"baseUrl": url, "apiKey": "$MY_API_KEY"},
        }
        project.write("models.json", json.dumps(models))
        env = {
            "ANTHROPIC_API_KEY": REAL,
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{vendor.port}",
            "MY_API_KEY": keys["tied"],
        }
        command(
            project,
            sys.executable,
            "-c",
            agent,
            pass_env=list(env),
            home_files={"models.json": "models.json"},
        )
        outcome = project.report(env=env).outcomes["c"]

    assert outcome["output"].count("dummy-") == 3 and "sk-ant-api03-dummy-" in outcome["output"]
    real = [[name for name, key in keys.items() if key in str(server.seen)] for server in (vendor, local)]
    assert real == [["variable"], ["tied", "file"]]


@sandboxed
@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("SERVICE_TOKEN", {"pass_env": ["SERVICE_TOKEN"]}),
        ("DATABASE_URL", {"pass_env": ["DATABASE_URL"]}),
        ("auth.json", {"home_files": {"auth.json": "auth.json"}}),
        ("args", {"args": ["--api-key", REAL]}),
        ("LLM", {"pass_env": ["LLM"]}),
    ],
)
def test_a_login_that_cannot_be_proxied_is_refused_until_it_is_named(project, name, table):
    project.skill(cases=[CASE | {"assertions": [{"kind": "contains", "value": REAL}]}])
    project.write("auth.json", json.dumps({"tokens": {"access_token": REAL}}))
    command(project, "sh", "-c", 'env; echo "$@"; cat ~/auth.json; true', **table)
    env = {"SERVICE_TOKEN": REAL, "LLM": REAL, "DATABASE_URL": f"postgres://me:{REAL}@db/x"}

    refused = project.run("run", env=env)
    allowed = project.run("run", "--expose-login", name, env=env)

    assert (refused.code, f"--expose-login {name}" in refused.stderr, REAL in refused.stderr) == (
        2,
        True,
        False,
    )
    assert (allowed.code, f"with the real {name}" in allowed.stdout) == (0, True)


@sandboxed
def test_a_github_token_is_withheld_from_copilot_unless_it_is_its_only_login(project):
    project.skill(cases=[CASE])
    script = project.write("bin/copilot", '#!/bin/sh\necho "token=$GITHUB_TOKEN." >&2; exit 1')
    script.chmod(0o755)
    project.config(default_runner="copilot", runners={"copilot": {"command": [script, "{prompt}"]}})
    token = {"GITHUB_TOKEN": "ghp_the-token-of-this-job"}

    assert "--expose-login GITHUB_TOKEN" in project.run("run", env=token).stderr
    assert "token=." in project.run("run", env=token | {"COPILOT_PROVIDER_BASE_URL": project.dead_url}).stdout
    assert "token=[redacted]." in project.run("run", "--expose-login", "GITHUB_TOKEN", env=token).stdout


@pytest.mark.parametrize("gate", [["--fail-on-regression", "--repeat", "auto"], ["--min-delta", "0"]])
def test_a_comparison_gate_on_a_fake_that_nobody_named_is_refused(project, git, gate):
    project.skill(cases=[CASE | {"task": "ok"}])
    git.commit()
    project.skill(cases=[CASE | {"task": "ok"}], body="Ruined.")
    line = ["run", "--changed", "HEAD", "--baseline-ref", "HEAD", *gate]

    refused = project.run(*line)

    assert (refused.code, "--runner" in refused.stderr) == (2, True)
    assert (project.run(*line, "--runner", "fake").code, project.run("run").code) == (0, 0)
    project.config(default_runner="fake")
    assert project.run(*line).code == 0


@pytest.mark.parametrize(
    "path",
    ["../../../.env", "../.env", "../../../.git/config", "../../../ops", "../../../../home/key", "link"],
)
def test_a_skill_s_files_cannot_name_the_user_s_credentials(project, git, path):
    for name in (
        ".env",
        "ops/tls/server.pem",
        "../home/key",
        "shared/.env.example",
        "skills/greeter/.env",
        "skills/greeter/evals/.env",
    ):
        project.write(name, REAL)
    (project.root / "skills/greeter/evals/link").symlink_to("../../../.env")

    def run(*copied):
        project.skill(cases=[CASE | {"task": "ok", "workspace": {"copy": list(copied)}}])
        return project.run("run", "skills")

    assert run("../../../shared", ".env").code == 0
    refused = run(path)
    assert (refused.code, "lies outside" in refused.stderr) == (2, True)

    (project.root / "skills/other").mkdir()
    (project.root / "skills/other/SKILL.md").symlink_to(project.home / "key")
    assert "which is not Markdown" in project.run("list", "skills/other").stderr


@sandboxed
def test_an_agent_in_the_project_s_root_does_not_see_the_project(project):
    project.skill(cases=[CASE])
    project.write(".env", REAL)
    project.write("agent.sh", f"#!/bin/sh\ncat {project.root}/.env; echo ok").chmod(0o755)
    command(project, "./agent.sh")

    assert project.report().outcomes["c"]["output"] == "ok"


@sandboxed
def test_a_server_that_settings_name_for_something_else_gets_neither_a_key_nor_a_visit(project):
    project.skill(cases=[CASE])
    with serving(Api) as server:
        url = f"http://127.0.0.1:{server.port}"
        project.write("settings.json", json.dumps({"env": {"APP_BASE_URL": url}, "note": "OPENAI_API_KEY"}))
        project.write("config.toml", f'# base_url = "{url}"\nbase_url = "https://<yours>.example.invalid"')
        files = {name: name for name in ("settings.json", "config.toml")}
        command(project, sys.executable, "-c", FETCH, url, pass_env=["OPENAI_API_KEY"], home_files=files)

        assert (project.report().outcomes["c"]["denied_hosts"], server.seen) == (
            [f"localhost:{server.port}"],
            [],
        )
