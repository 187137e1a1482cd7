"""Keeping files out of the first four, which a model reads at once, when they are no place to start."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from genome.files.extensions import is_program, is_source
from genome.files.roles import is_prose
from genome.index.history import Commit
from genome.index.words import path_words, words
from genome.map.signals import folder_of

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
_COMMITS_FOR_FOLDERS = 300
_ENOUGH_CHANGES = 4
_WRITTEN_ONCE = 2  # changes, to allow for a correction or a mark that it is done
# A site may be written in the language of the product, so that only its name tells them apart.
_SITE = re.compile(r"(?:[^/]+/)?(?:www|website|site|marketing|landing)/", re.IGNORECASE)
_FILE_OR_COMMAND = re.compile(r"^/\S+|(?<!\S)[^\s/]*/\S*\.\w+")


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


def unrelated_pages(paths: Collection[str], commits: Sequence[Commit], prompt: str) -> set[str]:
    """The specs and marketing pages that the prompt is not about. They describe the product, so they match any task.

    The prompt is about one if it has a word of its folder, or a word of its name or of its commits that work on the
    code has never used.
    """
    commits = commits[:_COMMITS_FOR_FOLDERS]
    sites = tuple(folder for folder in set(map(_outer_folder, paths)) if _is_site(folder, commits))
    in_sites = {path for path in paths if path.startswith(sites)}
    specs = _specs(set(paths) - in_sites, commits)
    # A prompt that points at one spec is not about the others in its folder.
    about_specs = _about(specs, _FILE_OR_COMMAND.sub(" ", prompt), commits, sites)
    return (specs - about_specs) | (in_sites - _about(in_sites, prompt, commits, sites))


def _about(pages: set[str], prompt: str, commits: Sequence[Commit], sites: tuple[str, ...]) -> set[str]:
    if not pages:
        return set()
    query = set(words(prompt))
    not_in_code = query.copy()
    for commit in commits:
        if programs := _programs_outside(sites, commit):
            not_in_code.difference_update(commit.words, *map(path_words, programs))
    by_commit = {
        path for commit in commits if not_in_code.intersection(commit.words) for path in commit.paths
    }
    return {
        path
        for path in pages
        if path in by_commit
        or query.intersection(words(folder_of(path)))
        or not_in_code.intersection(path_words(path))
    }


def _specs(paths: Collection[str], commits: Sequence[Commit]) -> set[str]:
    """The documents that were written once, in folders to which commits keep adding such documents."""
    changes = Counter(path for commit in commits for path in commit.paths if is_prose(path))
    documents = {path for path in paths if is_prose(path) and changes[path] <= _WRITTEN_ONCE}

    def holds_specs(folder: str) -> bool:
        counts = [count for path, count in changes.items() if path.startswith(folder)]
        is_growing = len(counts) >= _ENOUGH_CHANGES and len(_commits_in(folder, commits)) >= _ENOUGH_CHANGES
        return is_growing and sum(counts) <= _WRITTEN_ONCE * len(counts)

    folders = tuple(filter(holds_specs, set(map(_outer_folder, documents))))
    return {path for path in documents if path.startswith(folders)}


def _is_site(folder: str, commits: Sequence[Commit]) -> bool:
    """Whether it holds pages that keep to commits of their own, while most work is on code elsewhere."""
    own = _commits_in(folder, commits)
    changed = [path for commit in own for path in commit.paths if path.startswith(folder)]
    pages = sum(path.endswith((".html", ".css")) for path in changed)
    if len(own) < _ENOUGH_CHANGES or not (pages > len(changed) / 2 or _SITE.match(folder)):
        return False
    with_code = sum(bool(_programs_outside(folder, commit)) for commit in own)
    on_code = sum(bool(_programs_outside(folder, commit)) for commit in commits)
    return with_code <= len(own) / 4 and on_code > len(own)


def _outer_folder(path: str) -> str:
    """A site's folder, or else the one at the top, with its slash. It is "" for a file at the top."""
    site = _SITE.match(path)
    return site[0] if site else path[: path.find("/") + 1]


def _commits_in(folder: str, commits: Sequence[Commit]) -> list[Commit]:
    return [commit for commit in commits if folder and any(path.startswith(folder) for path in commit.paths)]


def _programs_outside(folders: str | tuple[str, ...], commit: Commit) -> list[str]:
    return [path for path in commit.paths if not path.startswith(folders) and is_program(path)]
