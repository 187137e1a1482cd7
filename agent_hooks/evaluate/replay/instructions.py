"""The instruction files that an agent loaded from the repository, such as CLAUDE.md, as they were at a commit."""

import os
import posixpath
import re
from functools import lru_cache
from pathlib import Path

from replay_corpus.base import git

# An agent loads the first of its groups of which any file exists.
_USUAL = (("AGENTS.md",), ("CLAUDE.md",))
_FILES = {
    "claude-code": (("CLAUDE.md", ".claude/CLAUDE.md"), ("AGENTS.md",)),
    "codex": (("AGENTS.override.md",), ("AGENTS.md",)),
    "gemini-cli": (("GEMINI.md",),),
    "copilot-cli": ((".github/copilot-instructions.md", "AGENTS.md"), ("CLAUDE.md",)),
}
_CODEX_LIMIT = 32 * 1024
# Claude Code and Gemini CLI also load each file that one of these names as `@path`, outside code.
_IMPORTING = ("claude-code", "gemini-cli")
_IMPORT_DEPTH, _MAX_IMPORTS = 5, 50
_CODE = re.compile(rb"```.*?```|`[^`\n]*`", re.DOTALL)
_IMPORT = re.compile(rb"(?<!\S)@([\w.][\w./-]*\w)")


@lru_cache(maxsize=16)
def instruction_sizes(root: Path, commit: str, host: str) -> dict[str, int]:
    """The bytes of each file. One that this clone lacks is left out."""
    groups = _FILES.get(host, _USUAL)
    found = _read(root, commit, [path for group in groups for path in group])
    loaded = next((group for group in groups if found.keys() & group), ())
    texts = latest = {path: text for path, text in found.items() if path in loaded}
    for _ in range(_IMPORT_DEPTH if host in _IMPORTING else 0):
        imported = {each for path, text in latest.items() for each in _imports(path, text)}
        latest = _read(root, commit, sorted(imported - texts.keys())[:_MAX_IMPORTS])
        texts = texts | latest
    return {path: len(text[: _CODEX_LIMIT if host == "codex" else None]) for path, text in texts.items()}


def _imports(path: str, text: bytes) -> list[str]:
    named = map(os.fsdecode, _IMPORT.findall(_CODE.sub(b"", text)))
    paths = (posixpath.normpath(posixpath.join(posixpath.dirname(path), each)) for each in named)
    return [each for each in paths if not each.startswith("..")]


def _read(root: Path, commit: str, paths: list[str]) -> dict[str, bytes]:
    if not paths:
        return {}
    request = os.fsencode("".join(f"{commit}:{path}\n" for path in paths))
    try:
        output = git.run(root, "cat-file", "--batch", "--follow-symlinks", stdin=request)
    except git.GitError:
        return {}
    texts = {}
    for path in paths:
        header, _, output = output.partition(b"\n")
        if (size := header.rpartition(b" ")[2]).isdigit():
            if b" blob " in header:
                texts[path] = output[: int(size)]
            output = output[int(size) + 1 :]
    return texts
