"""The states that a hook can be in, and what the user can do next in each."""

from enum import StrEnum
from typing import NamedTuple

from agent_hooks.base.errors import InputError
from agent_hooks.base.repo import Repo, find_repo
from agent_hooks.gate.receipts import Receipt


class State(StrEnum):
    """Why a hook is on or off. It runs only in the first two."""

    ON = "on"
    FORCED = "forced"
    READY = "ready"
    UNSCORED = "unscored"
    TOO_FEW = "too_few"
    FAILED = "failed"
    SETTINGS_CHANGED = "settings_changed"
    OUTDATED = "outdated"
    WORSE = "worse"
    NO_EFFECT = "no_effect"


class _Wording(NamedTuple):
    cause: str
    command: str = ""
    step: str = ""
    """A sentence, with {} where the command goes."""


_SCORE, _ENABLE, _DISABLE = "replay-eval --hook", "agent-hooks enable", "agent-hooks disable"
_WORDING = {
    State.ON: _Wording("it passed its trial"),
    State.FORCED: _Wording("", _SCORE, "Run {} to see whether it passes."),
    State.READY: _Wording("it passed its trial", _ENABLE, "Run {} to turn it on."),
    State.UNSCORED: _Wording("it has not been scored yet", _SCORE, "Run {} to score it on your sessions."),
    State.TOO_FEW: _Wording(
        "there are too few sessions to score it", _SCORE, "Run {} again once you have more sessions."
    ),
    State.FAILED: _Wording("it failed its trial", _DISABLE, "Run {}, since it failed its trial."),
    State.SETTINGS_CHANGED: _Wording(
        "{changed} changed after it was scored", _SCORE, "Run {} to score it with the new settings."
    ),
    State.OUTDATED: _Wording(
        "its result is from an earlier release, and its trial has been corrected since",
        _SCORE,
        "Run {} to score it again.",
    ),
    State.WORSE: _Wording(
        "`impact` found sessions worse with it on",
        _ENABLE,
        "It stays off unless you run {}.",
    ),
    State.NO_EFFECT: _Wording("it does nothing inside an agent"),
}
_VERDICT_STATES = {"pass": State.READY, "fail": State.FAILED}


class HookStatus(NamedTuple):
    """Whether a hook is on in a repository, and why."""

    name: str
    repo: Repo
    enabled: bool
    forced: bool
    receipt: Receipt | None
    """The receipt for the present settings."""
    changed: list[str]
    """If there is none, the settings that differ from the newest receipt's."""
    outdated: bool
    """The receipt is from an earlier revision of the hook's trial."""
    worse: list[str]
    """The measures on which `impact` found it worse, unless the user has enabled it since."""
    has_effect: bool

    @property
    def state(self) -> State:
        if not self.has_effect:
            return State.NO_EFFECT
        if self.worse:
            return State.WORSE
        if self.enabled and self.passed:
            return State.ON
        return State.FORCED if self.enabled and self.forced else self.trial_state

    @property
    def trial_state(self) -> State:
        """The state that the receipt alone would give."""
        if self.receipt is None:
            return State.SETTINGS_CHANGED if self.changed else State.UNSCORED
        return State.OUTDATED if self.outdated else _VERDICT_STATES.get(self.receipt.verdict, State.TOO_FEW)

    @property
    def passed(self) -> bool:
        return self.trial_state is State.READY

    @property
    def active(self) -> bool:
        return self.state in (State.ON, State.FORCED)

    @property
    def cause(self) -> str:
        """What keeps the hook off, or would keep it off if it were not forced, or that it passed."""
        state = self.trial_state if self.active else self.state
        if state is State.READY and self.receipt and self.receipt.accepted:
            return "you accepted your team's result"
        return _WORDING[state].cause.format(changed=", ".join(self.changed))

    @property
    def reason(self) -> str:
        """The cause, and whether the hook is enabled."""
        opening = {State.ON: "enabled, and", State.FORCED: "forced, though"}.get(self.state)
        return f"{opening or ('enabled, but' if self.enabled else 'not enabled;')} {self.cause}"

    @property
    def command(self) -> str:
        """The one command to run next, or ""."""
        if not (command := self._next.command):
            return ""
        force = " --force" if self.state is State.WORSE and not self.passed else ""
        return f"{command} {self.name}{force}{repo_option(self.repo)}"

    @property
    def next_step(self) -> str:
        """That command in a sentence, or ""."""
        return self._next.step.format(f"`{self.command}`")

    @property
    def _next(self) -> _Wording:
        if self.trial_state is State.FAILED and self.state in (State.FAILED, State.FORCED):
            return _WORDING[State.FAILED] if self.enabled else _Wording("")
        return _WORDING[self.state]


def repo_option(repo: Repo) -> str:
    """What a suggested command needs in order to reach this repository from the working directory."""
    import shlex

    try:
        is_here = find_repo().home == repo.home
    except (OSError, InputError):  # the working directory was deleted
        is_here = False
    return "" if is_here else f" --repo {shlex.quote(str(repo.root))}"
