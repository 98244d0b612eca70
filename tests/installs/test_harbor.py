"""Harbor's own validator accepts what `runs export --format atif` writes."""

import json

import pytest

from skilllens_records import Message, Recording, RunnerSettings, Session, ToolCall, Trial, TrialId
from skilllens_reporting._internal import write_atif
from support import real_work_case, traced
from support.atif import export, harbor_s_objections, install_harbor
from support.model import Fail
from support.real_work import bash
from support.replay import TRACES, recorded, replaying


@pytest.fixture(scope="module", autouse=True)
def harbor():
    install_harbor()


def test_the_validator_can_refuse(tmp_path):
    (path := tmp_path / "bad.json").write_text('{"agent": {"name": "a", "version": ""}, "steps": []}')
    assert len(harbor_s_objections([path])) == 1


@pytest.mark.parametrize("runner", ["fake", "pydantic-ai", "langchain"])
def test_mocks_conversations_and_errors(project, model, runner):
    talk = real_work_case.play(bash)
    broken = traced.CASE | {"name": "broken", "task": "break-words"}
    cases = [traced.CASE, broken, *[real_work_case.CASE] * (runner != "fake")]
    project.skill(cases=cases)
    model.script = lambda request: (
        Fail(400)
        if "break-words" in request.text
        else (traced.play if "task-words" in request.text else talk)(request)
    )
    flags = [runner if flag == "pydantic-ai" else flag for flag in model.flags]
    project.report(*([] if runner == "fake" else flags), "--allow-scripts")

    paths = export(project)

    assert (len(paths), harbor_s_objections(paths)) == (len(cases), [])


def test_the_recorded_traces_of_products(project):
    project.skill(
        cases=[{"name": "a", "task": "Go", "mode": "offered", "trajectory": {"skill_triggered": True}}]
    )
    paths, traces = [], sorted(TRACES.glob("*/*.jsonl"))
    for trace in traces:
        replaying(project, trace.parent.name, recorded(trace.parent.name, trace.stem))
        project.report()
        paths += export(project)
    assert (len(paths), harbor_s_objections(paths)) == (len(traces), [])


def test_no_events_several_sessions_notes_and_repeated_ids(tmp_path):
    events = (
        ToolCall("gh", {"command": "gh"}, "", is_stand_in=True),
        Message("note", "a note"),
        ToolCall("a", {}, "answered", id="1"),
        ToolCall("", {}),
    )
    trial = Trial(id=TrialId("skill", "case", "fake"), runner=RunnerSettings(name="fake"), prompts=("Go",))
    paths = [tmp_path / f"{number}.json" for number in range(3)]
    for path, sessions in zip(paths, [(), (Session(),), (Session(events=events),) * 2], strict=True):
        write_atif(path, "run", trial, Recording(sessions=sessions), None, "")

    assert harbor_s_objections(paths) == []
    steps = json.loads(paths[-1].read_text())["steps"]
    assert len({call["tool_call_id"] for step in steps for call in step.get("tool_calls", ())}) == 4
    assert [step["extra"]["session"] for step in steps] == [0] * 4 + [1] * 5
