"""Counting what the agent and the hooks did in one session, from its log and its record of use."""

import re
from bisect import bisect
from collections.abc import Collection, Iterator, Mapping, Sequence

from agent_hooks.evaluate.impact.counts import HookCounts, HookUse, Work
from agent_hooks.live.usage import Line, name_hash
from replay_corpus import Session, Step, ToolCall, Turn, total_usage

_FOLLOW_UP_STEPS = 2
"""How soon after a tool's answer a search counts as looking for the same thing again."""
_SCRIPT_TOOLS = ("exec", "execute")
_WORD = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{4,}")
_QUESTION_WORDS = frozenset(
    re.findall(r"\w+", "the and for how why what where when which does are that with")
)


def measure_work(session: Session) -> Work:
    steps = [step for thread in _threads(session) for step in thread]
    usage = total_usage(steps)
    before_edits = (_exploring_before_edit(turn) for turn in session.turns)
    return Work(
        len(steps), usage.total if usage else None, [count for count in before_edits if count is not None]
    )


def measure_hooks(
    lines: Sequence[Line], session: Session | None, tools: Mapping[str, Collection[str]]
) -> dict[str, HookCounts]:
    """Each recorded hook's arm and use. `tools` gives the names of each hook's tools."""
    hooks = {}
    for name in dict.fromkeys(line["hook"] for line in lines):
        active, texts, calls, recoveries = (
            [line for line in lines if line["hook"] == name and line["event"] == event]
            for event in ("active", "text", "call", "recovered")
        )
        use = HookUse(texts=len(texts), calls=len(calls), turns_saved=len(recoveries))
        use.texts_naming_files = sum(bool(text["names"]) for text in texts)
        if session:
            repeated = list(_searched_again(session, tools.get(name, ())))
            use.calls, use.calls_repeated = max(use.calls, len(repeated)), sum(repeated)
            use.texts_followed = sum(_was_followed(text, session) for text in texts)
            if starts := [turn.started.timestamp() for turn in session.turns if turn.started]:
                use.turns_saved = len({bisect(starts, line["time"]) for line in recoveries})
        # A session that was held out and got the hook all the same belongs in neither arm.
        if active and not (active[0]["arm"] == "off" and (texts or calls)):
            hooks[name] = HookCounts(active[0]["arm"], active[0]["holdout"], use)
        else:
            hooks[name] = HookCounts(use=use)
    return hooks


def _threads(session: Session) -> list[Sequence[Step]]:
    return [session.steps, *(subagent.steps for turn in session.turns for subagent in turn.subagents)]


def _exploring_before_edit(turn: Turn) -> int | None:
    """None for a turn whose main thread edited nothing."""
    for number, step in enumerate(turn.steps):
        if any(call.edits for call in step.calls):
            return sum(earlier.exploring for earlier in turn.steps[:number])
    return None


def _was_followed(text: Line, session: Session) -> bool:
    """Whether the agent opened a file that only our text had named. The record has file names, and no folders."""
    prompts, steps = _reader_of(text, session)
    known: set[str] = set()
    for step in steps:
        is_later = step.time is None or step.time.timestamp() >= text["time"]
        for path in {*step.opened} - known if is_later else ():
            if name_hash(path) in text["names"] and path.rpartition("/")[2] not in prompts:
                return True
        known.update(step.opened, *(call.named for call in step.calls))
    return False


def _reader_of(text: Line, session: Session) -> tuple[str, Sequence[Step]]:
    """The prompts and the steps of the thread that got the text."""
    if text["kind"] != "subagent":
        return " ".join(turn.prompt for turn in session.turns), session.steps
    subagents = [each for turn in session.turns for each in turn.subagents if each.steps]
    named = [each for each in subagents if text["agent"] in (each.id, each.call_id)]
    next_to_start = [
        each for each in subagents if (at := each.steps[0].time) and at.timestamp() >= text["time"]
    ]
    return next(((each.brief, each.steps) for each in named + next_to_start), ("", ()))


def _searched_again(session: Session, tools: Collection[str]) -> Iterator[bool]:
    """For each logged call of the tools, whether the agent soon searched for one of the call's words."""
    for steps in _threads(session):
        for number, step in enumerate(steps):
            for call in (call for call in step.calls if _is_call_of(call, tools)):
                later = steps[number + 1 : number + 1 + _FOLLOW_UP_STEPS]
                queries = [search.query for each in later for made in each.calls for search in made.searches]
                yield bool(_words(*call.input.values()) & _words(*queries))


def _is_call_of(call: ToolCall, tools: Collection[str]) -> bool:
    """Each host puts the server's name before the tool's in its own way, and some call tools from a script."""
    name = f"(?:{'|'.join(map(re.escape, tools))})"
    return bool(tools) and bool(
        re.fullmatch(rf"(.*agent.hooks[\W_]*)?{name}", call.name)
        or (
            call.name in _SCRIPT_TOOLS
            and re.search(rf"agent.hooks[\W_]{{0,5}}{name}\W{{0,2}}\(", str(call.input))
        )
    )


def _words(*values: object) -> set[str]:
    return {word.lower() for value in values for word in _WORD.findall(str(value))} - _QUESTION_WORDS
