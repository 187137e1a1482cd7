"""Splitting prompts, paths and source into the same words, and packing a file's words for the cache."""

import re
import zlib
from array import array
from bisect import bisect_left
from collections import Counter
from functools import lru_cache
from itertools import groupby

_SEPARATORS = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256))
_PART = re.compile(r"[A-Z]{2,}s?(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d{3,}")
_MAX_TOKEN_BYTES = 120
_STOP_WORDS = """a an and are as at be been but by can could did do does for from had has have how i if in into is it
    its just let like me my no not of on or our please should so some that the their them then there these they this
    to us was we were what when where which while who why will with would you your"""
_STOP = frozenset(_STOP_WORDS.split())

Word = int
"""A word's checksum, which is all that matching needs."""


def words(text: str) -> list[Word]:
    """`parseHTTPHeaders` and `parse_http_header` give the same three words."""
    return [word for token in _tokens(text.encode(errors="replace")) for word in _split(token)]


def path_words(path: str) -> tuple[Word, ...]:
    folder, _, name = path.rpartition("/")
    return _folder_words(folder) + _name_words(name)


@lru_cache(maxsize=20_000)
def _folder_words(folder: str) -> tuple[Word, ...]:
    return tuple([word for name in folder.split("/") for word in _name_words(name)])


@lru_cache(maxsize=20_000)
def _name_words(name: str) -> tuple[Word, ...]:
    return tuple(words(name))


def pack(data: bytes) -> bytes:
    """The number of words in a file, then each distinct word in order, then how often each occurs."""
    counts: dict[Word, int] = {}
    for token, times in Counter(_tokens(data)).items():
        for word in _split(token):
            counts[word] = counts.get(word, 0) + times
    distinct = sorted(counts)
    return array("I", [sum(counts.values()), *distinct]).tobytes() + bytes(
        [min(counts[word], 255) for word in distinct]
    )


def look_up(packed: bytes, query: frozenset[Word]) -> tuple[int, dict[Word, int]]:
    """The number of words in a packed file, and how often it has each word of the query."""
    end = 4 + (len(packed) - 4) // 5 * 4
    numbers = memoryview(packed)[:end].cast("I")
    distinct = numbers[1:]
    return numbers[0], {
        word: packed[end + bisect_left(distinct, word)] for word in query.intersection(distinct)
    }


def _tokens(data: bytes) -> list[bytes]:
    return data.translate(_SEPARATORS).split()


@lru_cache(maxsize=50_000)
def _split(token: bytes) -> tuple[Word, ...]:
    text = token[:_MAX_TOKEN_BYTES].decode(errors="ignore")
    parts = _PART.findall(text) if text.isascii() else _foreign_parts(text)
    lowered = (part.lower() for part in parts if len(part) > 1)
    return tuple([zlib.crc32(_stem(part).encode()) for part in lowered if part not in _STOP])


def _foreign_parts(text: str) -> list[str]:
    parts = []
    for run in re.findall(r"\w+", text):
        for is_unspaced, letters in groupby(run, _is_unspaced):
            piece = "".join(letters)
            if is_unspaced:
                parts += [piece[start : start + 2] for start in range(len(piece) - 1)]
            else:
                parts += _PART.findall(piece) if piece.isascii() else [piece]
    return parts


def _is_unspaced(letter: str) -> bool:
    """Chinese, Japanese and Korean are matched two characters at a time."""
    return "\u3040" <= letter <= "\ud7af"


def _stem(word: str) -> str:
    """Enough to join cache, caches, cached and caching."""
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    if word.endswith("s") and len(word) > 3 and not word.endswith(("ss", "us")):
        word = word[:-1]
    for ending in ("ing", "ed", "e"):
        if word.endswith(ending) and len(word) >= len(ending) + 3:
            return word.removesuffix(ending)
    return word
