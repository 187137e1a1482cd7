"""The result of `impact` in words, for the terminal and the page."""

from collections.abc import Iterator

from agent_hooks.base.terminal import one_line
from agent_hooks.evaluate.impact.before_and_since import Spending
from agent_hooks.evaluate.impact.comparison import MIN_SESSIONS, Comparison
from agent_hooks.evaluate.impact.summary import HookImpact, Impact
from agent_hooks.evaluate.report.wording import count
from agent_hooks.gate.verdicts import MEASURE_NAMES

NOTHING_RECORDED = (
    "No session has had a hook on in this repository yet. "
    "`agent-hooks setup` switches on those that pass, and `agent-hooks doctor` checks that your agents call them."
)
METHOD = (
    "Each percentage compares a typical session or turn with the hook on to one with it off. "
    "The true change is very likely within the range in brackets, however often you check."
)


def impact_lines(impact: Impact) -> Iterator[str]:
    if not impact.hooks:
        yield NOTHING_RECORDED
    for name, hook in impact.hooks.items():
        yield f"{one_line(name, 60)}: {sessions_line(hook)}"
        yield from (f"  {line}" for line in use_lines(hook))
        for key, result in hook.measures.items() if hook.randomized else ():
            yield f"  {MEASURE_NAMES[key].capitalize():<38} {result.verdict:<8} {change_text(result)}".rstrip()
        yield f"  {one_line(conclusion(name, hook))}"
        yield ""
    if any(result.interval for hook in impact.hooks.values() for result in hook.measures.values()):
        yield METHOD


def sessions_line(hook: HookImpact) -> str:
    if hook.compaction and not hook.randomized:
        return f"on in {count(hook.compaction.since.sessions, 'session')}"
    line = f"on in {count(hook.sessions_on, 'session')}"
    if hook.randomized:
        line += f", off in {hook.sessions_off:,}"
    return line + (f" ({hook.sessions_without_log:,} with no log found)" if hook.sessions_without_log else "")


def use_lines(hook: HookImpact) -> list[str]:
    if periods := hook.compaction:
        return [
            f"Before {periods.first_on:%Y-%m-%d}: {_spending_text(periods.before)}",
            f"Since, with it on: {_spending_text(periods.since)}",
            "Your tasks and models differ between the two, so this does not show what the hook caused.",
        ]
    use, lines = hook.use, []
    if use.texts:
        followed = (
            f" After {use.texts_followed:,} of those, the agent opened a file that only this text had named."
        )
        lines.append(f"Sent its text {count(use.texts, 'time')}.{followed if use.texts_naming_files else ''}")
    if use.calls:
        lines.append(
            f"The agent called it {count(use.calls, 'time')}. "
            f"After {use.calls_repeated:,} of those, it still searched for the same thing."
        )
    if use.turns_saved:
        lines.append(f"Saved {count(use.turns_saved, 'turn')} that a failed model call would have ended.")
    return lines or ["Not used yet."]


def change_text(result: Comparison) -> str:
    if result.change is None or result.interval is None:
        return ""
    return f"{result.change:+.0f}% ({result.interval[0]:+.0f}% to {result.interval[1]:+.0f}%)"


def conclusion(name: str, hook: HookImpact) -> str:
    main = hook.measures["tokens" if hook.compaction else "exploring_steps"]
    if hook.compaction and not any(each.verdict == "worse" for each in hook.measures.values()):
        return (
            _compaction_conclusion(name, main)
            if hook.randomized
            else (
                f"In pi, opencode or a Python loop, a holdout can show that: `agent-hooks enable {name} --holdout 50`."
            )
        )
    if not hook.randomized:
        return (
            "To learn whether it helps, leave it off in a random half of your sessions: "
            f"`agent-hooks enable {name} --holdout 50`."
        )
    if worse := [MEASURE_NAMES[key] for key, result in hook.measures.items() if result.verdict == "worse"]:
        return f"It does harm: with it on, sessions took more {' and more '.join(worse)}."
    if main.verdict == "better":
        return (
            "It helps: the agent searches and reads less before it edits. "
            f"To have it in every new session: `agent-hooks enable {name} --holdout 0`."
        )
    if main.more_sessions:
        more = float(f"{main.more_sessions:.2g}")
        return (
            f"Too early to tell. If it changes exploring steps by {main.to_see}%, "
            f"about {more:,.0f} more sessions will show that."
        )
    if main.interval:
        return "It makes no difference to exploring steps that is large enough to matter."
    return f"Too early to tell. It takes {MIN_SESSIONS} sessions that edit files with it on, and as many with it off."


def _spending_text(spending: Spending) -> str:
    if not spending.sessions:
        return "no sessions."
    cost = "" if spending.dollars_a_step is None else f", and a step cost ${spending.dollars_a_step:.3f}"
    return f"{count(spending.compactions, 'compaction')} in {count(spending.sessions, 'session')}{cost}."


def _compaction_conclusion(name: str, tokens: Comparison) -> str:
    if tokens.verdict == "better":
        return f"It helps: sessions take fewer tokens. To have it always: `agent-hooks enable {name} --holdout 0`."
    return "The holdout shows no clear change in tokens yet."
