"""The paths that a listing of files names."""

import re
from typing import Literal

from msgspec import Struct

from replay_corpus.paths import resolve

MAX_PATHS = 1000

_LONG_ENTRY = re.compile(r"[-dl][-rwxsStT]{9}\S* .*? (?:\d\d:\d\d|\d{4}) (.+?)(?: -> .*)?")
_PATH = re.compile(r"(?:[A-Za-z]:)?[^\s:*?\"'`<>|=;{}]{1,500}")
_BRANCH = re.compile(r"((?:[│| \xa0][ \xa0]{3})*)[├└|`][─-]{2} (.+)")
_BULLET = re.compile(r"( *)(?:- |\[DIR\] )?(.+?)(?: \(\d+ bytes\))?")


class Listing(Struct):
    """A listing as it was asked for."""

    folder: str
    """The folder that its output's paths start from."""
    layout: Literal["paths", "ls", "tree"] = "paths"
    working_folder: str = ""
    """The folder that the headings of `ls` start from."""


def listed_paths(listings: list[Listing], output: str) -> tuple[str, ...]:
    """The paths in an output. If several listings share it, each name is tried in the folder of each."""
    lines = output.splitlines()[:MAX_PATHS]
    paths: dict[str, None] = {}
    for listing in listings:
        read = {"paths": _plain, "ls": _ls, "tree": _tree}[listing.layout]
        paths.update(dict.fromkeys(read(listing, lines)))
    return tuple(filter(None, paths))[:MAX_PATHS]


def _plain(listing: Listing, lines: list[str]) -> list[str]:
    return [resolve(line, listing.folder) for line in lines if _is_path(line)]


def _ls(listing: Listing, lines: list[str]) -> list[str]:
    folder = listing.folder
    paths = []
    for line in lines:
        if line.endswith(":") and _PATH.fullmatch(line[:-1]):
            folder = resolve(line[:-1], listing.working_folder)
        elif entry := _LONG_ENTRY.fullmatch(line):
            paths += [_entry(entry[1], folder, listing)] if entry[1] not in (".", "..") else []
        elif _is_path(line):
            paths.append(_entry(line, folder, listing))
    return paths


def _entry(name: str, folder: str, listing: Listing) -> str:
    """`ls` prints a file that was named, or matched by a wildcard, with its whole path."""
    whole = "/" in name.rstrip("/") or folder.endswith(f"/{name}")
    return resolve(name, listing.working_folder if whole else folder)


def _tree(listing: Listing, lines: list[str]) -> list[str]:
    """The output of `tree`, or the indented list of an agent's own tool."""
    above = [(-1, listing.folder)]
    paths = []
    for line in lines:
        entry = _BRANCH.fullmatch(line) or (None if listing.working_folder else _BULLET.fullmatch(line))
        if entry and _PATH.fullmatch(entry[2]):
            while above[-1][0] >= len(entry[1]):
                above.pop()
            paths.append(resolve(entry[2], above[-1][1]))
            above.append((len(entry[1]), paths[-1]))
    return paths


def _is_path(line: str) -> bool:
    return _PATH.fullmatch(line) is not None and line.strip("-.") != ""
