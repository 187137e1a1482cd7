"""The agents' usual places, and which repository each log in them belongs to."""

import hashlib
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from replay_corpus.formats import BY_HOST, FORMATS, detect
from replay_corpus.formats.format import Format, Origin
from replay_corpus.paths import resolve
from replay_corpus.problems import UNKNOWN_FORMAT, UPGRADE, Problems, UnreadableLog
from replay_corpus.repository import Repository
from replay_corpus.sources.sources import (
    LogSource,
    file_sources,
    files_under,
    named_sources,
    opened,
    rewound,
)
from replay_corpus.stream import DAMAGE

# Codex puts its instructions before the commit, and Claude Code may open with a long pasted prompt.
PEEK_BYTES = (1 << 16, 1 << 22)

_LOG_NAME = re.compile(r"\.jsonl?(?:\.gz|\.zstd?)?$")
_INDEXES = ("sessions-index.json", "journal.jsonl")


def usual_sources(
    problems: Problems, checkouts: Sequence[Path] = (), formats: Iterable[Format] = FORMATS
) -> list[LogSource]:
    """Every log in the agents' usual places, whichever project it belongs to."""
    files: dict[str, str] = {}
    for format in formats:
        for place in format.places(list(checkouts)):
            if os.path.isdir(place):
                found = [file for file in files_under(str(place), problems) if _LOG_NAME.search(file)]
                files |= {file: format.host for file in found if not file.endswith(_INDEXES)}
            elif os.path.isfile(place):
                files[str(place)] = format.host
    return [source for file, host in files.items() for source in file_sources(file, problems, host)]


def logged_folders(logs: Sequence[Path] = ()) -> list[Path]:
    """The working directories that the logs, or else those in the usual places, were recorded in."""
    sources = named_sources(logs, Problems()) if logs else usual_sources(Problems())
    return sorted({Path(folder) for source in sources if (folder := _origin(source, Problems()).folder)})


def own_sources(sources: list[LogSource], repository: Repository, problems: Problems) -> list[LogSource]:
    """The logs recorded in this repository, its subfolders and its worktrees, told from their first lines."""
    origins = [_origin(source, problems) for source in sources]
    folders = {origin.folder for origin in origins} - {""}
    inside = {folder for folder in folders if repository.holds(folder)}
    # A deleted worktree is known by a commit or a branch that one of its logs recorded.
    gone = {folder for folder in folders - inside if not os.path.exists(folder)}
    from_gone = [origin for origin in origins if origin.folder in gone]
    commits = repository.commits([origin.commit for origin in from_gone])
    inside |= {
        origin.folder
        for origin in from_gone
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


def _origin(source: LogSource, problems: Problems) -> Origin:
    """Where a log was recorded. One in an agent's own folder that cannot be read is counted as a problem."""
    if source.folder or source.kind != "file":
        return Origin(source.folder, source.commit)
    try:
        with opened(source) as file:
            usual = BY_HOST.get(source.host)
            if usual and _is_placed(origin := usual.origin(rewound(file).read(PEEK_BYTES[0]))):
                return origin
            format = detect(rewound(file))[0]
            origins = (format.origin(rewound(file).read(size)) for size in PEEK_BYTES)
            return next(filter(_is_placed, origins), Origin())
    except UnreadableLog as error:
        if source.host and error.args[0] == UNKNOWN_FORMAT:
            note = f"{source.label}: a log of {BY_HOST[source.host].title} in an unknown format. {UPGRADE}"
            problems.add(UNKNOWN_FORMAT, note)
    except (OSError, ValueError, *DAMAGE) as error:
        problems.add("unreadable file", f"{source.label}: {getattr(error, 'strerror', None) or error}")
    return Origin()


def _is_placed(origin: Origin) -> bool:
    return bool(origin.folder or origin.folder_hash)
