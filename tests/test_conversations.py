"""Turns, and the user who answers: scripted, or played by a model."""

import pytest

from support import real_work_case
from support.model import Call, Fail, Say, verdicts
from support.real_work import as_user, bash, is_user

PLAYED = {"name": "talk", "task": "Go", "user": {"persona": "Chatty", "max_turns": 4}}
SAYS_SOMETHING = {"assertions": [{"kind": "length", "min": 1}]}


def contains(value, kind="contains"):
    return [{"kind": kind, "value": value}]


def verdicts_of(outcome):
    return {check["id"]: check["passed"] for score in outcome["scores"] for check in score["checks"]}


@pytest.mark.parametrize("runner", ["pydantic-ai", pytest.param("langchain", marks=pytest.mark.slow)])
def test_a_turn_s_checks_see_that_turn_and_the_case_s_see_the_last_reply_and_all_calls(
    project, model, runner
):
    turns = [
        {
            "say": "one",
            "assertions": contains("second"),
            "trajectory": {"skill_triggered": False, "max_calls": 0},
        },
        {"say": "two", "trajectory": {"skill_triggered": True}, "judge": {"rubric": ["Is short"]}},
        "three",
    ]
    checks = {
        "assertions": contains("first", "not_contains"),
        "trajectory": {"did": [{"action": "skill", "matches": "greeter"}]},
        "judge": {"rubric": ["Is kind"]},
    }
    project.skill(cases=[{"name": "talk", "mode": "offered", "turns": turns} | checks])
    steps = iter([Say("first"), Call("greeter"), Say("second"), Say("third")])
    model.script = lambda request: verdicts(request) if request.response_schema else next(steps)

    flags = [runner if flag == "pydantic-ai" else flag for flag in model.flags]
    result = project.report(*flags, "--judge", runner)

    found = verdicts_of(result.outcomes["talk"])
    assert len(found) == 8 and [id for id, passed in found.items() if not passed] == ["turn1:contains[0]"]
    whole, of_turn = (request.prompt for request in model.requests if request.response_schema)
    assert all(word in whole for word in ("one", "first", "two", "second", "three", "third"))
    assert "second" in of_turn and "first" not in of_turn and "third" not in of_turn


@pytest.mark.parametrize("runner", ["pydantic-ai", pytest.param("langchain", marks=pytest.mark.slow)])
def test_a_conversation_and_its_actions_are_scored_as_on_a_product(project, model, runner):
    project.skill(cases=[real_work_case.CASE])
    model.script = real_work_case.play(bash)
    result = project.report(
        *(runner if flag == "pydantic-ai" else flag for flag in model.flags), "--allow-scripts"
    )
    assert real_work_case.verdicts_of(result) == real_work_case.EXPECTED, result.stdout


def test_scripted_answers_end_the_conversation_when_none_matches(project, model):
    user = {"answers": [{"when": "(?i)colour", "say": "Blue"}, {"when": r"\?", "say": "No"}]}
    project.skill(cases=[{"name": "talk", "task": "Go", "user": user, "assertions": contains("Painted")}])
    steps = iter([Say("Which Colour?"), Say("Gloss?"), Say("Painted."), Say("never asked")])
    model.script = lambda _: next(steps)

    assert project.report(*model.flags).code == 0
    assert model.requests[-1].prompt.split() == ["Go", "Blue", "No"]


def test_a_played_user_who_never_stops_is_stopped_and_counts_as_spend(project, model):
    project.skill(cases=[PLAYED | SAYS_SOMETHING])
    model.script = lambda request: as_user(request, "More!") if is_user(request) else Say("Here.")

    result = project.report(*model.flags, "--judge", "pydantic-ai", "--max-spend", 1)

    outcome = result.outcomes["talk"]
    assert (outcome["status"], len(model.requests), outcome["tokens"]) == ("passed", 4 + 3, 4 * 110)
    assert "no more after 4 messages" in outcome["notes"][0]
    assert outcome["user_cost_usd"] == pytest.approx(outcome["cost_usd"] * 3 / 4)
    assert result.json["spend_ceiling"]["spent_usd"] == pytest.approx(outcome["cost_usd"] * 7 / 4)


@pytest.mark.parametrize(
    ("reply", "cause"), [(Fail(400), "played user failed"), (Say("Sure"), "was unusable")]
)
def test_a_fault_of_the_played_user_errors_the_trial(project, model, reply, cause):
    project.skill(cases=[PLAYED | SAYS_SOMETHING])
    model.script = lambda request: reply if is_user(request) else Say("Which?")
    outcome = project.report(*model.flags, "--judge", "pydantic-ai").outcomes["talk"]
    assert outcome["status"] == "errored" and cause in outcome["error"]


@pytest.mark.parametrize(
    ("case", "flags", "cause"),
    [
        (PLAYED, [], "no model to play them"),
        (
            {"name": "a", "turns": ["one", "two"]},
            ["--runner", "cli"],
            "uses `turns`, which runner 'cli' cannot serve",
        ),
        ({"name": "a", "task": "Go", "turns": ["one"]}, [], "exactly one of"),
        ({"name": "a", "task": "Go", "user": {"max_turns": 3}}, [], "nothing to say"),
        (
            {"name": "a", "turns": [{"say": "Go", "assertions": [{"kind": "file-produced", "file": "a"}]}]},
            [],
            "recorded only at the end",
        ),
    ],
)
def test_what_cannot_be_served_is_refused_before_any_request(project, model, case, flags, cause):
    project.skill(cases=[case | SAYS_SOMETHING])
    project.config(runners={"cli": {"command": ["echo", "{prompt}"], "pass_env": []}})
    result = project.run("run", *(flags or model.flags))
    assert (result.code, model.requests) == (2, []) and cause in result.stderr
