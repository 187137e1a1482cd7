"""Scoring one session: each trial's cases, and each hook's account."""

import contextlib
import copy
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from agent_hooks.base.errors import InputError, Refusal
from agent_hooks.evaluate.replay.account import LEFT_OUT, HookOutput, account_for
from agent_hooks.evaluate.replay.external_hooks import NAME, Outside, OutsideCalls
from agent_hooks.evaluate.replay.outcomes import Outcome, collect, describe_fault
from agent_hooks.evaluate.replay.session_start import Past
from agent_hooks.evaluate.replay.steps import Prices, Steps, count_steps
from agent_hooks.gate.gate import Gate
from agent_hooks.hosts import NAMES, find_host
from agent_hooks.judges import Judges
from agent_hooks.plugin import Event, Experiment, Hook
from agent_hooks.plugin_loader import load_scored
from agent_hooks.runtime import Runtime
from agent_hooks.trial import Scored
from replay_corpus import Session
from replay_corpus.base.git import GitError

TextFor = Callable[[Event], str | None]


@dataclass(frozen=True)
class Subjects:
    """All that can be scored in one repository. Workers are sent this."""

    gate: Gate
    scratch: Path
    """A folder that lasts as long as the run."""
    outside: Outside | None = None
    by_size: bool = False

    def load(self, name: str) -> Hook | Experiment:
        if self.outside and name == NAME:
            return self.outside.as_hook(self.gate)
        return load_scored(self.gate.catalog[name])

    def is_outside(self, name: str) -> bool:
        return self.outside is not None and name == NAME

    def has_sizes(self, name: str) -> bool:
        return self.by_size and self.load(name).trial.text_within is not None

    def judge(self, name: str) -> str:
        return "local" if self.is_outside(name) else self.gate.judge(name)


class SessionResult(NamedTuple):
    steps: Steps
    outcomes: dict[str, Outcome]


class _QuietRuntime(Runtime):
    """Keeps its warnings for the outcome, so that the run tells each once, whether it was cached or not."""

    def warn(self, message: str) -> None:
        self._warned.add(message)


class Scorer:
    """Lasts for all the sessions that one process scores in a repository, so that hooks can keep things warm."""

    def __init__(self, subjects: Subjects, judges: Judges | None = None) -> None:
        self.subjects = subjects
        self._judges = judges
        self._prices = Prices(**subjects.gate.config.table("prices"))
        self._past = Past(subjects.gate.repo, subjects.scratch)
        self._load = cache(subjects.load)
        self._runtime = cache(lambda name: _QuietRuntime(subjects.gate, judges=judges))
        self._calls = subjects.outside and OutsideCalls(subjects.outside, self._runtime(NAME), self._past)

    def score(self, session: Session, names: Sequence[str]) -> SessionResult:
        with contextlib.redirect_stdout(sys.stderr):  # a plugin's prints are no part of the report
            outcomes = {name: self._outcome(name, session) for name in names}
        return SessionResult(count_steps(session, self._prices), outcomes)

    def _outcome(self, name: str, session: Session) -> Outcome:
        item, runtime = self._load(name), self._runtime(name)
        failures = self._judges.usage.failures if self._judges else 0
        self._past.move_to(session)
        text_for = self._text_source(name, session)
        cases = partial(self._cases, name, session, text_for)
        outcome = collect(cases, session=session.id, prompt=session.prompt)
        if isinstance(item, Hook) and session.steps and not outcome.faults:
            self._add_account(outcome, item, session, text_for)
        if self._calls and self._calls.failures:
            outcome.faults.append(describe_fault(f"session {session.id}", self._calls.failures[0]))
            self._calls.failures.clear()
        outcome.uses = []
        outcome.warnings = sorted(runtime._warned)
        outcome.judge_failures = self._judges.usage.failures - failures if self._judges else 0
        return outcome

    def _cases(self, name: str, session: Session, text_for: TextFor | None) -> Scored:
        trial, runtime = self._load(name).trial, self._runtime(name)
        if not self.subjects.is_outside(name):
            return trial.score_session(runtime, session) if trial.score_session else ()
        if text_for and trial.score_context:
            return trial.score_context(runtime, session, lambda event: self._named_in(text_for(event) or ""))
        assert self._calls and trial.score_search
        return trial.score_search(runtime, session, self._calls.search)

    def _text_source(self, name: str, session: Session) -> TextFor | None:
        """What the session's host would have passed on for an event, if the hook adds text at all."""
        item = self._load(name)
        ask: TextFor
        if self._calls and self.subjects.outside and name == NAME:
            if self.subjects.outside.searches:
                return None
            ask = partial(_as_prompt, cache(self._calls.text_for))
        elif isinstance(item, Hook) and (item.on_event or item.context):
            ask = partial(self._hook_text, item)
        else:
            return None
        return lambda event: _as_received(ask(event), session)

    def _hook_text(self, hook: Hook, event: Event) -> str | None:
        runtime = self._runtime(hook.name)
        if hook.trial.text_at:
            return hook.trial.text_at(runtime, event, self._past.commit)
        gate = copy.copy(self.subjects.gate)
        gate.repo = self._past.on_disk()
        with contextlib.chdir(gate.repo.root):
            return hook._text_for(_QuietRuntime(gate, judges=self._judges), event)

    def _named_in(self, text: str) -> list[str]:
        return self._past.names.named_in(text)

    def _add_account(self, outcome: Outcome, hook: Hook, session: Session, text_for: TextFor | None) -> None:
        is_outside = self.subjects.is_outside(hook.name)
        if not (text_for or hook.tools or outcome.uses or is_outside):
            return
        if not self._past.is_known or (hook.trial.text_at and not self._past.commit):
            outcome.skip(f"{LEFT_OUT}their starting commit is not known")
            return
        if session.calls and not any(call.result_size or call.named for call in session.calls):
            outcome.skip(f"{LEFT_OUT}their log holds no tool's result")
            return
        try:
            account = account_for(session, self._offer(outcome, hook, text_for), self._prices)
        except GitError:
            outcome.skip(f"{LEFT_OUT}this clone lacks their files")
        except (Exception, SystemExit) as error:
            if isinstance(error, Refusal) or (is_outside and isinstance(error, InputError)):
                raise
            outcome.faults.append(describe_fault(f"session {session.id}, its account", error))
        else:
            if account:
                outcome.accounts.append(account)
            else:
                outcome.skip(f"{LEFT_OUT}they start from an agent's plan")

    def _offer(self, outcome: Outcome, hook: Hook, text_for: TextFor | None) -> HookOutput:
        runtime, commit = self._runtime(hook.name), self._past.commit
        within = hook.trial.text_within if self.subjects.by_size else None
        return HookOutput(
            text_for=text_for or (lambda event: ""),
            text_within=(lambda event, size: within(runtime, event, commit, size)) if within else None,
            files_named=cache(self._named_in),
            exists=self._past.names.files.__contains__,
            tools=hook.tools(runtime) if hook.tools else (),
            uses=outcome.uses,
        )


def _as_prompt(text_for: TextFor, event: Event) -> str | None:
    return text_for(event._replace(kind="prompt"))


def _as_received(text: str | None, session: Session) -> str | None:
    if text and session.host in NAMES:
        return find_host(session.host).fit(text)
    return text and text.encode(errors="replace").decode()
