import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_hooks.plugin import Failure
from triage.corpus import tune_rows
from triage.rule.kinds import KINDS
from triage.rule.patterns import built_in
from triage.rule.rule import apply_rule

OVERFLOW = "Input exceeds the maximum length of 1048576 characters"


def decided(message, status=None, **more):
    return apply_rule(Failure(message=message, status=status, **more), built_in(), None, 0.7)


@pytest.mark.parametrize("pattern", built_in(), ids=lambda pattern: pattern.name)
def test_each_pattern_decides_its_own_example(pattern):
    status = next(iter([*pattern.status, *pattern.upstream]), None)
    decision = decided(pattern.example, status, types=pattern.types[:1])
    assert (decision.rule, decision.kind, decision.decided_by) == (pattern.name, pattern.kind, "pattern")


def test_patterns_cover_the_ten_kinds_under_distinct_names():
    assert {pattern.kind for pattern in built_in()} == set(KINDS)
    assert len({pattern.name for pattern in built_in()}) == len(built_in())


def test_every_tune_row_gets_its_action():
    assert [
        row for row in tune_rows() if decided(row.failure.message, row.failure.status).action != row.action
    ] == []


@pytest.mark.parametrize("status", [None, 400, 401, 403, 413, 429, 500, 503])
def test_an_overflow_can_arrive_with_any_status(status):
    assert decided(OVERFLOW, status).action == "shrink"


@pytest.mark.parametrize(
    ("status", "message", "kind"),
    [
        (
            429,
            "Rate limit on tokens per min: Limit 9000, Used 8000, Requested 4000. Upgrade today",
            "rate_limit",
        ),
        (429, "Rate limit on tokens per min: Limit 9000, Requested 12000", "context_overflow"),
        (429, "Rate limit on tokens per day: Limit 9000, Requested 12000", "quota"),
        (
            429,
            "Quota exceeded for metric: input_token_count, limit: 250000. Please retry in 31s.",
            "rate_limit",
        ),
        (429, "Your credit balance is too low", "quota"),
        (429, "The engine is overloaded", "overloaded"),
        (400, "max_tokens is too large: 99999. This model supports at most 4096", "invalid_request"),
        (400, "Unknown parameter: 'timeout'", "invalid_request"),
        (400, '{"type": "invalid_request_error", "message": "Internal server error"}', "server_error"),
        (500, "context deadline exceeded", "network"),
        (500, "Invalid API key", "auth"),
        (None, "Could not refresh the access token: getaddrinfo ENOTFOUND", "network"),
        (None, "stream disconnected before completion: You exceeded your current quota", "quota"),
    ],
)
def test_lookalikes_are_told_apart(status, message, kind):
    assert decided(message, status).kind == kind


@pytest.mark.parametrize(
    ("status", "action"), [(None, "end"), (400, "end"), (404, "end"), (429, "retry"), (503, "retry")]
)
def test_an_unknown_text_is_permanent_unless_its_status_says_otherwise(status, action):
    decision = decided("flurble", status)
    assert (decision.action, decision.decided_by) == (action, "default" if action == "end" else "pattern")


@pytest.mark.parametrize("depth", range(1, 5))
@pytest.mark.parametrize("inner", [{"code": "context_length_exceeded"}, {"message": "输入内容过长"}])
def test_json_inside_json_is_read(depth, inner):
    body = json.dumps({"error": inner})
    for _ in range(depth - 1):
        body = json.dumps({"error": {"message": "Provider returned error", "raw": body}})
    assert decided(body, 502).action == "shrink"


@pytest.mark.parametrize("spell", [json.dumps, repr, lambda body: json.dumps({"raw": json.dumps(body)})])
def test_a_conversation_quoted_in_the_error_is_not_taken_for_the_error(spell):
    quoted = [{"role": "user", "content": 'Why is my "prompt too long"? ]} Is it a rate limit?'}]
    body = {"detail": [{"input": quoted, "msg": "Field required"}]}
    assert decided(spell(body), 422).rule == "bad-parameter"


def test_only_the_visible_text_of_a_page_counts():
    page = (
        "<html><script>alert('invalid api key')</script><!-- quota exceeded --><h1>502 Bad&nbsp;Gateway</h1>"
    )
    assert decided(page).kind == "server_error"


def test_links_and_stack_frames_do_not_count():
    trace = (
        'Traceback (most recent call last):\n  File "rate_limit.py", line 3, in send\n    post(timeout=timeout)\n'
        "Flurble: see https://example.com/docs/rate-limits"
    )
    assert decided(trace).decided_by == "default"


@pytest.mark.parametrize("layout", ["{0}. {1}", "{1} {0}", '{1} "error": "{0}" {1}'])
def test_the_cause_is_found_in_a_huge_message(layout):
    assert decided(layout.format(OVERFLOW, "lorem ipsum " * 100_000)).action == "shrink"


@pytest.mark.parametrize(
    ("message", "headers", "wait"),
    [
        ("Try again in 20s", {"retry-after": "3"}, 3),
        ("", {"retry-after-ms": "250", "retry-after": "1"}, 0.25),
        ("", {"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0),
        ("", {"x-ratelimit-remaining-tokens": "0", "x-ratelimit-reset-tokens": "1m30s"}, 90),
        ("", {"x-ratelimit-remaining-tokens": "5", "x-ratelimit-reset-tokens": "1m30s"}, None),
        ("Please try again in 1m2.5s.", {"retry-after": "nan"}, 62.5),
        ("Please try again in 820ms.", {"retry-after": "-1"}, 0.82),
        ("Please retry after 6 seconds.", {}, 6),
        ('{"retryDelay": "31s"}', {}, 31),
        ('{"retryAfter":114}', {}, 114),
        ("请 117 秒后重试", {}, 117),
        ("You sent 20 requests in 10 seconds", {}, None),
    ],
)
def test_the_wait_comes_from_headers_or_text(message, headers, wait):
    decision = decided(message, 429, headers=headers)
    assert (decision.action, decision.retry_after) == ("retry", wait)


def test_a_wait_of_an_hour_ends_the_turn():
    decision = decided("Rate limited", 429, headers={"retry-after": "7200"})
    assert (decision.action, decision.kind, decision.retry_after) == ("end", "quota", 7200)


PIECES = [
    "\\",
    '"',
    "\\ud83d",
    "\udcff",
    '"input":',
    "[",
    "]",
    "<html>",
    "&#",
    "\\u0031" * 4400,
    "retry in 9",
    "\0",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=8)), st.none() | st.integers(0, 999), st.text())
def test_any_text_gets_a_decision_that_says_what_made_it(parts, status, header):
    decision = decided("".join(parts), status, headers={"retry-after": header})
    assert bool(decision.rule) == (decision.decided_by == "pattern")
    assert decision.action == (KINDS[decision.kind].action if decision.rule else "end")
