"""Running a Typer app so that every expected failure is one line and an exit status."""

import io
import logging
import os
import sys
from collections.abc import Callable

import typer

from agent_hooks.base.errors import InputError, Refusal, describe_error
from agent_hooks.base.terminal import one_line
from replay_corpus.base.git import GitError


class _WarningLines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, since a progress bar replaces the stream while it runs.
        print(f"warning: {one_line(record.getMessage())}", file=sys.stderr)


def show_warnings() -> None:
    logger = logging.getLogger("agent_hooks")
    logger.handlers = [_WarningLines()]
    logger.propagate = False


def run(make_app: Callable[[], typer.Typer], program: str) -> None:
    _prepare_streams()
    show_warnings()
    status, complaint = _outcome(make_app, program)
    try:
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # else Python tries again at exit
        if not status and not isinstance(error, BrokenPipeError):
            status, complaint = 2, f"cannot write the output: {error.strerror}"
    if complaint:
        print(f"{program}: {one_line(complaint)}", file=sys.stderr)
    sys.exit(status)


def _prepare_streams() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # the caller closed it
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), mode))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def _outcome(make_app: Callable[[], typer.Typer], program: str) -> tuple[int, str]:
    """Run the command, and return its exit status and what to say of a failure."""
    try:
        return make_app()(prog_name=program, standalone_mode=False) or 0, ""
    except typer.TyperException as error:
        if type(error).__name__ == "NoArgsIsHelpError":  # Typer does not export the class
            print(error.format_message(), file=sys.stderr)
            return 2, ""
        return 2, f"{error.format_message()} (see --help)"
    except (typer.Abort, KeyboardInterrupt):
        return 130, ""
    except (InputError, GitError) as error:
        return 2, str(error)
    except Refusal as error:
        return 1, str(error)
    except SystemExit as error:
        if isinstance(error.__context__, BrokenPipeError):  # Typer treats a closed pipe as a failure
            return 0, ""
        raise
    except OSError as error:
        return 2, describe_error(error)
