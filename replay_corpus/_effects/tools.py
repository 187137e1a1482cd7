"""What a tool call did to files. The hosts' tools differ in little but their names."""

import re
from typing import Any

from msgspec import Struct

from replay_corpus._effects.searches import Query, read_searches
from replay_corpus._effects.shell import shell_effects
from replay_corpus._model import Search, ToolCall
from replay_corpus._paths import resolve

REPORT_CHARS = 8000
"""Kept of a reply or a subagent's result: enough for a review and its last line."""
RESULT_CHARS = 600
MAX_INPUT_DEPTH = 6

_KINDS = {
    name: kind
    for kind, names in {
        "read": "read read_file notebookread",
        "edit": "edit multiedit write notebookedit replace write_file edit_file",
        "search": "grep grep_search search_file_content grep_files",
        "shell": "bash powershell shell shell_command exec_command local_shell run_shell_command",
        "patch": "apply_patch patch",
        "delegate": "task agent taskoutput wait_agent subagent delegate_to_agent invoke_agent",
    }.items()
    for name in names.split()
}
_PATH_KEYS = ("file_path", "filePath", "path", "notebook_path", "absolute_path", "dir_path")
_FOLDER_KEYS = ("workdir", "dir_path", "directory", "cwd")
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.*\S)", re.MULTILINE)


class PendingCall(Struct, gc=False):
    """A tool call while its log is being read."""

    id: str
    name: str
    input: dict[str, Any]
    folder: str
    subagent: bool = False
    failed: bool = False
    reads: tuple[str, ...] = ()
    edits: tuple[str, ...] = ()
    searches: tuple[Search, ...] = ()
    guessed: tuple[str, ...] = ()
    """The edits that are only read off a shell command, which also writes scratch files."""
    result: str = ""
    settled: bool = False

    def settle(self, output: str | None, failed: bool = False) -> None:
        """Work out the effects from the result, which is None if the log holds none."""
        kind = _KINDS.get(self.name.lower())
        self.settled, self.failed = True, failed
        if kind == "shell":
            self._run_input(output)
        elif kind == "search":
            self._search(output)
        elif kind == "read" and not failed:
            self.reads = self._named_file()
        elif kind == "edit" and not failed:
            self.edits = self._named_file()
        elif kind == "patch" and not failed:
            self.patch(_first(self.input, ("input", "patchText", "patch")), self.folder)
        self.result = clip(output or "", REPORT_CHARS if kind == "delegate" else RESULT_CHARS)
        self.input = _clip_input(self.input, MAX_INPUT_DEPTH)

    def run(self, command: str, folder: str, output: str | None, failed: bool) -> None:
        """Add the effects of one shell command."""
        if "*** Begin Patch" in command and "apply_patch" in command and not failed:
            self.patch(command, folder)
        effects = shell_effects(command, folder)
        if effects is None:
            return
        reads = effects.reads
        if reads and output and "No such file" in output:
            reads = [path for path in reads if f"{path.rpartition('/')[2]}: No such file" not in output]
        self.reads += tuple(reads)
        if not failed:
            self.edits += tuple(effects.writes)
            self.guessed += tuple(effects.writes)
        if effects.queries:
            self._add_searches(effects.queries, output, alone=effects.statements == 1)

    def patch(self, text: str, folder: str) -> None:
        self.edits += tuple(path for name in _PATCHED.findall(text) if (path := resolve(name, folder)))

    def frozen(self) -> ToolCall:
        if not self.settled:
            self.settle(None)
        return ToolCall(
            id=self.id,
            name=self.name,
            input=self.input,
            result=self.result,
            failed=self.failed,
            subagent=self.subagent,
            reads=self.reads,
            edits=self.edits,
            searches=self.searches,
        )

    def _named_file(self) -> tuple[str, ...]:
        path = resolve(_first(self.input, _PATH_KEYS), self.folder)
        return (path,) if path else ()

    def _run_input(self, output: str | None) -> None:
        command = command_text(self.input.get("command") or self.input.get("cmd"))
        if self.name == "PowerShell":
            command = command.replace("\\", "/")
        folder = resolve(_first(self.input, _FOLDER_KEYS), self.folder) or self.folder
        self.run(command, folder, output, self.failed)

    def _search(self, output: str | None) -> None:
        target = _first(self.input, _PATH_KEYS)
        query = Query(_first(self.input, ("pattern", "query")), self.folder, [target] if target else [])
        self._add_searches([query], output, alone=True)

    def _add_searches(self, queries: list[Query], output: str | None, alone: bool) -> None:
        if output is None:
            self.searches += tuple(Search(query=query.pattern, shell=query.shell) for query in queries)
        else:
            self.searches += tuple(read_searches(queries, output, alone=alone, failed=self.failed))


def command_text(command: object) -> str:
    """A command given as text or as a list of arguments, which is most often `bash -lc SCRIPT`."""
    if not isinstance(command, list):
        return command if isinstance(command, str) else ""
    words = [word for word in command if isinstance(word, str)]
    if len(words) >= 3 and words[-2] in ("-c", "-lc", "-Command"):
        return words[-1]
    if words[:1] == ["apply_patch"]:
        return "\n".join(words)
    return " ".join(words[:1] + ["'" + word.replace("'", "'\\''") + "'" for word in words[1:]])


def clip(text: str, limit: int) -> str:
    """The text, or else its start and its end."""
    return text if len(text) <= limit else f"{text[: limit // 2]}\n[...]\n{text[-(limit // 2) :]}"


def _first(arguments: dict[str, Any], keys: tuple[str, ...]) -> str:
    for key in keys:
        if isinstance(value := arguments.get(key), str):
            return value
    return ""


def _clip_input(value: Any, depth: int) -> Any:
    kind = type(value)
    if kind is str:
        return value if len(value) <= RESULT_CHARS else clip(value, RESULT_CHARS)
    if kind is dict:
        return {key: _clip_input(item, depth - 1) for key, item in value.items()} if depth else {}
    if kind is list:
        return [_clip_input(item, depth - 1) for item in value[:50]] if depth else []
    if kind is int and not -(2**63) <= value < 2**63:  # the cache's encoding holds no more
        return str(value)
    return value
