"""Naming the files that were not searched but look relevant to a question, each with the reason."""

import os
import re
from collections.abc import Iterator, Sequence, Set
from math import log

from evidence.index.chunk_index import ChunkIndex
from evidence.index.file_index import DEFINES, MEMBER_OF
from evidence.index.scope import OWN_ANSWER, Scope
from evidence.index.secret_files import holds_key
from evidence.index.terms import count_terms, named_symbols
from genome.files.extensions import is_media, is_program, is_source
from genome.files.listing import Disk, os_path, stamp_of
from genome.files.roles import is_prose
from genome.files.text import FileText, read_text
from genome.index.words import Word, checksum, look_up, pack, parts, path_words
from replay_corpus.base.deadline import NEVER, Deadline

MAX_NAMED = 3
_QUESTION_CHARS = 2000
_FILE_NAME = re.compile(r"[A-Za-z0-9_@+./-]+")
# Reading stops here, and the other files are judged by their paths. The likeliest are read first.
_MAX_FILES_READ, _MAX_BYTES_READ = 1500, 30_000_000
_MAX_OVERSIZED_FILES, _MAX_OVERSIZED_BYTES = 5, 20_000_000
_ENOUGH_RARE_TERMS = 3
_MIN_COVERAGE = 0.6
_TERMS_PER_HIT = 500  # a bundle has every word somewhere, so in a longer file a word has to recur to count
_NAMED_FILE = 3.0  # above any coverage


def not_searched(
    scope: Scope, corpus: ChunkIndex, question: str, deadline: Deadline = NEVER
) -> list[tuple[str, str]]:
    """At most `MAX_NAMED` paths with their reasons, the likeliest first. A secrets file is judged by its path alone."""
    question = question[:_QUESTION_CHARS]
    query = _WeightedTerms(corpus, question)
    indexed = corpus.file_numbers.keys()
    candidates = [
        path for path in (*scope.left_out, *corpus.entries) if path not in indexed and not is_media(path)
    ]
    known = scope.policy.words
    by_path = {path: query.path_coverage(known.get(path) or path_words(path)) for path in candidates}
    contents = _read_terms(scope, sorted(candidates, key=lambda path: -by_path[path]), deadline)
    scores = {
        path: query.coverage(path, contents[path]) if path in contents else by_path[path] for path in by_path
    }
    scores |= dict.fromkeys(_named_files(scope, indexed, question), _NAMED_FILE)
    likely = sorted(
        (path for path in scores if scores[path] >= _MIN_COVERAGE), key=lambda path: -scores[path]
    )
    found: list[tuple[str, str]] = []
    for path in likely[: 10 * MAX_NAMED]:
        if len(found) < MAX_NAMED and (reason := why_not_searched(scope, path)) and reason != OWN_ANSWER:
            found.append((path, reason))
    return found


def why_not_searched(scope: Scope, path: str) -> str | None:
    """The reason for a path from the repository's root, or None if the file is searched."""
    snapshot = scope.snapshot
    if path not in snapshot.files:
        return _why_not_listed(scope, path)
    if path in scope.left_out:
        return scope.left_out[path]
    return next(map(scope.content_reason, snapshot.texts([path])), None)


class _WeightedTerms:
    """A question's terms, each weighed by how rare it is in what was searched."""

    def __init__(self, corpus: ChunkIndex, question: str) -> None:
        rarest = log(len(corpus) + 2)
        compounds = {
            "".join(split): name for name in named_symbols(question) if len(split := parts(name)) > 1
        }
        rarities = {term: corpus.rarity(term) / rarest for term in count_terms(question)}
        self._weights = {checksum(term): rarity for term, rarity in rarities.items() if term not in compounds}
        self._enough = min(_ENOUGH_RARE_TERMS, sum(self._weights.values())) or 1
        self._symbols = {
            checksum(term): rarities.get(term, 0)
            for term, name in compounds.items()
            if not any(len(corpus.holders(mark + name)) for mark in (DEFINES, MEMBER_OF))
        }
        self._all = frozenset([*self._weights, *self._symbols])

    def coverage(self, path: str, packed: bytes) -> float:
        """The share of the question's terms in the file, plus a bonus for a symbol that no searched file defines."""
        length, counts = look_up(packed, self._all)
        shares = {word: min(1, count * _TERMS_PER_HIT / length) for word, count in counts.items()}
        shares |= dict.fromkeys(self._all.intersection(path_words(path)), 1)
        held = sum(self._weights.get(word, 0) * share for word, share in shares.items())
        symbol = max((self._symbols.get(word, 0) for word in counts if not is_prose(path)), default=0)
        return min(1, held / self._enough) + min(1, symbol)

    def path_coverage(self, in_path: Sequence[Word]) -> float:
        """The same for a file that was not read, from the words of its path."""
        held = sum([self._weights.get(word, 0) for word in self._all.intersection(in_path)])
        return min(1, held / self._enough)


def _read_terms(scope: Scope, paths: Sequence[str], deadline: Deadline) -> dict[str, bytes]:
    snapshot = scope.snapshot
    chosen: list[str] = []
    oversized, room = [], _MAX_BYTES_READ
    for path in paths:
        blob, size = snapshot.files[path]
        if scope.is_secret(path):
            continue
        if not blob and size and snapshot.live and is_program(path):
            oversized.append(path)
        elif blob and size <= room and len(chosen) < _MAX_FILES_READ:
            chosen.append(path)
            room -= size

    packed = scope.index.from_text("left out terms", snapshot, chosen, _packed_terms, deadline)
    return packed | dict(_oversized_terms(scope, oversized[:_MAX_OVERSIZED_FILES], deadline))


def _oversized_terms(scope: Scope, paths: Sequence[str], deadline: Deadline) -> Iterator[tuple[str, bytes]]:
    """A snapshot has no id for the bytes of such a file, so its terms are stored with its stamp."""
    disk, store = Disk(scope.snapshot.repo.root), scope.index.store
    for path in deadline.during(paths):
        if status := disk.stat(path):
            key, stamp = f"oversized terms:{path}", (stamp_of(status), scope.snapshot.encoding(path))
            saved = store.load(key, deadline)
            if not saved or saved[0] != stamp:
                data = disk.read(path, _MAX_OVERSIZED_BYTES) or b""
                saved = stamp, _packed_terms(read_text(path, data, scope.snapshot.encoding(path)))
                store.save(key, saved, deadline)
            yield path, saved[1]


def _packed_terms(file: FileText) -> bytes:
    """Source with zero bytes in it is most often UTF-16 that lacks its mark, and is worth naming."""
    is_withheld = (file.kind == "binary" and not is_source(file.path)) or holds_key(file)
    return pack(b"" if is_withheld else file.text.replace(b"\0", b""))


def _named_files(scope: Scope, indexed: Set[str], question: str) -> Iterator[str]:
    """The files that the question names, by path or by a name that no searched file has."""
    snapshot = scope.snapshot
    names = {name.rstrip(".").removeprefix("./") for name in _FILE_NAME.findall(question)}
    for name in sorted(name for name in names if "." in name or "/" in name)[:20]:
        fitting = [path for path in snapshot.files if path.endswith(name) and f"/{path}".endswith(f"/{name}")]
        if indexed.isdisjoint(fitting):
            yield from fitting[:MAX_NAMED]
        if not fitting and snapshot.live and snapshot.complete and Disk(snapshot.repo.root).stat(name):
            yield name


def _why_not_listed(scope: Scope, path: str) -> str:
    snapshot = scope.snapshot
    folder, on_disk = snapshot.repo.folder, snapshot.repo.root / os_path(path)
    is_outside = (
        os.path.isabs(path) or ".." in path.split("/") or (folder and not path.startswith(f"{folder}/"))
    )
    if is_outside:
        return "outside the folder that is searched"
    if path in snapshot.links or (snapshot.live and os.path.realpath(on_disk) != str(on_disk)):
        return "a symbolic link, or behind one"
    if not snapshot.live or not os.path.isfile(on_disk):
        return "there is no such file" if snapshot.live else "not in this commit"
    if not snapshot.complete:
        return "there was no time to list it"
    return (
        "ignored by git, or in a nested repository"
        if snapshot.repo.git_dir
        else "ignored by .gitignore or by name"
    )
