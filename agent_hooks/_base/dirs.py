"""The user's folders for config, state and caches."""

import os
import sys
from pathlib import Path

_APP = "agent-hooks"


def config_file() -> Path:
    return _folder("config", ".config") / "config.toml"


def state_dir() -> Path:
    """Receipts, journals and faults: things that cannot be rebuilt."""
    return _folder("state", ".local/state")


def cache_dir() -> Path:
    """Things that may be deleted at any time."""
    folder = _folder("cache", ".cache")
    # Where one folder serves for all three, clearing the caches must not take config and receipts along.
    return folder / "cache" if folder in (state_dir(), config_file().parent) else folder


def private_dir(path: Path) -> Path:
    """Make the folder, and any missing parents, readable by the user alone."""
    if not path.is_dir():
        private_dir(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
    return path


def _folder(kind: str, linux_default: str) -> Path:
    chosen = os.environ.get(f"XDG_{kind.upper()}_HOME", "")
    if os.path.isabs(chosen):
        return Path(chosen, _APP)
    if sys.platform.startswith("linux"):  # spares a hook's idle path the import below
        return Path.home() / linux_default / _APP
    import platformdirs

    folder: Path = getattr(platformdirs, f"user_{kind}_path")(_APP, appauthor=False)
    return folder
