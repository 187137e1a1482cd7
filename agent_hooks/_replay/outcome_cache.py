"""Sessions' outcomes from earlier runs, so that a second run scores only what is new."""

import contextlib
import hashlib
import json
import os
from importlib.util import find_spec
from pathlib import Path

import msgspec

from agent_hooks._base.dirs import cache_dir, private_dir
from agent_hooks._base.files import write_atomic
from agent_hooks._gate.gate import Gate
from agent_hooks._replay.outcomes import Outcome

_KEPT = 50_000


class OutcomeCache:
    """One trial's outcomes by session fingerprint, under one set of settings, one judge and one body of code."""

    def __init__(self, gate: Gate, name: str, judge: str) -> None:
        terms = [
            gate.terms(name)[0],
            judge,
            gate.repo.folder,
            _clone_stamp(gate.repo.git_dir) if gate.repo.git_dir else [],
            _code_stamp(gate),
        ]
        self._terms = hashlib.sha256(json.dumps(terms, sort_keys=True).encode()).hexdigest()
        self._path = cache_dir() / "outcomes" / f"{gate.repo.key}-{name}.msgpack"
        self._outcomes: dict[str, msgspec.Raw] = {}
        self._changed = False
        with contextlib.suppress(OSError, msgspec.DecodeError, ValueError):
            terms_then, outcomes = msgspec.msgpack.decode(
                self._path.read_bytes(), type=tuple[str, dict[str, msgspec.Raw]]
            )
            if terms_then == self._terms:
                self._outcomes = outcomes

    def get(self, fingerprint: str) -> Outcome | None:
        try:
            return msgspec.msgpack.decode(self._outcomes[fingerprint], type=Outcome)
        except (KeyError, msgspec.DecodeError, ValueError):
            return None

    def put(self, fingerprint: str, outcome: Outcome) -> None:
        if outcome.faults:
            return
        with contextlib.suppress(TypeError, ValueError, OverflowError):  # such as a path that is not UTF-8
            self._outcomes[fingerprint] = msgspec.Raw(msgspec.msgpack.encode(outcome))
            self._changed = True

    def save(self) -> None:
        if not self._changed:
            return
        newest = dict(list(self._outcomes.items())[-_KEPT:])
        with contextlib.suppress(OSError):
            private_dir(self._path.parent)
            write_atomic(self._path, msgspec.msgpack.encode((self._terms, newest)))


def _clone_stamp(git_dir: Path) -> list[str]:
    """What a clone lacks. Deepening a shallow one adds history, and a partial one gains files as it fetches."""
    shallow = git_dir / "shallow"
    fetched = sorted(path.name for path in git_dir.glob("objects/pack/*.promisor"))
    return [shallow.read_text() if shallow.is_file() else "", *fetched]


def _code_stamp(gate: Gate) -> list[tuple[str, int, int]]:
    """The size and time of each file of the frame and the plugins, so that an edited hook is scored anew."""
    modules = {entry.plugin.partition(":")[0].partition(".")[0] for entry in gate.catalog.values()}
    files: list[Path] = []
    for spec in filter(None, map(find_spec, sorted({"agent_hooks", "replay_corpus", *modules}))):
        for folder in spec.submodule_search_locations or ():
            files += (path for path in Path(folder).rglob("*.*") if "__pycache__" not in path.parts)
        if spec.origin and not spec.submodule_search_locations:
            files.append(Path(spec.origin))
    stats = ((str(path), os.lstat(path)) for path in sorted(files))
    return [(path, stat.st_size, stat.st_mtime_ns) for path, stat in stats]
