"""What the index holds for one file: its chunks, a row of numbers for each, and its postings."""

import hashlib
import zlib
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

# Names are terms too, with a prefix that no word has.
DEFINES, MEMBER_OF, USES = "=", "@", ">"
CONSTRUCTORS = ("__init__", "constructor", "initialize", "init", "__construct")
_SYMBOL_REPEATS = 2


class FileIndex(Struct, array_like=True, gc=False):
    """Each part stays encoded until it is needed: a question looks at the chunks of few files."""

    chunks: bytes
    rows: bytes
    postings: bytes

    @property
    def chunk_count(self) -> int:
        return len(self.rows) // ROW.itemsize


def make_entry(path: str, data: bytes, chunks: Sequence[Chunk]) -> FileIndex:
    rows = []
    terms: list[str] = []
    counts: list[int] = []
    sizes = []
    path_terms, stem = list(count_terms(path.rpartition(".")[0] or path)), file_stem(path)
    for chunk in chunks:
        text = chunk.text(data)
        own = count_terms(text + f" {chunk.symbol}" * _SYMBOL_REPEATS)
        own.update(path_terms)
        content = f"{stem}\0{chunk.symbol}\0{text}".encode(errors="replace")
        key = int.from_bytes(hashlib.blake2b(content, digest_size=8).digest())
        builds = chunk.is_function and chunk.name in (*CONSTRUCTORS, chunk.owner)
        rows.append((own.total(), chunk.size, chunk.is_function, builds, key))
        own.update(_name_terms(chunk))
        terms += own
        counts += own.values()
        sizes.append(len(own))
    postings = (
        np.fromiter(map(term_bits, terms), np.uint64, len(terms))
        | np.arange(len(chunks), dtype=np.uint64).repeat(sizes) << np.uint64(COUNT_BITS)
        | np.minimum(np.array(counts, np.uint64), np.uint64(MAX_COUNT))
    )
    return FileIndex(msgpack.encode(chunks), np.array(rows, ROW).tobytes(), postings.astype("<u8").tobytes())


def file_stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]


@lru_cache(maxsize=200_000)
def term_bits(term: str) -> int:
    return zlib.crc32(term.encode(errors="replace")) << TERM_SHIFT


def _name_terms(chunk: Chunk) -> list[str]:
    terms = [USES + name for name in dict.fromkeys((*chunk.calls, *chunk.mentions))]
    if chunk.is_function:
        terms += [DEFINES + chunk.name, *([MEMBER_OF + chunk.owner] if chunk.owner else [])]
    return terms
