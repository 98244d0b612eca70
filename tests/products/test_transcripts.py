"""`generate` on the transcripts that the real products write in a throwaway home."""

import json
import shutil
import subprocess

import pytest

from products.scripting import play
from skilllens_runners import testing
from support.model import Say
from support.usage import answer

SECRET = "sk-proj-0123456789abcdefghijklmnop"
# For each product: how a person starts it, where it finds skills, and where it keeps transcripts.
AS_A_USER = {
    "claude-code": (["claude", "--allowedTools=Skill,Bash", "-p"], ".claude/skills", ".claude/projects"),
    "codex": (
        [
            "codex",
            "exec",
            "--skip-git-repo-check",
            "--sandbox=danger-full-access",
            "-c",
            "features.plugins=false",
        ],
        ".agents/skills",
        ".codex/sessions",
    ),
}


def test_generate_reads_what_the_product_wrote(project, model, agent):
    if agent.name not in AS_A_USER:
        pytest.skip("its transcripts are not read")
    command, skills, transcripts = AS_A_USER[agent.name]
    for name in ("greeter", "translator"):
        shutil.copytree(project.skill(name), project.root / skills / name)

    def load(name):
        return lambda request: agent.load_skill(testing.LoadSkill(name, name), request)

    queries = {
        "welcome the newcomer": [load("greeter")],
        f"hail ann@corp.test with {SECRET}": [
            lambda _: agent.shell("exit 3"),
            load("greeter"),
            load("translator"),
        ],
        "count the files": [lambda _: agent.shell("ls")],
    }
    play(model, agent, queries)
    env = project.environment(agent.env() | {"CODEX_API_KEY": "dummy-key"})
    for query in queries:
        line = [*command, *agent.table(project.root).get("args", ()), query]
        subprocess.run(line, cwd=project.root, env=env, stdin=subprocess.DEVNULL, check=True, timeout=90)
    model.requests.clear()
    flags = ("--skill", "greeter", "--transcripts", project.home / transcripts, "--json")

    made = project.run("generate", *flags)

    assert {
        each["query"]: each["should_trigger"] for each in json.loads(made.stdout) if each["source"] == "log"
    } == {
        "welcome the newcomer": True,
        "hail [email] with [redacted]": True,
        "count the files": False,
    }
    assert "3 files" in made.stderr and "broken" not in made.stderr
    stats = json.loads(project.run("generate", *flags, "--stats").stdout)
    assert (stats["sessions"], stats["errors"]) == (2, {"mean": 0.5, "min": 0, "max": 1})
    assert stats["turns"] == {"mean": 3, "min": 2, "max": 4}
    (pair,) = json.loads(project.run("composability", *flags).stdout)["pairs"]
    assert (pair["skill_b"], pair["conflict_detected"]) == ("translator", True)
    assert not model.requests


def test_the_product_drafts_routing_cases(project, model, agent):
    if agent.name not in AS_A_USER:
        pytest.skip("one product of each wire is enough")
    skill = project.skill()
    queries = [{"kind": "implicit", "query": "wave"}, {"kind": "unrelated", "query": "sum it"}]
    model.script = lambda request: (
        Say("aside") if agent.is_aside(request) else answer(request, {"queries": queries})
    )

    made = project.run("generate", "--skill-path", skill, "--synthetic", env=agent.env())

    assert made.code == 0, made.stderr
    written = json.loads((skill / "evals/routing.json").read_text())
    assert {each["query"]: each["should_trigger"] for each in written} == {"wave": True, "sum it": False}
    assert all(agent.name in each["drafted_by"] for each in written)
    sent = [request.text for request in model.requests if not agent.is_aside(request)]
    assert len(sent) == 1 and "Greet the user by name." in sent[0] and "near_miss: shares words" in sent[0]
