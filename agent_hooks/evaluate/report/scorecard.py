"""The report on one screen of a terminal: the user's sessions, then each hook's verdict, worth and next step."""

import textwrap
from collections.abc import Iterator

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from agent_hooks.evaluate.replay.report import HookReport, Report
from agent_hooks.evaluate.report import views, wording
from agent_hooks.evaluate.report.details import STYLES, WIDTH, print_details, print_table, safe


def print_scorecard(report: Report, *, details: bool = False) -> None:
    console = Console(highlight=False, markup=False, emoji=False)
    console.width = min(console.width, WIDTH) if console.is_terminal else WIDTH
    with console.capture() as captured:
        _print_summary(console, report, details)
        if details:
            print_details(console, report)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))  # rich pads every row


def _print_summary(console: Console, report: Report, details: bool) -> None:
    for line in wording.opening_lines(report):
        console.print(safe(line))
    shown = {name: hook for name, hook in report.hooks.items() if not hook.optional}
    for name, hook in shown.items():
        verdict = (wording.verdict_label(hook).upper(), STYLES[hook.verdict])
        console.print()
        heading = Text.assemble((name, "bold"), "  ", verdict, "  ")
        summary = textwrap.shorten(
            safe(hook.summary), max(console.width - len(heading), 9), placeholder="..."
        )
        console.print(heading.append(summary, "dim"))
        for line in _hook_lines(hook, report):
            console.print(Padding.indent(Text(safe(line)), 2))
    if report.repositories:
        print_table(console, views.repository_table(report))
    console.print()
    for name, hook in report.hooks.items():
        if hook.optional:
            console.print(f"{name} is optional, did not pass, and stays off.", style="dim")
    more = "" if details else " More: `replay-eval --details`."
    has_worth = any(hook.worth for hook in shown.values())
    console.print(f"{wording.UPPER_BOUND if has_worth else wording.LIMITS}{more}", style="dim")


def _hook_lines(hook: HookReport, report: Report) -> Iterator[str]:
    if hook.cases:
        yield wording.score_line(hook)
    if hook.worth:
        yield wording.worth_line(hook.worth, report.corpus.steps)
    if hook.faults:
        yield f"{wording.fault_line(hook)} The first: {hook.faults[0]}"
    if ending := " ".join(filter(None, [*wording.reasons(hook, report.corpus), hook.gate])):
        yield ending
