"""Recognizing a model call in another log, where its copy may have new ids or a new time."""

from array import array
from typing import NamedTuple
from zlib import crc32

from replay_corpus.formats.threads import OpenStep

_COMPARED_CHARS = 200


class Fingerprint(NamedTuple):
    """Hashes of a step. Each includes the prompt's token counts, and is 0 if the log lacks what it needs.

    The first two identify a call among all logs. The last two do so only between a session and its fork or subagent.
    """

    unique_id: int
    content_and_time: int
    id: int
    content: int


def is_unique(id: str) -> bool:
    """Whether an id looks random. Short ones repeat between sessions, since some models number their calls."""
    return len(id) >= 20


def step_fingerprints(prompt: str, steps: list[OpenStep]) -> bytes:
    """The packed fingerprints of one turn's steps. `hash` of numbers is the same in every process."""
    packed = array("q")
    asked = crc32(prompt.encode())
    for step in steps:
        id = content = timed = 0
        if used := step.usage:  # a copy may have been written before the output was fully counted
            tokens = hash((used.input, used.cache_write, used.cache_read))
            id = hash((tokens, crc32(step.id.encode()))) if step.id else 0
            said = crc32(step.text[:_COMPARED_CHARS].encode())
            content = hash((tokens, asked, said, step.arguments_checksum))
            timed = hash((content, step.time.timestamp())) if step.time else 0
        packed.extend((id if is_unique(step.id) else 0, timed, id, content) * (len(step.earlier_usage) + 1))
    return packed.tobytes()


def unpack(packed: bytes) -> list[Fingerprint]:
    numbers = iter(memoryview(packed).cast("q"))
    return list(map(Fingerprint, numbers, numbers, numbers, numbers))
