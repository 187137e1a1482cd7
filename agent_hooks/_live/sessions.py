"""What is remembered of a live session: that it has had its context, and the prompt that ranked it.

These files are a cache in all but place. Losing one costs a session one more copy of its context.
"""

import json
import os
import time
from contextlib import suppress

from agent_hooks._base.dirs import private_dir, state_dir

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FORMAT = 1
PROMPT_CHARS = 20_000
KEPT_DAYS = 7
KEPT_FILES = 2000
_TRIES = 3
"""Prompts that may wait for a context that keeps failing."""
_SAME_EVENT_SECONDS = 5


class SessionState:
    """Claims are files made exclusively, since a user's install and a repository's fire side by side."""

    def __init__(self, host: str, identity: str) -> None:
        if not (identity.isascii() and identity.replace("-", "_").isidentifier() and len(identity) < 100):
            from hashlib import sha256

            identity = sha256(identity.encode(errors="backslashreplace")).hexdigest()
        self._folder = state_dir() / "sessions"
        self._stem = f"{self._folder}{os.sep}{host}.{identity}"

    def seen(self) -> bool:
        """Whether it has been served. A prompt keeps it from expiring, and ends the last compaction."""
        try:
            os.utime(self._stem)
        except OSError:
            return False
        self._drop(".compaction")
        return True

    def is_blank(self) -> bool:
        """Whether it counts as served, with nothing remembered."""
        return os.path.getsize(self._stem) == 0

    def claim(self, event: str) -> bool:
        """Whether this process is the one to answer a `prompt` or a `compaction`.

        A claim soon lapses, so that one whose process was killed costs nothing later.
        """
        self._expire()
        with suppress(OSError):
            if time.time() - os.path.getmtime(f"{self._stem}.{event}") > _SAME_EVENT_SECONDS:
                self._drop(f".{event}")
        return self._create(f".{event}")

    def mark_served(self) -> None:
        self._create("")

    def try_again(self) -> bool:
        """After a failure: whether the next prompt may try, which it may only a few times."""
        if not any(self._create(f".failure{number}") for number in range(1, _TRIES)):
            return False
        self._drop("", ".prompt")
        return True

    def remember(self, prompt: str, context: str = "") -> None:
        from agent_hooks._base.files import write_atomic
        from agent_hooks._base.secrets import mask_secrets

        document = {"format": FORMAT, "prompt": mask_secrets(prompt[:PROMPT_CHARS]), "context": context}
        try:
            write_atomic(self._folder / self._stem, json.dumps(document).encode())
        except OSError:  # a full disk still takes an empty file
            self.mark_served()

    def recall(self) -> "dict[str, Any]":
        try:
            with open(self._stem, "rb") as file:
                document = dict(json.load(file))
        except (OSError, ValueError, TypeError):
            return {}
        return document if document.get("format") == FORMAT else {}

    def forget(self) -> None:
        self._drop("", ".prompt", ".compaction", *(f".failure{number}" for number in range(1, _TRIES)))

    def _create(self, suffix: str) -> bool:
        private_dir(self._folder)
        try:
            os.close(os.open(self._stem + suffix, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        except FileExistsError:
            return False
        return True

    def _drop(self, *suffixes: str) -> None:
        for suffix in suffixes:
            with suppress(OSError):
                os.unlink(self._stem + suffix)

    def _expire(self) -> None:
        with suppress(OSError):  # there are none yet, or another hook is doing the same
            files = sorted(
                ((each.stat().st_mtime, each.path) for each in os.scandir(self._folder)), reverse=True
            )
            for rank, (changed, path) in enumerate(files):
                if rank >= KEPT_FILES or changed < time.time() - KEPT_DAYS * 86_400:
                    os.unlink(path)
