"""Compactions and the cost of a step, before a hook set the compaction size and since. This shows no cause."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from agent_hooks.base.dirs import cache_dir
from agent_hooks.base.errors import InputError
from agent_hooks.compaction.baseline import size_in_session
from agent_hooks.compaction.record import record_of
from agent_hooks.gate.gate import Gate
from agent_hooks.live.usage import read_records
from agent_hooks.runtime import Runtime
from agent_hooks.trial import prices_for
from replay_corpus import CorpusError, read_corpus
from replay_corpus.costs import Call, session_calls


class Spending(Struct):
    """The main threads of some sessions."""

    sessions: int = 0
    steps: int = 0
    compactions: int = 0
    dollars_a_step: float | None = None
    """At list prices. None if no step has a logged usage and a price."""


class BeforeAndSince(Struct):
    first_on: datetime
    before: Spending
    since: Spending
    """The sessions that started with the size set, and that no holdout kept it out of."""


def before_and_since(gate: Gate, hook: str, logs: Sequence[Path]) -> BeforeAndSince | None:
    """None if no size was ever set in this repository."""
    record = record_of(gate.repo)
    if not record.periods:
        return None
    try:
        corpus = read_corpus(gate.repo.root, logs, cache=cache_dir() / "corpus")
    except CorpusError as error:
        raise InputError(str(error)) from None
    held_out = {
        line["session"]
        for lines in read_records(gate.repo)
        for line in lines
        if (line["hook"], line.get("arm")) == (hook, "off")
    }
    first_on, prices = record.periods[0].start, prices_for(Runtime(gate))
    before, since = [], []
    for summary in corpus.summaries:
        if size_in_session(record, summary.host, summary.started) and summary.id not in held_out:
            since.append(session_calls(corpus.load(summary), prices).main)
        elif summary.started and summary.started < first_on:
            before.append(session_calls(corpus.load(summary), prices).main)
    return BeforeAndSince(first_on, _spending(before), _spending(since))


def _spending(threads: Sequence[Sequence[Call]]) -> Spending:
    calls = [call for thread in threads for call in thread]
    priced = [call.dollars for call in calls if call.rates]
    return Spending(
        sessions=len(threads),
        steps=len(calls),
        compactions=sum(call.step.compacted for call in calls),
        dollars_a_step=round(sum(priced) / len(priced), 6) if priced else None,
    )
