"""The user's folders for config, state and caches. An idle hook needs only `state_path`, and so no pathlib."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

_APP = "agent-hooks"


def config_file() -> "Path":
    return _path(_folder("config", ".config")) / "config.toml"


def state_dir() -> "Path":
    """Receipts, journals and faults: things that cannot be rebuilt."""
    return _path(state_path())


def state_path(*names: str) -> str:
    """A path in `state_dir`, as text."""
    return os.path.join(_folder("state", ".local/state"), *names)


def cache_dir() -> "Path":
    """Things that may be deleted at any time."""
    folder = _path(_folder("cache", ".cache"))
    # Where one folder serves for all three, clearing the caches must not delete config and receipts.
    return folder / "cache" if folder in (state_dir(), config_file().parent) else folder


def _path(path: "Path | str") -> "Path":
    from pathlib import Path

    return Path(path)


def _folder(kind: str, linux_default: str) -> str:
    chosen = os.environ.get(f"XDG_{kind.upper()}_HOME", "")
    if os.path.isabs(chosen):
        return os.path.join(chosen, _APP)
    if sys.platform.startswith("linux"):  # spares a hook's idle path the import below
        if (home := os.path.expanduser("~")) == "~":
            raise RuntimeError("the home folder is not known: set HOME")
        return os.path.join(home, linux_default, _APP)
    import platformdirs

    folder: str = getattr(platformdirs, f"user_{kind}_dir")(_APP, appauthor=False)
    return folder
