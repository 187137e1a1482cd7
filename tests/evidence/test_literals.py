"""Ruling files out by a pattern's plain text never changes what matches."""

import pytest
import regex
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from evidence.lookup.grep import _matching_lines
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
def test_a_matching_line_holds_a_needed_text(pieces, letters):
    pattern, text = "".join(["ab", *pieces]), "".join([*letters, "\n"])
    assume(needed := needed_texts(pattern))
    try:
        expression = regex.compile(pattern, regex.MULTILINE)
    except regex.error:
        return
    for line in _matching_lines(expression, text, NEVER):
        assert any(each in text[line.start : line.end] for each in needed)
