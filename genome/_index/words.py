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
from itertools import chain
from typing import TypeVar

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

_stemmer = Stemmer("english", 0)  # with no cache of its own, since whole identifiers are remembered here
_stemmer_lock = threading.Lock()


class Remembered(dict[bytes, T]):
    """A function's results by token. A look-up costs less than one in `lru_cache`, and there are millions."""

    def __init__(self, function: Callable[[bytes], T]) -> None:
        self._function = function

    def __missing__(self, token: bytes) -> T:
        if len(self) > _MAX_REMEMBERED:
            self.clear()
        value = self._function(token)
        if len(token) <= _MAX_IDENTIFIER_CHARS:
            self[token] = value
        return value


def tokens(text: bytes) -> list[bytes]:
    """The identifiers in UTF-8 text. Whatever is not ASCII stays in them, for `identifiers` to split."""
    return text.translate(_SEPARATORS).split()


def identifiers(token: bytes) -> list[list[str]]:
    """Each identifier in a token, as its parts in lower case."""
    if token.isascii():
        return [parts(token.decode())] if len(token) <= _MAX_IDENTIFIER_CHARS else []
    from genome._index.unspaced import split_scripts

    found = []
    for piece, is_word in split_scripts(unicodedata.normalize("NFKC", token.decode(errors="replace"))):
        if is_word:
            found.append([piece])
        elif len(piece) <= _MAX_IDENTIFIER_CHARS:
            found.append(parts(piece))
    return found


def parts(identifier: str) -> list[str]:
    """`parseHTTPHeaders` and `parse_http_headers` have the same three."""
    if identifier.isascii():
        return [part.lower() for part in _PART.findall(identifier)]
    return [part for part in identifier.lower().split("_") if part]


def stems(identifier: list[str]) -> list[str]:
    """The stems of those of an identifier's parts that say something: `retried` and `retry` have the same."""
    telling = [part for part in identifier if (len(part) > 1 or part > "\u2e80") and part not in _IGNORED]
    with _stemmer_lock:
        stemmed: list[str] = _stemmer.stemWords(telling)
    return stemmed


def checksum(term: str) -> Word:
    return zlib.crc32(term.encode(errors="replace"))


def words(text: str) -> list[Word]:
    return list(chain.from_iterable(map(_WORDS.__getitem__, tokens(text.encode(errors="replace")))))


def path_words(path: str) -> tuple[Word, ...]:
    folder, _, name = path.rpartition("/")
    return _folder_words(folder) + tuple(words(name))


def pack(text: bytes) -> bytes:
    """The words of UTF-8 text, packed."""
    return pack_counts(Counter(chain.from_iterable(map(_WORDS.__getitem__, tokens(text)))))


def pack_counts(counts: Mapping[Word, int]) -> bytes:
    """The number of words, then each distinct word in order, then how often each occurs."""
    distinct = sorted(counts)
    times = [count if count < 255 else 255 for count in map(counts.__getitem__, distinct)]
    return array("I", [sum(counts.values()), *distinct]).tobytes() + bytes(times)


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
    return tuple(words(folder))


def _token_words(token: bytes) -> tuple[Word, ...]:
    return tuple([checksum(stem) for identifier in identifiers(token) for stem in stems(identifier)])


_WORDS = Remembered(_token_words)
