"""What Lecter is measured against: BM25 over the same chunks, packed the same way into the same bytes."""

from collections.abc import Sequence

from evidence._answer.packing import pack
from evidence._answer.storage import SnapshotStorage
from evidence._lecter import Lecter
from evidence._values import Citation


def bm25_citations(lecter: Lecter, question: str, count: int) -> Sequence[Citation]:
    """The best `count` chunks in order, less any that does not fit."""
    storage = SnapshotStorage(lecter.snapshot, lecter.discovery.find_lexically(question, count))
    bodies = {n: storage.read(n, candidate) for n, candidate in enumerate(storage.candidates)}
    return pack(list(bodies), storage.candidates, bodies, lecter.budgets.max_bytes).citations
