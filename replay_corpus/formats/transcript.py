"""Building a session from the events that every format's reader reports."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from hashlib import blake2b
from typing import Any, Literal
from zlib import crc32

import msgspec
from msgspec import Struct, structs

from replay_corpus.base.secrets.bulk import masked_texts
from replay_corpus.effects.excerpts import REPORT_CHARS, clip
from replay_corpus.effects.tools import PendingCall, without_added_text
from replay_corpus.formats.fingerprints import is_unique, step_fingerprints
from replay_corpus.formats.threads import Incoming, OpenStep, OpenSubagent, frozen_steps
from replay_corpus.model import Compaction, ModelError, PromptKind, SubagentKind, Trigger, Turn
from replay_corpus.paths import resolve

Stamp = str | float | None
"""A time as logs write it: ISO 8601, or seconds or milliseconds since 1970."""

MAX_PROMPT_CHARS = 200_000
MAX_ERROR_CHARS = 4000
DIGEST_BYTES = 8
SOON = timedelta(minutes=10)
"""A success later than this says nothing of the error before it: a quota may have been reset."""

_TRIGGERS: dict[str, Trigger] = {"auto": "auto", "threshold": "auto", "overflow": "auto", "manual": "manual"}
_STATUS = re.compile(r"(?:API Error:? |Error: |unexpected status |HTTP )?\(?([45]\d\d)\b")
_PLAN = re.compile(r"implement the following plan:|please implement this plan:", re.IGNORECASE)
_COMMITTED = re.compile(r"\[[^\s\]]+(?: HEAD| \(root-commit\))? ([0-9a-f]{7,40})\] ")


def parse_time(stamp: Stamp) -> datetime | None:
    try:
        if isinstance(stamp, str):
            time = datetime.fromisoformat(stamp)
            return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
        return datetime.fromtimestamp(stamp / 1000 if stamp > 1e11 else stamp, UTC) if stamp else None
    except (ValueError, OverflowError, OSError):
        return None


def arguments_of(logged: object) -> dict[str, Any]:
    """A call's arguments, which may be logged as JSON text, or be plain text such as a patch."""
    if isinstance(logged, str):
        try:
            logged = msgspec.json.decode(logged)
        except (ValueError, RecursionError):
            return {"input": logged}
    return logged if isinstance(logged, dict) else {}


class _OpenTurn(Struct):
    prompt: str = ""
    kind: PromptKind = "none"
    started: datetime | None = None
    steps: list[OpenStep] = []
    subagents: list[OpenSubagent] = []
    errors: list[ModelError] = []
    reply: str = ""

    @property
    def happened(self) -> bool:
        worked = self.steps or self.errors or self.reply or any(each.steps for each in self.subagents)
        return self.kind != "none" or bool(worked)

    @property
    def all_steps(self) -> list[OpenStep]:
        return self.steps + [step for subagent in self.subagents for step in subagent.steps]


class _PendingError(Struct):
    """An error that waits for what follows it."""

    errors: list[ModelError]
    position: int
    time: datetime | None
    compacted: bool = False
    interrupted: bool = False


class Transcript:
    """One session while its log is being read. Its paths are as recorded, not yet from a repository's root."""

    def __init__(self, host: str) -> None:
        self.host = host
        self.id = ""
        self.parent = ""
        """The session whose subagent this is."""
        self.delegated = False
        """It is a subagent's log, but is kept as a session of its own."""
        self.forked_from = ""
        self.version = ""
        self.started: datetime | None = None
        self.commit = ""
        self.branch = ""
        self.committed = ""
        """The first commit that the session made."""
        self.folder = ""
        self.folders: dict[str, str] = {}
        self.call_digests: list[bytes] = []
        """A digest of each call of the main thread, which is the same in a fork's copy of that call."""
        self.cost: float | None = None
        """The log's own total, for a host that gives none by step."""
        self._turns = [_OpenTurn()]
        self._calls: list[PendingCall] = []
        self._subagents: dict[str, OpenSubagent] = {}
        self._incoming = Incoming()
        self._waiting: dict[str, list[PendingCall]] = {}
        self._failures: list[_PendingError] = []

    @property
    def empty(self) -> bool:
        return not any(turn.happened for turn in self._turns)

    def begin(self, stamp: Stamp) -> None:
        if self.started is None:
            self.started = parse_time(stamp)

    def move_to(self, folder: str | None) -> None:
        if folder:
            self.folder = self.folders.get(folder) or self.folders.setdefault(folder, resolve(folder))

    def prompt(self, text: str, stamp: Stamp, kind: PromptKind = "typed") -> None:
        text = without_added_text(text).strip()
        if kind == "typed" and _PLAN.match(text):
            kind = "plan"
        self.interrupt()
        self._turns.append(_OpenTurn(clip(text, MAX_PROMPT_CHARS), kind, parse_time(stamp)))

    def step(self, stamp: Stamp, subagent: OpenSubagent | None = None) -> OpenStep:
        """Start a model call of the main thread, or of a subagent."""
        if subagent:
            step, subagent.incoming = OpenStep(parse_time(stamp), subagent.incoming), Incoming()
        else:
            step, self._incoming = OpenStep(parse_time(stamp), self._incoming), Incoming()
        (subagent or self._turns[-1]).steps.append(step)
        return step

    def side_call(self, kind: SubagentKind, stamp: Stamp) -> OpenStep:
        """Start a model call that belongs to no thread, such as the one that writes a summary."""
        self._turns[-1].subagents.append(subagent := OpenSubagent(kind=kind))
        return self.step(stamp, subagent)

    def wrote_summary(self, step: OpenStep) -> None:
        """Move the main thread's latest step out of it, since it turned out to be a compaction's call."""
        turn = self._turns[-1]
        if turn.steps and turn.steps[-1] is step:
            turn.subagents.append(OpenSubagent(kind="compaction", steps=[turn.steps.pop()]))

    def received(self, size: int, subagent: OpenSubagent | None = None, report: bool = False) -> None:
        """Count the characters of a message to the model, or of a background task's report."""
        incoming = subagent.incoming if subagent else self._incoming
        if report:
            incoming.reports += size
        else:
            incoming.prompts += size

    def subagent(self, call_id: str = "", id: str = "") -> OpenSubagent:
        """The subagent that a call started, or else the one with this id. It is added if it is new."""
        key = call_id or id
        subagent = self._subagents.get(key)
        if subagent is None or (not key and all(subagent is not each for each in self._turns[-1].subagents)):
            subagent = self.add_subagent(key, OpenSubagent(call_id=call_id))  # unnamed ones last for a turn
        subagent.id = subagent.id or id
        return subagent

    def add_subagent(self, key: str, subagent: OpenSubagent) -> OpenSubagent:
        self._subagents[key] = subagent
        self._turns[-1].subagents.append(subagent)
        return subagent

    def call(
        self, step: OpenStep, id: str, name: str, input: dict[str, Any], stamp: Stamp, subagent: bool = False
    ) -> PendingCall:
        call = PendingCall(id, name, input, self.folder, subagent)
        step.calls.append(call)
        with suppress(RecursionError):
            arguments = msgspec.json.encode(input)
            step.written += len(arguments.decode())
            step.arguments_checksum = crc32(arguments, step.arguments_checksum)
        self._calls.append(call)
        self._waiting.setdefault(id, []).append(call)  # redaction makes some ids alike
        if brief := without_added_text(call.brief):
            call.input = {key: brief if value == call.brief else value for key, value in input.items()}
            self.add_subagent(id, OpenSubagent(brief=brief.strip(), call_id=id))
        if not subagent:
            context = "" if is_unique(id) else f"{name} {input} {self._turns[-1].prompt[:200]}"
            identity = f"{id} {stamp} {context}"
            self.call_digests.append(blake2b(identity.encode(), digest_size=DIGEST_BYTES).digest())
        return call

    def waiting(self, id: str) -> PendingCall | None:
        """Take the oldest call of this id that has no result yet."""
        calls = self._waiting.get(id)
        return calls.pop(0) if calls else None

    def result(self, id: str, output: str | None, failed: bool) -> PendingCall | None:
        if call := self.waiting(id):
            self.finish(call, output, failed)
        return call

    def finish(self, call: PendingCall, output: str | None, failed: bool) -> None:
        if output and not self.committed:
            command = call.input.get("command") or call.input.get("cmd")
            if isinstance(command, str) and "commit" in command and (made := _COMMITTED.search(output)):
                self.committed = made[1]
        call.finish(output, failed)

    def reply(self, text: str) -> None:
        if text and not text.isspace():
            self._turns[-1].reply = text

    def error(self, message: str, status: int | None, stamp: Stamp) -> None:
        if status is None and (found := _STATUS.match(message)):
            status = int(found[1])
        status = status if status and 100 <= status < 600 else None
        errors = self._turns[-1].errors
        # A compaction that was followed by another error did not fix the errors before it.
        self._failures = [failure for failure in self._failures if not failure.compacted][-100:]
        self._failures.append(_PendingError(errors, len(errors), parse_time(stamp)))
        errors.append(ModelError(message=clip(message, MAX_ERROR_CHARS), status=status))

    def compacted(
        self,
        subagent: OpenSubagent | None = None,
        *,
        trigger: object = None,
        tokens_before: int | None = None,
        summary_size: int = 0,
    ) -> None:
        """Note a compaction. Several records may describe the same one, and their details are merged."""
        incoming = subagent.incoming if subagent else self._incoming
        if incoming.compaction is None:
            incoming.prompts = incoming.reports = 0
        known = incoming.compaction or Compaction()
        summary_size = summary_size if 0 < summary_size < 2**40 else known.summary_size
        incoming.prompts += summary_size - known.summary_size
        incoming.compaction = Compaction(
            trigger=_TRIGGERS.get(str(trigger), known.trigger),
            tokens_before=tokens_before
            if tokens_before and 0 < tokens_before < 2**40
            else known.tokens_before,
            summary_size=summary_size,
        )
        if subagent:
            return
        self._failures = self._failures[-1:]
        for failure in self._failures:
            failure.compacted = True

    def interrupt(self) -> None:
        """The next request is not the one that failed: there is a new message, or another model."""
        for failure in self._failures:
            failure.interrupted = True

    def answered(self, stamp: Stamp) -> None:
        """The model answered, which shows what followed the errors before it."""
        if not self._failures:
            return
        now = parse_time(stamp)
        for failure in self._failures:
            if now and failure.time and timedelta() <= now - failure.time <= SOON:
                error = failure.errors[failure.position]
                failure.errors[failure.position] = structs.replace(
                    error, followed=_what_followed(failure, error)
                )
        self._failures = []

    def shell_only_edits(self) -> list[str]:
        """The files that only shell commands wrote."""
        calls = [call for call in self._calls if call.edits]
        sure = {path for call in calls for path in call.edits if path not in call.shell_edits}
        return sorted({path for call in calls for path in call.shell_edits} - sure)

    def step_fingerprints(self) -> bytes:
        """The fingerprints of the main thread's steps, by which copies of them are found."""
        return b"".join([step_fingerprints(turn.prompt, turn.steps) for turn in self._turns])

    def turns(self) -> tuple[Turn, ...]:
        """The turns with secrets masked, and with each call only in its step, so that the cache holds it once."""
        for call in self._calls:
            if not call.finished:
                call.finish(None)
            call.drop_settings()
        for turn in self._turns:
            turn.reply = clip(turn.reply.strip(), REPORT_CHARS)
            for subagent in turn.subagents:
                subagent.brief = clip(without_added_text(subagent.brief), MAX_PROMPT_CHARS)
        self._mask_secrets()
        turns, previous = [], None
        for turn in self._turns:
            if turn.happened:
                turns.append(self._frozen(turn, previous))
                previous = turn.steps[-1] if turn.steps else previous
        return tuple(turns)

    def _mask_secrets(self) -> None:
        fields: list[tuple[object, str]] = [(call, "result") for call in self._calls]
        for turn in self._turns:
            fields += [(turn, "prompt"), (turn, "reply"), *[(each, "brief") for each in turn.subagents]]
            fields += [(step, "text") for step in turn.all_steps]
        texts = [getattr(holder, name) for holder, name in fields]
        errors = [error.message for turn in self._turns for error in turn.errors]
        masked = masked_texts(texts + errors + [text for call in self._calls for text in call.texts])
        if not masked:
            return
        for (holder, name), text in zip(fields, texts, strict=True):
            if text in masked:
                setattr(holder, name, masked[text])
        for turn in self._turns:
            turn.errors = [structs.replace(e, message=masked.get(e.message, e.message)) for e in turn.errors]
        for call in self._calls:
            if not masked.keys().isdisjoint(call.texts):
                call.replace_texts(masked)

    def _frozen(self, turn: _OpenTurn, previous: OpenStep | None) -> Turn:
        by_agent = self.delegated or bool(self.parent)  # an agent wrote the prompt, so it counts as a plan
        return Turn(
            prompt=turn.prompt,
            prompt_kind="plan" if by_agent and turn.kind == "typed" else turn.kind,
            started=turn.started or (self.started if turn.kind == "none" else None),
            steps=tuple(frozen_steps(turn.steps, previous)),
            subagents=(
                *[subagent.frozen() for subagent in turn.subagents],
                *[side_call for step in turn.all_steps for side_call in step.side_calls],
            ),
            errors=tuple(turn.errors),
            reply=turn.reply,
        )


def _what_followed(
    failure: _PendingError, error: ModelError
) -> Literal["retry_worked", "shrink_worked", "unknown"]:
    if failure.compacted:
        # Users also compact while they wait out an outage or a quota, which proves nothing.
        by_chance = failure.interrupted and error.status not in (None, 400, 413)
        return "unknown" if by_chance else "shrink_worked"
    return "unknown" if failure.interrupted else "retry_worked"
