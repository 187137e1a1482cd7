"""The import aliases of `tsconfig.json` and `jsconfig.json`: `paths` and `baseUrl`, in all configs that apply."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

CONFIG_NAME = re.compile(r"[tj]sconfig(?:[.-][\w.-]{1,60})?\.json")
MAX_EXTENDS_DEPTH = 8
# A repository's file must not be able to make resolving slow.
_MAX_BASES, _MAX_ALIASES, _MAX_TARGETS, _MAX_CONFIGS_PER_FOLDER, _MAX_SPECIFIER_CHARS = 8, 2000, 8, 8, 200
_MAX_JSON5_CHARS = 30_000  # json5 reads about 50,000 characters a second
_ABOUT_IMPORTS = re.compile(r'(?:^|[\r\n])(?![ \t]*//)[^\r\n]*?"(?:extends|references|baseUrl|paths)"')
"""One of the keys, outside a comment line. `tsc --init` writes them all in comments, which json5 is slow to read."""
_CONFIG_DIR = "${configDir}"


class _Options(NamedTuple):
    """Each option comes with the folder of the file that set it."""

    base_url: tuple[str, str] | None = None
    paths: tuple[str, Mapping[str, list[str]]] | None = None


def summarise(text: str) -> str:
    """What a config says of imports, as plain JSON. Empty if that is nothing, or if the file is not valid."""
    try:
        config = _parse(text) if _ABOUT_IMPORTS.search(text) else None
    except (ValueError, RecursionError):
        return ""
    options = _table(_table(config).get("compilerOptions"))
    summary: dict[str, Any] = {}
    if bases := _strings(_table(config).get("extends"))[:_MAX_BASES]:
        summary["extends"] = bases
    listed = _table(config).get("references")
    paths = [_table(each).get("path") for each in listed] if isinstance(listed, list) else []
    if references := [path for path in _strings(paths) if path.endswith(".json")][:_MAX_BASES]:
        summary["references"] = references
    if isinstance(options.get("baseUrl"), str):
        summary["baseUrl"] = options["baseUrl"]
    if isinstance(options.get("paths"), dict):
        aliases = list(options["paths"].items())[:_MAX_ALIASES]
        summary["paths"] = {alias: _strings(targets)[:_MAX_TARGETS] for alias, targets in aliases}
    return json.dumps(summary) if summary else ""


def extended(path: str, summary: str, packages: Mapping[str, str]) -> Iterator[str]:
    """The paths that the config's `extends` may mean, weakest first. `packages` gives folders by name."""
    for base in json.loads(summary).get("extends", ()):
        folder = posixpath.dirname(path)
        if not base.startswith("."):
            parts = base.split("/")
            count = 2 if base.startswith("@") else 1
            if (name := "/".join(parts[:count])) not in packages:
                continue
            folder, base = packages[name], "/".join(parts[count:]) or "tsconfig.json"
        target = posixpath.normpath(posixpath.join(folder, base))
        yield target if target.endswith(".json") else f"{target}.json"


def referenced(path: str, summary: str) -> list[str]:
    """The paths of the configs in its `references`."""
    names = json.loads(summary).get("references", ())
    return [posixpath.normpath(posixpath.join(posixpath.dirname(path), name)) for name in names]


class Aliases:
    """`summaries` are by the config's path. An import is tried against the nearest configs first."""

    def __init__(self, summaries: Mapping[str, str], packages: Mapping[str, str]) -> None:
        self._summaries = summaries
        self._packages = packages
        self._options: dict[str, _Options] = {}
        self._configs: dict[str, list[str]] = defaultdict(list)
        # `tsconfig.json` comes before `tsconfig.app.json`, to which it often leaves everything.
        for path in sorted(summaries, key=lambda path: (len(path), path)):
            folder, _, name = path.rpartition("/")
            if CONFIG_NAME.fullmatch(name) and len(self._configs[folder]) < _MAX_CONFIGS_PER_FOLDER:
                self._configs[folder].append(path)
                # One with the usual name serves its own folder, and is found there.
                others = referenced(path, summaries[path])
                self._configs[folder] += [
                    each for each in others if not CONFIG_NAME.fullmatch(posixpath.basename(each))
                ]

    def targets(self, folder: str, specifier: str) -> Iterator[str]:
        """The paths, perhaps with no extension, that an import in this folder may mean."""
        while self._configs and len(specifier) <= _MAX_SPECIFIER_CHARS:
            for config in self._configs.get(folder, ()):
                base_url, paths = self._inherited(config, 0)
                base = _placed(*base_url, folder) if base_url else None
                for target in _aliased(paths[1], specifier) if paths else ():
                    yield _placed(paths[0] if paths and base is None else base or "", target, folder)
                if base is not None:
                    yield posixpath.join(base, specifier)
            if not folder:
                return
            folder = folder.rpartition("/")[0]

    def _inherited(self, path: str, depth: int) -> _Options:
        if path not in self._options and path in self._summaries and depth <= MAX_EXTENDS_DEPTH:
            options = self._options[path] = _Options()  # set first, so that a cycle ends
            for base in extended(path, self._summaries[path], self._packages):
                base_url, paths = self._inherited(base, depth + 1)
                options = _Options(base_url or options.base_url, paths or options.paths)
            own, folder = json.loads(self._summaries[path]), posixpath.dirname(path)
            self._options[path] = _Options(
                (folder, own["baseUrl"]) if "baseUrl" in own else options.base_url,
                (folder, _by_prefix(own["paths"])) if "paths" in own else options.paths,
            )
        return self._options.get(path, _Options())


def _parse(text: str) -> object:
    """Most configs have no comments or trailing commas, and `json` reads those a thousand times as fast."""
    try:
        return json.loads(text)
    except ValueError:
        import json5

        return json5.loads(text[:_MAX_JSON5_CHARS])


def _by_prefix(paths: Mapping[str, list[str]]) -> dict[str, list[str]]:
    """Turns `prefix*suffix: targets` into `prefix*: [suffix, *targets]`, for look-up by prefix."""
    table = {}
    for alias, targets in paths.items():
        prefix, star, suffix = alias.partition("*")
        table[prefix + star] = [suffix, *targets]
    return table


def _aliased(table: Mapping[str, list[str]], specifier: str) -> list[str]:
    """An exact alias wins, and else the one with the longest prefix."""
    if specifier in table:
        return table[specifier][1:]
    for length in range(len(specifier), -1, -1):
        if (entry := table.get(f"{specifier[:length]}*")) and specifier[length:].endswith(entry[0]):
            return [target.replace("*", specifier[length:].removesuffix(entry[0]), 1) for target in entry[1:]]
    return []


def _placed(start: str, relative: str, config_folder: str) -> str:
    if relative.startswith(_CONFIG_DIR):
        start, relative = config_folder, f".{relative.removeprefix(_CONFIG_DIR)}"
    return posixpath.normpath(posixpath.join(start, relative.replace("\\", "/")))


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _strings(value: object) -> list[str]:
    listed = value if isinstance(value, list) else [value]
    return [each for each in listed if isinstance(each, str) and len(each) <= _MAX_SPECIFIER_CHARS]
