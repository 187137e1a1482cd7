"""One session's account: the text that a hook would have sent, the steps it could have saved, and its cost."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from msgspec import Struct

from agent_hooks.evaluate.replay.steps import Prices, Thread
from agent_hooks.plugin import Event, Tool
from agent_hooks.trial import Use
from replay_corpus import Find, Session, finds

MAIN, SUBAGENTS, CALLS, DEFINITIONS = (
    "text in the main thread",
    "text for subagents",
    "tool calls",
    "tool definitions",
)
LEFT_OUT = "sessions left out of the account, as "
"""How the reason starts when a session gets no account."""
SIZES = (600, 1250, 2500, 5000, 9500)
"""The characters at which a text that can have any size is also tried."""


class Amount(Struct):
    """What one part of a hook could save and costs. The costs are in uncached input tokens."""

    times: int = 0
    """How often it was sent or called."""
    saved: int = 0
    """Steps of the main thread."""
    saved_in_subagents: float = 0
    """The cost of the subagents' steps that it could save, which are cheaper than the main thread's."""
    cost: float = 0
    chances: int = 0
    """Finds of files that existed at the base commit, or calls."""
    hits: int = 0
    """Those that it named, or that helped."""


class Account(Struct, kw_only=True):
    steps: int
    spent: float
    """The cost of the main thread's steps."""
    estimated: bool
    parts: dict[str, Amount]
    sizes: dict[int, Amount] = {}


class _CarriedText(NamedTuple):
    event: Event
    text: str
    during: range


@dataclass(frozen=True, kw_only=True)
class HookOutput:
    """All that a hook would have put before the model in one session."""

    text_for: Callable[[Event], str | None]
    """After the host's cut."""
    text_within: Callable[[Event, int], str] | None
    files_named: Callable[[str], Sequence[str]]
    exists: Callable[[str], bool]
    tools: Sequence[Tool]
    uses: Sequence[Use]


def account_for(session: Session, offer: HookOutput, prices: Prices) -> Account | None:
    """None for a session that starts from an agent's plan, which names the files itself."""
    if session.prompt_kind == "plan":
        return None
    main = Thread.main(session, prices)
    sent = list(_sent_in_main(session, main, offer))
    if sent and any(
        turn.prompt_kind == "plan" and turn.prompt == sent[0].event.prompt for turn in session.turns
    ):
        return None
    parts = {name: Amount() for name in (MAIN, SUBAGENTS, CALLS, DEFINITIONS)}
    found = _finds(main, offer)
    _add_text(parts[MAIN], main, sent, found, offer)
    sizes = _by_size(main, sent, found, offer)
    _add_tools(parts, main, offer)
    for agent in (agent for turn in session.turns for agent in turn.subagents if agent.steps):
        thread = Thread.of_subagent(agent, prices)
        event = Event("subagent", session.id, agent.brief, agent.id)
        brief = [_CarriedText(event, text, thread.kept(0))] if (text := offer.text_for(event)) else []
        _add_text(parts[SUBAGENTS], thread, brief, _finds(thread, offer), offer)
        _add_tools(parts, thread, offer)
    return Account(
        steps=len(main.steps), spent=sum(main.costs), estimated=bool(main.estimated), parts=parts, sizes=sizes
    )


def _sent_in_main(session: Session, thread: Thread, offer: HookOutput) -> Iterator[_CarriedText]:
    """As live: the hook gets each prompt until it answers one, and that prompt again after each compaction."""
    position = 0
    for turn in session.turns:
        event = Event("prompt", session.id, turn.prompt)
        if turn.prompt_kind != "none" and (text := offer.text_for(event)) is not None:
            break
        position += len(turn.steps)
    else:
        return
    while position < len(thread.steps):
        during = thread.kept(position)
        if text:
            yield _CarriedText(event, text, during)
        position, event = during.stop, event._replace(kind="compaction")
        text = offer.text_for(event) if position < len(thread.steps) else None


def _finds(thread: Thread, offer: HookOutput) -> list[Find]:
    """The finds that a text could save: of files that existed, and not already saved by a call to the tool."""
    saved = {
        step
        for use in offer.uses
        if use.agent == thread.agent
        for step in range(use.step, use.step + use.saved)
    }
    return [
        find for find in finds(thread.steps) if find.step not in saved and any(map(offer.exists, find.files))
    ]


def _add_text(
    amount: Amount, thread: Thread, sent: Sequence[_CarriedText], found: Sequence[Find], offer: HookOutput
) -> None:
    amount.chances += len(found)
    for each in sent:
        reached = [find for find in found if find.step in each.during]
        named = set(offer.files_named(each.text)) if reached else set()
        hits = sum(not named.isdisjoint(find.files) for find in reached)
        amount.times += 1
        amount.hits += hits
        amount.cost += thread.carrying_cost(len(each.text.encode()), each.during)
        _add_saved(amount, thread, hits)


def _by_size(
    thread: Thread, sent: Sequence[_CarriedText], found: Sequence[Find], offer: HookOutput
) -> dict[int, Amount]:
    if offer.text_within is None:
        return {}
    sizes = {size: Amount() for size in SIZES}
    for size, amount in sizes.items():
        text = offer.text_within(sent[0].event, size) if sent else ""
        _add_text(amount, thread, [each._replace(text=text) for each in sent], found, offer)
    return sizes


def _add_tools(parts: dict[str, Amount], thread: Thread, offer: HookOutput) -> None:
    if offer.tools:
        definitions = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.schema}
            for tool in offer.tools
        ]
        size = len(json.dumps(definitions, default=dict))
        parts[DEFINITIONS].times += 1
        parts[DEFINITIONS].cost += thread.carrying_cost(size, range(len(thread.steps)))
    calls = parts[CALLS]
    for use in (use for use in offer.uses if use.agent == thread.agent):
        calls.times += 1
        calls.chances += 1
        calls.hits += bool(use.saved or use.replaced)
        calls.cost += thread.carrying_cost(use.size - use.replaced, thread.kept(use.step)[1:])
        _add_saved(calls, thread, use.saved)


def _add_saved(amount: Amount, thread: Thread, steps: int) -> None:
    if thread.agent:
        amount.saved_in_subagents += steps * sum(thread.costs) / len(thread.costs)
    else:
        amount.saved += steps
