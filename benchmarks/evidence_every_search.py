"""Lecter's account if it answered every search of the main thread, and not only those that the trial scores.

    python benchmarks/evidence_every_search.py CLONE... [--credit-all]

The trial charges a search only if the agent went on to read a file, which an agent does not always know beforehand.
Each clone has an `entire/checkpoints/v1` branch.
"""

import argparse
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile
from pathlib import Path

from agent_hooks.evaluate.replay.account import CALLS, Account
from agent_hooks.evaluate.replay.bill import Spending, token_sizes
from agent_hooks.evaluate.replay.scorer import Scorer, Subjects
from agent_hooks.evaluate.replay.worth import worth
from agent_hooks.plugin import Hook, Runtime, Use
from evidence.trials.search_runs import run_at
from evidence.trials.searcher import Searcher
from evidence.trials.sessions import try_run
from replay_corpus import Session, read_corpus
from replay_corpus.base.git import find_commit


def every_use(runtime: Runtime, session: Session, *, credit_all: bool) -> Iterator[Use]:
    """A step is left to the agent if a search in it is part of a longer command. A saved step makes no search."""
    if not (session.base_commit and find_commit(runtime.repo.root, session.base_commit)):
        return
    steps, searcher, next_step = session.steps, None, 0
    for number, step in enumerate(steps):
        if number < next_step or not any(call.searches for call in step.calls):
            continue
        exploring = list(takewhile(lambda each: each.exploring, steps[number:]))
        run = run_at(steps, range(number, number + max(1, len(exploring))))
        if all(call.output for call in run.calls):
            searcher = searcher or Searcher(runtime, session.base_commit)
            use = try_run(searcher, run, searcher.existing(run.ended_on)).use
            next_step = number + use.saved + 1
            all_output = sum(call.output for call in run.calls) + run.later_output * bool(use.saved)
            yield replace(use, replaced=all_output) if credit_all else use


@dataclass(frozen=True)
class EverySearch(Subjects):
    credit_all: bool = False

    def load(self, name: str) -> Hook:
        hook = super().load(name)
        score_session = partial(every_use, credit_all=self.credit_all)
        return replace(hook, trial=replace(hook.trial, score_session=score_session))


def replay(clone: Path, scratch: Path, *, credit_all: bool) -> Iterator[tuple[list[Account], Spending]]:
    runtime = Runtime.open(clone)
    scorer = Scorer(EverySearch(runtime.gate, scratch, credit_all=credit_all))
    for session in read_corpus(clone, cache=runtime.cache_dir / "corpus"):
        scored = scorer.score(session, ["evidence"])
        if faults := scored.outcomes["evidence"].faults:
            raise SystemExit(faults[0])
        yield scored.outcomes["evidence"].accounts, scored.spending


def print_row(name: str, sessions: list[tuple[list[Account], Spending]]) -> None:
    accounts, spendings = [each for some, _ in sessions for each in some], [each for _, each in sessions]
    total = worth(accounts, sum(each.steps.finds for each in spendings), token_sizes(spendings))
    if total and CALLS in total.parts:
        print(
            f"| {name} | {total.steps:,} | {total.parts[CALLS].times:,} | {total.ceiling:.0f} | {total.cost:.0f} "
            f"| {total.break_even} {total.interval} |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("clones", type=Path, nargs="+")
    parser.add_argument(
        "--credit-all",
        action="store_true",
        help="credit a search's output even if the answer only counts some matches",
    )
    arguments, pooled = parser.parse_args(), []
    print("| Repository | Steps | Answers | Ceiling, steps | Cost, steps | Break-even, % |")
    with tempfile.TemporaryDirectory() as scratch:
        for clone in arguments.clones:
            sessions = list(replay(clone, Path(scratch), credit_all=arguments.credit_all))
            print_row(str(clone), sessions)
            pooled += sessions
    print_row("pooled", pooled)


if __name__ == "__main__":
    main()
