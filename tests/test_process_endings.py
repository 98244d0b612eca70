"""Closed streams, full disks, early signals, crashes and Windows: none may cost a report or pass for a verdict."""

import json
import os
import resource
import stat
from pathlib import Path

import pytest

CASES = [{"name": "c", "task": "Greet Ada", "assertions": [{"kind": "contains", "value": "Ada"}]}]
# Runs a statement when a module is first imported.
ON_IMPORT = """
import os, signal, sys

class Hook:
    def find_spec(self, name, *_):
        if name == {module!r}:
            {statement}

sys.meta_path.insert(0, Hook())
"""


@pytest.fixture(autouse=True)
def skill(project):
    project.skill(cases=CASES)


def at_start(project, code):
    return {"PYTHONPATH": project.write("site/sitecustomize.py", code).parent}


def finish(process):
    stdout, stderr = process.communicate(timeout=120)
    return process.returncode, stdout, stderr


def passed(path):
    return json.loads(path.read_text())["gate"]["passed"]


@pytest.mark.parametrize("closed", [[1], [2], [0, 1, 2]])
def test_closed_streams_cost_no_report(project, closed):
    process = project.start("run", "--json-output", "r.json", preexec_fn=lambda: [*map(os.close, closed)])
    code, stdout, stderr = finish(process)
    assert (code, stderr, passed(project.root / "r.json")) == (0, "", True)
    assert ("1 passed" in stdout) == (1 not in closed)


@pytest.mark.parametrize("words", ["run", "--help", "--version"])
def test_a_reader_that_has_left_changes_no_exit_code(project, words):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as pipe:
        assert finish(project.start(words, stdout=pipe)) == (0, None, "")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs Linux's /dev/full")
def test_output_lost_to_a_full_disk_is_an_error_once_the_reports_are_written(project):
    with Path("/dev/full").open("w") as full:
        code, _, stderr = finish(project.start("run", "--json", "--json-output", "r.json", stdout=full))
    assert (code, stderr) == (2, "error: standard output cannot be written: No space left on device\n")
    assert passed(project.root / "r.json")


@pytest.mark.parametrize(
    ("module", "name", "code"),
    [("cyclopts", "SIGINT", 130), ("skilllens_engine", "SIGINT", 130), ("cyclopts", "SIGTERM", 143)],
)
def test_a_signal_during_start_up_ends_quietly(project, module, name, code):
    hook = ON_IMPORT.format(module=module, statement=f"signal.raise_signal(signal.{name})")
    result = project.run("run", env=at_start(project, hook))
    assert (result.code, result.stdout, result.stderr) == (code, "", "")


@pytest.mark.parametrize(
    ("module", "error", "message"),
    [
        ("cyclopts", "ImportError('broken install')", "crashed"),
        ("skilllens_engine", "MemoryError", "out of memory"),
        ("skilllens_engine", "ExceptionGroup('', [MemoryError()])", "out of memory"),
        ("skilllens_engine", "SystemExit(1)", "crashed"),
    ],
)
def test_a_crash_has_an_exit_code_of_its_own(project, module, error, message):
    hook = ON_IMPORT.format(module=module, statement=f"raise {error}")
    code, _, stderr = finish(project.start("run", env=at_start(project, hook)))
    assert code == 70
    assert message in stderr.splitlines()[-1]
    assert ("Traceback" in stderr) == (message == "crashed")


def test_windows_is_pointed_to_wsl_and_can_still_lint(project):
    windows = at_start(project, "import sys; sys.modules['fcntl'] = None")
    refused = project.run("run", "--no-store", env=windows)
    assert (refused.code, len(refused.stderr.splitlines())) == (2, 1)
    assert "WSL" in refused.stderr
    listing = project.write("tools.json", "[]")
    for words in (["lint"], ["list"], ["init", "skills"], ["schema", "eval"], ["mcp-import", listing]):
        assert project.run(*words, env=windows).code == 0, words


def earlier_reports(project):
    """A plain file, a symbolic link, a file with two names, and a report that is new."""
    for name in ("plain", "target", "first"):
        project.write(f"out/{name}", "earlier").chmod(0o640)
    out = project.root / "out"
    (out / "link").symlink_to("target")
    (out / "second").hardlink_to(out / "first")
    flags = "--json-output out/plain --junit-output out/link --markdown-output out/second"
    return out, [*flags.split(), "--scorecard-output", "out/new"]


def test_a_report_that_does_not_fit_leaves_the_earlier_one(project):
    out, flags = earlier_reports(project)
    project.run("run")
    project.run("runs", "export", "--portable", "--output", "kept")
    project.limits = {resource.RLIMIT_FSIZE: 20}
    process = project.start("runs", "show", "--store", "kept", *flags)
    code, _, stderr = finish(process)
    assert (code, stderr.count("cannot be written")) == (2, 4)
    assert {path.name: path.read_text() for path in out.iterdir()} == dict.fromkeys(
        ["plain", "target", "link", "first", "second"], "earlier"
    )


def test_a_report_keeps_its_links_and_its_mode(project):
    out, flags = earlier_reports(project)
    assert project.run("run", *flags).code == 0
    assert passed(out / "plain") and stat.S_IMODE((out / "plain").stat().st_mode) == 0o640
    assert (out / "link").is_symlink() and "<testsuites" in (out / "target").read_text()
    assert (out / "first").samefile(out / "second") and "greeter" in (out / "first").read_text()
    assert len(list(out.iterdir())) == 6


def test_a_report_goes_to_a_redirected_stream_a_pipe_and_an_open_file(project):
    log, fifo = project.write("log", "before\n"), project.root / "fifo"
    os.mkfifo(fifo)
    with log.open("a") as stdout, (project.root / "held").open("w+") as held:
        flags = f"--junit-output /dev/stdout --json-output fifo --markdown-output /dev/fd/{held.fileno()}"
        process = project.start("run", *flags.split(), stdout=stdout, pass_fds=[held.fileno()])
        assert passed(fifo)
        assert finish(process) == (0, None, "")
        assert "greeter" in held.read()
    text = log.read_text()
    assert text.index("before") < text.index("1 passed") < text.index("<testsuites")
