"""Every figure behind the scorecard, for `--details`."""

import re
import textwrap
from collections.abc import Iterable, Mapping

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table as Grid
from rich.text import Text

from agent_hooks.base.terminal import one_line
from agent_hooks.evaluate.replay.report import HookReport, Report
from agent_hooks.evaluate.report import saving, views, wording
from agent_hooks.evaluate.report.hook_summary import by_money
from agent_hooks.trial import Table
from replay_corpus.base.secrets import mask_secrets

STYLES = {"pass": "bold green", "fail": "bold red", "insufficient": "bold yellow"}
_PROBLEMS_SHOWN = 5
_FIGURE = re.compile(r"[<$\d.,%-]+")
WIDTH = 110
# A curve over more columns than this does not fit a terminal as a table.
_MAX_CURVE_COLUMNS = 9


def print_details(console: Console, report: Report) -> None:
    console.print()
    console.print(Text(safe(f"Sessions {report.repository}"), "bold"))
    console.print(_facts(_corpus_facts(report)), end="")
    for table in views.bill_tables(report.bill):
        print_table(console, table)
    if (scores := views.repository_scores_table(report)).rows:
        print_table(console, scores)
    if report.corpus.steps.total:
        print_table(console, views.steps_table(report.corpus.steps))
    for name, hook in by_money(report):
        _print_hook(console, name, hook, report)
    console.print()
    console.print(wording.TERMS, style="dim")
    if any(hook.worth for hook in report.hooks.values()):
        console.print(wording.ACCOUNT_TERMS, style="dim")


def _corpus_facts(report: Report) -> Iterable[tuple[str, str]]:
    corpus = report.corpus
    yield "Read", wording.corpus_line(report)
    if report.bill.tokens.total:
        yield "Tokens", wording.tokens_line(report.bill)
    if report.bill.calls:
        yield "Token size", wording.token_size_line(report.bill)
    yield from _listed(
        "No price",
        [
            f"{model}: {wording.count(tokens, 'token')}"
            for model, tokens in report.bill.unpriced_models.items()
        ],
    )
    yield from _listed("Skipped", _counted(corpus.skipped))
    problems = corpus.problems[:_PROBLEMS_SHOWN]
    if len(corpus.problems) > _PROBLEMS_SHOWN:
        problems.append("`agent-hooks sessions` shows more.")
    yield from _listed("Why", problems)
    if corpus.searches.total:
        yield "Searches", wording.search_line(corpus)


def _print_hook(console: Console, name: str, hook: HookReport, report: Report) -> None:
    label = wording.verdict_label(hook).upper() + (" as a pointer at code" if hook.file else "")
    console.print()
    console.print(
        Text.assemble((name, "bold"), "  ", (label, STYLES[hook.verdict]), "  ", one_line(hook.summary))
    )
    console.print(_facts(_hook_facts(name, hook, report)), end="")
    for table in (*views.hook_tables(hook), *hook.tables):
        print_table(console, table)


def _hook_facts(name: str, hook: HookReport, report: Report) -> Iterable[tuple[str, str]]:
    yield "A case", hook.case
    if hook.cases:
        yield "Scored", wording.basis_line(hook) + (f"; judge: {hook.judge}" if hook.judge else "")
        yield "Right", wording.right_line(name, hook)
        yield "Gain", wording.gain_line(hook)
    if hook.controls:
        yield "Controls", wording.controls_line(hook)
    yield from _listed("Ahead of it", wording.lead_lines(hook))
    if hook.worth:
        yield from _listed("Worth", wording.account_lines(hook.worth, report.corpus.steps))
    yield from _listed("Not counted", [wording.apart_line(*each) for each in hook.apart.items()])
    yield from _listed("Skipped", _counted(hook.skipped))
    if hook.faults:
        yield from _listed("Errors", [wording.fault_line(hook), *hook.faults[:_PROBLEMS_SHOWN]])
    yield from saving.facts(hook.saving) if hook.saving else [("Verdict", wording.verdict_line(hook))]


def print_table(console: Console, table: Table) -> None:
    console.print()
    console.print(Padding.indent(Text(safe(table.title), "bold"), 2))
    if table.curve and len(table.columns) > _MAX_CURVE_COLUMNS:
        for line in views.curve_csv([table]).splitlines():
            console.print(f"  {safe(line)}", soft_wrap=True)
    else:
        console.print(Padding.indent(_grid(table, console.width - 2), 2))
    if table.note:
        console.print(Padding.indent(Text(safe(table.note), "dim"), 2))


def _grid(table: Table, room: int) -> Grid:
    """If the table does not fit, the gaps shrink and the headings wrap, so that names and verdicts stay whole."""
    rows = [[safe(wording.cell(value)) for value in row] for row in table.rows]
    narrow = sum(max(map(len, column)) + 3 for column in zip(table.columns, *rows, strict=False)) > room
    grid = Grid(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=narrow, header_style=""
    )
    for index, column in enumerate(table.columns):
        numbers = index and any(_FIGURE.fullmatch(row[index]) for row in rows)
        heading = safe(column)
        if narrow:
            widest = max(map(len, [*heading.split(), *(row[index] for row in rows), " "]))
            heading = textwrap.fill(heading, widest)
        grid.add_column(heading, justify="right" if numbers else "left", overflow="fold")
    for row in rows:
        grid.add_row(*(Text(text, STYLES.get(text, "")) for text in row))
    return grid


def _facts(facts: Iterable[tuple[str, str]]) -> Padding:
    grid = Grid.grid(padding=(0, 2))
    grid.add_column(style="dim", width=11)
    grid.add_column(overflow="fold")
    for label, text in facts:
        grid.add_row(label, Text(safe(text)))
    return Padding.indent(grid, 2)


def _listed(label: str, lines: list[str]) -> Iterable[tuple[str, str]]:
    return ((label if index == 0 else "", line) for index, line in enumerate(lines))


def _counted(reasons: Mapping[str, int]) -> list[str]:
    return [f"{reason}: {number:,}" for reason, number in reasons.items()]


def safe(text: str) -> str:
    return one_line(mask_secrets(text))
