"""`call` and `acall`, which must behave alike."""

import asyncio
import os
import time

import httpx
import pytest
from support import install_plugin

import agent_hooks
from agent_hooks.base.dirs import state_dir
from triage import journal

BUSY, TOO_LONG = RuntimeError("Overloaded"), RuntimeError("prompt is too long")


class Model:
    """Raises or returns each outcome in turn, and repeats the last."""

    def __init__(self, *outcomes):
        self.outcomes, self.calls = outcomes, 0

    def __call__(self):
        outcome = self.outcomes[min(self.calls, len(self.outcomes) - 1)]
        self.calls += 1
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome


@pytest.fixture
def waits(monkeypatch):
    seconds = []

    async def sleep(wait):
        seconds.append(wait)

    monkeypatch.setattr(time, "sleep", seconds.append)
    monkeypatch.setattr(asyncio, "sleep", sleep)
    return seconds


@pytest.fixture(params=["call", "acall"])
def call(request, hooks, waits):
    def acall(model, **options):
        async def ask():
            return model()

        return asyncio.run(hooks.acall(ask, **options))

    return hooks.call if request.param == "call" else acall


def test_retries_back_off_with_jitter_and_are_bounded(call, waits):
    model = Model(BUSY)
    with pytest.raises(RuntimeError) as raised:
        call(model, retries=8)
    assert (raised.value, model.calls) == (BUSY, 9)
    ratios = [wait / base for wait, base in zip(waits, [0.5, 1, 2, 4, 8, 16, 30, 30], strict=True)]
    assert all(1 <= ratio <= 1.25 for ratio in ratios)
    assert len(set(ratios)) > 1


def test_the_servers_wait_is_kept_unless_it_is_too_long(call, waits):
    limited = RuntimeError("Rate limited. Try again in 40s")
    assert call(Model(limited, "ok")) == "ok"
    with pytest.raises(RuntimeError):
        call(Model(limited, "ok"), max_wait=39)
    (wait,) = waits
    assert 40 <= wait <= 50


@pytest.mark.parametrize(("shrink", "calls"), [(None, 1), (lambda: False, 1), (lambda: None, 3)])
def test_shrinking_is_bounded(call, shrink, calls):
    model = Model(TOO_LONG)
    with pytest.raises(RuntimeError):
        call(model, shrink=shrink)
    assert model.calls == calls


def test_what_followed_each_decision_is_journalled(call):
    assert call(Model(BUSY, TOO_LONG, None), shrink=lambda: None) is None
    assert [(entry.action, entry.succeeded) for entry in journal.entries(state_dir())] == [
        ("retry", None),
        ("retry", False),
        ("shrink", None),
        ("shrink", True),
    ]


@pytest.mark.parametrize(
    "error",
    [RuntimeError("Invalid API key"), KeyError("timeout"), KeyboardInterrupt(), asyncio.CancelledError()],
)
def test_permanent_errors_bugs_and_interrupts_are_raised_at_once(call, error):
    model = Model(error, "ok")
    with pytest.raises(type(error)):
        call(model)
    assert model.calls == 1


def test_an_error_response_is_a_failure_and_the_last_is_returned(call):
    assert call(Model(httpx.Response(503), httpx.Response(200))).status_code == 200
    assert call(Model(httpx.Response(503), httpx.Response(401), httpx.Response(200))).status_code == 401


def test_a_negative_budget_is_refused(call):
    with pytest.raises(agent_hooks.InputError, match="retries must be 0 or more"):
        call(Model("ok"), retries=-1)


def test_with_triage_off_nothing_is_retried():
    model = Model(BUSY, "ok")
    with pytest.raises(RuntimeError):
        agent_hooks.load().call(model)
    assert model.calls == 1


def test_a_model_that_is_loading_gets_minutes_unless_the_caller_sets_the_retries(call, waits):
    loading = httpx.Response(503, json={"error": {"message": "Loading model"}})
    assert call(Model(*[loading] * 10, "ok")) == "ok"
    waits.clear()
    assert call(Model(loading)) is loading
    assert 270 <= sum(waits) <= 340
    for options, calls in [({"retries": 2}, 3), ({"backoff": 0}, 61)]:
        call(model := Model(loading), **options)
        assert model.calls == calls


TWO_WAYS = """
from agent_hooks.plugin import Hook, Trial, hookimpl

@hookimpl
def hooks():
    on_event = lambda runtime, event: None if event.prompt == "hello" else "from on_event"
    trial = Trial(case="", baseline="")
    return [Hook(name="both", summary="", trial=trial, on_event=on_event, context=lambda *_: "from context")]
"""


class TestWithText:
    @pytest.fixture
    def hooks(self, home, monkeypatch, tmp_path):
        install_plugin(monkeypatch, tmp_path, TWO_WAYS)
        for hook in ("BOTH", "TRIAGE"):
            os.environ.update({f"AGENT_HOOKS_{hook}_ENABLED": "1", f"AGENT_HOOKS_{hook}_FORCE": "1"})
        return agent_hooks.load()

    def test_a_loop_gets_the_text_that_replay_scores_and_context_only_if_there_is_none(self, hooks):
        assert (hooks.context("fix it"), hooks.context("hello")) == ("from on_event", "from context")

    def test_our_text_goes_before_anything_of_the_caller_s_and_stays_out(self, hooks, call):
        sent = []

        def ask():
            sent.append(hooks.context("fix it"))
            if sent[-1]:
                raise TOO_LONG
            return "ok"

        assert [call(ask, shrink=pytest.fail), call(ask)] == ["ok", "ok"]
        assert sent == ["from on_event", "", ""]
        assert call(lambda: hooks.context("another task")) == "from on_event"
