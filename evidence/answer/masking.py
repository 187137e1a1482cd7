"""Keeping secrets out of a packet's text. Its citations stay exact, and a masked copy is kept beside them."""

from collections.abc import Iterator

from msgspec import UNSET, structs

from agent_hooks.base.terminal import one_line
from evidence.answer.storage import SnapshotStorage
from evidence.values import Citation, MaskedText, Packet
from genome.files.masking import mask_bytes, mask_file
from replay_corpus.base.secrets import MASK

_MAX_LINES_NAMED = 8


def with_masks(packet: Packet, storage: SnapshotStorage) -> Packet:
    """Each cited file is read whole, since a secret may begin before the cited lines."""
    encodings = {each.reference.path: each.encoding for each in storage.candidates}
    masked = []
    for citation in packet.citations:
        if citation.cell_source is not None:
            text = mask_file(citation.path, citation.cell_source)
        else:
            span = citation.start_byte, citation.end_byte
            text = mask_bytes(citation.path, storage.file(citation.path), *span, encodings[citation.path])
        if text != citation.source:
            masked.append(MaskedText(path=citation.path, start_byte=citation.start_byte, text=text))
    return structs.replace(packet, masked=tuple(masked) or UNSET)


def masked_citations(packet: Packet) -> list[Citation]:
    """The citations as they are shown."""
    texts = {(each.path, each.start_byte): each.text for each in packet.masked or ()}
    shown = []
    for citation in packet.citations:
        text = texts.get((citation.path, citation.start_byte), citation.source)
        field = "readable" if citation.cell_source is None else "cell_source"
        shown.append(structs.replace(citation, **{field: text}))
    return shown


def masking_remark(packet: Packet) -> Iterator[str]:
    """Says where, so that nobody takes the mask for what the file holds."""
    places: dict[str, set[int]] = {}
    for exact, shown in zip(packet.citations, masked_citations(packet), strict=True) if packet.masked else ():
        pairs = zip(exact.source.split("\n"), shown.source.split("\n"), strict=True)
        for number, (line, shown_line) in enumerate(pairs, exact.start_line):
            if line != shown_line:
                places.setdefault(exact.path, set()).add(min(number, exact.end_line))
    if places:
        where = "; ".join(f"{path}:{_numbers(sorted(lines))}" for path, lines in places.items())
        yield f"Secrets are masked as {MASK} in {one_line(where)}. The files hold the real values."


def _numbers(lines: list[int]) -> str:
    return ",".join(map(str, lines)) if len(lines) <= _MAX_LINES_NAMED else f"{lines[0]}-{lines[-1]}"
