"""What the graph needs to know about each file. It is cached apart from the outline, so that it loads quickly."""

import marshal
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from genome.files.snapshot import Snapshot
from genome.files.text import FileText
from genome.index import tsconfig
from genome.index.index import Index
from genome.index.resolve import PACKAGE_NAMES, is_package_manifest, package_folders
from genome.parsing.languages import Language, source_language
from replay_corpus.base.deadline import NEVER, Deadline

if TYPE_CHECKING:
    from genome.parsing.outline import Definition, Outline

_SYMBOL = re.compile(r"[\w$][\w$.:!?-]{0,59}")
_TYPE_KINDS = {"class", "interface", "enum", "type", "module"}
_MAX_MEMBERS = 10
_FILES_PER_STEP = 500


class Facts(NamedTuple):
    """Names are joined by spaces, the most prominent first."""

    types: str
    functions: str
    variables: str
    members: str
    """Its types' longest methods."""
    uses: str
    imports: tuple[str, ...]


def read_facts(
    index: Index, snapshot: Snapshot, paths: Sequence[str], deadline: Deadline = NEVER
) -> dict[str, Facts]:
    """Reads the paths in order, until the deadline."""

    def make(missing: list[str]) -> list[tuple[str, bytes]]:
        outlines = index.outlines(snapshot, missing, deadline.share(0.8))
        return [
            (path, marshal.dumps(tuple(facts_of(outline, source_language(path)))))
            for path, outline in outlines.items()
        ]

    facts: dict[str, Facts] = {}
    for start in deadline.during(range(0, len(paths), _FILES_PER_STEP)):
        values = index.by_blob("facts", snapshot, paths[start : start + _FILES_PER_STEP], make, deadline)
        facts |= {path: Facts(*marshal.loads(value)) for path, value in values.items()}
    return facts


def read_packages(
    index: Index, snapshot: Snapshot, paths: Sequence[str], deadline: Deadline = NEVER
) -> dict[str, str]:
    """By path, the package name in each manifest and the summary of each tsconfig."""
    found = _texts(
        index.from_text("package", snapshot, filter(is_package_manifest, paths), _package_name, deadline)
    )
    packages = package_folders(found)
    wanted = {
        path
        for path in paths
        if path.endswith(".json") and tsconfig.CONFIG_NAME.fullmatch(path.rpartition("/")[2])
    }
    for _ in range(tsconfig.MAX_EXTENDS_DEPTH):
        configs = _texts(index.from_text("tsconfig", snapshot, wanted, _summary, deadline))
        found |= configs
        bases = {base for path in configs for base in tsconfig.extended(path, configs[path], packages)}
        bases |= {other for path in configs for other in tsconfig.referenced(path, configs[path])}
        wanted = {
            path for path in bases - found.keys() if path in snapshot.files and not is_package_manifest(path)
        }
    return found


def _package_name(file: FileText) -> bytes:
    match = PACKAGE_NAMES[file.path.rpartition("/")[2]].search(file.text)
    return match[1] if match else b""


def _summary(file: FileText) -> bytes:
    return tsconfig.summarise(file.string).encode()


def _texts(values: Mapping[str, bytes]) -> dict[str, str]:
    return {path: value.decode(errors="replace") for path, value in sorted(values.items()) if value}


def facts_of(outline: "Outline", language: Language) -> Facts:
    groups: dict[str, dict[str, None]] = {"type": {}, "function": {}, "variable": {}, "member": {}}
    for group, each in sorted(_grouped(outline), key=lambda pair: _prominence(pair[1])):
        if group != "member" or len(groups[group]) < _MAX_MEMBERS:
            groups[group][each.name] = None
    types, functions, variables, members = (" ".join(names) for names in groups.values())
    return Facts(
        types, functions, variables, members, " ".join(sorted(_uses(outline, language))), outline.imports
    )


def _grouped(outline: "Outline") -> Iterator[tuple[str, "Definition"]]:
    """The definitions that another file could use."""
    definitions = outline.definitions
    holders = {each.parent for each in definitions if each.kind in _TYPE_KINDS}
    for position, each in enumerate(definitions):
        around = definitions[each.parent].kind if each.parent is not None else "module"
        is_namespace = each.kind == "module" and position in holders  # many files open the same one
        if each.kind == "impl" or is_namespace or each.name == "default" or not _SYMBOL.fullmatch(each.name):
            continue
        if each.kind == "method" and around not in ("function", "method"):
            yield "member", each
        elif around == "module":
            yield (
                "type" if each.kind in _TYPE_KINDS else "variable" if each.kind == "variable" else "function",
                each,
            )


def _prominence(definition: "Definition") -> tuple[bool, int]:
    """Public before private, and long before short."""
    return definition.name.startswith("_"), definition.start_byte - definition.end_byte


def _uses(outline: "Outline", language: Language) -> set[str]:
    """The names that it may take from other files. A plain word such as `map` is usually local or built in."""
    calls = {name for each in outline.definitions for name in each.calls}
    names = calls.union(*(each.references for each in outline.definitions))
    distinctive = {name for name in names if not (name.isalpha() and name.islower())}
    return distinctive.union(outline.names, () if language.sees == "imports" else calls)
