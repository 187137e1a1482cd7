"""What the suite has changed in a repository's agents so that they compact earlier, and when a size was in force."""

from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from agent_hooks.base.dirs import state_dir
from agent_hooks.base.errors import InputError
from agent_hooks.base.files import write_atomic
from agent_hooks.base.formats import parse_versioned
from agent_hooks.base.repo import Repo
from agent_hooks.install.agent_files import read_settings
from agent_hooks.install.project_setting import ChangedSetting
from replay_corpus.base.folders import private_dir

FORMAT = 1


class AppliedSize(msgspec.Struct):
    host: str
    tokens: int
    setting: ChangedSetting


class Period(msgspec.Struct):
    start: datetime
    end: datetime | None = None


class SizeRecord(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    applied: list[AppliedSize] = []
    periods: list[Period] = []
    """When a hook that sets a size was on, oldest first."""

    def was_on(self, time: datetime | None) -> bool:
        return time is not None and any(each.start <= time <= (each.end or time) for each in self.periods)

    def read_original(self, file: Path) -> dict[str, Any]:
        """A file's settings as they would be without our change."""
        for each in self.applied:
            if Path(each.setting.path) == file.resolve() and each.setting.is_in_place():
                return each.setting.original_settings()
        return read_settings(file)


def record_file(repo: Repo) -> Path:
    return _folder() / f"{repo.key}.json"


def record_files() -> list[Path]:
    return sorted(_folder().glob("*.json"))


def load_record(file: Path) -> SizeRecord:
    if not file.exists():
        return SizeRecord()
    try:
        return msgspec.convert(parse_versioned(file.read_bytes(), file, FORMAT), SizeRecord)
    except (ValueError, msgspec.ValidationError) as error:
        raise InputError(
            f"{file} is damaged ({error}): delete it, and remove the compaction size from your agents' settings"
        ) from None


def save_record(file: Path, record: SizeRecord) -> None:
    private_dir(file.parent)
    write_atomic(file, msgspec.json.encode(record))


def _folder() -> Path:
    return state_dir() / "compaction"
