"""What Lecter is measured against: the agent's own search, BM25, and matches widened to their functions."""

from collections.abc import Iterable, Sequence

from agent_hooks.plugin import Lines
from evidence.discovery import SEARCHED_CHARS
from evidence.index.chunk_index import ChunkIndex, best_first
from evidence.index.terms import count_terms
from evidence.lookup.focus import Focus
from evidence.values import split_lines


def bm25_lines(corpus: ChunkIndex, text: str, count: int, max_bytes: int) -> list[Lines]:
    """The best `count` chunks in order, less any that does not fit."""
    scores = corpus.bm25(count_terms(text[:SEARCHED_CHARS]))
    return _packed(corpus, [n for n in best_first(scores, count).tolist() if scores[n] > 0], max_bytes)


def grep_lines(corpus: ChunkIndex, focus: Focus, max_bytes: int) -> list[Lines]:
    """The matches in the order of their files, each widened to its function."""
    return _packed(corpus, focus.matched_texts, max_bytes)


def own_search_lines(focus: Focus, before: int, after: int) -> list[Lines]:
    """What grep prints: each matching line, with its context."""
    found = []
    for path, (file, matched) in () if focus.is_widened else focus.matches.files.items():
        last = len(split_lines(file.data, file.encoding))
        lines = (file.place(each.number).line for each in matched)
        found += [Lines(path, max(1, line - before), min(last, line + after)) for line in lines]
    return found


def _packed(corpus: ChunkIndex, numbers: Iterable[int], room: int) -> list[Lines]:
    """As `packing.pack` chooses, from the index's sizes alone: no file is read."""
    sizes = corpus.rows["size"]
    taken = []
    for number in numbers:
        if sizes[number] <= room:
            room -= int(sizes[number])
            taken.append(number)
    lines = []
    for number in taken:
        chunk, path = corpus.chunk(number), corpus.path(number)
        parts: Sequence[tuple[int, int]] = [(chunk.start_line, chunk.end_line)]
        if chunk.doc_lines:
            if (doc_bytes := chunk.end_byte - chunk.start_byte - chunk.size) <= room:
                room -= doc_bytes
            else:
                parts = [(chunk.start_line, chunk.doc_lines[0] - 1), (chunk.doc_lines[1] + 1, chunk.end_line)]
        lines += [Lines(path, first, last) for first, last in parts if first <= last]
    return lines
