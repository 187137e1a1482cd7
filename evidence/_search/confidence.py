"""Telling a question that the repository answers from one that is about something else."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from evidence._search.chunk_index import ChunkIndex
from evidence._search.terms import count_terms, named_symbols

# Chosen on the `dev` and `tune` questions of benchmarks/evidence_questions.py.
_BEST_CHUNKS = 16
_ENOUGH_RARE_TERMS = 3
_STRONG_COVERAGE, _COVERAGE_SLOPE = 0.5, 6.0
_STRONG_SIMILARITY, _SIMILARITY_SLOPE = 0.42, 25.0
_MISSING_NAME = 2.0
_OFF_TOPIC_CONFIDENCE = 0.1
_MAX_MISSING_WORDS = 6
_WORD = re.compile(r"\b[A-Za-z_][A-Za-z0-9_]{2,40}\b")
_PROPER_NAME = re.compile(r"(?<=[\w,] )[A-Z]\w+")


class Assessment(NamedTuple):
    confidence: float
    """From 0 to 1: how much the best chunks look like an answer."""
    missing_words: tuple[str, ...] = ()
    """The question's names that no chunk holds, and if the evidence is weak, its other such words."""
    is_off_topic: bool = False
    """The evidence is so weak that a long answer would be wasted."""


def assess(corpus: ChunkIndex, question: str, order: Sequence[int], similarity: float | None) -> Assessment:
    """`order` is best first. `similarity` is the best cosine of any chunk, if there was a model."""
    words = dict.fromkeys(_WORD.findall(question))
    missing = [word for word in words if not all(len(corpus.holders(term)) for term in count_terms(word))]
    names = {*_PROPER_NAME.findall(question), *named_symbols(question)}
    missing_names = [word for word in missing if word in names]
    odds = _odds(
        _coverage(corpus, question, order[:_BEST_CHUNKS]),
        similarity,
        len(missing_names),
        len(count_terms(question)),
    )
    confidence = round(1 / (1 + math.exp(-odds)), 6)
    shown = dict.fromkeys([*missing_names, *(missing if odds < 0 else ())])
    return Assessment(
        confidence, tuple(shown)[:_MAX_MISSING_WORDS], confidence < _OFF_TOPIC_CONFIDENCE and bool(missing)
    )


def _odds(coverage: float, similarity: float | None, missing_names: int, terms: int) -> float:
    odds = _COVERAGE_SLOPE * (coverage - _STRONG_COVERAGE)
    if similarity is not None:
        odds += _SIMILARITY_SLOPE * (similarity - _STRONG_SIMILARITY)
    return odds


def _coverage(corpus: ChunkIndex, question: str, best: Sequence[int]) -> float:
    """The most of the question that one of these chunks holds, from 0 to 1. Of a long one, a few rare terms do."""
    rarities = {term: corpus.rarity(term) / math.log(len(corpus) + 2) for term in count_terms(question)}
    held = dict.fromkeys(best, 0.0)
    for term, rarity in rarities.items():
        for number in held.keys() & corpus.holders(term).tolist():
            held[number] += rarity
    return min(1, max(held.values(), default=0) / (min(_ENOUGH_RARE_TERMS, sum(rarities.values())) or 1))
