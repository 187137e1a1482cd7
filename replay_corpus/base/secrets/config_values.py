"""Finding the values that have a secret's name in config and data files.

One scanner reads YAML, JSON, TOML, INI, properties, HCL and XML. A parser for each would not do: these files are often
templates or are half edited, and few parsers say where a value is. Unlike `named.py`, it never takes a value for code.
"""

import re
from collections.abc import Iterator

from replay_corpus.base.secrets import rules
from replay_corpus.base.secrets.secret_settings import (
    RELATED_WORDS,
    NameKind,
    Span,
    is_literal,
    looks_generated,
    name_kind,
    secrets_among,
)

_MAX_VALUE_CHARS = 20_000
_MAX_INLINE_CHARS = 2000
_MAX_DEPTH = 8
"""Of brackets. Without a limit, a file of unclosed ones would take quadratic time."""
_DEFAULT = re.compile(
    r"""\$\{(?P<name>[\w.-]{1,100}+):(?![?+])[-=]?+(?P<value>[^\n${}]{1,200}+)\}"""
    r"""|ENV\.fetch\(["'](?P<fetched>\w{1,100}+)["']\) ?\{ ?["'](?P<block>[^\n"']{1,200}+)"""
)
_QUOTED = re.compile(
    r'''[bru@]?(?:"""(.*?)"""|\'\'\'(.*?)\'\'\'|"((?:[^"\\]|\\.)*+)"|'((?:[^']|'')*+)'|`([^`]*+)`'''
    r"""|\\"((?:[^"\\\n]|\\(?!"))*+)\\"|&quot;([^\n]*?)&quot;)""",
    re.DOTALL,
)
_KEY = re.compile(
    r"""(?<![\w.-])(?P<name>[\w.-]{1,200}+)(?P<close>\\?["']\]?|\])?"""
    r"""[ \t]{0,80}+(?P<sign>=>|[:?]?=(?!=)|:(?![:/]))[ \t]*+"""
)
_LINE_START = re.compile(
    r"""\ufeff?[ \t]*+(?:[#;]++ ?|//)?[ \t]*+(?:- ++|(?:export|set|ENV|ARG) )?(?:\w++ ){0,2}?(?P<quote>["'])?"""
)
_YAML_PREFIX = re.compile(r"(?:(?:&[\w-]++|!!\w++|!(?:vault|unsafe))(?:[ \t]++|(?=\r?\n)))*+")
_YAML_REFERENCE = re.compile(r"\*[\w-]++\s*+$|!\w++ ")
_BLOCK_START = re.compile(r"(?P<text>[|>][+\d-]{0,2})?[ \t]*+(?:(?<=\s)#[^\n]*+)?\r?(?:\n|\Z)")
_HEREDOC = re.compile(r"""<<[-~]?["']?(\w++)["']?\r?\n(.*?)(?:\n[ \t]*+\1\b|\Z)""", re.DOTALL)
_LINE = re.compile(r"(?P<indent>[ \t]*+)(?P<text>[^\r\n]*+)\r?\n?")
_INLINE_VALUE = re.compile(rf"""(?:(?![,&]\w{{1,40}}+=|\\[nr"]|&amp;)[^\s;"'<]){{0,{_MAX_INLINE_CHARS}}}+""")
_FLOW_VALUE = re.compile(rf"[^\r\n,}}\]]{{0,{_MAX_INLINE_CHARS}}}+")
_BRACKET_OR_STRING = re.compile(r""""(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'|[\[\]{}]""")
_ITEM = re.compile(
    r"""(?:["']?(?P<name>[\w.@-]++)["']?[ \t]*+(?::(?=[\s"'\[{])|(?<= )=>?|=(?=["']))[ \t]*+)?"""
    r"""(?:"(?P<double>(?:[^"\\\n]|\\.)*+)"|'(?P<single>[^'\n]*+)'|#[^\n]*+"""
    r"""|\$?\{\{[^\n]*+|\$\{[^\n}]*+|(?P<bare>(?!- )[^\s,\[\]{}][^\r\n,\[\]{}]*+)|(?(name)|(?!)))"""
)

_STRING = r"""(?:"(?P<double>(?:[^"\\\n]|\\.)*+)"|'(?P<single>[^'\n]*+)')"""
_NAME = r"(?P<name>[\w.:/-]{1,200}+)"
_VALUE = rf"""(?:{_STRING}|(?P<bare>[^\s"'][^\r\n]*+))"""
_XML_TEXT = r"\s*+(?:<!\[CDATA\[(?P<data>[^\]]*+(?:\](?!\]>)[^\]]*+)*+)|(?P<text>[^<]++)(?=</))"
_VALUE_FIELD = r"""value["']?\s?[:=]"""
# Each has the group `name`, and its last group is the value. It is tried only if the lower-case text has a match for
# the short expression before it, which is far quicker to look for.
_PAIRS = (
    ("</", rf"<{_NAME}(?:\s[^<>]{{0,300}}+)?(?<!/)>(?:\s*+<value>)?{_XML_TEXT}"),
    ("</", rf"<(?:key|name)>(?P<name>[^<]{{1,200}}+)</\w++>\s*+<(?:string|value|data)>{_XML_TEXT}"),
    ("</", rf"""\b(?:name|key)=["']{_NAME}["'][^<>]{{0,300}}+(?<!/)>(?:\s*+<value>)?{_XML_TEXT}"""),
    (_VALUE_FIELD, rf"""\b(?:name|key)["']?\s?[:=]\s?["']?{_NAME}["']?,?\s*+(?:\w++="[^"]*+"\s++){{0,3}}"""
                   rf"""["']?(?:parameter|android:|"type": "\w++",\s*+")?value["']?\s?[:=]\s?(?![|>]){_VALUE}"""),
    (_VALUE_FIELD, rf"""(?:[{{<-]\s*+(?:\w++\s++)?)["']?value["']?\s?[:=]\s?"""
                   rf"""(?=(?:"[^"\n]*+"|[^\n]{{0,300}}+),?\s*+["']?(?:name|key)["']?\s?[:=]\s?["']?{_NAME}){_VALUE}"""),
    ("--", rf"""(?<![\w-])--(?!no-){_NAME}["']?(?:,\s*+(?=["'])|\s*?\n\s*+- )(?!["']?-){_VALUE}"""),
    ('variable "', rf"""\bvariable "{_NAME}" \{{[^{{}}]{{0,500}}?\bdefault\s*+= {_VALUE}"""),
)  # fmt: skip
_PAIRS_IN_A_LINE = (
    # A name, a space and a string, as in Gradle, EDN, Erlang and C's headers.
    rf"""(?:(?m:^)[ \t]{{0,80}}+(?:#define |(?=[a-z]{{5,40}}+ ))|(?<![\w:]):|\{{)"""
    rf"(?P<name>[\w-]{{1,200}}+),? ++(?:<<)?{_STRING}",
    rf"(?m:^)(?:export )?{_NAME} ++[?:]= *+{_VALUE}",  # as in a Makefile
)
_DIRECTIVE = r"(?m:^)[ \t]*+(?:[\w.-]{1,200}+[ \t]++){%d}(?P<name>[\w.-]{1,200}+)[ \t]++(?![=:{])"
_KEY_IN_SECTION = (
    r"""(?:jwt|token|encryption|signing|api)(?:settings|options|config)?["']?(?:\]|: *+\{?)"""
    r"""(?:\s*+["']?(?!key\b)\w++["']? ?[:=] ?(?:"[^"\n]*+",|[^\s{\["][^\n]*+)){0,4}\s*+["']?key["']? ?[:=] ?"""
)
_BARE_KEY = re.compile(r"""key(?<![\w.-]key)["']? ?[:=]""")
"""How `_KEY_IN_SECTION` ends. This is far quicker to look for, and most files lack it."""
_SECRET_DATA = re.compile(r"^(?P<indent> *+)(?:data|stringData):[ \t]*+\r?\n", re.MULTILINE)


def config_values(text: str, *, is_yaml: bool = False, quoted_only: bool = False) -> Iterator[Span]:
    """The start and the end of each secret value, in no order. In a program, only a quoted value is a literal."""
    for start, end in rules.parts_with_names(text, *RELATED_WORDS):
        position = start
        while key := _KEY.search(text, position, end):
            position = key.end()
            if (kind := name_kind(key["name"])) is not NameKind.OTHER:
                values = list(_value(text, key, is_yaml, quoted_only))
                secrets = list(secrets_among(text, kind, values))
                yield from secrets
                # Another value may be inside one that is no secret. Skipping the longest keeps the time linear.
                cut_short = (span for span in values if span[1] - span[0] == _MAX_INLINE_CHARS)
                position = max([position, *(last for _, last in (*secrets, *cut_short))])
        for expression in _PAIRS_IN_A_LINE:
            yield from _pairs(text, rules.compiled(expression), start, end)
    lowered = text.lower()
    for hint, expression in _PAIRS:
        if re.search(hint, lowered):
            yield from _pairs(text, rules.compiled(expression))
    if not quoted_only and _BARE_KEY.search(lowered):
        for pair in rules.compiled(_KEY_IN_SECTION + _VALUE).finditer(text):
            yield from secrets_among(text, NameKind.SECRET, [pair.span(pair.lastindex or 0)])
    for default in _DEFAULT.finditer(text):
        kind = name_kind(default["name"] or default["fetched"])
        yield from secrets_among(text, kind, [default.span(default.lastindex or 0)])
    if is_yaml:
        yield from _kubernetes_secrets(text)


def directive_values(text: str) -> Iterator[Span]:
    """The secrets of a file in which a space, and no sign, may follow a name, as in `SetEnv PASSWORD word`."""
    for words_before in range(3):
        yield from _pairs(text, rules.compiled(_DIRECTIVE % words_before + _VALUE))


def column_values(text: str) -> Iterator[Span]:
    """The cells of a CSV or TSV file whose column has a secret's name, or that follow such a name in their row."""
    separator = max(",;\t|", key=text.partition("\n")[0].count)
    cells = re.compile(rf'(?: *+"((?:[^"]|"")*+)"|([^{separator}\r\n]*+))([{separator}]|\r?\n|\Z)')
    header: list[NameKind] = []
    row: list[Span] = []
    for cell in cells.finditer(text):
        row.append(cell.span(2 if cell[1] is None else 1))
        if cell[3] != separator:
            if not header:
                header = [name_kind(text[start:end].strip()) for start, end in row]
            else:
                is_pair = len(row) == 2 and header[1:] == [NameKind.OTHER]
                kinds = [NameKind.OTHER, name_kind(text[slice(*row[0])])] if is_pair else header
                for kind, span in zip(kinds, row, strict=False):
                    yield from secrets_among(text, kind, [span])
            row = []


def _pairs(text: str, expression: re.Pattern[str], *bounds: int) -> Iterator[Span]:
    for pair in expression.finditer(text, *bounds):
        if pair["name"] != "key":  # in a plist, that element holds a name
            yield from secrets_among(text, name_kind(pair["name"]), [pair.span(pair.lastindex or 0)])


def _value(text: str, key: re.Match[str], is_yaml: bool, quoted_only: bool) -> Iterator[Span]:
    """The key's value or, if that is a list or a table, the values in it that the key's name speaks for."""
    start = _end(_YAML_PREFIX, text, key.end()) if is_yaml else key.end()
    limit = start + _MAX_VALUE_CHARS
    before = text[max(0, key.start() - 200) : key.start()].rpartition("\n")[2]
    line_start = _LINE_START.fullmatch(before)
    in_string = before.endswith(('"', "'")) and not key["close"]
    if (key["close"] or quoted_only) and not is_yaml:  # JSON may have the value on the next line
        start = _end(rules.compiled(r"\s*+"), text, start)
    if quoted := _QUOTED.match(text, start, limit):
        # In `"Password: " + name`, the quote closes a string.
        if not in_string and (line_start or key["close"] or "\n" not in quoted[0]):
            yield quoted.span(quoted.lastindex or 0)
    elif heredoc := _HEREDOC.match(text, start, limit):
        yield heredoc.span(2)
    elif not quoted_only:
        column = len(before) if line_start and not in_string else None
        yield from _bare_value(text, key, start, column, is_yaml)


def _bare_value(
    text: str, key: re.Match[str], start: int, column: int | None, is_yaml: bool
) -> Iterator[Span]:
    """`column` is the key's, or None if the key is inside a line, as in a connection string."""
    before = text[max(0, key.start() - 80) : key.start()]
    if text.startswith(("[", "{"), start) and (
        end := _closing_bracket(text, start, start + _MAX_VALUE_CHARS)
    ):
        if is_literal(text[start:end]):
            yield from _items(text, key["name"], start, end)
    elif column is not None and (block := _BLOCK_START.match(text, start)):
        end = _end_of_block(text, block.end(), column, lists=is_yaml)
        if block["text"] or not rules.compiled(r"\s*+(?:[-#\"'\[{]|[\w.@-]++:\s)").match(text, block.end()):
            yield block.end(), end
        else:
            yield from _items(text, key["name"], block.end(), end)
    elif column is not None and not (key["close"] and not is_yaml):
        yield from _rest_of_line(text, start, column, is_yaml)
    elif key["sign"] == "=":
        yield start, _end(_INLINE_VALUE, text, start)
    elif key["close"] or (before.rstrip().endswith(("{", ",")) and not before.endswith("${")):
        yield start, _end(_FLOW_VALUE, text, start)


def _rest_of_line(text: str, start: int, column: int, is_yaml: bool) -> Iterator[Span]:
    """A value with no quotes, with the lines that continue it: after a backslash, or indented further."""
    line = _LINE.match(text, start)
    assert line
    value = line["text"].partition(" #")[0] if is_yaml else line["text"]
    if is_yaml and _YAML_REFERENCE.match(value):
        return
    end = line.start("text") + len(value)
    while line and line["text"].endswith("\\") and (line := _LINE.match(text, line.end())):
        end = line.end("text")
    if line and (block_end := _end_of_block(text, line.end(), column)) > line.end():
        end = block_end
    yield start, end


def _end_of_block(text: str, start: int, column: int, *, lists: bool = False) -> int:
    """Where the lines that are indented past `column` end. In YAML, a list may be level with its key."""
    end = start
    for line in _LINE.finditer(text, start):
        if line["text"]:
            is_item = lists and line["text"].startswith("- ")
            if len(line["indent"]) + is_item <= column:
                break
            end = line.end("text")
    return end


def _closing_bracket(text: str, start: int, limit: int) -> int | None:
    """Where a list or a table ends. None if more follows it, as in the password `[x]yz`."""
    depth = 0
    for part in _BRACKET_OR_STRING.finditer(text, start, limit):
        depth += (part[0] in "[{") - (part[0] in "]}")
        if depth > _MAX_DEPTH:
            break
        if not depth:
            return None if text[part.end() : part.end() + 1].isalnum() else part.end()
    return None


def _items(text: str, name: str, start: int, end: int) -> Iterator[Span]:
    """Under `password`, `value: x` is a secret and `type: string` is not. Under `passwords`, every value is one."""
    holds_secrets = (
        name_kind(name) is NameKind.SECRET and name.lower().endswith("s") and "credential" not in name.lower()
    )
    for item in _ITEM.finditer(text, start, end):
        if item.lastgroup in ("double", "single", "bare"):
            is_value = (item["name"] or "value").lower() in ("value", "default")
            if is_value or holds_secrets or looks_generated(item[item.lastgroup].strip()):
                yield item.span(item.lastgroup)


def _kubernetes_secrets(text: str) -> Iterator[Span]:
    """Every value in the data of a `Secret`, whatever its name."""
    for document in re.finditer(r"(?ms).+?(?:^---|\Z)", text) if "kind: Secret" in text else ():
        if re.search(r"(?m)^ *+kind: Secret\s", document[0]):
            for data in _SECRET_DATA.finditer(text, *document.span()):
                position, end = data.end(), _end_of_block(text, data.end(), len(data["indent"]))
                while key := _KEY.search(text, position, end):
                    spans = list(_value(text, key, is_yaml=True, quoted_only=False))
                    position = max([key.end(), *(span[1] for span in spans)])
                    yield from secrets_among(text, NameKind.SECRET, spans)


def _end(expression: re.Pattern[str], text: str, start: int) -> int:
    match = expression.match(text, start)
    return match.end() if match else start
