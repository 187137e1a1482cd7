"""Looking up definitions by name, in one file or in all that are searched."""

from collections.abc import Collection, Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from evidence.index.chunk_index import ChunkIndex, Numbers
from evidence.index.chunks import Chunk, SourceFile
from evidence.index.file_index import DEFINES
from evidence.index.scope import Scope
from evidence.index.terms import count_terms
from genome.files.text import FileText
from genome.parsing.outline import Declaration, Definition

_MAX_FILES = 300
_FUNCTIONS = ("function", "method", "macro")


class ParsedFile(NamedTuple):
    file: FileText
    source: SourceFile
    definitions: Sequence[Definition]

    @property
    def path(self) -> str:
        return self.file.path

    @property
    def data(self) -> bytes:
        return self.file.data

    def named(self, name: str) -> list[Chunk]:
        """The definitions of `name`, which may be qualified. An `impl` or a stub counts only if there is no other."""
        matching = [n for n, each in enumerate(self.definitions) if _is_named(each, name)]
        exact = [n for n in matching if self.definitions[n].qualified == name]
        chunks = {n: self.source.definition(n) for n in exact or matching}
        whole = [
            chunk
            for n, chunk in chunks.items()
            if self.definitions[n].kind != "impl" and not chunk.text(self.data).rstrip().endswith("...")
        ]
        return whole or list(chunks.values())

    def outline(self) -> list[Chunk]:
        """Its definitions, apart from fields and from what is local to a function."""
        hidden: set[int] = set()
        for n, each in enumerate(self.definitions):
            if each.parent is not None and (
                each.parent in hidden
                or self.definitions[each.parent].kind in _FUNCTIONS
                or each.kind == "variable"
            ):
                hidden.add(n)
        listed = (n for n, each in enumerate(self.definitions) if n not in hidden and each.kind != "impl")
        return [self.source.definition(n) for n in listed]


class Definitions:
    def __init__(self, scope: Scope, corpus: ChunkIndex) -> None:
        self._index = scope.index
        self._snapshot = scope.snapshot
        self._roles = scope.roles
        self._corpus = corpus

    def parse(self, paths: Collection[str]) -> Iterator[ParsedFile]:
        outlines = self._index.outlines(self._snapshot, paths)
        for file in self._snapshot.texts(paths):
            definitions = outlines[file.path].definitions if file.path in outlines else ()
            yield ParsedFile(file, SourceFile(file, definitions), definitions)

    def find(self, name: str) -> list[tuple[str, Chunk]]:
        """The definitions of `name` in the searched files, with those in source before those in tests."""
        corpus, last = self._corpus, name.rpartition(".")[2]
        holders: list[Numbers] = [corpus.holders(term) for term in count_terms(last)]
        mentioning = reduce(np.intersect1d, holders).tolist() if holders else []
        files = corpus.file_of[[*corpus.holders(DEFINES + last), *mentioning]].tolist()
        paths = [corpus.paths[file] for file in dict.fromkeys(files)][:_MAX_FILES]
        declared = self._index.declarations(self._snapshot, paths)
        defining = [path for path in declared if any(_is_named(each, name) for each in declared[path])]
        defining.sort(key=lambda path: (self._roles.get(path) != "source", path))
        return [(file.path, chunk) for file in self.parse(defining) for chunk in file.named(name)]


def _is_named(definition: Declaration, name: str) -> bool:
    return f".{definition.qualified}".endswith(f".{name}")
