"""The hooks' text in a Python loop's model calls, which is the first thing to go when a request is too long."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache

_MAX_PROMPTS = 256


@dataclass
class _Text:
    value: str | None = None


class SentContexts(list[_Text]):
    """The texts that one attempt at a model call asked for."""

    def drop(self) -> bool:
        """Empty them for all later calls, and return whether that makes the request shorter."""
        shorter = any(text.value for text in self)
        for text in self:
            text.value = ""
        return shorter


_sent: ContextVar[SentContexts | None] = ContextVar("sent", default=None)


@contextmanager
def watch_contexts() -> Iterator[SentContexts]:
    """Collect the texts that this thread or task asks for."""
    token = _sent.set(sent := SentContexts())
    try:
        yield sent
    finally:
        _sent.reset(token)


class Contexts:
    """Keeps each prompt's text from one model call to the next, which also keeps the provider's cache valid."""

    def __init__(self) -> None:
        self._kept = lru_cache(_MAX_PROMPTS)(lambda prompt: _Text())

    def text(self, prompt: str, make: Callable[[str], str]) -> str:
        """Outside a model call nothing is kept, and the text is made anew."""
        if (sent := _sent.get()) is None:
            return make(prompt)
        text = self._kept(prompt)
        if text.value is None:
            text.value = make(prompt)
        sent.append(text)
        return text.value
