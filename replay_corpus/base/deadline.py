"""A time limit that long jobs check between steps. It can also kill a program that they wait for."""

import subprocess
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from typing import TypeVar

T = TypeVar("T")


class Deadline:
    """`seconds` from now. None means as long as it takes. `overtime` is a later one, for essential steps alone."""

    def __init__(self, seconds: float | None = None, overtime: "Deadline | None" = None) -> None:
        self._end = None if seconds is None else time.monotonic() + seconds
        self._overtime = overtime

    def left(self) -> float | None:
        return None if self._end is None else max(0.0, self._end - time.monotonic())

    def passed(self) -> bool:
        return self._end is not None and time.monotonic() >= self._end

    def share(self, fraction: float) -> "Deadline":
        """An earlier deadline, for one step of several."""
        left = self.left()
        return self if left is None else Deadline(left * fraction, self._overtime)

    def with_overtime(self, seconds: float) -> "Deadline":
        """The same deadline, under which essential steps get at least `seconds` from now."""
        left = self.left()
        return self if left is None else Deadline(left, Deadline(max(left, seconds)))

    def essential(self) -> "Deadline":
        """The deadline for a cheap step that any useful answer needs: the overtime, if there is one."""
        return self._overtime or self

    def during(self, items: Iterable[T]) -> Iterable[T]:
        """The items, for as long as there is time."""
        end = self._end
        return items if end is None else takewhile(lambda _: time.monotonic() < end, items)

    @contextmanager
    def killing(self, process: "subprocess.Popen[bytes]") -> Iterator[None]:
        """Kill the process if the block still runs at the deadline, which closes the pipes it waits on."""
        left = self.left()
        if left is None:
            yield
            return
        timer = threading.Timer(left, process.kill)
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()


NEVER = Deadline()
