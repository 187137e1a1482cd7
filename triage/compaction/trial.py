"""The trial of `triage-compaction`: simulate each session at several sizes, and choose one."""

import math
from collections.abc import Iterator, Mapping, Sequence

import msgspec
from msgspec import Struct

from agent_hooks.plugin import Runtime, Skip
from agent_hooks.simulation import AgentSize, Sample, SessionCost, Simulation
from agent_hooks.trial import prices_for
from replay_corpus import Session
from replay_corpus.costs import session_calls
from triage.compaction import HOOK, LOWEST_CHOSEN_SIZE
from triage.compaction.overhead import (
    ENOUGH_COMPACTIONS,
    PUBLIC,
    Overhead,
    measure_overhead,
    real_compactions,
)
from triage.compaction.simulation import as_thread, simulate
from triage.compaction.thread import PricedStep, StepRates, priced_steps

SIZES = (*range(LOWEST_CHOSEN_SIZE, 300_001, 20_000), 340_000, 400_000, 500_000)
_NEARLY_ALL = 0.9
"""A higher size forgets less, so the highest one that gets this share of the best saving is chosen."""


class _Logged(Struct):
    dollars: float
    steps: list[PricedStep]
    """Empty if the prompt stayed so small that no size would change anything."""


def score_session(runtime: Runtime, session: Session) -> Iterator[Sample | Skip]:
    steps = priced_steps(session_calls(session, prices_for(runtime)).main)
    if not steps:
        yield Skip("sessions with no logged usage, or with a model whose price is not known")
        return
    longest = max(steps, key=lambda step: step.usage.prompt)
    is_long = longest.usage.prompt > min(_sizes(runtime)) or any(step.compaction for step in steps)
    logged = _Logged(sum(step.dollars for step in steps), steps if is_long else [])
    yield Sample(
        host=session.host,
        started=session.started,
        model=longest.model,
        largest_prompt=longest.usage.prompt,
        data=msgspec.to_builtins(logged),
    )


def simulate_sessions(runtime: Runtime, samples: Sequence[tuple[Sample, AgentSize]]) -> Simulation:
    logs = [msgspec.convert(sample.data, _Logged) for sample, _ in samples]
    real = [each for log in logs for each in real_compactions(log.steps)]
    is_own = len(real) >= ENOUGH_COMPACTIONS
    overhead = measure_overhead(real) if is_own else PUBLIC
    rates, sizes = StepRates(prices_for(runtime)), _sizes(runtime)
    sessions = [
        _costs(sample.host, log, agent, sizes, overhead, rates)
        for log, (sample, agent) in zip(logs, samples, strict=True)
    ]
    totals = {size: sum(each[size].cautious_saving for each in sessions) for size in sizes}
    fixed = runtime.settings(HOOK)["tokens"]

    def size_for(session: Mapping[int, SessionCost]) -> int:
        """The size that the other sessions choose, so that no session is scored at a size chosen on it."""
        return fixed or _choose({size: totals[size] - session[size].cautious_saving for size in sizes})

    source = f"your own {len(real)} compactions" if is_own else "public sessions"
    return Simulation(
        tokens=fixed or _choose(totals),
        sessions=[each[size_for(each)] for each in sessions],
        by_size={size: [each[size] for each in sessions] for size in sizes},
        assumptions=f"Each compaction is charged a summary of {overhead.summary:,.0f} tokens, a new cache, "
        f"{overhead.reads:,.0f} tokens that are read again and {overhead.steps:.1f} extra steps, as measured on "
        f"{source}. The cautious figure doubles those reads and steps.",
    )


def _sizes(runtime: Runtime) -> list[int]:
    return sorted({*SIZES, runtime.settings(HOOK)["tokens"] or LOWEST_CHOSEN_SIZE})


def _choose(savings: Mapping[int, float]) -> int:
    best = max(savings.values())
    return max(size for size, saving in savings.items() if saving >= min(best, _NEARLY_ALL * best))


def _costs(
    host: str, log: _Logged, agent: AgentSize, sizes: Sequence[int], overhead: Overhead, rates: StepRates
) -> dict[int, SessionCost]:
    """The session at each size, against the size at which its agent would compact today."""
    if not log.steps:
        return dict.fromkeys(sizes, SessionCost(host=host, dollars=log.dollars))
    thread = as_thread(log.steps, undo=overhead if agent.tokens else None)
    today = agent.tokens or math.inf
    expected, cautious = (simulate(thread, today, each, rates) for each in (overhead, overhead.doubled()))
    costs = dict.fromkeys(sizes, SessionCost(host=host, dollars=expected.dollars))
    for size in sizes:
        if agent.can_change and size < min(today, cautious.largest_prompt):
            at_size = simulate(thread, size, overhead, rates)
            costs[size] = SessionCost(
                host=host,
                dollars=expected.dollars,
                saving=expected.dollars - at_size.dollars,
                cautious_saving=cautious.dollars - simulate(thread, size, overhead.doubled(), rates).dollars,
                compactions=at_size.compactions,
            )
    return costs
