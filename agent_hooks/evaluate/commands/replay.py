"""`replay-eval`."""

import contextlib
import json
import logging
import math
import signal
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agent_hooks.base.errors import InputError, Refusal
from agent_hooks.base.files import read_text, write_atomic
from agent_hooks.base.options import JsonOption, JudgeOption, LogsArgument, RepoOption, VersionOption
from agent_hooks.base.repo import find_repo
from agent_hooks.gate.catalog import load_catalog
from agent_hooks.gate.gate import Gate
from agent_hooks.gate.settings import JUDGE
from agent_hooks.runtime import open_gate

if TYPE_CHECKING:
    from agent_hooks.evaluate.replay.external_hooks import Outside
    from agent_hooks.evaluate.replay.report import Report

_LOG = logging.getLogger("agent_hooks")


def replay_app() -> typer.Typer:
    app = typer.Typer(pretty_exceptions_enable=False, rich_markup_mode=None)
    app.command()(_replay_eval)
    return app


def _file(flag: str, text: str) -> object:
    return typer.Option(flag, metavar="FILE", help=text)


def _replay_eval(
    logs: LogsArgument = None,
    repo: RepoOption = None,
    hook: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Score this hook. Default: all.")
    ] = None,
    experiment: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Score an idea that cannot be enabled.")
    ] = None,
    commits: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Preview on the last N commits.")
    ] = None,
    questions: Annotated[Path | None, _file("--questions", "Score labelled questions, not sessions.")] = None,
    since: Annotated[
        str | None, typer.Option(metavar="DATE", help="Leave out what is older: YYYY-MM-DD.")
    ] = None,
    all_repos: Annotated[
        bool, typer.Option("--all-repos", help="Score every repository in the logs.")
    ] = False,
    context_file: Annotated[
        Path | None, _file("--context-file", "Price a fixed text, and score how well it points at code.")
    ] = None,
    context_command: Annotated[
        str | None,
        typer.Option(metavar="CMD", help="Score the text of a command that reads a prompt event as JSON."),
    ] = None,
    search_command: Annotated[
        str | None,
        typer.Option(metavar="CMD", help="Score a command that reads a question and prints path:line."),
    ] = None,
    command_timeout: Annotated[
        int,
        typer.Option(metavar="SECONDS", min=1, max=86_400, help="The time for one run of such a command."),
    ] = 30,
    judge: JudgeOption = None,
    max_cost: Annotated[
        float | None, typer.Option(metavar="USD", min=0, help="Stop a hosted judge at this cost.")
    ] = None,
    save_answers: Annotated[
        Path | None, _file("--save-answers", "Save answers for --judge recorded:FILE.")
    ] = None,
    details: Annotated[
        bool, typer.Option("--details", help="Show the whole bill, and every figure behind the verdicts.")
    ] = False,
    as_json: JsonOption = False,
    html: Annotated[Path | None, _file("--html", "Write the report as one self-contained page.")] = None,
    csv: Annotated[Path | None, _file("--csv", "Write the coverage curves as CSV.")] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Exit with 1 unless all that was scored passed.")
    ] = False,
    jobs: Annotated[int | None, typer.Option(metavar="N", min=1, max=60, help="Worker processes.")] = None,
    version: VersionOption = False,
) -> None:
    """Show what this repository's past agent sessions cost, and what each hook could save.

    Only a hook that passes can be enabled. With too few sessions, the repository's commits give a preview.

    Example: replay-eval --since 2026-06-01 --html report.html
    """
    from agent_hooks.evaluate.replay.external_hooks import NAME
    from agent_hooks.evaluate.replay.harness import ReplayOptions
    from agent_hooks.evaluate.replay.run import run_replay

    _refuse_together(LOGS=logs, commits=commits, questions=questions)
    _refuse_together(all_repos=all_repos, commits=commits, questions=questions)
    _refuse_together(all_repos=all_repos, repo=repo)
    _refuse_together(experiment=experiment, questions=questions)
    _refuse_together(
        context_file=context_file,
        context_command=context_command,
        search_command=search_command,
        questions=questions,
    )
    outside = _outside(context_file, context_command, search_command, command_timeout)
    for output in filter(None, (html, csv, save_answers)):
        if output.is_dir() or not output.parent.is_dir():
            raise InputError(
                f"cannot write {output}: {'it is a folder' if output.is_dir() else 'no such folder'}"
            )
    if max_cost is not None and math.isnan(max_cost):
        raise InputError("--max-cost needs a number of dollars")
    catalog = load_catalog()
    flags = {name: {JUDGE.name: judge} for name, entry in catalog.items() if entry.has_judge}
    folders = _logged_repositories(logs or []) if all_repos else [repo]
    gates = [open_gate(folder, flags) for folder in folders]
    if outside and outside.option != "--context-file" and not gates[0].repo.git_dir:
        raise InputError(
            f"{outside.option} needs a git repository, since it runs in a checkout of a past commit"
        )
    named = _names(gates[0], hook or [], experiment or []) + ([NAME] if outside else [])
    request = ReplayOptions(
        names=named or [entry.name for entry in gates[0].hooks],
        named=bool(named),
        outside=outside,
        by_size=bool(html),
        logs=logs or [],
        since=_date(since) if since else None,
        commits=commits,
        questions=questions,
    )
    if judge and not flags.keys() & set(request.names):
        _LOG.warning("--judge does nothing here: no judge is asked by %s", ", ".join(request.names))
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # unwinding ends commands and removes checkouts
    report = run_replay(
        gates, request, pooled=all_repos, jobs=jobs, max_cost=max_cost, save_answers=save_answers
    )
    _deliver(report, as_json=as_json, details=details, html=html, csv=csv)
    if check and (
        missed := [name for name, each in report.hooks.items() if not (each.passed or each.optional)]
    ):
        raise Refusal(f"--check: {', '.join(missed)} did not pass")


def _deliver(report: "Report", *, as_json: bool, details: bool, html: Path | None, csv: Path | None) -> None:
    from agent_hooks.evaluate.replay.report import as_json as json_data
    from agent_hooks.evaluate.report.views import curve_csv

    # First, so that a file that cannot be written does not cost the result.
    with contextlib.suppress(BrokenPipeError):  # the files and --check do not depend on a reader
        if as_json:
            print(json.dumps(json_data(report), indent=2))
        else:
            from agent_hooks.evaluate.report.scorecard import print_scorecard

            print_scorecard(report, details=details, advise=True)
    if html:
        from agent_hooks.evaluate.report.page import render_page

        write_atomic(html, render_page(report).encode(errors="backslashreplace"))
    if csv:
        curves = [table for each in report.hooks.values() for table in each.tables if table.curve]
        if not curves:
            _LOG.warning("%s is empty: nothing that was scored has a curve", csv)
        write_atomic(csv, curve_csv(curves).encode(), mode=0o644)


def _names(gate: Gate, hooks: list[str], experiments: list[str]) -> list[str]:
    """The hooks and experiments that the user named."""
    known = [name for name, entry in gate.catalog.items() if entry.experiment]
    for name in experiments:
        if name not in known:
            raise InputError(f"there is no experiment {name!r}; installed are: {', '.join(known) or 'none'}")
    named = [*(gate.hook(name).name for name in hooks), *experiments]
    return list(dict.fromkeys(named))


def _outside(file: Path | None, context: str | None, search: str | None, seconds: int) -> "Outside | None":
    from agent_hooks.evaluate.replay.external_command import MAX_OUTPUT_BYTES
    from agent_hooks.evaluate.replay.external_hooks import Outside

    if file:
        text = read_text(file, limit=MAX_OUTPUT_BYTES).replace("\r\n", "\n")
        outside = Outside("--context-file", text, file=file.name)
    elif context is not None:
        outside = Outside("--context-command", context, seconds)
    elif search is not None:
        outside = Outside("--search-command", search, seconds)
    else:
        return None
    if not outside.value.strip():
        raise InputError(f"{file or outside.option} is empty")
    return outside


def _logged_repositories(logs: list[Path]) -> list[Path]:
    from replay_corpus import CorpusError, logged_folders

    try:
        repos = [find_repo(folder) for folder in logged_folders(logs) if folder.is_dir()]
    except CorpusError as error:
        raise InputError(str(error)) from None
    homes = sorted({repo.home for repo in repos if repo.git_dir})
    if not homes:
        raise InputError("--all-repos: the logs mention no git repository that is on this machine")
    return homes


def _date(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text).astimezone()
    except (ValueError, OverflowError):
        raise InputError(f"--since needs a date such as 2026-06-01, not {text!r}") from None


def _refuse_together(**options: object) -> None:
    given = [
        name if name.isupper() else f"--{name.replace('_', '-')}" for name, value in options.items() if value
    ]
    if len(given) > 1:
        raise InputError(f"{given[0]} and {given[1]} cannot be used together")
