"""Telling a question that the repository answers from one that is about something else."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from evidence.index.chunk_index import ChunkIndex
from evidence.index.file_index import DEFINES
from evidence.index.terms import count_terms, is_question, named_symbols

# A logistic fit on the tuning questions of benchmarks/evidence_questions.py, each also put to an unrelated package.
_BEST_CHUNKS = 16
_ENOUGH_RARE_TERMS = 3
_STRONG_COVERAGE, _COVERAGE_SLOPE = 0.16, 5.0
_STRONG_SIMILARITY, _SIMILARITY_SLOPE = 0.42, 15.0
_MISSING_NAME, _MISSING_WORD = 21.0, 3.5
"""What these take from the log odds, divided by the number of terms in the question."""
_OFF_TOPIC_ODDS = -3.0
_SHORT_QUESTION_TERMS = 8
_MAX_MISSING_WORDS = 4
_LARGE_VOCABULARY_CHUNKS = 3000
"""A repository of this size holds every common word, so a missing word is worth reporting."""
_WORD = re.compile(r"\b[A-Za-z_][A-Za-z0-9_]{2,40}\b")
_PROPER_NAME = re.compile(r"(?<=[\w,] )[A-Z]\w+")


class Assessment(NamedTuple):
    confidence: float
    """From 0 to 1: how much the best chunks look like an answer."""
    missing_words: tuple[str, ...] = ()
    """The question's names that no chunk holds, and its other such words if they seem to matter."""
    is_off_topic: bool = False
    """The evidence is so weak that a long answer would be wasted."""


def assess(corpus: ChunkIndex, question: str, order: Sequence[int], similarity: float | None) -> Assessment:
    """`order` is best first. `similarity` is the best cosine of any chunk, if there was a model."""
    words = dict.fromkeys(_WORD.findall(question))
    missing = [word for word in words if not all(len(corpus.holders(term)) for term in count_terms(word))]
    symbols, proper = named_symbols(question), _PROPER_NAME.findall(question)
    names = [word for word in missing if word in symbols or word in proper]
    lacks_subject = bool(names) and is_question(question)  # a task may name what it is to add
    coverage = _coverage(corpus, question, order[:_BEST_CHUNKS])
    odds = _COVERAGE_SLOPE * (coverage - _STRONG_COVERAGE)
    if similarity is not None:
        odds += _SIMILARITY_SLOPE * (similarity - _STRONG_SIMILARITY)
    terms = max(1, len(count_terms(question)))
    odds -= (_MISSING_NAME * lacks_subject + _MISSING_WORD * len(missing)) / terms
    # In a short question a name is the subject, however well the other words match.
    if lacks_subject and terms <= _SHORT_QUESTION_TERMS:
        odds = min(odds, _OFF_TOPIC_ODDS)
    # A few exact words make a poor sentence for the model, and are good evidence all the same.
    names_a_function = any(len(corpus.holders(DEFINES + name)) for name in symbols)
    if names_a_function or (math.isclose(coverage, 1) and not missing):
        odds = max(odds, 0)
    is_notable = odds < 0 or (terms <= _SHORT_QUESTION_TERMS and len(corpus) >= _LARGE_VOCABULARY_CHUNKS)
    others = sorted(missing, key=len, reverse=True) if is_notable else []  # long words are the rarer ones
    return Assessment(
        confidence=round(1 / (1 + math.exp(-odds)), 6),
        missing_words=tuple(dict.fromkeys([*names, *others]))[:_MAX_MISSING_WORDS],
        is_off_topic=odds <= _OFF_TOPIC_ODDS and bool(missing),
    )


def _coverage(corpus: ChunkIndex, question: str, best: Sequence[int]) -> float:
    """The largest share of the question that one of these chunks holds. A few rare terms count as all of it."""
    rarities = {term: corpus.rarity(term) / math.log(len(corpus) + 2) for term in count_terms(question)}
    held = dict.fromkeys(best, 0.0)
    for term, rarity in rarities.items():
        for number in held.keys() & corpus.holders(term).tolist():
            held[number] += rarity
    return min(1, max(held.values(), default=0) / (min(_ENOUGH_RARE_TERMS, sum(rarities.values())) or 1))
