"""Callers, callees and related methods. Names are matched without types, so links are weighted and limited."""

from collections.abc import Iterator
from functools import cache
from itertools import islice

from agent_hooks.base.memory import Memo
from evidence.index.chunk_index import ChunkIndex, Scores, best_first
from evidence.index.file_index import CONSTRUCTORS, DEFINES, MEMBER_OF, USES

# Chosen on the tuning questions of benchmarks/evidence_questions.py.
_CALL, _MENTION, _SHARED_FIELD, _MEMBER = 1.0, 0.5, 0.5, 0.7
_MAX_NAMESAKES = 3
_MAX_FIELD_USERS = 4
_MAX_MEMBERS = 30
_MAX_CALLERS = 24
_MAX_USERS = 100
_ENTER_AND_EXIT = ("__enter__", "__exit__", "__aenter__", "__aexit__")
_RUN_BY_USE = (*CONSTRUCTORS, *_ENTER_AND_EXIT, "__call__")
_HOLDERS = Memo[dict[str, frozenset[int]]]()
_TARGETS = Memo[dict[tuple[int, str], dict[int, float]]]()


class Links:
    """Finds the chunks that are linked to a chunk. If a function has many callers, `scores` picks among them."""

    def __init__(self, corpus: ChunkIndex, scores: Scores) -> None:
        self._corpus = corpus
        self._scores = scores
        self._known_holders = _HOLDERS.get_or_make(corpus.memory, None, dict)
        self._known_targets = _TARGETS.get_or_make(corpus.memory, None, dict)
        self.around = cache(self._find_neighbours)

    def callees(self, number: int) -> list[int]:
        """The functions that a chunk calls by name, or that run when it calls a class."""
        calls = self._corpus.chunk(number).calls
        return [other for name in calls for other in self._targets(number, name) if self._runs(other, name)]

    def callers(self, number: int) -> list[int]:
        """The functions that name this one, or that use the class or constant that this block is of."""
        chunk = self._corpus.chunk(number)
        if not chunk.is_function:
            return sorted(self._holders(USES + chunk.name))[:_MAX_CALLERS]
        names = (chunk.name, chunk.owner) if chunk.name in _RUN_BY_USE else (chunk.name,)
        users = ((user, name) for name in names for user in self._corpus.holders(USES + name).tolist())
        return [user for user, name in islice(users, _MAX_USERS) if number in self._targets(user, name)]

    def _holders(self, term: str) -> frozenset[int]:
        if (found := self._known_holders.get(term)) is None:
            found = self._known_holders[term] = frozenset(self._corpus.holders(term).tolist())
        return found

    def _runs(self, number: int, called: str) -> bool:
        return self._corpus.chunk(number).name in (called, *_RUN_BY_USE)

    def _find_neighbours(self, number: int) -> dict[int, float]:
        links: dict[int, float] = {}
        for other, weight in (*self._callees(number), *self._callers(number), *self._siblings(number)):
            if other != number:
                links[other] = max(weight, links.get(other, 0))
        return dict(sorted(links.items()))

    def _callees(self, number: int) -> Iterator[tuple[int, float]]:
        chunk = self._corpus.chunk(number)
        for name in (*chunk.calls, *chunk.mentions):
            yield from self._targets(number, name).items()

    def _callers(self, number: int) -> Iterator[tuple[int, float]]:
        chunk = self._corpus.chunk(number)
        for name in (chunk.name, chunk.owner) if chunk.is_function else ():
            users = self._corpus.holders(USES + name)
            for user in users[best_first(self._scores[users], _MAX_CALLERS)].tolist():
                if weight := self._targets(user, name).get(number):
                    yield user, weight

    def _siblings(self, number: int) -> Iterator[tuple[int, float]]:
        """A class's members, or the members that share a rare field with this one, or its `__enter__` or `__exit__`."""
        chunk = self._corpus.chunk(number)
        if not chunk.is_function:
            members = self._in_file(number, self._holders(MEMBER_OF + chunk.name))
            yield from ((other, _MEMBER) for other in sorted(members)[:_MAX_MEMBERS])
            return
        members = self._in_file(number, self._holders(MEMBER_OF + chunk.owner))
        for name in chunk.mentions if members else ():
            users = self._holders(USES + name)
            if len(users) <= _MAX_FIELD_USERS and not self._holders(DEFINES + name):
                yield from ((other, _SHARED_FIELD) for other in users & members)
        for name in _ENTER_AND_EXIT if chunk.name in _ENTER_AND_EXIT else ():
            yield from ((other, _CALL) for other in members & self._holders(DEFINES + name))

    def _targets(self, user: int, name: str) -> dict[int, float]:
        if (found := self._known_targets.get((user, name))) is None:
            found = self._known_targets[user, name] = self._find_targets(user, name)
        return found

    def _find_targets(self, user: int, name: str) -> dict[int, float]:
        """What a name in a chunk may stand for: a function, or the members of a class."""
        if not (self._holders(DEFINES + name) or self._holders(MEMBER_OF + name)):
            return {}
        chunk = self._corpus.chunk(user)
        weight = _CALL if name in chunk.calls else _MENTION
        targets: dict[int, float] = {}
        members = self._holders(MEMBER_OF + name) if name != chunk.owner else frozenset()
        if 0 < len(members) <= _MAX_MEMBERS:
            targets = dict.fromkeys(members, _MEMBER / len(members) ** 0.5)
        if members and weight == _CALL:
            run = [other for special in _RUN_BY_USE for other in members & self._holders(DEFINES + special)]
            targets |= {other: weight / len(run) for other in run}
        meant = self._nearest(user, self._holders(DEFINES + name) - {user})
        if len(meant) <= _MAX_NAMESAKES:
            targets |= {other: weight / len(meant) for other in meant}
        return targets

    def _nearest(self, user: int, namesakes: frozenset[int]) -> frozenset[int]:
        """Those in the user's own class, or else in its file, or else all."""
        if len(namesakes) < 2:
            return namesakes
        chunk = self._corpus.chunk(user)
        local = self._in_file(user, namesakes)
        if own := local & self._holders(MEMBER_OF + chunk.owner):
            return own
        return frozenset(other for other in local if not self._corpus.chunk(other).owner) or namesakes

    def _in_file(self, number: int, others: frozenset[int]) -> frozenset[int]:
        return others.intersection(self._corpus.file_chunks(number))
