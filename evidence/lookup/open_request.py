"""`open`: the source that the caller's references stand for, and what to suggest after it."""

from collections.abc import Iterator, Sequence

from agent_hooks import InputError
from agent_hooks.base.terminal import one_line
from evidence.index.chunks import Chunk
from evidence.index.scope import BINARY, SECRET, Scope
from evidence.lookup.definitions import Definitions, ParsedFile
from evidence.lookup.references import resolve
from evidence.lookup.related import Related
from evidence.values import Budgets, Citation, Packet, Suggestion


class Opening:
    """A reference that cannot be opened gets a note. If none can be, `InputError` is raised."""

    def __init__(
        self,
        references: Sequence[str],
        scope: Scope,
        definitions: Definitions,
        related: Related,
        budgets: Budgets,
    ) -> None:
        self.chunks: list[tuple[str, Chunk]] = []
        self.outline: list[Suggestion] = []
        """The parts of each file, and of each body that is larger than `max_bytes`."""
        self._scope = scope
        self._related = related
        self._max_opened = budgets.candidates
        self._refusals: list[str] = []
        for reference in references:
            try:
                opened = resolve(reference, scope.snapshot, definitions, self._why_withheld)
            except InputError as error:
                self._refusals.append(f"{one_line(reference, 200)} was not opened: {error}")
                continue
            self.chunks += opened.chunks
            if file := opened.outlined:
                self._add_outline(file, file.outline(), None)
        if len(self._refusals) == len(references):
            raise InputError("; ".join(self._refusals))
        for path, chunk in self.chunks[: budgets.candidates]:
            for file in definitions.parse([path] if chunk.size > budgets.max_bytes else []):
                self._add_outline(file, [], chunk)

    def suggest(self, citations: Sequence[Citation]) -> Iterator[Suggestion]:
        """Outlines, then what there was no room for, and then the callers, callees and tests of what is cited."""
        yield from self.outline
        outlined = {each.path for each in self.outline}
        unpacked = [(path, chunk, "") for path, chunk in self.chunks if path not in outlined]
        yield from self._related.suggestions([*unpacked, *self._related.neighbours(citations)], citations)

    def notes(self, packet: Packet) -> Iterator[str]:
        yield from (f"{refusal}." for refusal in self._refusals)
        if count := sum(each.what == "body" for each in packet.left_out) + len(
            self.chunks[self._max_opened :]
        ):
            yield f"{count} of {len(self.chunks)} did not fit in `max_bytes`: raise it, or open less at a time."
        if (count := len(self.outline) - len(packet.more)) > 0:
            yield f"The last {count} entries of the outline did not fit: raise `max_bytes`."
        if not self.chunks and not self.outline:
            yield "The file is empty."

    def _add_outline(self, file: ParsedFile, definitions: Sequence[Chunk], within: Chunk | None) -> None:
        """The definitions, or where there are none, the file's functions and blocks."""
        chunks = definitions or [
            each
            for each in file.source.chunks
            if not within or (within.start_byte < each.end_byte and each.start_byte < within.end_byte)
        ]
        self.outline += [
            self._related.suggestion(file.path, each, by_name=bool(definitions) or each.is_function)
            for each in chunks
        ]

    def _why_withheld(self, file: ParsedFile) -> str | None:
        """A generated or vendored file is not searched, and may still be opened."""
        reason = SECRET if self._scope.is_secret(file.path) else self._scope.content_reason(file.file)
        return reason if reason in (BINARY, SECRET) else None
