"""Each hook in a few plain sentences, for the screen and for the top of the page."""

from collections.abc import Iterator
from typing import NamedTuple

from agent_hooks.evaluate.replay.account import LEFT_OUT
from agent_hooks.evaluate.replay.report import HookReport, Report
from agent_hooks.evaluate.replay.scoring import MIN_CASES
from agent_hooks.evaluate.replay.worth import MIN_FINDS, Worth
from agent_hooks.evaluate.report import saving, wording
from agent_hooks.evaluate.report.wording import count, dollars, share
from replay_corpus.costs import DEFAULT_BYTES_PER_TOKEN

# A hook that could at best save less than this share of the bill is said to be worth next to nothing.
_NEXT_TO_NOTHING = 0.01
_ONLY_POINTING = "Only pointing at code was scored, not what else the text teaches"


class HookSummary(NamedTuple):
    """A field is "" if there is nothing to say."""

    name: str
    title: str
    verdict: str
    """As in the JSON, for the colour."""
    label: str
    state: str
    description: str
    benefit: str
    """What it is worth, or what it changes in the agent."""
    evidence: str
    reasons: str
    next_step: str


def by_money(report: Report) -> list[tuple[str, HookReport]]:
    """A text or a command that the user gave comes first, and optional hooks come last."""

    def place(hook: HookReport) -> tuple[bool, bool, float, bool]:
        return not hook.outside, hook.optional, -_net_share(hook, report), not hook.passed

    return sorted(report.hooks.items(), key=lambda each: place(each[1]))


def hook_summaries(report: Report) -> list[HookSummary]:
    shown = [(name, hook) for name, hook in by_money(report) if not hook.optional]
    return [
        _of_file(name, hook, report) if hook.file else _of_hook(name, hook, report) for name, hook in shown
    ]


def conclusion(report: Report) -> str:
    """The one thing to do about the bill, if several hooks were compared in one repository."""
    hooks = [(name, hook) for name, hook in by_money(report) if hook.on is not None and not hook.optional]
    if len(hooks) < 2 or not report.bill.dollars:
        return ""
    paying = [
        (name, hook)
        for name, hook in hooks
        if hook.opens_gate and _net_share(hook, report) >= _NEXT_TO_NOTHING
    ]
    for name, hook in paying:
        if hook.command:
            amount = dollars(_net_share(hook, report) * report.bill.dollars)
            gain = f"about {amount} by simulation" if hook.saving else f"up to {amount} after its cost"
            return f"{name} could save the most: {gain}. Start with `{hook.command}`."
    if any(hook.on for _, hook in paying):
        return "The hooks that could lower this bill are on. `agent-hooks impact` measures what they really save."
    if paying:
        return ""
    if any(hook.verdict == "insufficient" or hook.source == "commits" for _, hook in hooks):
        return "No hook is shown to lower this bill yet. Run `replay-eval` again when you have more sessions."
    return f"None of these hooks is shown to lower this bill by even {_NEXT_TO_NOTHING:.0%}."


def footnotes(report: Report) -> list[str]:
    notes = [
        f"{name} is optional, did not pass, and stays off."
        for name, hook in report.hooks.items()
        if hook.optional
    ]
    if not any(hook.worth for hook in report.hooks.values() if not hook.optional):
        return [*notes, wording.LIMITS]
    if not any(report.bill.bytes_per_token.values()):
        notes.append(f"A token is taken as {DEFAULT_BYTES_PER_TOKEN} bytes, since these logs cannot tell.")
    return [*notes, '"Up to" assumes that the agent takes every hint.']


def _net_share(hook: HookReport, report: Report) -> float:
    """The most that the hook could save, less its cost, as a share of the bill or else of the model calls."""
    if hook.saving and report.bill.dollars:
        return hook.saving.dollars / report.bill.dollars
    if not (worth := hook.worth):
        return 0
    if report.bill.dollars and worth.ceiling_dollars is not None and worth.cost_dollars is not None:
        return (worth.ceiling_dollars - worth.cost_dollars) / report.bill.dollars
    return (worth.ceiling - worth.cost) / report.corpus.steps.total


def _of_hook(name: str, hook: HookReport, report: Report) -> HookSummary:
    return HookSummary(
        name=name,
        title=name,
        verdict=hook.verdict,
        label=wording.verdict_label(hook),
        state={True: "on", False: "off", None: ""}[hook.on],
        description=hook.summary,
        benefit=" ".join(filter(None, [hook.effect, _money(hook, report)])),
        evidence=_evidence(hook),
        reasons=" ".join(filter(None, _reasons(hook, report))),
        next_step=hook.gate,
    )


def _of_file(name: str, hook: HookReport, report: Report) -> HookSummary:
    """A file of instructions gets no verdict here, since the trial sees only a small part of what it is for."""
    price, saving = "", ""
    if worth := hook.worth:
        cost = _amount(worth.cost, worth.cost_dollars, report, first=True)
        price = (
            f"It costs {_as_much(worth)}{cost}, sent with every call in {count(worth.sessions, 'session')}."
        )
        ceiling = _amount(worth.ceiling, worth.ceiling_dollars, report)
        saving = f"The files that it names could save up to {ceiling} of searching." if worth.ceiling else ""
    return _of_hook(name, hook, report)._replace(
        title=hook.file,
        verdict="",
        label="",
        description="",
        benefit=f"{price} {_ONLY_POINTING}, so this is no reason to delete good instructions.".lstrip(),
        reasons=" ".join(filter(None, [saving, *_faults(hook)])),
    )


def _money(hook: HookReport, report: Report) -> str:
    if hook.saving:
        return saving.benefit(hook.saving, report.bill.dollars)
    if not (worth := hook.worth):
        causes = [reason.removeprefix(LEFT_OUT) for reason in hook.skipped if reason.startswith(LEFT_OUT)]
        return f"What it could save in your sessions is not known, as {causes[0]}." if causes else ""
    is_early = report.corpus.steps.finds < MIN_FINDS
    if is_early and worth.cost >= 0 and not worth.ceiling:
        cost = _amount(worth.cost, worth.cost_dollars, report, first=True)
        return f"Costs {_as_much(worth)}{cost}. The logs hold too few searches to say what it could save."
    if worth.cost < 0:
        saved = _amount(-worth.cost, worth.cost_dollars and -worth.cost_dollars, report, first=True)
        more = _amount(worth.ceiling, worth.ceiling_dollars, report)
        text = f"Saves {_as_much(worth)}{saved} by replacing longer output"
        text += f", and could save up to {more} more." if worth.ceiling else "."
    else:
        cost = _amount(worth.cost, worth.cost_dollars, report, first=not worth.ceiling)
        ceiling = _amount(worth.ceiling, worth.ceiling_dollars, report, first=True)
        text = f"Could save {f'up to {ceiling}' if worth.ceiling else 'nothing'}, and costs {_as_much(worth)}{cost}."
    if is_early:
        return f"{text} The logs hold too few searches to judge that by."
    is_small = 0 <= _net_share(hook, report) < _NEXT_TO_NOTHING
    return f"{text} Even at best it gains next to nothing." if is_small else text


def _amount(steps: float, money: float | None, report: Report, *, first: bool = False) -> str:
    """In dollars if they are known, and else in model calls. The first of a sentence says what its share is of."""
    if money is not None:
        return f"{dollars(money)} ({share(money, report.bill.dollars)}{' of the bill' if first else ''})"
    number = f"{steps:,.0f}" if steps >= 10 else f"{round(steps, 1):g}"
    unit = f" model call{'' if number == '1' else 's'}" if first else ""
    return f"{number}{unit} ({share(steps, report.corpus.steps.total)})"


def _as_much(worth: Worth) -> str:
    return "as much as " if worth.cost_dollars is None else ""


def _evidence(hook: HookReport) -> str:
    if hook.saving:
        return saving.evidence(hook.saving)
    if not hook.cases:
        return ""
    cases = count(hook.cases, "case", "cases" if hook.source == "commits" else hook.cases_name)
    if bundled := hook.basis["bundled"]:
        cases = f"{bundled:,} bundled {hook.cases_name}"
        cases += f" and {own:,} of yours" if (own := hook.basis["user"]) else ""
    return f"Right for {hook.score:.0f}% of {cases}, against {hook.rival.score:.0f}% for {hook.rival.name}."


def _reasons(hook: HookReport, report: Report) -> Iterator[str]:
    """Why it did not pass, and what might change that."""
    yield from _faults(hook)
    if hook.saving:
        if (
            hook.verdict != "fail" or hook.saving.percent >= 100 * _NEXT_TO_NOTHING
        ):  # else the benefit says why
            yield saving.reason(hook.saving)
        return
    if hook.verdict == "insufficient":
        yield wording.too_few(hook)
    elif hook.verdict == "fail":
        yield f"It fails because {wording.shortfalls_of(hook)[0]}."
    yield from wording.setting_lines(hook)
    is_short = hook.cases < MIN_CASES or hook.source == "commits"
    if report.corpus.shallow and is_short and hook.source != "questions" and not hook.basis["bundled"]:
        yield "This clone is shallow, which leaves out cases: run `git fetch --unshallow`."
    if hook.advice and hook.verdict == "fail" and not _is_worthless(hook, report):
        yield hook.advice
    if hook.outside:
        yield f"{_ONLY_POINTING}."


def _is_worthless(hook: HookReport, report: Report) -> bool:
    """It loses money even at best, and the logs hold enough to say so."""
    return bool(hook.worth and hook.worth.fails) and _net_share(hook, report) < 0


def _faults(hook: HookReport) -> list[str]:
    return [f"{wording.fault_line(hook)} The first: {hook.faults[0]}"] if hook.faults else []
