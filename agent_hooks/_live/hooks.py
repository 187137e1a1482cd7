"""The object that plugs every active hook into an agent loop."""

import os
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from agent_hooks._base.errors import InputError
from agent_hooks._base.faults import log_fault
from agent_hooks._base.repo import find_repo
from agent_hooks._gate.catalog import load_catalog
from agent_hooks._gate.config import nearest
from agent_hooks._gate.gate import Gate
from agent_hooks._gate.hook_info import HookInfo
from agent_hooks._gate.settings import ENABLED
from agent_hooks._live.attempts import AttemptResult, Attempts
from agent_hooks._live.failures import as_failure, read_body
from agent_hooks._plugins import load_hook
from agent_hooks._runtime import Runtime
from agent_hooks.plugin import Decision, Tool

T = TypeVar("T")


class Hooks:
    """The hooks that the gate lets run in one repository. A fault in a hook is logged, and never raised."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._runtime = Runtime(gate)

    def context(self, prompt: str = "") -> str:
        """Text for the model, or ""."""
        return self._context_by(prompt, time.monotonic() + self._runtime.settings("limits")["deadline"])

    def tools(self) -> list[Tool]:
        """Read-only tools to offer the model."""
        tools: list[Tool] = []
        for entry in self._active("tools"):
            with _guarded(entry.name):
                if offer := load_hook(entry).tools:
                    tools += offer(self._runtime)
        return tools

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
        for entry in self._active("decide"):
            with _guarded(entry.name):
                if follow_up := load_hook(entry).follow_up:
                    follow_up(self._runtime, as_failure(error), decision, succeeded)

    def call(
        self,
        ask_model: Callable[[], T],
        *,
        shrink: Callable[[], object] | None = None,
        retries: int = 5,
        shrinks: int = 2,
        backoff: float = 0.5,
        max_wait: float = 120.0,
    ) -> T:
        """Call `ask_model` until it works, or a decision or the budget says to stop.

        `shrink` shortens the conversation, and returns False if it cannot. Waits start at `backoff` seconds and
        double. On giving up, the last exception is raised, or the last HTTP error response is returned.
        """
        attempts = Attempts(retries, shrinks if shrink else 0, backoff, max_wait)
        acted_on: tuple[object, Decision] | None = None
        while True:
            outcome = AttemptResult[T]()
            with outcome:
                outcome.value = ask_model()
            decision = self._review(outcome, acted_on)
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
        retries: int = 5,
        shrinks: int = 2,
        backoff: float = 0.5,
        max_wait: float = 120.0,
    ) -> T:
        """`call` for asyncio. `shrink` may be a coroutine function. Deciding does not block the event loop."""
        import asyncio

        attempts = Attempts(retries, shrinks if shrink else 0, backoff, max_wait)
        acted_on: tuple[object, Decision] | None = None
        while True:
            outcome = AttemptResult[T]()
            with outcome:
                outcome.value = await ask_model()
            if outcome.error is None and acted_on is None:
                return outcome.unwrap()
            await read_body(outcome.error)
            decision = await asyncio.to_thread(self._review, outcome, acted_on)
            if decision is None or (wait := attempts.spend(decision)) is None:
                return outcome.unwrap()
            if decision.action == "shrink" and shrink:
                shrunk = shrink()
                if (await shrunk if isinstance(shrunk, Awaitable) else shrunk) is False:
                    return outcome.unwrap()
            await asyncio.sleep(wait)
            acted_on = outcome.error, decision

    def _review(self, outcome: AttemptResult[T], acted_on: tuple[object, Decision] | None) -> Decision | None:
        """Report how the last decision turned out, and decide again if the call failed."""
        if acted_on:
            self.record_outcome(*acted_on, succeeded=outcome.error is None)
        return None if outcome.error is None else self.on_model_error(outcome.error)

    def _active(self, offer: str) -> list[HookInfo]:
        with _guarded("gate"):  # such as a receipt from a newer release
            return self._gate.active(offer)
        return []

    def _context_by(self, prompt: str, deadline: float) -> str:
        """`context`, for a caller that has already used some of the time. The deadline is `time.monotonic`'s."""
        runtime = Runtime(self._gate, deadline=deadline)
        texts = []
        for entry in self._active("context"):
            with _guarded(entry.name):
                if offer := load_hook(entry).context:
                    texts.append(offer(runtime, prompt).strip("\n"))
        return "\n\n".join(text for text in texts if text)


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
    for message in (*hooks._gate.config.warnings, *hooks._gate.take_notices()):
        hooks._runtime.warn(message)
    return hooks


@contextmanager
def _guarded(hook: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        log_fault(hook, error)
