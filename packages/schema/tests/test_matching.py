"""The argument matcher, and the mock tools that answer by it."""

import json

from hypothesis import assume, given
from hypothesis import strategies as st

from skilllens_schema import Lookup, MockTool
from skilllens_schema._internal import arguments_match

KEYS = st.sampled_from("abcd")
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | st.sampled_from(["", "1", "true"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)
ARGUMENTS = st.dictionaries(KEYS, VALUES)


def padded(value):
    if isinstance(value, dict):
        return {key: padded(item) for key, item in value.items()} | {"extra": 0}
    return [*map(padded, value)] if isinstance(value, list) else value


@given(VALUES, VALUES)
def test_an_exact_match_is_equality_of_json(left, right):
    same = json.dumps(left, sort_keys=True) == json.dumps(right, sort_keys=True)
    assert arguments_match(left, right, exact=True) == same


@given(ARGUMENTS)
def test_more_keys_at_any_depth_still_contain_but_no_longer_equal(arguments):
    assert arguments_match(arguments, padded(arguments))
    assert not arguments_match(arguments, padded(arguments), exact=True)
    assert not arguments_match(padded(arguments), arguments)


@given(st.lists(VALUES), VALUES)
def test_lists_match_only_at_equal_length(items, more):
    assert not arguments_match(items, [*items, more])


@given(st.lists(ARGUMENTS, max_size=3), ARGUMENTS, st.lists(ARGUMENTS, max_size=3))
def test_the_first_matching_lookup_answers(before, when, after):
    assume(not any(arguments_match(other, padded(when)) for other in before))
    lookups = [
        *(Lookup("early", each) for each in before),
        Lookup("hit", when),
        *(Lookup("late", each) for each in after),
    ]
    assert MockTool("t", lookups=tuple(lookups)).answer(padded(when)) == "hit"


def test_a_call_that_no_lookup_takes_is_told_so():
    tool = MockTool("t", lookups=(Lookup("x", {"id": 1}),))
    assert (
        tool.answer({"z": 0, "id": True})
        == 'no response is scripted for t with arguments {"id": true, "z": 0}'
    )


@given(st.lists(st.text(), min_size=1))
def test_replies_come_in_order_and_the_last_repeats(replies):
    tool = MockTool("t", replies=tuple(replies))
    assert [tool.answer({}, n) for n in range(len(replies) + 2)] == replies + replies[-1:] * 2
