"""`agent-hooks sessions`: what was read from the logs."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from agent_hooks.base.errors import InputError
from agent_hooks.base.options import JsonOption, LogsArgument, RepoOption
from agent_hooks.base.terminal import one_line

if TYPE_CHECKING:
    from replay_corpus import Corpus, Session

SHOWN_PROBLEMS = 10
MIN_PROMPT_WIDTH = 20

ExportOption = Annotated[
    Path | None,
    typer.Option(
        "--export",
        metavar="[FILE]",
        help="Write the counts that `impact` needs. They hold no prompts, code or names. With no file, print them.",
    ),
]


class SessionsCommand(TyperCommand):
    """Lets `--export` stand without a file. Typer has no option whose value is optional."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        following = zip(args, [*args[1:], "--"], strict=False)
        args = [
            "--export=-" if arg == "--export" and after.startswith("--") else arg for arg, after in following
        ]
        return super().parse_args(ctx, args)


def sessions(
    logs: LogsArgument = None,
    repo: RepoOption = None,
    as_json: JsonOption = False,
    export: ExportOption = None,
) -> None:
    """List the sessions that replay-eval would score, and what was skipped.

    Example: agent-hooks sessions ~/saved-logs --repo ~/project --json
    """
    if export:
        from agent_hooks.evaluate.commands.impact import export_counts

        export_counts(export, logs or [], repo)
        return

    from agent_hooks.base.caches import forget_deleted_logs
    from agent_hooks.base.dirs import cache_dir
    from agent_hooks.base.repo import find_repo
    from replay_corpus import CorpusError, read_corpus

    root = find_repo(repo).root
    forget_deleted_logs()
    try:
        corpus = read_corpus(root, logs or (), cache=cache_dir() / "corpus")
    except CorpusError as error:
        raise InputError(str(error)) from None
    if as_json:
        for session in corpus:
            print(json.dumps(_fields(session)))
    elif corpus:
        _print_table(corpus)
    if not corpus:
        where = (
            "in those logs" if logs else f"of {root} in the agents' usual places. Name log files or folders"
        )
        message = (
            "No session could be read: see what was skipped." if corpus.problems else f"No sessions {where}."
        )
        print(one_line(message), file=sys.stderr if as_json else sys.stdout)
    _print_skipped(corpus)


def _fields(session: "Session") -> dict[str, object]:
    from msgspec import to_builtins

    from replay_corpus import finds, total_usage

    steps = session.steps
    calls = [call for step in steps for call in step.calls]
    return {
        "id": session.id,
        "log": session.log,
        "host": session.host,
        "version": session.version,
        "started": session.started and session.started.isoformat().replace("+00:00", "Z"),
        "base_commit": session.base_commit,
        "prompt": session.prompt,
        "prompt_kind": session.prompt_kind,
        "tool_calls": len(calls),
        "searches": sum(len(call.searches) for call in calls),
        "steps": len(steps),
        "exploring_steps": sum(step.exploring for step in steps),
        "finds": len(finds(steps)),
        "tokens": to_builtins(total_usage(session.all_steps)),
        "main_tokens": to_builtins(total_usage(steps)),
        "model_calls": len(session.all_steps),
        "cost": session.cost,
        "errors": sum(len(turn.errors) for turn in session.turns),
        "read": session.read,
        "edited": session.edited,
    }


def _print_table(corpus: "Corpus") -> None:
    from shutil import get_terminal_size

    row = "{:<16}  {:<11}  {:<7}  {:>5} {:>4} {:>6}  {}".format
    width = max(get_terminal_size((120, 0)).columns - len(row(*[""] * 7)), MIN_PROMPT_WIDTH)
    print(row("Started (UTC)", "Host", "Base", "Calls", "Read", "Edited", "First prompt"))
    for summary in corpus.summaries:
        session = corpus.load(summary)
        started = f"{session.started:%Y-%m-%d %H:%M}" if session.started else "unknown"
        counts = (summary.tool_calls, len(session.read), len(session.edited))
        prompt = one_line(session.prompt[: 10 * width], width)
        print(row(started, one_line(session.host, 11), (session.base_commit or "none")[:7], *counts, prompt))
    print(f"\nSessions: {len(corpus):,}. Tool calls: {corpus.tool_calls:,}.")


def _print_skipped(corpus: "Corpus") -> None:
    if corpus.skipped:
        sys.stdout.flush()
        counts = ", ".join(f"{reason} ({count:,})" for reason, count in corpus.skipped.most_common())
        print(f"Skipped: {counts}.", file=sys.stderr)
    for problem in corpus.problems[:SHOWN_PROBLEMS]:
        print(f"  {one_line(problem)}", file=sys.stderr)
