"""The sentences that the scorecard and the page share."""

from agent_hooks._judge import Usage
from agent_hooks._replay.report import CorpusReport, HookReport, Report
from agent_hooks._replay.scoring import MIN_CASES, Score, shortfalls
from agent_hooks.plugin import Bar

TERMS = "A fix is a case that the baseline missed and the hook got. A break is the reverse."
LIMITS = (
    "These scores say what a hook would have offered in past sessions. "
    "Coverage is not proof that an agent works faster or better."
)


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def cell(value: str | int | float) -> str:
    if isinstance(value, float):
        return f"{value:.1f}"
    return f"{value:,}" if isinstance(value, int) else str(value)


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
            "for them, without prompts. A preview opens no gate."
        )
    where = (
        f" in {count(len(report.repositories), 'repository', 'repositories')}" if report.repositories else ""
    )
    return f"Read {count(corpus.sessions, 'session')} with {count(corpus.tool_calls, 'tool call')}{where}."


def search_line(corpus: CorpusReport) -> str:
    searches = corpus.searches
    return (
        f"Of the agent's {count(searches.total, 'search', 'searches')}, {searches.capped:,} hit an output cap, "
        f"{searches.capped_empty:,} of those showed no match, and {searches.garbled:,} held garbled characters."
    )


def usage_line(usage: Usage) -> str:
    latency = f", {1000 * usage.seconds / usage.calls:.0f} ms a call" if usage.calls else ""
    return (
        f"{count(usage.calls, 'call')}, {count(usage.input_tokens, 'input token')}, ${usage.cost:.4f}{latency}; "
        f"{usage.cached:,} answered from the cache or a recording, {usage.failures:,} failed."
    )


def bar_line(bar: Bar) -> str:
    least = f"{bar.gain:+g} points" if bar.gain else f"at least {count(bar.fixes, 'fix', 'fixes')}"
    return f"{least} and {bar.fixes_per_break:g} fixes a break"


def basis_line(hook: HookReport) -> str:
    if hook.basis["bundled"]:
        return f"{count(hook.cases, 'case')}: {hook.basis['user']:,} yours, {hook.basis['bundled']:,} bundled"
    if hook.source == "questions" or not hook.cases:
        return count(hook.cases, "case")
    return f"{count(hook.cases, 'case')} from {count(hook.groups, hook.source.removesuffix('s'))}"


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
        return (
            f"A verdict needs {MIN_CASES} cases, and there {'is' if hook.cases == 1 else 'are'} {hook.cases}."
        )
    missed = shortfalls(hook, hook.bar)
    return f"The bar is {bar_line(hook.bar)}: {', and '.join(missed) if missed else 'it is cleared'}."


def apart_line(reason: str, result: Score) -> str:
    return f"{reason}: {count(result.cases, 'case')}, {result.baseline:.1f}% to {result.score:.1f}%"


def fault_line(hook: HookReport) -> str:
    return f"The trial raised {count(len(hook.faults), 'error')}, and each cost the part that it names."
