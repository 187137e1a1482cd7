"""The object that plugs every active hook into an agent loop."""

import os
import time
from collections.abc import Awaitable, Callable, Collection, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from typing import TypeVar

from agent_hooks.base.errors import InputError, nearest
from agent_hooks.base.event import Event
from agent_hooks.base.faults import log_fault
from agent_hooks.base.repo import find_repo
from agent_hooks.gate.catalog import load_catalog
from agent_hooks.gate.gate import Gate
from agent_hooks.gate.settings import ENABLED, HookInfo
from agent_hooks.live.attempts import (
    FIRST_BACKOFF,
    MAX_SHRINKS,
    MAX_WAIT,
    AttemptResult,
    Attempts,
)
from agent_hooks.live.compaction_size import wanted_size
from agent_hooks.live.contexts import Contexts, watch_contexts
from agent_hooks.live.failures import as_failure, read_body
from agent_hooks.live.holdout import assign
from agent_hooks.live.usage import UsageRecord
from agent_hooks.plugin import Decision, Tool
from agent_hooks.plugin_loader import load_hook
from agent_hooks.runtime import Runtime
from replay_corpus.base.deadline import Deadline

T = TypeVar("T")


class Hooks:
    """The hooks that the gate lets run in one repository. A fault in a hook is logged, and never raised."""

    def __init__(self, gate: Gate) -> None:
        self.gate = gate
        self._runtime = Runtime(gate)
        self._record: UsageRecord | None = None
        self._held_out: frozenset[str] = frozenset()
        self._contexts = Contexts()

    def for_session(self, session: str) -> "Hooks":
        """These hooks for one session, whose id is also in its log. Holdouts apply, and `impact` can count it."""
        return self._for_session(session)

    def context(self, prompt: str = "") -> str:
        """Text for the model, or "".

        Inside `ask_model`, a prompt gets the same text each time. If the model then says that the request is too
        long, the text becomes "" and `call` tries again, before it shrinks anything of yours.
        """
        return self._contexts.text(prompt, self._new_context)

    def tools(self) -> list[Tool]:
        """Read-only tools to offer the model."""
        tools: list[Tool] = []
        for entry in self._active("tools"):
            with _guarded(entry.name):
                if offer := load_hook(entry).tools:
                    tools += [_recording(tool, entry.name, self._record) for tool in offer(self._runtime)]
        return tools

    def should_compact(self, prompt_tokens: int) -> bool:
        """Whether to summarize the conversation now, given the last prompt's size, cached tokens included."""
        with _guarded("compaction"):
            size = wanted_size(self.gate, held_out=self._held_out)
            return size is not None and prompt_tokens > size
        return False

    def on_model_error(self, error: object) -> Decision:
        """Retry, shrink or end? `error` is an exception, an HTTP response, a text or a `Failure`.

        The first hook that knows the error decides. If none does, or none is active, the turn ends.
        """
        for entry in self._active("decide"):
            with _guarded(entry.name):
                decide = load_hook(entry).decide
                decision = decide(self._runtime, as_failure(error)) if decide else None
                if decision and decision != Decision(action="end"):
                    return decision
        return Decision(action="end")

    def record_outcome(self, error: object, decision: Decision, succeeded: bool) -> None:
        """Say whether the next call succeeded, after a retry or a shrink. Any process may say it."""
        self._report_outcome(error, decision, succeeded, saved=True)

    def call(
        self,
        ask_model: Callable[[], T],
        *,
        shrink: Callable[[], object] | None = None,
        retries: int | None = None,
        shrinks: int = MAX_SHRINKS,
        backoff: float = FIRST_BACKOFF,
        max_wait: float = MAX_WAIT,
    ) -> T:
        """Call `ask_model` until it works, or a decision or the budget says to stop.

        `shrink` shortens the conversation, and returns False if it cannot. Waits start at `backoff` seconds and
        double. By default there are five retries, and more for a model that is still loading. On giving up,
        the last exception is raised, or the last HTTP error response is returned.
        """
        attempts = Attempts(retries, shrinks if shrink else 0, backoff, max_wait)
        acted_on: tuple[object, Decision] | None = None
        while True:
            outcome = AttemptResult[T]()
            with outcome, watch_contexts() as sent:
                outcome.value = ask_model()
            decision = self._review(outcome, acted_on)
            if decision and decision.action == "shrink" and sent.drop():
                acted_on = None
                continue
            if decision is None or (wait := attempts.spend(decision)) is None:
                return outcome.unwrap()
            if decision.action == "shrink" and shrink and shrink() is False:
                return outcome.unwrap()
            time.sleep(wait)
            acted_on = outcome.error, decision

    async def acall(
        self,
        ask_model: Callable[[], Awaitable[T]],
        *,
        shrink: Callable[[], object] | None = None,
        retries: int | None = None,
        shrinks: int = MAX_SHRINKS,
        backoff: float = FIRST_BACKOFF,
        max_wait: float = MAX_WAIT,
    ) -> T:
        """`call` for asyncio. `shrink` may be a coroutine function. Deciding does not block the event loop."""
        import asyncio

        attempts = Attempts(retries, shrinks if shrink else 0, backoff, max_wait)
        acted_on: tuple[object, Decision] | None = None
        while True:
            outcome = AttemptResult[T]()
            with outcome, watch_contexts() as sent:
                outcome.value = await ask_model()
            if outcome.error is None and acted_on is None:
                return outcome.unwrap()
            await read_body(outcome.error)
            decision = await asyncio.to_thread(self._review, outcome, acted_on)
            if decision and decision.action == "shrink" and sent.drop():
                acted_on = None
                continue
            if decision is None or (wait := attempts.spend(decision)) is None:
                return outcome.unwrap()
            if decision.action == "shrink" and shrink:
                shrunk = shrink()
                if (await shrunk if isinstance(shrunk, Awaitable) else shrunk) is False:
                    return outcome.unwrap()
            await asyncio.sleep(wait)
            acted_on = outcome.error, decision

    def _new_context(self, prompt: str) -> str:
        event = Event("prompt", self._record.session if self._record else "", prompt)
        runtime = Runtime(self.gate, deadline=Deadline(self._runtime.settings("limits")["deadline"]))
        texts = []
        for entry in self._active("context"):
            with _guarded(entry.name):
                hook = load_hook(entry)
                text = hook._text_for(runtime, event)
                if text is None and hook.on_event and hook.context:  # a loop may never ask again
                    text = hook.context(runtime, prompt)
                if text:
                    texts.append(text.strip("\n"))
                    if self._record:
                        self._record.add_text(entry.name, event, text)
        return "\n\n".join(filter(None, texts))

    def _report_outcome(self, error: object, decision: Decision, succeeded: bool, *, saved: bool) -> None:
        """`saved` says that the turn would have been lost with no hook. Only then does a success count for it."""
        deciding = self._active("decide")
        for entry in deciding:
            with _guarded(entry.name):
                if follow_up := load_hook(entry).follow_up:
                    follow_up(self._runtime, as_failure(error), decision, succeeded)
        if succeeded and saved and deciding and self._record:
            self._record.add_recovery(deciding[0].name)

    def _review(self, outcome: AttemptResult[T], acted_on: tuple[object, Decision] | None) -> Decision | None:
        """Report how the last decision turned out, and decide again if the call failed."""
        if acted_on:
            self.record_outcome(*acted_on, succeeded=outcome.error is None)
        return None if outcome.error is None else self.on_model_error(outcome.error)

    def _active(self, offer: str) -> list[HookInfo]:
        with _guarded("gate"):  # such as a receipt from a newer release
            return [entry for entry in self.gate.active(offer) if entry.name not in self._held_out]
        return []

    def _for_session(self, session: str, offer: str = "") -> "Hooks":
        """Like `for_session`. A caller that serves only one kind of hook names it, as the gateway does `decide`."""
        with _guarded("gate"):
            record = UsageRecord(self.gate.repo, session)
            return self._in_session(record, assign(self.gate, record, "", offer=offer))
        return self

    def _in_session(self, record: UsageRecord, held_out: frozenset[str]) -> "Hooks":
        """A copy for one session, which shares the loaded plugins and judges."""
        hooks = copy(self)
        hooks._record, hooks._held_out, hooks._contexts = record, held_out, Contexts()
        return hooks

    def _texts(self, event: Event, deadline: Deadline, names: Collection[str]) -> dict[str, str | None]:
        """The named hooks' answers to an event, by the deadline. A hook that failed is left out."""
        runtime = Runtime(self.gate, deadline=deadline)
        texts = {}
        for entry in self._active("context"):
            if entry.name in names:
                with _guarded(entry.name):
                    text = load_hook(entry)._text_for(runtime, event)
                    texts[entry.name] = text and text.strip("\n")
        return texts


def load(repo: "str | os.PathLike[str] | None" = None, **switches: bool | None) -> Hooks:
    """The hooks for the repository around `repo`, or around the working directory.

    Config is read now. A switch such as `classifier=False` acts like the command-line flag of that name.
    Raises `InputError` if the config is bad.
    """
    catalog = load_catalog()
    owners = {entry.switch: entry.name for entry in catalog.values() if entry.switch}
    for switch in switches.keys() - owners.keys():
        raise InputError(f"no installed hook has the switch {switch!r}{nearest(switch, owners)}")
    flags = {owners[switch]: {ENABLED.name: on} for switch, on in switches.items() if on is not None}
    hooks = Hooks(Gate(find_repo(repo), flags, catalog))
    for message in (*hooks.gate.config.warnings, *hooks.gate.take_notices()):
        hooks._runtime.warn(message)
    return hooks


def _recording(tool: Tool, hook: str, record: UsageRecord | None) -> Tool:
    """The tool, with each answered call added to the record."""
    if record is None:
        return tool

    def call(**arguments: object) -> str:
        answer = tool.call(**arguments)
        record.add_call(hook, tool.name, answer)
        return answer

    return replace(tool, call=call)


@contextmanager
def _guarded(hook: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        log_fault(hook, error)
