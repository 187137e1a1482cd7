"""Failed calls, as the pi and opencode shims report them."""

import json
import re

import pytest

from agent_hooks.live.recovery import MAX_RETRIES, MAX_SHRINKS


@pytest.fixture
def report(switch, fire):
    """Hands `memo` back, as the shims do."""
    switch("toy-decide")
    state = {}

    def report(host, **fields):
        reply = fire("ModelCall", host, memo=state.get("memo"), **fields)
        state["memo"] = reply.pop("memo", None)
        return reply

    report.state = state
    return report


def http(status, body="", path="/v1/chat/completions"):
    return {
        "path": path,
        "status": status,
        "headers": {"content-length": "1", "x-request-id": "7"},
        "body": body,
    }


def test_pi_gets_the_prefix_that_makes_it_act_and_the_hook_hears_what_followed(report, repo):
    assert report("pi", error="400 flaky") == {"error": "503 400 flaky\u2060"}
    assert report("pi", error="503 400 flaky\u2060") == {}
    assert report("pi", error=None) == {}
    assert report.state["memo"] is None
    assert report("pi", error="400 too big") == {"error": "context_length_exceeded: 400 too big\u2060"}
    assert report("pi", error="400 hopeless") == {}
    assert (repo.path / "toy.log").read_text() == "retry True\nshrink False\n"


def test_words_that_would_stop_pi_are_defused_invisibly(report):
    text = report("pi", error="429 flaky; see /settings/billing")["error"]
    assert "billing" not in text
    assert text.replace("\u2060", "") == "503 429 flaky; see /settings/billing"


def test_opencode_gets_a_whole_response(report):
    response = report("opencode", **http(400, "too big", "/v1/messages"))["response"]
    assert response["status"] == 400
    assert response["headers"] == {"content-type": "application/json", "x-request-id": "7"}
    assert json.loads(response["body"])["error"] == {
        "type": "invalid_request_error",
        "code": "context_length_exceeded",
        "message": "too big",
    }
    assert report("opencode", **http(400, "flaky", "/oauth/token")) == {}


def test_retries_are_bounded(report):
    replies = [report("opencode", **http(400, "flaky")) for _ in range(MAX_RETRIES + 1)]
    assert [bool(reply) for reply in replies] == [True] * MAX_RETRIES + [False]


def test_shrinks_are_bounded_though_each_compaction_succeeds(report):
    for attempt in range(MAX_SHRINKS + 1):
        assert bool(report("opencode", **http(400, "too big"))) == (attempt < MAX_SHRINKS)
        report("opencode", **http(200))


def test_errors_pass_if_no_hook_is_active_or_it_crashes(report, switch):
    assert report("pi", error="400 flaky do:segfault") == {}
    switch()
    assert report("pi", error="400 flaky") == {}


def test_pi_does_not_compact_on_an_error_that_should_be_retried(report):
    text = report("pi", error="429 flaky: Too many tokens, token limit exceeded")["error"]
    assert not re.search("too many tokens|token limit exceeded", text, re.IGNORECASE)


def test_a_lasting_cause_stops_pi_and_opencode_and_keeps_its_text(report, switch):
    switch("triage")
    assert report("pi", error="429 Insufficient balance") == {
        "error": "billing: 429 Insufficient balance\u2060"
    }
    assert report("pi", error="500 Jinja error") == {"error": "5\u206000 Jinja error\u2060"}
    assert report("pi", error="400 Insufficient balance") == {}
    response = report("opencode", **http(429, "Rate limit: no credits left"))["response"]
    message = json.loads(response["body"])["error"]["message"]
    assert (response["status"], message) == (400, "R\u2060ate limit: no credits left")
    assert report("opencode", **http(429, "FreeUsageLimitError: no credits left")) == {}
