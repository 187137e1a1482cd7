"""The index that ends an answer: further references, grouped by file, within a budget of bytes."""

from collections.abc import Iterable, Iterator

from agent_hooks.base.terminal import printable
from evidence.values import Suggestion

_SEPARATOR_BYTES = 2


def fit_index(offered: Iterable[Suggestion], room: int) -> tuple[list[Suggestion], list[Suggestion]]:
    """The first suggestions that fit: in the order offered, and then grouped by file."""
    taken: list[Suggestion] = []
    paths: set[str] = set()
    for each in offered:
        room -= _size(_entry(each)) + _SEPARATOR_BYTES + (0 if each.path in paths else _size(each.path) + 1)
        if room < 0:
            break
        paths.add(each.path)
        taken.append(each)
    return taken, [each for group in _by_file(taken).values() for each in group]


def index_lines(more: Iterable[Suggestion]) -> Iterator[str]:
    for path, group in _by_file(more).items():
        yield printable(f"{path}: {', '.join(map(_entry, group))}").replace("\n", "\\n")


def _by_file(suggestions: Iterable[Suggestion]) -> dict[str, list[Suggestion]]:
    groups: dict[str, list[Suggestion]] = {}
    for each in suggestions:
        groups.setdefault(each.path, []).append(each)
    return groups


def _entry(suggestion: Suggestion) -> str:
    name = suggestion.reference.removeprefix(f"{suggestion.path}:")
    return f"{name} ({suggestion.link})" if suggestion.link else name


def _size(text: str) -> int:
    return len(text.encode(errors="surrogatepass"))
