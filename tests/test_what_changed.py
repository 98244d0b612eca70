"""`--changed` and `--baseline-ref` decide from what a trial is made of, in real repositories."""

import os
import shutil

from support.model import Call, Say

GATE = ["--changed", "main", "--baseline-ref", "main"]
NO_KEYS = {"OPENAI_API_KEY": None, "ANTHROPIC_API_KEY": None}


def case(name="c", **keys):
    return {"name": name, "task": "Hello", "assertions": [{"kind": "contains", "value": "Hello"}]} | keys


READS_FILES = [case(workspace={})]


def ran(result):
    """The arms that each skill ran in."""
    arms = {}
    for outcome in result.json["outcomes"]:
        arms.setdefault(outcome["skill_name"], set()).add(outcome["arm"])
    return {skill: "both" if len(found) == 2 else "candidate" for skill, found in arms.items()}


def recorded(result):
    return [
        (each["kind"], each["skill_name"], each["case_name"], *each["parts"])
        for each in result.json["suite_changes"]
    ]


def relink(link, target):
    link.unlink(missing_ok=True)
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(target)


def test_whatever_reaches_a_trial_is_a_change_and_nothing_else_is(project, git):
    for version in ("v1", "v2"):
        project.write(f"versions/{version}/SKILL.md", f"---\nname: relinked\n---\n{version}")
        project.write(f"versions/{version}/a.eval.yaml", "cases: [{name: c, task: t}]")
        project.write(f"data/{version}.csv", version)
    for name in ("data/edited.csv", "data/same.csv", "pile/kept.csv", "pile/deleted.csv", "data/check.sh"):
        project.write(name, "a")
    relink(project.root / "skills/relinked", "../versions/v1")
    relink(project.root / "data/current.csv", "v1.csv")
    relink(project.root / "alias", "data")
    copies = {
        "fixture": "data/edited.csv",
        "folder": "pile",
        "link": "data/current.csv",
        "same": "alias/same.csv",
    }
    for name, source in copies.items():
        project.skill(name, cases=[case(workspace={"copy": [f"../../../{source}"]})])
    project.skill(
        "grader", cases=[case(workspace={}, script={"run": "true", "files": ["../../../data/check.sh"]})]
    )
    for name in ("mode", "unwatched", "clutter", "comment", "moved"):
        project.skill(name, cases=READS_FILES, files={"scripts/go.txt": "a"})
    project.skill("unreadable", cases=[case()], files={"notes.md": "a"})
    project.config(max_turns=9, per_skill_min={"same": 0})
    git.commit()

    relink(project.root / "skills/relinked", "../versions/v2")
    relink(project.root / "data/current.csv", "v2.csv")
    (project.root / "pile/deleted.csv").unlink()
    (project.root / "skills/mode/scripts/go.txt").chmod(0o755)
    git("update-index", "--assume-unchanged", "skills/unwatched/scripts/go.txt")
    for name in ("data/edited.csv", "data/check.sh", "skills/unwatched/scripts/go.txt"):
        project.write(name, "b")
    for name in ("clutter/evals/README.md", "clutter/.DS_Store", "clutter/.env", "unreadable/notes.md"):
        project.write(f"skills/{name}", "b")
    project.write("skill-lens.toml", "# Why.\nconcurrency = 2\nmax_turns = 9\nper_skill_min = {same = 0}\n")
    with (project.root / "skills/comment/evals/comment.eval.yaml").open("a") as evals:
        evals.write("# Why.\n")
    (project.root / "skills/moved").rename(project.root / "skills/elsewhere")
    result = project.report("skills", *GATE, "--allow-scripts")

    both, alone = ["relinked", "mode", "unwatched"], ["fixture", "folder", "link", "grader"]
    assert ran(result) == dict.fromkeys(both, "both") | dict.fromkeys(alone, "candidate")
    assert result.json["unchanged_skills"] == ["clutter", "comment", "moved", "same", "unreadable"]
    assert "unreadable is not run: only its bundled files changed" in result.stderr
    assert list(project.tmp.iterdir()) == []


def test_a_setting_changes_the_skills_that_it_bears_on(project, git):
    for name in ("a", "b"):
        project.skill(name, cases=[case()])
    config = project.config(max_turns=9, pass_rule="weighted")
    git.commit()

    project.config(max_turns=9, pass_rule="all-graders", per_skill_min={"b": 0})
    assert list(ran(project.report("--changed", "main", "--pass-rule", "weighted"))) == ["b"]
    config.unlink()
    assert list(ran(project.report("--changed", "main"))) == ["a", "b"]


def test_a_rival_that_changed_runs_the_cases_that_offer_it(project, git):
    project.write("evals/routing.json", '[{"prompt": "Ship it", "expected_skill": "shipper"}]')
    project.skill("shipper")
    project.skill("rival", cases=[case()])
    project.skill("bystander", cases=[case()])
    git.commit()
    project.skill("rival", description="Ships things too.", cases=[case()])
    assert list(ran(project.report("--changed", "main"))) == ["rival", "shipper"]


def test_deleted_skills_and_removed_or_loosened_cases_are_recorded(project, git):
    project.write("old/data.csv", "Only an earlier case copies this.")
    removed = case("removed", workspace={"copy": ["../../../old/data.csv"]})
    project.skill(cases=[case("kept"), case("loosened"), removed])
    project.skill("mended", cases="cases: [")
    project.skill("deleted", cases=[case()])
    project.write("samples/SKILL.md", "No skill of this run.")
    git.commit()
    project.skill(body="Broken.", cases=[case("added"), case("loosened", assertions=[]), case("kept")])
    project.skill("mended", cases=[case()])
    shutil.rmtree(project.root / "skills/deleted")
    shutil.rmtree(project.root / "samples")

    expected = [
        ("skill_deleted", "deleted", ""),
        ("case_added", "greeter", "added"),
        ("case_changed", "greeter", "loosened", "assertions"),
        ("case_removed", "greeter", "removed"),
        ("cases_unreadable", "mended", ""),
    ]
    assert recorded(project.report("skills", *GATE)) == expected
    assert recorded(project.report("skills/greeter", "skills/mended", "--baseline-ref", "main")) == expected


def test_nothing_changed_needs_no_key_and_leaves_the_repository_alone(project, git):
    project.skill(cases=READS_FILES, files={"go.txt": "a"})
    git("config", "core.splitIndex", "true")
    git.commit()
    git("config", "core.fileMode", "false")
    (project.root / "skills/greeter/go.txt").chmod(0o755)

    def state():
        return {path: path.read_bytes() for path in (project.root / ".git").iterdir() if path.is_file()}

    before = state()
    result = project.report(*GATE, "--runner", "pydantic-ai", "--judge", "pydantic-ai", env=NO_KEYS)
    assert (result.code, result.json["unchanged_skills"]) == (0, ["greeter"])
    project.skill(body="Edited.", cases=READS_FILES)
    assert ran(project.report(*GATE)) == {"greeter": "both"}
    assert state() == before


def files_read(project, model, *flags):
    """What the candidate and the baseline of each skill find in `lib/style.md`."""
    model.script = [Call("read_skill_file", {"path": "lib/style.md"}), Say("Hello")]
    model.requests.clear()
    result = project.report(*flags, *model.flags)
    return result, [request.tool_results[0] for request in model.requests[1::2]]


def test_both_arms_get_the_files_that_git_ignores(project, model, git):
    project.write(".gitignore", "lib/\nbuilt.csv\n")
    project.write("built.csv", "a")
    cases = [case(workspace={"copy": ["../../../built.csv"]})]
    project.skill(cases=cases, files={"lib/style.md": "built"})
    git.commit()
    assert project.report(*GATE).json["unchanged_skills"] == ["greeter"]

    project.skill(body="Edited.", cases=cases)
    for flags in (GATE, ["--baseline", "previous"]):
        result, read = files_read(project, model, *flags)
        assert (read, recorded(result)) == (["built", "built"], [])
        assert "git ignores 1 of its files (in lib)" in result.stderr


def submodule(project, git, path, files):
    """Add a new repository at `path`. Returns a function that commits other files in it."""
    origin = project.home / path.replace("/", "-")
    git("init", "--initial-branch=main", origin)

    def commit(files):
        for name, text in files.items():
            (origin / name).parent.mkdir(parents=True, exist_ok=True)
            (origin / name).write_text(text)
        git("add", "--all", cwd=origin)
        git("commit", "--message", "Change", cwd=origin)

    def bump(files):
        commit(files)
        git("pull", "--ff-only", cwd=project.root / path)

    commit(files)
    git("-c", "protocol.file.allow=always", "submodule", "add", origin, path)
    return bump


def skill_files(name, style, folder=""):
    evals = "cases: [{name: c, task: t, workspace: {}}]"
    files = {"SKILL.md": f"---\nname: {name}\n---\nBody.", "a.eval.yaml": evals, "lib/style.md": style}
    return {folder + path: text for path, text in files.items()}


def test_submodules_are_compared_with_the_commits_that_the_base_recorded(project, model, git):
    for name in ("bumped", "edited", "untouched"):
        project.skill(name, cases=READS_FILES)
    inside = submodule(project, git, "skills/bumped/lib", {"style.md": "old 1"})
    submodule(project, git, "skills/edited/lib", {"style.md": "same"})
    submodule(project, git, "skills/untouched/lib", {"style.md": "unread"})
    whole = submodule(project, git, "skills/whole", skill_files("whole", "old 2"))
    many = (
        skill_files("within", "old 3", "a/") | skill_files("idle", "x", "b/") | skill_files("gone", "x", "c/")
    )
    around = submodule(project, git, "skills/vendor", many)
    git.commit()
    git("switch", "--create", "edit")
    inside({"style.md": "new 1"})
    whole({"lib/style.md": "new 2"})
    shutil.rmtree(project.home / "skills-vendor/c")
    around({"a/lib/style.md": "new 3"})
    project.skill("edited", body="Edited.", cases=READS_FILES)
    git.commit()

    result, read = files_read(project, model, "skills", *GATE)

    assert read == ["new 1", "old 1", "same", "same", "new 2", "old 2", "new 3", "old 3"]
    assert result.json["unchanged_skills"] == ["idle", "untouched"]
    assert recorded(result) == [("skill_deleted", "gone", "")]

    git("submodule", "deinit", "--force", "skills/whole")
    result = project.run("run", "skills", *GATE)
    assert (result.code, "skills/whole changed, but is empty" in result.stderr) == (2, True)

    git("rm", "--force", "skills/untouched/lib")
    result = project.run("run", "skills/untouched", *GATE)
    assert (result.code, "skills/untouched/lib was removed" in result.stderr) == (2, True)


def test_what_git_has_not_fetched_is_refused_where_a_trial_would_see_it(project, git):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 12345\n"
    project.skill("pointer", cases=READS_FILES, files={"assets/logo.png": pointer})
    project.skill("unseen", cases=[case()], files={"assets/logo.png": pointer})
    project.skill("hollow", cases=READS_FILES)
    project.skill("copier", cases=[case(workspace={"copy": ["../../hollow/lib"]})])
    submodule(project, git, "skills/hollow/lib", {"style.md": "a"})
    git.commit()
    git("submodule", "deinit", "--force", "--all")

    for name, cure in [
        ("pointer", "lfs: true"),
        ("hollow", "submodules: true"),
        ("copier", "submodules: true"),
    ]:
        result = project.run("run", f"skills/{name}")
        assert (result.code, cure in result.stderr) == (2, True)
    assert project.run("run", "skills/unseen").code == 0


def test_the_previous_version_is_told_by_metadata_version(project, model, git):
    project.skill(cases=[case()])
    for version, body in [("1.0", "First."), ("2.0", "Second."), ("2.0", "Third.")]:
        project.write("skills/greeter/SKILL.md", f"---\nmetadata:\n  version: '{version}'\n---\n{body}")
        git.commit()
    model.script = [Say("Hello")]
    project.run("run", "--baseline", "previous", *model.flags)
    assert "First." in model.requests[1].system


def test_a_link_that_leaves_the_repository_keeps_its_meaning(project, git):
    for version in ("v1", "v2"):
        folder = project.home / version
        folder.mkdir()
        (folder / "SKILL.md").write_text(version)
        (folder / "a.eval.yaml").write_text("cases: [{name: c, task: t}]")
    link = project.root / "skills/outside"
    relink(link, os.path.relpath(project.home / "v1", link.parent))
    git.commit()
    relink(link, project.home / "v2")
    assert ran(project.report("skills", *GATE)) == {"outside": "both"}
