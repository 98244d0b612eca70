"""Following a page as its reader would, in one shell."""

import json
import re
import shlex
import shutil
import subprocess

from support.git import Git
from support.usage import calls, jsonl, says

from .pages import DOCS, PYTHON_GUIDE, ROOT, TUTORIAL, blocks, commands_in, texts
from .scripted_model import reply

_MCP_SERVER = """
    from mcp.server.mcpserver import MCPServer

    server = MCPServer("test")
    server.tool("search", description="Searches.")(lambda: "")
    server.run()
"""
_VARYING = re.compile(
    r"""
    \d{8}-\d{6}-\w+ | \b[0-9a-f]{7,}\b                     # ids of runs and commits
    | [-+]?[\d.,]+\ ?m?s\b | \d+:\d\d(?=\ (to|minutes))    # times
    | [-+]?\$\d+\.\d{3,} | [\d,]+\ tokens,                 # spend, which moves with list prices and prompts
    | bwrap\ [\d.]+
    """,
    re.VERBOSE,
)
# A terminal shows a bar in place of these, and removes it.
_PROGRESS = re.compile(r"^Progress: .*\n", re.MULTILINE)


def follow(page, project, model, env=None, adapt=lambda script: script):
    """The page's `console` blocks, with what their commands print today."""
    if page != TUTORIAL:
        _furnish(project)
    model.script = reply
    script = adapt(_script(page, project.tmp))
    stand_ins = {
        "=...": "=dummy-key",
        "http://localhost:11434": model.url,
        "http://localhost:4318": project.dead_url,
        "uv run just ": f"just --justfile {ROOT}/justfile --show ",
        "uv run ": "",
        # The project's command is installed already, and tests/installs does that in each way.
        "uv tool install ": ": ",
    }
    for written, stand_in in stand_ins.items():
        script = script.replace(written, stand_in)
    variables = {
        "OPENAI_BASE_URL": f"{model.url}/v1",
        **{f"GIT_{role}_{key}": "a@b.test" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")},
    }
    done = _run(project, ["bash", "-euc", script], variables | (env or {}))
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]

    def transcript(number, block):
        for position, command in enumerate(commands_in(block)):
            output = _PROGRESS.sub("", (project.tmp / f"output-{number}-{position}").read_text())
            output = output.replace(str(project.root), "~/project").replace(str(project.home), "~")
            yield f"$ {command}\n{output.replace(model.url, 'http://localhost:11434')}"

    return ["".join(transcript(*each)) for each in enumerate(blocks(page)) if each[1].language == "console"]


def steady(transcript):
    """Without what varies, and the spaces that line it up."""
    return re.sub(r" +", " ", _VARYING.sub("#", transcript))


def assert_output_is_as_shown(page, project, model):
    """To renew it: `just renew-docs`."""
    today = follow(page, project, model)
    assert steady("".join(today)).splitlines() == steady("".join(texts(page, "console"))).splitlines()


def follow_the_python_guide(project):
    """With the project's own Python. Each `print` must say what its comment does."""
    shutil.copytree(DOCS / "examples", project.root / "docs/examples")
    code = "\n".join(texts(PYTHON_GUIDE, "python"))
    done = _run(project, [project.executable.with_name("python"), "-c", code])
    assert done.stdout.splitlines() == re.findall(r"print\(.*\)  # (.*)", code), done.stderr
    done = _run(project, ["bash", "-ec", "".join(texts(PYTHON_GUIDE, "sh"))])
    assert done.returncode == 0 and "2 passed" in done.stdout, done.stdout + done.stderr


def _script(page, outputs):
    lines = []
    for number, block in enumerate(blocks(page)):
        if block.file:
            file = shlex.quote(block.file)
            lines.append(f'mkdir -p "$(dirname {file})"; printf %s {shlex.quote(block.text)} > {file}')
        elif block.language == "sh":
            lines.append(block.text)
        elif block.language == "console":
            # These may fail, since the page shows how.
            shown = enumerate(commands_in(block))
            kept = (
                f"{{ {command}\n}} > {outputs}/output-{number}-{position} 2>&1" for position, command in shown
            )
            lines += ["set +e", *kept, "set -e"]
    return "\n".join(lines)


def _run(project, command, env=None):
    options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "timeout": 600}
    return subprocess.run(command, cwd=project.root, env=project.environment(env), **options)


def _furnish(project):
    """The examples of a checkout, and what stands for the reader's own skill, files and transcripts."""
    shutil.copytree(DOCS / "examples", project.root / "docs/examples")
    test = {"id": 1, "prompt": "Welcome Ann.", "selftune_assertions": [{"type": "contains", "value": "Ann"}]}
    skill = project.skill(files={"evals/evals.json": json.dumps({"skill_name": "greeter", "evals": [test]})})
    shutil.copytree(skill, project.root / "old/greeter", ignore=shutil.ignore_patterns("evals"))
    tools = [{"name": name, "inputSchema": {"type": "object"}} for name in ("search", "fetch")]
    project.write("listing.json", json.dumps({"tools": tools}))
    project.write("my_server.py", _MCP_SERVER)
    project.write("notes.json", "{}")
    git = Git(project)
    git.commit()
    git("update-ref", "refs/remotes/origin/main", "HEAD")
    (skill / "SKILL.md").write_text((skill / "SKILL.md").read_text() + "Be brief.\n")
    for folder in (".claude/projects", ".codex/sessions"):
        (project.home / folder).mkdir(parents=True)
    history = jsonl(says("Welcome Bo"), calls("Skill", skill="greeter"), says("Sort this"))
    (project.home / ".claude/projects/one.jsonl").write_bytes(history)
