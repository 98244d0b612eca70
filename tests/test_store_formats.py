"""A store of each released format opens whole, and its trials are not paid for again."""

import json
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from skilllens_store._migrations import FORMAT_VERSION

STORES = Path(__file__).with_name("stores")
AS_THEN = ("--store", ".", "--model", "openai:gpt-4o-mini")
KILLED_AT_A_STATEMENT = """
import os, sqlite3, sys
from skilllens_store import Store

def connect(*arguments, connect=sqlite3.connect, **options):
    connection = connect(*arguments, **options)
    connection.set_trace_callback(lambda sql: sql.startswith(sys.argv[1]) and os.kill(os.getpid(), 9))
    return connection

sqlite3.connect = connect
Store(".", create=True)
"""


def working_store(project, version):
    """The fixture is an export. In WAL mode it is a store like any other."""
    shutil.copytree(STORES / f"version-{version}", project.root, dirs_exist_ok=True)
    pragma(project, "journal_mode = WAL")


def pragma(project, text):
    with closing(sqlite3.connect(project.root / "skill-lens.db")) as connection:
        return connection.execute(f"PRAGMA {text}").fetchone()[0]


def first_run(project):
    oldest = json.loads(project.run("runs", "list", "--json", "--store", ".").stdout)[-1]["id"]
    return json.loads(project.run("runs", "show", oldest, "--json", "--store", ".").stdout)


def reused(project):
    """The endpoint refuses connections, so a request would error its trial."""
    report = project.report(
        *AS_THEN, "--reuse", env={"OPENAI_BASE_URL": None, "HTTPS_PROXY": project.dead_url}
    ).json
    return report["summary"]["reused"], report["gate"]["passed"]


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_an_export_opens_whole(project, version):
    shutil.copytree(STORES / f"version-{version}", project.root, dirs_exist_ok=True)

    shown = first_run(project)
    assert project.run("runs", "export", "--store", ".", "--output", "out").code == 0
    replayed = project.report(*AS_THEN, "--offline", env={"OPENAI_BASE_URL": None}).json

    assert [(o["arm"], o["status"]) for o in shown["report"]["outcomes"]] == [
        ("candidate", "passed"),
        ("baseline", "passed"),
    ]
    assert shown["grades"][0]["verdict"] == "partial"
    assert [path.read_text() for path in project.root.glob("out/*/artifacts/note.txt")] == ["Hello, Ada"] * 2
    assert (replayed["summary"]["reused"], replayed["gate"]["passed"]) == (2, True)
    assert pragma(project, "user_version") == version


def test_the_first_run_migrates_a_store_and_reuses_its_trials_and_verdicts(project):
    working_store(project, 1)
    before = first_run(project)
    assert pragma(project, "user_version") == 1

    assert reused(project) == (2, True)

    assert (pragma(project, "user_version"), first_run(project)) == (FORMAT_VERSION, before)


@pytest.mark.parametrize("statement", ["ALTER", "UPDATE recordings", "PRAGMA user_version = 2", "COMMIT"])
def test_a_kill_during_the_migration_loses_nothing(project, statement):
    working_store(project, 1)
    before = first_run(project)

    killed = subprocess.run([sys.executable, "-c", KILLED_AT_A_STATEMENT, statement], cwd=project.root)

    assert killed.returncode == -signal.SIGKILL
    assert first_run(project) == before
    assert (reused(project), first_run(project)) == ((2, True), before)
