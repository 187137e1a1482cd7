"""`agent-hooks triage`: decide on errors that the user gives. It works while the hook is off, and logs nothing."""

from typing import Annotated

import typer

from agent_hooks.base.options import JsonOption, JudgeOption


def triage(
    message: Annotated[
        str | None, typer.Argument(metavar="[MESSAGE]", help="The error's text. Default: standard input.")
    ] = None,
    status: Annotated[
        int | None, typer.Option(metavar="N", min=100, max=599, help="The HTTP status.")
    ] = None,
    classifier: Annotated[
        bool | None,
        typer.Option("--classifier/--no-classifier", help="Ask the classifier about permanent errors."),
    ] = None,
    judge: JudgeOption = None,
    as_json: JsonOption = False,
    jsonl: Annotated[
        bool, typer.Option("--jsonl", help='Read {"message": ..., "status": ...} a line, and answer each.')
    ] = False,
) -> None:
    """Say whether a failed model call should be retried, shrunk or end the turn.

    \b
    Example:
      agent-hooks triage --status 400 "Input exceeds the maximum length of 1048576 characters"
    """
    from agent_hooks import InputError
    from triage import command_io

    if jsonl and (as_json or message is not None):
        raise InputError("--jsonl reads standard input, and takes neither a MESSAGE nor --json")
    decide = command_io.decider(classifier, judge)
    if jsonl:
        command_io.answer_lines(decide, status)
    else:
        command_io.answer_one(decide, message, status, as_json=as_json)
