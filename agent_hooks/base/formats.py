"""Checking the version of a stored format."""

from agent_hooks.base.errors import InputError


def check_format(where: object, found: int, known: int) -> None:
    """Raise `InputError` if the file `where` has a later format than the `known` one."""
    if found > known:
        raise InputError(
            f"{where} has format {found}, from a newer release, and this one reads {known}: upgrade the suite"
        )
