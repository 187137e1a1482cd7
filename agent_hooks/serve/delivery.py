"""Passing a host's event to the active hooks. Each hook's text reaches each thread of a session once."""

import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from agent_hooks.base.event import Event
from agent_hooks.gate.gate import Gate
from agent_hooks.hosts import find_host
from agent_hooks.hosts.events import HostEvent
from agent_hooks.live.holdout import assign
from agent_hooks.live.sessions import SessionState
from agent_hooks.live.usage import UsageRecord

if TYPE_CHECKING:
    from agent_hooks.live.hooks import Hooks

_RECOVERY_SECONDS = 15
"""Longer than the deadline for text, since without a decision the turn fails."""


class Delivery:
    """`started` is when the host began to wait, by `time.monotonic`."""

    def __init__(self, host: str, gate: Gate, event: HostEvent, started: float) -> None:
        self._host = host
        self._gate = gate
        self._event = event
        self._started = started
        self._record = UsageRecord(gate.repo, event.session)
        self._held_out = assign(
            gate,
            self._record,
            host,
            tools_follow_session=bool(event.process),
            comparable=event.kind != "fork",  # a fork starts with the other session's text and steps
        )

    def text(self, state: SessionState) -> str:
        """The text that is due for the event, or ""."""
        event = self._event
        active = [hook.name for hook in self._gate.active("context")]
        if not active:
            if event.kind == "compaction":
                state.forget()  # the history lost the text, so send it if a hook is enabled again
            return ""
        if event.kind == "fork":  # the history that it copied has the text already
            state.mark_served()
        elif event.kind == "brief":
            self._main_thread().add_brief(event.agent, event.prompt)
        elif event.repeats_text and state.is_served():
            return state.load().context
        elif state.claim(event.kind, event.prompt + event.time):
            return self._ask_hooks(state, [name for name in active if name not in self._held_out])
        return state.load().context if event.repeats_text else ""

    def compaction(self) -> dict[str, Any]:
        """For a shim's reply to a prompt: the size at which it should start the agent's compaction, if any."""
        if not self._gate.active("compact"):
            return {}

        def work() -> dict[str, Any]:
            from agent_hooks.compaction.agents import opencode_compacts
            from agent_hooks.live.compaction_size import wanted_size

            size = wanted_size(self._gate, self._host, self._held_out)
            is_allowed = self._host != "opencode" or opencode_compacts(self._gate.repo)
            return {"compact_at": size} if size and is_allowed else {}

        return dict(self._watched("compact", work, self._started + _RECOVERY_SECONDS) or {})

    def recover(self, data: Mapping[str, Any]) -> dict[str, Any]:
        """The reply to a shim's report of a model call. A `memo` in it makes the shim report successes too."""
        if not self._gate.active("decide"):
            return {}

        def work() -> dict[str, Any]:
            import msgspec

            from agent_hooks.live.recovery import Recovery, RetryCounts

            hooks, host = self._hooks(), find_host(self._host)
            recovery = Recovery(lambda: hooks, msgspec.convert(data.get("memo") or {}, RetryCounts))
            reply = host.recover(recovery, data) if host.recover else {}
            return reply | ({"memo": msgspec.to_builtins(recovery.tally)} if recovery.tally else {})

        return dict(self._watched("decide", work, self._started + _RECOVERY_SECONDS) or {})

    def _ask_hooks(self, state: SessionState, names: list[str]) -> str:
        event = self._for_hooks(state)
        if self._event.kind == "compaction":
            state.forget_text()
        sent = state.load()
        due = [name for name in names if name not in sent.hooks]
        answers = self._texts(event, due) if due else {}
        texts = {name: text for name, text in answers.items() if text}
        waiting = [name for name, text in answers.items() if text is None]
        failed = len(texts) + len(waiting) < len(due)
        text = "\n\n".join(texts.values())
        # A system prompt keeps the same text from one call to the next, which keeps the provider's cache warm.
        context = "\n\n".join(filter(None, [sent.context, text])) if self._event.repeats_text else ""
        ask_again = event.kind != "subagent" and (state.may_try_again() if failed else bool(waiting))
        prompt = event.prompt if texts else sent.prompt or event.prompt
        state.save(prompt, context, [*sent.hooks, *texts], served=not ask_again)
        return context or text

    def _for_hooks(self, state: SessionState) -> Event:
        event = self._event
        if event.kind == "subagent":
            return Event(
                "subagent", event.session, event.prompt or self._main_thread().take_brief(), event.agent
            )
        if event.kind == "compaction":
            return Event("compaction", event.session, state.load().prompt)
        if event.summary and not state.load().prompt:
            return Event("compaction", event.session, self._main_thread().load().prompt or event.prompt)
        return Event("prompt", event.session, event.prompt)

    def _texts(self, event: Event, names: list[str]) -> dict[str, str | None]:
        """Each hook's answer, cut to the host's size limit. A hook that failed is left out."""
        host, limits = find_host(self._host), self._gate.config.table("limits")
        deadline = self._started + limits["deadline"]

        def work() -> dict[str, str | None]:
            from replay_corpus.base.deadline import Deadline

            texts = self._hooks()._texts(event, Deadline(deadline - time.monotonic()), names)
            left = host.fit("\n\n".join(filter(None, texts.values())))
            for name, text in texts.items():
                if text:
                    whole = left.startswith(f"{text}\n\n")
                    texts[name], left = (text, left[len(text) + 2 :]) if whole else (left, "")
            return texts

        def prune() -> None:
            from agent_hooks.base.caches import prune_caches_if_due

            prune_caches_if_due(limits["cache_mb"])

        texts: dict[str, str | None] = self._watched("context", work, deadline, prune) or {}
        for name, text in texts.items():
            if text:
                self._record.add_text(name, event, text)
        return texts

    def _watched(
        self,
        offer: str,
        work: Callable[[], Any],
        deadline: float,
        afterwards: Callable[[], None] = lambda: None,
    ) -> Any:
        from agent_hooks.serve.watchdog import extra_grace, watched

        deadline += extra_grace(time.monotonic() - self._started, time.process_time())
        # A judge's HTTP client asks macOS for its proxies, which crashes a forked process.
        return watched(
            f"hook {self._host}", work, deadline, afterwards, may_fork=not self._may_ask_http_judge(offer)
        )

    def _may_ask_http_judge(self, offer: str) -> bool:
        """Also counts a hook that acts through another, as the classifier does through triage."""
        gate = self._gate
        asked = {name for hook in gate.active(offer) for name in (hook.name, *hook.uses)}
        return any(
            gate.http_judge(hook.name)
            and (hook.name in asked or (asked.intersection(hook.uses) and gate.is_active(hook.name)))
            for hook in gate.hooks
        )

    def _hooks(self) -> "Hooks":
        from agent_hooks.live.hooks import Hooks

        return Hooks(self._gate)._in_session(self._record, self._held_out)

    def _main_thread(self) -> SessionState:
        return SessionState(self._host, self._event.session)
