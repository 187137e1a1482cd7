"""Why a thread cost what it did: what its prompts held, and what it paid again after its cache expired."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import pairwise

from msgspec import structs

from agent_hooks.evaluate.replay.thread import add_to
from replay_corpus.costs import DEFAULT_BYTES_PER_TOKEN, Call

PARTS = ("opening", "reads", "searches", "commands", "other_results", "prompts", "own_text", "output")


def cost_by_part(thread: Sequence[Call]) -> dict[str, float]:
    """Dollars. The price of each call's prompt is shared among all that the prompt held, by tokens."""
    dollars = dict.fromkeys(PARTS, 0.0)
    held: dict[str, float] = {}
    for before, call in zip([None, *thread], thread, strict=False):
        held = _held(held, before, call)
        if call.rates:
            price = call.rates.of_prompt(call.usage) / (call.usage.prompt or 1)
            add_to(dollars, {part: price * tokens for part, tokens in held.items()})
            dollars["output"] += call.rates.output * call.usage.output
    return dollars


def _held(held: dict[str, float], before: Call | None, call: Call) -> dict[str, float]:
    """The tokens of each part in a call's prompt, given those in the prompt before it."""
    size = call.usage.prompt
    if before is None or not before.usage.prompt:
        return {"opening": size}
    opening = min(held["opening"], size)
    if call.step.compacted:
        return {"opening": opening, "prompts": size - opening}
    growth = size - before.usage.prompt
    if growth < 0:  # the agent dropped some history, and the log does not say which
        left = (size - opening) / (before.usage.prompt - opening)
        return {part: tokens * left for part, tokens in held.items()} | {"opening": opening}
    add_to(held, _shared(growth, before, call))
    return held


def _shared(growth: int, before: Call, call: Call) -> dict[str, float]:
    """A prompt's growth, shared by size among what was added. Hidden reasoning shows only in the output tokens."""
    added = {part: size / DEFAULT_BYTES_PER_TOKEN for part, size in structs.asdict(call.step.added).items()}
    own = max(added.pop("own_text"), before.usage.output)
    others = sum(added.values())
    if own + others > growth:
        own *= growth / (own + others)
    if not others:
        return {"own_text": own, "other_results" if before.step.calls else "prompts": growth - own}
    return {part: (growth - own) * tokens / others for part, tokens in added.items()} | {"own_text": own}


def expiry_cost(thread: Sequence[Call]) -> float:
    """Dollars paid above the price of a cache read, for text that had been cached before too long a pause."""
    dollars, lifetime = 0.0, timedelta(minutes=5)
    for before, call in pairwise(call for call in thread if not call.estimated):
        old, new = before.usage, call.usage
        if old.cache_write:
            lifetime = timedelta(minutes=60 if 2 * old.cache_write_1h > old.cache_write else 5)
        if not (call.rates and call.step.time and before.step.time and (old.cache_write or old.cache_read)):
            continue
        is_same_prompt = call.step.model == before.step.model and not call.step.compacted
        if is_same_prompt and call.step.time - before.step.time > lifetime:
            lost = max(min(old.prompt, new.prompt) - new.cache_read, 0)
            dollars += lost * (call.rates.of_new_token(new) - call.rates.cache_read)
    return dollars
