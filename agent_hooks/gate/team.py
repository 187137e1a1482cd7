"""The file in which a team shares its holdouts, and the results that its enabled hooks rest on.

Anyone who can commit to the repository can write it, so a result counts only once the user has accepted it.
"""

import os
from pathlib import Path
from typing import Any

from agent_hooks.base.errors import InputError
from agent_hooks.base.files import read_text
from agent_hooks.base.formats import parse_versioned
from agent_hooks.base.repo import Repo

FORMAT = 1
TEAM_FILE = "agent-hooks.team.json"
_MAX_BYTES = 1_000_000


def team_file(repo: Repo) -> Path:
    return repo.root / TEAM_FILE


def read_team_file(repo: Repo) -> dict[str, Any]:
    """The document, whose `holdout` and `results` are keyed by hook. Raises `InputError` if it is damaged."""
    path = team_file(repo)
    document: dict[str, Any] = {"format": FORMAT, "holdout": {}, "results": {}}
    try:
        if os.path.isfile(path):
            document |= parse_versioned(read_text(path, limit=_MAX_BYTES), path, FORMAT)
    except ValueError as error:
        raise InputError(f"{path} is damaged ({error}): restore it from git, or delete it") from None
    if not all(isinstance(document[key], dict) for key in ("holdout", "results")):
        raise InputError(f"{path} is damaged: restore it from git, or delete it")
    return document
