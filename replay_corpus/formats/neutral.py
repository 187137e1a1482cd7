"""The neutral format, which any loop can write. docs/logs.md describes it."""

from typing import Any

from msgspec import Struct

from replay_corpus.effects.tools import PendingCall
from replay_corpus.formats.format import Format, Origin, first_text
from replay_corpus.formats.threads import OpenStep, OpenSubagent, usage_of
from replay_corpus.formats.transcript import Transcript
from replay_corpus.model import LineRange, PromptKind, Search, Usage
from replay_corpus.paths import resolve
from replay_corpus.problems import UnreadableLog
from replay_corpus.stream import Log

NAME = "agent-hooks-session"
VERSION = 1

_TYPES = ("session", "prompt", "step", "subagent", "tool_call", "reply", "model_error", "compaction")


def _letters(name: str) -> str:
    return "".join(filter(str.isalpha, name.lower()))


# Unknown types are ignored. People write this format by hand, so a near miss, such as "toolCall", is reported.
_SPELLINGS = {_letters(name): name for name in _TYPES}


class _Search(Struct):
    query: str
    files: list[str] = []
    capped: bool = False
    paths: list[str] = []


class _Record(Struct):
    type: str = ""
    time: str | float | None = None
    version: float = VERSION
    id: str = ""
    host: str = "python"
    host_version: str = ""
    cwd: str | None = None
    commit: str | None = None
    branch: str | None = None
    text: str = ""
    kind: PromptKind = "typed"
    name: str = ""
    input: dict[str, Any] = {}
    result: str = ""
    failed: bool = False
    subagent: bool = False
    reads: list[str] = []
    edits: list[str] = []
    searches: list[_Search] = []
    message: str = ""
    status: int | None = None
    agent: str = ""
    brief: str = ""
    model: str = ""
    usage: Usage | None = None
    cost: float | None = None
    reasoning: str = ""
    advisor: bool = False
    trigger: str = ""
    tokens_before: int | None = None
    summary: str = ""
    ranges: list[LineRange] = []
    listed: list[str] = []


def _read(log: Log) -> list[Transcript]:
    readers: list[_Reader] = []
    for record in log.records(_Record, _TYPES):
        if record.type not in _TYPES and (meant := _SPELLINGS.get(_letters(record.type))):
            log.skip("misspelled type", f'the type {record.type!r} should be "{meant}"')
        if record.type == "session" or not readers:
            readers.append(_Reader(record if record.type == "session" else _Record()))
        readers[-1].take(record)
    return [reader.transcript for reader in readers]


class _Reader:
    def __init__(self, header: _Record) -> None:
        if header.version >= VERSION + 1:
            explanation = (
                f"format version {header.version:g} is newer than this release reads ({VERSION}): upgrade"
            )
            raise UnreadableLog("newer format", explanation)
        self.transcript = Transcript(header.host)
        self.transcript.id, self.transcript.version = header.id, header.host_version
        self.transcript.commit, self.transcript.branch = header.commit or "", header.branch or ""
        self._steps: dict[str | None, OpenStep] = {}
        """The step that the next call joins, by subagent, with None for the main thread."""
        self._grouped: set[str | None] = set()
        """The threads whose current step came from a `step` record. Only such a step can have several calls."""

    def take(self, record: _Record) -> None:
        transcript = self.transcript
        transcript.begin(record.time)
        transcript.move_to(record.cwd)
        thread = record.agent if record.agent or record.subagent else None
        if record.type == "step" and record.advisor:
            _take_usage(transcript.side_call("advisor", record.time), record)
            return
        if record.type in ("step", "tool_call", "reply") and thread is None:
            transcript.answered(record.time)
        if record.type == "prompt":
            transcript.prompt(record.text, record.time, record.kind)
            transcript.received(len(record.text))
            self._steps.clear()
        elif record.type == "subagent":
            transcript.add_subagent(record.id, OpenSubagent(id=record.id, brief=record.brief))
            self._steps.pop(record.id, None)
        elif record.type == "step":
            self._step(record, thread)
        elif record.type == "tool_call":
            self._call(record, thread)
        elif record.type == "reply":
            transcript.reply(record.text)
            step = self._steps.get(None)
            (step if step and not step.calls else self._new_step(record, None)).say(record.text)
        elif record.type == "model_error":
            transcript.error(record.message, record.status, record.time)
        elif record.type == "compaction":
            if record.usage or record.cost:
                _take_usage(transcript.side_call("compaction", record.time), record)
            transcript.compacted(
                self._subagent(thread),
                trigger=record.trigger,
                tokens_before=record.tokens_before,
                summary_size=len(record.summary),
            )
            self._steps.pop(thread, None)

    def _subagent(self, thread: str | None) -> OpenSubagent | None:
        return None if thread is None else self.transcript.subagent(id=thread)

    def _new_step(self, record: _Record, thread: str | None) -> OpenStep:
        self._grouped.discard(thread)
        self._steps[thread] = self.transcript.step(record.time, self._subagent(thread))
        return self._steps[thread]

    def _step(self, record: _Record, thread: str | None) -> None:
        step = self._new_step(record, thread)
        self._grouped.add(thread)
        _take_usage(step, record)
        step.written = len(record.reasoning)
        step.say(record.text)
        if thread is None:
            self.transcript.reply(record.text)

    def _call(self, record: _Record, thread: str | None) -> None:
        transcript = self.transcript
        step = self._steps.get(thread)
        if step is None or (step.calls and thread not in self._grouped):
            step = self._new_step(record, thread)
        id, stamp = (
            record.id or f"{transcript.id}:{len(transcript.call_digests)}",
            f"{transcript.id} {record.time}",
        )
        call = transcript.call(step, id, record.name, record.input, stamp, subagent=thread is not None)
        transcript.finish(call, record.result, record.failed)
        _state_effects(call, record)


def _take_usage(step: OpenStep, record: _Record) -> None:
    used = record.usage or Usage()
    step.model, step.cost = record.model, record.cost
    step.usage = usage_of(used.input, used.cache_write, used.cache_read, used.output, used.cache_write_1h)


def _state_effects(call: PendingCall, record: _Record) -> None:
    """Effects that the record lists replace those inferred from the call's name and input."""

    def paths(names: list[str]) -> tuple[str, ...]:
        return tuple(path for name in names if (path := resolve(name, call.folder)))

    ranges = [
        LineRange(path, lines.start, lines.end)
        for lines in record.ranges
        if 0 < lines.start <= (lines.end or lines.start) < 2**31
        for path in paths([lines.path])
    ]
    call.reads = paths(record.reads) + tuple(lines.path for lines in ranges) or call.reads
    call.ranges = tuple(ranges or (lines for lines in call.ranges if lines.path in call.reads))
    call.edits = () if record.failed else paths(record.edits) or call.edits
    call.listed = paths(record.listed) or call.listed
    searches = [
        Search(query=s.query, files=paths(s.files), capped=s.capped, empty=not s.files, paths=paths(s.paths))
        for s in record.searches
    ]
    call.searches = tuple(searches) or call.searches
    call.kinds += ("edit",) if record.edits else ()
    call.kinds += ("read",) if record.reads or ranges else ()
    call.kinds += ("search",) if searches else ()
    call.kinds += ("list",) if record.listed else ()


def _origin(start: bytes) -> Origin:
    return Origin(first_text(start, "cwd"), first_text(start, "commit"), first_text(start, "branch"))


FORMAT = Format(
    "python", "agent-hooks' neutral JSONL", _read, lambda record: record.get("format") == NAME, origin=_origin
)
