"""What a tool call did to files. The hosts' tools differ in little but their names."""

import re
from collections.abc import Mapping
from typing import Any

from msgspec import Struct, structs

from replay_corpus.effects.excerpts import (
    REPORT_CHARS,
    RESULT_CHARS,
    clip,
    clip_input,
    is_settings_file,
    with_replaced,
)
from replay_corpus.effects.listings import Listing, listed_paths
from replay_corpus.effects.searches import Query, read_searches
from replay_corpus.effects.shell import shell_effects
from replay_corpus.model import CallKind, LineRange, Search, ToolCall
from replay_corpus.paths import resolve

_KINDS = {
    name: kind
    for kind, names in {
        "read": "read read_file readfile view notebookread",
        "edit": "edit multiedit write notebookedit replace write_file edit_file create create_file delete strreplace"
        " replace_string_in_file multi_replace_string_in_file insert_edit_into_file editnotebook",
        "search": "grep rg grep_search search_file_content grep_files semanticsearch semantic_search",
        "glob": "glob find file_search",
        "list": "ls list list_dir list_directory",
        "shell": "bash powershell shell shell_command exec_command local_shell run_shell_command run_in_terminal",
        "patch": "apply_patch applypatch patch",
        "delegate": "task agent taskoutput wait_agent subagent delegate_to_agent invoke_agent spawn_agent runsubagent",
    }.items()
    for name in names.split()
}
_RETURN_COMMAND_OUTPUT = (
    "exec",
    "write_stdin",
    "bashoutput",
    "read_bash",
    "read_powershell",
    "get_terminal_output",
)
_STRONGEST_FIRST = ("edit", "delegate", "other", "read", "search", "list")
_PATH_KEYS = (
    "file_path",
    "filePath",
    "path",
    "notebook_path",
    "absolute_path",
    "dir_path",
    "target_directory",
    "target_notebook",
)
_FOLDER_KEYS = ("workdir", "dir_path", "directory", "cwd", "working_directory")
_ADDED_TAGS = ("system-reminder", "hook_context")
_NUMBERED = re.compile(r"^ *(\d{1,9})(?:→|\t|\| |: )", re.MULTILINE)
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
    shell_edits: tuple[str, ...] = ()
    """The edits inferred from a shell command, which may be of temporary files."""
    result: str = ""
    finished: bool = False
    kinds: tuple[CallKind, ...] = ()
    """One for each command, since a script can run several."""
    ranges: tuple[LineRange, ...] = ()
    listed: tuple[str, ...] = ()
    result_size: int = 0
    output_size: int = 0
    """The characters that the call returned at once. A background subagent's report comes later."""
    appended_size: int = 0
    """The characters that the agent's program or a hook put after them."""
    texts: list[str] = []
    """The texts that it keeps apart from its result, which may hold secrets too."""

    @property
    def kind(self) -> CallKind:
        if self.edits:
            return "edit"
        return (
            self.kinds[0]
            if len(self.kinds) == 1
            else min(self.kinds, key=_STRONGEST_FIRST.index, default="other")
        )

    @property
    def is_command(self) -> bool:
        name = self.name.lower()
        return _KINDS.get(name) == "shell" or name in _RETURN_COMMAND_OUTPUT

    @property
    def brief(self) -> str:
        """The task that it hands to a subagent, if it does. It is whole until the call is finished."""
        delegates = _KINDS.get(self.name.lower()) == "delegate"
        return _first(self.input, ("prompt", "message", "task", "objective")) if delegates else ""

    def finish(self, output: str | None, failed: bool = False) -> None:
        """Work out the effects from the result, which is None if the log holds none."""
        kind = _KINDS.get(self.name.lower())
        self.finished, self.failed = True, failed
        whole_size = len(output or "")
        output = output and without_added_text(output)
        if kind == "shell":
            self._run_input(output)
        elif kind == "search":
            self._search(output)
        elif kind in ("glob", "list"):
            self._list(kind, "" if failed else output or "")
        elif kind == "read":
            self._read(output or "")
        elif kind == "edit":
            self.kinds = ("edit",)
            self.edits = () if failed else self._named_files()
        elif kind == "patch":
            self.patch("" if failed else _first(self.input, ("input", "patchText", "patch")), self.folder)
        elif kind == "delegate":
            self.kinds = ("delegate",)
        self.result_size = self.output_size = len(output or "")
        self.appended_size = whole_size - self.output_size
        self.result = clip(output or "", REPORT_CHARS if kind == "delegate" else RESULT_CHARS)
        self.input = clip_input(self.input, self.texts)
        self.texts += [search.query for search in self.searches]
        if self.kinds != ("list",):  # another program's output can pass for a listing
            self.texts += self.listed

    def drop_settings(self) -> None:
        """Keep none of the text that the call read from a settings file, or wrote to one."""
        matched = [path for search in self.searches for path in search.files]
        if self.result and any(map(is_settings_file, (*self.reads, *self.edits, *matched))):
            self.result = "[...]"
        if any(map(is_settings_file, self.edits)):
            self.input = {key: value for key, value in self.input.items() if key in _PATH_KEYS}

    def replace_texts(self, replacements: Mapping[str, str]) -> None:
        self.input = with_replaced(self.input, replacements)
        self.listed = tuple([path for path in self.listed if path not in replacements])
        self.searches = tuple(
            [structs.replace(s, query=replacements.get(s.query, s.query)) for s in self.searches]
        )

    def run(self, command: str, folder: str, output: str | None, failed: bool) -> None:
        """Add the effects of one shell command."""
        if "*** Begin Patch" in command and "apply_patch" in command and not failed:
            self.patch(command, folder)
        effects = shell_effects(command, folder)
        self.kinds += (effects.kind if effects else "other",)
        if effects is None:
            return
        reads = effects.reads
        if reads and output and "No such file" in output:
            reads = [path for path in reads if f"{path.rpartition('/')[2]}: No such file" not in output]
        self.reads += tuple(reads)
        self.ranges += tuple(
            [r for r in effects.ranges if r.path in reads and 0 < r.start <= (r.end or r.start)]
        )
        if effects.listings and output:
            self.listed += listed_paths(effects.listings, output)
        if not failed:
            self.edits += tuple(effects.writes)
            self.shell_edits += tuple(effects.writes)
        if effects.queries:
            self._add_searches(effects.queries, output, alone=effects.statements == 1)

    def patch(self, text: str, folder: str) -> None:
        self.kinds += ("edit",)
        self.edits += tuple(path for name in _PATCHED.findall(text) if (path := resolve(name, folder)))

    def frozen(self) -> ToolCall:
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
            kind=self.kind,
            ranges=self.ranges,
            listed=self.listed,
            result_size=self.result_size,
        )

    def _read(self, output: str) -> None:
        self.kinds = ("read",)
        if not self.failed:
            self.reads = self._named_files()
            lines = _shown_lines(output) or _asked_lines(self.input)
            self.ranges = tuple([LineRange(path, *lines) for path in self.reads])

    def _list(self, kind: str, output: str) -> None:
        self.kinds = ("list",)
        folder = resolve(_first(self.input, _PATH_KEYS), self.folder) or self.folder
        if kind == "glob" and self.name == "Glob":  # Claude Code's paths start from the working directory
            folder = self.folder
        self.listed = listed_paths([Listing(folder, "paths" if kind == "glob" else "tree")], output)

    def _named_files(self) -> tuple[str, ...]:
        several = self.input.get("replacements")  # VS Code edits several files in one call
        inputs = [self.input, *(several if isinstance(several, list) else ())]
        names = [_first(each, _PATH_KEYS) for each in inputs if isinstance(each, dict)]
        return tuple([path for name in names if (path := resolve(name, self.folder))])

    def _run_input(self, output: str | None) -> None:
        command = command_text(self.input.get("command") or self.input.get("cmd"))
        if self.name.lower() == "powershell":
            command = command.replace("\\", "/")
        folder = resolve(_first(self.input, _FOLDER_KEYS), self.folder) or self.folder
        self.run(command, folder, output, self.failed)

    def _search(self, output: str | None) -> None:
        named = (
            self.input.get("paths") or self.input.get("target_directories") or _first(self.input, _PATH_KEYS)
        )
        targets = [
            each for each in (named if isinstance(named, list) else [named]) if each and isinstance(each, str)
        ]
        query = Query(_first(self.input, ("pattern", "query")), self.folder, targets)
        query.globs = tuple(
            filter(None, [_first(self.input, ("glob", "include", "include_pattern", "includePattern"))])
        )
        query.files_only = self.input.get("output_mode") in ("files_with_matches", "count")
        self.kinds = ("search",)
        self._add_searches([query], output, alone=True)

    def _add_searches(self, queries: list[Query], output: str | None, alone: bool) -> None:
        if output is None:
            self.searches += tuple(query.unanswered() for query in queries)
        else:
            self.searches += tuple(read_searches(queries, output, alone=alone, failed=self.failed))


def without_added_text(text: str) -> str:
    """A result or a prompt without the tagged text that the host or a hook put after it."""
    for tag in _ADDED_TAGS if "</" in text[-50:] else ():
        while text[-50:].rstrip().endswith(f"</{tag}>") and (start := text.rfind(f"<{tag}>")) >= 0:
            text = text[:start].rstrip("\n")
    return text


def _shown_lines(output: str) -> tuple[int, int] | None:
    """The first and the last line number, if the output numbers its lines."""
    first = _NUMBERED.search(output, 0, 500)
    if first is None:
        return None
    last = (
        _NUMBERED.findall(output, output.rfind("\n", 0, -1) + 1)
        or _NUMBERED.findall(output, max(len(output) - 3000, 0))
        or _NUMBERED.findall(output)
    )
    start, end = int(first[1]), int(last[-1])
    lines = output.count("\n") + 1
    # A file that is shown bare may have numbered lines of its own.
    return (max(start, 1), end) if start <= end and lines - 15 <= end - start + 1 <= lines else None


def _asked_lines(arguments: dict[str, Any]) -> tuple[int, int | None]:
    def number(*keys: str) -> int:
        values = (arguments.get(key) for key in keys)
        return next((int(n) for n in values if isinstance(n, int | float) and 0 < n < 2**31), 0)

    if isinstance(span := arguments.get("view_range"), list):
        arguments = dict(zip(("offset", "end_line"), span, strict=False))
    start, count = number("offset", "start_line", "startLine") or 1, number("limit")
    return start, number("end_line", "endLine") or (start + count - 1 if count else None)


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


def _first(arguments: dict[str, Any], keys: tuple[str, ...]) -> str:
    for key in keys:
        if isinstance(value := arguments.get(key), str):
            return value
    return ""
