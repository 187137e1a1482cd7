"""The agents' usual places, and whose each log in them is."""

import hashlib
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from replay_corpus._paths import resolve
from replay_corpus._problems import Problems
from replay_corpus._repository import Repository
from replay_corpus._sources.sources import (
    LogSource,
    file_sources,
    files_under,
    named_sources,
    opened,
    rewound,
)
from replay_corpus._stream import DAMAGE

# Codex puts its instructions before the commit, and Claude Code may open with a long pasted prompt.
PEEK_BYTES = (1 << 16, 1 << 22)

_LOG_NAME = re.compile(r"\.jsonl?(?:\.gz|\.zstd?)?$")
_FIELD = re.compile(
    rb'"(cwd|directory|commit_hash|commit|projectID|gitBranch|branch|projectHash)"\s*:\s*("(?:[^"\\]|\\.)*+")'
)
_HEAD_COMMIT = re.compile(rb"Recent commits:\\n([0-9a-f]{7,40}) ")


class Origin(NamedTuple):
    """Where a log says it was recorded."""

    folder: str = ""
    commit: str = ""
    branch: str = ""
    folder_hash: str = ""


def usual_sources(problems: Problems) -> list[LogSource]:
    """Every log in the agents' usual places, whichever project it belongs to."""

    def place(variable: str, default: Path) -> Path:
        return Path(os.path.expanduser(os.environ.get(variable) or default))

    home = Path.home()
    codex = place("CODEX_HOME", home / ".codex")
    opencode = place("XDG_DATA_HOME", home / ".local/share") / "opencode"
    folders = [
        place("CLAUDE_CONFIG_DIR", home / ".claude") / "projects",
        codex / "sessions",
        codex / "archived_sessions",
        place("PI_CODING_AGENT_SESSION_DIR", place("PI_CODING_AGENT_DIR", home / ".pi/agent") / "sessions"),
        *sorted(place("GEMINI_CLI_HOME", home).glob(".gemini/tmp/*/chats")),
    ]
    files = [
        file
        for folder in folders
        if os.path.isdir(folder)
        for file in files_under(str(folder), problems)
        if _LOG_NAME.search(file)
    ]
    databases = {*opencode.glob("opencode*.db"), opencode / place("OPENCODE_DB", Path("opencode.db"))}
    files += sorted(str(database) for database in databases if os.path.isfile(database))
    return [source for file in files for source in file_sources(file, problems)]


def logged_folders(logs: Sequence[Path] = ()) -> list[Path]:
    """The working directories that the logs, or else those in the usual places, were recorded in."""
    sources = named_sources(logs, Problems()) if logs else usual_sources(Problems())
    return sorted({Path(folder) for source in sources if (folder := _origin(source).folder)})


def own_sources(sources: list[LogSource], repository: Repository) -> list[LogSource]:
    """The logs recorded in this repository, its subfolders and its worktrees, told from their first lines."""
    origins = [_origin(source) for source in sources]
    folders = {origin.folder for origin in origins} - {""}
    inside = {folder for folder in folders if repository.holds(folder)}
    # A deleted worktree is known by a commit or a branch that one of its logs recorded.
    gone = {folder for folder in folders - inside if not os.path.exists(folder)}
    strays = [origin for origin in origins if origin.folder in gone]
    commits = repository.commits([origin.commit for origin in strays])
    inside |= {
        origin.folder
        for origin in strays
        if origin.commit in commits or (_named_after(origin, repository) and not origin.commit)
    }
    hashes = {hashlib.sha256(os.fsencode(checkout)).hexdigest() for checkout in repository.checkouts}
    return [
        source
        for source, origin in zip(sources, origins, strict=True)
        if origin.folder in inside or origin.folder_hash in hashes
    ]


def _named_after(origin: Origin, repository: Repository) -> bool:
    """Whether the folder has the repository's name in it, and was on one of its topic branches."""
    topic = origin.branch not in ("main", "master", "develop", "dev", "trunk", "HEAD", "")
    named = any(part.startswith(repository.name) for part in resolve(origin.folder).split("/")[-3:])
    return topic and named and repository.branch_tip(origin.branch) is not None


def _origin(source: LogSource) -> Origin:
    if source.folder or source.kind != "file":
        return Origin(source.folder, source.project)
    fields: dict[bytes, str] = {}
    try:
        with opened(source) as file:
            for size in PEEK_BYTES:
                start = rewound(file).read(size)
                for name, value in _FIELD.findall(start):
                    if name not in fields:
                        fields[name] = msgspec.json.decode(value, type=str)
                if fields.keys() & {b"cwd", b"directory", b"projectHash"} or len(start) < size:
                    break
    except (OSError, ValueError, *DAMAGE):
        return Origin()

    def first(*names: bytes) -> str:
        return next((fields[name] for name in names if name in fields), "").replace("\0", "")

    head = _HEAD_COMMIT.search(start)
    return Origin(
        "" if b"projectHash" in fields else first(b"cwd", b"directory"),
        first(b"commit_hash", b"commit", b"projectID") or (head[1].decode() if head else ""),
        first(b"gitBranch", b"branch"),
        first(b"projectHash"),
    )
