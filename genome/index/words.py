"""Splitting prompts, paths and source into the same words, for the map and for Lecter, and packing a file's words."""

import re
import threading
import unicodedata
import zlib
from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import AnyStr, TypeVar

from Stemmer import Stemmer

T = TypeVar("T")
Word = int
"""A word's checksum, which is all that matching needs."""

KEYWORDS = frozenset("self cls def const let var return none null true false else elif func fn pub".split())  # noqa: SIM905
_STOP_WORDS = """a about after all also although am an and any are as at be because been before being both but by can
    could did do does doesn don each even for from had has have how however i if in instead into is isn it its just me
    more my no nor not of on once one only or other others our out over please rather should so some still such than
    that the their them then there these they this those though to too up us very was we were what when where whether
    which while who whose why will with without would yet you your"""
_IGNORED = KEYWORDS.union(_STOP_WORDS.split())

_SEPARATORS = bytes(byte if byte > 127 or byte == 95 or chr(byte).isalnum() else 32 for byte in range(256))
_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_MAX_IDENTIFIER_CHARS = 80  # a longer one is a hash or encoded data
_MAX_REMEMBERED = 200_000
_MAX_TIMES = 255

_stemmer = Stemmer("english", 0)  # with no cache of its own, since stems are remembered here
_stemmer_lock = threading.Lock()


class Remembered(dict[AnyStr, T]):
    """A function's results by token. A look-up costs less than one in `lru_cache`, and there are millions."""

    def __init__(self, function: Callable[[AnyStr], T]) -> None:
        self._function: Callable[[AnyStr], T] = function

    def __missing__(self, token: AnyStr) -> T:
        if len(self) > _MAX_REMEMBERED:
            self.clear()
        value = self._function(token)
        if len(token) <= _MAX_IDENTIFIER_CHARS:
            self[token] = value
        return value


def tokens(text: bytes) -> list[bytes]:
    """The identifiers in UTF-8 text. Whatever is not ASCII stays in them, for `terms` to split."""
    return text.translate(_SEPARATORS).split()


def terms(token: bytes) -> tuple[str, ...]:
    """The stem of each word in a token, and each compound identifier as a whole. `retried` and `retry` match."""
    if token.isascii():
        return _identifier_terms(token.decode())
    from genome.index.asian_words import split_scripts

    pieces = split_scripts(unicodedata.normalize("NFKC", token.decode(errors="replace")))
    return tuple(
        [term for piece, is_word in pieces for term in ((piece,) if is_word else _identifier_terms(piece))]
    )


def parts(identifier: str) -> list[str]:
    """In lower case: `parseHTTPHeaders` and `parse_http_headers` have the same three."""
    if identifier.isascii():
        return " ".join(_PART.findall(identifier)).lower().split()
    return identifier.lower().replace("_", " ").split()


def checksum(term: str) -> Word:
    return zlib.crc32(term.encode())


def words(text: str) -> list[Word]:
    return word_array(text.encode(errors="replace")).tolist()


def shared_words(text: str) -> tuple[Word, ...]:
    """Like `words`, but equal words are one object, so that they take less room in a cache."""
    return tuple(map(_shared, words(text)))


def word_array(text: bytes) -> "array[Word]":
    """The words of UTF-8 text, in order."""
    return array("I", b"".join(map(_WORDS.__getitem__, tokens(text))))


def path_words(path: str) -> tuple[Word, ...]:
    folder, _, name = path.rpartition("/")
    return _folder_words(folder) + shared_words(name)


def pack(text: bytes) -> bytes:
    """The words of UTF-8 text, packed."""
    return pack_counts(Counter(word_array(text)))


def pack_counts(counts: Mapping[Word, int]) -> bytes:
    """The number of words, then each distinct word in order, then how often each occurs."""
    distinct = sorted(counts)
    times = list(map(counts.__getitem__, distinct))
    total = sum(times)
    if total > _MAX_TIMES and max(times) > _MAX_TIMES:
        times = [count if count < _MAX_TIMES else _MAX_TIMES for count in times]
    return array("I", [total, *distinct]).tobytes() + bytes(times)


def look_up(packed: bytes, query: frozenset[Word]) -> tuple[int, dict[Word, int]]:
    """The number of words in a packed file, and how often it has each word of the query."""
    count = (len(packed) - 4) // 5
    end = 4 + 4 * count
    numbers = memoryview(packed)[:end].cast("I")
    distinct = numbers[1:]
    # One bisection costs as much as going through about a dozen of the file's words.
    wanted = query if 12 * len(query) < count else query.intersection(distinct)
    found = {}
    for word in wanted:
        place = bisect_left(distinct, word)
        if place < count and distinct[place] == word:
            found[word] = packed[end + place]
    return numbers[0], found


@lru_cache(maxsize=20_000)
def _folder_words(folder: str) -> tuple[Word, ...]:
    return shared_words(folder)


def _identifier_terms(identifier: str) -> tuple[str, ...]:
    if len(identifier) > _MAX_IDENTIFIER_CHARS:
        return ()
    split = parts(identifier)
    stems = filter(None, map(_STEMS.__getitem__, split))
    return (*stems, "".join(split)) if len(split) > 1 else tuple(stems)


def _stem(word: str) -> str:
    """Empty for a stop word, a keyword or a single letter."""
    if len(word) == 1 or word in _IGNORED:
        return ""
    with _stemmer_lock:
        stem: str = _stemmer.stemWord(word)
    return stem


def _token_words(token: bytes) -> bytes:
    """The checksums of its `terms`, as the bytes of an array."""
    return array("I", map(checksum, terms(token))).tobytes()


_shared = lru_cache(maxsize=50_000)(int)
_STEMS = Remembered(_stem)
_WORDS = Remembered(_token_words)
