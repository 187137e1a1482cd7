"""What every command that changes settings does before and after its own work."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from agent_hooks.base.dirs import config_file
from agent_hooks.base.files import remove_drafts
from agent_hooks.base.repo import Repo
from agent_hooks.base.transaction import one_at_a_time
from agent_hooks.gate.config import SHARED_FILE
from agent_hooks.gate.team import team_file
from agent_hooks.hosts import NAMES, find_host
from agent_hooks.install.program import Program
from agent_hooks.install.record import all_records


@contextmanager
def changing_settings(repo: Repo | None) -> Iterator[None]:
    """Wait for other such commands, and delete the drafts that a killed one left: they can hold a user's keys."""
    with one_at_a_time():
        for path in set(_settings_files(repo)):
            remove_drafts(path)
        yield


def _settings_files(repo: Repo | None) -> Iterator[Path]:
    yield config_file()
    yield from (Path(record.path) for record in all_records())
    if repo:
        yield from (repo.root / SHARED_FILE, team_file(repo))
    for host in map(find_host, NAMES):
        for root in (None, repo.root) if repo else (None,):
            with suppress(OSError):
                yield from (edit.path for edit in host.edits(root, Program()))
