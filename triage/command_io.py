"""The input and output of `agent-hooks triage`."""

import io
import json
import sys
from collections.abc import Callable
from dataclasses import asdict
from functools import partial

from agent_hooks import InputError
from agent_hooks.base.terminal import one_line
from agent_hooks.plugin import Decision, Failure, Runtime
from triage.classifier.classifier import classifier_for
from triage.rule.rule import CLASSIFIER, decide

MAX_CHARS = 16_000_000
"""The longest error that is read from standard input."""

Decider = Callable[[Failure], Decision]


def decider(classifier: bool | None, judge: str | None) -> Decider:
    runtime = Runtime.open(flags={CLASSIFIER: {"judge": judge}})
    if classifier is None:
        classifier = runtime.settings(CLASSIFIER)["enabled"]
        if judge and not classifier:
            runtime.warn("--judge does nothing while the classifier is off: add --classifier")
    if not classifier:
        return partial(decide, runtime)
    runtime.judge(CLASSIFIER)  # a missing key or recording is reported before any output
    return partial(decide, runtime, classifier=classifier_for(runtime))


def answer_one(decide: Decider, message: str | None, status: int | None, *, as_json: bool) -> None:
    if message == "-" or (message is None and not sys.stdin.isatty()):
        message = _within_limit(_stdin().read(MAX_CHARS + 1), "the input")
    if not (message or "").strip() and status is None:
        raise InputError("give the error's text, as an argument or on standard input, or a --status")
    decision = decide(Failure(message=message or "", status=status))
    print(json.dumps(asdict(decision)) if as_json else _sentence(decision))


def answer_lines(decide: Decider, default_status: int | None) -> None:
    """Answers each line as it arrives, so that a program can keep the pipe open."""
    for number, line in enumerate(iter(partial(_stdin().readline, MAX_CHARS + 1), ""), 1):
        if _within_limit(line, f"line {number} of the input").strip():
            try:
                failure = _failure(json.loads(line), default_status)
            except (json.JSONDecodeError, RecursionError):
                raise InputError(f"line {number} of the input is not JSON") from None
            except ValueError as error:
                raise InputError(f"line {number} of the input: {error}") from None
            print(json.dumps(asdict(decide(failure))), flush=True)


def _within_limit(text: str, name: str) -> str:
    if len(text) > MAX_CHARS:
        raise InputError(f"{name} is over the limit of {MAX_CHARS:,} characters for one error")
    return text


def _failure(row: object, default_status: int | None) -> Failure:
    if not isinstance(row, dict):
        raise ValueError('expected an object whose "message" is text')
    status, headers = _status(row.get("status", default_status)), row.get("headers") or {}
    message = row.get("message")
    if message is None and status and "message" in row:  # a response with no body
        message = ""
    if not isinstance(message, str):
        raise ValueError('expected an object whose "message" is text')
    if not isinstance(headers, dict):
        raise ValueError('"headers" must be an object')
    lowered = {name.lower(): str(value) for name, value in headers.items()}
    return Failure(message=message, status=status, headers=lowered)


def _status(value: object) -> int | None:
    """Accepts 429.0, NaN and text, which is how tables export a column of numbers with gaps."""
    text = str(value).strip().removesuffix(".0")
    if value is None or text in ("", "nan"):
        return None
    if not text.isdecimal():
        raise ValueError('"status" must be a whole number or null')
    return int(text)


def _stdin() -> io.TextIOWrapper:
    """Standard input as text. Windows shells pipe UTF-16 or add a BOM. Invalid bytes are replaced."""
    stream = sys.stdin.buffer
    assert isinstance(stream, io.BufferedReader)
    return io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)[:4]), errors="replace")


def _sentence(decision: Decision) -> str:
    why = {
        "pattern": f"{decision.kind}, by the pattern {decision.rule}",
        "classifier": f"{decision.kind}, by the {decision.rule} classifier, {decision.confidence or 0:.0%} sure",
        "default": "no pattern knows this error, so it is taken as permanent",
    }[decision.decided_by]
    wait = (
        "" if decision.retry_after is None else f"; the server asks for a wait of {decision.retry_after:g} s"
    )
    stop = "; an agent's own retries are stopped" if decision.stop_retries else ""
    return one_line(f"{decision.action}: {why}{wait}{stop}")
