"""Ruling files out by a pattern's plain text never changes what matches."""

import pytest
import regex
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from evidence.lookup.grep import _matching_lines_with
from evidence.lookup.literals import needed_texts
from replay_corpus.base.deadline import NEVER

PIECES = ["ab", "ba", "aab", "b ", r"\(", r"\s", r"\b", "[^a]", "(ab|b)", "(?:a)", *"|.*+?^$", "{0,2}"]


@pytest.mark.parametrize(
    ("pattern", "needed"),
    [
        (r"fn parse\(|Task.*sources|retry|retrying", ["fn parse(", "sources", "retry"]),
        (r"impl (Eq|Hash) for Version\b", [" for Version"]),
        ("colou?r", ["colo"]),
        (r"parse|\w+", []),
        ("(?i:parse)", []),
        ("parse(?=d)", []),
        ("parse{e<=1}", []),
    ],
)
def test_the_needed_texts(pattern, needed):
    assert needed_texts(pattern) == needed


@settings(max_examples=300, deadline=None)
@given(
    st.lists(st.sampled_from(PIECES), max_size=5), st.lists(st.sampled_from(["ab", *"ab (\n"]), max_size=30)
)
def test_skipping_to_the_needed_texts_loses_no_line(pieces, letters):
    pattern, text = "".join(["ab", *pieces]), "".join([*letters, "\n"])
    assume(needed := needed_texts(pattern))
    try:
        expression = regex.compile(pattern, regex.MULTILINE)
    except regex.error:
        return
    found = _matching_lines_with(needed, expression, text, NEVER)
    expected = [number for number, line in enumerate(text.split("\n")[:-1], 1) if expression.search(line)]
    assert [line.number for line in found] == expected
