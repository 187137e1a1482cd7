"""Telling copied code from a project's own, in folders called `vendor`, `vendors`, `external` and the like.

The name alone is not enough. Each package or file in such a folder is decided by evidence, such as a licence.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from genome.files.extensions import is_program
from genome.files.roles import Role, is_usually_copied, vendor_folder
from genome.files.snapshot import Snapshot
from genome.files.text import FileText
from genome.index.graph_inputs import read_facts, read_packages
from genome.index.history import Commit, read_history
from genome.index.index import Index
from genome.index.resolve import Resolver
from genome.parsing.languages import language_of, source_language
from replay_corpus.base.deadline import Deadline

# Paths from the folder itself.
_PACKAGE_MANAGER_FILE = re.compile(
    r"composer/(?:installed\.json|autoload_real\.php)|Manifest\.lock|pyvenv\.cfg|(?:bin|Scripts)/activate_this\.py"
    r"|(?:Pods\.xcodeproj|Target Support Files|bundle/ruby)/.*|[^/]+(?:\.dist-info/.*|/\.cargo-checksum\.json|/\.hex)"
)
# A project may give its own files these names, so they count only in the folder where that package manager puts them.
_IN_ITS_OWN_FOLDER = re.compile(
    r"_?vendor/(?:modules\.txt|vendor\.(?:json|txt)|autoload\.php|(?:github\.com|golang\.org|gopkg\.in)/.*)"
    r"|Carthage/Checkouts/.*|venv/(?:bin|Scripts)/activate"
)
_LICENCE_FILE = re.compile(r"(?:\w+[-_.])?(?:(?:un)?licen[cs]e|copying)(?:[-_.][\w.-]*)?", re.IGNORECASE)
_MANIFEST = re.compile(
    r"package\.json|bower\.json|composer\.json|Cargo\.toml|go\.mod|pyproject\.toml|setup\.py|PKG-INFO|mix\.exs"
    r"|pubspec\.yaml|Package\.swift|README\.chromium|.*\.(?:gemspec|podspec)"
)
_PRIVATE = re.compile(rb'"private"\s*:\s*true|\bpublish\s*=\s*false|\bpublish_to:\s*.?none')
_COPYRIGHT = re.compile(rb"(?:copyright|\(c\)|\xc2\xa9)[^\n]{0,200}|@license[^\n]{0,80}|/\*![^\n]{5,80}")
_LICENCE_WORDS = re.compile(rb"licen[cs]e|permission|redistribut|public domain|\bmit\b|\bbsd\b")
_TERMS = re.compile(
    rb"(?i)copyright|hereby grant|redistribut|warrant(?:y|ies)|public domain|\b(?:mit|bsd|apache) licen"
)
_NOT_A_HOLDER = re.compile(rb"copyright|\(c\)|all rights reserved|present|[^a-z]")
_USUAL_PLACE = re.compile(r"(?:(?:.*/)?(?:static|public|assets|wwwroot)/(?:\w+/)?)?[^/]+")
_HEAD_BYTES = 1500
_FILES_READ_PER_ENTRY = 12
_OWN_FILES_READ = 60
_IMPORTING_SHARE = 0.25
_EDITS_OF_OWN_CODE = 3
_UNTOUCHED_FILES, _UNTOUCHED_COMMITS = 20, 100


def find_vendored(
    index: Index, snapshot: Snapshot, roles: Mapping[str, Role], deadline: Deadline
) -> dict[str, str]:
    """The evidence that each `maybe-vendored` file was copied in, or "" if undecided. Own files are omitted."""
    folders: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for path in (path for path, role in roles.items() if role == "maybe-vendored"):
        inner = snapshot.inner(path)
        folder = path.removesuffix(inner) + vendor_folder(inner.rpartition("/")[0])
        folders[folder][path[len(folder) + 1 :].partition("/")[0]].append(path)
    project = _Project(index, snapshot, roles, deadline)
    return dict(found for folder, entries in folders.items() for found in _decide(project, folder, entries))


def _decide(project: "_Project", folder: str, entries: Mapping[str, list[str]]) -> Iterator[tuple[str, str]]:
    everything = [path for paths in entries.values() for path in paths]
    for path in everything:
        if _PACKAGE_MANAGER_FILE.fullmatch(path, len(folder) + 1) or _IN_ITS_OWN_FOLDER.fullmatch(
            path, folder.rfind("/") + 1
        ):
            yield from ((each, f"a package manager wrote {path}") for each in everything)
            return
    is_usual = is_usually_copied(folder)
    shared = project.licence([path for path in everything if path.rpartition("/")[0] == folder])
    rest = []
    for paths in entries.values():
        licence = project.licence(paths) or shared
        manifest = _manifest(folder, paths) if is_usual and not licence else ""
        if manifest and (project.is_private(manifest) or project.is_edited_with(paths)):
            continue  # one of the project's own packages
        evidence = (
            licence
            or (manifest and f"it has a manifest of its own, {manifest}")
            or project.foreign_notice(paths)
        )
        # Copied code does not import the project. In `vendor/`, a licence settles it without a look.
        if evidence and ((licence and is_usual) or not project.imports_project(paths)):
            yield from ((path, evidence) for path in paths)
        else:
            rest += paths
    if is_usual and rest and (verdict := _without_markers(project, folder, rest)) is not None:
        yield from ((path, verdict) for path in rest)


def _without_markers(project: "_Project", folder: str, paths: Sequence[str]) -> str | None:
    """For what has no licence or manifest in `vendor/` or `third_party/`. None if it is own, and "" if undecided."""
    if project.imports_project(paths) or project.is_edited_with(paths):
        return None
    if untouched := project.untouched(paths):
        return untouched
    inner = project.snapshot.inner(folder)
    if not _USUAL_PLACE.fullmatch(inner):
        return None if inner.lower().endswith("/vendor") else ""  # elsewhere, a vendor is someone who sells
    return "" if project.is_imported(folder, paths) else f"no import links {folder}/ with the project"


def _manifest(folder: str, paths: Sequence[str]) -> str:
    """The outermost manifest. One directly in `folder` does not count: it makes that a package of the project."""
    found = (path for path in paths if _MANIFEST.fullmatch(path.rpartition("/")[2]))
    return min((path for path in found if path.rpartition("/")[0] != folder), key=len, default="")


class _Project:
    """The project's own files, to which a possibly vendored one is compared."""

    def __init__(
        self, index: Index, snapshot: Snapshot, roles: Mapping[str, Role], deadline: Deadline
    ) -> None:
        self._index = index
        self.snapshot = snapshot
        self._roles = roles
        self._deadline = deadline

    def licence(self, paths: Sequence[str]) -> str:
        """A licence file among the paths, as a reason, or "". A copy of the project's own does not count."""
        files = self.snapshot.files
        foreign = (path for path in paths if _is_licence(path) and files[path].blob not in self._own_licences)
        return next((f"it has a licence of its own, {path}" for path in foreign if self._has_terms(path)), "")

    def is_private(self, manifest: str) -> bool:
        """Whether the manifest forbids publishing, so that the package cannot have come from a registry."""
        return self._contains("private", manifest, _PRIVATE)

    def foreign_notice(self, paths: Sequence[str]) -> str:
        """A reason, if most of the files start with a licence notice that names another copyright holder."""
        sample = _sample([path for path in paths if is_program(path)], _FILES_READ_PER_ENTRY)
        holders = self._holders(sample)
        foreign = [path for path, holder in holders.items() if holder and holder not in self._own_holders]
        return f"{foreign[0]} has another project's licence notice" if 2 * len(foreign) > len(sample) else ""

    def imports_project(self, paths: Sequence[str]) -> bool:
        """Whether a fair share of the files import the project's source."""
        sample = _sample([path for path in paths if language_of(path)], _FILES_READ_PER_ENTRY)
        importers = 0
        for path, facts in read_facts(self._index, self.snapshot, sample, self._deadline).items():
            targets = (self._resolver.resolve(path, source_language(path), each) for each in facts.imports)
            importers += not self._own_modules.isdisjoint(targets)
        return importers > 0 and importers >= _IMPORTING_SHARE * len(sample)

    def is_imported(self, folder: str, paths: Sequence[str]) -> bool:
        """Whether the project's source imports any of the files, or there was no time to tell."""
        targets = {*paths, *(path[: path.rfind("/") + 1] for path in paths)}
        names = {
            name.partition(".")[0] for path in paths for name in path[folder.rfind("/") + 1 :].split("/")
        }
        code = [path for path in self._own if language_of(path)]
        facts = read_facts(self._index, self.snapshot, code, self._deadline)
        return self._deadline.passed() or any(
            self._resolver.resolve(path, source_language(path), specifier) in targets
            for path in facts
            for specifier in facts[path].imports
            if not names.isdisjoint(specifier.replace(".", "/").split("/"))
        )

    def is_edited_with(self, paths: Sequence[str]) -> bool:
        """Whether the files keep changing in the same commits as the project's source."""
        inside = set(filter(is_program, paths))
        together = (commit for commit in self._commits if not self._own_modules.isdisjoint(commit.paths))
        edits = sum(len(inside.intersection(commit.paths)) for commit in together if not commit.is_bot)
        return edits >= _EDITS_OF_OWN_CODE * max(1, len(inside))

    def untouched(self, paths: Sequence[str]) -> str:
        """A reason, if many files were added at once and never edited in a long history."""
        inside, commits = set(filter(is_program, paths)), self._commits
        touching = sum(not inside.isdisjoint(commit.paths) for commit in commits)
        if len(inside) < _UNTOUCHED_FILES or len(commits) < _UNTOUCHED_COMMITS or touching > 1:
            return ""
        return f"none of its {len(inside):,} source files was edited in {len(commits):,} commits"

    @cached_property
    def _commits(self) -> Sequence[Commit]:
        return read_history(self._index, self.snapshot.commit, self._deadline).commits

    @cached_property
    def _own(self) -> list[str]:
        return [path for path, role in self._roles.items() if role == "source"]

    @cached_property
    def _own_modules(self) -> set[str]:
        """As the resolver names them: files, and folders with a final slash."""
        return {*self._own, *(path[: path.rfind("/") + 1] for path in self._own)}

    @cached_property
    def _top_licences(self) -> list[str]:
        return [path for path in self._own if "/" not in self.snapshot.inner(path) and _is_licence(path)]

    @cached_property
    def _own_licences(self) -> set[str]:
        return {self.snapshot.files[path].blob for path in self._top_licences}

    @cached_property
    def _own_holders(self) -> set[bytes]:
        sample = _sample([path for path in self._own if is_program(path)], _OWN_FILES_READ)
        return set(self._holders([*self._top_licences, *sample]).values())

    @cached_property
    def _resolver(self) -> Resolver:
        return Resolver(self._roles, read_packages(self._index, self.snapshot, self._own, self._deadline))

    def _has_terms(self, licence: str) -> bool:
        """A name such as `driver-license.md` may be a page about licences, so its text decides."""
        has_usual_name = licence.rpartition("/")[2].startswith(("LICEN", "UNLICEN", "COPYING"))
        return has_usual_name or self._contains("terms", licence, _TERMS)

    def _contains(self, kind: str, path: str, pattern: re.Pattern[bytes]) -> bool:
        found = self._index.from_text(
            kind, self.snapshot, [path], lambda file: b"1" * bool(pattern.search(file.text)), self._deadline
        )
        return any(found.values())

    def _holders(self, paths: Sequence[str]) -> dict[str, bytes]:
        return self._index.from_text("holder", self.snapshot, paths, _holder, self._deadline)


def _is_licence(path: str) -> bool:
    return bool(_LICENCE_FILE.fullmatch(path.rpartition("/")[2])) and (
        "." not in path.rpartition("/")[2] or path.endswith((".md", ".txt", ".rst")) or path[-3:].isupper()
    )


def _holder(file: FileText) -> bytes:
    """The letters of the copyright line in a licence notice at the top of a file, without years."""
    head = file.text[:_HEAD_BYTES].lower()
    notice = _LICENCE_WORDS.search(head) and _COPYRIGHT.search(head)
    return _NOT_A_HOLDER.sub(b"", notice[0]) if notice else b""


def _sample(paths: Sequence[str], count: int) -> Sequence[str]:
    return paths[:: len(paths) // count + 1]
