"""What to suggest after a packet: further candidates, and the callers, callees and tests of what is cited."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from evidence.index.chunk_index import ChunkIndex, RankedChunk, best_first
from evidence.index.chunks import Chunk
from evidence.index.file_index import DEFINES, file_stem
from evidence.index.scope import Scope
from evidence.index.terms import count_terms
from evidence.lookup.paths import chunks_of
from evidence.lookup.references import hashed_reference, named_reference
from evidence.rank.links import Links
from evidence.values import Citation, Suggestion
from genome.index.words import parts

_MAX_TESTS = 6
_NAMED_BY_FOLDER = ("__init__", "index", "mod")
_LINKED_IN_A_SEARCH, _LINKED_WHEN_OPENED = 4, 40
"""Links are shown for this many cited chunks. Those of later citations are mostly noise."""


class Related:
    """Made for one request."""

    def __init__(self, scope: Scope, corpus: ChunkIndex) -> None:
        self._roles = scope.roles
        self._corpus = corpus
        self._links = Links(corpus, np.zeros(len(corpus)))
        self._snapshot = scope.snapshot
        self._files: dict[str, bytes] = {}

    def _links_of(self, citations: Sequence[Citation], limit: int) -> dict[int, str]:
        """The chunks that call, are called by or test these, each with the words for its first such link."""
        cited = list(dict.fromkeys(n for each in citations for n in self._numbers(each)))[:limit]
        found: dict[int, str] = {}
        for number in cited:
            name = self._corpus.chunk(number).name
            if not name or " " in name:
                continue
            for other in self._links.callers(number):
                if self._is_certain(other, number):
                    found.setdefault(other, f"{'test' if self._is_test(other) else 'caller'} of {name}")
            for other in self._links.callees(number):
                if (not self._is_test(other) or self._is_test(number)) and self._is_certain(number, other):
                    found.setdefault(other, f"callee of {name}")
        return {number: link for number, link in found.items() if number not in cited}

    def _is_certain(self, user: int, used: int) -> bool:
        """Whether a name in one chunk is likely to mean the other chunk.

        A name of several words that is defined once does. A name such as `next` or `record` could be anyone's, so
        the user has to be in the same class or file, or mention the other's class, or be in a file that mentions
        its module.
        """
        corpus = self._corpus
        chunk, path = corpus.chunk(used), corpus.path(used)
        if len(parts(chunk.name.strip("_"))) > 1 and len(corpus.holders(DEFINES + chunk.name)) <= 1:
            return True
        if corpus.path(user) == path:
            caller = corpus.chunk(user)
            return not chunk.owner or chunk.owner in (
                caller.owner,
                caller.name,
                *caller.calls,
                *caller.mentions,
            )
        folder = path.rpartition("/")[0].rpartition("/")[2]
        module = folder if file_stem(path) in _NAMED_BY_FOLDER or path.endswith(".go") else file_stem(path)
        terms = count_terms(chunk.owner or module)
        near = range(user, user + 1) if chunk.owner else corpus.file_chunks(user)
        return bool(terms) and all(
            holders.searchsorted(near.start) < holders.searchsorted(near.stop)
            for holders in map(corpus.holders, terms)
        )

    def neighbours(self, citations: Sequence[Citation]) -> list[tuple[str, Chunk, str]]:
        """The callers and callees of the citations, and then their tests."""
        links = self._links_of(citations, _LINKED_WHEN_OPENED)
        for name in dict.fromkeys(each.symbol.rpartition(".")[2] for each in citations):
            links = dict.fromkeys(self._tests_naming(name), f"test of {name}") | links
        ordered = sorted(links, key=self._is_test)
        return [(self._corpus.path(number), self._corpus.chunk(number), links[number]) for number in ordered]

    def further(self, found: Sequence[RankedChunk]) -> Callable[[Sequence[Citation]], Iterator[Suggestion]]:
        """Suggests the candidates that are not cited, with their links to the first citations."""
        corpus = self._corpus

        def suggest(citations: Sequence[Citation]) -> Iterator[Suggestion]:
            linked = self._links_of(citations, _LINKED_IN_A_SEARCH).items()
            links = {(corpus.path(n), corpus.chunk(n).start_byte): link for n, link in linked}
            offered = ((path, chunk, links.get((path, chunk.start_byte), "")) for path, chunk, _ in found)
            return self.suggestions(offered, citations)

        return suggest

    def suggestions(
        self, found: Iterable[tuple[str, Chunk, str]], citations: Sequence[Citation]
    ) -> Iterator[Suggestion]:
        """Those that are not cited. Of a long function or class that was cut into blocks, only the first block."""
        offered: dict[object, tuple[str, Chunk, str]] = {}
        for path, chunk, link in found:
            key = (path, chunk.start_byte if chunk.is_function or not chunk.symbol else chunk.symbol)
            if not any(_overlap(each, path, chunk) for each in citations):
                offered.setdefault(key, (path, chunk, link))
        self._read(path for path, chunk, _ in offered.values() if not chunk.is_function)
        return (
            self.suggestion(path, chunk, link, by_name=chunk.is_function)
            for path, chunk, link in offered.values()
        )

    def suggestion(self, path: str, chunk: Chunk, link: str = "", *, by_name: bool) -> Suggestion:
        self._read([] if by_name else [path])
        return Suggestion(
            path=path,
            symbol=chunk.symbol,
            start_line=chunk.start_line,
            end_line=chunk.end_line,
            reference=named_reference(path, chunk)
            if by_name
            else hashed_reference(path, chunk, self._files.get(path, b"")),
            link=link,
        )

    def _read(self, paths: Iterable[str]) -> None:
        """Many at once, since in a commit each read starts git."""
        if missing := sorted(set(paths) - self._files.keys()):
            self._files.update(self._snapshot.read(missing))

    def _numbers(self, citation: Citation) -> list[int]:
        corpus = self._corpus
        return [
            n for n in chunks_of(corpus, citation.path) if _overlap(citation, citation.path, corpus.chunk(n))
        ]

    def _tests_naming(self, name: str) -> list[int]:
        """A test is often a nameless callback, whose calls the index does not hold. So a compound name is looked up."""
        terms = list(count_terms(name))
        if len(terms) < 2 or " " in name:
            return []
        scores = self._corpus.bm25(terms[-1:])
        holders = (n for n in best_first(scores, 10 * _MAX_TESTS).tolist() if scores[n] > 0)
        return list(filter(self._is_test, holders))[:_MAX_TESTS]

    def _is_test(self, number: int) -> bool:
        return self._roles.get(self._corpus.path(number)) == "test"


def _overlap(citation: Citation, path: str, chunk: Chunk) -> bool:
    return (
        citation.path == path
        and citation.start_byte < chunk.end_byte
        and chunk.start_byte < citation.end_byte
    )
