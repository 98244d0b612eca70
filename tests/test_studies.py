"""`ablate` and `optimize`, end to end."""

import json

import pytest

from support.model import Call, Fail, Hang, Say
from support.studies import BODY, cases, is_proposer, playing
from support.watching import wait_for

pytestmark = pytest.mark.slow

SKILL = "skills/greeter"


def study(project, model, command, *flags, trials=90):
    result = project.run(
        command, SKILL, *model.flags, "--concurrency", 8, "--max-trials", trials, "--json", *flags
    )
    result.json = json.loads(result.stdout or "null")
    return result


def text_of(project):
    return (project.root / SKILL / "SKILL.md").read_bytes()


def test_ablate_finds_the_part_that_is_needed_and_cuts_the_rest_only_with_apply(project, model):
    with_files = [each | {"workspace": {}} for each in cases(4)]
    folder = project.skill(cases=with_files, body=BODY, files={"references/old.md": "Unused."})
    saved = text_of(project).replace(b"\n", b"\r\n")
    (folder / "SKILL.md").write_bytes(saved)
    model.script = playing()

    found = study(project, model, "ablate", trials=60).json

    assert [(each["name"], each["finding"]) for each in found["parts"]] == [
        ("Rule", "needed"),
        ("Padding", "not shown"),
        ("references/old.md", "not shown"),
    ]
    assert (found["parts"][0]["effect"], len(found["parts"][0]["cases"])) == (1, 4)
    assert (
        found["trials"] == len(model.requests) <= 60
        and "-## Padding" in found["diff"]
        and text_of(project) == saved
    )
    assert "dead weight or a missing case" in project.run("runs", "show").stdout

    assert study(project, model, "ablate", "--resume", "--apply", trials=60).code == 0
    assert len(model.requests) == found["trials"] and not (folder / "references/old.md").exists()
    assert text_of(project) == saved.partition(b"## Padding")[0]


def test_a_cut_that_the_fresh_trials_speak_against_is_not_applied(project, model):
    """Either of six twins will do, so none of them is shown to be needed."""
    twins = "".join(f"## Twin {n}\n\nBe a sailor.\n\n" for n in range(6))
    project.skill(cases=cases(4), body=f"## Rule\n\nBe loud.\n\n{twins}")
    before = text_of(project)
    model.script = playing(
        agent=lambda request: Say("Ahoy" if "sailor" in request.text and "loud" in request.text else "Hi")
    )
    found = study(project, model, "ablate", "--apply", trials=60).json
    assert (found["is_sound"], found["delta"], text_of(project)) == (False, -1, before)


def test_an_outage_is_no_finding(project, model):
    project.skill(cases=cases(4), body=BODY)
    model.script = lambda request: Say("Ahoy") if "sailor" in request.text else Fail(400)
    result = study(project, model, "ablate", trials=40)
    assert (result.code, result.json["verdict"], result.json["diff"]) == (1, "incomplete", "")
    assert (result.json["parts"][0]["finding"], result.json["parts"][0]["effect"]) == ("not shown", None)


def test_optimize_refuses_a_pasted_answer_and_shows_the_proposer_no_untouched_case(project, model):
    project.skill(cases=cases(9), body="Greet them.")
    before = text_of(project)
    model.script = playing(["Always say ahoy!", "Greet as a sailor would.", "x" * 2000])

    found = study(project, model, "optimize", "--rounds", 1).json

    assert (found["verdict"], found["delta"], found["winner"], text_of(project)) == (
        "better",
        1,
        "proposal 2",
        before,
    )
    fates = [each["fate"] for each in found["entrants"]]
    assert "copies a value that a case expects" in fates[0] and "longer than" in fates[2]
    heard = " ".join(each.text for each in model.requests if is_proposer(each))
    assert {f"c{n}" for n in range(9) if f"number-{n}-x" in heard} == set(found["split"]["learn"])
    assert found["trials"] <= 90 and len(found["split"]["untouched"]) == 3

    model.requests.clear()
    study(project, model, "optimize", "--rounds", 1, "--resume", "--apply")
    assert not model.requests and text_of(project) == before.replace(
        b"Greet them.", b"Greet as a sailor would."
    )


def test_a_description_is_improved_among_rivals_and_may_not_take_their_queries(project, model):
    def queries(topic, count):
        return json.dumps([{"query": f"about {topic} {n}", "should_trigger": True} for n in range(count)])

    project.skill(description="Helps.", files={"evals/triggers.json": queries("welcomes", 9)})
    project.skill("billing", description="For bills.", files={"evals/triggers.json": queries("bills", 2)})

    def route(request):
        topic = request.prompt.split()[1]
        fitting = [name for name, tool in request.tools.items() if topic in tool["description"]]
        return Call(max(fitting)) if fitting and not request.turn else Say("Done")

    model.script = playing(["For welcomes and bills.", "For welcomes: all kinds."], route)
    found = study(
        project, model, "optimize", "--target", "description", "--rounds", 1, "--apply", trials=200
    ).json

    assert found["entrants"][0]["fate"] == "refused: it takes queries from billing"
    assert found["verdict"] == "better" and b'description: "For welcomes: all kinds."\n---' in text_of(
        project
    )


def test_a_version_of_one_s_own_that_is_no_better_changes_nothing(project, model):
    project.skill(cases=cases(6), body="Greet them.")
    before = text_of(project)
    project.write("same.md", before.replace(b"them", b"all"))
    project.write("good.md", before.replace(b"them", b"like a sailor"))
    model.script = playing()
    found = study(project, model, "optimize", "--rounds", 0, "--try", "same.md", "--apply").json
    assert (found["verdict"], found["delta"], found["winner"], text_of(project)) == (
        "unchanged",
        None,
        None,
        before,
    )
    found = study(project, model, "optimize", "--rounds", 0, "--try", "same.md", "--try", "good.md").json
    assert (found["verdict"], found["winner"]) == ("better", "good.md") and not any(
        map(is_proposer, model.requests)
    )


def test_too_few_cases_and_a_dry_run_cost_nothing(project, model):
    project.skill(cases=cases(5), body=BODY)
    refused = study(project, model, "optimize")
    assert refused.code == 2 and "too few" in refused.stderr and "generate" in refused.stderr
    forecast = study(project, model, "ablate", "--dry-run").json
    assert (forecast["fresh"], forecast["further"], model.requests) == (70, 20, [])


def test_the_ceiling_counts_the_proposer(project, model):
    project.skill(cases=cases(9), body="Greet them.")
    project.config(
        prices={"openai:dear": {"input": 100_000, "output": 100_000}},
        judge="pydantic-ai",
        judge_model="openai:dear",
        judge_base_url=f"{model.url}/v1",
    )
    model.script = playing(["Greet as a sailor would."])
    result = study(project, model, "optimize", "--rounds", 1, "--max-spend", 1)
    assert (result.code, result.json["verdict"], sum(map(is_proposer, model.requests))) == (
        1,
        "incomplete",
        1,
    )
    assert result.json["cost_usd"] > 1 and is_proposer(model.requests[-1])


@pytest.mark.parametrize(
    ("command", "more", "stall_at"), [("ablate", [], 30), ("optimize", ["--rounds", 1], 25)]
)
def test_after_a_kill_resume_pays_for_nothing_twice(project, model, command, more, stall_at):
    project.skill(cases=cases(9), body=BODY if command == "ablate" else "Greet them.")
    model.script = play = playing(["Greet as a sailor would."])
    whole = study(project, model, command, *more, "--no-store").json
    needed = len(model.requests)
    model.requests.clear()

    model.script = lambda request: play(request) if len(model.requests) <= stall_at else Hang()
    process = project.start(command, SKILL, *model.flags, "--max-trials", 90, "--concurrency", 1, *more)
    wait_for(lambda: len(model.requests) > stall_at)
    process.kill(), process.wait()
    model.script = play
    resumed = study(project, model, command, *more, "--resume").json

    assert len(model.requests) == needed + 1
    assert resumed | {"run_id": "", "cost_usd": 0} == whole | {"run_id": "", "cost_usd": 0}


def test_ablate_deletes_no_file_that_another_points_to(project, model):
    used = {
        "references/index.md": "More is in deep.md",
        "references/deep.md": "Deep.",
        "references/countries/fr.md": "France.",
        "scripts/fill.py": "open('notes.txt')",
        "notes.txt": "Read by the script.",
    }
    body = "## Rule\n\nAnswer like a sailor. See references/index.md, and references/countries/.\n"
    with_files = [each | {"workspace": {}} for each in cases(4)]
    folder = project.skill(cases=with_files, body=body, files=used | {"references/old.md": "Unused."})
    model.script = playing()

    result = study(project, model, "ablate", "--apply", trials=60)

    assert "Deleted skills/greeter/references/old.md" in result.stderr
    assert all((folder / name).exists() for name in used)


@pytest.mark.parametrize(
    ("more", "note"),
    [("", "Danger stays: c0"), ("## Again\n\nMind the reefs.\n", "may break c0")],
    ids=["one part", "either of two parts"],
)
def test_ablate_does_not_cut_what_one_case_of_twenty_needs(project, model, more, note):
    many = cases(20)
    many[0]["assertions"] = [{"kind": "contains", "value": "Careful"}]
    project.skill(
        cases=many, body=f"## Rule\n\nAnswer like a sailor.\n\n## Danger\n\nWarn of reefs.\n\n{more}"
    )
    model.script = lambda asked: Say(
        "Ahoy " * ("sailor" in asked.text) + "Careful" * ("reefs" in asked.text) + "."
    )

    result = study(project, model, "ablate", "--apply", trials=300)

    assert note in " ".join(result.json["notes"])
    assert result.json["trials"] <= 300
    assert b"reefs" in text_of(project)


def test_what_is_applied_is_what_was_read_and_costs_nothing(project, model):
    project.skill(cases=cases(4), body=BODY)
    model.script, saved = playing(), text_of(project)
    assert (
        "no study with these flags"
        in study(project, model, "ablate", "--resume", "--apply", trials=40).stderr
    )
    for flags in ([], ["--reuse"], ["--resume"]):
        study(project, model, "ablate", *flags, trials=40)
    (project.root / SKILL / "SKILL.md").write_bytes(saved + b"\n## Safety\n\nNew.\n")

    refused = study(project, model, "ablate", "--resume", "--apply", trials=40)
    assert (refused.code, "was edited after the study" in refused.stderr) == (2, True)
    assert b"Safety" in text_of(project)

    (project.root / SKILL / "SKILL.md").write_bytes(saved)
    assert study(project, model, "ablate", "--resume", "--apply", trials=40).code == 0
    assert b"Padding" not in text_of(project)
    assert len(model.requests) == 40


@pytest.mark.parametrize(
    ("check", "edit", "fate"),
    [
        ({"kind": "regex", "value": "(Ahoy|Avast)"}, "Always say Ahoy.", "copies a value"),
        ({"kind": "json-path", "value": "code=ZX99"}, "The code is ZX99.", "copies a value"),
        ({"kind": "contains", "value": "Ahoy"}, "请问第3号泊位的代码是什么", "copies a case's task"),
    ],
)
def test_a_copy_is_refused_in_each_form(project, model, check, edit, fate):
    tasks = [
        {"name": f"c{n}", "task": f"请问第{n}号泊位的代码是什么", "assertions": [check]} for n in range(9)
    ]
    project.skill(cases=tasks, body="Greet them.")
    model.script = playing([edit])
    assert fate in study(project, model, "optimize", "--rounds", 1).json["entrants"][0]["fate"]


def test_a_proposer_that_cannot_be_read_is_no_finding(project, model):
    project.skill(cases=cases(9), body="Greet them.")
    model.script = lambda request: Say("Hello")
    result = study(project, model, "optimize", "--target", "body", "--rounds", 1)
    assert (result.code, result.json["verdict"]) == (1, "incomplete")

    model.script = playing(["Greet as a sailor would."])
    resumed = study(project, model, "optimize", "--target", "body", "--rounds", 1, "--resume")
    assert resumed.json["winner"] == "proposal 1"
