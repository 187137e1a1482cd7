"""The list of installed hooks, cached so that deciding what is active loads no plugin."""

import contextlib
import hashlib
import json
import os
import sys
from pathlib import Path
from typing import Any

from agent_hooks._base.dirs import cache_dir, private_dir
from agent_hooks._base.files import write_atomic
from agent_hooks._base.version import __version__
from agent_hooks._gate.hook_info import HookInfo
from agent_hooks._gate.settings import Setting

Catalog = dict[str, HookInfo]


def load_catalog() -> Catalog:
    """The cached list, or a new one if anything was installed, removed or edited since."""
    try:
        cached = json.loads(_cache_file().read_bytes())
        if cached["stamp"] == _stamp(cached["sources"]):
            return {row["name"]: _entry(row) for row in cached["entries"]}
    except (OSError, ValueError, KeyError, TypeError):
        pass
    from agent_hooks._gate.scan import scan

    entries, sources, complete = scan()
    if complete:  # a plugin that failed to load is tried, and reported, again next time
        rows = [entry._asdict() for entry in entries]
        with contextlib.suppress(OSError):
            private_dir(_cache_file().parent)
            document = {"stamp": _stamp(sources), "sources": sources, "entries": rows}
            write_atomic(_cache_file(), json.dumps(document).encode())
    return {entry.name: entry for entry in entries}


def _entry(row: dict[str, Any]) -> HookInfo:
    return HookInfo(**row)._replace(settings=tuple(Setting(*fields) for fields in row["settings"]))


def _cache_file() -> Path:
    return cache_dir() / "plugins" / f"{hashlib.sha256(os.fsencode(sys.prefix)).hexdigest()[:16]}.json"


def _stamp(sources: list[str]) -> list[Any]:
    """Installing a package changes the time of a folder on the path, and editing a plugin that of its file."""
    stamp: list[Any] = [__version__]
    for path in (*sys.path[1:], *sources):
        with contextlib.suppress(OSError):
            stamp.append([path, os.stat(path).st_mtime_ns])
    return stamp
