"""What a trial yielded, for one session or for many."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

from msgspec import Struct

from agent_hooks.base.errors import InputError, Refusal
from agent_hooks.evaluate.replay.account import Account
from agent_hooks.simulation import Sample
from agent_hooks.trial import Case, Scored, Skip, Tally, Use
from replay_corpus.base.secrets import mask_secrets

# A report holds thousands of prompts, so it keeps only the start of each.
_PROMPT_CHARS = 2000
_LABEL_CHARS = 300
# The share of sessions on which a trial may raise. A hook that crashes on hard ones must not pass on the rest.
_FAULT_SHARE = 0.05


class Outcome(Struct):
    cases: list[Case] = []
    uses: list[Use] = []
    """Kept only until the session's account is made."""
    accounts: list[Account] = []
    samples: list[Sample] = []
    hosts: dict[str, int] = {}
    skipped: dict[str, int] = {}
    logs: dict[str, str] = {}
    """The path of each session's log, by the session's id."""
    warnings: list[str] = []
    faults: list[str] = []
    """What the trial raised. An outcome with a fault is never cached."""
    other_lost: bool = False
    """`score_other` raised, so the cases that come from no session are missing."""
    judge_failures: int = 0

    def add(self, other: "Outcome") -> None:
        self.cases += other.cases
        self.accounts += other.accounts
        self.samples += other.samples
        self.hosts = dict(Counter(self.hosts) + Counter(other.hosts))
        for reason, count in other.skipped.items():
            self.skip(reason, count)
        self.logs |= other.logs
        self.warnings = list(dict.fromkeys(self.warnings + other.warnings))
        self.faults += other.faults
        self.other_lost |= other.other_lost
        self.judge_failures += other.judge_failures

    def skip(self, reason: str, count: int = 1) -> None:
        if count:
            self.skipped[reason] = self.skipped.get(reason, 0) + count

    @property
    def doubt(self) -> str:
        """Why the score cannot be trusted, or ""."""
        if self.judge_failures:
            return "the judge failed on some questions, so the score is unreliable"
        if self.other_lost or len(self.faults) > _FAULT_SHARE * len(self.logs):
            return "the trial had too many errors, so the score is unreliable"
        return ""

    def tally(self) -> Tally:
        return Tally(
            cases=[case for case in self.cases if not case.apart],
            apart=[case for case in self.cases if case.apart],
            skipped=Counter(self.skipped),
            hosts=Counter(self.hosts),
        )


def collect(score: Callable[[], Scored], *, session: str = "", prompt: str = "") -> Outcome:
    """Run one part of a trial. If it raises, that part is lost and the run goes on."""
    try:
        return _gather(score(), session, prompt)
    except (InputError, Refusal):
        raise
    except Exception as error:
        where = f"session {session}" if session else "its other cases"
        return Outcome(faults=[describe_fault(where, error)], other_lost=not session)


def describe_fault(where: str, error: BaseException | str) -> str:
    cause = error if isinstance(error, str) else f"{type(error).__name__}: {error}"
    return mask_secrets(f"{where}: {cause}")


def _gather(yielded: Scored, session: str, prompt: str) -> Outcome:
    """The outcome of what a trial yielded. A case's group defaults to its session, or else to itself."""
    outcome = Outcome()
    for item in yielded:
        if isinstance(item, Skip):
            outcome.skip(item.reason, item.count)
            continue
        if isinstance(item, Sample):
            outcome.samples.append(item)
            continue
        if isinstance(item, Use):
            outcome.uses.append(item)
            continue
        outcome.cases.append(
            replace(
                item,
                label=_excerpt(str(item.label), _LABEL_CHARS),
                baseline=bool(item.baseline),
                hook=bool(item.hook),
                controls={str(name): bool(right) for name, right in item.controls.items()},
                group=item.group or session or f"case {len(outcome.cases) + 1}",
                prompt=_excerpt(item.prompt or prompt, _PROMPT_CHARS),
            )
        )
    return outcome


@lru_cache(maxsize=8)
def _excerpt(text: str, size: int) -> str:
    """The start of a text. It is masked before it is cut, since half a secret is no longer recognised."""
    return mask_secrets(text[: size + 3 * _PROMPT_CHARS])[:size]
