"""Where a log's bytes are: a file, a session in a database, or blobs in git."""

import io
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, Literal

from msgspec import Struct

from replay_corpus.base import git
from replay_corpus.formats import FORMATS
from replay_corpus.problems import CorpusError, Problems, UnreadableLog
from replay_corpus.stream import BUFFER_BYTES, as_utf8

_SQLITE_START = b"SQLite format 3\0"
_NOT_LOGS = (".meta.json", "-wal", "-shm", "-journal", ".project_root", ".DS_Store")
_NOT_LOG_FOLDERS = {".git", "node_modules", "tool-results", "memory"}


class LogSource(Struct, frozen=True):
    """One log."""

    kind: Literal["file", "database", "blobs"]
    path: bytes
    """The file, the database or the repository, as bytes since a name need not be UTF-8."""
    revision: str
    """Changes when the content does. For blobs it is their ids."""
    size: int = 0
    name: str = ""
    """The session's id in a database, or the log's path on a branch."""
    folder: str = ""
    """The working directory, if it is recorded outside the log."""
    commit: str = ""
    """A commit of its repository, if one is recorded outside the log."""
    session: str = ""
    """The session's id, if it is recorded outside the log."""
    modified: float = 0
    """When it was saved, in seconds since 1970."""
    host: str = ""
    """The agent whose folder or database holds it."""

    @property
    def location(self) -> Path:
        return Path(os.fsdecode(self.path))

    @property
    def label(self) -> str:
        return self.name if self.kind == "blobs" else self.path.decode(errors="backslashreplace")


def named_sources(logs: Sequence[Path], problems: Problems) -> list[LogSource]:
    """The logs in the named files and folders, with the subagents' logs that belong to a named file."""
    files: list[str] = []
    for named in logs:
        path = os.path.abspath(os.path.expanduser(named))
        if os.path.isdir(path):
            files += files_under(path, problems)
        elif os.path.isfile(path):
            files.append(path)
            files += files_under(
                os.path.join(os.path.dirname(path), Path(path).name.split(".")[0], "subagents")
            )
        else:
            cause = "is not a file or a folder" if os.path.exists(path) else "does not exist"
            raise CorpusError(f"{named} {cause}")
    return [source for file in dict.fromkeys(files) for source in file_sources(file, problems)]


def files_under(folder: str, problems: Problems | None = None) -> list[str]:
    def complain(error: OSError) -> None:
        if problems is not None:
            problems.add("unreadable file", f"{_shown(error.filename)}: {error.strerror}")

    files = []
    for parent, folders, names in os.walk(folder, onerror=complain):
        folders[:] = sorted(set(folders) - _NOT_LOG_FOLDERS)
        files += [os.path.join(parent, name) for name in sorted(names) if not name.endswith(_NOT_LOGS)]
    return files


def file_sources(file: str, problems: Problems, host: str = "") -> list[LogSource]:
    """The file as one source, or as a source for each session if it is a database."""
    path = os.fsencode(file)
    try:
        status = os.stat(file)
        if not stat.S_ISREG(status.st_mode):
            return []
        if status.st_size % 512 == 0 and _is_database(file):  # SQLite writes whole pages
            return _database_sources(file, problems)
    except OSError as error:
        problems.add("unreadable file", f"{_shown(file)}: {error.strerror}")
        return []
    revision = _file_revision(status)
    folder = next(filter(None, (format.folder_of(file) for format in FORMATS)), "")
    return [
        LogSource("file", path, revision, status.st_size, folder=folder, modified=status.st_mtime, host=host)
    ]


def current_revisions(kind: str, path: str, revisions: set[str]) -> set[str]:
    """The revisions of the logs that are at this path now. In a repository, only `revisions` are looked for."""
    try:
        if kind == "file":
            return {_file_revision(os.stat(path))}
        if kind == "database":
            return {source.revision for source in file_sources(path, Problems())}
        if kind == "blobs" and os.path.exists(path):
            wanted = "\n".join(revisions).replace(" ", "\n").encode()
            listed = git.run(Path(path), "cat-file", "--batch-check=%(objectname)", stdin=wanted)
            present = set(listed.decode().splitlines())  # the line of an absent one ends in "missing"
            return {revision for revision in revisions if present.issuperset(revision.split())}
    except (OSError, git.GitError):
        pass
    return set()


def _file_revision(status: os.stat_result) -> str:
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _database_sources(file: str, problems: Problems) -> list[LogSource]:
    found = Problems()
    sources = []
    for format in FORMATS:
        try:
            sessions = format.database.list_sessions(Path(file), found) if format.database else []
        except UnreadableLog as error:
            found.add(error.args[0], f": {error.args[1]}")
            continue
        sources += [
            LogSource(
                "database",
                os.fsencode(file),
                f"{session.id} {session.revision}",
                name=session.id,
                folder=session.origin.folder,
                commit=session.origin.commit,
                modified=session.modified,
                host=format.host,
            )
            for session in sessions
        ]
    problems.merge(found, _shown(file))
    return sources


def _shown(file: str) -> str:
    return os.fsencode(file).decode(errors="backslashreplace")


def _is_database(file: str) -> bool:
    with open(file, "rb") as opened:
        return opened.read(len(_SQLITE_START)) == _SQLITE_START


@contextmanager
def opened(source: LogSource) -> Iterator["io.BufferedReader[Any]"]:
    """The raw bytes of a file or of blobs, from which `rewound` gives the text any number of times."""
    if source.kind == "file":
        with io.BufferedReader(io.FileIO(source.path), BUFFER_BYTES) as file:
            yield file
    else:
        chunks = [git.run(source.location, "cat-file", "blob", blob) for blob in source.revision.split()]
        yield io.BufferedReader(io.BytesIO(b"\n".join(chunks)), BUFFER_BYTES)


def rewound(file: "io.BufferedReader[Any]") -> IO[bytes]:
    file.seek(0)
    return as_utf8(file)
