"""Keeping the caches within their size limit, and clearing them."""

import contextlib
import os
import time
from collections import defaultdict
from pathlib import Path

from agent_hooks.base.dirs import cache_dir

MODELS = "models"
"""The subfolder of downloaded models. They are never pruned, since nothing is downloaded unasked."""

_MARKER = "pruned"
_PRUNE_EVERY = 3600
# SQLite's side files go with their database: a stale one could corrupt its successor.
_SIDE_FILES = ("-wal", "-shm", "-journal")

_Files = list[tuple[Path, os.stat_result]]


def cache_sizes() -> dict[str, int]:
    """Bytes in each cache."""
    sizes: dict[str, int] = defaultdict(int)
    for path, stat in _files(models=True):
        sizes[path.relative_to(cache_dir()).parts[0]] += stat.st_size
    sizes.pop(_MARKER, None)
    return dict(sorted(sizes.items()))


def clear_caches(*, models: bool) -> int:
    """Delete the caches, and return the bytes freed."""
    files = _files(models=models)
    for path, _ in files:
        path.unlink(missing_ok=True)
    for folder, _, _ in os.walk(cache_dir(), topdown=False):
        with contextlib.suppress(OSError):
            os.rmdir(folder)
    return sum(stat.st_size for _, stat in files)


def forget_deleted_logs() -> None:
    """Delete the parsed text and the replay results of each log that is gone."""
    logs, outcomes = cache_dir() / "corpus", list(cache_dir().glob("outcomes/*.sqlite"))
    if outcomes or os.path.isdir(logs):
        from replay_corpus import cache
        from replay_corpus.base.store import Store

        cache.Cache(logs).forget_deleted_logs()
        for path in outcomes:
            cache.forget_deleted_logs(Store(path))


def prune_caches(limit_mb: int) -> None:
    """Delete what is cached of deleted logs, and then the files that were used longest ago until the rest fit."""
    forget_deleted_logs()
    units: dict[str, _Files] = defaultdict(list)
    for path, stat in _files(models=False):
        side = next((ending for ending in _SIDE_FILES if path.name.endswith(ending)), "")
        units[str(path).removesuffix(side)].append((path, stat))
    excess = sum(stat.st_size for unit in units.values() for _, stat in unit) - limit_mb * 1_000_000
    for unit in sorted(units.values(), key=_last_used):
        if excess <= 0:
            break
        for path, stat in unit:
            with contextlib.suppress(OSError):
                path.unlink()
                excess -= stat.st_size


def prune_caches_if_due(limit_mb: int) -> None:
    """Prune at most once an hour, so that most calls cost one `stat`."""
    marker = cache_dir() / _MARKER
    with contextlib.suppress(OSError):
        if not marker.exists() or abs(time.time() - marker.stat().st_mtime) > _PRUNE_EVERY:
            marker.touch(mode=0o600)
            prune_caches(limit_mb)


def _last_used(unit: _Files) -> float:
    return max(max(stat.st_atime, stat.st_mtime) for _, stat in unit)


def _files(*, models: bool) -> _Files:
    found = []
    for folder, subfolders, names in os.walk(cache_dir()):
        if not models and Path(folder) == cache_dir() and MODELS in subfolders:
            subfolders.remove(MODELS)
        for name in names:
            with contextlib.suppress(OSError):
                found.append((Path(folder, name), os.lstat(Path(folder, name))))
    return found
