"""Running the manual's shell blocks as they are written, in a project that has what they name."""

import json
import re
import shutil
import subprocess
from pathlib import Path

from .model import Call, Say, verdicts
from .usage import answer, calls, jsonl, says

ROOT = Path(__file__).parents[2]
# tests/installs, the action's tests and test_containers.py run the commands of these.
_TESTED_ELSEWHERE = {"containers.md", "install.md", "ci.md", "python.md"}
_NEEDS_A_PRODUCT = re.compile(r"claude-code|skill-lens (benchmark|trial|unit-test)")
_MCP_SERVER = """
    from mcp.server.mcpserver import MCPServer

    server = MCPServer("test")
    server.tool("search", description="Searches.")(lambda: "")
    server.run()
"""


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(), re.DOTALL | re.MULTILINE)


def pages():
    return [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")), *sorted(ROOT.glob("[ap]*/*/README.md"))]


def scripts(*, with_products):
    """Each page's blocks as one script, by the page's path."""
    found = {
        str(page.relative_to(ROOT)): "".join(blocks(page, "sh"))
        for page in pages()
        if page.name not in _TESTED_ELSEWHERE
    }
    return {
        name: text
        for name, text in found.items()
        if text and bool(_NEEDS_A_PRODUCT.search(text)) is with_products
    }


def run_script(project, model, git, script, env=None, fallback=None):
    """It must exit 0. `fallback` answers for skills other than the greeter."""
    _furnish(project, git)
    model.script = lambda request: _reply(request, fallback)
    script = script.replace("=...", "=dummy-key").replace("http://localhost:11434", model.url)
    script = script.replace("http://localhost:4318", project.dead_url)
    script = re.sub(
        r"^uv run just ([\w-]+).*", rf"just --justfile {ROOT}/justfile --show \1", script, flags=re.MULTILINE
    )
    variables = {
        "OPENAI_BASE_URL": f"{model.url}/v1",
        **{f"GIT_{role}_{key}": "a@b.test" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")},
    }
    done = subprocess.run(
        ["bash", "-euxc", script.replace("uv run ", "")],
        cwd=project.root,
        env=project.environment(variables | (env or {})),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]


def follow_the_guide(project):
    """Run the code of docs/python.md with the project's own Python. Each `print` must say what its comment does."""
    page = ROOT / "docs/python.md"
    shutil.copytree(ROOT / "docs/examples", project.root / "docs/examples")
    code = "\n".join(blocks(page, "python"))
    options = {"cwd": project.root, "env": project.environment(), "capture_output": True, "text": True}
    done = subprocess.run([project.executable.with_name("python"), "-c", code], **options)
    assert done.stdout.splitlines() == re.findall(r"print\(.*\)  # (.*)", code), done.stderr
    done = subprocess.run(["bash", "-ec", "".join(blocks(page, "sh"))], **options)
    assert done.returncode == 0 and "2 passed" in done.stdout, done.stdout + done.stderr


def _furnish(project, git):
    shutil.copytree(ROOT / "docs/examples", project.root / "docs/examples")
    test = {"id": 1, "prompt": "Welcome Ann.", "selftune_assertions": [{"type": "contains", "value": "Ann"}]}
    skill = project.skill(files={"evals/evals.json": json.dumps({"skill_name": "greeter", "evals": [test]})})
    shutil.copytree(skill, project.root / "old/greeter", ignore=shutil.ignore_patterns("evals"))
    tools = [{"name": name, "inputSchema": {"type": "object"}} for name in ("search", "fetch")]
    project.write("listing.json", json.dumps({"tools": tools}))
    project.write("my_server.py", _MCP_SERVER)
    project.write("notes.json", "{}")
    git.commit()
    git("update-ref", "refs/remotes/origin/main", "HEAD")
    (skill / "SKILL.md").write_text((skill / "SKILL.md").read_text() + "Be brief.\n")
    for folder in (".claude/projects", ".codex/sessions"):
        (project.home / folder).mkdir(parents=True)
    history = jsonl(says("Welcome Bo"), calls("Skill", skill="greeter"), says("Sort this"))
    (project.home / ".claude/projects/one.jsonl").write_bytes(history)


def _reply(request, fallback):
    if "Rubric:" in request.text:
        return verdicts(request)
    if "happy-path" in request.text:
        case = {"kind": "edge", "name": "n", "task": "Welcome Di.", "contains": ["Ahoy"], "not_contains": []}
        return answer(request, {"cases": [case | {"rubric": []}]})
    if "You improve a skill" in request.text:
        return answer(request, {"text": "Name the berth."})
    if "near_miss" in request.text:
        return answer(
            request, {"queries": [{"kind": kind, "query": kind} for kind in ("implicit", "unrelated")]}
        )
    if "winner" in request.text and "tie" in request.text and not request.tools:
        return answer(request, {"winner": "tie", "evidence": "alike"})
    if "Welcome Bo" in request.text and not request.turn:
        return Call("greeter") if "greeter" in request.tools else Call("Skill", {"skill": "greeter"})
    return (fallback and fallback(request)) or Say("Ahoy, Ann")
