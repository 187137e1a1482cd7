"""What the index holds for one file: its chunks, a row of numbers for each, and its postings."""

import hashlib
import zlib
from array import array
from collections.abc import Sequence

import numpy as np
from msgspec import Struct, msgpack

from evidence.index.chunks import Chunk
from evidence.index.filler import Content, classify
from genome.files.extensions import is_program
from genome.files.text import FileText
from genome.index.words import Remembered, word_array, words

ROW = np.dtype(
    [
        ("terms", "<u4"),
        ("size", "<u4"),
        ("is_function", "?"),
        ("builds", "?"),
        ("content", "u1"),
        ("key", "<u8"),
    ]
)
"""`builds` marks a constructor, and `content` is a `Content`. `key` is a hash of the chunk's text, so its vector
outlives edits around it."""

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
    has_invalid_bytes: bool

    @property
    def chunk_count(self) -> int:
        return len(self.rows) // ROW.itemsize


def make_entry(file: FileText, chunks: Sequence[Chunk]) -> FileIndex:
    path = file.path
    rows = []
    hashes, sizes = array("I"), []
    path_words, stem = array("I", set(words(path.rpartition(".")[0] or path))), file_stem(path)
    for chunk in chunks:
        text = chunk.text(file.data)
        own = word_array((text + f" {chunk.symbol}" * _SYMBOL_REPEATS).encode(errors="replace")) + path_words
        content = f"{stem}\0{chunk.symbol}\0{text}".encode(errors="replace")
        key = int.from_bytes(hashlib.blake2b(content, digest_size=8).digest())
        builds = chunk.is_function and chunk.name in (*CONSTRUCTORS, chunk.owner)
        kind = classify(text, is_function=chunk.is_function) if is_program(path) else Content.CODE
        rows.append((len(own), chunk.size, chunk.is_function, builds, kind, key))
        own.extend(_name_hashes(chunk))
        hashes += own
        sizes.append(len(own))
    has_invalid_bytes = bool(chunks) and file.has_invalid_bytes
    return FileIndex(
        msgpack.encode(chunks), np.array(rows, ROW).tobytes(), _postings(hashes, sizes), has_invalid_bytes
    )


def file_stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]


def term_bits(term: str) -> int:
    return _hash(term) << TERM_SHIFT


def _postings(hashes: "array[int]", sizes: Sequence[int]) -> bytes:
    """`hashes` has every occurrence of a term, chunk after chunk, and `sizes` says how many each chunk has."""
    numbers = np.arange(len(sizes), dtype=np.uint64).repeat(sizes)
    occurrences = np.array(hashes, np.uint64) << np.uint64(TERM_SHIFT) | numbers << np.uint64(COUNT_BITS)
    distinct, counts = np.unique(occurrences, return_counts=True)
    postings: bytes = (distinct | np.minimum(counts, MAX_COUNT).astype(np.uint64)).astype("<u8").tobytes()
    return postings


def _name_hashes(chunk: Chunk) -> list[int]:
    hashes = list(map(_USE_HASHES.__getitem__, {*chunk.calls, *chunk.mentions}))
    if chunk.is_function:
        hashes += map(_hash, [DEFINES + chunk.name, *([MEMBER_OF + chunk.owner] if chunk.owner else [])])
    return hashes


def _hash(term: str) -> int:
    """For a term that is a word, its checksum."""
    return zlib.crc32(term.encode(errors="replace"))


_USE_HASHES = Remembered[str, int](lambda name: _hash(USES + name))
