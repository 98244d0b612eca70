"""A flag is obeyed, or refused before anything is written or paid for."""

import pytest

SKILL = "--skill-path skills/greeter"


@pytest.mark.parametrize(
    ("line", "unread"),
    [
        (
            f"generate {SKILL} --kind cases",
            "--seed 0 --no-negatives --no-taxonomy --query-log q",
        ),
        (f"generate {SKILL} --synthetic", "--seed 0 --transcripts t --skill-log s"),
        (f"generate {SKILL}", "--runner codex --model m --timeout 5"),
        (f"generate {SKILL} --store s", "--config skill-lens.toml"),
        (f"generate {SKILL}", "--config missing.toml"),
        (f"generate {SKILL}", "--skills-dir skills"),
        (f"generate {SKILL}", "--telemetry-log t"),
        (f"generate {SKILL} --stats", "--max 5 --output o --force --kind routing --store s --config c"),
        (f"generate {SKILL} --stats", "--skill-log s --query-log q"),
        ("generate --list-skills", f"--skill greeter {SKILL}"),
        (f"generate {SKILL} --synthetic --runner codex", "--base-url http://127.0.0.1:1"),
        (f"unit-test {SKILL}", "--timeout 5 --config c --store s --resume --reuse --offline"),
        (f"unit-test {SKILL}", "--eval-set e"),
        (f"unit-test {SKILL} --generate", "--run-agent"),
        ("composability --skill greeter", "--skill-log s --query-log q"),
        ("family-overlap --skills a,b", "--telemetry-log t"),
        ("run --repeat 2", "--max-repeat 5"),
        ("run", "--repeat 999999999"),
    ],
)
def test_each_unread_flag_is_named(project, line, unread):
    project.skill(cases=[{"name": "c", "task": "t"}])
    project.config()
    before = sorted(project.root.rglob("*"))

    result = project.run(*line.split(), *unread.split())

    assert (result.code, result.stdout) == (2, ""), result.stderr
    assert [flag for flag in unread.split() if flag.startswith("--") and flag not in result.stderr] == []
    assert sorted(project.root.rglob("*")) == before
