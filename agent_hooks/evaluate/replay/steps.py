"""Where a session's steps went, and what each cost. Costs are in uncached input tokens."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec import Struct

from replay_corpus import Session, Step, Subagent, Usage, finds, total_usage

CHARS_PER_TOKEN = 4
# An agent's own instructions and tool definitions, for logs that give no usage.
_SYSTEM_TOKENS = 12_000

ACTIVITIES = ("searching", "reading", "editing", "delegating", "other tools", "replying")


class Prices(NamedTuple):
    """The `prices` table: each kind of token over an input token, and dollars for a million of those."""

    cache_write: float
    cache_read: float
    output: float
    input: float

    def of(self, usage: Usage) -> float:
        cached = self.cache_write * usage.cache_write + self.cache_read * usage.cache_read
        return usage.input + cached + self.output * usage.output


class Thread:
    """The steps of the main thread or of one subagent. `prompts` gives the characters sent before a step."""

    def __init__(self, steps: Sequence[Step], prompts: Counter[int], prices: Prices, agent: str = "") -> None:
        self.steps = steps
        self.agent = agent
        self._prices = prices
        self._usage = _usage_of(steps, prompts)
        self.costs = [prices.of(usage) for usage in self._usage]
        self.estimated = sum(step.usage is None for step in steps)

    @classmethod
    def main(cls, session: Session, prices: Prices) -> "Thread":
        prompts: Counter[int] = Counter()
        position = 0
        for turn in session.turns:
            prompts[position] += len(turn.prompt)
            position += len(turn.steps)
        return cls(session.steps, prompts, prices)

    @classmethod
    def of_subagent(cls, agent: Subagent, prices: Prices) -> "Thread":
        return cls(agent.steps, Counter({0: len(agent.brief)}), prices, agent.id or "unnamed")

    def kept(self, start: int) -> range:
        """The steps that carry a text which is first sent with step `start`: those before the next compaction."""
        later = range(start + 1, len(self.steps))
        return range(start, next((each for each in later if self.steps[each].compacted), len(self.steps)))

    def carrying_cost(self, chars: int, during: range) -> float:
        """A text is written to the cache once and then read, but is paid for afresh where the log shows no read."""
        price = 0.0
        for position in during:
            usage = self._usage[position]
            if not usage.cache_read and not usage.cache_write:
                price += 1
            elif position == during.start or not usage.cache_read:
                price += self._prices.cache_write
            else:
                price += self._prices.cache_read
        return price * chars / CHARS_PER_TOKEN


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
    """Their cost by activity."""
    tokens: Usage = Usage()
    """Logged usage alone."""
    dollars: float | None = None
    """Only if the logs or the user give a price for every session."""


def count_steps(session: Session, prices: Prices) -> Steps:
    thread = Thread.main(session, prices)
    costs: dict[str, float] = {}
    activities = list(map(_activity, thread.steps))
    for activity, cost in zip(activities, thread.costs, strict=True):
        costs[activity] = costs.get(activity, 0) + cost
    return Steps(
        total=len(thread.steps),
        exploring=sum(step.exploring for step in thread.steps),
        finds=len(finds(thread.steps)),
        estimated=thread.estimated,
        counts=dict(Counter(activities)),
        costs=costs,
        tokens=total_usage(thread.steps) or Usage(),
        dollars=sum(thread.costs) * prices.input / 1e6 if prices.input else session.cost,
    )


def sum_steps(parts: Iterable[Steps]) -> Steps:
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


def _usage_of(steps: Sequence[Step], prompts: Counter[int]) -> list[Usage]:
    """Each step's logged usage, or else an estimate from the text before it, with the cache in use."""
    usage = []
    cached, new = 0, _SYSTEM_TOKENS
    for position, step in enumerate(steps):
        if step.compacted:
            cached, new = 0, _SYSTEM_TOKENS
        new += prompts[position] // CHARS_PER_TOKEN
        used = step.usage or Usage(cache_write=new, cache_read=cached, output=_output_tokens(step))
        usage.append(used)
        cached = used.total - used.output
        new = used.output + sum(call.result_size for call in step.calls) // CHARS_PER_TOKEN
    return usage


def _output_tokens(step: Step) -> int:
    return (len(step.text) + sum(len(str(call.input)) for call in step.calls)) // CHARS_PER_TOKEN
