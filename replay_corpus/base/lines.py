"""Finding the lines of a text that hold any of some words."""

from collections.abc import Iterable


def lines_with(words: Iterable[str], text: str) -> list[tuple[int, int]]:
    """The start and the end of each such line, in order. A line ends after its line feed.

    `str.find` for each word is several times as fast as one regular expression for all of them.
    """
    lines = set()
    for word in words:
        end = 0
        while (place := text.find(word, end)) >= 0:
            end = text.find("\n", place) + 1 or len(text)
            lines.add((text.rfind("\n", 0, place) + 1, end))
    return sorted(lines)
