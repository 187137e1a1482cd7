"""Making sure that the likeliest function is cited, and in one piece even if the index cut it into blocks."""

from collections.abc import Sequence

from evidence.index.chunk_index import RankedChunk
from evidence.index.chunks import Chunk
from evidence.lookup.definitions import Definitions

_SOURCE_SHARE = 0.9
"""How much of an answer's text is source. The rest is line numbers and headings."""
_WIDENED_AMONG = 2
_PART_SHARE = 0.6
"""How much of an answer goes to a function that is too long to cite whole."""


def with_room_for(
    found: Sequence[RankedChunk], first_code: int, definitions: Definitions, *, best: int, max_bytes: int
) -> list[RankedChunk]:
    """The candidates, changed so that the one at `first_code` is packed. The first `best` are packed in their order.

    Among those, the first part of a long function is widened to as much of that function as there is room for.
    """
    room = int(_SOURCE_SHARE * max_bytes)
    chosen = list(found)
    code, place = chosen.pop(first_code), min(first_code, best - 1)
    is_crowded_out = code.chunk.size + sum(each.chunk.size for each in chosen[:place]) > room
    chosen.insert(place := 0 if is_crowded_out else place, code)
    for position, (path, block, prior) in enumerate(chosen[: max(place + 1, _WIDENED_AMONG)]):
        taken = sum(
            each.chunk.size for n, each in enumerate(chosen[: max(place + 1, position)]) if n != position
        )
        if function := _function_around(path, block, definitions, room - taken):
            later = (
                each
                for each in chosen[position + 1 :]
                if each.path != path or not _holds(function, each.chunk)
            )
            return [*chosen[:position], RankedChunk(path, function, prior), *later]
    return chosen


def _function_around(path: str, block: Chunk, definitions: Definitions, room: int) -> Chunk | None:
    """The function that the block is a part of or, if that does not fit, its parts next to the block."""
    if block.is_function or not block.symbol or (file := next(definitions.parse([path]), None)) is None:
        return None
    functions = (
        file.source.definition(n)
        for n, each in enumerate(file.definitions)
        if each.kind in ("function", "method") and each.qualified == block.symbol
    )
    function = next((each for each in functions if _holds(each, block)), None)
    if function is None or function.size <= room:
        return function
    parts = [each for each in file.source.chunks if _holds(function, each)]
    first = last = block
    for part in sorted(parts, key=lambda each: abs(each.start_byte - block.start_byte)):
        before, after = (pick(first, last, part, key=lambda each: each.start_byte) for pick in (min, max))
        if after.end_byte - before.start_byte <= _PART_SHARE * room:
            first, last = before, after
    return file.source.lines(first.start_line, last.end_line, block.symbol)


def _holds(outer: Chunk, inner: Chunk) -> bool:
    return outer.start_byte <= inner.start_byte and inner.end_byte <= outer.end_byte
