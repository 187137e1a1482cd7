"""References into a snapshot, their exact bytes, and the text that a judge is shown of them."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from evidence.index.chunk_index import RankedChunk
from evidence.index.chunks import SourceFile
from evidence.values import Candidate, Reference, Stage, sha256
from genome.files.encodings import split_lines
from genome.files.masking import mask_bytes
from genome.files.notebook import cell_source
from genome.files.snapshot import Snapshot
from genome.files.text import read_text
from replay_corpus.base.secrets import mask_secrets

LIVE = "live"
MAX_SHOWN_BYTES = 16_000
_OPENING_CHARS, _DOC_CHARS, _MAX_CALLS = 240, 200, 12
_CALL = re.compile(r"\b([A-Za-z_]\w{2,60})\(")


class SnapshotStorage:
    """Holds the files from when it is made, so an edit during a question cannot shift a citation."""

    def __init__(
        self, snapshot: Snapshot, found: Sequence[RankedChunk], max_shown: int = MAX_SHOWN_BYTES
    ) -> None:
        self._files = dict(snapshot.read(dict.fromkeys(each.path for each in found)))
        self._max_shown = max_shown
        digests = {path: sha256(data) for path, data in self._files.items()}
        self.candidates = [
            Candidate(
                reference=Reference(
                    snapshot=_snapshot_name(snapshot),
                    path=path,
                    sha256=digests[path],
                    start_byte=chunk.start_byte,
                    end_byte=chunk.end_byte,
                    start_line=chunk.start_line,
                    end_line=chunk.end_line,
                ),
                symbol=chunk.symbol,
                doc_lines=chunk.doc_lines,
                prior=prior,
                encoding=chunk.encoding,
                is_cell=chunk.is_cell,
            )
            for path, chunk, prior in found
            if path in digests
        ]

    def file(self, path: str) -> bytes:
        return self._files[path]

    def read(self, number: int, candidate: Candidate) -> bytes:
        reference = candidate.reference
        return self._files[reference.path][reference.start_byte : reference.end_byte]

    def show(self, number: int, candidate: Candidate, stage: Stage) -> str:
        # Masked before it is cut, since half a key no longer looks like one.
        reference = candidate.reference
        if candidate.is_cell:
            text = _masked(cell_source(self.read(number, candidate).decode(errors="replace")))
        else:
            span = reference.start_byte, reference.end_byte
            shown = mask_bytes(reference.path, self.file(reference.path), *span, candidate.encoding)
            text = _masked(shown[: 2 * MAX_SHOWN_BYTES])
        if stage == "description":
            text = _describe(candidate, text)
        return text[: self._max_shown].decode(errors="ignore")


def found_again(
    snapshot: Snapshot, candidates: Sequence[Candidate], is_secret: Callable[[str], bool]
) -> list[RankedChunk]:
    """An earlier run's candidates, or none unless all their files are unchanged and may be searched."""
    paths = {each.reference.path for each in candidates}
    files = dict(
        snapshot.read(sorted(path for path in paths if path in snapshot.files and not is_secret(path)))
    )
    digests = {path: sha256(data) for path, data in files.items()}
    # A judgment holds only for the text that was shown, so each file is decoded as it was then.
    encodings = {each.reference.path: each.encoding for each in candidates}
    sources = {path: SourceFile(read_text(path, data, encodings[path])) for path, data in files.items()}
    found = []
    for each in candidates:
        reference = each.reference
        if digests.get(reference.path) != reference.sha256:
            return []
        source = sources[reference.path]
        if not reference.start_line <= reference.end_line <= source.line_count:
            return []
        chunk = source.lines(reference.start_line, reference.end_line, each.symbol)
        if chunk.is_cell:  # one line of the file may hold many cells, so only the bytes say which is meant
            chunk.start_byte, chunk.end_byte = reference.start_byte, reference.end_byte
        chunk.doc_lines = each.doc_lines
        found.append(RankedChunk(reference.path, chunk, each.prior))
    return found


def _snapshot_name(snapshot: Snapshot) -> str:
    return LIVE if snapshot.live or not snapshot.commit else snapshot.commit


@lru_cache(maxsize=2000)
def _masked(text: str) -> bytes:
    return mask_secrets(text).encode()


def _describe(candidate: Candidate, body: bytes) -> bytes:
    """How its code and its docstring begin, and what it calls."""
    lines = split_lines(body)
    doc: list[bytes] = []
    if candidate.doc_lines:
        first, last = (line - candidate.reference.start_line for line in candidate.doc_lines)
        doc, lines = lines[first : last + 1], lines[:first] + lines[last + 1 :]
    code, about = (" ".join(b"".join(part).decode().split()) for part in (lines, doc))
    calls = list(dict.fromkeys(_CALL.findall(code, _OPENING_CHARS)))[:_MAX_CALLS]
    parts = (code[:_OPENING_CHARS], about[:_DOC_CHARS], f"Also calls: {', '.join(calls)}" if calls else "")
    return "\n".join(filter(None, parts)).encode()
