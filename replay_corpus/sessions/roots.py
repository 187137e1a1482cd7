"""Finding where the repository was on the machine that wrote a log."""

import re
from collections.abc import Collection, Iterable, Sequence

from replay_corpus.paths import ancestors, below

# A folder with an unrelated name counts as a checkout if this many, and this share, of its opened files are ours.
# A sibling project shares a few names, such as README.md. Set with benchmarks/corpus_agreement.py.
MIN_FILES_ELSEWHERE = 3
MIN_SHARE_ELSEWHERE = 0.7

_COMMON_NAME = re.compile(
    r"[^/]*|(?:\.[^/]+|_[^/]+|node_modules)/.*|.*/(?:README\.md|package\.json|tsconfig\.json)"
    r"|src/(?:index|main|lib|types|utils|config|cli|App)\.\w+"
)
_NESTED_WORKTREE = re.compile(r"(?:\.[\w-]+/worktrees|\.worktrees)/[^/]+(?=/|$)")


class Layout:
    """The repository's files, against which recorded paths are tried."""

    def __init__(self, files: Collection[str], local_roots: Sequence[str], names: Collection[str]) -> None:
        self._names = names
        self._files = files
        self._folders = {
            folder for parent in {f.rpartition("/")[0] for f in files} for folder in ancestors(parent + "/")
        }
        self._local_roots = local_roots

    def roots(self, folders: Sequence[str], opened: Sequence[str], began_here: bool) -> list[str]:
        """The checkouts that a session worked in, longest first, from its working directories and files.

        `began_here` says that the first working directory is known to be in this repository.
        """
        paths = [path for path in opened if path.startswith("/")]
        everything = [*folders, *paths]
        roots = [
            root for root in self._local_roots if any(below(path, root) is not None for path in everything)
        ]
        votes = self._votes(paths)
        siblings: list[str] = []
        if not any(below(folder, root) is not None for root in roots for folder in folders[:1]):
            first = self._first_root(folders, paths)
            better = self._instead_of(first[0], [*roots, *votes], paths) if first and not began_here else []
            siblings = first if better else []
            roots = list(dict.fromkeys(roots + (better or first)))
        for root, known in sorted(votes.items()):
            if root not in roots + siblings and self._is_other_checkout(root, known, roots, folders, paths):
                roots.append(root)
        return sorted(roots, key=len, reverse=True)

    def tracks(self, path: str, roots: Sequence[str]) -> bool:
        return relative(path, roots) in self._files

    def _first_root(self, folders: Sequence[str], paths: Sequence[str]) -> list[str]:
        """The first working directory, or a folder above it if more of the paths match from there."""
        candidates = [folders[0], *ancestors(folders[0])] if folders else _parents(paths)
        return [max(candidates, key=lambda root: self._fit(root, paths, folders))] if candidates else []

    def _instead_of(self, first: str, others: Sequence[str], paths: Sequence[str]) -> list[str]:
        """Our checkout, if the session began in another project's folder and went on to work in ours."""

        def fit(root: str) -> tuple[bool, int, int]:
            """Whether the folder has our name, how many distinctive files in it are ours, and how many are not."""
            names = {name for path in paths if (name := relative(path, [root])) and is_distinctive(name)}
            ours = sum(name in self._files for name in names)
            return root in self._local_roots or folder_name(root) in self._names, ours, len(names) - ours

        apart = [root for root in others if below(root, first) is None and below(first, root) is None]
        if not apart:
            return []
        best = max(apart, key=lambda root: fit(root)[:2])
        (first_named, first_ours, first_not), (named, ours, not_ours) = fit(first), fit(best)
        if first_named or first_ours > first_not:
            return []
        convincing = ours > max(not_ours, first_ours) and (
            first_not > first_ours or ours >= MIN_FILES_ELSEWHERE
        )
        return [best] if convincing or (named and first_not and not first_ours) else []

    def _fit(self, root: str, paths: Sequence[str], folders: Sequence[str]) -> tuple[int, int]:
        """How many paths are our files, and how many are in our folders, if this is the root."""
        names = [name for path in paths if (name := relative(path, [root]))]
        parents = [name.rpartition("/")[0] for name in names] + [below(f, root) for f in folders]
        return sum(name in self._files for name in names), sum(name in self._folders for name in parents)

    def _votes(self, paths: Iterable[str]) -> dict[str, int]:
        """For each folder, how many paths are one of our files below it. The longest match of each counts."""
        votes: dict[str, int] = {}
        for path in paths:
            cut = 0
            while (cut := path.find("/", cut + 1)) > 0:
                if path[cut + 1 :] in self._files:
                    votes[path[:cut]] = votes.get(path[:cut], 0) + 1
                    break
        return votes

    def _is_other_checkout(
        self, root: str, known: int, roots: list[str], folders: Sequence[str], paths: Sequence[str]
    ) -> bool:
        """Whether a folder that holds `known` of our files is a worktree or a second clone."""
        total = sum(below(path, root) is not None for path in paths)
        alike = known >= MIN_FILES_ELSEWHERE and known >= MIN_SHARE_ELSEWHERE * total
        insides = [inner for other in roots if (inner := below(root, other)) is not None]
        if insides:
            inner = min(insides, key=len)
            if inner.partition("/")[0] in self._folders:
                return False
            # The agent may have been started in a folder that holds several projects.
            started_above = "/" not in inner and not any(self.tracks(path, roots) for path in paths)
            telling = any(
                "/" in name and name in self._files for path in paths if (name := below(path, root))
            )
            return "worktree" in inner or (alike and root in folders) or (started_above and telling)
        names = set(map(folder_name, roots))
        named = folder_name(root) in names or (
            "worktree" in root and any(name in root.lower() for name in names)
        )
        return alike or named


def _parents(paths: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(folder for path in paths for folder in ancestors(path)))


def is_distinctive(name: str) -> bool:
    """Whether a path helps to identify a project. `README.md` and `src/index.ts` do not."""
    return _COMMON_NAME.fullmatch(name) is None


def folder_name(root: str) -> str:
    """The name of a checkout's folder, or of the checkout that a worktree is nested in."""
    return _NESTED_WORKTREE.sub("", root).rstrip("/").rpartition("/")[2].lower()


def is_root(path: str, roots: Iterable[str]) -> bool:
    return relative(f"{path}/x".removeprefix("./"), roots) == "x"


def relative(path: str, roots: Iterable[str]) -> str | None:
    """The path from the repository's root, or None if it is outside."""
    if path.startswith("/"):
        name = next((name for root in roots if (name := below(path, root)) is not None), None)
    else:
        name = None if path in (".", "..") or path.startswith("../") else path
    if name and name.startswith("."):
        if nested := _NESTED_WORKTREE.match(name):
            name = name[nested.end() + 1 :]
        if name.partition("/")[0] == ".git":
            return None
    return name or None
