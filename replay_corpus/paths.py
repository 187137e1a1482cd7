"""One spelling for the paths that logs record on any system."""

import posixpath
import re
from urllib.parse import unquote

_DRIVE = re.compile(r"(?:\\\\\?\\|/)?([A-Za-z]):(?=[\\/]|$)")
_ON_DRIVE = re.compile(r"/[a-z](?:/|$)|/unc/")
_HOME = re.compile(r"/(?:[a-z]/)?(?:home|Users)/[^/]+|/root(?=/|$)")
MAX_PATH_CHARS = 4096


def resolve(path: str, folder: str = "") -> str:
    """A normal POSIX path, absolute unless `folder` is unknown, or "" if the text cannot be a path.

    `C:\\x` becomes `/c/x`, which is how Git Bash spells it in the same logs.
    """
    if not path or len(path) > MAX_PATH_CHARS or "REDACTED" in path or "\0" in path:
        return ""
    if ":" in path or "\\" in path:
        path = _from_url_or_windows(path, folder)
    if path.startswith("~"):
        home = _HOME.match(folder)
        path = (home[0] if home else "/~") + path[1:]
    elif folder and not path.startswith("/"):
        path = f"{folder}/{path}"
    if path.startswith(("/private/tmp/", "/private/var/")):  # macOS has two names for these
        path = path.removeprefix("/private")
    if "/." in path or "//" in path or path.startswith(".") or path.endswith("/"):
        return posixpath.normpath(path)
    return path


def _from_url_or_windows(path: str, folder: str) -> str:
    if path.startswith("file://"):
        path = unquote(path.removeprefix("file://"))
    if drive := _DRIVE.match(path):
        return f"/{drive[1].lower()}{path[drive.end() :]}".replace("\\", "/")
    if path.startswith("\\\\"):
        return "/unc" + path[1:].replace("\\", "/")
    return path.replace("\\", "/") if not folder or is_windows(folder) else path


def local_path(url: str) -> str:
    """The path in a `file:` or remote workspace URL, as this system spells it."""
    path = unquote(url.partition("://")[2].partition("/")[2])
    return path if _DRIVE.match(path) or not path else f"/{path}"


def is_windows(path: str) -> bool:
    return _ON_DRIVE.match(path) is not None


def below(path: str, folder: str) -> str | None:
    """The rest of the path if it is in the folder, and "" for the folder itself."""
    size = len(folder)
    if path[size : size + 1] not in ("/", ""):
        return None
    if path.startswith(folder) or (is_windows(folder) and path[:size].lower() == folder.lower()):
        return path[size + 1 :]
    return None


def ancestors(path: str) -> list[str]:
    """The folders above an absolute path, nearest first, without `/`."""
    found = []
    while path := path.rpartition("/")[0]:
        found.append(path)
    return found
