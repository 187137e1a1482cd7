"""Warning that a file is not valid in the encoding that it was read in, when that may affect an answer."""

from collections.abc import Iterable, Iterator

from evidence.index.chunk_index import ChunkIndex
from evidence.lookup.paths import find_files
from evidence.values import Packet, Request
from genome.files.snapshot import Snapshot

_MAX_NAMED = 3


def encoding_notes(snapshot: Snapshot, corpus: ChunkIndex, request: Request, packet: Packet) -> Iterator[str]:
    """A note on such files: those that the packet shows, and those that the request may be about."""
    cited = dict.fromkeys(each.path for each in packet.citations)  # an opened file need not be in the index
    paths = [file.path for file in snapshot.texts(cited) if file.has_invalid_bytes]
    if invalid := corpus.with_invalid_bytes:
        paths += filter(invalid.__contains__, _may_be_meant(snapshot, request, packet))
        paths += sorted(path for path in invalid if path.rpartition("/")[2] in request.question)
        # The replaced bytes were not ASCII, so any of these files may hold a word that is not.
        if any(letter.isalpha() and not letter.isascii() for letter in request.words):
            paths += sorted(invalid)
    if paths := list(dict.fromkeys(paths)):
        others = f" and {len(paths) - _MAX_NAMED:,} more" if len(paths) > _MAX_NAMED else ""
        named = ", ".join(
            f"{file.path} (read as {file.encoding})" for file in snapshot.texts(paths[:_MAX_NAMED])
        )
        yield (
            f"Invalid bytes were replaced in {named}{others}, so some words may be missed."
            " Set genome.encoding, or `encoding` in .gitattributes."
        )


def _may_be_meant(snapshot: Snapshot, request: Request, packet: Packet) -> Iterable[str]:
    yield from (each.path for each in packet.more)
    for named in request.paths:
        yield from find_files(snapshot, named)
