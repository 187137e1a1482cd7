"""The steps of a main thread or a subagent while a log is being read."""

from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct, field, structs

from replay_corpus.effects.excerpts import REPORT_CHARS, clip
from replay_corpus.effects.tools import PendingCall
from replay_corpus.model import Added, Compaction, Step, Subagent, SubagentKind, Usage


def usage_of(
    input: int | None,
    cache_write: int | None,
    cache_read: int | None,
    output: int | None,
    cache_write_1h: int | None = None,
) -> Usage | None:
    """Logged token counts, or None if all are zero, which agents write when the provider gave no counts."""
    counts = [
        count if count and 0 < count < 2**40 else 0 for count in (input, cache_write, cache_read, output)
    ]
    counts.append(min(max(cache_write_1h or 0, 0), counts[1]))
    return Usage(*counts) if any(counts) else None


class Incoming(Struct, gc=False):
    """What a thread received between two steps, apart from the results of the first step's calls."""

    prompts: int = 0
    reports: int = 0
    """The characters in reports from background tasks."""
    compaction: Compaction | None = None


class OpenStep(Struct, gc=False):
    """A step that later records may still add to."""

    time: datetime | None
    incoming: Incoming
    id: str = ""
    """The id of the model's reply, if it is logged."""
    model: str = ""
    usage: Usage | None = None
    cost: float | None = None
    text: str = ""
    written: int = 0
    """The characters in its words, reasoning and tool arguments."""
    arguments_checksum: int = 0
    calls: list[PendingCall] = []
    earlier_usage: tuple[Usage, ...] = ()
    """The model calls that the provider made earlier within the same request. Each becomes a step."""
    side_calls: tuple[Subagent, ...] = ()
    """The advisors' and summaries' calls that the provider made within the request."""

    def say(self, text: str) -> None:
        if (text := text.strip()) and text not in self.text:
            self.written += len(text)
            self.text = clip(f"{self.text}\n{text}" if self.text else text, REPORT_CHARS)


class OpenSubagent(Struct):
    """A subagent whose work is in its parent's log."""

    id: str = ""
    brief: str = ""
    call_id: str = ""
    kind: SubagentKind = "task"
    steps: list[OpenStep] = []
    incoming: Incoming = field(default_factory=Incoming)

    def frozen(self) -> Subagent:
        steps = tuple(frozen_steps(self.steps, None))
        return Subagent(id=self.id, brief=self.brief, steps=steps, call_id=self.call_id, kind=self.kind)


def frozen_steps(steps: list[OpenStep], previous: OpenStep | None) -> Iterator[Step]:
    """Consecutive steps of one thread, whose calls are finished. `previous` is the step before the first."""
    for step in steps:
        compaction = step.incoming.compaction
        if compaction and compaction.tokens_before is None and previous and previous.usage:
            compaction = structs.replace(compaction, tokens_before=previous.usage.prompt)
        added = _added(None if compaction else previous, step.incoming)
        for usage in step.earlier_usage:
            yield Step(
                time=step.time,
                model=step.model,
                usage=usage,
                compacted=compaction is not None,
                compaction=compaction,
                added=added,
            )
            compaction, added = None, Added()
        yield Step(
            calls=tuple([call.frozen() for call in step.calls]),
            time=step.time,
            model=step.model,
            usage=step.usage,
            cost=step.cost,
            text=step.text,
            compacted=compaction is not None,
            compaction=compaction,
            added=added,
        )
        previous = step


def _added(previous: OpenStep | None, incoming: Incoming) -> Added:
    reads = searches = commands = 0
    other_results, prompts = incoming.reports, incoming.prompts
    for call in previous.calls if previous else ():
        prompts += call.appended_size
        if (kind := call.kind) == "read":
            reads += call.output_size
        elif kind in ("search", "list"):
            searches += call.output_size
        elif call.is_command:
            commands += call.output_size
        else:
            other_results += call.output_size
    return Added(reads, searches, commands, other_results, prompts, previous.written if previous else 0)
