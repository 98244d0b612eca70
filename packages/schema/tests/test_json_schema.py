import tomllib
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft7Validator

from skilllens_schema import json_schema, parse_config, parse_evals
from skilllens_schema._parsing.reader import Reader

ROOT = Path(__file__).parents[3]
EVAL, TOOLS, CONFIG = (Draft7Validator(json_schema(kind)) for kind in ("eval", "tools", "config"))
EVERY_SECTION = """
cases:
  - name: 404
    task: 1.5
    repeat: 3
    threshold: majority
    pass_rule: weighted
    workspace: {files: {a.txt: 7}, copy: [{from: data.txt, to: b.txt}]}
    requires: {hosts: [pypi.org]}
    solution: {reply: 42}
    environment: {image: debian}
    tools: [{name: find, returns: [{value: 1}]}, {ref: shared}]
    assertions:
      - {kind: contains, value: 42}
      - {kind: regex, value: a, times: 2, weight: 2, negate: true, source: transcript}
      - {kind: json-schema, json_schema: {}, file: a.txt}
      - {kind: file-unchanged, file: a.txt}
      - {kind: file-exists, value: '**/*.md'}
      - {kind: tool-used, value: find, max: 1}
      - {kind: tool-order, before: find, after: shared}
      - {kind: in-order, calls: [{action: shell}]}
      - {kind: any-of, assertions: [{kind: length, min: 1}]}
      - {kind: skill-used, value: a}
      - {kind: did, call: {tool: find}}
    trajectory: {call_args: [{tool: find, equals: {}}]}
    budget: {max_cost_usd: 1e-3}
    judge: {rubric: [Kind, {criterion: Rude, weight: 2, negate: true}], artifacts: [{glob: '*.md'}], produced: true}
    script: [{run: 'true', weight: important}]
  - name: talks
    turns: [{say: Hi, trajectory: {never: [{action: shell}]}}, Bye]
    user: {answers: [{when: a, say: b}], knows: [c]}
    shell: auto
    commands: [{name: gh, exit: 1}]
tool_libraries: [tools.yaml]
"""


def mappings(schema):
    """The properties of each mapping that allows no others."""
    if isinstance(schema, dict) and schema.get("additionalProperties") is False:
        yield schema["properties"]
    if isinstance(schema, dict) and "propertyNames" in schema:
        yield dict.fromkeys(schema["propertyNames"]["enum"], schema) | schema["properties"]
    for child in schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else ():
        yield from mappings(child)


@pytest.mark.parametrize("validator", [EVAL, TOOLS, CONFIG])
def test_each_schema_is_valid_and_describes_its_keys(validator):
    Draft7Validator.check_schema(validator.schema)
    assert all(key["description"] for keys in mappings(validator.schema) for key in keys.values())


def test_the_examples_and_the_starter_are_accepted():
    examples = ROOT / "docs/examples"
    for file in [*examples.rglob("*.eval.yaml"), next(ROOT.glob("packages/authoring/src/*/starter.yaml"))]:
        EVAL.validate(yaml.safe_load(file.read_text()))
    TOOLS.validate(yaml.safe_load((examples / "tools/shop.yaml").read_text()))


def test_the_schema_has_the_keys_of_the_reader(tmp_path, monkeypatch):
    (tmp_path / "data.txt").write_text("data")
    (tmp_path / "tools.yaml").write_text("tools: [{name: shared}]")
    read, fields = set(), Reader.fields

    def spy(self, node, what, known, *rest):
        read.add(frozenset(known))
        return fields(self, node, what, known, *rest)

    monkeypatch.setattr(Reader, "fields", spy)
    assert parse_evals(EVERY_SECTION, tmp_path / "a.eval.yaml").diagnostics == ()
    EVAL.validate(yaml.safe_load(EVERY_SECTION))
    assert {frozenset(keys) for keys in mappings([EVAL.schema, TOOLS.schema])} == read


@pytest.mark.parametrize(
    "mistake",
    [
        "asertions: []",
        "sessions: [a, b]",
        "mode: ofered",
        "tags: smoke",
        "repeat: 0",
        "threshold: 80",
        "pass_rule: any",
        "assertions: [{kind: contain, value: a}]",
        "assertions: [{kind: contains}]",
        "assertions: [{kind: file-produced}]",
        "assertions: [{kind: json-schema, value: a}]",
        "trajectory: {skill_triggered: true}",
        "trajectory: {call_args: [{tool: a}]}",
        "budget: {max_tokens: 2k}",
        "judge: {rubric: []}",
        "judge: {rubric: [{criterion: a, weight: huge}]}",
        "script: {score: true}",
        "workspace: {copy: [{to: a}]}",
        "tools: [{name: a b}]",
        "tools: [{name: a, parameters: {b: str}}]",
        "tools: [{name: a, returns: {b: c}}]",
    ],
)
def test_the_schema_and_the_reader_both_reject(mistake):
    text = f"cases: [{{name: a, task: Hi, {mistake}}}]"
    assert parse_evals(text).value is None
    assert not EVAL.is_valid(yaml.safe_load(text))


@pytest.mark.parametrize(
    ("text", "valid"),
    [
        ("repeat = 2\ntemperature = 'unset'\n[runners.codex]\nargs = ['-v']", True),
        ("repet = 2", False),
        ("min_pass_rate = 80", False),
        ("[runners.codex]\narg = []", False),
    ],
)
def test_the_config_schema_agrees_with_the_reader(text, valid):
    assert CONFIG.is_valid(tomllib.loads(text)) == (parse_config(text).value is not None) == valid
