"""From a path as the caller typed it to the files of a snapshot."""

import fnmatch
import os
import re
from bisect import bisect_left
from collections.abc import Iterator
from pathlib import Path

from evidence.index.chunk_index import ChunkIndex
from genome.files.snapshot import Snapshot

_CHOICE = re.compile(r"(.*)\{([^{}]*)\}(.*)")


def tidy_path(named: str) -> str:
    """A typed path, spelled as a snapshot's are."""
    return named.replace("\\", "/").removeprefix("./")


def find_file(snapshot: Snapshot, named: str) -> str | None:
    """Only what the snapshot lists can be named, which rules out links, ignored files and `..`."""
    return next((path for path in _spellings(snapshot, named) if path in snapshot.files), None)


def find_files(snapshot: Snapshot, named: str) -> list[str]:
    """The file, the files in the folder, or those that the glob matches. Failing that, it may start in any folder."""
    if path := find_file(snapshot, named):
        return [path]
    paths = list(snapshot.files)
    for spelling in _spellings(snapshot, named):
        folder = "" if spelling in ("", ".") else spelling.rstrip("/") + "/"
        if inside := paths[bisect_left(paths, folder) : bisect_left(paths, f"{folder}\U0010ffff")]:
            return inside
    for start in ("", "*/"):
        for spelling in _spellings(snapshot, named):
            globs = [start + glob + end for glob in _globs(spelling) for end in ("", "/*")]
            if matched := list(filter(re.compile("|".join(map(fnmatch.translate, globs))).match, paths)):
                return matched
    return []


def chunks_of(corpus: ChunkIndex, path: str) -> range:
    """The numbers of a file's chunks. Empty if it is not searched."""
    file = corpus.file_numbers.get(path)
    return range(0) if file is None else corpus.file_chunks(int(corpus.file_starts[file]))


def _globs(pattern: str) -> list[str]:
    """For `fnmatch`, which knows no `{a,b}`, and whose `*` crosses folders."""
    plain = pattern.replace("**/", "").rstrip("/")
    choice = _CHOICE.fullmatch(plain)
    return [choice[1] + each + choice[3] for each in choice[2].split(",")] if choice else [plain]


def _spellings(snapshot: Snapshot, named: str) -> Iterator[str]:
    """From the root, from the folder that was named as the repository, and from the working directory."""
    root, folder = snapshot.repo.root, snapshot.repo.folder
    tidy = tidy_path(named)
    from_here = f"{Path(os.path.abspath(tidy)).as_posix()}/".removeprefix(f"{root.as_posix()}/").rstrip("/")
    spellings = dict.fromkeys((named, tidy, f"{folder}/{tidy}", from_here))
    return (each for each in spellings if not each.startswith("/"))
