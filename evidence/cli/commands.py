"""`ask` and `trace`."""

import os
from collections import Counter
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agent_hooks.base.errors import Refusal
from agent_hooks.base.options import JsonOption, JudgeOption, RepoOption
from agent_hooks.base.terminal import one_line
from agent_hooks.plugin import Runtime
from evidence.cli.files import show_files
from evidence.cli.models import add_models_command

if TYPE_CHECKING:
    from evidence.trace.format import Trace

TraceArgument = Annotated[Path, typer.Argument(metavar="FILE", help="Written by `ask --trace`.")]


def add_commands(app: typer.Typer) -> None:
    app.command()(ask)
    trace = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
    for command in (show, replay, verify):
        trace.command()(command)
    app.add_typer(
        trace,
        name="trace",
        help="Show, replay or verify the record of a question.\n\nExample: agent-hooks trace show trace.json",
    )
    app.command("files")(show_files)
    add_models_command(app)


def ask(
    question: Annotated[
        str,
        typer.Argument(metavar="[QUESTION]", show_default=False, help="In plain words, or one identifier."),
    ] = "",
    path: Annotated[
        list[str] | None,
        typer.Option(
            metavar="P", help="Search this file, folder or glob first. !P leaves it out. May be repeated."
        ),
    ] = None,
    grep: Annotated[str | None, typer.Option(metavar="REGEX", help="List the lines that match.")] = None,
    context: Annotated[
        int | None, typer.Option(metavar="N", help="Also cite N lines around each match.")
    ] = None,
    count: Annotated[
        bool, typer.Option("--count", help="Count each file's matches instead of listing them.")
    ] = False,
    open: Annotated[
        list[str] | None,
        typer.Option(
            metavar="REFERENCE",
            help="Print only this: PATH:NAME:LINE from an answer's index, PATH:LINE, a name, or a file's outline. "
            "May be repeated.",
        ),
    ] = None,
    repo: RepoOption = None,
    at: Annotated[str | None, typer.Option(metavar="REV", help="Search this commit, not the disk.")] = None,
    max_bytes: Annotated[int | None, typer.Option(metavar="N", help="The most source to cite.")] = None,
    judge: JudgeOption = None,
    candidates: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Judge only these: PATH:FIRST-LAST a line, or JSON.")
    ] = None,
    trace: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the record of each step.")] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Finish the index first.")] = False,
    json: JsonOption = False,
) -> None:
    """Print the source that answers a question.

    Example: agent-hooks ask "Why does teardown run before my stream is consumed?"
    """
    from agent_hooks.base.progress import progress_bar
    from evidence.lecter import ask_once
    from evidence.loading import BY_HAND, NO_TIME_LIMITS
    from evidence.lookup.given_candidates import read_places
    from evidence.request import make_request
    from evidence.trace.format import write_trace

    runtime = Runtime.open(repo, {"evidence": {"max_bytes": max_bytes, "judge": judge}})
    request = make_request(question, path, grep, open, max_bytes, context, count)
    places = read_places(candidates) if candidates else None
    limits = NO_TIME_LIMITS if wait else BY_HAND
    with progress_bar() as show:
        made = ask_once(runtime, request, limits, at=at, places=places, progress=partial(show, "Embedding"))
    try:
        if trace:
            write_trace(trace, made)
    finally:  # the answer may have been paid for
        _print(made, json=json)
    for note in made.packet.notes:
        runtime.warn(note)


def show(file: TraceArgument) -> None:
    """Tell what each step did, and what became of each candidate.

    Example: agent-hooks trace show trace.json
    """
    from evidence.trace.format import read_trace
    from evidence.trace.show import tell

    print("\n".join(tell(read_trace(file))))


def replay(file: TraceArgument, json: JsonOption = False) -> None:
    """Run the steps again with no judge. Print the same packet, or name the first step that differs.

    Example: agent-hooks trace replay trace.json --json
    """
    from evidence.trace.format import read_trace
    from evidence.trace.replay import Divergence, replay

    trace = read_trace(file)
    try:
        replay(trace)
    except Divergence as divergence:
        raise Refusal(str(divergence)) from None
    _print(trace, json=json)
    typer.echo(
        "The replay gave the same packet. That proves the trace consistent, and not that the answer is right.",
        err=True,
    )


def verify(
    file: TraceArgument,
    repo: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Default: where the question was asked, if that is here."),
    ] = None,
) -> None:
    """Check each citation against today's source. Exit with 1 if one has moved, changed or gone.

    Example: agent-hooks trace verify trace.json
    """
    from evidence.answer.text import heading
    from evidence.trace.format import read_trace
    from evidence.trace.verify import check_all

    trace = read_trace(file)
    asked_in = os.path.join(trace.root, trace.folder)
    runtime = Runtime.open(repo or (asked_in if os.path.isdir(asked_in) else None))
    checks = check_all(runtime, trace.packet.citations)
    for check in checks:
        now = f" (now at line {check.line})" if check.state == "moved" else ""
        print(f"{check.state:<8}{heading([check.citation])}{now}")
    where = one_line(str(runtime.repo.root))
    if stale := Counter(check.state for check in checks if not check.holds):
        counts = ", ".join(f"{count} {state}" for state, count in stale.items())
        raise Refusal(f"of {len(checks)} citations in {where}: {counts}")
    print(f"All {len(checks)} citations hold in {where}.")


def _print(trace: "Trace", *, json: bool) -> None:
    if json:
        from evidence.trace.format import packet_json

        print(packet_json(trace.packet, trace.format))
    else:
        from evidence.cli.printing import print_packet

        print_packet(trace.packet)
