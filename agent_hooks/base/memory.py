"""What a process keeps in memory between requests. Threads share the values, so replace one, never change it."""

from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar

K = TypeVar("K")
T = TypeVar("T")

Memory = dict[Any, Any]
"""Holds the value of each `Memo`, and lives as long as its owner, such as a repository's index."""


class Memo(Generic[T]):
    """One typed field of a `Memory`: the last value that was made, with the key that it was made for."""

    def last(self, memory: Memory) -> T | None:
        """Whatever its key."""
        kept: tuple[object, T] | None = memory.get(self)
        return kept[1] if kept else None

    def get(self, memory: Memory, key: object) -> T | None:
        kept: tuple[object, T] | None = memory.get(self)
        return kept[1] if kept and kept[0] == key else None

    def put(self, memory: Memory, key: object, value: T) -> T:
        memory[self] = key, value
        return value

    def get_or_make(self, memory: Memory, key: object, make: Callable[[], T]) -> T:
        value = self.get(memory, key)
        return self.put(memory, key, make()) if value is None else value


class BoundedCache(Generic[K, T]):
    """Values by key. When their sizes add up to more than `max_bytes`, `values` is replaced by an empty dict."""

    def __init__(self, max_bytes: int, size_of: Callable[[T], int]) -> None:
        self.values: dict[K, T] = {}
        self._max_bytes = max_bytes
        self._size_of = size_of
        self._size = 0

    def update(self, values: Mapping[K, T]) -> None:
        self.values.update(values)
        self._size += sum(map(self._size_of, values.values()))
        if self._size > self._max_bytes:
            self.values, self._size = {}, 0
