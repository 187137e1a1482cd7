"""Writing the neutral log format from a Python loop."""

import json
import os
import threading
import uuid
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from replay_corpus.base import git

if TYPE_CHECKING:
    from replay_corpus.model import Trigger, Usage

StrPath = str | os.PathLike[str]


class Recorder:
    """Appends one session to a log that `replay-eval` can score.

    Each event is written at once, so a crash loses nothing and there is nothing to close. A file may hold many
    sessions, one after another. Loops that run at the same time need a file each.
    """

    def __init__(
        self,
        path: StrPath,
        *,
        repo: StrPath = ".",
        host: str = "python",
        id: str | None = None,
        host_version: str = "",
    ) -> None:
        self.id = id or str(uuid.uuid4())
        """The session's id. Give the hooks the same one, so that `impact` can join the two."""
        self._path = Path(path).absolute()
        self._lock = threading.Lock()
        self._path.parent.mkdir(parents=True, exist_ok=True)
        folder = Path(repo).resolve()
        self._write(
            "session",
            format="agent-hooks-session",
            version=1,
            id=self.id,
            host=host,
            host_version=host_version,
            cwd=folder,
            commit=git.find_commit(folder, "HEAD"),
        )

    def prompt(self, text: str) -> None:
        """The user's message, which starts a turn."""
        self._write("prompt", text=text)

    def step(
        self,
        text: str = "",
        *,
        model: str = "",
        usage: "Usage | None" = None,
        cost: float | None = None,
        subagent: str = "",
        reasoning: str = "",
        advisor: bool = False,
    ) -> None:
        """A model call that answered. The tool calls recorded until the next one are those that it asked for.

        `text` is the model's words, `cost` is in US dollars, and `subagent` is the id given to `subagent()`.
        `advisor` marks a question to a second model, outside the conversation.
        """
        self._write(
            "step",
            text=text,
            model=model,
            usage=_counts(usage),
            cost=cost,
            agent=subagent,
            reasoning=reasoning,
            advisor=advisor,
        )

    def subagent(self, id: str, brief: str) -> None:
        """A subagent starts on a task. Record its steps and calls with `subagent=id`."""
        self._write("subagent", id=id, brief=brief)

    def tool_call(
        self,
        name: str,
        input: Mapping[str, object] | None = None,
        result: object = "",
        *,
        failed: bool = False,
        reads: Iterable[StrPath] | StrPath = (),
        edits: Iterable[StrPath] | StrPath = (),
        searches: Mapping[str, Sequence[StrPath]] | None = None,
        ranges: Iterable[tuple[StrPath, int, int | None]] = (),
        listed: Iterable[StrPath] | StrPath = (),
        subagent: str = "",
    ) -> None:
        """A finished call. `searches` maps each query to the files it found.

        `ranges` holds the path and the first and last line of each part of a file that it read, and `listed` the
        paths that a listing named.

        The files can be left out for a tool with a usual name, such as `bash`, `read_file` or `edit`.
        """
        lines = [{"path": os.fspath(path), "start": start, "end": end} for path, start, end in ranges]
        self._write(
            "tool_call",
            name=name,
            input=dict(input or {}),
            result=str(result),
            failed=failed,
            reads=list(dict.fromkeys(_listed(reads) + [each["path"] for each in lines])),
            edits=_listed(edits),
            searches=[{"query": query, "files": _listed(files)} for query, files in (searches or {}).items()],
            ranges=lines,
            listed=_listed(listed),
            subagent=bool(subagent),
            agent=subagent,
        )

    def reply(self, text: str) -> None:
        """A message from the model."""
        self._write("reply", text=text)

    def model_error(self, error: BaseException | str, status: int | None = None) -> None:
        """A failed model call. An exception's `status_code` is used if no status is given."""
        status = status or getattr(error, "status_code", None)
        self._write("model_error", message=str(error), status=status if isinstance(status, int) else None)

    def compaction(
        self,
        summary: str = "",
        *,
        trigger: "Trigger" = "unknown",
        tokens_before: int | None = None,
        model: str = "",
        usage: "Usage | None" = None,
        cost: float | None = None,
        subagent: str = "",
    ) -> None:
        """The conversation was made shorter. `model`, `usage` and `cost` are of the call that wrote the summary."""
        self._write(
            "compaction",
            summary=summary,
            trigger=trigger,
            tokens_before=tokens_before,
            model=model,
            usage=_counts(usage),
            cost=cost,
            agent=subagent,
        )

    def _write(self, type: str, **fields: object) -> None:
        record = {"type": type, "time": datetime.now(UTC).isoformat(), **fields}
        line = json.dumps(record, default=str, skipkeys=True) + "\n"
        with (
            self._lock,
            open(self._path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file,
        ):
            file.write(line.encode())


def _counts(usage: "Usage | None") -> dict[str, int] | None:
    return {name: getattr(usage, name) for name in usage.__struct_fields__} if usage else None


def _listed(paths: Iterable[StrPath] | StrPath) -> list[str]:
    return [os.fspath(paths)] if isinstance(paths, str | os.PathLike) else [os.fspath(path) for path in paths]
