"""The model calls of a session, thread by thread, each with its tokens and its price."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from msgspec import structs

from replay_corpus.costs.prices import Prices, Rates
from replay_corpus.model import Session, Step, Subagent, Usage

DEFAULT_BYTES_PER_TOKEN = 2.7
"""For logs that cannot tell. It is typical of code and paths with Claude's models: see benchmarks/token_sizes.py."""
# An agent's own instructions and tool definitions, for logs that give no usage.
_OPENING_TOKENS = 12_000


class Call(NamedTuple):
    """One model call. Its time, model, compaction and added text are in `step`."""

    step: Step
    usage: Usage
    """As logged, or else estimated from the text."""
    rates: Rates | None
    """Dollars a token, scaled to the cost in the log if there is one. None if the price or the usage is unknown."""

    @property
    def estimated(self) -> bool:
        return self.step.usage is None

    @property
    def dollars(self) -> float:
        """0 for a call that has no price."""
        return self.rates.of(self.usage) if self.rates else 0.0


class SessionCalls(NamedTuple):
    main: list[Call]
    others: list[tuple[Subagent, list[Call]]]
    """The threads of subagents, advisors and compactions, where their calls were logged."""

    @property
    def all(self) -> list[Call]:
        return self.main + [call for _, thread in self.others for call in thread]


def session_calls(session: Session, prices: Prices) -> SessionCalls:
    """Every call once. The user's own price comes first, then a cost in the log, then the list price."""
    agents = [agent for turn in session.turns for agent in turn.subagents if agent.steps]

    def priced(steps: Sequence[Step]) -> list[Call]:
        return [
            Call(step, usage, _rates(step, usage, prices, step.time or session.started))
            for step, usage in _with_usage(steps)
        ]

    calls = SessionCalls(priced(session.steps), [(agent, priced(agent.steps)) for agent in agents])
    if session.cost and not any(call.step.cost for call in calls.all):
        return _sharing_total(calls, session.cost, prices)
    return calls


def _rates(step: Step, usage: Usage, prices: Prices, time: datetime | None) -> Rates | None:
    if not step.usage and not step.cost:
        return None
    rates = prices.rates(step.model, time, usage.prompt)
    if not step.cost or (step.usage and rates and prices.is_overridden(step.model)):
        return rates
    shares = rates if rates and rates.of(usage) else prices.relative
    return shares.times(step.cost / shares.of(usage)) if shares.of(usage) else rates


def _sharing_total(calls: SessionCalls, total: float, prices: Prices) -> SessionCalls:
    """The calls, with their rates scaled so that they add up to the total that the log gives for the session."""
    logged = [call for call in calls.all if not call.estimated] or calls.all
    if any(call.rates and prices.is_overridden(call.step.model) for call in logged):
        return calls
    is_listed = all(call.rates for call in logged)

    def shares(call: Call) -> Rates | None:
        if call.estimated and not logged[0].estimated:
            return None
        return call.rates if is_listed else prices.relative

    weight = sum(rates.of(call.usage) for call in logged if (rates := shares(call)))
    if not weight:
        return calls

    def scaled(thread: list[Call]) -> list[Call]:
        return [
            call._replace(rates=(rates := shares(call)) and rates.times(total / weight)) for call in thread
        ]

    return SessionCalls(scaled(calls.main), [(agent, scaled(thread)) for agent, thread in calls.others])


def _with_usage(steps: Sequence[Step]) -> Iterator[tuple[Step, Usage]]:
    """Each step with its logged usage, or else with an estimate from the text that assumes a working cache."""
    cached = 0
    for step in steps:
        usage = step.usage
        if usage is None:
            cached = 0 if step.compacted else cached
            new = _tokens(sum(structs.astuple(step.added))) + (0 if cached else _OPENING_TOKENS)
            output = _tokens(len(step.text) + sum(len(str(call.input)) for call in step.calls))
            usage = Usage(cache_write=new, cache_read=cached, output=output)
        cached = usage.prompt
        yield step, usage


def _tokens(size: int) -> int:
    return round(size / DEFAULT_BYTES_PER_TOKEN)
