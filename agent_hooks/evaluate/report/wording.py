"""The sentences that the scorecard and the page share."""

from collections.abc import Iterator

from agent_hooks.evaluate.replay.account import CALLS, LEFT_OUT
from agent_hooks.evaluate.replay.report import CorpusReport, HookReport, Report
from agent_hooks.evaluate.replay.scoring import MIN_CASES, Score, shortfalls
from agent_hooks.evaluate.replay.steps import Steps
from agent_hooks.evaluate.replay.worth import MIN_FINDS, Worth
from agent_hooks.judges import JudgeUsage
from agent_hooks.trial import Bar

TERMS = "A fix is a case that the baseline missed and the hook got. A break is the reverse."
ACCOUNT_TERMS = (
    "The ceiling is the steps that a hook could have saved if the agent had taken every hint: an upper bound, and "
    "not a saving. The cost is that of carrying its text through each session, in average steps. The break-even is "
    "cost over ceiling."
)
LIMITS = "A score is not proof that an agent works better."
UPPER_BOUND = '"At most" is an upper bound, not a saving.'
_REASONS_SHOWN = 3


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def cell(value: str | int | float) -> str:
    if isinstance(value, float):
        return f"{value:.1f}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def verdict_label(hook: HookReport) -> str:
    return hook.verdict + (" (preview)" if hook.source == "commits" else "")


def opening_lines(report: Report) -> Iterator[str]:
    """What the user's own sessions spent, and what stood in for them or was left out."""
    corpus, steps = report.corpus, report.corpus.steps
    if steps.total:
        spent = f" and {_rounded(steps.tokens.total)} tokens" if steps.tokens.total else ""
        spent += f", about ${steps.dollars:,.2f}" if steps.dollars else ""
        yield (
            f"Your {count(corpus.sessions_found, 'session')}{_across(report)} took "
            f"{count(steps.total, 'step')} (model calls){spent}."
        )
        share = f"{steps.exploring / steps.total:.0%} of the steps went on finding and reading code."
        estimated = f" Costs are estimated for {count(steps.estimated, 'step')} with no logged usage."
        yield share + (estimated if steps.estimated else "")
    if not steps.total or corpus.source == "commits":
        yield corpus_line(report)
    if corpus.skipped:
        commonest = sorted(corpus.skipped.items(), key=lambda each: -each[1])[:_REASONS_SHOWN]
        more = ", and more" if len(corpus.skipped) > _REASONS_SHOWN else ""
        yield f"Skipped: {', '.join(f'{reason} ({number:,})' for reason, number in commonest)}{more}."
    if not corpus.sessions_found:
        yield from corpus.problems[:_REASONS_SHOWN]
    if report.judge:
        yield f"The judge: {usage_line(report.judge)}"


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
    return f"Read {count(corpus.sessions, 'session')} with {count(corpus.tool_calls, 'tool call')}{_across(report)}."


def tokens_line(steps: Steps) -> str:
    tokens = steps.tokens
    return (
        f"{_rounded(tokens.input)} uncached input, {_rounded(tokens.cache_write)} written to the cache, "
        f"{_rounded(tokens.cache_read)} read from it, {_rounded(tokens.output)} output."
    )


def search_line(corpus: CorpusReport) -> str:
    searches = corpus.searches
    return (
        f"Of the agent's {count(searches.total, 'search', 'searches')}, {searches.capped:,} hit an output cap, "
        f"{searches.capped_empty:,} of those showed no match, and {searches.garbled:,} held garbled characters."
    )


def usage_line(usage: JudgeUsage) -> str:
    latency = f", {1000 * usage.seconds / usage.calls:.0f} ms a call" if usage.calls else ""
    return (
        f"{count(usage.calls, 'call')}, {count(usage.input_tokens, 'input token')}, ${usage.cost:.4f}{latency}; "
        f"{usage.cached:,} answered from the cache or a recording, {usage.failures:,} failed."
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


def score_line(hook: HookReport) -> str:
    best = hook.best_control
    baseline = f"baseline {hook.baseline:.0f}% ({hook.baseline_name});"
    others = "baseline and" if best.name == hook.baseline_name else baseline
    return (
        f"{hook.score:.0f}% of {count(hook.cases, 'case')} right; "
        f"{others} best control {best.score:.0f}% ({best.name})."
    )


def controls_line(hook: HookReport) -> str:
    ranked = sorted(hook.controls.items(), key=lambda each: -each[1])
    return ", ".join(f"{name} {score:.1f}%" for name, score in ranked)


def worth_line(worth: Worth, steps: Steps) -> str:
    saving = f"Could save at most {_steps(worth.ceiling)} steps" if worth.ceiling else "Could save no step"
    if worth.cost < 0:
        return f"{saving}, and replaces more text than it adds."
    if not worth.pays and steps.finds < MIN_FINDS:
        return f"{saving} and costs {_steps(worth.cost)}; too few searches yet to judge by."
    if not worth.pays:
        return f"{saving} and costs {_steps(worth.cost)}, so it cannot pay for itself."
    condition = f": pays if {worth.break_even:.0f}% of that is saved" if worth.break_even else ""
    return f"{saving} and costs {_steps(worth.cost)}{condition}."


def account_lines(worth: Worth, steps: Steps) -> list[str]:
    """The account with its intervals, and all that qualifies it."""
    ends = ["no limit" if end is None else f"{end:.0f}%" for end in worth.interval]
    lines = [
        f"Over {count(worth.sessions, 'session')} with {count(worth.steps, 'step')}; 95% intervals in brackets.",
        f"Ceiling {worth.ceiling:,.1f} steps ({_between(worth.ceiling_interval)}), an upper bound. "
        f"Cost {worth.cost:,.1f} steps ({_between(worth.cost_interval)}). "
        + ("" if worth.break_even is None else f"Break-even {worth.break_even:.0f}% ({' to '.join(ends)})."),
    ]
    if steps.dollars:
        each = steps.dollars / steps.total
        lines.append(f"In money: at most ${worth.ceiling * each:,.2f} saved, for ${worth.cost * each:,.2f}.")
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
        return _too_few(hook)
    return f"The bar is {bar_line(hook.bar)}: {'; '.join(_shortfalls(hook)) or 'it is cleared'}."


def reasons(hook: HookReport, corpus: CorpusReport) -> Iterator[str]:
    """What a reader must know about a verdict: why it is no pass, what it rests on, and what might change it."""
    if hook.verdict == "insufficient":
        yield _too_few(hook)
    elif hook.verdict == "fail":
        yield f"It fails: {'; '.join(_shortfalls(hook))}."
    if hook.basis["bundled"]:
        yield f"This rests on {hook.basis['bundled']:,} bundled cases and {hook.basis['user']:,} of your own."
    elif (
        corpus.shallow and hook.source != "questions" and (hook.cases < MIN_CASES or hook.source == "commits")
    ):
        yield "This clone is shallow, which costs cases: run `git fetch --unshallow`."
    causes = [reason.removeprefix(LEFT_OUT) for reason in hook.skipped if reason.startswith(LEFT_OUT)]
    if causes and not hook.worth:
        yield f"What it could save in your sessions is not known, as {causes[0]}."
    if hook.advice:
        yield hook.advice


def apart_line(reason: str, result: Score) -> str:
    return f"{reason}: {count(result.cases, 'case')}, {result.baseline:.1f}% to {result.score:.1f}%"


def fault_line(hook: HookReport) -> str:
    return f"The trial had {count(len(hook.faults), 'error')}."


def _too_few(hook: HookReport) -> str:
    return f"A verdict needs {MIN_CASES} cases, and there {'is' if hook.cases == 1 else 'are'} {hook.cases}."


def _shortfalls(hook: HookReport) -> list[str]:
    missed = shortfalls(hook, hook.bar) if hook.cases >= MIN_CASES else []
    missed += [f"{lead.name} does better" for lead in hook.controls_ahead]
    return missed + (
        ["it costs more than half of what it could save"] if hook.worth and hook.worth.fails else []
    )


def _across(report: Report) -> str:
    return (
        f" in {count(len(report.repositories), 'repository', 'repositories')}" if report.repositories else ""
    )


def _rounded(number: int) -> str:
    for size, name in ((10**9, "billion"), (10**6, "million")):
        if number >= size:
            return f"{number / size:,.1f} {name}"
    return f"{number:,}"


def _steps(number: float) -> str:
    return f"{number:,.0f}" if number >= 10 else f"{number:.1f}"


def _between(interval: tuple[float, float]) -> str:
    return " to ".join(f"{end:,.1f}" for end in interval)
