"""Keeping files out of the first four, which a model reads at once, when they are no place to start."""

import re
from collections.abc import Collection, Sequence

from genome.files.extensions import is_source
from genome.index.history import Commit

LIKELIEST_FILES = 4

_BOILERPLATE = re.compile(
    r"(?:(?:un)?licen[cs]e|copying|notice|authors|contributors|code[-_]of[-_]conduct)(?:[-.](?:mit|apache|bsd)[\w.-]*)?"
    r"(?:\.md|\.txt|\.rst)?|codeowners|funding\.yml|py\.typed"
    r"|\.(?:editorconfig|gitattributes|gitkeep|keep|mailmap|git-blame-ignore-revs|ds_store|\w*ignore)",
    re.IGNORECASE,
)
# These list the names of all source files, so they would match any prompt.
_IDE_PROJECT = re.compile(
    r"\.xc(?:odeproj|workspace|assets)/|(?:^|/)\.idea/|\.(?:sln|iml|vcxproj\.filters|xcstrings)$"
)
_RECENT_COMMITS = 100
_ENOUGH_CHANGES = 4


def is_boilerplate(path: str) -> bool:
    """Whether it is a licence, an ignore file or the like. No task is about one without naming it."""
    return bool(_BOILERPLATE.fullmatch(path.rpartition("/")[2]))


def is_ide_project(path: str) -> bool:
    return bool(_IDE_PROJECT.search(path))


def kept_by_tools(paths: Collection[str], commits: Sequence[Commit]) -> set[str]:
    """The paths that change as a side effect of other work, such as a build number or an issue tracker's data."""
    commits = [commit for commit in commits[:_RECENT_COMMITS] if commit.paths]
    changes: dict[str, list[Commit]] = {path: [] for path in paths}
    for commit in commits:
        for path in changes.keys() & commit.paths:
            changes[path].append(commit)
    return {path for path, own in changes.items() if _follows_source(path, own, len(commits))}


def _follows_source(path: str, changes: Sequence[Commit], commits: int) -> bool:
    """Whether it is no source file, is in a third of all commits, and hardly ever changes unless source does."""
    if is_source(path) or len(changes) < max(_ENOUGH_CHANGES, commits / 3):
        return False
    return sum(any(map(is_source, commit.paths)) for commit in changes) >= 0.8 * len(changes)
