"""The bill: what the sessions cost at list prices, and on what."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime

from msgspec import Struct, field

from agent_hooks.evaluate.replay.prompt_parts import PARTS, cost_by_part, expiry_cost
from agent_hooks.evaluate.replay.steps import Steps, count_steps
from agent_hooks.evaluate.replay.thread import Thread, add_to
from agent_hooks.evaluate.replay.token_sizes import ByteCosts, TextKind, TokenSizes
from replay_corpus import Session, Usage, total_usage
from replay_corpus.costs import Prices, SessionCalls

UNKNOWN = "unknown"
"""Stands for a model or a month that the log does not give."""
_SESSIONS_LISTED = 5


class SessionCost(Struct, kw_only=True):
    id: str
    log: str
    started: datetime | None
    dollars: float
    calls: int
    largest_prompt: int
    """In tokens."""


class Bill(Struct, kw_only=True):
    """Of all threads, in one session or in many. `by_model`, `by_month` and `parts` each add up to `dollars`."""

    dollars: float = 0
    own_prices: bool = False
    """The user's settings replace some list prices."""
    calls: int = 0
    unlogged_calls: int = 0
    """Calls for which the log gives neither usage nor cost. They are not in the bill."""
    unlogged_subagents: int = 0
    """Subagents that were started, and whose calls are in none of the logs. They are not in the bill either."""
    tokens: Usage = Usage()
    unpriced_tokens: int = 0
    unpriced_models: dict[str, int] = {}
    """The tokens of each model that has no known price."""
    cache_expiry: float = 0
    by_model: dict[str, float] = {}
    by_month: dict[str, float] = {}
    parts: dict[str, float] = {}
    instructions: dict[str, float] = {}
    """The repository's instruction files: an estimate of each one's share of the part `opening`."""
    most_expensive: list[SessionCost] = []
    bytes_per_token: dict[str, float | None] = {}
    """Of code and prose, for each model. None where the logs cannot tell, and the default is used."""


class Spending(Struct, kw_only=True):
    """One session's figures, whatever hooks are scored."""

    steps: Steps
    bill: Bill
    token_sizes: TokenSizes = field(default_factory=TokenSizes)
    instructions: dict[str, ByteCosts] = {}


def spending_of(
    session: Session, calls: SessionCalls, prices: Prices, instructions: Mapping[str, int]
) -> Spending:
    """`instructions` has the bytes of each instruction file that the session loaded."""
    threads = [calls.main, *(thread for _, thread in calls.others)]
    bill = Bill(
        dollars=sum(call.dollars for call in calls.all),
        calls=len(calls.all),
        unlogged_subagents=sum(not agent.steps for turn in session.turns for agent in turn.subagents),
        tokens=total_usage(session.all_steps) or Usage(),
        cache_expiry=sum(map(expiry_cost, threads)),
        parts=cost_by_part(calls.main),
        bytes_per_token={call.step.model: None for call in calls.all},
    )
    bill.parts["subagents"] = sum(call.dollars for thread in threads[1:] for call in thread)
    for call in calls.all:
        model, time = call.step.model or UNKNOWN, call.step.time or session.started
        if call.rates:
            add_to(bill.by_model, {model: call.dollars})
            add_to(bill.by_month, {f"{time.astimezone(UTC):%Y-%m}" if time else UNKNOWN: call.dollars})
        elif call.estimated:
            bill.unlogged_calls += 1
        elif call.usage.total:
            add_to(bill.unpriced_models, {model: call.usage.total})
    if bill.dollars:
        bill.most_expensive = [
            SessionCost(
                id=session.id,
                log=session.log,
                started=session.started,
                dollars=round(bill.dollars, 6),
                calls=bill.calls,
                largest_prompt=max(call.usage.prompt for call in calls.all if call.rates),
            )
        ]
    main = Thread(calls.main)
    spending = Spending(
        steps=count_steps(calls.main, prices.relative),
        bill=bill,
        instructions={path: main.opening_cost(size) for path, size in instructions.items()},
    )
    for thread in threads:
        spending.token_sizes.measure(thread)
    return spending


def token_sizes(sessions: Iterable[Spending]) -> TokenSizes:
    total = TokenSizes()
    for each in sessions:
        total.add(each.token_sizes)
    return total


def total_bill(sessions: Sequence[Spending], *, own_prices: bool = False) -> Bill:
    bills, sizes = [each.bill for each in sessions], token_sizes(sessions)
    unpriced: dict[str, int] = {}
    for bill in bills:
        add_to(unpriced, bill.unpriced_models)
    listed = sorted((each for bill in bills for each in bill.most_expensive), key=lambda each: -each.dollars)
    models = sorted({model for bill in bills for model in bill.bytes_per_token})
    return Bill(
        dollars=round(sum(bill.dollars for bill in bills), 6),
        own_prices=own_prices,
        calls=sum(bill.calls for bill in bills),
        unlogged_calls=sum(bill.unlogged_calls for bill in bills),
        unlogged_subagents=sum(bill.unlogged_subagents for bill in bills),
        tokens=sum((bill.tokens for bill in bills), Usage()),
        unpriced_tokens=sum(unpriced.values()),
        unpriced_models=dict(sorted(unpriced.items(), key=lambda each: -each[1])),
        cache_expiry=round(sum(bill.cache_expiry for bill in bills), 6),
        by_model=_largest_first(bill.by_model for bill in bills),
        by_month=dict(sorted(_largest_first(bill.by_month for bill in bills).items())),
        parts=_largest_first([dict.fromkeys((*PARTS, "subagents"), 0.0), *(bill.parts for bill in bills)]),
        instructions=_largest_first(
            {path: sizes.cost(costs) for path, costs in each.instructions.items()} for each in sessions
        ),
        most_expensive=listed[:_SESSIONS_LISTED],
        bytes_per_token={
            model or UNKNOWN: (ratio := sizes.measured(TextKind(model))) and round(ratio, 2)
            for model in models
        },
    )


def _largest_first(amounts: Iterable[Mapping[str, float]]) -> dict[str, float]:
    """The sum for each name."""
    total: dict[str, float] = {}
    for each in amounts:
        add_to(total, each)
    return {name: round(total[name], 6) for name in sorted(total, key=lambda name: -total[name])}
