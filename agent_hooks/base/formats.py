"""Reading stored files, each of which states the version of its format."""

import json
from typing import Any

from agent_hooks.base.errors import InputError


def parse_versioned(data: str | bytes, where: object, known: int) -> dict[str, Any]:
    """Parse a JSON object whose `format` is at most `known`. `where` names the file in messages.

    Raises `ValueError` with the cause if it is damaged. A newer format raises `InputError` instead, so that a
    caller that skips damaged data does not overwrite it.
    """
    try:
        document = json.loads(data)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if not isinstance(document, dict):
        raise ValueError("it is not a JSON object")
    if type(document.get("format")) is not int:
        raise ValueError("it has no format number")
    check_format(where, document["format"], known)
    return document


def check_format(where: object, found: int, known: int) -> None:
    """Raise `InputError` if the file `where` has a later format than the `known` one."""
    if found > known:
        raise InputError(
            f"{where} has format {found}, from a newer release, and this one reads {known}: upgrade the suite"
        )
