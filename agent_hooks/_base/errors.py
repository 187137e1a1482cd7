"""Errors that end a command with one line and no traceback."""


class InputError(Exception):
    """Bad usage or input. The message is one line that names the cause. Commands exit with 2."""


class Refusal(Exception):
    """The input was fine and the answer is no. Commands exit with 1."""
