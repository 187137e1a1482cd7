"""What the index holds for one file: its chunks, a row of numbers for each, and its postings."""

import hashlib
import zlib
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from msgspec import Struct, msgpack

from evidence._search.chunks import Chunk
from evidence._search.terms import count_terms

ROW = np.dtype([("terms", "<u4"), ("size", "<u4"), ("is_function", "?"), ("builds", "?"), ("key", "<u8")])
"""`builds` marks a constructor. `key` names the chunk's content, so its vector outlives edits around it."""

# A posting is one number: 32 bits of the term's hash, 26 of the chunk's number and 6 of the count.
TERM_SHIFT, COUNT_BITS = 32, 6
MAX_COUNT = 2**COUNT_BITS - 1

# Names are terms too, behind a mark that no word has.
DEFINES, MEMBER_OF, USES = "=", "@", ">"
CONSTRUCTORS = ("__init__", "constructor", "initialize", "init", "__construct")
_SYMBOL_REPEATS = 2


class FileIndex(Struct, array_like=True, gc=False):
    """Each part stays encoded until it is needed: a question looks at the chunks of few files."""

    chunks: bytes
    rows: bytes
    postings: bytes


def make_entry(path: str, data: bytes, chunks: Sequence[Chunk]) -> FileIndex:
    rows = []
    postings: list[int] = []
    path_terms = count_terms(path.rpartition(".")[0] or path)
    for number, chunk in enumerate(chunks):
        body = data[chunk.start_byte : chunk.end_byte]
        counts = count_terms(body.decode(errors="replace") + f" {chunk.symbol}" * _SYMBOL_REPEATS)
        counts.update(path_terms.keys())
        content = f"{file_stem(path)}\0{chunk.symbol}\0".encode(errors="replace") + body
        key = int.from_bytes(hashlib.blake2b(content, digest_size=8).digest())
        builds = chunk.is_function and chunk.name in (*CONSTRUCTORS, chunk.owner)
        rows.append((counts.total(), chunk.size, chunk.is_function, builds, key))
        counts.update(_name_terms(chunk))
        here = number << COUNT_BITS
        postings += [term_bits(term) | here | min(count, MAX_COUNT) for term, count in counts.items()]
    return FileIndex(
        msgpack.encode(chunks), np.array(rows, ROW).tobytes(), np.array(postings, "<u8").tobytes()
    )


def file_stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]


@lru_cache(maxsize=200_000)
def term_bits(term: str) -> int:
    return zlib.crc32(term.encode(errors="replace")) << TERM_SHIFT


def _name_terms(chunk: Chunk) -> Counter[str]:
    terms = Counter({USES + name for name in (*chunk.calls, *chunk.mentions)})
    if chunk.is_function:
        terms.update([DEFINES + chunk.name, *([MEMBER_OF + chunk.owner] if chunk.owner else [])])
    return terms
