"""From a repository with no evals to a piloted suite, a config and a workflow."""

import json

import yaml

from support.model import Say, verdicts

SKILLS = [f"skill-{number}" for number in range(10)]


def drafted(task, phrase):
    return {
        "kind": "edge",
        "name": task,
        "task": task,
        "contains": [phrase],
        "not_contains": [],
        "rubric": ["Is right"],
    }


def plays(drafts):
    """An author, a judge, and an agent that knows the word only from its skill."""

    def reply(request):
        if "You write evals" in request.text:
            return Say(json.dumps({"cases": drafts}))
        if request.response_schema:
            return verdicts(request)
        return Say("Hello, mellon" if "Say the word" in request.text else "Hello")

    return reply


def write_skills(project, names=SKILLS):
    for name in names:
        project.skill(
            name,
            body="Say the word in references/word.md.",
            files={"references/word.md": "mellon", ".env": "HIDDEN", "notes.local.md": "HIDDEN"},
        )


def test_two_commands_reach_a_piloted_suite_whose_first_run_is_green(project, model, git):
    write_skills(project)
    git.commit()
    model.script = plays(
        [drafted("Open the door", "mellon"), drafted("Greet me", "Hello"), drafted("Sing", "la la")]
    )
    env = {"OPENAI_BASE_URL": f"{model.url}/v1"}

    assert project.run("init", "--ci", "github", "--action", "team/lens@v1", env=env).code == 0
    made = project.run("generate", "--pilot", "--max-spend", 1, env=env)

    assert made.code == 0 and "A model wrote 10 cases" in made.stderr
    assert "Dropped skill-3 :: edge: Greet me: it passes without the skill too (3 of 3 with" in made.stderr
    assert "Dropped skill-3 :: edge: Sing: it fails with the skill" in made.stderr
    assert "mellon" in model.requests[0].prompt and "HIDDEN" not in model.requests[0].prompt
    steps = yaml.safe_load((project.root / ".github/workflows/skill-lens.yml").read_text())["jobs"]["evals"][
        "steps"
    ]
    assert steps[-1]["uses"] == "team/lens/apps/github-action@v1"
    assert steps[-1]["env"] == {"OPENAI_API_KEY": "${{ secrets.OPENAI_API_KEY }}"}
    assert project.run("lint").stdout.strip() == "0 errors, 0 warnings"
    first = project.report(env=env)
    assert (first.code, first.json["summary"]["passed"]) == (0, 10) and "warning" not in first.stderr


def test_init_keeps_what_is_there_and_with_no_agent_writes_nothing_that_blocks(project):
    project.skill(cases=[{"name": "a", "task": "Hi", "assertions": [{"kind": "contains", "value": "Hi"}]}])
    bare = {"OPENAI_API_KEY": None, "ANTHROPIC_API_KEY": None, "PATH": project.executable.parent}
    assert "no agent ready" in project.run("init", env=bare).stdout
    assert project.run("run", env=bare).code == 0
    assert "Kept" in project.run("init").stdout and project.run("run", env=bare).code == 0
    project.run("init", "--force", env={"OPENAI_API_KEY": None})
    assert 'model = "anthropic:' in (project.root / "skill-lens.toml").read_text()


def test_a_second_draft_adds_to_the_file_and_repeats_nothing(project, model):
    write_skills(project, ["one"])
    file = project.root / "skills/one/evals/one-drafted.eval.yaml"
    model.script = plays([drafted("Open the door", "mellon"), drafted("Shut it", "mellon")])
    project.run("generate", "skills", "--max", 1, *model.flags)
    file.write_text(mine := file.read_text() + "  # Mine\n")

    model.script = plays([drafted("open the door!", "mellon"), drafted("Knock", "mellon")])
    assert project.run("generate", "skills", *model.flags).code == 0

    assert file.read_text().startswith(mine) and "Open the door" in model.requests[-1].prompt
    listed = [line.split("\t")[0] for line in project.run("list", "--cases").stdout.splitlines()]
    assert listed == ["one :: edge: Open the door", "one :: edge: Knock"]


def test_the_ceiling_covers_drafts_and_pilot_and_an_untried_draft_is_not_kept(project, model):
    write_skills(project, ["one"])
    model.script = plays([drafted("Open the door", "mellon")])
    made = project.run("generate", "--pilot", "--max-spend", 0.000001, *model.flags)
    assert (made.code, len(model.requests)) == (1, 1) and "it was not tried: the spend ceiling" in made.stderr
    assert not (project.root / "skills/one/evals").exists()
    assert project.run("generate", "--pilot", "--reuse", *model.flags).code == 0
    assert sum("You write evals" in each.text for each in model.requests) == 1


def test_paths_and_exclude_narrow_a_search_and_skills_without_evals_are_counted(project, git):
    case = {"name": "a", "task": "Hi", "assertions": [{"kind": "contains", "value": "Hi"}]}
    project.skill("kept", [case]), project.skill("bare"), project.skill("old-one", "cases: [")
    project.write("other/SKILL.md", "---\nname: [\n---")
    project.config(paths=["skills"], exclude=["old-*"])
    git.commit()
    reports = ("--markdown-output", "../a.md", "--html-output", "../a.html")

    result = project.report("-q", *reports)

    assert (result.code, list(result.outcomes), result.json["skills_without_evals"]) == (0, ["a"], 1)
    assert (
        "1 skill has no evals" in result.stdout and "has no evals" in (project.root / "../a.md").read_text()
    )
    assert "Skills without evals" in (project.root / "../a.html").read_text()
    assert project.run("list", "skills/old-one").code == 2
    assert project.report("--changed", "HEAD").json["suite_changes"] == []
