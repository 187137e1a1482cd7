"""An index that was updated finds exactly what one built afresh does."""

import random

import numpy as np

from evidence.index.chunk_index import ChunkIndex
from evidence.index.chunks import SourceFile
from evidence.index.file_index import make_entry
from genome.files.text import read_text

WORDS = ["apple", "brick", "cloud", "drum", "engin", "flag", "grape", "hous"]


def test_after_any_run_of_changes_an_updated_index_equals_a_new_one():
    chance = random.Random(1)

    def entry(path):
        sections = [
            " ".join(chance.choices(WORDS, k=chance.randint(1, 9))) for _ in range(chance.randint(0, 4))
        ]
        data = "".join(f"# Part {n}\n{text}\n" for n, text in enumerate(sections)).encode()
        return make_entry(file := read_text(path, data), SourceFile(file).chunks)

    names = [f"{n:03}.md" for n in range(120)]
    entries = {path: entry(path) for path in chance.sample(names, 90)}
    updated, reused = ChunkIndex(entries), []
    for _ in range(60):
        entries = dict(entries)
        for path in chance.sample(names, chance.randint(0, 3)):
            if chance.random() < 0.3:
                entries.pop(path, None)
            else:
                entries[path] = entry(path)
        updated, fresh = ChunkIndex(entries, updated), ChunkIndex(entries)
        reused.append(updated._postings._changes is not None)
        assert np.array_equal(updated.bm25(WORDS), fresh.bm25(WORDS))
        assert all(np.array_equal(updated.holders(word), fresh.holders(word)) for word in WORDS)
        assert all(updated.chunk(n) == fresh.chunk(n) for n in range(len(fresh)))
    assert 30 < sum(reused) < 60, "both ways were taken"
