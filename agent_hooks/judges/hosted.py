"""The `jev` judge: the cache first, then batches within the limits, the budget and the deadline."""

import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from functools import cached_property, partial
from threading import Lock, Thread
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from agent_hooks.judge import Answer, Choice, JudgeError, YesNo
from agent_hooks.judges import codec, endpoint
from agent_hooks.judges.cache import AnswerCache
from agent_hooks.judges.codec import JudgeRequest, QuestionJson
from agent_hooks.judges.ledger import Ledger
from replay_corpus.base.deadline import Deadline
from replay_corpus.base.secrets import mask_secrets

if TYPE_CHECKING:
    from agent_hooks.judges.client import Client

_DEFAULT_TIMEOUT = 60.0
_GRACE_AFTER_CTRL_C = 3.0


class HostedJudge:
    name = "jev"

    def __init__(self, settings: Mapping[str, Any], ledger: Ledger, *, dry_run: bool) -> None:
        self._url = endpoint.url(settings)
        self._model = endpoint.model(settings)
        self._key = "" if dry_run else endpoint.key(settings)
        self._limits = codec.Limits(settings["question_tokens"], settings["request_tokens"])
        self.max_state_bytes = self._limits.max_state_bytes
        self._ledger = ledger
        self._dry_run = dry_run
        self._cache = AnswerCache(self._url, self._model)
        self._known: dict[str, Answer] = {}
        """This run's answers, so that none is paid for twice even where the disk cannot be written."""
        self._asking: WeakValueDictionary[frozenset[str], Lock] = WeakValueDictionary()
        self._lock = Lock()

    def ask(
        self, state: Any, questions: Mapping[str, Choice | YesNo], *, timeout: float | None = None
    ) -> dict[str, Answer]:
        seconds = _DEFAULT_TIMEOUT if timeout is None else timeout
        deadline = Deadline(seconds)
        request = codec.prepare(state, questions)
        with self._lock:
            asking = self._asking.setdefault(frozenset(request.questions), Lock())
        try:
            # A thread that asks what another is already asking waits for that answer.
            if not asking.acquire(timeout=max(0.0, seconds)):
                raise TimeoutError
            try:
                self._answer(request, deadline)
            finally:
                asking.release()
        except (JudgeError, TimeoutError) as error:
            self._ledger.count(failures=1)
            raise JudgeError(str(error) or f"the judge did not answer within {seconds:.3g} s") from None
        return request.named(self._known)

    def _answer(self, request: JudgeRequest, deadline: Deadline) -> None:
        cached = self._cache.read(request)
        self._known.update(cached)
        self._ledger.note_used(cached)
        self._ledger.count(cached=sum(key in self._known for key in request.questions))
        names = {key: name for name, key in request.keys.items() if key not in self._known}
        missing = {name: request.questions[key] for key, name in names.items()}
        if not missing:
            return
        for batch in codec.batches(request.state, missing, self._limits):
            if self._dry_run:
                self._ledger.count(calls=1, input_tokens=codec.tokens([request.state, batch]))
                self._known.update({request.keys[name]: codec.neutral_answer(batch[name]) for name in batch})
                continue
            started = time.monotonic()
            try:
                _run_until(partial(self._ask_and_cache, request, batch, deadline), deadline)
            finally:
                self._ledger.count(seconds=time.monotonic() - started)

    def _ask_and_cache(
        self, request: JudgeRequest, batch: dict[str, QuestionJson], deadline: Deadline
    ) -> None:
        from agent_hooks.judges.client import TooManyTokens

        try:
            answers = self._send(request.state, batch, deadline)
        except TooManyTokens:
            if len(batch) == 1:
                raise
            items = list(batch.items())
            for half in (items[: len(items) // 2], items[len(items) // 2 :]):
                self._ask_and_cache(request, dict(half), deadline)
            return
        by_key = {request.keys[name]: answer for name, answer in answers.items()}
        self._cache.write(by_key)
        self._known.update(by_key)
        self._ledger.note_used(by_key)

    def _send(self, state: Any, batch: dict[str, QuestionJson], deadline: Deadline) -> dict[str, Answer]:
        encoded = codec.encode_request(self._model, state, batch)
        estimate, counted = codec.tokens([state, batch]), None
        with self._ledger.reserving(estimate):
            body = self._client.post(encoded, deadline, lambda: self._ledger.count(calls=1))
            try:
                answers, counted = codec.decode_response(body, batch)
            finally:  # an unusable reply is billed too
                self._ledger.count(input_tokens=estimate if counted is None else counted)
        return answers

    @cached_property
    def _client(self) -> "Client":
        """Made late, since an answer from the cache should not pay for importing httpx."""
        from agent_hooks.judges.client import Client

        try:
            return Client(self._url, self._key)
        except (ImportError, ValueError, OSError) as error:
            cause = mask_secrets(str(error))
            raise JudgeError(f"the proxy or certificate variables cannot be used: {cause}") from None


def _run_until(work: Callable[[], None], deadline: Deadline) -> None:
    """Do the work in a thread, since httpx's timeouts cover neither DNS nor a reply that trickles in."""
    if deadline.passed():
        raise TimeoutError
    done: Future[None] = Future()

    def run() -> None:
        try:
            work()
        except Exception as error:
            done.set_exception(error)
        else:
            done.set_result(None)

    Thread(target=run, daemon=True).start()
    try:
        done.result(deadline.left())
    except KeyboardInterrupt:
        wait([done], _GRACE_AFTER_CTRL_C)  # the request is already paid for: let its answer reach the cache
        raise
