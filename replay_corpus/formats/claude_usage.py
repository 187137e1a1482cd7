"""The usage in a reply of Anthropic's API, which can cover several model calls."""

from msgspec import Struct, structs

from replay_corpus.formats.threads import OpenStep, usage_of
from replay_corpus.model import Compaction, Step, Subagent, SubagentKind, Usage

_SIDE_CALLS: dict[str | None, SubagentKind] = {"advisor_message": "advisor", "compaction": "compaction"}


class _CacheWrites(Struct, gc=False):
    ephemeral_1h_input_tokens: int | None = None


class LoggedUsage(Struct, gc=False):
    """The usage of a request, or of one iteration. A request's counts leave out advisors and compactions."""

    type: str | None = None
    model: str | None = None
    input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    output_tokens: int | None = None
    cache_creation: _CacheWrites | None = None
    iterations: "list[LoggedUsage] | None" = None

    def usage(self) -> Usage | None:
        return usage_of(
            self.input_tokens,
            self.cache_creation_input_tokens,
            self.cache_read_input_tokens,
            self.output_tokens,
            self.cache_creation.ephemeral_1h_input_tokens if self.cache_creation else 0,
        )


def update_usage(step: OpenStep, logged: LoggedUsage) -> None:
    """Each record of a reply repeats the usage so far, so the one with the most output is kept."""
    if step.usage:
        known = step.usage.output + sum(earlier.output for earlier in step.earlier_usage)
        output = logged.output_tokens or 0
        if output < known or (output == known and not logged.iterations):
            return
    step.usage, step.earlier_usage = logged.usage(), ()
    if (iterations := logged.iterations) and (len(iterations) > 1 or iterations[0].type in _SIDE_CALLS):
        _take_side_calls(step, iterations)
        _split(step, [usage for each in iterations if each.type == "message" and (usage := each.usage())])


def _take_side_calls(step: OpenStep, iterations: list[LoggedUsage]) -> None:
    side_calls = []
    for iteration in iterations:
        if (kind := _SIDE_CALLS.get(iteration.type)) and (usage := iteration.usage()):
            model = iteration.model or (step.model if kind == "compaction" else "")
            side_calls.append(Subagent(kind=kind, steps=(Step(time=step.time, model=model, usage=usage),)))
            if kind == "compaction":
                step.incoming.compaction = Compaction(trigger="auto", tokens_before=usage.prompt)
    step.side_calls = tuple(side_calls)


def _split(step: OpenStep, parts: list[Usage]) -> None:
    """Give each of the model's own calls its usage. Their sum would look like one prompt of several times the size."""
    if step.usage is None or len(parts) < 2 or sum(parts, Usage()).total != step.usage.total:
        return
    unassigned = step.usage.cache_write_1h - sum(part.cache_write_1h for part in parts)
    for position, part in enumerate(parts):  # iterations may not say which cache they wrote to
        more = max(min(unassigned, part.cache_write - part.cache_write_1h), 0)
        parts[position] = structs.replace(part, cache_write_1h=part.cache_write_1h + more)
        unassigned -= more
    step.earlier_usage, step.usage = tuple(parts[:-1]), parts[-1]
