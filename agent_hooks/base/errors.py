"""Errors that end a command with one line and no traceback."""

from collections.abc import Iterable


class InputError(Exception):
    """Bad usage or input. The message is one line that names the cause. Commands exit with 2."""


class Refusal(Exception):
    """The input was fine and the answer is no. Commands exit with 1."""


def describe_error(error: Exception) -> str:
    """The error's message. For an `OSError` that is the file and the cause, without the number."""
    if not isinstance(error, OSError):
        return str(error)
    return f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)


def nearest(word: str, known: Iterable[str]) -> str:
    """A suggestion of the closest known name, to append to a message about an unknown one."""
    from difflib import get_close_matches

    close = get_close_matches(word[:200], list(known), n=1, cutoff=0)
    return f"; the nearest is {close[0]!r}" if close else ""
