"""Finding the file or folder that an import means, from paths, package names and aliases."""

import posixpath
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import takewhile
from operator import eq

from genome.files.notebook import is_notebook
from genome.index.tsconfig import Aliases
from genome.parsing.languages import Language, language_of

PACKAGE_NAMES = {
    "go.mod": re.compile(rb'^module[ \t]+"?([^\s"]+)', re.MULTILINE),
    "package.json": re.compile(rb'"name"\s*:\s*"([^"]+)"'),
    "Cargo.toml": re.compile(rb'^\[package\][^\[]*?^name\s*=\s*"([^"]+)"', re.MULTILINE),
    "pubspec.yaml": re.compile(rb"""^name:[ \t]*["']?(\w+)""", re.MULTILINE),
}
"""Where each kind of manifest names its package."""
_ALIAS = re.compile(r"^(?:[@~#]/?|\$\{?\w+\}?/|\$\(.*\)/|/)")
# Where `a.ts` is there too, an import of `a` does not mean one of these.
_SECOND_CHOICES = (".d.ts", ".d.cts", ".d.mts", ".pyi", ".svelte", ".vue")
_ENTRY_FOLDERS = ("src", "", "lib")
_TRAILING_NAMES = 3  # `a.b.Class.method` may name things inside the file that it imports


class Resolver:
    """Answers with a file's path, or with a folder's path and a final slash."""

    def __init__(self, paths: Iterable[str], manifests: Mapping[str, str]) -> None:
        """`manifests` are as `read_packages` gives them."""
        self._packages = package_folders(manifests)
        configs = {path: summary for path, summary in manifests.items() if not is_package_manifest(path)}
        self._aliases = Aliases(configs, self._packages)
        self._packages |= {name.replace("-", "_"): folder for name, folder in self._packages.items()}
        self._modules: dict[str, dict[str, str]] = defaultdict(dict)
        self._endings: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._ending_with: dict[tuple[str, str], list[str]] = {}
        self._answers: dict[tuple[str, str, str], str | None] = {}
        self._crate_roots: dict[str, str] = {}
        for path in sorted(paths, key=lambda path: (path.endswith(_SECOND_CHOICES), path)):
            if (language := language_of(path)) and not is_notebook(path):
                self._add(language, path)

    def resolve(self, importer: str, language: Language, specifier: str) -> str | None:
        family, (folder, _, name) = language.family, importer.rpartition("/")
        if family == "rust" and name[:-3] not in language.indexes.split():
            folder = importer[:-3]  # a module's children live in the folder of its name
        key = (family, folder, specifier)
        if key not in self._answers:
            is_path = not language.dotted or "/" in specifier or language_of(specifier) is language
            self._answers[key] = (self._by_path if is_path else self._by_module)(*key)
        return self._answers[key]

    def _add(self, language: Language, path: str) -> None:
        folder = posixpath.dirname(path)
        stem = path.rpartition(".")[0].removesuffix(".d")
        names = {path: path} if language.family in ("c", "go") else {path: path, stem: path}
        if stem.rpartition("/")[2] in language.indexes.split():
            names[folder] = path
        elif language.sees != "imports":
            names[folder] = f"{folder}/"
        modules = self._modules[language.family]
        for module, target in names.items():
            if module not in modules:
                modules[module] = target
                parts = module.rsplit("/", 2)
                for ending in {parts[-1], "/".join(parts[-2:])}:
                    self._endings[language.family, ending].append(module)

    def _by_path(self, family: str, folder: str, specifier: str) -> str | None:
        specifier = specifier.partition("?")[0]
        if family == "dart" and ":" in specifier:  # `package:shop/cart.dart`, or the SDK's `dart:io`
            name, _, rest = specifier.removeprefix("package:").partition("/")
            return self._at(family, self._packages[name], f"lib/{rest}") if name in self._packages else None
        is_relative = specifier.startswith(".")
        if is_relative or family not in ("ecma", "go"):
            found = self._at(family, folder, specifier.lstrip("/"))
            if found or is_relative:
                return found
        for target in self._aliases.targets(folder, specifier) if family == "ecma" else ():
            if found := self._at(family, "", target):
                return found
        parts = specifier.split("/")
        for count in range(len(parts), 0, -1):
            if (root := self._packages.get("/".join(parts[:count]))) is not None:
                return self._in_package(family, root, "/".join(parts[count:]))
        bare = _ALIAS.sub("", specifier).removeprefix("$")  # SvelteKit's `$lib` is a folder
        if family == "go" or (family == "ecma" and bare == specifier and len(parts) == 1):
            return None if len(parts) == 1 else self._without_host(family, parts)
        return self._nearest(family, folder, bare) or self._nearest(family, folder, bare.removesuffix(".js"))

    def _by_module(self, family: str, folder: str, specifier: str) -> str | None:
        name = specifier.lstrip(".")
        parts = [part for part in name.split(".") if part not in ("*", "_")]
        base = None
        if family == "python" and name != specifier:
            base = posixpath.join(folder, *[".."] * (len(specifier) - len(name) - 1))
        elif family == "rust" and parts:
            base, parts = self._rust_base(folder, parts)
        # One part left of several is a bare `com` or `System`, except where top-level modules are files.
        fewest = 0 if base is not None else 1 if family == "python" or len(parts) == 1 else 2
        for count in range(len(parts), max(fewest, len(parts) - _TRAILING_NAMES) - 1, -1):
            module = "/".join(parts[:count])
            if (
                found := self._nearest(family, folder, module)
                if base is None
                else self._at(family, base, module)
            ):
                return found
        return None

    def _rust_base(self, folder: str, parts: list[str]) -> tuple[str, list[str]]:
        """The folder that a `use` starts from, and the rest of it."""
        if parts[0] == "crate":
            return self._crate_root(folder), parts[1:]
        if parts[0] in self._packages:
            return posixpath.join(self._packages[parts[0]], "src"), parts[1:]
        if parts[0] not in ("self", "super"):  # a child module, or else another crate
            return (folder, parts) if self._at("rust", folder, parts[0]) else ("..", [])
        rest = [part for part in parts if part not in ("self", "super")]
        return posixpath.join(folder, *[".."] * parts.count("super")), rest

    def _crate_root(self, folder: str) -> str:
        if folder not in self._crate_roots:
            root = folder
            while root and not (self._at("rust", root, "lib.rs") or self._at("rust", root, "main.rs")):
                root = root.rpartition("/")[0]
            self._crate_roots[folder] = root
        return self._crate_roots[folder]

    def _in_package(self, family: str, root: str, rest: str) -> str | None:
        folders = ("",) if family == "go" else _ENTRY_FOLDERS
        return next(
            filter(None, (self._at(family, posixpath.join(root, each), rest) for each in folders)), None
        )

    def _without_host(self, family: str, parts: list[str]) -> str | None:
        """With no `go.mod` to say where the module starts, take the longest ending that is a folder."""
        if self._packages:
            return None
        return next(
            filter(None, (self._at(family, "", "/".join(parts[start:])) for start in range(1, len(parts)))),
            None,
        )

    def _at(self, family: str, folder: str, relative: str) -> str | None:
        module = _joined(folder, relative)
        modules = self._modules[family]
        found = modules.get("" if module == "." else module)
        # TypeScript imports a source file by the name of its output.
        return found or (modules.get(module.rpartition(".")[0]) if module.endswith("js") else None)

    def _nearest(self, family: str, folder: str, ending: str) -> str | None:
        """Of the modules whose path ends so, the one that shares the most folders with the importer."""
        if (family, ending) not in self._ending_with:
            modules = self._endings.get((family, "/".join(ending.split("/")[-2:])), ())
            fitting = (module for module in modules if self._is_importable_as(family, module, ending))
            self._ending_with[family, ending] = sorted(fitting)
        candidates = self._ending_with[family, ending]
        place = bisect_left(candidates, f"{folder}/")
        neighbours = candidates[max(place - 1, 0) : place + 1]
        best = max(neighbours, key=lambda module: _shared_depth(module, folder), default=None)
        return None if best is None else self._modules[family][best]

    def _is_importable_as(self, family: str, module: str, ending: str) -> bool:
        if module != ending and not module.endswith(f"/{ending}"):
            return False
        # Inside a package, `import json` never means the package's own json.py.
        root = module.removesuffix(ending)
        return family != "python" or not root or f"{root}__init__.py" not in self._modules[family]


def is_package_manifest(path: str) -> bool:
    return path.rpartition("/")[2] in PACKAGE_NAMES


def package_folders(manifests: Mapping[str, str]) -> dict[str, str]:
    """Each package's folder, by its name."""
    return {name: posixpath.dirname(path) for path, name in manifests.items() if is_package_manifest(path)}


@lru_cache(maxsize=100_000)
def _joined(folder: str, relative: str) -> str:
    return posixpath.normpath(posixpath.join(folder, relative))


def _shared_depth(one: str, other: str) -> int:
    return sum(takewhile(bool, map(eq, one.split("/"), other.split("/"))))
