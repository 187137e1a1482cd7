"""Masking the secrets in a file's text before a model reads it.

| In | What is masked |
| --- | --- |
| Any file | Keys and tokens of a known shape, private keys, and passwords in URLs and connection strings |
| Config and data | Also every value that has a secret's name |
| Config written as a program, such as `settings.py` | Also every quoted value that has a secret's name |
| Other source, and documents | Also a value that has a secret's name and looks generated |
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from genome.files.extensions import is_program, is_source
from replay_corpus.base.secrets import MASK, private_key_spans, rules
from replay_corpus.base.secrets.config_values import column_values, config_values, directive_values
from replay_corpus.base.secrets.named import named_values
from replay_corpus.base.secrets.secret_settings import MIXED, Span, is_literal, looks_generated

_TEMPLATE_ENDING = re.compile(
    r"(?<=.)\.(?:j2|jinja2?|erb|tmpl|tpl|template|example|sample|dist|local|bak|backup|old|orig|in)$"
)
# Translations, schemas and lock files have names such as `password`, and no secret as their value.
_NOT_CONFIG = re.compile(
    r"(?:^|/)(?:locales?|i18n|l10n|lang|messages|translations)/|/values-[\w+-]+/strings\.xml$"
    r"|\.(?:po|arb|resx|lock|schema\.json)$"
)
_SCRIPT = re.compile(
    r"\.(?:sh|bash|zsh|fish|ps1|bat|cmd|mk|sql|dockerfile)$|(?:^|/)(?:docker|container|make|just)file[^/]*$"
)
_CONFIG_PROGRAM = re.compile(
    r"(?:^|/)(?:config|settings)/(?:(?:environments|initializers)/)?(?!routes\.)[\w-]+\.(?:py|rb|php|exs|[cm]?[jt]s)$"
    r"|(?:config|configuration|(?<![a-z])conf|settings|secrets|credentials|environment|knexfile)"
    r"(?:[._](?:local|dev|development|stage|staging|prod|production|inc))?"
    r"\.(?:py|rb|php|exs|lua|[cm]?[jt]s|go|java|kt|cs|swift|dart|rs|h)$|\.(?:tf|bicep|nix|pkl|cue|jsonnet|gradle|gradle\.kts)$|(?:^|/)(?:jenkins|vagrant|rake|gem|fast)file$"
)
_VARIABLE_START = re.compile(r"\$\{[\w.-]++:\Z")
_WORDS = re.compile(r"\S(?:[^\r\n]*\S)?")


def mask_file(path: str, text: str, start: int = 0, end: int | None = None) -> str:
    """`text[start:end]` with `MASK` in place of each secret. Every line break stays, so line numbers hold.

    Give the whole file as `text`: a value may begin, or have its name, before the lines that are shown.
    """
    end = len(text) if end is None else end
    name = _TEMPLATE_ENDING.sub("", path.lower())
    with_line_feeds = text if "\n" in text else text.replace("\r", "\n")
    parts, position = [], start
    for first, last in _joined(_secret_spans(name, with_line_feeds, start, end)):
        first, last = max(first, start), min(last, end)
        if first < last:
            parts += [text[position:first], _WORDS.sub(MASK, text[first:last])]
            position = last
    return "".join([*parts, text[position:end]])


def mask_bytes(path: str, data: bytes, start: int, end: int, encoding: str) -> str:
    """`mask_file`, for a range of a file's bytes."""
    before, shown, after = (
        part.decode(encoding, "replace") for part in (data[:start], data[start:end], data[end:])
    )
    return mask_file(path, before + shown + after, len(before), len(before) + len(shown))


def _joined(spans: Iterable[Span]) -> list[Span]:
    """In order, with those that overlap made into one."""
    joined: list[Span] = []
    for first, last in sorted(spans):
        if joined and first <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(last, joined[-1][1])
        else:
            joined.append((first, last))
    return joined


def _secret_spans(name: str, text: str, start: int, end: int) -> Iterator[Span]:
    if "PRIVATE KEY" in text:
        yield from private_key_spans(text)
    is_code = bool(_CONFIG_PROGRAM.search(name) or _SCRIPT.search(name))
    is_data = not (is_code or is_source(name) or _NOT_CONFIG.search(name) or text.startswith("#!"))
    spans = [*_by_syntax(name, text, is_code=is_code)] if is_code or is_data else []
    # The other rules look at two lines at most, so they need not read the whole file.
    offset = text.rfind("\n", 0, max(text.rfind("\n", 0, start), 0)) + 1
    lines = text[offset : text.find("\n", max(end - 1, 0)) + 1 or len(text)]
    by_name = _in_config(name, lines) if is_code or is_data else _in_source(name, lines)
    spans += ((offset + first, offset + last) for first, last in by_name)
    is_script = _SCRIPT.search(name)  # where a backtick starts a command, and not a string
    yield from (span for span in spans if not (is_script and text.endswith("`", 0, span[0])))
    yield from ((offset + first, offset + last) for first, last in rules.matching_spans(lines, shapes=True))


@lru_cache(maxsize=32)
def _by_syntax(name: str, text: str, *, is_code: bool) -> list[Span]:
    spans = list(config_values(text, is_yaml=name.endswith((".yml", ".yaml")), quoted_only=is_code))
    if name.endswith((".csv", ".tsv")):
        spans += column_values(text)
    elif name.endswith((".conf", ".cfg", ".cnf", ".properties", "rc", ".htaccess", "caddyfile")):
        spans += directive_values(text)
    return spans


def _in_config(name: str, text: str) -> Iterator[Span]:
    """Secrets in the commands, headers and sentences that config holds."""
    spans = list(rules.matching_spans(text, shapes=False))
    if _CONFIG_PROGRAM.search(name):
        spans += (span for span in named_values(text) if _is_quoted(text, span))
    elif _SCRIPT.search(name):  # `echo "PASS: ok"` assigns nothing, and `$token = Read-Token` no literal
        signs = ('"', "'") if name.endswith(".ps1") else ('"', "'", "=", "= ")
        spans += (span for span in named_values(text) if text.endswith(signs, 0, span[0]))
    elif not name.endswith((".yml", ".yaml", ".json")):
        spans += named_values(text)
    for first, last in spans:
        if is_literal(text[first:last]) and not _VARIABLE_START.search(text, max(first - 100, 0), first):
            yield first, last


def _in_source(name: str, text: str) -> Iterator[Span]:
    position = 0
    while mixed := MIXED.search(text, position):
        start = text.rfind("\n", 0, mixed.start()) + 1
        position = text.find("\n", mixed.end()) + 1 or len(text)
        line = text[start:position]
        named = (span for span in named_values(line) if _is_quoted(line, span) or not is_program(name))
        for first, last in (*rules.matching_spans(line, shapes=False), *named):
            if looks_generated(line[first:last]):
                yield start + first, start + last


def _is_quoted(text: str, span: Span) -> bool:
    return text.endswith(('"', "'", "`"), 0, span[0])
