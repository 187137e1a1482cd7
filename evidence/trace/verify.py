"""Checking a citation against a file as it is now."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from agent_hooks.plugin import Runtime
from evidence.values import Citation, sha256
from genome.index.index import open_index


class Check(NamedTuple):
    citation: Citation
    state: Literal["same", "intact", "moved", "changed", "gone"]
    """`intact`: the file has changed, and these bytes stand where they did. `moved`: they stand elsewhere."""
    line: int | None = None
    """Where the text starts now."""

    @property
    def holds(self) -> bool:
        return self.state in ("same", "intact")


def check_all(runtime: Runtime, citations: Sequence[Citation]) -> list[Check]:
    """A trace may come from anyone, so only the files that a snapshot lists are read."""
    snapshot = open_index(runtime.repo, runtime.cache_dir).snapshot()
    files = dict(snapshot.read(sorted({each.path for each in citations} & snapshot.files.keys())))
    return [_check(each, files.get(each.path)) for each in citations]


def _check(citation: Citation, data: bytes | None) -> Check:
    if data is None:
        return Check(citation, "gone")
    text = citation.text.encode(citation.encoding)
    line = data.count(b"\n", 0, citation.start_byte) + 1
    # Whole lines must match: a last line with no ending, such as `return 1`, is not found in `return 100`.
    endings = [b""] if text.endswith(b"\n") else [b"\n", b"\r\n"]
    framed = b"\n" + data + endings[0]
    forms = tuple(b"\n" + text + ending for ending in endings)
    if citation.cell_source is not None:  # a notebook may be saved on one line
        framed, forms = data, (text,)
    in_place = data[citation.start_byte : citation.end_byte] == text and line == citation.start_line
    if in_place and framed.startswith(forms, citation.start_byte):
        return Check(citation, "same" if sha256(data) == citation.sha256 else "intact", line)
    if positions := [position for position in map(framed.find, forms) if position >= 0]:
        return Check(citation, "moved", data.count(b"\n", 0, min(positions)) + 1)
    return Check(citation, "changed")
