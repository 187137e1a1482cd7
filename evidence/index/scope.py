"""Which files Lecter searches: those that the map lists, except secrets, copied code and large data."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from agent_hooks.base.memory import Memo
from evidence.index.chunks import Chunk, SourceFile
from evidence.index.secret_files import has_secret_path, holds_key, may_be_script
from genome.files.extensions import is_program
from genome.files.objects import max_bytes
from genome.files.patterns import Patterns
from genome.files.roles import COPIED
from genome.files.snapshot import Snapshot
from genome.files.text import FileText
from genome.index.index import Index
from genome.index.policy import FilePolicy, load_policy
from genome.parsing.outline import Definition
from replay_corpus.base.deadline import NEVER, Deadline

SECRET = "it may hold secrets"
BINARY = "binary, or UTF-16 with no byte order mark"
OWN_ANSWER = "a saved answer of Lecter's"
_MAX_DATA_BYTES = 200_000
# A saved trace or packet quotes its question, and would outrank the source when that is asked again.
_OWN_JSON = re.compile(rb'\{\s+(?:"format": \d+,\s+)?"question": ".*",\s+"(?:root|judge)": ')
_CONTENT_REASONS = {
    "minified": "minified: its lines are very long",
    "generated": "generated: its content says so",
}


class Scope:
    """The files of a snapshot that are searched, and why each other one is not."""

    def __init__(
        self, index: Index, snapshot: Snapshot, policy: FilePolicy, allowed_secrets: Patterns
    ) -> None:
        self.index = index
        self.snapshot = snapshot
        self.policy = policy
        self.roles = policy.roles
        self._allowed_secrets = allowed_secrets
        self._scripts = _scripts(index, snapshot)
        self.left_out = {path: reason for path in snapshot.files if (reason := self._path_reason(path))}
        """The reason for each file that is ruled out without being read."""
        readable = [path for path in self.roles if path not in self.left_out]
        copied = [path for path in readable if self.roles[path] in COPIED]
        # Copied files are searched only where there is no other source, as in a published package.
        if _has_code(path for path in readable if self.roles[path] not in COPIED) or not _has_code(copied):
            for path in copied:
                self.left_out[path] = f"{self.roles[path]}: {policy.evidence.get(path, 'its path says so')}"
        self.keys = {path: self._key(path) for path in readable if path not in self.left_out}
        """The files to index, each with a key that changes whenever its chunks might."""

    def is_secret(self, path: str) -> bool:
        """Whether its path suggests keys or passwords, and the user has not said to search it."""
        return has_secret_path(path) and path not in self._scripts and not self._allows_secrets(path)

    def content_reason(self, file: FileText) -> str | None:
        """Why a file's content rules it out, if it does."""
        path, kind = file.path, file.kind
        if kind == "binary":
            return BINARY
        if holds_key(file) and not self._allows_secrets(path):
            return SECRET
        if path in self.policy.included:
            return None
        if kind == "minified" or (kind == "generated" and self.roles.get(path) not in COPIED):
            return _CONTENT_REASONS[kind]
        return OWN_ANSWER if _OWN_JSON.match(file.text) else None

    def chunks(self, file: FileText, definitions: Sequence[Definition]) -> list[Chunk]:
        """Empty if the file's bytes rule it out."""
        return [] if self.content_reason(file) else SourceFile(file, definitions).chunks

    def _path_reason(self, path: str) -> str | None:
        blob, size = self.snapshot.files[path]
        if path not in self.roles:
            return "genome.ignore matches it" if path in self.policy.ignored else "an image or other media"
        if self.is_secret(path):
            return SECRET
        if not blob:
            is_large = size > max_bytes(path)
            return f"larger than {max_bytes(path) // 10**6} MB" if is_large else "its bytes could not be read"
        if size > _MAX_DATA_BYTES and not is_program(path) and path not in self.policy.included:
            return f"larger than {_MAX_DATA_BYTES // 1000} KB, and not a program"
        return None

    def _allows_secrets(self, path: str) -> bool:
        return bool(self._allowed_secrets) and self._allowed_secrets.covers(path)

    def _key(self, path: str) -> str:
        overrides = "i" * (path in self.policy.included) + "c" * (self.roles[path] in COPIED)
        overrides += "s" * self._allows_secrets(path)
        return f"{self.snapshot.files[path].blob}{overrides}:{self.snapshot.encoding(path)}:{path}"


_SCOPE = Memo[Scope]()


def load_scope(
    index: Index, snapshot: Snapshot, settings: Mapping[str, Any], deadline: Deadline = NEVER
) -> Scope:
    """`settings` are those of `[genome]`. The same object comes back while the files and settings are unchanged."""
    policy = load_policy(index, snapshot, settings, deadline)
    allowed = [str(line) for line in settings["include_secrets"]]
    key = (snapshot.digest, snapshot.commit, snapshot.live, policy.digest, allowed)
    return _SCOPE.get_or_make(index.memory, key, lambda: Scope(index, snapshot, policy, Patterns(allowed)))


def is_code(path: str) -> bool:
    """Whether it is in a programming language, and is not a file of type declarations."""
    return is_program(path) and not path.endswith((".d.ts", ".d.cts", ".d.mts", ".pyi"))


def _scripts(index: Index, snapshot: Snapshot) -> set[str]:
    """The files with a secret word in their path that start with `#!`."""
    doubtful = [path for path in snapshot.files if may_be_script(path)]
    starts = index.from_text("script", snapshot, doubtful, lambda file: b"1" * file.text.startswith(b"#!"))
    return {path for path, found in starts.items() if found}


def _has_code(paths: Iterable[str]) -> bool:
    return any(map(is_code, paths))
