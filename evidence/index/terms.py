"""Splitting a question or a chunk into search terms, as the map does, and finding the names in a question."""

import re
from collections import Counter
from itertools import chain

from genome.index.asian_words import UNSPACED
from genome.index.words import KEYWORDS, Remembered, parts, terms, tokens

_LETTER = rf"[^\W{UNSPACED}]"  # so that a name ends where Chinese, Japanese or Korean begins
_IDENTIFIER = re.compile(rf"{_LETTER}+|[{UNSPACED}]+")
_LOOKS_LIKE_CODE = re.compile(r"_|[a-z][A-Z]")
_QUOTED_OR_DOTTED = re.compile(rf"`(\w+)`|(?<!{_LETTER})({_LETTER}++)\(|(?<=\w\.)({_LETTER}{{2,}})")
_QUESTION_LINE = re.compile(r"(?i)(?:how|why|where|what|which|who) .*")
_TERMS = Remembered(terms)


def count_terms(text: str) -> Counter[str]:
    """The stem of each word, and each compound identifier as a whole."""
    return Counter(chain.from_iterable(map(_TERMS.__getitem__, tokens(text.encode(errors="replace")))))


def as_prose(text: str) -> str:
    """Source as plain words. A sentence model reads these better, and spends no tokens on punctuation."""
    return " ".join(
        word
        for identifier in _IDENTIFIER.findall(text)
        for word in parts(identifier)
        if len(word) > 1 and word not in KEYWORDS
    )


def spelled_out(question: str) -> str:
    """The question with its identifiers as plain words, like those of `as_prose`."""
    return _IDENTIFIER.sub(lambda m: as_prose(m[0]) if _LOOKS_LIKE_CODE.search(m[0]) else m[0], question)


def is_question(text: str) -> bool:
    """As opposed to a task, or a few keywords."""
    return text.rstrip().endswith(("?", "\uff1f")) or bool(_QUESTION_LINE.fullmatch(text.strip()))


def named_symbols(question: str) -> list[str]:
    """Words that are written as code: `snake_case`, `camelCase`, quoted, called or after a dot."""
    marked = {name for groups in _QUOTED_OR_DOTTED.findall(question) for name in groups}
    names = _IDENTIFIER.findall(question)
    return list(dict.fromkeys(name for name in names if name in marked or _LOOKS_LIKE_CODE.search(name)))
