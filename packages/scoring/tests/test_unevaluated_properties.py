"""`unevaluatedProperties` is decided by our own search, so that its patterns have the time limit."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from skilllens_schema import Undecidable
from skilllens_scoring._checks import patterns as _patterns
from skilllens_scoring._checks.json_schema import violation

DRAFT_2019 = "https://json-schema.org/draft/2019-09/schema"
DRAFT_2020 = "https://json-schema.org/draft/2020-12/schema"
CLOSED = {"unevaluatedProperties": False}
SLOW = {"patternProperties": {"(a|aa)+$": {}}}


@pytest.mark.parametrize(
    "schema",
    [
        CLOSED | SLOW,
        CLOSED | SLOW | {"$schema": DRAFT_2019},
        CLOSED | {"$ref": "#/$defs/slow", "$defs": {"slow": SLOW}},
        {"allOf": [SLOW | {"$schema": DRAFT_2020}]},
    ],
)
def test_a_pattern_for_keys_has_the_time_limit(monkeypatch, schema):
    monkeypatch.setattr(_patterns, "LIMIT_SECONDS", 0.02)
    with pytest.raises(Undecidable, match="ran past the limit"):
        violation(schema, json.dumps({"a" * 80 + "!": 1}))


def test_a_recursive_reference_evaluates_the_keys_of_the_root():
    schema = {"$schema": DRAFT_2019, "properties": {"a": {"$recursiveRef": "#"} | CLOSED, "b": {}}}
    assert violation(schema, '{"a": {"b": 1}}') is None
    assert "'c' was unexpected" in violation(schema, '{"a": {"c": 1}}')


keys = st.sampled_from(["a", "b", "ab"])
rules = st.sampled_from([True, False, {"type": "integer"}])
leaves = st.one_of(
    st.fixed_dictionaries({"properties": st.dictionaries(keys, rules)}),
    st.fixed_dictionaries({"patternProperties": st.dictionaries(keys, rules)}),
    st.fixed_dictionaries({"additionalProperties": rules}),
    st.fixed_dictionaries({"unevaluatedProperties": rules}),
    st.just({"$ref": "#/$defs/b"}),
)
schemas = st.recursive(
    leaves,
    lambda inner: st.one_of(
        st.dictionaries(
            st.sampled_from(["allOf", "anyOf", "oneOf"]), st.lists(inner, min_size=1, max_size=2)
        ),
        st.dictionaries(st.sampled_from(["if", "then", "else", "not"]), inner),
        st.fixed_dictionaries({"dependentSchemas": st.dictionaries(keys, inner)}),
    ),
    max_leaves=5,
)


@given(schemas, st.dictionaries(keys, st.sampled_from([1, "x"])))
def test_the_verdict_is_that_of_the_library(part, document):
    schema = part | CLOSED | {"$defs": {"b": {"properties": {"b": {}}}}}
    assert (violation(schema, json.dumps(document)) is None) == Draft202012Validator(schema).is_valid(
        document
    )
