"""Numbers as text, and the detailed sentences that `--details` and the page share."""

from collections.abc import Iterator, Sequence

from agent_hooks.evaluate.replay.account import CALLS
from agent_hooks.evaluate.replay.bill import Bill
from agent_hooks.evaluate.replay.report import CorpusReport, HookReport, Report
from agent_hooks.evaluate.replay.scoring import MIN_CASES, Score, shortfalls
from agent_hooks.evaluate.replay.steps import Steps
from agent_hooks.evaluate.replay.worth import MAX_BREAK_EVEN, MIN_FINDS, Worth
from agent_hooks.judges import CONFIDENCE_SOURCES, JudgeUsage
from agent_hooks.trial import Bar
from replay_corpus.costs import DEFAULT_BYTES_PER_TOKEN

TERMS = "A fix is a case that the baseline missed and the hook got. A break is the reverse."
ACCOUNT_TERMS = (
    "A step is one model call. The ceiling is the steps that a hook could have saved if the agent had taken every "
    "hint: an upper bound, not a saving. The cost is the price of sending its text with each later call. The "
    "break-even is the share of the ceiling that must really be saved for the hook to pay."
)
LIMITS = "A score is not proof that an agent works better."


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def cell(value: str | int | float) -> str:
    if isinstance(value, float):
        return f"{value:.1f}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def dollars(amount: float) -> str:
    if 0 < abs(amount) < 0.005:
        return "<$0.01"
    return f"{'-' if amount < 0 else ''}${abs(amount):,.{0 if abs(amount) >= 9.995 else 2}f}"


def share(part: float, whole: float) -> str:
    percent = 100 * part / whole if whole else 0
    return "<0.1%" if 0 < percent < 0.05 else f"{percent:.{1 if 0 < percent < 9.95 else 0}f}%"


def rounded(number: int) -> str:
    for size, name in ((10**9, "billion"), (10**6, "million")):
        if number >= size:
            return f"{number / size:,.1f} {name}"
    return f"{number:,}"


def listed(items: Sequence[str], limit: int | None = None) -> str:
    """Such as "a, b and c", or past the limit "a, b and 3 more"."""
    if limit is not None and len(items) > limit:
        items = [*items[:limit], f"{len(items) - limit} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def across(report: Report) -> str:
    return (
        f" in {count(len(report.repositories), 'repository', 'repositories')}" if report.repositories else ""
    )


def verdict_label(hook: HookReport) -> str:
    label = (
        f"too few {'sessions' if hook.saving else 'cases'}"
        if hook.verdict == "insufficient"
        else hook.verdict
    )
    return label + (" (preview)" if hook.source == "commits" else "")


def corpus_line(report: Report) -> str:
    corpus = report.corpus
    if any(hook.source == "questions" for hook in report.hooks.values()):
        return "Labelled questions were scored, and no sessions were read."
    if corpus.source == "commits":
        found = (
            f"{count(corpus.sessions_found, 'session')} gave too few cases" if corpus.sessions_found else ""
        )
        return (
            f"Preview: {found or 'no sessions were read'}, so the last {count(corpus.sessions, 'commit')} stand in "
            "for them, without prompts. A preview does not count toward enabling a hook."
        )
    return f"Read {count(corpus.sessions, 'session')} with {count(corpus.tool_calls, 'tool call')}{across(report)}."


def tokens_line(bill: Bill) -> str:
    tokens = bill.tokens
    hour = (
        f" ({share(tokens.cache_write_1h, tokens.cache_write)} for an hour)" if tokens.cache_write_1h else ""
    )
    return (
        f"{rounded(tokens.input)} uncached input, {rounded(tokens.cache_write)} written to the cache{hour}, "
        f"{rounded(tokens.cache_read)} read from it, {rounded(tokens.output)} output."
    )


def token_size_line(bill: Bill) -> str:
    measured = [f"{model} {ratio:.1f}" for model, ratio in bill.bytes_per_token.items() if ratio]
    others = [model for model, ratio in bill.bytes_per_token.items() if not ratio]
    parts = [f"Bytes a token, measured from the logs: {', '.join(measured)}."] if measured else []
    if others:
        which = f" for {listed(others)}" if measured else ""
        parts.append(f"The logs cannot tell{which}, so a token is taken as {DEFAULT_BYTES_PER_TOKEN} bytes.")
    return " ".join(parts)


def search_line(corpus: CorpusReport) -> str:
    searches = corpus.searches
    return (
        f"Of the agent's {count(searches.total, 'search', 'searches')}, {searches.capped:,} hit an output cap, "
        f"{searches.capped_empty:,} of those showed no match, and {searches.garbled:,} held garbled characters."
    )


def usage_line(usage: JudgeUsage) -> str:
    latency = f", {1000 * usage.seconds / usage.calls:.0f} ms a call" if usage.calls else ""
    sources = " and ".join(
        words for source, words in CONFIDENCE_SOURCES.items() if source in usage.confidence_from
    )
    return (
        f"{count(usage.calls, 'call')}, {count(usage.input_tokens, 'input token')}, ${usage.cost:.4f}{latency}; "
        f"{usage.cached:,} answered from the cache or a recording, {usage.failures:,} failed."
        + (f" Scores are from {sources}." if sources else "")
    )


def bar_line(bar: Bar) -> str:
    least = f"{bar.gain:+g} points" if bar.gain else f"at least {count(bar.fixes, 'fix', 'fixes')}"
    return f"{least} and {bar.fixes_per_break:g} fixes for each break"


def basis_line(hook: HookReport) -> str:
    if hook.basis["bundled"]:
        return f"{count(hook.cases, 'case')}: {hook.basis['user']:,} yours, {hook.basis['bundled']:,} bundled"
    if hook.source == "questions" or not hook.cases:
        return count(hook.cases, "case")
    return f"{count(hook.cases, 'case')} from {count(hook.groups, hook.source.removesuffix('s'))}"


def right_line(name: str, hook: HookReport) -> str:
    return f"{hook.baseline_name} {hook.baseline:.1f}%, {name} {hook.score:.1f}%"


def controls_line(hook: HookReport) -> str:
    ranked = sorted(hook.controls.items(), key=lambda each: -each[1])
    return ", ".join(f"{name} {score:.1f}%" for name, score in ranked)


def account_lines(worth: Worth, steps: Steps) -> list[str]:
    """The ceiling and the cost with their intervals, and their limits."""
    ends = ["no limit" if end is None else f"{end:.0f}%" for end in worth.interval]
    lines = [
        f"Over {count(worth.sessions, 'session')} with {count(worth.steps, 'step')}; 95% intervals in brackets.",
        f"Ceiling {worth.ceiling:,.1f} steps ({_between(worth.ceiling_interval)}), an upper bound. "
        f"Cost {worth.cost:,.1f} steps ({_between(worth.cost_interval)}). "
        + ("" if worth.break_even is None else f"Break-even {worth.break_even:.0f}% ({' to '.join(ends)})."),
    ]
    if worth.ceiling_dollars is not None and worth.cost_dollars is not None:
        lines.append(
            f"In money, the ceiling is {dollars(worth.ceiling_dollars)} and the cost {dollars(worth.cost_dollars)}."
        )
    if worth.cost < 0:
        lines.append("A negative cost is a saving: the hook replaces more text than it adds.")
    if (calls := worth.parts.get(CALLS)) and (missed := calls.chances - calls.hits):
        lines.append(
            f"Calls that did not help are charged for their text. If each of those {missed:,} also took a step of "
            f"its own, the cost would be {worth.cost + missed:,.1f}."
        )
    if worth.estimated:
        lines.append("Where usage was not logged, it is estimated from the text.")
    if not worth.pays and steps.finds < MIN_FINDS:
        lines.append(
            f"The cost counts toward a verdict from {MIN_FINDS} finds, and the logs hold {steps.finds}."
        )
    return lines


def gain_line(result: Score) -> str:
    low, high = result.interval
    interval = (
        f"95% interval {low:+.1f} to {high:+.1f}" if result.groups > 1 else "one session gives no interval"
    )
    return (
        f"{result.gain:+.1f} points ({interval}), "
        f"{count(result.fixes, 'fix', 'fixes')} and {count(result.breaks, 'break')}"
    )


def verdict_line(hook: HookReport) -> str:
    """Why the verdict is what it is."""
    if hook.verdict == "insufficient":
        return too_few(hook)
    scope = "This judges only pointing at code. " if hook.outside else ""
    return f"{scope}The bar is {bar_line(hook.bar)}: {'; '.join(shortfalls_of(hook)) or 'it is cleared'}."


def lead_lines(hook: HookReport) -> list[str]:
    return [
        f"{lead.name} is {lead.points:.1f} points ahead (95% interval {_between(lead.interval)})."
        for lead in hook.controls_ahead
    ]


def setting_lines(hook: HookReport) -> Iterator[str]:
    """How to use the best control that beat the hook, if a setting does that."""
    if lead := next((each for each in hook.controls_ahead if each.setting), None):
        yield f"To use {lead.name}, set {lead.setting} and run `replay-eval` again."


def apart_line(reason: str, result: Score) -> str:
    return f"{reason}: {count(result.cases, 'case')}, {result.baseline:.1f}% to {result.score:.1f}%"


def fault_line(hook: HookReport) -> str:
    return f"The trial had {count(len(hook.faults), 'error')}."


def too_few(hook: HookReport) -> str:
    return f"A verdict needs {MIN_CASES} cases, and there {'is' if hook.cases == 1 else 'are'} {hook.cases}."


def shortfalls_of(hook: HookReport) -> list[str]:
    """Each rule of the gate that the hook misses, as a clause."""
    missed = []
    if (worth := hook.worth) and worth.fails:
        limit = "" if worth.cost > worth.ceiling else f"{MAX_BREAK_EVEN}% of what "
        missed.append(f"it costs more than {limit}it could save")
    if hook.controls_ahead:
        missed.append(f"{hook.controls_ahead[0].name} does clearly better")
    return missed + (shortfalls(hook, hook.bar, hook.baseline_name) if hook.cases >= MIN_CASES else [])


def _between(interval: tuple[float, float]) -> str:
    return " to ".join(f"{end:,.1f}" for end in interval)
