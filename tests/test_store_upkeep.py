"""Reading a store changes nothing, an export is never written to, and upkeep loses nothing that it should keep."""

import errno
import fcntl
import json
import os
import resource
import shutil
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest

from skilllens_records import Origin
from skilllens_store import Store, StoreError
from support.model import Hang, Say
from support.watching import wait_for


def case(name, **more):
    return {"name": name, "task": f"ok {name}", "assertions": [{"kind": "contains", "value": "ok"}], **more}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def shown(project, *flags):
    return json.loads(project.run("runs", "show", "--json", *flags).stdout)


def hanging_run(project, model):
    """It has done two of three repetitions of its first case, and nothing of the others."""
    project.skill("first", cases=[case("half", threshold=0.9), case("later")])
    project.skill("second", cases=[case("last")])
    model.script = lambda request: Hang() if len(model.requests) == 3 else Say("ok")
    process = project.start("run", *model.flags, "--repeat", 3)
    wait_for(lambda: len(model.requests) == 3)
    return process


@pytest.mark.slow
def test_a_run_that_has_not_ended_is_shown_with_its_state_and_all_its_cases(project, model):
    process = hanging_run(project, model)
    going = shown(project)["report"]
    process.kill()
    process.wait()
    store = project.root / ".skill-lens"
    before = contents(store)
    died = shown(project)["report"]
    assert project.run("view", "--output", "page.html").code == 0
    assert contents(store) == before and "skill-lens.db-wal" in before
    project.run("runs", "repair")
    repaired = shown(project)["report"]

    for report in (going, died, repaired):
        assert [(each["case_name"], each["status"]) for each in report["cases"]] == [
            (name, "unfinished") for name in ("half", "later", "last")
        ]
        assert [each["skill_name"] for each in report["skills"]] == ["first", "second"]
        assert (len(report["not_run"]), report["cases"][0]["threshold"]) == (7, 0.9)
    assert [(each["partial"], each["in_progress"]) for each in (going, died, repaired)] == [
        ("it is still going", True),
        ("its process died", False),
        ("its process died, and `runs repair` has closed it", False),
    ]


def test_reading_a_store_and_replaying_an_export_change_no_byte(project, model):
    project.skill(cases=[case("a")])
    model.script = lambda request: Say("ok, said the agent")
    project.run("run", *model.flags)
    project.run("runs", "export", "--portable", "--output", "replay")
    store, export = project.root / ".skill-lens", project.root / "replay"
    before = contents(store), contents(export)

    for reading in (["runs", "list"], ["measurements", "greeter"], ["runs", "export", "--output", "out"]):
        assert project.run(*reading).code == 0
    assert Path(project.run("view", "--store", "replay").stdout.strip()).read_bytes()
    assert (
        project.run("run", *model.flags, "--offline", "--store", "replay", "--html-output", "r.html").code
        == 0
    )
    refused = project.run("grade", "--store", "replay", "--verdict", "pass")
    assert (refused.code, "it is an export" in refused.stderr) == (2, True)
    assert (contents(store), contents(export)) == before

    project.skill(cases=[case("a"), case("b")])
    results = [project.run("run", *model.flags, "--reuse", "--store", "replay") for _ in range(2)]
    assert [each.prompt for each in model.requests] == ["ok a", "ok b"]
    assert "this run is kept in --store .skill-lens/export-" in results[0].stderr
    assert contents(export) == before[1]


def test_a_log_that_another_file_left_does_not_garble_an_export(project, model):
    project.skill(cases=[case("a")])
    exported = project.report().json["run_id"]
    project.run("runs", "export", "--portable", "--output", "replay")
    process = hanging_run(project, model)
    process.kill()
    process.wait()
    for name in ("skill-lens.db-wal", "skill-lens.db-shm"):
        shutil.copy(project.root / ".skill-lens" / name, project.root / "replay")
    before = contents(project.root / "replay")

    assert shown(project, "--store", "replay")["run"]["id"] == exported
    assert project.report("greeter", "--offline", "--store", "replay").json["summary"]["reused"] == 1
    assert contents(project.root / "replay") == before


def test_what_is_left_of_a_damaged_store_can_be_read(project):
    project.skill(cases=[case("a", workspace={"files": {"big.txt": "0123456789" * 30_000}})])
    run_id = project.report().json["run_id"]
    database = project.root / ".skill-lens/skill-lens.db"
    database.write_bytes(database.read_bytes()[:-50_000])
    before = contents(database.parent)

    assert run_id in project.run("runs", "list").stdout
    viewed = project.run("view", "--output", "page.html")
    assert (viewed.code, "without their transcripts" in viewed.stderr) == (0, True)
    assert "damaged" in project.run("run").stderr
    assert contents(database.parent) == before


def test_prune_keeps_what_a_person_graded_and_can_say_what_would_go(project):
    project.skill(cases=[case("a")])
    graded = project.report().json["run_id"]
    project.run("grade", "--verdict", "fail", "--notes", "thin")
    plain = project.report().json["run_id"]
    before = contents(project.root / ".skill-lens")

    rehearsed = project.run("runs", "prune", "--keep", 0, "--dry-run").stdout
    assert rehearsed.startswith(f"Would remove 1 run.\n{plain}\nKept {graded}")
    assert contents(project.root / ".skill-lens") == before
    pruned = json.loads(project.run("runs", "prune", "--keep", 0, "--json").stdout)
    assert (pruned["removed"], pruned["kept_for_grades"]) == ([plain], [graded])
    assert shown(project)["grades"][0]["notes"] == "thin"
    assert project.run("runs", "prune", "--keep", 0, "--with-grades").stdout == "Removed 1 run.\n"


def test_without_room_prune_changes_nothing_and_says_what_it_needs(project):
    for size in (10, 900_000):
        project.skill(cases=[case("a", workspace={"files": {"big.txt": "x" * size}})])
        project.run("run")
    database = project.root / ".skill-lens/skill-lens.db"
    before = database.read_bytes()

    def prune(keep):
        limit = (600_000, 600_000)
        process = project.start(
            "runs",
            "prune",
            "--keep",
            keep,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit),
        )
        return process.communicate()[1], process.returncode

    message, code = prune(1)
    assert (code, database.read_bytes()) == (2, before)
    assert "nothing was removed" in message and "needs 3 MB" in message and "--resume" not in message
    assert project.run("runs", "prune", "--keep", 0).code == 0
    assert database.stat().st_size < len(before) / 4


def test_a_file_over_max_file_bytes_is_exported_whole(project):
    project.skill(cases=[case("a", workspace={})])
    command = ["sh", "-c", "head -c 5000 /dev/zero > big.bin; echo ok", "{prompt}"]
    project.config(
        default_runner="cli",
        product_sandbox="off",
        max_file_bytes=2000,
        runners={"cli": {"command": command}},
    )
    project.run("run")

    project.run("runs", "export", "--output", "out")

    assert [path.read_bytes() for path in project.root.glob("out/*/artifacts/big.bin")] == [bytes(5000)]


def test_a_store_that_another_machine_writes_to_is_refused_until_that_ends(project):
    project.skill(cases=[case("a")])
    with project.write(".skill-lens/skill-lens.db-machine-another", "").open() as held:
        fcntl.flock(held, fcntl.LOCK_SH)
        refused = project.run("run")

    assert (refused.code, "network folder" in refused.stderr, "--store" in refused.stderr) == (2, True, True)
    assert project.run("run").code == 0


def test_locks_suit_a_network_folder_and_their_lack_is_named(tmp_path, monkeypatch):
    flock = fcntl.flock

    def as_on_nfs(file, operation):
        if operation & fcntl.LOCK_EX and fcntl.fcntl(file, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY:
            raise OSError(errno.EBADF, "Bad file descriptor")
        flock(file, operation)

    def without_locks(file, operation):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", as_on_nfs)
    with Store(tmp_path, create=True) as store, closing(store.begin("run", "plan", Origin())):
        assert store.run().status == "running"
    monkeypatch.setattr(fcntl, "flock", without_locks)
    with pytest.raises(StoreError, match=r"network folders.*--store"):
        Store(tmp_path, create=True)


def test_a_commit_waits_for_a_checkpoint_of_another_process(tmp_path):
    """Older versions of SQLite can lose a commit that meets one."""
    opened, go = threading.Event(), threading.Event()

    def write():
        with Store(tmp_path, create=True) as store:
            opened.set()
            go.wait()
            store.begin("run", "plan", Origin()).close()

    writer = threading.Thread(target=write)
    writer.start()
    opened.wait()
    with (tmp_path / "skill-lens.db-turn").open("a") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        go.set()
        writer.join(0.5)
        assert writer.is_alive()
    writer.join()
    with closing(sqlite3.connect(tmp_path / "skill-lens.db")) as database:
        assert database.execute("SELECT id FROM runs").fetchall() == [("run",)]


def test_a_reader_that_stays_open_sees_each_later_run(tmp_path):
    def add(name):
        with Store(tmp_path, create=True) as writer:
            writer.begin(name, "plan", Origin()).close()
            return [run.id for run in reader.runs()]

    Store(tmp_path, create=True).__exit__()
    with Store(tmp_path) as reader:
        assert (reader.runs(), add("a"), add("b")) == ([], ["a"], ["b", "a"])
