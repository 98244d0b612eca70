"""`run --otel`, against a receiver that decodes what it is sent."""

import time

import pytest

from support import traced
from support.model import Fail, Say
from support.otlp import Receiver, attributes

PLAIN = {"name": "plain", "task": "Go", "assertions": [{"kind": "contains", "value": "Go"}]}
WORDS = (b"task-words", b"argument-words", b"result-words", b"reply-words", b"Greet the user")


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver


def run_traced(project, model, receiver, **env):
    project.skill(cases=[traced.CASE])
    model.script = traced.play
    return project.report(*model.flags, "--otel", env=receiver.env | {"OPENAI_API_KEY": traced.KEY} | env)


def test_a_trial_is_a_trace_with_its_scores_and_no_text(project, model, receiver):
    result = run_traced(project, model, receiver, OTEL_EXPORTER_OTLP_HEADERS="x-team=blue")

    (root,) = receiver.named("invoke_agent")
    children = [span for span in receiver.spans if span is not root]
    assert [span.name.split()[0] for span in children].count("chat") == 3
    assert [(span.name, span.status.code) for span in receiver.named("execute_tool")] == [
        ("execute_tool find", 0),
        ("execute_tool absent", 2),
        ("execute_tool find", 0),
    ]
    for span in children:
        assert (span.trace_id, span.parent_span_id) == (root.trace_id, root.span_id)
        assert root.start_time_unix_nano <= span.start_time_unix_nano <= span.end_time_unix_nano
        assert span.end_time_unix_nano <= root.end_time_unix_nano
    found = attributes(root)
    assert (found["gen_ai.provider.name"], found["skill_lens.tokens"]) == ("openai", 330)
    assert (found["skill_lens.status"], found["skill_lens.run_id"]) == ("failed", result.json["run_id"])
    assert {(log.event_name, log.span_id) for log in receiver.logs} == {
        ("gen_ai.evaluation.result", root.span_id)
    }
    assert [
        tuple(attributes(log)[f"gen_ai.evaluation.{key}"] for key in ("name", "score.label", "score.value"))
        for log in receiver.logs
    ] == [("contains[0]", "pass", 1.0), ("equals[1]", "fail", 0.0)]
    assert (receiver.resources[0]["service.name"], receiver.headers[0]["x-team"]) == ("skill-lens", "blue")
    assert not any(word in receiver.bytes for word in WORDS) and "--otel" not in result.stderr


def test_text_is_sent_when_asked_for_and_a_key_never(project, model, receiver):
    capture = {"OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "true", "OTEL_SERVICE_NAME": "mine"}
    run_traced(project, model, receiver, **capture)
    assert all(word in receiver.bytes for word in WORDS) and traced.KEY.encode() not in receiver.bytes
    assert receiver.resources[0]["service.name"] == "mine"


def test_a_server_for_traces_alone_gets_scores_on_the_span(project, receiver):
    project.skill(cases=[PLAIN])
    project.report("--otel", env=receiver.env | {"OTEL_LOGS_EXPORTER": "none"})
    (root,) = receiver.named("invoke_agent")
    assert ([event.name for event in root.events], receiver.logs) == (["gen_ai.evaluation.result"], [])
    assert not {"skill_lens.tokens", "skill_lens.cost_usd"} & set(attributes(root))


def test_every_trial_of_a_fast_run_arrives(project, receiver):
    project.skill(cases=[PLAIN | {"name": f"case {number}"} for number in range(300)])
    project.report("--otel", "--no-store", env=receiver.env)
    assert len({span.trace_id for span in receiver.named("invoke_agent")}) == len(receiver.logs) == 300


@pytest.mark.parametrize("flag", ["--reuse", "--resume"])
def test_a_stored_trial_is_not_sent_again(project, model, receiver, flag):
    project.skill(cases=[PLAIN, PLAIN | {"name": "flaky", "task": "Later"}])
    model.script = lambda request: Fail(400) if "Later" in request.prompt else Say("Go")
    project.report(*model.flags, "--otel", env=receiver.env)
    model.script = lambda _: Say("Go")
    project.report(*model.flags, "--otel", flag, env=receiver.env)

    sent = [
        (attributes(span)["skill_lens.case"], span.status.code) for span in receiver.named("invoke_agent")
    ]
    assert sent == [("plain", 0), ("flaky", 2), ("flaky", 0)]


@pytest.mark.slow
@pytest.mark.parametrize("status", ["down", None, 401, 503])
def test_a_broken_collector_costs_one_warning_and_a_few_seconds(project, receiver, status):
    project.skill(cases=[PLAIN])
    receiver.status, began = status, time.monotonic()
    url = project.dead_url if status == "down" else receiver.url

    result = project.report("--otel", "--repeat", 5, env={"OTEL_EXPORTER_OTLP_ENDPOINT": url})

    assert time.monotonic() - began < 9
    assert (result.code, result.json["summary"]["passed"]) == (0, 5)
    (warning,) = [line for line in result.stderr.splitlines() if "warning" in line or "export" in line]
    assert "5 of 5 traces" in warning


@pytest.mark.slow
def test_a_missing_extra_is_refused_before_any_request(project, model, receiver):
    project.skill(cases=[PLAIN])
    hook = project.write("hide/sitecustomize.py", "import sys; sys.modules['opentelemetry.exporter'] = None")
    result = project.run("run", *model.flags, "--otel", env=receiver.env | {"PYTHONPATH": hook.parent})
    assert (result.code, model.requests) == (2, []) and "skilllens[otel]" in result.stderr


def test_grpc_is_refused_before_any_request(project, model, receiver):
    project.skill(cases=[PLAIN])
    result = project.run(
        "run", *model.flags, "--otel", env=receiver.env | {"OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}
    )
    assert (result.code, model.requests) == (2, []) and "http/protobuf" in result.stderr


@pytest.mark.slow
def test_without_the_flag_nothing_is_imported_or_sent(project, receiver):
    project.skill(cases=[PLAIN])
    result = project.report(env=receiver.env | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert "msgspec" in result.stderr and "opentelemetry" not in result.stderr and not receiver.bytes


def test_a_config_file_cannot_turn_it_on(project, receiver):
    project.skill(cases=[PLAIN])
    project.config(otel=True)
    result = project.run("run", env=receiver.env)
    assert (result.code, receiver.bytes) == (2, b"") and "otel" in result.stderr
