"""The report as a person reads it in a terminal."""

import textwrap
from collections.abc import Iterable, Mapping

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table as Grid
from rich.text import Text

from agent_hooks._base.secrets import mask_secrets
from agent_hooks._base.terminal import one_line
from agent_hooks._replay.report import HookReport, Report
from agent_hooks._report import wording
from agent_hooks._report.views import curve_csv, repository_table, summary_table
from agent_hooks.plugin import Table

_STYLES = {"pass": "bold green", "fail": "bold red", "insufficient": "bold yellow"}
_PROBLEMS_SHOWN = 5
_WIDTH = 110
# A curve over more columns than this does not fit a terminal as a table.
_MAX_CURVE_COLUMNS = 9


def print_scorecard(report: Report) -> None:
    console = Console(highlight=False, markup=False, emoji=False)
    console.width = min(console.width, _WIDTH) if console.is_terminal else _WIDTH
    with console.capture() as captured:
        _print_report(console, report)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))  # rich pads every row


def _print_report(console: Console, report: Report) -> None:
    console.print(Text(one_line(f"replay-eval {report.repository}"), "bold"))
    console.print(wording.corpus_line(report))
    console.print(_facts(_corpus_facts(report)), end="")
    for name, hook in report.hooks.items():
        _print_hook(console, name, hook)
    if report.repositories:
        _print_table(console, repository_table(report))
    if len(report.hooks) > 1:
        _print_table(console, summary_table(report))
    console.print()
    console.print(f"{wording.TERMS} {wording.LIMITS}", style="dim")
    passed = {name: hook.gate for name, hook in report.hooks.items() if hook.passed and hook.gate}
    if passed and len(report.hooks) > 1:  # by now their sections have scrolled away
        console.print()
        for name, step in passed.items():
            console.print(Text.assemble((name, "bold"), " passed. ", one_line(step)))


def _corpus_facts(report: Report) -> Iterable[tuple[str, str]]:
    corpus = report.corpus
    yield from _listed("Skipped", _counted(corpus.skipped))
    problems = corpus.problems[:_PROBLEMS_SHOWN]
    if len(corpus.problems) > _PROBLEMS_SHOWN:
        problems.append("`agent-hooks sessions` shows more.")
    yield from _listed("Why", problems)
    if corpus.searches.total:
        yield "Searches", wording.search_line(corpus)
    if report.judge:
        yield "Judge", wording.usage_line(report.judge)


def _print_hook(console: Console, name: str, hook: HookReport) -> None:
    label = hook.verdict.upper() + (" (preview)" if hook.source == "commits" else "")
    console.print()
    console.print(
        Text.assemble((name, "bold"), "  ", (label, _STYLES[hook.verdict]), "  ", one_line(hook.summary))
    )
    console.print(_facts(_hook_facts(name, hook)), end="")
    for table in hook.tables:
        _print_table(console, table)


def _hook_facts(name: str, hook: HookReport) -> Iterable[tuple[str, str]]:
    yield "A case", hook.case
    if hook.cases:
        yield "Scored", wording.basis_line(hook) + (f"; judge: {hook.judge}" if hook.judge else "")
        yield "Right", f"{hook.baseline_name} {hook.baseline:.1f}%, {name} {hook.score:.1f}%"
        yield "Gain", wording.gain_line(hook)
    yield from _listed("Not counted", [wording.apart_line(*each) for each in hook.apart.items()])
    yield from _listed("Skipped", _counted(hook.skipped))
    if hook.faults:
        yield from _listed("Errors", [wording.fault_line(hook), *hook.faults[:_PROBLEMS_SHOWN]])
    yield "Verdict", f"{wording.verdict_line(hook)} {hook.gate}"


def _print_table(console: Console, table: Table) -> None:
    console.print()
    console.print(Padding.indent(Text(_safe(table.title), "bold"), 2))
    if table.curve and len(table.columns) > _MAX_CURVE_COLUMNS:
        for line in curve_csv([table]).splitlines():
            console.print(f"  {_safe(line)}", soft_wrap=True)
    else:
        console.print(Padding.indent(_grid(table, narrow=console.width < _WIDTH), 2))
    if table.note:
        console.print(Padding.indent(Text(_safe(table.note), "dim"), 2))


def _grid(table: Table, *, narrow: bool) -> Grid:
    """In a narrow terminal the gaps shrink and the headings wrap, so that names and verdicts stay whole."""
    grid = Grid(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=narrow, header_style=""
    )
    rows = [[_safe(wording.cell(value)) for value in row] for row in table.rows]
    for index, column in enumerate(table.columns):
        numbers = index and not all(isinstance(row[index], str) for row in table.rows)
        heading = _safe(column)
        if narrow:
            widest = max(map(len, [*heading.split(), *(row[index] for row in rows), " "]))
            heading = textwrap.fill(heading, widest)
        grid.add_column(heading, justify="right" if numbers else "left", overflow="fold")
    for row in rows:
        grid.add_row(*(Text(text, _STYLES.get(text, "")) for text in row))
    return grid


def _facts(facts: Iterable[tuple[str, str]]) -> Padding:
    grid = Grid.grid(padding=(0, 2))
    grid.add_column(style="dim", width=11)
    grid.add_column(overflow="fold")
    for label, text in facts:
        grid.add_row(label, Text(_safe(text)))
    return Padding.indent(grid, 2)


def _listed(label: str, lines: list[str]) -> Iterable[tuple[str, str]]:
    return ((label if index == 0 else "", line) for index, line in enumerate(lines))


def _counted(reasons: Mapping[str, int]) -> list[str]:
    return [f"{reason}: {number:,}" for reason, number in reasons.items()]


def _safe(text: str) -> str:
    return one_line(mask_secrets(text))
