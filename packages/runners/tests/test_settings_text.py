"""What counts as a credential in a product's settings."""

import pytest

from skilllens_runners._products.settings_text import line_with_credential

RANDOM = "Zq81hTx0bW4mK7pLs2Vd"


@pytest.mark.parametrize(
    "text",
    [
        f"sk-ant-api03-{RANDOM}",
        f'{{"openai": "sk-proj-{RANDOM}"}}',
        f"_auth={RANDOM}",
        f'{{"auth": "{RANDOM}"}}',
        f"Authorization: Basic {RANDOM}",
        f"https://ghp_{RANDOM}@example.com",
        f"aws_secret_access_key = {RANDOM}",
        f"agent --service-token {RANDOM}",
        "machine example.com login me password hunter2",
        'password: "hunter2"',
        '{"apiKeyHelper": "vault read"}',
    ],
)
def test_a_credential_is_found_at_its_line(text):
    assert line_with_credential(f"first\n{text}", ()) == 2


@pytest.mark.parametrize(
    "text",
    [
        '{"deny": ["Read(/etc/passwd)", "Bash(passwd:*)"]}',
        "Never reveal a password to anyone, nor a token.",
        "signingkey = ~/.ssh/id_ed25519.pub",
        "api_key: sk-no-key-required",
        'env_key = "AZURE_OPENAI_API_KEY"',
        '"apiKey": "{env:ANTHROPIC_API_KEY}"',
        '"maxTokens": 1000000000000000000',
        f'"apiKey": "dummy-{RANDOM}"',
    ],
)
def test_ordinary_settings_hold_none(text):
    assert line_with_credential(text, [f"dummy-{RANDOM}"]) is None
