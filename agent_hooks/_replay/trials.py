"""Running one trial over one repository's sessions."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from agent_hooks._gate.settings import JUDGE
from agent_hooks._replay.outcome_cache import OutcomeCache
from agent_hooks._replay.outcomes import Outcome
from agent_hooks._replay.workers import score_here, score_in_pool
from agent_hooks._runtime import Runtime
from agent_hooks.plugin import Trial
from replay_corpus import Session

if TYPE_CHECKING:
    from replay_corpus import Corpus

# Below this many sessions, starting the workers costs more than they save.
_POOL_FROM = 12

OnProgress = Callable[[str, int, int], None]
"""Is told the name of a task, how much of it is done and its size."""


class Pending(NamedTuple):
    """A session that is loaded only if its outcome is not cached."""

    id: str
    log: str
    fingerprint: str
    load: Callable[[], Session]


def pending_in(corpus: "Corpus") -> list[Pending]:
    return [
        Pending(each.id, each.log, each.fingerprint, partial(corpus.load, each)) for each in corpus.summaries
    ]


def pending_commits(sessions: Sequence[Session]) -> list[Pending]:
    return [Pending(each.id, "", f"commit {each.id}", partial(lambda it: it, each)) for each in sessions]


def judge_label(runtime: Runtime, name: str, trial: Trial) -> str:
    """The judge as reports and receipts name it, or "" for a hook that has none."""
    if JUDGE.name not in runtime.settings(name):
        return ""
    judge = runtime._gate.judge(name)
    return trial.local_judge(runtime) if judge == "local" and trial.local_judge else judge


@dataclass(frozen=True)
class Runner:
    pool: Executor | None
    on_progress: OnProgress

    def run(self, runtime: Runtime, name: str, trial: Trial, sessions: Sequence[Pending]) -> Outcome:
        total = Outcome()
        if trial.score_session and sessions:
            for done, outcome in enumerate(self._outcomes(runtime, name, trial, sessions), start=1):
                total.add(outcome)
                self.on_progress(name, done, len(sessions))
            total.logs = {each.id: each.log for each in sessions}
        for warning in total.warnings:
            runtime.warn(warning)
        return total

    def _outcomes(
        self, runtime: Runtime, name: str, trial: Trial, sessions: Sequence[Pending]
    ) -> Iterator[Outcome]:
        self.on_progress(name, 0, len(sessions))
        if runtime._gate.judge(name) != "local":
            # One process sees every call, so it can count them and stop at the budget. The answers are cached.
            yield from (score_here(runtime, name, each.load()) for each in sessions)
            return
        cache = OutcomeCache(runtime._gate, name, judge_label(runtime, name, trial))
        known = [cache.get(each.fingerprint) for each in sessions]
        missing = [each for each, outcome in zip(sessions, known, strict=True) if outcome is None]
        loaded = (each.load() for each in missing)
        if self.pool and len(missing) >= _POOL_FROM:
            fresh = score_in_pool(self.pool, runtime._gate, name, loaded)
        else:
            fresh = (score_here(runtime, name, session) for session in loaded)
        try:
            for each, outcome in zip(sessions, known, strict=True):
                if outcome is None:
                    outcome = next(fresh)
                    cache.put(each.fingerprint, outcome)
                yield outcome
        finally:
            cache.save()  # Ctrl-C keeps what was scored
