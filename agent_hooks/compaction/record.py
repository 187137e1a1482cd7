"""What the suite has changed in a repository's agents so that they compact earlier, and when a size was in force."""

import logging
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from agent_hooks.base.dirs import state_dir
from agent_hooks.base.files import delete_file, keep_damaged, write_atomic
from agent_hooks.base.formats import parse_versioned
from agent_hooks.base.repo import Repo
from agent_hooks.install.agent_files import read_settings
from agent_hooks.install.project_setting import ChangedSetting
from replay_corpus.base.folders import private_dir

FORMAT = 1
OTHER_HOSTS = ""
"""Stands for the agents that ask the suite for the size, and have no setting for it."""


class AppliedSize(msgspec.Struct):
    host: str
    tokens: int
    setting: ChangedSetting


class Period(msgspec.Struct):
    host: str
    tokens: int
    start: datetime
    end: datetime | None = None


class SizeRecord(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    home: str = ""
    """The repository's folder."""
    hosts: set[str] = set()
    """Those in which the user asked for a size. It is set again there when the hook passes again."""
    applied: list[AppliedSize] = []
    periods: list[Period] = []
    """When a size was in force, oldest first."""

    def size_at(self, host: str, time: datetime | None) -> int | None:
        """The size that the suite had set in a host at that time."""
        periods = (each for each in self.periods if each.host == host)
        return next(
            (each.tokens for each in periods if time and each.start <= time <= (each.end or time)), None
        )

    def note_sizes(self, sizes: Mapping[str, int]) -> None:
        """From now on, these are the sizes in force."""
        now, ongoing = datetime.now(UTC), {each.host: each for each in self.periods if each.end is None}
        for host, period in ongoing.items():
            if sizes.get(host) != period.tokens:
                period.end = now
        self.periods += [
            Period(host, tokens, now)
            for host, tokens in sizes.items()
            if host not in ongoing or ongoing[host].end
        ]

    def applied_to(self, file: Path) -> AppliedSize | None:
        """The size that the suite set in a file, even if the user has changed it since."""
        path = file.resolve()
        return next((each for each in self.applied if Path(each.setting.path) == path), None)

    def read_original(self, file: Path) -> dict[str, Any]:
        """A file's settings as they would be without our change."""
        if (ours := self.applied_to(file)) and ours.setting.is_in_place():
            return ours.setting.original_settings()
        return read_settings(file)


def record_file(repo: Repo) -> Path:
    return _folder() / f"{repo.key}.json"


def record_files() -> list[Path]:
    return sorted(_folder().glob("*.json"))


def record_of(repo: Repo) -> SizeRecord:
    """If the repository was moved with a size set, its record is moved too."""
    if record_file(repo).exists():
        return load_record(record_file(repo))
    for file in record_files():
        record = load_record(file)
        if record.applied and not Path(record.home).exists():
            for each in record.applied:
                each.setting.move(Path(record.home), repo.home)
            paths = [Path(each.setting.path) for each in record.applied if each.setting.is_in_place()]
            if any(path.is_relative_to(repo.home) for path in paths):
                record.home = str(repo.home)
                save_record(record_file(repo), record)
                delete_file(file)
                return record
    return SizeRecord(home=str(repo.home))


def load_record(file: Path) -> SizeRecord:
    """A damaged file is kept under another name, with a warning."""
    try:
        return msgspec.convert(parse_versioned(file.read_bytes(), file, FORMAT), SizeRecord)
    except (ValueError, msgspec.ValidationError) as error:
        kept = keep_damaged(file)
        logging.getLogger("agent_hooks").warning(
            "%s was damaged (%s), so a compaction size that the suite set must now be removed by hand",
            kept,
            error,
        )
        return SizeRecord()


def save_record(file: Path, record: SizeRecord) -> None:
    private_dir(file.parent)
    write_atomic(file, msgspec.json.encode(record))


def _folder() -> Path:
    return state_dir() / "compaction"
