"""The files that work is likely to touch, by the map's signals: a task's words often match no code at all."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from agent_hooks.base.memory import Memo
from evidence.index.chunk_index import ChunkIndex, Scores, best_first
from evidence.index.filler import Content
from evidence.index.terms import is_question
from genome.index.bm25 import bm25_of_words
from genome.index.history import Commit
from genome.index.words import Word, path_words, words
from genome.map import signals
from genome.map.prompt import naming_text

# The map's signals: a softmax fit on the prompts of the tuning repositories in benchmarks/evidence_sessions.py.
# `_UNCOMMITTED` is set by hand, since the trial gives no credit for a file that the agent has open.
_CHURN, _CHURN_FLOOR = 0.55, 0.003
_UNCOMMITTED, _JUST_CHANGED, _JUST_CHANGED_COMMITS = 1.0, 0.3, 3
_PATH, _CONTENT, _MESSAGES, _NAMED = 2.0, 2.7, 1.7, 2.8
# The positions in the ranking that these files get. A task reserves more of them than a question.
_PLACES_FOR_TASK, _PLACES_FOR_QUESTION = (2, 3, 4, 5, 6, 7), (3, 4, 5)
_BYTES_PER_POINT = 600
_DECLARATIONS, _IMPORTS = 3, 100
"""What a chunk loses for being these, when one chunk is picked to stand for its file."""
_MASS_FLOOR = 1e-4
_PATH_WORDS, _CHURN_BY_FILE = Memo[dict[str, tuple[Word, ...]]](), Memo[Scores]()
_path_words = lru_cache(maxsize=100_000)(path_words)


class RecentWork:
    """`commits` are newest first. `uncommitted` holds the files changed since the newest."""

    def __init__(self, corpus: ChunkIndex, commits: Sequence[Commit], uncommitted: Sequence[str]) -> None:
        self._corpus = corpus
        self._files = corpus.file_numbers
        self._uncommitted = dict.fromkeys(uncommitted, 1.0)
        self._commits = [Commit.of(uncommitted), *commits] if uncommitted else commits
        self._has_history = any(commit.paths for commit in commits)

    def promote(
        self, order: Sequence[int], question: str, bm25: Scores, mass: Scores
    ) -> tuple[list[int], list[int]]:
        """The order with a chunk of each of the likeliest files near its start, and those chunks."""
        corpus, promoted = self._corpus, list(order)
        if not (len(corpus) and self._has_history):
            return promoted, []
        places = _PLACES_FOR_QUESTION if is_question(question) else _PLACES_FOR_TASK
        likeliest = best_first(self._file_scores(question, bm25), len(places)).tolist()
        # A short chunk points to its file as well as a long one does, and leaves more room.
        worth = np.log(mass / (mass.max() or 1) + _MASS_FLOOR) - corpus.rows["size"] / _BYTES_PER_POINT
        content = corpus.rows["content"]
        worth -= _DECLARATIONS * (content == Content.DECLARATIONS) + _IMPORTS * (content == Content.IMPORTS)
        leads = []
        for place, file in zip(places, likeliest, strict=False):
            chunks = corpus.file_chunks(int(corpus.file_starts[file]))
            early = [n for n in promoted[: place + 1] if n in chunks and content[n] == Content.CODE]
            lead = early[0] if early else chunks[int(worth[chunks.start : chunks.stop].argmax())]
            if lead not in promoted[: place + 1]:
                promoted = [number for number in promoted if number != lead]
                promoted.insert(place, lead)
            if content[lead] != Content.IMPORTS:
                leads.append(lead)
        return promoted, leads

    def log_churn(self) -> Scores:
        """For each file, the logarithm of how much it has changed lately."""
        return np.log(self._churn() + _CHURN_FLOOR)

    def path_scores(self, text: str) -> Scores:
        """For each file, how well the words of its path match the text."""
        in_paths = _PATH_WORDS.get_or_make(
            self._corpus.memory, None, lambda: {path: _path_words(path) for path in self._files}
        )
        return self._column(bm25_of_words(in_paths, frozenset(words(text))))

    def _file_scores(self, question: str, bm25: Scores) -> Scores:
        query = frozenset(words(question))
        newest = self._commits[:_JUST_CHANGED_COMMITS]
        just_changed = {path: commit.size**-0.5 for commit in newest for path in commit.paths}
        content = np.maximum.reduceat(bm25, self._corpus.file_starts)
        scores: Scores = (
            _CHURN * self.log_churn()
            + _UNCOMMITTED * self._column(self._uncommitted)
            + _JUST_CHANGED * self._column(just_changed)
            + _PATH * self.path_scores(question)
            + _CONTENT * content / (content.max() or 1)
            + _MESSAGES * np.sqrt(self._column(signals.messages(self._commits, self._files, query)))
            + _NAMED * self._column(signals.named(self._files, naming_text(question, self._files)))
        )
        return scores

    def _churn(self) -> Scores:
        """Kept with the corpus for as long as the history is the same."""
        return _CHURN_BY_FILE.get_or_make(
            self._corpus.memory,
            self._commits,
            lambda: self._column(signals.churn(self._commits, self._files)),
        )

    def _column(self, signal: Mapping[str, float]) -> Scores:
        column, known = np.zeros(len(self._files)), signal.keys() & self._files.keys()
        column[[self._files[path] for path in known]] = [signal[path] for path in known]
        return column
