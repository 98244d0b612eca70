"""Each kind of provider error ends the right thing, on each library and wire: a request, a trial or the run."""

import gzip
import ssl
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from support.caps import cap
from support.model import Fail, Raw, Say
from support.servers import Endless, Socks5, serving

WIRES = {
    "pydantic-ai responses": ("pydantic-ai", "openai:gpt-4o-mini", "/v1"),
    "pydantic-ai chat": ("pydantic-ai", "openai-chat:gpt-4o-mini", "/v1"),
    "pydantic-ai anthropic": ("pydantic-ai", "anthropic:claude-haiku-4-5", ""),
    "langchain chat": ("langchain", "openai:gpt-4o-mini", "/v1"),
    "langchain anthropic": ("langchain", "anthropic:claude-haiku-4-5", ""),
}
on_each_wire = pytest.mark.parametrize("wire", WIRES)


def flags(wire, url):
    runner, model_id, path = WIRES[wire]
    return ["--runner", runner, "--model", model_id, "--base-url", url + path, "--infra-exit-code", 3]


def cases(*tasks):
    return [
        {"name": task, "task": task, "assertions": [{"kind": "equals", "value": "done"}]} for task in tasks
    ]


@pytest.fixture(autouse=True)
def short_pauses(project):
    project.config(retry_backoff_seconds=0.01)


@on_each_wire
def test_an_error_about_one_request_ends_only_that_and_is_told_in_the_providers_words(project, model, wire):
    overloads = [Fail(529, "Overloaded")] * 6
    replies = {
        "schema": Fail(400, "Invalid schema for function 'get_temperature': temperature has no type"),
        "flagged": Fail(403, "your input was flagged"),
        "in a 200": Raw({"error": {"message": "upstream fell over"}}),
        "a 400 in a 200": Raw({"error": {"message": "too long", "code": 400}}),
        "zipped": Raw(gzip.compress(b'{"error": {"message": "no"}}'), 400, {"content-encoding": "gzip"}),
        "past the timeout": Fail(503, "come back", retry_after=300),
    }
    model.script = lambda request: (
        replies.get(request.prompt) or (overloads.pop() if overloads else Say("done"))
    )
    project.skill(cases=cases(*replies, "overloaded"))
    result = project.report(*flags(wire, model.url), "--timeout", 100, "--concurrency", 1)

    errors = {name: outcome["error"] for name, outcome in result.outcomes.items()}
    assert errors == {
        "schema": f"the provider answered HTTP 400: {replies['schema'].message}",
        "flagged": "the provider answered HTTP 403: your input was flagged",
        "in a 200": "the provider answered HTTP 200 with an error: upstream fell over (after 3 attempts)",
        "a 400 in a 200": "the provider answered HTTP 200 with error 400: too long",
        "zipped": "the provider answered HTTP 400: no",
        "past the timeout": "the provider answered HTTP 503: come back; "
        "a pause of 300 s before the next attempt would outlast the timeout",
        "overloaded": None,
    }
    assert Counter(request.prompt for request in model.requests) == dict.fromkeys(replies, 1) | {
        "in a 200": 3,
        "overloaded": 7,
    }
    assert result.code == 3


OPENAI_LIMIT = {"message": "m", "type": "insufficient_quota", "code": "project_spend_limit_exceeded"}
ANTHROPIC_LIMIT = {
    "message": "m",
    "type": "rate_limit_error",
    "details": {"error_code": "enforced_spend_limit_reached"},
}


@pytest.mark.parametrize(
    ("wire", "error", "code", "words"),
    [
        ("pydantic-ai responses", Raw({"error": OPENAI_LIMIT}, 429), 3, "add credit"),
        ("langchain chat", Raw({"error": OPENAI_LIMIT}, 429), 3, "add credit"),
        ("pydantic-ai chat", Raw({"error": OPENAI_LIMIT}), 3, "add credit"),
        ("pydantic-ai anthropic", Raw({"type": "error", "error": ANTHROPIC_LIMIT}, 429), 3, "add credit"),
        ("langchain anthropic", Raw({"type": "error", "error": ANTHROPIC_LIMIT}, 429), 3, "add credit"),
        (
            "pydantic-ai anthropic",
            Fail(400, "You have reached your specified API usage limits."),
            3,
            "add credit",
        ),
        ("pydantic-ai responses", Fail(429, retry_after=86400), 3, "86,400 s (24.0 h)"),
        ("langchain anthropic", Fail(429, retry_after=86400), 3, "86,400 s (24.0 h)"),
        ("pydantic-ai anthropic", Fail(404, "model: claude-haiku-4-5"), 2, "model id"),
        ("langchain chat", Fail(404, code="model_not_found"), 2, "model id"),
        ("pydantic-ai anthropic", Fail(403, code="permission_error"), 2, "may use this model"),
    ],
)
def test_an_error_that_every_request_would_meet_stops_the_run_at_once(
    project, model, wire, error, code, words
):
    model.script = [error]
    project.skill(cases=cases(*"abc"))
    result = project.report(*flags(wire, model.url), "--concurrency", 1)
    assert (result.code, len(model.requests), len(result.json["not_run"])) == (code, 1, 2)
    assert words in result.stderr


def test_a_run_that_was_told_to_wait_a_day_can_be_resumed(project, model):
    model.script = lambda request: Say("done") if request.prompt == "a" else Fail(429, retry_after=86400)
    project.skill(cases=cases(*"abc"))
    line = [*flags("pydantic-ai chat", model.url), "--concurrency", 1]
    assert project.report(*line).code == 3
    model.script = [Say("done")]
    assert project.report(*line, "--resume").code == 0
    assert [request.prompt for request in model.requests] == ["a", "b", "b", "c"]


def test_a_bare_403_is_about_the_key_only_once_three_prompts_have_met_it(project, model):
    model.script = [Raw("<html>Forbidden</html>", 403)]
    project.skill(cases=cases(*"abcde"))
    result = project.report(*flags("pydantic-ai chat", model.url), "--repeat", 3, "--concurrency", 1)
    assert (result.code, {request.prompt for request in model.requests}) == (2, set("abc"))


@on_each_wire
def test_an_answer_that_never_ends_is_errored_at_a_stated_size_and_not_asked_for_again(project, wire):
    cap(project)
    project.skill(cases=cases("reply", "error page"))
    with serving(Endless) as server:
        result = project.report(*flags(wire, f"http://127.0.0.1:{server.port}"))
    assert sorted(server.seen) == [200, 500]
    assert "HTTP 200 with more than 50 MB" in result.outcomes["reply"]["error"]
    assert "HTTP 500 with more than 1 MB" in result.outcomes["error page"]["error"]


@pytest.mark.parametrize("wire", ["pydantic-ai responses", "langchain chat"])
def test_a_socks_proxy_is_used(project, model, wire):
    project.skill(cases=cases("a"))
    with serving(Socks5) as proxy:
        result = project.run(
            "run", *flags(wire, model.url), env={"ALL_PROXY": f"socks5://127.0.0.1:{proxy.port}"}
        )
    assert (result.code, proxy.seen) == (0, [int(model.url.rpartition(":")[2])])


@pytest.mark.parametrize(
    ("wire", "name", "value"),
    [
        ("pydantic-ai chat", "SSL_CERT_FILE", "missing.pem"),
        ("langchain anthropic", "SSL_CERT_FILE", "skill-lens.toml"),
        ("pydantic-ai chat", "all_proxy", "socks://ann:hunter2@127.0.0.1:1"),
        ("langchain chat", "HTTPS_PROXY", "http://ann:hunter2@127.0.0.1:port"),
    ],
)
def test_a_network_variable_that_cannot_serve_is_named(project, model, wire, name, value):
    project.skill(cases=cases("a"))
    result = project.run("run", *flags(wire, model.url), env={name: value})
    assert (result.code, model.requests) == (2, [])
    assert name in result.stderr and "hunter2" not in result.stderr


@pytest.mark.parametrize("wire", ["pydantic-ai responses", "langchain anthropic"])
def test_a_certificate_that_is_not_trusted_is_a_fault_of_the_set_up(project, wire):
    pem = project.tmp / "server.pem"
    key = ec.generate_private_key(ec.SECP256R1())
    name, now = x509.Name.from_rfc4514_string("CN=localhost"), datetime.now(UTC)
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(1))
    pem.write_bytes(
        certificate.sign(key, SHA256()).public_bytes(Encoding.PEM)
        + key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)
    project.skill(cases=cases("a"))
    with serving(Endless, tls) as server:
        result = project.run("run", *flags(wire, f"https://127.0.0.1:{server.port}"))
    assert result.code == 2 and "SSL_CERT_FILE" in result.stderr
