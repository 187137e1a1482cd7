"""One session's account: the text that a hook would have sent, the steps it could have saved, and its cost."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from msgspec import Struct

from agent_hooks.evaluate.replay.thread import Thread, add_to
from agent_hooks.evaluate.replay.token_sizes import ByteCosts, is_path_list
from agent_hooks.plugin import Event, Tool
from agent_hooks.trial import Use
from replay_corpus import Find, Session, finds
from replay_corpus.costs import Rates, SessionCalls

MAIN, SUBAGENTS, CALLS, DEFINITIONS = (
    "text in the main thread",
    "text for subagents",
    "tool calls",
    "tool definitions",
)
LEFT_OUT = "sessions left out of the saving and the cost, because "
"""How the reason starts when a session gets no account."""
SIZES = (600, 1250, 2500, 5000, 9500)
"""The limits, in characters, at which a hook's text is also tried if it can have any size."""
# A session is counted in dollars if this share of its steps has a price. The others then cost nothing.
_PRICED_SHARE = 0.9


class Amount(Struct):
    """What one part of a hook could save, and what it costs."""

    times: int = 0
    """How often it was sent or called."""
    saved: int = 0
    """Steps of the main thread."""
    saved_in_subagents: float = 0
    """The cost of the subagents' steps that it could save, which are cheaper than the main thread's."""
    cost: ByteCosts = {}
    chances: int = 0
    """Finds of files that existed at the base commit, or tool calls."""
    hits: int = 0
    """Finds whose file the text named, or tool calls that helped."""


class Account(Struct, kw_only=True):
    steps: int
    spent: float
    """The cost of the main thread's steps."""
    in_dollars: bool
    """If not, the session has no known price, and its costs are in uncached input tokens."""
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
    """The text as the model would get it, after any cut by the host."""
    text_within: Callable[[Event, int], str] | None
    files_named: Callable[[str], Sequence[str]]
    exists: Callable[[str], bool]
    tools: Sequence[Tool]
    uses: Sequence[Use]
    fixed_size: int = 0
    """The bytes of a text that is loaded like an instruction file, and so is charged to every step."""


def account_for(session: Session, calls: SessionCalls, output: HookOutput, relative: Rates) -> Account | None:
    """None if the session starts from an agent's plan, which names the files itself. A fixed text is still charged."""
    in_dollars = sum(call.dollars > 0 for call in calls.main) >= _PRICED_SHARE * len(calls.main)
    rates = None if in_dollars else relative
    main = Thread(calls.main, rates)
    sent = list(_sent_in_main(session, main, output))
    plans = {turn.prompt for turn in session.turns if turn.prompt_kind == "plan"}
    if session.prompt_kind == "plan" or (sent and sent[0].event.prompt in plans):
        if not output.fixed_size:
            return None
        output = replace(output, exists=lambda path: False)
    parts = {name: Amount() for name in (MAIN, SUBAGENTS, CALLS, DEFINITIONS)}
    found = _finds(main, output)
    _add_text(parts[MAIN], main, sent, found, output)
    if output.fixed_size:
        is_paths = bool(sent) and _is_path_list(sent[0].text, output)
        parts[MAIN].times, parts[MAIN].cost = (
            len(sent) or 1,
            main.opening_cost(output.fixed_size, is_paths=is_paths),
        )
    _add_tools(parts, main, output)
    for agent, its_calls in (each for each in calls.others if each[0].kind == "task"):
        thread = Thread(its_calls, rates, agent.id or "unnamed")
        event = Event("subagent", session.id, agent.brief, agent.id)
        brief = [_CarriedText(event, text, thread.kept(0))] if (text := output.text_for(event)) else []
        _add_text(parts[SUBAGENTS], thread, brief, _finds(thread, output), output)
        _add_tools(parts, thread, output)
    return Account(
        steps=len(main.steps),
        spent=main.spent,
        in_dollars=in_dollars,
        estimated=not in_dollars and any(call.estimated for call in calls.main),
        parts=parts,
        sizes=_by_size(main, sent, found, output),
    )


def _sent_in_main(session: Session, thread: Thread, output: HookOutput) -> Iterator[_CarriedText]:
    """As inside an agent, the hook gets each prompt until it answers one, and that one again after a compaction."""
    position = 0
    for turn in session.turns:
        event = Event("prompt", session.id, turn.prompt)
        if turn.prompt_kind != "none" and (text := output.text_for(event)) is not None:
            break
        position += len(turn.steps)
    else:
        return
    while position < len(thread.steps):
        during = thread.kept(position)
        if text:
            yield _CarriedText(event, text, during)
        position, event = during.stop, event._replace(kind="compaction")
        text = output.text_for(event) if position < len(thread.steps) else None


def _finds(thread: Thread, output: HookOutput) -> list[Find]:
    """The finds that a text could save: their files existed, and no call to the hook's tool has saved them."""
    saved = {
        step
        for use in output.uses
        if use.agent == thread.agent
        for step in range(use.step, use.step + use.saved)
    }
    return [
        find for find in finds(thread.steps) if find.step not in saved and any(map(output.exists, find.files))
    ]


def _add_text(
    amount: Amount, thread: Thread, sent: Sequence[_CarriedText], found: Sequence[Find], output: HookOutput
) -> None:
    amount.chances += len(found)
    for each in sent:
        reached = [find for find in found if find.step in each.during]
        named = set(output.files_named(each.text))
        hits = sum(not named.isdisjoint(find.files) for find in reached)
        amount.times += 1
        amount.hits += hits
        is_paths = _is_path_list(each.text, output)
        add_to(amount.cost, thread.carrying_cost(len(each.text.encode()), each.during, is_paths=is_paths))
        _add_saved(amount, thread, hits)


def _is_path_list(text: str, output: HookOutput) -> bool:
    """A path also counts if the commit has no such file."""
    paths = max(len(output.files_named(text)), sum("/" in word for word in text.split()))
    return is_path_list(len(text.encode()), paths)


def _by_size(
    thread: Thread, sent: Sequence[_CarriedText], found: Sequence[Find], output: HookOutput
) -> dict[int, Amount]:
    if output.text_within is None:
        return {}
    sizes = {size: Amount() for size in SIZES}
    for size, amount in sizes.items():
        text = output.text_within(sent[0].event, size) if sent else ""
        _add_text(amount, thread, [each._replace(text=text) for each in sent], found, output)
    return sizes


def _add_tools(parts: dict[str, Amount], thread: Thread, output: HookOutput) -> None:
    if output.tools:
        definitions = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.schema}
            for tool in output.tools
        ]
        size = len(json.dumps(definitions, default=dict))
        parts[DEFINITIONS].times += 1
        add_to(parts[DEFINITIONS].cost, thread.carrying_cost(size, thread.whole, at_top=True))
    calls = parts[CALLS]
    for use in (use for use in output.uses if use.agent == thread.agent):
        calls.times += 1
        calls.chances += 1
        calls.hits += bool(use.saved or use.replaced)
        add_to(calls.cost, thread.carrying_cost(use.size - use.replaced, thread.kept(use.step)[1:]))
        _add_saved(calls, thread, use.saved)


def _add_saved(amount: Amount, thread: Thread, steps: int) -> None:
    if thread.agent:
        amount.saved_in_subagents += steps * thread.spent / len(thread.steps)
    else:
        amount.saved += steps
