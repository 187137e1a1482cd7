"""Scoring one session: its bill, each trial's cases, and each hook's account."""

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
from agent_hooks.evaluate.replay.bill import Spending, spending_of
from agent_hooks.evaluate.replay.external_hooks import NAME, Outside, OutsideCalls
from agent_hooks.evaluate.replay.instructions import instruction_sizes
from agent_hooks.evaluate.replay.outcomes import Outcome, collect, describe_fault
from agent_hooks.evaluate.replay.session_start import SessionStart
from agent_hooks.gate.gate import Gate
from agent_hooks.hosts import NAMES, find_host
from agent_hooks.judges import Judges
from agent_hooks.plugin import Event, Experiment, Hook
from agent_hooks.plugin_loader import load_scored
from agent_hooks.runtime import Runtime
from agent_hooks.trial import Scored, prices_for
from replay_corpus import Session
from replay_corpus.base.git import GitError
from replay_corpus.costs import SessionCalls, session_calls

TextFor = Callable[[Event], str | None]


@dataclass(frozen=True)
class Subjects:
    """The hooks, experiments and outside text that can be scored in one repository. Each worker gets a copy."""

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
    spending: Spending
    outcomes: dict[str, Outcome]


class _QuietRuntime(Runtime):
    """Stores warnings in the outcome, so that the run prints each one once, even if the outcome was cached."""

    def warn(self, message: str) -> None:
        self._warned.add(message)


class Scorer:
    """Lasts for all the sessions that one process scores in a repository, so that hooks can reuse what they load."""

    def __init__(self, subjects: Subjects, judges: Judges | None = None) -> None:
        self.subjects = subjects
        self._judges = judges
        self._prices = prices_for(Runtime(subjects.gate))
        self._start = SessionStart(subjects.gate.repo, subjects.scratch)
        self._load = cache(subjects.load)
        self._runtime = cache(lambda name: _QuietRuntime(subjects.gate, judges=judges))
        self._outside = subjects.outside and OutsideCalls(subjects.outside, self._runtime(NAME), self._start)

    def score(self, session: Session, names: Sequence[str]) -> SessionResult:
        calls = session_calls(session, self._prices)
        with contextlib.redirect_stdout(sys.stderr):  # a plugin's prints must not end up in the report
            outcomes = {name: self._outcome(name, session, calls) for name in names}
        repo, commit = self.subjects.gate.repo, session.base_commit
        is_priced = any(call.rates for call in calls.main)
        instructions = instruction_sizes(repo.root, commit, session.host) if commit and is_priced else {}
        return SessionResult(spending_of(session, calls, self._prices, instructions), outcomes)

    def _outcome(self, name: str, session: Session, calls: SessionCalls) -> Outcome:
        item, runtime = self._load(name), self._runtime(name)
        failures = self._judges.usage.failures if self._judges else 0
        self._start.move_to(session)
        text_for = self._text_source(name, session)
        cases = partial(self._cases, name, session, text_for)
        outcome = collect(cases, session=session.id, prompt=session.prompt)
        if isinstance(item, Hook) and session.steps and not outcome.faults:
            self._add_account(outcome, item, session, calls, text_for)
        if self._outside and self._outside.failures:
            outcome.faults.append(describe_fault(f"session {session.id}", self._outside.failures[0]))
            self._outside.failures.clear()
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
        assert self._outside and trial.score_search
        return trial.score_search(runtime, session, self._outside.search)

    def _text_source(self, name: str, session: Session) -> TextFor | None:
        """What the session's host would have passed on for an event, if the hook adds text at all."""
        item = self._load(name)
        ask: TextFor
        if self._outside and self.subjects.outside and name == NAME:
            if self.subjects.outside.searches:
                return None
            if self.subjects.outside.option == "--context-file":  # hosts cut a hook's text, but not a file
                return self._outside.text_for
            ask = partial(_as_prompt, cache(self._outside.text_for))
        elif isinstance(item, Hook) and (item.on_event or item.context):
            ask = partial(self._hook_text, item)
        else:
            return None
        return lambda event: _as_received(ask(event), session)

    def _hook_text(self, hook: Hook, event: Event) -> str | None:
        runtime = self._runtime(hook.name)
        if hook.trial.text_at:
            return hook.trial.text_at(runtime, event, self._start.commit)
        gate = copy.copy(self.subjects.gate)
        gate.repo = self._start.on_disk()
        with contextlib.chdir(gate.repo.root):
            return hook._text_for(_QuietRuntime(gate, judges=self._judges), event)

    def _named_in(self, text: str) -> list[str]:
        return self._start.names.named_in(text)

    def _add_account(
        self, outcome: Outcome, hook: Hook, session: Session, calls: SessionCalls, text_for: TextFor | None
    ) -> None:
        is_outside = self.subjects.is_outside(hook.name)
        if not (text_for or hook.tools or outcome.uses or is_outside):
            return
        if not self._file_size(hook) and (cause := self._why_no_account(hook, session)):
            outcome.skip(LEFT_OUT + cause)
            return
        try:
            account = account_for(
                session, calls, self._output(outcome, hook, text_for), self._prices.relative
            )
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

    def _why_no_account(self, hook: Hook, session: Session) -> str:
        if not self._start.is_known or (hook.trial.text_at and not self._start.commit):
            return "their starting commit is not known"
        if session.calls and not any(call.result_size or call.named for call in session.calls):
            return "their logs hold no tool results"
        return ""

    def _file_size(self, hook: Hook) -> int:
        """The bytes of the text of `--context-file`, if that is what the hook stands for."""
        outside = self.subjects.outside
        is_file = outside and outside.option == "--context-file" and hook.name == NAME
        return len(outside.value.encode()) if outside and is_file else 0

    def _output(self, outcome: Outcome, hook: Hook, text_for: TextFor | None) -> HookOutput:
        runtime, commit = self._runtime(hook.name), self._start.commit
        within = hook.trial.text_within if self.subjects.by_size else None
        return HookOutput(
            text_for=text_for or (lambda event: ""),
            text_within=(lambda event, size: within(runtime, event, commit, size)) if within else None,
            files_named=cache(self._named_in),
            exists=self._start.names.files.__contains__,
            tools=hook.tools(runtime) if hook.tools else (),
            uses=outcome.uses,
            fixed_size=self._file_size(hook),
        )


def _as_prompt(text_for: TextFor, event: Event) -> str | None:
    return text_for(event._replace(kind="prompt"))


def _as_received(text: str | None, session: Session) -> str | None:
    if text and session.host in NAMES:
        return find_host(session.host).fit(text)
    return text and text.encode(errors="replace").decode()
