"""What the main thread's steps were spent on."""

from collections.abc import Sequence

from msgspec import Struct

from agent_hooks.evaluate.replay.thread import add_to
from replay_corpus import Step, Usage, finds, total_usage
from replay_corpus.costs import Call, Rates

ACTIVITIES = ("searching", "reading", "editing", "delegating", "other tools", "replying")


class Steps(Struct, kw_only=True):
    """The main thread's steps, in one session or in many."""

    total: int = 0
    exploring: int = 0
    finds: int = 0
    estimated: int = 0
    """Steps whose usage was not logged."""
    counts: dict[str, int] = {}
    """Steps by activity."""
    costs: dict[str, float] = {}
    """Their cost by activity, in uncached input tokens."""
    tokens: Usage = Usage()
    """Logged usage alone."""
    dollars: float | None = None
    """None unless every session has a price."""


def count_steps(calls: Sequence[Call], relative: Rates) -> Steps:
    steps = [call.step for call in calls]
    counts: dict[str, int] = {}
    costs: dict[str, float] = {}
    for call in calls:
        activity = _activity(call.step)
        cost = call.dollars / call.rates.input if call.rates and call.rates.input else relative.of(call.usage)
        add_to(counts, {activity: 1})
        add_to(costs, {activity: cost})
    is_priced = any(call.rates for call in calls) and all(call.rates or call.estimated for call in calls)
    return Steps(
        total=len(steps),
        exploring=sum(step.exploring for step in steps),
        finds=len(finds(steps)),
        estimated=sum(call.estimated for call in calls),
        counts=counts,
        costs=costs,
        tokens=total_usage(steps) or Usage(),
        dollars=sum(call.dollars for call in calls) if is_priced else None,
    )


def sum_steps(parts: Sequence[Steps]) -> Steps:
    parts = [part for part in parts if part.total]
    dollars = [part.dollars for part in parts if part.dollars is not None]
    return Steps(
        total=sum(part.total for part in parts),
        exploring=sum(part.exploring for part in parts),
        finds=sum(part.finds for part in parts),
        estimated=sum(part.estimated for part in parts),
        counts={name: sum(part.counts.get(name, 0) for part in parts) for name in ACTIVITIES},
        costs={name: round(sum(part.costs.get(name, 0) for part in parts)) for name in ACTIVITIES},
        tokens=sum((part.tokens for part in parts), Usage()),
        dollars=round(sum(dollars), 2) if dollars and len(dollars) == len(parts) else None,
    )


def _activity(step: Step) -> str:
    kinds = {call.kind for call in step.calls}
    if step.exploring:
        return "reading" if "read" in kinds else "searching"
    if "edit" in kinds:
        return "editing"
    return "delegating" if "delegate" in kinds else "other tools" if kinds else "replying"
