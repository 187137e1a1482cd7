"""The languages that are parsed. A new one is a row here and a file in `queries/`."""

from pathlib import Path
from typing import Literal, NamedTuple

QUERIES = Path(__file__).with_name("queries")


class Language(NamedTuple):
    name: str
    extensions: str
    grammar: str
    """The function that gives the grammar, after `tree_sitter_`. Empty for one that is scanned without."""
    queries: str
    """Files in `queries/`. Languages that share the first can import each other."""
    sees: Literal["imports", "folder", "types"]
    """Whose names a file can use: only those it imports, also its own folder's, or any type in the project."""
    dotted: bool
    """It imports modules by name, and not files by path."""
    indexes: str = ""
    """The names, without extension, of a file that stands for its folder."""

    @property
    def family(self) -> str:
        return self.queries.partition(" ")[0]


LANGUAGES = (
    Language("python", "py pyi", "python:language", "python", "imports", True, "__init__"),
    Language("notebook", "ipynb", "python:language", "python", "imports", True),
    Language("javascript", "js jsx mjs cjs", "javascript:language", "ecma js jsx", "imports", False, "index"),
    Language(
        "typescript", "ts mts cts", "typescript:language_typescript", "ecma ts", "imports", False, "index"
    ),
    Language("tsx", "tsx", "typescript:language_tsx", "ecma ts jsx", "imports", False, "index"),
    Language("vue", "vue", "typescript:language_typescript", "ecma ts", "imports", False, "index"),
    Language("svelte", "svelte", "typescript:language_typescript", "ecma ts", "imports", False, "index"),
    Language("dart", "dart", "", "dart", "imports", False),
    Language("go", "go", "go:language", "go", "folder", False),
    Language("rust", "rs", "rust:language", "rust", "imports", True, "mod lib main"),
    Language("java", "java", "java:language", "java", "folder", True),
    Language("c", "c", "c:language", "c", "imports", False),
    Language("c++", "h cc cpp cxx hh hpp hxx inl ipp cu cuh", "cpp:language", "c cpp", "imports", False),
    Language("c#", "cs", "c_sharp:language", "csharp", "types", True),
    Language("ruby", "rb rake", "ruby:language", "ruby", "types", False),
    Language("php", "php", "php:language_php", "php", "types", True),
    Language("kotlin", "kt kts", "kotlin:language", "kotlin", "folder", True),
    Language("swift", "swift", "swift:language", "swift", "types", True),
    Language("scala", "scala sc", "scala:language", "scala", "folder", True),
    Language("bash", "sh bash", "bash:language", "bash", "imports", False),
    Language("lua", "lua", "lua:language", "lua", "imports", True, "init"),
    Language("elixir", "ex exs", "elixir:language", "elixir", "types", True),
)
_BY_EXTENSION = {extension: language for language in LANGUAGES for extension in language.extensions.split()}


def language_of(path: str) -> Language | None:
    _, dot, extension = path.rpartition(".")
    return _BY_EXTENSION.get(extension.lower()) if dot else None


def source_language(path: str) -> Language:
    """For a path that is known to have one."""
    return _BY_EXTENSION[path.rpartition(".")[2].lower()]
