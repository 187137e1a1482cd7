"""One line of `doctor`'s output."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    level: Literal["ok", "note", "problem"]
    subject: str
    text: str
    """For a problem, this says how to fix it."""
