"""The list of installed hooks, cached so that deciding what is active loads no plugin."""

import contextlib
import hashlib
import json
import os
import sys
from pathlib import Path
from typing import Any

from agent_hooks.base.dirs import cache_dir
from agent_hooks.base.files import write_atomic
from agent_hooks.base.version import __version__
from agent_hooks.gate.settings import HookInfo, Setting
from replay_corpus.base.folders import private_dir

Catalog = dict[str, HookInfo]


def cached_catalog() -> Catalog | None:
    """The cached list, or None if anything was installed, removed or edited since it was made."""
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        cached = json.loads(_cache_file().read_bytes())
        if cached["stamp"] == _stamp(cached["sources"]):
            return catalog_from_rows(cached["entries"])
    return None


def load_catalog() -> Catalog:
    """The cached list, or else a new one, which takes importing every plugin."""
    if (cached := cached_catalog()) is not None:
        return cached
    from agent_hooks.gate.scan import scan

    entries, sources, complete = scan()
    if complete:  # a plugin that failed to load is tried, and reported, again next time
        rows = [entry._asdict() for entry in entries]
        with contextlib.suppress(OSError):
            private_dir(_cache_file().parent)
            document = {"stamp": _stamp(sources), "sources": sources, "entries": rows}
            write_atomic(_cache_file(), json.dumps(document).encode())
    return {entry.name: entry for entry in entries}


def catalog_from_rows(rows: list[dict[str, Any]]) -> Catalog:
    """Rebuild a catalog from its entries as JSON objects."""
    return {
        row["name"]: HookInfo(**row)._replace(settings=tuple(Setting(*fields) for fields in row["settings"]))
        for row in rows
    }


def _cache_file() -> Path:
    return cache_dir() / "plugins" / f"{hashlib.sha256(os.fsencode(sys.prefix)).hexdigest()[:16]}.json"


def _stamp(sources: list[str]) -> list[Any]:
    """Modification times, so that installing a package or editing a plugin invalidates the cache."""
    stamp: list[Any] = [__version__, list(HookInfo._fields)]
    for path in (*sys.path[1:], *sources):
        with contextlib.suppress(OSError):
            stamp.append([path, os.stat(path).st_mtime_ns])
    return stamp
