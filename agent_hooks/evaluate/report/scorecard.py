"""The report on one screen of a terminal: the bill, then what each hook is worth and what to run next."""

import textwrap

from rich.console import Console
from rich.padding import Padding
from rich.table import Table as Grid
from rich.text import Text

from agent_hooks.evaluate.replay.report import Report
from agent_hooks.evaluate.report import bill_summary, views, wording
from agent_hooks.evaluate.report.details import STYLES, WIDTH, print_details, print_table, safe
from agent_hooks.evaluate.report.hook_summary import HookSummary, footnotes, hook_summaries

_PARTS_SHOWN = 4


def print_scorecard(report: Report, *, details: bool = False) -> None:
    console = Console(highlight=False, markup=False, emoji=False)
    console.width = min(console.width, WIDTH) if console.is_terminal else WIDTH
    with console.capture() as captured:
        _print_bill(console, report)
        for summary in hook_summaries(report):
            _print_hook(console, summary)
        if report.repositories:
            print_table(console, views.repository_table(report))
        console.print()
        more = "" if details else " More: `replay-eval --details`."
        console.print("\n".join(map(safe, footnotes(report))) + more, style="dim")
        if details:
            print_details(console, report)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))  # rich pads every row


def _print_bill(console: Console, report: Report) -> None:
    console.print(safe(bill_summary.headline(report)), style="bold" if report.bill.calls else "")
    if scope := bill_summary.scope_line(report):
        console.print(scope)
    if report.bill.dollars:
        grid = Grid.grid(padding=(0, 2))
        for justify in ("right", "right", "left"):
            grid.add_column(justify=justify, no_wrap=justify == "right")
        for row in bill_summary.part_rows(report.bill, _PARTS_SHOWN):
            grid.add_row(Text(row.amount, "bold"), wording.share(row.fraction, 1), row.label)
            if row.note:
                grid.add_row("", "", Padding.indent(Text(safe(row.note), "dim"), 2))
        console.print(Padding(grid, (1, 0, 1, 2), expand=False))
    for line in bill_summary.findings(report.bill):
        console.print(line)
    for line in bill_summary.caveats(report):
        console.print(safe(line), style="dim" if report.bill.calls else "")


def _print_hook(console: Console, hook: HookSummary) -> None:
    words = [
        (safe(hook.title), "bold"),
        (hook.label.upper(), STYLES.get(hook.verdict, "")),
        (hook.state, "bold"),
    ]
    heading = Text("  ").join(Text(*each) for each in words if each[0]).append("  ")
    room = max(console.width - len(heading), 9)
    console.print()
    console.print(heading.append(textwrap.shorten(safe(hook.description), room, placeholder="..."), "dim"))
    for line in filter(None, (hook.benefit, hook.evidence, f"{hook.reasons} {hook.next_step}".strip())):
        text = Text(safe(line))
        text.highlight_regex("`[^`]+`", "bold cyan")
        console.print(Padding.indent(text, 2))
