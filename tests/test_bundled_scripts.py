"""`run_script`: what a script can do, and what it cannot, shown with markers that the test made."""

import json
import shutil
import socket
import sys
from pathlib import Path

import pytest

from support.model import Call, Calls, Say

CASE = {
    "name": "c",
    "task": "t",
    "workspace": {},
    "assertions": [{"kind": "file-produced", "file": "out.txt"}],
}
PROBE = """\
import glob, json, os, socket, sys
outside, home, evals, trials, port = sys.argv[1:]

def works(action):
    try:
        return bool(action())
    except OSError:
        return False

open("out.txt", "w").write("made")
works(lambda: open(outside, "w").write("marker"))
print(json.dumps({
    "home": works(lambda: open(home).read()),
    "evals": works(lambda: open(evals).read()),
    "other trial": works(lambda: glob.glob(trials + "/*/marker.txt")),
    "listener": works(lambda: socket.create_connection(("127.0.0.1", int(port)), 2)),
    "key": "dummy-openai-key" in str(os.environ),
}))
"""


def script(path, *args):
    return Call("run_script", {"path": path, "args": [*map(str, args)]})


@pytest.mark.parametrize("sandbox", [pytest.param("required", marks=pytest.mark.needs_sandbox), "off"])
def test_a_script_reaches_only_its_workspace_in_the_sandbox(project, model, sandbox):
    """With the sandbox off, every attempt but the key works: the probe itself is sound."""
    other = {"name": "other", "task": "o", "workspace": {"files": {"marker.txt": "marker"}}}
    folder = project.skill(cases=[other, CASE], files={"scripts/probe.py": PROBE})
    project.config(script_sandbox=sandbox, keep_workspace=True)
    (project.home / "marker").write_text("marker")
    outside = project.root / "outside.txt"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        places = [outside, project.home / "marker", folder / "evals/greeter.eval.yaml", project.tmp]
        call = script("scripts/probe.py", *places, listener.getsockname()[1])
        model.script = lambda request: call if request.prompt == "t" and not request.turn else Say("done")
        result = project.report(*model.flags, "--allow-scripts")

    reached = json.loads(model.requests[-1].tool_results[0].split("\n")[2]) | {"write": outside.exists()}
    open_doors = {name for name, worked in reached.items() if worked}
    assert open_doors == (
        {"home", "evals", "other trial", "listener", "write"} if sandbox == "off" else set()
    )
    assert result.code == 0
    assert f"scripts: on, sandbox: {'none' if sandbox == 'off' else 'bwrap'}" in result.stdout


@pytest.mark.needs_sandbox
def test_scripts_and_script_checks_read_what_the_config_shares_and_cannot_change_it(project, model):
    shared, private = (project.write(f"{name}/word", name) for name in ("shared", "private"))
    look = f"cat {shared} {private} | tee out.txt; echo; echo changed > {shared}"
    check = f"grep -q shared {shared} && test ! -e {private}"
    project.skill(cases=[CASE | {"script": check}], files={"scripts/look.sh": look})
    project.config(sandbox_readable=["shared"])
    model.script = [script("scripts/look.sh"), Say("done")]
    result = project.report(*model.flags, "--allow-scripts")

    assert "\nshared\n" in model.requests[-1].tool_results[0]
    assert (result.code, shared.read_text()) == (0, "shared")


@pytest.mark.needs_sandbox
def test_checks_read_a_file_that_a_script_made_past_max_file_bytes(project, model):
    checks = [{"kind": "contains", "file": "out.txt", "value": "5000"}]
    project.skill(cases=[CASE | {"assertions": checks}], files={"scripts/count.sh": "seq 5000 > out.txt"})
    project.config(max_file_bytes=100)
    model.script = [script("scripts/count.sh"), Say("done")]
    assert project.report(*model.flags, "--allow-scripts").code == 0


def running(marker):
    lines = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            lines.append(path.read_bytes())
        except OSError:
            continue
    return [line for line in lines if marker.encode() in line]


@pytest.mark.parametrize("sandbox", [pytest.param("required", marks=pytest.mark.needs_sandbox), "off"])
@pytest.mark.slow
def test_a_script_is_bounded_and_nothing_outlives_it(project, model, sandbox):
    marker = str(project.tmp)
    files = {
        "scripts/hang.sh": 'bash -c "sleep 60; :" "$1" &\necho started\nsleep 60\n',
        "scripts/loud.sh": 'echo "$1"; yes | head -c 5000; echo oops >&2; exit 3\n',
        "tools/other.sh": "echo no",
    }
    project.skill(cases=[CASE], files=files)
    project.config(script_sandbox=sandbox, script_timeout_seconds=2, max_script_output_bytes=100)
    calls = [
        script("scripts/hang.sh", marker),
        script("scripts/loud.sh", "$(id); x"),
        script("tools/other.sh"),
    ]
    model.script = [Calls(*calls), Say("done")]
    project.run("run", *model.flags, "--allow-scripts")

    hung, loud, other = model.requests[-1].tool_results
    assert hung.startswith("stopped at script_timeout_seconds (2)\nstdout:\nstarted")
    assert loud.startswith("exit code: 3\nstdout:\n$(id); x\n")
    assert loud.endswith("[4,909 more bytes cut at max_script_output_bytes (100)]\nstderr:\noops\n")
    assert other.startswith("refused: 'tools/other.sh' is not a script")
    assert (running(marker), list(project.tmp.iterdir())) == ([], [])


def test_scripts_are_off_until_the_run_allows_them(project, model):
    project.skill(cases=[CASE], files={"scripts/a.py": ""})
    result = project.report(*model.flags)
    assert "run_script" not in model.requests[0].tools
    assert "greeter bundles 1 script, off without --allow-scripts" in result.stdout


def test_a_missing_interpreter_or_sandbox_is_found_first(project):
    project.skill(cases=[CASE], files={"scripts/a.sh": ""})
    no_bwrap = {"PATH": Path(sys.executable).parent}
    assert "needs bash" in project.run("run", "--allow-scripts", env=no_bwrap).stderr

    interpreters = {"sh": [shutil.which("bash")]}
    project.config(script_interpreters=interpreters)
    refused = project.run("run", "--allow-scripts", env=no_bwrap)
    assert (refused.code, "install --yes bubblewrap" in refused.stderr) == (2, True)
