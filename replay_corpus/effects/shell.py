"""What a shell command read, searched and wrote, from tree-sitter's bash grammar."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from replay_corpus.effects.commands import PROGRAMS, Effects, note_command
from replay_corpus.paths import resolve

MAX_COMMAND_CHARS = 100_000
MAX_DEPTH = 100
MAX_HEREDOCS = 50

# Parsing is the slowest part of reading a log, so a command must first look as if it touches a file.
_WORTH_PARSING = re.compile(
    r"[\n;&({'\"`/ ](?<!\| )(?:"
    r"(?:[ef]?grep|rg|ag|ack|nl|bat|less|sed|perl|head|tail|apply_patch|rtk read|Get-Content|Select-String)\s"
    r"|(?:ls|tree|fd|find|ls-files|Get-ChildItem)(?![^\s;])"
    r"|cat\s(?!<<\S+\n)|(?:echo|printf) [^\n;&|>]{0,2000}+(?<!2)> ?(?!/dev/|&))|\| ?tee "
)
_HEREDOC_BODY = re.compile(r"(<<-? ?(['\"]?)(\w+)\2[^\n]*\n).*?^(\t*\3)$", re.DOTALL | re.MULTILINE)
_ESCAPED = re.compile(r"\\([^\w\n])")
_ESCAPED_IN_QUOTES = re.compile(r'\\(["\\$`])')
_WRAPPERS = {
    "sudo",
    "env",
    "time",
    "command",
    "nice",
    "timeout",
    "rtk",
    "xargs",
    "exec",
    "nohup",
    "stdbuf",
    "busybox",
}
_RUNNERS = {"mise", "uv", "poetry", "pixi", "devbox", "direnv"}
"""These run another command only after one of `_RUN_WORDS`."""
_RUN_WORDS = ("proxy", "run", "exec", "x")
_NOT_A_PROGRAM = re.compile(r"-.*|\w+=.*|[\d.]+[smh]?|\{\}|\S+@\S+")
_SHELLS = {"bash", "sh", "zsh", "pwsh", "powershell"}
_PRINTERS = {"cat", "echo", "printf"}
# These change nothing, so a command that also runs them still only looks at files.
_HARMLESS = {"echo", "printf", "pwd", "true", "test", "wc", "stat", "file", "basename", "dirname", "read"}
_FILTERS = {"sort", "uniq", "cut", "tr", "awk", "column", "jq"}
_KNOWN = PROGRAMS | _WRAPPERS | _RUNNERS | _SHELLS | _PRINTERS | {"cd", "pushd", "git", "find"}
_COMPOUND = {
    "program", "list", "subshell", "compound_statement", "negated_command", "do_group", "for_statement",
    "while_statement", "if_statement", "elif_clause", "else_clause", "ERROR",
}  # fmt: skip


@cache
def _bash() -> Language:
    return Language(tree_sitter_bash.language())


def shell_effects(command: str, folder: str) -> Effects | None:
    """What the command does to files when run in `folder`, or None if it plainly does nothing to any."""
    if 0 < command.count("<<") <= MAX_HEREDOCS:
        command = _HEREDOC_BODY.sub(r"\1\4", command)
    if len(command) > MAX_COMMAND_CHARS or not _WORTH_PARSING.search("\n" + command):
        return None
    walk = _Walk(folder)
    walk.script(command, 0)
    return walk.effects


class _Walk:
    """Visits commands in order, following `cd`."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.effects = Effects()

    def script(self, command: str, depth: int) -> None:
        self.visit(Parser(_bash()).parse(command.encode(errors="replace")).root_node, depth)

    def visit(self, node: Node, depth: int, piped: bool = False) -> None:
        kind = node.type
        if depth > MAX_DEPTH:
            return
        if kind == "command":
            if not piped:
                self.effects.start_statement()
            end = _end_of_line(node)
            self.run(_words(node, end), depth, piped)
            if end < node.end_byte:
                self.script((node.text or b"")[end - node.start_byte :].decode(errors="replace"), depth + 1)
        elif kind == "pipeline":
            for position, stage in enumerate(node.named_children):
                self.visit(stage, depth + 1, piped or position > 0)
        elif kind == "redirected_statement":
            self.redirected(node, depth, piped)
        elif kind in _COMPOUND:
            folder = self.folder
            for child in node.named_children:
                self.visit(child, depth + 1, piped)
                piped = False
            if kind == "subshell":
                self.folder = folder

    def redirected(self, node: Node, depth: int, piped: bool) -> None:
        body, *redirects = node.named_children
        self.visit(body, depth + 1, piped)
        prints = self.effects.last_program in _PRINTERS
        for redirect in redirects:
            for part in redirect.named_children if redirect.type == "heredoc_redirect" else [redirect]:
                if part.type != "file_redirect":
                    self.visit(part, depth + 1, piped=part.type == "pipeline")
                elif prints and _text(part).startswith(">") and not _text(part).startswith(">&"):
                    self.effects.write([_word(part.named_children[0])], self.folder)

    def run(self, words: Sequence[str], depth: int, piped: bool) -> None:
        program = self.effects.last_program = _program(words[0]) if words else ""
        arguments = words[1:]
        if program in ("cd", "pushd"):
            self.effects.statements -= 1
            if arguments and "$" not in arguments[-1] and arguments[-1] != "-":
                self.folder = resolve(arguments[-1], self.folder) or "/unknown"
        elif program in _SHELLS and len(arguments) > 1 and arguments[-2].lower().endswith(("c", "command")):
            self.effects.statements -= 1
            self.script(arguments[-1], depth + 10)
        elif program == "find":
            self.find(arguments, depth)
        elif program == "rtk" and arguments and arguments[0] == "read":
            note_command(self.effects, "rtk read", arguments[1:], self.folder, piped)
        elif program in _WRAPPERS or (program in _RUNNERS and arguments and arguments[0] in _RUN_WORDS):
            self.wrapped(program, arguments, depth, piped)
        elif program == "git":
            self.git(arguments)
        elif program in PROGRAMS:
            note_command(self.effects, program, arguments, self.folder, piped)
        elif program in _HARMLESS or program in _FILTERS:
            self.effects.keep_lines([])
        else:
            self.effects.keep_lines([])
            self.effects.acts = True

    def wrapped(self, wrapper: str, arguments: Sequence[str], depth: int, piped: bool) -> None:
        """Run the first word that is none of the wrapper's own subcommands, options and their values."""
        for position, word in enumerate(arguments[:50] if depth < MAX_DEPTH else ()):
            before = arguments[position - 1] if position else ""
            is_value = (
                before.startswith("-") and before != "--" and word not in _KNOWN and word not in _HARMLESS
            )
            if not (is_value or word in _RUN_WORDS or _NOT_A_PROGRAM.fullmatch(word)):
                self.run(arguments[position:], depth + 10, piped and wrapper != "xargs")
                return
        self.effects.acts = True

    def find(self, arguments: Sequence[str], depth: int) -> None:
        command = next((n + 1 for n, word in enumerate(arguments) if word.startswith("-exec")), None)
        if command and depth < MAX_DEPTH:
            self.run(arguments[command:], depth + 10, piped=False)
        else:
            note_command(self.effects, "find", arguments, self.folder, piped=False)
            self.effects.acts |= "-delete" in arguments

    def git(self, arguments: Sequence[str]) -> None:
        folder = self.folder
        while len(arguments) > 1 and arguments[0].startswith("-"):
            if arguments[0] == "-C":
                folder = resolve(arguments[1], folder)
            arguments = arguments[2 if arguments[0] in ("-C", "-c") else 1 :]
        if arguments and arguments[0] in ("grep", "ls-files"):
            note_command(self.effects, f"git {arguments[0]}", arguments[1:], folder, piped=False)
        else:
            self.effects.acts = True


def _program(word: str) -> str:
    return word.rpartition("/")[2].removesuffix(".exe")


def _end_of_line(command: Node) -> int:
    """Where a command really ends. After a long pipeline, the grammar can take the next lines for its arguments."""
    text, start = command.text or b"", command.start_byte
    for before, after in pairwise(command.children if b"\n" in text else ()):
        gap = text[before.end_byte - start : after.start_byte - start]
        if b"\n" in gap.replace(b"\\\n", b"").replace(b"\\\r\n", b""):
            return before.end_byte
    return command.end_byte


def _words(command: Node, end: int) -> list[str]:
    """The command's name and, if it is one we know, its arguments."""
    name = command.child_by_field_name("name")
    if name is None:
        return []
    program = _text(name)
    if _program(program) not in _KNOWN or program in ("echo", "printf"):
        return [program]
    return [
        program,
        *(_word(node) for node in command.children_by_field_name("argument") if node.end_byte <= end),
    ]


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def _word(node: Node) -> str:
    """An argument without its quotes. Expansions stay as written."""
    kind = node.type
    if kind == "concatenation":
        return "".join(map(_word, node.children))
    text = _text(node)
    if kind == "raw_string":
        return text[1:-1]
    if kind == "string":
        return _ESCAPED_IN_QUOTES.sub(r"\1", text[1:-1]) if "\\" in text else text[1:-1]
    return _ESCAPED.sub(r"\1", text) if "\\" in text else text
