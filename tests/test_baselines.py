"""Comparing a skill with no skill, and with its past in a real repository."""

import shutil
from xml.etree import ElementTree

from support.model import Call, Say

SAYS_AHOY = {"name": "c", "task": "Hello", "assertions": [{"kind": "contains", "value": "ahoy"}]}


def obedient(request):
    return Say("ahoy" if "Say ahoy" in request.system else "hello")


def test_no_skill_as_baseline_takes_turns_and_shows_in_every_report(project, model):
    model.script = obedient
    offered = {"name": "o", "task": "Bye", "mode": "offered", "trajectory": {"skill_triggered": False}}
    project.skill(body="Say ahoy.", cases=[SAYS_AHOY, offered])
    outputs = ["--markdown-output", "r.md", "--junit-output", "r.xml"]
    result = project.report(*model.flags, "--baseline", "none", "--repeat", 2, "--min-delta", 1, *outputs)

    assert result.code == 0
    assert ["greeter" in request.text for request in model.requests[:4]] == [True, False, True, False]
    assert "Plan: up to 2 arm(s) x 2 repeat(s) x 1 runner(s) x 2 case(s) = 8 runs" in result.stdout
    assert "candidate 2/2  baseline 0/2  +100%" in result.stdout
    assert "0% -&gt; 100% (+100%)" in (project.root / "r.md").read_text()
    assert ElementTree.parse(project.root / "r.xml").getroot().get("tests") == "4"
    assert [(note["case_name"], note["kind"]) for note in result.json["baseline_notes"]] == [("o", "skipped")]


def test_each_runner_must_meet_the_minimum_delta_alone(project, model):
    model.script = obedient
    project.skill(body="Say ahoy.", cases=[SAYS_AHOY])
    flags = ["--runner", "fake", "--baseline", "none", "--min-delta", 0.5, "--min-pass-rate", 0]
    assert project.report(*model.flags, *flags).json["gate"]["reasons"] == [
        "pass-rate delta +0% is below the required +50% on runner 'fake'"
    ]


def test_a_minimum_delta_needs_a_baseline(project):
    project.skill(cases=[SAYS_AHOY])
    result = project.run("run", "--min-delta", "-0.1")
    assert result.code == 2
    assert "--baseline" in result.stderr


def test_the_previous_version_brings_its_own_files_across_a_move(project, model, git):
    model.script = [Call("read_skill_file", {"path": "style.md"}), Say("ahoy")]
    cases = [SAYS_AHOY | {"workspace": {}}]
    project.skill(version="1", body="First.", files={"style.md": "old style"}, cases=cases)
    git.commit()
    project.skill(version="2", body="Second.", files={"style.md": "new style"}, cases=cases)
    git.commit()
    git("mv", "skills", "moved")
    git.commit()
    file = project.root / "moved/greeter/SKILL.md"
    file.write_text(file.read_text().replace("Second.", "Third."))
    before = git("status", "--porcelain")

    assert project.run("run", *model.flags, "--baseline", "previous").code == 0
    seen = [(request.system.split("\n\n")[2], *request.tool_results) for request in model.requests[1::2]]
    assert seen == [("Third.", "new style"), ("First.", "old style")]
    assert (git("status", "--porcelain"), list(project.tmp.iterdir())) == (before, [])


def causes(project, *paths):
    result = project.report(
        *paths, "--runner", "fake", "--baseline", "previous", "--min-delta", 0, "--min-pass-rate", 0
    )
    assert result.code == 1
    return {note["skill_name"]: note["reason"] for note in result.json["baseline_notes"]}


def test_a_missing_baseline_names_its_real_cause(project, git):
    for body in ("One.", "Two."):
        project.skill("unbumped", version="1.0", body=body, cases=[SAYS_AHOY])
        project.write("skills/edited/SKILL.md", body)
        project.write("skills/edited/a.eval.yaml", "cases: [{name: c, task: t}]")
        git.commit()
    shutil.copytree(project.root / "skills/edited", project.root / "skills/copied")
    git.commit()
    project.skill("untracked", cases=[SAYS_AHOY])

    found = causes(project)
    assert list(found) == ["copied", "unbumped", "untracked"]
    assert "new skill" in found["copied"]
    assert "not bumped from 1.0" in found["unbumped"]
    assert "not committed" in found["untracked"]

    git("clone", "--depth=1", project.root.as_uri(), project.home / "clone")
    assert "shallow clone" in causes(project, project.home / "clone")["edited"]


def test_a_skill_outside_git_has_no_previous_version(project):
    project.skill(cases=[SAYS_AHOY])
    assert causes(project) == {"greeter": "it is not in a git repository"}


def test_a_skill_at_the_root_of_its_repository_has_a_past_too(project, git):
    project.write("a.eval.yaml", "cases: [{name: c, task: t}]")
    for body in ("One.", "Two."):
        project.write("SKILL.md", body)
        git.commit()
    assert project.report("--baseline", "previous").json["delta"]["pass_rate_delta"] == 0


def why_no_baseline(project):
    (note,) = project.report("--baseline", "previous").json["baseline_notes"]
    return note["reason"]


def test_a_deleted_skill_in_the_same_folder_is_no_earlier_version(project, git):
    folder = project.skill(version="7", body="Something else.")
    git.commit()
    shutil.rmtree(folder)
    git.commit()
    project.skill(version="1", cases=[SAYS_AHOY])
    git.commit()
    assert "new skill" in why_no_baseline(project)


def test_an_earlier_version_that_cannot_be_read_is_named(project, git):
    project.write("skills/greeter/SKILL.md", b"caf\xe9")
    git.commit()
    project.skill(cases=[SAYS_AHOY])
    assert "not UTF-8" in why_no_baseline(project)


def test_a_move_with_an_edit_is_named(project, git):
    project.skill(version="1", body="A line.\n" * 20, cases=[SAYS_AHOY])
    git.commit()
    project.skill(version="2", body="A line.\n" * 20, cases=[SAYS_AHOY])
    git("mv", "skills", "moved")
    git.commit()
    assert "moved from skills/greeter/SKILL.md" in why_no_baseline(project)
