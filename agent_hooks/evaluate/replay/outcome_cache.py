"""Sessions' results from earlier runs, so that a second run scores only what is new."""

import contextlib
import hashlib
import json
from collections.abc import Collection, Mapping, Sequence
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import TypeVar

import msgspec

from agent_hooks.base.dirs import cache_dir
from agent_hooks.evaluate.replay.bill import Spending
from agent_hooks.evaluate.replay.outcomes import Outcome
from agent_hooks.evaluate.replay.scorer import SessionResult
from agent_hooks.gate.gate import Gate
from replay_corpus.base.store import Store, code_version

T = TypeVar("T")

_SPENDING = ""
"""The name under which a session's spending is kept."""
_SAVE_EVERY = 200


class OutcomeCache:
    """Results by session and name. Each starts with a digest of the settings, judge and code that gave it.

    A session's key starts with its log's prefix, so that its results, which quote the log, are deleted with the log.
    `judges` has the judge's label for each hook or experiment whose outcomes may be kept. The outcomes of those
    in `by_size` hold more, and are kept beside the usual ones.
    """

    def __init__(self, gate: Gate, judges: Mapping[str, str], by_size: Collection[str]) -> None:
        shared = [
            gate.config.chosen["prices"],
            version("genai-prices"),
            gate.repo.folder,
            _clone_stamp(gate.repo.git_dir) if gate.repo.git_dir else [],
            _code_stamp(gate),
        ]
        terms = {name: (gate.terms(name)[0], judge) for name, judge in judges.items()} | {_SPENDING: None}
        self._digests = {
            name: hashlib.sha256(json.dumps([shared, own], sort_keys=True).encode()).digest()
            for name, own in terms.items()
        }
        self._store = Store(cache_dir() / "outcomes" / f"{gate.repo.key}.sqlite")
        self._by_size = by_size
        self._unsaved: dict[str, bytes] = {}

    def spending(self, sessions: Sequence[str]) -> dict[str, Spending]:
        return self._read(_SPENDING, sessions, Spending)

    def outcomes(self, name: str, sessions: Sequence[str]) -> dict[str, Outcome]:
        return self._read(name, sessions, Outcome) if name in self._digests else {}

    def put(self, session: str, result: SessionResult) -> None:
        sound = {
            name: each for name, each in result.outcomes.items() if name in self._digests and not each.faults
        }
        for name, value in [(_SPENDING, result.spending), *sound.items()]:
            # A value that cannot be encoded, such as a path that is not UTF-8, is scored again next time.
            with contextlib.suppress(TypeError, ValueError, OverflowError):
                self._unsaved[self._key(name, session)] = self._digests[name] + msgspec.msgpack.encode(value)
        if len(self._unsaved) >= _SAVE_EVERY:
            self.save()

    def save(self) -> None:
        self._store.put_many(self._unsaved)
        self._unsaved = {}

    def _key(self, name: str, session: str) -> str:
        return f"{session} {name}{'/sizes' if name in self._by_size else ''}"

    def _read(self, name: str, sessions: Sequence[str], kind: type[T]) -> dict[str, T]:
        digest, found = self._digests[name], {}
        for key, value in self._store.get_many(self._key(name, each) for each in sessions).items():
            if value.startswith(digest):
                with contextlib.suppress(msgspec.DecodeError):
                    found[key.rpartition(" ")[0]] = msgspec.msgpack.decode(value[len(digest) :], type=kind)
        return found


def _clone_stamp(git_dir: Path) -> list[str]:
    """What a clone lacks. Deepening a shallow one adds history, and a partial one gains files as it fetches."""
    shallow = git_dir / "shallow"
    fetched = sorted(path.name for path in git_dir.glob("objects/pack/*.promisor"))
    return [shallow.read_text() if shallow.is_file() else "", *fetched]


def _code_stamp(gate: Gate) -> str:
    """Changes with the code of the frame or of any plugin, so that an edited hook is scored again."""
    modules = {entry.plugin.partition(":")[0].partition(".")[0] for entry in gate.catalog.values()}
    specs = filter(None, map(find_spec, sorted({"agent_hooks", "replay_corpus", *modules})))
    sources = (
        path for spec in specs for path in spec.submodule_search_locations or [spec.origin or ""] if path
    )
    return code_version(*map(Path, sources))
