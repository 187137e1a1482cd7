"""A simulated saving in words, for the screen, `--details` and the page."""

from collections.abc import Iterator

from agent_hooks.evaluate.replay.saving import CHEAPER_PER_DEARER, MIN_PERCENT, MIN_SESSIONS, Saving
from agent_hooks.evaluate.report.wording import count, dollars, share
from agent_hooks.simulation import CAVEAT
from agent_hooks.trial import Table

_NEXT_TO_NOTHING_PERCENT = 1


def benefit(saving: Saving, bill: float) -> str:
    if not saving.sessions:
        return ""
    if saving.percent < _NEXT_TO_NOTHING_PERCENT:
        return "Compacting earlier would have saved next to nothing in these sessions."
    cautious = dollars(saving.cautious_dollars) if saving.cautious_dollars > 0 else "nothing"
    return (
        f"Compacting at {saving.tokens:,} tokens would have saved about {dollars(saving.dollars)} "
        f"({share(saving.dollars, bill)} of the bill) after paying for the summaries, or {cautious} on cautious "
        "assumptions."
    )


def evidence(saving: Saving) -> str:
    if not saving.sessions:
        return ""
    if not (saving.cheaper or saving.dearer):
        return f"None of {count(saving.sessions, 'session')} would have changed."
    return (
        f"Of {count(saving.sessions, 'session')}, {saving.cheaper:,} would have cost less and "
        f"{saving.dearer or 'none'} more. {CAVEAT}"
    )


def reason(saving: Saving) -> str:
    """Why it did not pass, or ""."""
    if saving.verdict == "insufficient":
        return (
            f"A verdict needs {MIN_SESSIONS} sessions with logged usage, and the logs hold {saving.sessions}."
        )
    return f"It fails because {saving.shortfall}." if saving.shortfall else ""


def facts(saving: Saving) -> Iterator[tuple[str, str]]:
    """Each label and its text."""
    if saving.sessions:
        low, high = saving.interval
        yield "Size", f"{saving.tokens:,} tokens, which causes {count(saving.compactions, 'compaction')}."
        yield (
            "Saves",
            f"{saving.percent:.1f}% of the main conversations' cost, or cautiously {saving.cautious_percent:.1f}% "
            f"(95% interval {low:.1f} to {high:.1f}), against the size at which your agent compacts today.",
        )
        yield "Sessions", evidence(saving)
        yield "Charged", saving.assumptions
    bar = (
        f"The bar is a cautious saving of {MIN_PERCENT}% with an interval above zero, and "
        f"{CHEAPER_PER_DEARER} cheaper sessions for each dearer one."
    )
    yield "Verdict", f"{bar} {reason(saving) or 'It is cleared.'}"


def by_size_table(saving: Saving | None) -> Table | None:
    if not saving or not any(each.compactions for each in saving.by_size.values()):
        return None
    return Table(
        title="Simulated saving by size",
        columns=("compact at, tokens", "saves, %", "cautious, %", "compactions"),
        rows=[
            (f"{size:,}", each.percent, each.cautious_percent, each.compactions)
            for size, each in saving.by_size.items()
        ],
        note="A higher size forgets less, so the trial takes the highest that gets nearly all of the saving. "
        "The saving above can differ from its row, since each session is scored at a size chosen without it.",
    )
