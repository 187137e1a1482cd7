"""Scoring chunks for a text of several lines, such as a bug report. Its first line is taken for its title."""

from collections.abc import Collection
from functools import cache

import numpy as np

from evidence.index.chunk_index import ChunkIndex, Scores
from evidence.index.file_index import file_stem
from evidence.index.terms import count_terms
from evidence.rank.question import word_scores

# A softmax fit on 74 issues of SymPy, xarray and Astropy (see docs/benchmarks.md), rounded.
_EARLIER_SCORE, _TITLE_WORDS = 0.75, 1.7
_NAME_IN_TITLE, _CLASS_IN_TEXT, _FILE_IN_TEXT = 1.6, 1.3, 1.3
_RARITY_OFFSET = 2.0
"""So that a name made of common words counts for little, even if the text has them all."""


def rescore_for_issue(corpus: ChunkIndex, text: str, scores: Scores) -> Scores:
    """The logarithm of each chunk's new mass. A text of one line leaves the scores as they are."""
    title, _, body = text.strip().partition("\n")
    if not body:
        return scores
    in_title, in_text = count_terms(title), count_terms(text)
    rarity = cache(corpus.rarity)

    def share(name: str, terms: Collection[str]) -> float:
        """How much of the name is among the terms, with each word weighted by its rarity."""
        own = count_terms(name)
        return sum(rarity(term) for term in own if term in terms) / (sum(map(rarity, own)) + _RARITY_OFFSET)

    rescored: Scores = _EARLIER_SCORE * scores + _TITLE_WORDS * word_scores(corpus, title)
    for number in np.flatnonzero(np.isfinite(scores)).tolist():
        chunk = corpus.chunk(number)
        rescored[number] += (
            _NAME_IN_TITLE * share(chunk.name, in_title)
            + _CLASS_IN_TEXT * share(chunk.owner, in_text)
            + _FILE_IN_TEXT * share(file_stem(corpus.path(number)), in_text)
        )
    return rescored
