"""Running the trials over one repository's sessions."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from agent_hooks.base.progress import OnProgress
from agent_hooks.base.repo import Repo
from agent_hooks.evaluate.replay.bill import Spending
from agent_hooks.evaluate.replay.outcome_cache import OutcomeCache
from agent_hooks.evaluate.replay.outcomes import Outcome
from agent_hooks.evaluate.replay.scorer import Scorer, SessionResult, Subjects
from agent_hooks.evaluate.replay.workers import score_in_pool
from agent_hooks.gate.settings import JUDGE
from agent_hooks.runtime import Runtime
from agent_hooks.trial import Trial
from replay_corpus import Session
from replay_corpus.cache import INDEX, Entry

if TYPE_CHECKING:
    from replay_corpus import Corpus

# Below this many sessions, starting the workers costs more than they save.
_POOL_FROM = 12


class Pending(NamedTuple):
    """A session that is loaded only if its results are not cached."""

    id: str
    log: str
    host: str
    key: str
    """For the cache of outcomes."""
    load: Callable[[], Session]


def pending_in(corpus: "Corpus") -> list[Pending]:
    return [
        Pending(
            each.id,
            each.log,
            each.host,
            corpus.key_prefix(each) + each.fingerprint,
            partial(corpus.load, each),
        )
        for each in corpus.summaries
    ]


def pending_commits(repo: Repo, sessions: Sequence[Session]) -> list[Pending]:
    prefix = Entry(INDEX, str(repo.root), "", "").key_prefix
    return [
        Pending(each.id, "", each.host, prefix + each.id, partial(lambda it: it, each)) for each in sessions
    ]


def judge_label(runtime: Runtime, name: str, trial: Trial) -> str:
    """The judge as reports and receipts name it, or "" for a hook that has none."""
    if name not in runtime.gate.catalog or JUDGE.name not in runtime.settings(name):
        return ""
    judge = runtime.gate.judge(name)
    return trial.local_judge(runtime) if judge == "local" and trial.local_judge else judge


@dataclass(frozen=True)
class Runner:
    pool: Executor | None
    on_progress: OnProgress

    def run(
        self, runtime: Runtime, subjects: Subjects, names: Sequence[str], sessions: Sequence[Pending]
    ) -> tuple[list[Spending], dict[str, Outcome]]:
        """Each session's spending and each trial's total. A session is loaded once, for all trials."""
        # Not cached here: a hosted judge has its own cache, and we cannot tell when a user's command has changed.
        kept = [name for name in names if subjects.judge(name) == "local" and not subjects.is_outside(name)]
        labels = {name: judge_label(runtime, name, subjects.load(name).trial) for name in kept}
        cache = OutcomeCache(subjects.gate, labels, set(filter(subjects.has_sizes, kept)))
        keys = [each.key for each in sessions]
        spending = cache.spending(keys)
        known = {name: cache.outcomes(name, keys) for name in names}
        missing = {key: [name for name in names if key not in known[name]] for key in keys}
        tasks = [each for each in sessions if missing[each.key] or each.key not in spending]
        try:
            for each, result in zip(tasks, self._score(runtime, subjects, tasks, missing), strict=True):
                cache.put(each.key, result)
                spending[each.key] = result.spending
                for name, outcome in result.outcomes.items():
                    known[name][each.key] = outcome
        finally:
            cache.save()  # Ctrl-C keeps what was scored
        totals = {name: _total(runtime, sessions, known[name]) for name in names}
        return [spending[key] for key in keys], totals

    def _score(
        self, runtime: Runtime, subjects: Subjects, sessions: Sequence[Pending], names: dict[str, list[str]]
    ) -> Iterator[SessionResult]:
        tasks = ((each.load(), names[each.key]) for each in sessions)
        # With a hosted judge one process must see every call, to count them and to stop at the budget.
        is_local = all(subjects.judge(name) == "local" for name in set().union(*names.values()))
        if self.pool and is_local and len(sessions) >= _POOL_FROM:
            results = score_in_pool(self.pool, subjects, tasks)
        else:
            scorer = Scorer(subjects, runtime._judges)
            results = (scorer.score(*task) for task in tasks)
        if sessions:
            self.on_progress("scoring", 0, len(sessions))
        for done, result in enumerate(results, start=1):
            self.on_progress("scoring", done, len(sessions))
            yield result


def _total(runtime: Runtime, sessions: Sequence[Pending], outcomes: dict[str, Outcome]) -> Outcome:
    total = Outcome(
        logs={each.id: each.log for each in sessions}, hosts=dict(Counter(each.host for each in sessions))
    )
    for each in sessions:
        total.add(outcomes[each.key])
    for warning in total.warnings:
        runtime.warn(warning)
    return total
