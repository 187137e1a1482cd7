"""The report in a terminal: the bill, then what each hook is worth and what to run next."""

import re
import textwrap

from rich.console import Console
from rich.padding import Padding
from rich.table import Table as Grid
from rich.text import Text

from agent_hooks.evaluate.replay.report import Report
from agent_hooks.evaluate.report import bill_summary, views, wording
from agent_hooks.evaluate.report.details import STYLES, WIDTH, print_details, print_table, safe
from agent_hooks.evaluate.report.hook_summary import HookSummary, conclusion, footnotes, hook_summaries

_PARTS_SHOWN = 4
_COMMAND = re.compile("`[^`]+`")


def print_scorecard(report: Report, *, details: bool = False, advise: bool = False) -> None:
    """`advise` ends the screen with the one thing to do, for a command that does not go on to do it."""
    console = Console(highlight=False, markup=False, emoji=False)
    console.width = min(console.width, WIDTH) if console.is_terminal else WIDTH
    with console.capture() as captured:
        _print_bill(console, report)
        for summary in hook_summaries(report):
            _print_hook(console, summary)
        if report.repositories:
            print_table(console, views.repository_table(report))
        console.print()
        more = [] if details else ["`replay-eval --details` shows more."]
        _print_wrapped(console, " ".join([*footnotes(report), *more]), style="dim")
        if details:
            print_details(console, report)
        if advise and (advice := conclusion(report)):
            console.print()
            _print_wrapped(console, advice, style="bold")
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))  # rich pads every row


def _print_bill(console: Console, report: Report) -> None:
    console.print(safe(bill_summary.headline(report)), style="bold" if report.bill.calls else "")
    if scope := bill_summary.scope_line(report):
        console.print(scope)
    if report.bill.dollars:
        console.print()
        console.print(bill_summary.HOW_SPLIT)
        grid = Grid.grid(padding=(0, 2))
        for justify in ("right", "right", "left"):
            grid.add_column(justify=justify, no_wrap=justify == "right")
        for row in bill_summary.part_rows(report.bill, _PARTS_SHOWN):
            grid.add_row(Text(row.amount, "bold"), wording.share(row.fraction, 1), row.label)
            if row.note:
                grid.add_row("", "", Padding.indent(Text(safe(row.note), "dim"), 2))
        console.print(Padding(grid, (0, 0, 1, 2), expand=False))
    for line in bill_summary.findings(report.bill):
        console.print(line)
    for line in bill_summary.caveats(report):
        _print_wrapped(console, line, style="dim" if report.bill.calls else "")


def _print_hook(console: Console, hook: HookSummary) -> None:
    words = [
        (safe(hook.title), "bold"),
        (hook.label.upper(), STYLES.get(hook.verdict, "")),
        (hook.state, "bold"),
    ]
    console.print()
    console.print(Text("  ").join(Text(*each) for each in words if each[0]))
    _print_wrapped(console, hook.description, indent=2, style="dim")
    for line in (hook.benefit, hook.evidence, f"{hook.reasons} {hook.next_step}"):
        _print_wrapped(console, line, indent=2)


def _print_wrapped(console: Console, sentences: str, *, indent: int = 0, style: str = "") -> None:
    """A command in backticks stays on one line, so that it can be copied."""
    joined = _COMMAND.sub(lambda command: command[0].replace(" ", "\0"), safe(sentences))
    for line in textwrap.wrap(
        joined, max(console.width - indent, 1), break_long_words=False, break_on_hyphens=False
    ):
        text = Text(" " * indent + line.replace("\0", " "), style)
        text.highlight_regex(_COMMAND, "bold cyan")
        console.print(text, soft_wrap=True)
