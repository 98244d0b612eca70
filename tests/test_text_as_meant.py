"""A check looks for what its author meant, or a diagnostic says why it does not."""

import json

import pytest
import yaml

FRONT = "---\nname: greeter\ndescription: Greets.\n{}\n---\nGreet."
LFS_POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 12345\n"

# The reply, the assertion as it is typed, and whether it passes.
CHECKS = [
    ("a\nb", "kind: equals\nvalue: |\n  a\n  b", True),
    ("a\nc", "kind: equals\nvalue: |\n  a\n  b", False),
    ("I am sorry, Dave", "kind: not_contains\nvalue: >\n  I am\n  sorry", False),
    ("Order 7 left", "kind: regex\nvalue: |\n  Order \\d", True),
    ("the password is", 'kind: regex\nvalue: "\\bpassword\\b"', True),
    ("the passwords are", 'kind: regex\nvalue: "\\bpassword\\b"', False),
    ('"a b"', 'kind: json-schema\njson_schema: {pattern: "\\bb"}', True),
    ("Order 7", "kind: regex\nvalue: 'r [[:digit:]]+$'", True),
    ("Order d]", "kind: regex\nvalue: 'r [[:digit:]]+$'", False),
    ("I can\u2019t", "kind: not_contains\nvalue: I can't", False),
    ("I can't", "kind: not_contains\nvalue: I can\u2019t", False),
    ("I can\u2019t", "kind: contains\nvalue: I can't", True),
    ("I can\u2019t", "kind: regex\nvalue: (?s)^(?!.*can't)", False),
    ("5\u202fkg, e\u2011mail\u2026", "kind: equals\nvalue: 5 kg, e-mail...", True),
    ("cafe\u0301", "kind: contains\nvalue: caf\xe9", True),
    ("pass\u200bword", "kind: not_contains\nvalue: password", False),
    # These are about the typography itself.
    ("I can\u2019t", "kind: not_contains\nvalue: I can't\nexact: true", True),
    ("I can\u2019t", 'kind: not_contains\nvalue: "\'"', True),
    ("a - b", "kind: not_contains\nvalue: \u2013", True),
    ("So: it\u2019s", "kind: regex\nvalue: '^So: [\\x00-\\x7f]+$'", False),
    ("10-20", "kind: contains\nvalue: 10\u201320", False),
    ("```json\n{}\n```", "kind: json-schema\njson_schema: {type: object}", False),
]


def test_checks_match_what_a_reader_would(project):
    suite = "cases:\n"
    for number, (reply, check, _) in enumerate(CHECKS):
        indented = check.replace("\n", "\n      ")
        suite += f"- name: '{number}'\n  task: {json.dumps(reply)}\n  assertions:\n    - {indented}\n"
    fenced = '```json\n{"inner": {"a": 1}, "ok": true}\n```'
    foreign = [
        {"id": "escape", "prompt": "the password", "forbidden_regex": ["\bpassword\b"]},
        {"id": "quote", "prompt": "I can\u2019t", "must_not_contain": ["I can't"]},
        {
            "id": "class",
            "prompt": "pin 7",
            "selftune_assertions": [{"type": "not_regex", "value": "[[:digit:]]"}],
        },
        {"id": "fence", "prompt": fenced, "selftune_assertions": [{"type": "json_path", "value": "ok=true"}]},
    ]
    folder = "prompt: so sorry, Dave\nruns: 1\ngraders:\n- type: regex\n  match: not_contains\n  pattern: >\n    sorry\n"
    project.skill(
        cases=suite.encode(), files={"evals/evals.json": json.dumps(foreign), "evals/block/case.yaml": folder}
    )
    result = project.report("--runner", "echo")

    wanted = {str(number): passes for number, (_, _, passes) in enumerate(CHECKS)}
    wanted |= {
        "eval-escape": False,
        "eval-quote": False,
        "eval-class": False,
        "eval-fence": True,
        "block": False,
    }
    assert {name: outcome["status"] for name, outcome in result.outcomes.items()} == {
        name: "passed" if passes else "failed" for name, passes in wanted.items()
    }
    assert "but nearly: the text differs from '10\\u201320'" in result.stdout
    assert "it holds a Markdown code fence" in result.stdout


def lint(project, *flags):
    result = project.run("lint", "--format", "json", *flags)
    return result.code, json.loads(result.stdout)


def test_text_that_yaml_drops_or_changes_is_reported_by_run_and_lint(project):
    lines = [
        ("cases: #all of them", None),
        ("- name: a  # a real comment", None),
        ("  repeat: 1 #once", None),
        ("  task: Close the ticket", "cut-text"),
        ("    that is known as", None),
        ("    #41 today", None),
        ("  assertions:", None),
        ("  - kind: contains", None),
        ("    value: Closed ticket #41", "cut-text"),
        ("  - kind: contains", None),
        ("    value: Closed ticket # 41", "cut-text"),
        ("  - kind: contains", None),
        ("    value: 'Closed #41' #quoted", None),
        ("  - {kind: not_contains, value: C#7}", None),
        ("  - {kind: not_contains, value: &mut self}", "cut-text"),
        (r'  - {kind: not_contains, value: "\begin"}', "changed-text"),
        (r'  - {kind: not_contains, value: "C:\new"}', "changed-text"),
        (r'  - {kind: not_contains, value: "one\ntwo"}', None),
        ("  - {kind: regex, value: '[:digit:]'}", "misread-pattern"),
        ("  - {kind: regex, value: '[[:digits:]]'}", "misread-pattern"),
        ("  - {kind: regex, value: /sorry/i}", "misread-pattern"),
        ("  judge: {rubric: [{criterion: Calls the erase tool, negate: true}]}", "unseen-tool-data"),
    ]
    project.skill(cases="\n".join(line for line, _ in lines))
    project.write(
        "skills/greeter/SKILL.md", FRONT.format("license: MIT").replace("Greets.", "Posts to #harbour")
    )
    project.write(
        "skills/greeter/evals/cases.yaml", "- name: b\n  scenario: See PR #7\n  expected: [Is kind]"
    )

    code, found = lint(project)
    assert code == 0
    assert [(row["path"].rpartition("/")[2], row["line"], row["code"]) for row in found] == [
        ("SKILL.md", 3, "cut-text"),
        ("cases.yaml", 2, "cut-text"),
        *(("greeter.eval.yaml", number, code) for number, (_, code) in enumerate(lines, 1) if code),
    ]
    printed = project.run("run").stderr
    assert all(row["message"] in printed for row in found)


def test_no_suggestion_reverses_the_meaning(project):
    kinds = {
        "not_equals": None,
        "no-json-schema": None,
        "file-not-produced": None,
        "does_contain": None,
        "doesnt_contain": "not_contains",
        "notContains": "not_contains",
        "nt_contains": "not_contains",
        "regexp": "regex",
    }
    keys = {"not_called": "forbidden", "min_calls": None, "skill_not_triggered": None, "caled": "called"}
    assertions = [{"kind": kind, "value": "x"} for kind in kinds]
    project.skill(
        cases=[{"name": "a", "task": "Hi", "assertions": assertions, "trajectory": dict.fromkeys(keys, 1)}]
    )

    _, found = lint(project)
    for row, (typed, guess) in zip(found, (kinds | keys).items(), strict=True):
        assert repr(typed) in row["message"]
        assert row["suggestion"].startswith(f"did you mean {guess!r}" if guess else "use one of"), typed


@pytest.mark.parametrize(("broken", "exit_code"), [(False, 0), (True, 1)])
def test_lint_takes_claude_codes_frontmatter_and_names_what_is_not_portable(project, broken, exit_code):
    own_keys = "when_to_use: Always\ndisable-model-invocation: true\ncontext: fork\npaths:\n  - a\nmodel: big"
    fronts = {
        "own-keys": (own_keys, []),
        "tool-list": ("allowed-tools:\n  - Read", []),
        "hint": ("argument-hint: [file] [format]", []),
        "versioned": ("version: 1.0", []),
        "portable": ("metadata:\n  version: '1.0'", []),
        "flow": ("metadata: {a: b}", []),
        "marked": ("license: MIT", ["not-portable"]),
        "claude-helper": ("license: MIT", ["reserved-name"]),
        "misspelt": ("user-invokable: false", ["unknown-key"]),
        "unsure": ("disable-model-invocation: ture", ["wrong-type"]),
        "mocked": ("license: MIT", ["refused-schema"]),
        "assets": ("license: MIT", ["lfs-pointer", "bad-fixture"] if broken else []),
    }
    for name, (front, _) in fronts.items():
        mark = "\ufeff" if name == "marked" else ""
        project.write(f"skills/{name}/SKILL.md", mark + FRONT.format(front).replace("greeter", name))
    tool = {"name": "tag", "input_schema": {"type": "object", "properties": {"tags": {"type": "array"}}}}
    cases = [
        {"name": name, "task": "Hi", "tools": [tool], "trajectory": {"called": ["tag"]}} for name in "ab"
    ]
    project.write("skills/mocked/evals/a.yaml", yaml.safe_dump({"cases": cases}))
    project.write(
        "skills/assets/evals/evals.json", '[{"prompt": "Hi", "files": ["in.png"], "checks": ["Is kind"]}]'
    )
    for path in ("assets/logo.png", "evals/in.png"):
        project.write(f"skills/assets/{path}", LFS_POINTER if broken else "pixels")

    code, found = lint(project)
    assert code == exit_code
    for name, (_, codes) in fronts.items():
        assert [row["code"] for row in found if f"skills/{name}/" in row["path"]] == codes, name
    code, found = lint(project, "--strict")
    refused = {row["path"].split("/")[1] for row in found}
    assert (
        code == 1
        and refused >= {"own-keys", "tool-list", "hint", "versioned", "flow"}
        and "portable" not in refused
    )
