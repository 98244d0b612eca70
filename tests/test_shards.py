"""Shards, and other people's stores."""

import json
import sqlite3
import zlib
from contextlib import closing

import pytest

from support.model import Call, Say, verdicts
from support.watching import steady

GATE = ["--baseline-ref", "HEAD", "--repeat", "auto", "--fail-on-regression", "--concurrency", 8]


def cases(count, **more):
    return [
        {"name": f"c{n}", "task": f"task {n}", "assertions": [{"kind": "contains", "value": "good"}]} | more
        for n in range(count)
    ]


@pytest.fixture
def branch(project, model, git):
    """Four edited skills, of which one is ruined."""
    for size, name in enumerate("abcd", 2):
        project.skill(name, cases(size))
    git.commit()
    for name in "abcd":
        project.skill(name, body="Ruined." if name == "b" else "Edited.")
    model.script = lambda request: Say("bad" if "Ruined" in request.text else "good")
    return lambda *more: project.report(*model.flags, *GATE, *more)


def imported(project, *sources):
    result = project.run("runs", "import", *sources, "--json")
    return result.code, json.loads(result.stdout)


def dump(project, folder=".skill-lens"):
    with closing(sqlite3.connect(project.root / folder / "skill-lens.db")) as database:
        return list(database.iterdump())


def test_three_shards_give_the_report_of_one_job_and_importing_twice_changes_nothing(project, branch):
    whole = branch("--no-store")
    parts = [branch("--shard", f"{n}/3", "--store", f"s{n}") for n in (1, 2, 3)]
    assert sorted(each["skill_name"] for part in parts for each in part.json["skills"]) == list("abcd")
    project.run("runs", "export", "--portable", "--store", "s3", "--output", "e3")

    code, found = imported(project, "s2", "e3", "s1")

    assert (code, steady(found["reports"])) == (1, [steady(whole.json)])
    assert [(each["verdict"], each["alpha"]) for each in whole.json["verdicts"]][1] == ("worse", 0.0125)
    before = dump(project)
    assert imported(project, "s1", "s2", "s3") == (1, found | {"imported": []}) and dump(project) == before
    assert project.run("view", "--output", "page.html").code == 0
    assert "Ruined" in (project.root / "page.html").read_text()


def test_a_missing_or_foreign_shard_is_never_green(project, branch):
    project.skill("b", body="Mended.")
    assert [branch("--shard", f"{n}/5", "--store", f"s{n}").code for n in range(1, 6)] == [0] * 5
    assert imported(project, "s1", "s2", "s3", "s4", "s5")[0] == 0
    code, found = imported(project, "s1", "s3", "s4", "s5")
    assert (
        code == 1 and "only shard 1, 3, 4, 5 of 5 came, which leaves out c" in found["reports"][0]["partial"]
    )
    project.skill("c", body="Another commit.")
    branch("--shard", "2/5", "--store", "later")
    assert imported(project, "s1", "later", "s3", "s4", "s5")[0] == 1


@pytest.fixture
def theirs(project, model):
    """Someone else's store, and a way to forge its rows."""
    project.skill(cases=cases(1, workspace={}))
    model.script = [Call("write_file", {"path": "out.txt", "content": "x"}), Say("good")]
    project.run("run", *model.flags, "--store", "theirs", "--allow-scripts", "--pass-env", "HOME_TOWN")
    model.requests.clear()

    def forge(table, column, old, new):
        with closing(sqlite3.connect(project.root / "theirs/skill-lens.db")) as database, database:
            (packed,) = database.execute(f"SELECT {column} FROM {table}").fetchone()
            text = packed if packed[:1] == b"{" else zlib.decompress(packed)
            assert old.encode() in text
            database.execute(f"UPDATE {table} SET {column} = ?", (text.replace(old.encode(), new.encode()),))

    return forge


def test_imported_trials_stand_in_for_no_new_one_without_trust(project, model, theirs):
    for store, flags, requests in (("a", ["--trust"], 0), ("b", [], 2)):
        assert project.run("runs", "import", "theirs", "--store", store, *flags).code == 0
        assert project.run("regrade", "--store", store).code == 0
        project.run(
            "run", *model.flags, "--store", store, "--reuse", "--allow-scripts", "--pass-env", "HOME_TOWN"
        )
        assert len(model.requests) == requests


def test_an_imported_run_brings_no_permission_server_or_folder(project, theirs):
    theirs("runs", "origin", '"folder":""', '"folder":"/somewhere"')
    project.run("runs", "import", "theirs")
    (run,) = json.loads(project.run("runs", "list", "--json").stdout)
    assert (run["origin"]["folder"], run["origin"]["options"]["flags"]) == (
        "",
        {"default_runner": ["pydantic-ai"]},
    )


def test_a_store_whose_files_lead_out_of_their_folder_is_refused_whole(project, theirs):
    theirs("recordings", "recording", '"out.txt"', '"../../.bashrc"')
    result = project.run("runs", "import", "theirs")
    assert result.code == 2 and "leads out of its folder" in result.stderr
    assert json.loads(project.run("runs", "list", "--json").stdout) == []


def test_a_run_of_the_same_id_overwrites_nothing(project, theirs):
    project.run("runs", "import", "theirs")
    before = dump(project)
    theirs("outcomes", "outcome", '"passed"', '"failed"')
    assert "Imported 0 runs" in project.run("runs", "import", "theirs").stdout and dump(project) == before


def test_a_run_that_reused_a_pruned_one_keeps_its_transcripts(project, model, theirs):
    project.run(
        "run", *model.flags, "--store", "theirs", "--reuse", "--allow-scripts", "--pass-env", "HOME_TOWN"
    )
    project.run("runs", "prune", "--keep", 1, "--store", "theirs")
    project.run("runs", "import", "theirs")
    project.run("runs", "export", "--output", "out")
    assert [path.read_text() for path in (project.root / "out").rglob("out.txt")] == ["x"]


def test_no_later_run_hides_a_shard_and_no_spent_shard_fills_a_gap(project):
    project.skill("a", cases(1, task="good")), project.skill("b", cases(1, task="good"))

    def shard(number, env=None):
        project.run("run", "--shard", f"{number}/2", "--store", f"s{number}", env=env)

    shard(1)
    project.run("run", "--store", "s1")
    assert imported(project, "s1")[0] == 1
    shard(2)
    assert imported(project, "s1", "s2")[0] == 0
    shard(1)
    assert imported(project, "s1", "s2")[0] == 1
    shard(1, {"GITHUB_RUN_ID": 7}), shard(2, {"GITHUB_RUN_ID": 7})
    assert imported(project, "s1", "s2")[0] == 0
    shard(1, {"GITHUB_RUN_ID": 7})
    assert imported(project, "s1", "s2")[0] == 0
    shard(1, {"GITHUB_RUN_ID": 8})
    assert imported(project, "s1", "s2")[0] == 1


def test_an_imported_run_s_judge_is_not_sent_to_another_server_unasked(project, model):
    project.skill(cases=cases(1, judge={"rubric": ["Is kind"]}))
    model.script = lambda request: verdicts(request) if request.response_schema else Say("bad")
    project.run("run", *model.flags, "--judge", "pydantic-ai", "--store", "theirs")
    project.run("runs", "import", "theirs")
    assert "had a --base-url" in project.run("regrade").stderr
    assert "BASE_URL" in project.run("runs", "show").stdout
