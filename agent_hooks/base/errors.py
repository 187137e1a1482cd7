"""Errors that end a command with one line and no traceback."""

from collections.abc import Iterable


class InputError(Exception):
    """Bad usage or input. The message is one line that names the cause. Commands exit with 2."""


class Refusal(Exception):
    """The input was fine and the answer is no. Commands exit with 1."""


def nearest(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name."""
    from difflib import get_close_matches

    close = get_close_matches(word[:200], list(known), n=1, cutoff=0)
    return f"; the nearest is {close[0]!r}" if close else ""
