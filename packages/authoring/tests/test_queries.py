"""Redaction, invocation types and blending."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skilllens_authoring import RoutingCase
from skilllens_authoring._internal import blend
from skilllens_authoring._redaction import redact
from skilllens_authoring._routing import invocation_type
from skilllens_authoring._synthetic import quotas
from skilllens_authoring._usage.queries import as_query, is_upkeep

SECRETS = {
    "use sk-ant-api03-{} now": "abcdefgh1234ijkl",
    "ghp_{}": "a" * 36,
    "id AKIA{}": "IOSFODNN7EXAMPLE",
    "xoxb-{}": "1234-5678-abcd",
    "eyJhbGciOiJIUzI1.{}.sig": "eyJzdWIiOjF9",
    "curl -H 'Authorization: Basic {}'": "dXNlcjpwYXNz",
    "Bearer {}": "abc123def",
    "postgres://me:{}@db/x": "p@ssword",
    "OPENAI_API_KEY={}": "plainword",
    '{{"password": "{}"}}': "two words",
    "login --token {}": "opensesame",
    "my password is {}": "hunter22",
    "-----BEGIN RSA PRIVATE KEY-----\n{}": "MIIEow\nIBAAKC",
    "try {}": "wJalrXUtnFEMI/K7MDENG/bPxRfiCY9EXAMPLEKEY3aB",
    "mail {}.": "zoë.o+x@mail.corp.test",
    "mail {}": "o'brien%40corp.test",
    "curl -s -u admin:{} localhost": "swordfish",
    "mysql -uroot -p{} db": "swordfish",
    "sshpass -p {} ssh": "swordfish",
    "the password for prod is {}": "correcthorse",
    "DB_PASS={}": "swordfish",
    "PGPASSWORD={} psql": "swordfish",
    "accessToken: '{}'": "swordfish",
    '{{\\"privateKey\\": \\"{}\\"}}': "swordfish",
    "**API key:** {}": "swordfish",
    "api_key: str = '{}'": "swordfish",
    "<password>{}</password>": "swordfish",
    "Cookie: a=b; session={}": "swordfish",
    "/blob?sig={}&se=1": "swordfish",
    "https://{}@localhost/x": "tok3nabc123",
    "密钥是sk-proj-{}": "abcdefgh12345678",
    "x\\nsk-ant-{}": "abcdefgh1234",
    "SG.{}.abc": "abcdefghijklmnopqrstuv",
    "use {}": "k3j4h5g6f7d8s9a0q1w2e3r4t5y6u7i8o9p0",
}


@pytest.mark.parametrize(("text", "secret"), SECRETS.items())
def test_secrets_are_redacted(text, secret):
    assert secret[-6:] not in redact(text.format(secret)) and secret[:6] not in redact(text.format(secret))


@pytest.mark.parametrize(
    "text",
    [
        "the key is to ask-for-help-early and count each token",
        "open src/components/UserProfile/SettingsPanel.tsx with react@18",
        "risk-assessment-framework for sk-learn, key: value",
        "the bearer of news read https://example.com:8080/a-long-path-with-some-words-in-it",
        "clone git@example.com:a/b.git and shrink icon@2x.png",
        "pk_customer_orders_2024 has primary_key=True and sort_key=name",
        "pypi-publish-action for xai-explainability and sk-learn-tutorial-2024",
        "authorization: should admins use bearer authentication/authorization",
        "the password is expired, or the password is incorrect",
    ],
)
def test_plain_words_stay(text):
    assert redact(text) == text


def test_words_of_a_script_without_spaces_stay():
    assert redact("请发邮件给ann@corp.test谢谢你") == "请发邮件给[email]谢谢你"
    assert as_query("a " + "字" * 3_000) == "a " + "字" * 498


def test_what_an_editor_adds_is_no_query():
    assert as_query("<ide_selection>private code</ide_selection>\nhail them") == "hail them"


@given(st.integers(440, 520) | st.integers(2_400, 2_520))
def test_no_cut_leaves_part_of_a_secret(position):
    query = as_query("x " * (position // 2) + "private.person@corp.test sk-0123456789abcdefghij tail")
    assert "priv" not in query and "sk-" not in query and len(query) <= 500


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("run PDF-Tools", "explicit"),
        ("which tools read a pdf", "explicit"),
        ("try pdftools", "explicit"),
        ("merge these two files", "implicit"),
        ("w " * 15, "implicit"),
        ("w " * 16, "contextual"),
        ("merge them for Ann", "contextual"),
        ("merge them by friday", "contextual"),
        ("merge a.docx", "contextual"),
        ("send to [email]", "contextual"),
        ("w " * 8 + "OCR", "implicit"),
        ("w " * 9 + "OCR", "contextual"),
        ("w " * 9 + "42", "contextual"),
        ("w " * 9 + "4", "implicit"),
    ],
)
def test_invocation_types(query, expected):
    assert invocation_type(query, "pdf-tools") == expected


def test_a_verb_in_the_name_is_no_upkeep():
    assert not is_upkeep("use code-review on this", "code-review")
    assert is_upkeep("fix code-review", "code-review")


def test_blend_takes_a_distance_of_three_tenths():
    logged = [RoutingCase(query=query, should_trigger=True) for query in ("ABCDEFGHIJ", "zz")]
    drafted = [RoutingCase(query=query, should_trigger=True) for query in ("abcdefgh12", "abcdefg123")]
    assert [case.query for case in blend(logged, drafted)] == ["ABCDEFGHIJ", "zz", "abcdefg123"]


@given(st.integers(1, 500))
def test_quotas_add_up(total):
    shares = {"a": 0.2, "b": 0.4, "c": 0.4}
    counts = quotas(shares, total)
    assert sum(counts.values()) == total
    assert all(abs(counts[kind] - share * total) < 1 for kind, share in shares.items())
