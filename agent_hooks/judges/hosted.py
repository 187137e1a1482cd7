"""A judge that is reached over HTTP: the cache first, then batches within the limits, the budget and the deadline."""

import json
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from functools import cached_property, partial
from threading import Lock, Thread
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from agent_hooks.base.errors import Refusal
from agent_hooks.judge import Answer, Choice, JudgeError, YesNo
from agent_hooks.judges.cache import AnswerCache
from agent_hooks.judges.endpoint import Endpoint
from agent_hooks.judges.ledger import Ledger
from agent_hooks.judges.questions import Batch, JudgeRequest, neutral_answer, prepare
from agent_hooks.judges.wire import Request, Tokens, TooManyTokens, Unavailable, Unsupported, Wire
from replay_corpus.base.deadline import Deadline
from replay_corpus.base.secrets import mask_secrets

if TYPE_CHECKING:
    from agent_hooks.judges.client import Client

_DEFAULT_TIMEOUT = 60.0
_TRIAL_TIMEOUT = 120.0
"""For each request of a trial, whose score should not depend on how busy the machine is."""
_TRIAL_FAILURES = 3
_GRACE_AFTER_CTRL_C = 3.0
_BAD_REPLY = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)


class HostedJudge:
    """`on_answers` is told of all the answers that it gives. The other options are those of `Judges`."""

    def __init__(
        self,
        endpoint: Endpoint,
        wire: Wire,
        ledger: Ledger,
        on_answers: Callable[[Mapping[str, Answer]], None],
        *,
        in_trial: bool,
        dry_run: bool,
    ) -> None:
        self.name = endpoint.spec.name
        self.max_state_bytes = wire.max_state_bytes
        self._endpoint = endpoint
        self._spec = endpoint.spec
        self._wire = wire
        self._ledger = ledger
        self._on_answers = on_answers
        self._in_trial = in_trial
        self._dry_run = dry_run
        self._request_seconds = max(self._spec.timeout, _TRIAL_TIMEOUT if in_trial else 0)
        self._cache = AnswerCache(endpoint.url, wire.model)
        self._pretended: dict[str, Answer] = {}
        """A dry run's answers, so that it counts each question once."""
        self._failures_in_a_row = 0
        self._asking: WeakValueDictionary[frozenset[str], Lock] = WeakValueDictionary()
        self._lock = Lock()

    def ask(
        self, state: Any, questions: Mapping[str, Choice | YesNo], *, timeout: float | None = None
    ) -> dict[str, Answer]:
        seconds = _DEFAULT_TIMEOUT if timeout is None else timeout
        deadline = Deadline(seconds)
        request = prepare(state, questions)
        with self._lock:
            asking = self._asking.setdefault(frozenset(request.questions), Lock())
        try:
            # A thread that asks what another is already asking waits for that answer.
            if not asking.acquire(timeout=max(seconds, self._request_seconds)):
                raise TimeoutError
            try:
                answers = self._answer(request, deadline)
            finally:
                asking.release()
        except TimeoutError:
            late = f"the judge did not answer in time: raise {self.name}.timeout to wait longer"
            raise self._failed(Unavailable(late)) from None
        except JudgeError as error:
            raise self._failed(error) from None
        self._on_answers(answers)
        return request.named(answers)

    def _failed(self, error: JudgeError) -> Exception:
        """The error to raise. A trial with any failure leaves no receipt, so it stops if more are sure to follow."""
        self._ledger.count(failures=1)
        self._failures_in_a_row += 1
        if self._in_trial and isinstance(error, Unavailable):
            return Refusal(f"the trial stopped, since {error}")
        if self._in_trial and self._failures_in_a_row >= _TRIAL_FAILURES:
            return Refusal(f"the trial stopped after {_TRIAL_FAILURES} failures in a row: {error}")
        return error

    def _answer(self, request: JudgeRequest, deadline: Deadline) -> dict[str, Answer]:
        answers = self._cache.read(request)
        answers |= {key: self._pretended[key] for key in request.questions if key in self._pretended}
        self._ledger.count(cached=len(answers))
        names = {key: name for name, key in request.keys.items() if key not in answers}
        missing = {name: request.questions[key] for key, name in names.items()}
        for batch in self._wire.batches(request.state, missing) if missing else ():
            answers |= (
                self._pretend(request, batch) if self._dry_run else self._wait_for(request, batch, deadline)
            )
        return answers

    def _pretend(self, request: JudgeRequest, batch: Batch) -> dict[str, Answer]:
        self._ledger.count(calls=1)
        self._charge(self._wire.encode(request.state, batch, self._cache.unsupported()).likely)
        answers = {request.keys[name]: neutral_answer(question) for name, question in batch.items()}
        self._pretended |= answers
        return answers

    def _wait_for(self, request: JudgeRequest, batch: Batch, hook_deadline: Deadline) -> dict[str, Answer]:
        started, left = time.monotonic(), hook_deadline.left() or 0.0
        deadline = Deadline(max(left, self._request_seconds))
        try:
            answers = _run_until(partial(self._ask_and_cache, request, batch, deadline), deadline)
        finally:
            seconds = time.monotonic() - started
            self._ledger.count(seconds=seconds)
        self._ledger.count(late=int(seconds > max(left, self._spec.timeout)))
        self._failures_in_a_row = 0
        return answers

    def _ask_and_cache(self, request: JudgeRequest, batch: Batch, deadline: Deadline) -> dict[str, Answer]:
        try:
            answers, model = self._send_supported(request.state, batch, deadline)
        except TooManyTokens:
            if len(batch) == 1:
                raise
            items, middle = list(batch.items()), len(batch) // 2
            first = self._ask_and_cache(request, dict(items[:middle]), deadline)
            return first | self._ask_and_cache(request, dict(items[middle:]), deadline)
        by_key = {request.keys[name]: answer for name, answer in answers.items()}
        self._cache.write(by_key, model)
        return by_key

    def _send_supported(self, state: Any, batch: Batch, deadline: Deadline) -> tuple[dict[str, Answer], str]:
        """Send the batch, and again without each field that the server turns out not to take."""
        known = unsupported = self._cache.unsupported()
        while True:
            try:
                return self._send(self._wire.encode(state, batch, unsupported), batch, deadline)
            except Unsupported as error:
                unsupported |= {error.field}
                self._cache.save_unsupported(unsupported)
            except JudgeError:
                if unsupported != known:  # leaving them out did not help, so they were not the cause
                    self._cache.save_unsupported(known)
                raise

    def _send(self, request: Request, batch: Batch, deadline: Deadline) -> tuple[dict[str, Answer], str]:
        """The answers, and the model that the reply names."""
        with self._ledger.reserving(self._cost(request.most)):
            body = self._client.post(request, deadline, lambda: self._ledger.count(calls=1))
            used = request.likely
            try:
                reply = json.loads(body)
                used = self._tokens_used(reply.get("usage"), request.likely)
                return self._wire.decode(reply, batch, request), str(reply.get("model", ""))
            except _BAD_REPLY:
                raise JudgeError(
                    f"the reply from {self._endpoint.shown_url} does not answer what was asked"
                ) from None
            finally:  # an unusable reply is billed too
                self._charge(used)

    def _tokens_used(self, usage: Any, estimate: Tokens) -> Tokens:
        counts = zip(self._wire.usage(usage if isinstance(usage, dict) else {}), estimate, strict=True)
        return Tokens(
            *(given if type(given) is int and 0 <= given < 2**40 else guess for given, guess in counts)
        )

    def _charge(self, used: Tokens) -> None:
        self._ledger.count(input_tokens=used.input, output_tokens=used.output, cost=self._cost(used))

    def _cost(self, used: Tokens) -> float:
        return (used.input * self._spec.price + used.output * self._spec.output_price) / 1_000_000

    @cached_property
    def _client(self) -> "Client":
        """Made late, since an answer from the cache should not pay for importing httpx."""
        from agent_hooks.judges.client import Client

        try:
            return Client(self._endpoint, self._wire)
        except (ImportError, ValueError, OSError) as error:
            cause = mask_secrets(str(error))
            raise Unavailable(f"the proxy or certificate variables cannot be used: {cause}") from None


def _run_until(work: Callable[[], dict[str, Answer]], deadline: Deadline) -> dict[str, Answer]:
    """Do the work in a thread, since httpx's timeouts cover neither DNS nor a reply that trickles in."""
    if deadline.passed():
        raise TimeoutError
    done: Future[dict[str, Answer]] = Future()

    def run() -> None:
        try:
            done.set_result(work())
        except Exception as error:
            done.set_exception(error)

    Thread(target=run, daemon=True).start()
    try:
        return done.result(deadline.left())
    except KeyboardInterrupt:
        wait([done], _GRACE_AFTER_CTRL_C)  # the request is already paid for: let its answer reach the cache
        raise
