"""The top of the screen and of the page: what the sessions cost, and on what."""

import calendar
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from agent_hooks.evaluate.replay.bill import UNKNOWN, Bill
from agent_hooks.evaluate.replay.report import Report
from agent_hooks.evaluate.report.wording import (
    across,
    corpus_line,
    count,
    dollars,
    listed,
    rounded,
    share,
    usage_line,
)

PART_NAMES = {
    "opening": "Instructions and tools, sent with every call",
    "own_text": "The agent's own earlier edits and reasoning",
    "reads": "Files that the agent read",
    "searches": "Results of searches",
    "commands": "Output of commands",
    "other_results": "Results of other tools",
    "prompts": "Later prompts, skills and summaries",
    "output": "New text that the model wrote",
    "subagents": "Subagents and other side calls",
}
HOW_SPLIT = "Every call pays again for all the text before it. Roughly, the money went on:"
_NAMED = 3
# Skipping these changes no figure, so only the details list them.
_NO_LOSS = ("duplicate", "empty session")


class Row(NamedTuple):
    """One bar of a chart."""

    label: str
    amount: str
    fraction: float
    note: str = ""


def headline(report: Report) -> str:
    bill = report.bill
    if not bill.calls:
        return corpus_line(report)
    sessions = f"Your {count(report.corpus.sessions_found, 'session')}{across(report)}"
    if bill.dollars:
        prices = "with your price settings" if bill.own_prices else "at list prices"
        return f"{sessions} cost {dollars(bill.dollars)} {prices}{_period(bill)}."
    tokens = f" and {rounded(bill.tokens.total)} tokens" if bill.tokens.total else ""
    return f"{sessions} took {count(bill.calls, 'model call')}{tokens}."


def scope_line(report: Report) -> str:
    """What the headline covers."""
    bill, steps = report.bill, report.corpus.steps
    if bill.dollars:
        tokens = f", {rounded(bill.tokens.total)} tokens" if bill.tokens.total else ""
        return f"{count(bill.calls, 'model call')}{tokens}. A subscription is billed differently."
    if not steps.total:
        return ""
    exploring = f"{share(steps.exploring, steps.total)} of the calls went on finding and reading code."
    if bill.tokens.total:
        return exploring
    return f"{exploring} The logs give no token counts, so there is no bill, and costs are estimated from the text."


def part_rows(bill: Bill, limit: int | None = None) -> list[Row]:
    """The parts, largest first. Past the limit they are added up in one row."""
    parts = [(name, amount) for name, amount in bill.parts.items() if amount]
    limit = None if limit is None or len(parts) <= limit + 1 else limit
    rows = [
        Row(
            PART_NAMES[name],
            dollars(amount),
            amount / bill.dollars,
            _files(bill) if name == "opening" else "",
        )
        for name, amount in parts[:limit]
    ]
    if limit is not None:
        rest = sum(amount for _, amount in parts[limit:])
        rows.append(Row("Everything else", dollars(rest), rest / bill.dollars))
    return rows


def dollar_rows(amounts: Mapping[str, float]) -> list[Row]:
    total = sum(amounts.values()) or 1
    return [Row(name, dollars(amount), amount / total) for name, amount in amounts.items()]


def activity_rows(report: Report) -> list[Row]:
    steps = report.corpus.steps
    ranked = sorted(steps.counts.items(), key=lambda each: -each[1])
    return [Row(name.capitalize(), f"{number:,}", number / steps.total) for name, number in ranked if number]


def findings(bill: Bill) -> Iterator[str]:
    """What stands out across the parts."""
    if bill.cache_expiry > 0:
        yield f"Pauses that let the prompt cache expire cost {_with_share(bill.cache_expiry, bill)} of this."
    if len(bill.most_expensive) > 1:
        top = bill.most_expensive[0]
        day = f", on {top.started:%Y-%m-%d}" if top.started else ""
        yield f"The most expensive session cost {_with_share(top.dollars, bill)}{day}."


def caveats(report: Report) -> Iterator[str]:
    """What the figures leave out, and what stood in for sessions."""
    bill, corpus = report.bill, report.corpus
    if bill.unpriced_tokens:
        names = [name if name != UNKNOWN else "an unnamed model" for name in bill.unpriced_models]
        yield (
            f"No price is known for {listed(names, _NAMED)}, so {rounded(bill.unpriced_tokens)} tokens are not priced. "
            "You can give one in the setting `prices.per_million`."
        )
    unlogged = {"subagent": bill.unlogged_subagents, "call": bill.unlogged_calls}
    if any(unlogged.values()) and (bill.dollars or bill.tokens.total):
        which = listed([count(number, noun) for noun, number in unlogged.items() if number])
        yield f"Not counted: {which} with no logged usage."
    if bill.calls and corpus.source == "commits":
        yield corpus_line(report)
    commonest = sorted(corpus.skipped.items(), key=lambda each: -each[1])
    if missing := [f"{reason} ({number:,})" for reason, number in commonest if reason not in _NO_LOSS]:
        yield f"Skipped: {listed(missing, _NAMED)}."
    if not corpus.sessions_found:
        yield from corpus.problems[:_NAMED]
    if report.judge:
        yield f"The judge: {usage_line(report.judge)}"


def _period(bill: Bill) -> str:
    months = [month for month in bill.by_month if month != UNKNOWN]
    if not months:
        return ""
    first, last = (f"{calendar.month_abbr[int(each[-2:])]} {each[:-3]}" for each in (months[0], months[-1]))
    return f", in {first}" if first == last else f", {first} to {last}"


def _files(bill: Bill) -> str:
    files = [f"{path} (about {dollars(amount)})" for path, amount in bill.instructions.items()]
    return f"including {listed(files, 2)}" if files else ""


def _with_share(amount: float, bill: Bill) -> str:
    return f"{dollars(amount)} ({share(amount, bill.dollars)})"
