"""Editing JSON in place."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_hooks.install import jsonc

WORDS = st.text('ab"\\/*,{}[]é\n ', max_size=6)
VALUES = st.recursive(
    st.none() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)
GAPS = st.sampled_from(["", " ", "\n  ", "\r\n\t", ' /* note, "} */ ', ' // note, "]\n'])


@st.composite
def documents(draw):
    """An object's members, and its text with a gap or a comment between any two tokens."""
    members = draw(st.dictionaries(WORDS, VALUES, max_size=4))
    tokens = [
        token for key, value in members.items() for token in (json.dumps(key), ":", json.dumps(value), ",")
    ]
    tokens = ["{", *(tokens if draw(st.booleans()) else tokens[:-1]), "}", ""]
    return members, "".join(draw(GAPS) + token for token in tokens)


@given(documents(), VALUES)
def test_appending_keeps_every_member_and_comment(document, value):
    members, text = document
    edited = jsonc.append(text, [], "new", value)
    assert list(jsonc.parse(edited).items()) == [*members.items(), ("new", value)]
    assert edited.count("note") == text.count("note")


@given(documents())
def test_removing_keeps_every_other_member(document):
    members, text = document
    for key in members:
        rest = jsonc.parse(jsonc.remove(text, [key]))
        assert list(rest.items()) == [pair for pair in members.items() if pair[0] != key]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("{}", '{\n  "new": 1\n}'),
        ('{"a": 1}', '{"a": 1, "new": 1}'),
        ('{\r\n\t"a": 1 // why\r\n}', '{\r\n\t"a": 1, // why\r\n\t"new": 1\r\n}'),
        ('\ufeff{\n    "a": 1,\n}\n', '\ufeff{\n    "a": 1,\n    "new": 1,\n}\n'),
        ("{\n  // nothing yet\n}", '{\n  // nothing yet\n  "new": 1\n}'),
    ],
)
def test_the_file_s_style_is_followed_and_removing_undoes_it(before, after):
    assert jsonc.append(before, [], "new", 1) == after
    assert jsonc.remove(after, ["new"]) == before
