"""opencode's messages. Those of version 2 are first put in the shape of version 1."""

from typing import Any

from msgspec import Struct, field

from replay_corpus.formats.threads import OpenStep, usage_of
from replay_corpus.formats.transcript import Transcript, arguments_of
from replay_corpus.model import Usage
from replay_corpus.stream import Log

_BUILT_IN_TOOLS = ("read", "grep", "glob", "shell", "edit", "write", "patch")
_KNOWN_WITHOUT_WORK = ("idle", "system", "synthetic", "skill", "shell", "compaction")


class _Time(Struct):
    created: float | None = None
    start: float | None = None


class _Location(Struct):
    directory: str | None = None


class _Info(Struct):
    id: str = ""
    version: Any = None
    directory: str | None = None
    parent: str | None = field(default=None, name="parentID")
    location: _Location = field(default_factory=_Location)


class _ErrorData(Struct, rename="camel"):
    message: str = ""
    status_code: int | None = None


class _Error(Struct):
    name: str = ""
    data: _ErrorData = field(default_factory=_ErrorData)


class _Cache(Struct):
    read: int = 0
    write: int = 0


class _Tokens(Struct):
    input: int = 0
    output: int = 0
    reasoning: int = 0
    cache: _Cache = field(default_factory=_Cache)

    def usage(self) -> Usage | None:
        return usage_of(self.input, self.cache.write, self.cache.read, self.output + self.reasoning)


class _MessageInfo(Struct):
    role: str = ""
    time: _Time = field(default_factory=_Time)
    path: dict[str, str] = {}
    error: _Error | None = None
    summary: Any = None
    model: str = field(default="", name="modelID")
    tokens: _Tokens = field(default_factory=_Tokens)
    cost: float | None = None


class _Message(Struct):
    info: _MessageInfo
    parts: list[Any] = []


class _State(Struct):
    status: str = ""
    input: dict[str, Any] = {}
    output: str = ""
    error: str = ""
    metadata: dict[str, Any] | None = None
    time: _Time = field(default_factory=_Time)


class _Part(Struct):
    type: str = ""
    text: str = ""
    synthetic: bool | None = None
    auto: bool | None = None
    tool: str = ""
    call_id: str = field(default="", name="callID")
    state: _State | None = None


class _Export(Struct):
    info: _Info = field(default_factory=_Info)
    messages: list[Any] = []


class _Error2(Struct):
    type: str = ""
    message: str = ""
    status: int | None = None


class _Content2(Struct):
    text: str = ""


class _State2(Struct):
    status: str = ""
    input: Any = None
    content: list[_Content2] = []
    error: _Error2 | None = None
    metadata: dict[str, Any] | None = None


class _Part2(Struct):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    state: _State2 | None = None
    time: _Time = field(default_factory=_Time)

    def as_version_1(self) -> _Part:
        if (state := self.state) is None:
            return _Part(self.type, self.text)
        # A plugin's text follows a built-in tool's output, in a block of its own.
        blocks = state.content[:1] if self.name in _BUILT_IN_TOOLS else state.content
        output, error = "\n".join(block.text for block in blocks), state.error.message if state.error else ""
        time = _Time(start=self.time.created)
        converted = _State(state.status, arguments_of(state.input), output, error, state.metadata, time)
        return _Part(self.type, tool=self.name, call_id=self.id, state=converted)


class _Model2(Struct):
    id: str = ""


class _Message2(Struct):
    type: str
    time: _Time = field(default_factory=_Time)
    text: str = ""
    files: list[Any] = []
    content: list[Any] = []
    status: str = ""
    reason: Any = None
    summary: Any = None
    model: _Model2 = field(default_factory=_Model2)
    tokens: _Tokens = field(default_factory=_Tokens)
    cost: float | None = None
    error: _Error2 | None = None
    location: _Location = field(default_factory=_Location)


def read(log: Log, documents: list[Any]) -> Transcript:
    """The session in an export, which may have been stored as several documents."""
    transcript = Transcript("opencode")
    for export in filter(None, (log.convert(document, _Export) for document in documents)):
        transcript.id = transcript.id or export.info.id
        transcript.version = str(export.info.version or transcript.version)
        transcript.delegated |= bool(export.info.parent)
        transcript.move_to(export.info.directory or export.info.location.directory)
        for value in export.messages:
            is_version_2 = isinstance(value, dict) and "info" not in value and "type" in value
            info, parts = (_version_2 if is_version_2 else _version_1)(log, value)
            transcript.begin(info.time.created)
            transcript.move_to(info.path.get("cwd"))
            if info.role in ("user", "assistant"):
                (_user if info.role == "user" else _assistant)(transcript, info, parts)
            elif info.role == "compaction":
                _compaction(transcript, info, parts)
            else:
                transcript.received(len(_text(parts)))
    return transcript


def _version_1(log: Log, value: Any) -> tuple[_MessageInfo, list[_Part]]:
    message = log.convert(value, _Message) or _Message(_MessageInfo())
    return message.info, [part for value in message.parts if (part := log.convert(value, _Part))]


def _version_2(log: Log, value: Any) -> tuple[_MessageInfo, list[_Part]]:
    message = log.convert(value, _Message2) or _Message2("idle")
    info = _MessageInfo(
        message.type, message.time, model=message.model.id, tokens=message.tokens, cost=message.cost
    )
    info.path = {"cwd": message.location.directory or ""}
    if message.type == "user":
        return info, [_Part("text", message.text), *(_Part("file") for _ in message.files)]
    if message.type == "compaction" and message.status == "completed":
        summary = message.summary if isinstance(message.summary, str) else ""
        auto = message.reason != "manual" if message.reason else None
        return info, [_Part("compaction", auto=auto), _Part("text", summary)]
    if message.type != "assistant":
        log.unknown_messages += message.type not in _KNOWN_WITHOUT_WORK and not message.type.endswith(
            "-switched"
        )
        info.role = ""
        return info, [_Part("text", message.text)]
    if error := message.error:
        name = "MessageAbortedError" if error.type in ("aborted", "interrupted") else error.type
        info.error = _Error(name, _ErrorData(error.message, error.status))
    return info, [part.as_version_1() for value in message.content if (part := log.convert(value, _Part2))]


def _text(parts: list[_Part]) -> str:
    return "\n".join(part.text for part in parts if part.type == "text" and not part.synthetic).strip()


def _user(transcript: Transcript, info: _MessageInfo, parts: list[_Part]) -> None:
    transcript.received(sum(len(part.text) for part in parts if part.type == "text"))
    text = _text(parts)
    if len(text) > 2 and text[0] == text[-1] == '"' and '"' not in text[1:-1].replace('\\"', ""):
        text = text[1:-1].replace('\\"', '"')  # `opencode run` quotes its argument
    if any(part.type == "compaction" for part in parts):
        transcript.compacted(trigger=_trigger(parts))
    elif text or any(part.type == "file" for part in parts):
        transcript.prompt(text, info.time.created, "typed" if text else "attachment")


def _trigger(parts: list[_Part]) -> str | None:
    return next(("auto" if part.auto else "manual" for part in parts if part.auto is not None), None)


def _compaction(transcript: Transcript, info: _MessageInfo, parts: list[_Part]) -> None:
    if usage := info.tokens.usage():
        step = transcript.side_call("compaction", info.time.created)
        step.model, step.usage, step.cost = info.model, usage, info.cost
    if info.error is None:
        transcript.compacted(trigger=_trigger(parts), summary_size=len(_text(parts)))


def _assistant(transcript: Transcript, info: _MessageInfo, parts: list[_Part]) -> None:
    if info.error is None and info.summary is not True:
        transcript.answered(info.time.created)
        transcript.reply(_text(parts))
    usage = info.tokens.usage()
    if info.summary is True:
        _compaction(transcript, info, parts)
    elif usage or info.error is None or any(part.state for part in parts):
        step = transcript.step(info.time.created)
        step.model, step.usage, step.cost = info.model, usage, info.cost
        step.written = sum(len(part.text) for part in parts if part.type == "reasoning")
        step.say(_text(parts))
        for part in parts:
            if part.type == "tool" and part.state:
                _call(transcript, step, part, part.state)
    if info.error and info.error.name != "MessageAbortedError":
        data = info.error.data
        transcript.error(data.message or info.error.name, data.status_code, info.time.created)


def _call(transcript: Transcript, step: OpenStep, part: _Part, state: _State) -> None:
    call = transcript.call(step, part.call_id, part.tool, state.input, state.time.start)
    metadata, output = state.metadata or {}, state.output or state.error
    if call.brief and isinstance(child := metadata.get("sessionId") or metadata.get("sessionID"), str):
        transcript.subagent(call.id, child)
    printed = metadata.get("output")  # of a shell command, before a plugin added to it
    if printed and isinstance(printed, str) and output.startswith(printed) and not metadata.get("truncated"):
        transcript.received(len(output) - len(printed))
        output = printed
    transcript.finish(call, output, state.status != "completed" or bool(metadata.get("exit")))
