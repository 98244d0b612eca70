"""What `kill -9` leaves behind, and who removes it."""

import pytest

from support.watching import wait_for

CASE = {"name": "c", "task": "t", "assertions": [{"kind": "contains", "value": "ok"}]}


def files_of(project):
    return {path: path.is_file() and path.read_bytes() for path in project.root.rglob("*")}


@pytest.mark.slow
def test_a_kill_leaves_the_project_as_it_was_and_the_next_run_removes_only_its_folders(project):
    project.skill(cases=[CASE])
    # The agent ends when its caller does.
    agent = '[ -z "$HOLD" ] || { touch probe; while kill -0 $PPID; do sleep 0.1; done; }; echo ok'
    table = {"command": ["sh", "-c", agent, "{prompt}"], "pass_env": ["HOLD"]}
    project.config(default_runner="cli", product_sandbox="off", runners={"cli": table})
    before, seen = files_of(project), set()

    def hold(*flags):
        probes = len(list(project.tmp.glob("*/probe")))
        process = project.start("run", "--no-store", *flags, env={"HOLD": 1})
        wait_for(lambda: len(list(project.tmp.glob("*/probe"))) > probes)
        folders = set(project.tmp.iterdir()) - seen
        seen.update(folders)
        return process, folders

    (_, living), (keeping, kept) = hold(), hold("--keep-workspace")
    killed, dead = hold("--html-output", project.home / "report.html")
    assert files_of(project) == before
    for process in (killed, keeping):
        process.kill()
        process.wait()
    assert files_of(project) == before
    kept = {folder for folder in kept if (folder / "probe").exists()}
    assert all(folder.exists() for folder in dead)

    assert project.run("run", "--no-store").code == 0
    assert set(project.tmp.iterdir()) == living | kept
