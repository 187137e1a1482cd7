"""Checking a citation against a file as it is now."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from agent_hooks.plugin import Runtime
from evidence.values import Citation, sha256
from genome.files.text import FileText
from genome.index.index import open_index
from genome.index.snapshots import load_snapshot


class Check(NamedTuple):
    citation: Citation
    state: Literal["same", "intact", "moved", "changed", "gone"]
    """`intact`: the file has changed, and these bytes are where they were. `moved`: they are elsewhere in it."""
    line: int | None = None
    """Where the text starts now."""

    @property
    def holds(self) -> bool:
        return self.state in ("same", "intact")


def check_all(runtime: Runtime, citations: Sequence[Citation]) -> list[Check]:
    """A trace may come from anyone, so only the files that a snapshot lists are read."""
    snapshot = load_snapshot(open_index(runtime.repo, runtime.cache_dir), runtime.settings("genome"))
    paths = sorted({each.path for each in citations} & snapshot.files.keys())
    files = {file.path: file for file in snapshot.texts(paths)}
    return [_check(each, files.get(each.path)) for each in citations]


def _check(citation: Citation, file: FileText | None) -> Check:
    if file is None:
        return Check(citation, "gone")
    lines = {start: bisect_right(file.line_starts, start) for start in _occurrences(citation, file)}
    cited_size = len(citation.text.encode(citation.encoding))
    if (
        lines.get(citation.start_byte) == citation.start_line
        and citation.end_byte == citation.start_byte + cited_size
    ):
        return Check(
            citation, "same" if sha256(file.data) == citation.sha256 else "intact", citation.start_line
        )
    return Check(citation, "moved", min(lines.values())) if lines else Check(citation, "changed")


def _occurrences(citation: Citation, file: FileText) -> Iterator[int]:
    """Where the cited bytes start. Whole lines must match, so a last line `return 1` is not found in `return 100`."""
    cited, data, edges = citation.text.encode(citation.encoding), file.data, set(file.line_starts)
    endings = tuple(ending.encode(file.encoding) for ending in ("\n", "\r\n"))
    start = -1
    while (start := data.find(cited, start + 1)) >= 0:
        end = start + len(cited)
        is_whole = start in edges and (end in edges or data.startswith(endings, end))
        if is_whole or citation.cell_source is not None:  # a notebook may be saved on one line
            yield start
