"""What is remembered of a live session: which hooks have sent their text, and the prompt that it was made for.

The files are in the state folder. If one is lost or pruned, its session only gets the text once more.
"""

import json
import os
import time
import zlib
from contextlib import suppress

from agent_hooks.base.dirs import state_path
from replay_corpus.base.folders import private_dir

FORMAT = 1
PROMPT_CHARS = 20_000
KEPT_DAYS = 7
KEPT_FILES = 2000
_TRIES = 3
"""A hook that keeps failing is asked on this many prompts."""
_SAME_EVENT_SECONDS = 5
_BRIEF_SECONDS = 60
"""A brief that has waited longer than this belongs to a subagent that never started."""


def file_name(identity: str) -> str:
    """The id itself if it is safe to use as a file name, and otherwise its hash."""
    if identity.isascii() and f"s{identity}".replace("-", "_").isidentifier() and len(identity) < 99:
        return identity
    from hashlib import sha256

    return sha256(identity.encode(errors="backslashreplace")).hexdigest()


def _claim_suffix(kind: str, content: str) -> str:
    return f".{kind}{zlib.crc32(content.encode(errors='replace'))}"


class Sent:
    """What a thread has been sent since its history began or was last compacted."""

    def __init__(self, document: dict[str, object]) -> None:
        self.prompt = str(document.get("prompt", ""))
        self.context = str(document.get("context", ""))
        """The text itself, which is kept only for hosts that need it with every prompt."""
        hooks = document.get("hooks")
        self.hooks: list[str] = hooks if isinstance(hooks, list) else []


class SessionState:
    """One thread of a session: the main one, a subagent's, or the part that follows a summary.

    The user's install and the repository's may both be called for one event. The process that first creates the
    event's claim file answers it.
    """

    def __init__(self, host: str, session: str, thread: str = "") -> None:
        self._folder = state_path("sessions")
        self._stem = f"{self._folder}{os.sep}{host}.{file_name(f's{session}{thread}')}"
        self._claim = ""

    def is_served(self) -> bool:
        """Whether no hook has text left to send. Also touches the state file and deletes the compaction marker."""
        self._drop(_claim_suffix("compaction", ""))
        try:
            os.utime(self._stem)
        except OSError:
            return False
        return True

    def is_blank(self) -> bool:
        """Whether it was marked as served with no prompt saved, as a fork is."""
        return os.path.getsize(self._stem) == 0

    def claim(self, kind: str, content: str) -> bool:
        """Whether this process is the one to answer an event."""
        self._expire()
        self._claim = _claim_suffix(kind, content)
        return not self.is_claimed(kind, content) and self._create(self._claim)

    def is_claimed(self, kind: str, content: str) -> bool:
        """A claim expires after a few seconds, so that a killed process does not block later events."""
        suffix = _claim_suffix(kind, content)
        with suppress(OSError):
            if abs(time.time() - os.path.getmtime(self._stem + suffix)) <= _SAME_EVENT_SECONDS:
                return True
            self._drop(suffix)
        return False

    def mark_served(self) -> None:
        self._create("")

    def may_try_again(self) -> bool:
        """After a hook failed on the claimed event: whether the next prompt may ask it again."""
        self._drop(self._claim)
        return any(self._create(f".failure{number}") for number in range(1, _TRIES))

    def save(
        self, prompt: str, context: str = "", hooks: list[str] | None = None, *, served: bool = True
    ) -> None:
        """Save what was sent. Unless `served`, the hooks that have sent nothing are asked again at the next prompt."""
        try:
            self._write("" if served else ".waiting", prompt, context=context, hooks=hooks or [])
        except OSError:  # an empty file can be created even on a full disk
            self.mark_served()
        if served:
            self._drop(".waiting")

    def load(self) -> Sent:
        return self._read(self._stem) or self._read(f"{self._stem}.waiting") or Sent({})

    def forget_text(self) -> None:
        """Forget that the text was sent, since the history no longer has it."""
        self._drop("", ".waiting")

    def forget(self) -> None:
        self._drop(*(path.removeprefix(self._stem) for path in self._files(".")), "")

    def defer(self, parent: str) -> None:
        """Note that the host's next event is to carry the text. `parent` is the session of a subagent, or ""."""
        self._expire()
        private_dir(self._folder)
        self._write(".deferred", "", context=parent)

    def deferred_for(self) -> str | None:
        """The `parent` that was given to `defer`, or None if it was not called."""
        deferred = self._read(f"{self._stem}.deferred")
        return deferred.context if deferred else None

    def add_brief(self, call: str, brief: str) -> None:
        """Keep a subagent's task until `take_brief`."""
        if self._create(f".call{file_name(call)}"):
            self._write(f".brief{time.time_ns()}", brief)

    def take_brief(self) -> str:
        """The oldest brief that no subagent has taken, or ""."""
        for path in self._files(".brief"):
            with suppress(OSError):  # another subagent took it first
                brief, age = self._read(path), abs(time.time() - os.path.getmtime(path))
                os.unlink(path)
                if brief and age < _BRIEF_SECONDS:
                    return brief.prompt
        return ""

    def _write(self, suffix: str, prompt: str, **fields: object) -> None:
        from pathlib import Path

        from agent_hooks.base.files import write_atomic
        from replay_corpus.base.secrets import mask_secrets

        document = {"format": FORMAT, "prompt": mask_secrets(prompt[:PROMPT_CHARS]), **fields}
        write_atomic(Path(self._stem + suffix), json.dumps(document).encode())

    def _read(self, path: str) -> Sent | None:
        try:
            with open(path, "rb") as file:
                document = dict(json.load(file))
        except (OSError, ValueError, TypeError):
            return None
        return Sent(document) if document.get("format") == FORMAT else None

    def _files(self, suffix: str) -> list[str]:
        with suppress(OSError):
            return sorted(
                each.path for each in os.scandir(self._folder) if each.path.startswith(self._stem + suffix)
            )
        return []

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
        from pathlib import Path

        from agent_hooks.base.files import prune_folder

        prune_folder(Path(self._folder), days=KEPT_DAYS, files=KEPT_FILES)
