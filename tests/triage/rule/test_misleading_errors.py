"""Errors whose words point to the wrong action. Every wording here is model-written."""

import time

import pytest

from agent_hooks.plugin import Failure
from triage.rule.patterns import built_in
from triage.rule.rule import apply_rule


def decided(message, status=None, **more):
    return apply_rule(Failure(message=message, status=status, **more), built_in(), None, 0.7)


@pytest.mark.parametrize("status", [401, 402, 403])
@pytest.mark.parametrize(
    "message",
    [
        "Something went wrong. Please try again later.",
        '{"error": {"message": "Internal error"}}',
        "An internal error occurred",
        "Service unavailable",
        "Your access is temporarily paused",
        "Please check your network connection and try again",
        "Your session timed out",
        "The server is busy, please try again later",
        "系统繁忙，请稍后再试",  # noqa: RUF001
    ],
)
def test_a_status_that_refuses_the_account_outranks_a_stock_phrase(message, status):
    assert decided(message, status).action == "end"
    assert decided(f"Error code: {status} - {message}").action == "end"


def test_a_refusal_that_a_gateway_passes_on_outranks_it_too():
    assert decided("Upstream returned 403. Please try again later.", 502).action == "end"


@pytest.mark.parametrize(
    "message", ["Rate limit exceeded", "Too many concurrent requests", "The model is overloaded"]
)
def test_a_named_cause_still_outranks_a_403(message):
    assert decided(message, 403).action == "retry"


@pytest.mark.parametrize(
    ("wording", "hours"),
    [
        ("Try again in an hour", 1),
        ("Try again in two hours", 2),
        ("Try again in twenty-four hours", 24),
        ("Try again in a few hours", 1),
        ("Try again in 3 hour(s) 30 minute(s)", 3.5),
        ("Try again in approx. 5 hrs", 5),
        ("Try again in 1 week", 168),
        ("Try again in 04:30:00", 4.5),
        ("Try again in 1 day, 2:00:00", 26),
        ("Retry after PT1H30M", 1.5),
        ("Retry after P1DT2H", 26),
        ("Retry after 7,200 seconds", 2),
        ("Wait another 90 min", 1.5),
        ("You are blocked for 6h", 6),
        ("Cooldown: 2h", 2),
        ("12 hours remaining", 12),
        ("3h until the next reset", 3),
        ("Refills in ~4h", 4),
        ('{"quotaResetDelay": "2h0m0s"}', 2),
        ('{"wait_seconds": 7200}', 2),
        ('{"cooldown_ms": 7200000}', 2),
        ('{"reset_in_minutes": 240}', 4),
        ('{"retryAfterHours": 4}', 4),
        ("Retry in half a day", 12),
        ("Wait sixty minutes", 1),
        ("Try again in seventy-two hours", 72),
        ("Try again in 2-3 hours", 2),
        ("Try again in two or three days", 48),
        ("Try again in 1.44e4 seconds", 4),
        ("Try again in less than 5 hours", 5),
        ("Come back sometime after 6 hours", 6),
        ("请在两小时后重试", 2),
        ("请在二十四小时后重试", 24),
        ("请在2个小时后重试", 2),
        ("3時間後に再試行してください", 3),
        ("2시간 후에 다시 시도하세요", 2),
        ("Повторите через 2 часа", 2),
        ("Inténtalo de nuevo en 2 horas", 2),
        ("Réessayez dans 2 heures", 2),
    ],
)
def test_a_long_wait_ends_the_turn_however_it_is_spelled(wording, hours):
    decision = decided(f"Too many requests. {wording}.", 429)
    assert (decision.action, decision.kind, decision.retry_after) == ("end", "quota", hours * 3600)


@pytest.mark.parametrize(("seconds", "action"), [(100, "retry"), (9000, "end")])
def test_a_wait_can_be_given_as_a_time(seconds, action):
    moment = int(time.time()) + seconds
    iso = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(moment))
    for decision in (
        decided(f"Rate limited. Try again at {iso}", 429),
        decided(f'{{"retry_at": {moment}}}', 429),
        decided("", 429, headers={"x-ratelimit-remaining": "0", "x-ratelimit-reset": f"{moment}000"}),
    ):
        assert (decision.action, decision.retry_after) == (action, pytest.approx(seconds, abs=90))


@pytest.mark.parametrize(
    "when", ["on Monday", "after midnight UTC", "next week", "on Feb 3rd", "after 2031-02-03"]
)
def test_a_wait_until_another_day_ends_the_turn(when):
    assert decided(f"Too many requests. Try again {when}.", 429).action == "end"


@pytest.mark.parametrize(
    ("wording", "seconds"),
    [
        ("Try again in a few seconds", None),
        ("Try again in half an hour", None),
        ("Try again in five minutes", 300),
        ("Try again in 00:00:20", 20),
        ("Try again after 14:05:10 UTC", None),
        ("Try again after 14:05:10", None),
        ("It is now 14:05:10", None),
        ("Try again in 30-60 seconds", 30),
        ("请十五秒后重试", 15),
        ("Retry later or write to us if it lasts 24 hours", None),
        ("Try again, our support answers within 2 days", None),
        ("The limit was reset about 2 hours ago", None),
        ("Try again later or sign up for 30 days", None),
    ],
)
def test_a_short_wait_is_retried(wording, seconds):
    decision = decided(f"Too many requests. {wording}.", 429)
    assert (decision.action, decision.retry_after) == ("retry", seconds)


@pytest.mark.parametrize(
    ("message", "action"),
    [
        (
            "Memory guard: context too large for available memory (using 61 GB of 58 GB). Reduce context length.",
            "retry",
        ),
        ("Request aborted: process memory limit exceeded. Reduce context size.", "retry"),
        ("CUDA out of memory while processing the prompt. Try a shorter input.", "retry"),
        ("Not enough VRAM: the input is too long for this GPU just now", "retry"),
        ("显存不足，输入过长", "retry"),  # noqa: RUF001
        (
            "Error loading model: insufficient memory. The context length exceeds what the GPU can hold.",
            "end",
        ),
        ("The prompt is too long: 9000 tokens, with memory files included", "shrink"),
    ],
)
def test_a_server_that_is_short_of_memory_is_no_overflow(message, action):
    assert decided(message, 400).action == action


@pytest.mark.parametrize(
    "wording",
    [
        "The maximum context length here is 8192 tokens, but you requested more (900 of text input, {} in the output).",
        "You asked for {} output tokens and sent 7000 input tokens, which exceeds the context window of 8192.",
        "input length and `max_tokens` exceed context limit: 7000 + {} > 8192",
        "`inputs` tokens + `max_new_tokens` must be <= 8192. Given: 7000 `inputs` tokens and {} `max_new_tokens`",
        "Prompt tokens (7000) + max_tokens ({}) exceeds the model's context window (8192)",
        "The request exceeds the 8,192-token context window: 7000 tokens of input, {} reserved for the response",
        "Context size exceeded: n_ctx = 8192, prompt = 7000, n_predict = {}",
        "Over the maximum context length of 8192 tokens: 7000 from the messages and {} tokens for the completion",
    ],
)
def test_a_shrink_is_ordered_only_if_the_output_leaves_room(wording):
    assert [decided(wording.format(output), 400).action for output in (2000, 8192, 32000)] == [
        "shrink",
        "end",
        "end",
    ]


@pytest.mark.parametrize(
    "wrapper",
    ["{}", "请求失败：{}", "请检查密钥是否错误{}", "Ошибка: {}", "模型不存在或无法访问 ({})"],  # noqa: RUF001
)
@pytest.mark.parametrize(
    "failure",
    ["Failed to fetch", "Load failed", "ECONNRESET", "java.net.ConnectException", "XMLHttpRequest error."],
)
def test_a_failed_connection_is_retried_whatever_wraps_it(wrapper, failure):
    assert decided(wrapper.format(failure)).kind == "network"


@pytest.mark.parametrize(
    ("message", "status"),
    [
        ('I/O error on POST request for "https://example.com/v1": null', None),
        ("Error Domain=NSURLErrorDomain Code=-1009", None),
        ("The Internet connection appears to be offline.", None),
        ("System.Net.Sockets.SocketException (10054)", None),
        ("%Mint.TransportError{reason: :closed}", None),
        ("EOFError (end of file reached)", None),
        ("System.Net.Http.HttpRequestException: Nie można ukończyć (example.com:443)", None),
        ("不知道这样的主机。 (example.com:443)", None),
        ("BadRequestError: ProviderException - Connection error.", 400),
    ],
)
def test_other_languages_clients_have_their_own_words_for_it(message, status):
    assert decided(message, status).kind == "network"


def test_a_browsers_failed_fetch_is_no_bug_in_the_caller():
    assert decided("Failed to fetch", types=["TypeError"]).kind == "network"


@pytest.mark.parametrize(("status", "action"), [(None, "retry"), (200, "retry"), (400, "end")])
def test_an_api_error_with_unfamiliar_text_is_retried_inside_a_stream(status, action):
    event = 'event: error\ndata: {"type":"error","error":{"type":"api_error","message":"The wombat is out"}}'
    assert decided(event, status).action == action


def test_a_server_that_forbids_a_retry_is_obeyed():
    headers = {"x-should-retry": "false"}
    assert decided("Internal server error", 500, headers=headers).action == "end"
    assert decided("The prompt is too long", 400, headers=headers).action == "shrink"


@pytest.mark.parametrize("status", [401, 403])
@pytest.mark.parametrize("message", ["Request timed out", "Connection closed", "Certificate check failed"])
def test_a_refusal_outranks_the_words_of_a_network_error(message, status):
    assert decided(message, status).action == "end"


@pytest.mark.parametrize("status", [502, 503, 504])
@pytest.mark.parametrize(
    "message",
    [
        "upstream is restarting, auth error: 503",
        "Authentication failed",
        "Unable to validate the API key",
        "Permission denied while opening the shard",
        "no credentials available",
        "The billing service is unavailable, so your credit balance could not be checked",
        "Content moderation service timed out",
        "Model not found on this node. Try again shortly.",
        "Host must be reachable",
    ],
)
def test_an_outage_outranks_words_that_suggest_a_refusal(message, status):
    assert decided(message, status).action == "retry"
    assert decided(f"unexpected status {status} Service Unavailable: {message}").action == "retry"


@pytest.mark.parametrize(
    "message", ["Invalid API key", "Insufficient balance", "Upstream error 401: Unauthorized"]
)
def test_a_named_cause_still_outranks_an_outage(message):
    assert decided(message, 503).action == "end"


CHECK_PLAN = "You exceeded your current quota, please check your plan and billing details."


@pytest.mark.parametrize(
    ("message", "headers", "action"),
    [
        (
            f"{CHECK_PLAN} Quota exceeded for metric: free_tier_requests, limit: 10. Please retry in 31.2s.",
            {},
            "retry",
        ),
        (f"{CHECK_PLAN} Try again in 1 minute.", {}, "retry"),
        ("Usage limit reached. It resets in 45 seconds.", {}, "retry"),
        (CHECK_PLAN, {"retry-after": "20"}, "retry"),
        ("Your credit balance is too low", {"retry-after": "20"}, "end"),
        (
            f"{CHECK_PLAN} Quota exceeded for metric: free_tier_requests, limit: 0. Please retry in 31s.",
            {},
            "end",
        ),
    ],
)
def test_a_quota_that_is_back_in_seconds_is_a_rate_limit(message, headers, action):
    assert decided(message, 429, headers=headers).action == action


@pytest.mark.parametrize("status", [None, 400, 422])
@pytest.mark.parametrize(
    "message",
    [
        "Invalid 'messages[1].content': string too short. Expected a string with minimum length 1.",
        "Input length must be at least 1",
        "The prompt length should be greater than 0",
        "messages: text must have more than 0 characters",
        "Context size cannot be zero: input is too short",
        "Input tokens must be at least 1024 to be cached",
        "Range of input length should be [1, 30720], got 0",
        "Content length is out of range: shorter than the minimum of 10 characters",
    ],
)
def test_a_field_that_is_too_short_is_no_overflow(message, status):
    assert decided(message, status).action == "end"


@pytest.mark.parametrize("status", [None, 200, 500])
@pytest.mark.parametrize(
    "message",
    [
        "Invalid stream: the reply had no usable part",
        "InvalidStreamError",
        "The model's stream was empty",
        "Stream finished with no content",
        "No generations found in stream",
        "Invalid JSON in the response stream",
        "The API returned an empty or malformed response",
        "Received a malformed SSE chunk: missing field `id`",
    ],
)
def test_a_stream_that_came_back_empty_or_invalid_is_retried(message, status):
    assert decided(message, status).action == "retry"


@pytest.mark.parametrize("message", ["Invalid stream_options", "Empty stream: blocked by the safety filter"])
def test_a_bad_request_that_speaks_of_a_stream_is_not(message):
    assert decided(message).action == "end"


@pytest.mark.parametrize(
    ("message", "status", "headers", "stops"),
    [
        ("Your credit balance is too low", 429, {}, True),
        ("余额不足", 429, {}, True),
        ("Insufficient balance", 503, {}, True),
        ("Daily limit reached", 429, {}, True),
        ("Rate limited", 429, {"retry-after": "7200"}, True),
        ("Jinja error: roles must alternate", 500, {}, True),
        ("Your credit balance is too low", 401, {}, False),
        ("Your credit balance is too low", 429, {"retry-after": "5"}, False),
        ("Your credit balance is too low", 429, {"x-should-retry": "true"}, False),
        ("Daily limit reached. Try again in 7m", 429, {}, False),
        ("Usage limit reached. Please try again later", 429, {}, False),
        ("Quota exceeded", 429, {}, False),
        ("The OAuth token has expired", 403, {}, False),
        ("Model not found", 503, {}, False),
        ("flurble", 402, {}, False),
        ("flurble", 404, {}, False),
    ],
)
def test_retries_are_stopped_only_for_a_cause_that_is_sure_to_last(message, status, headers, stops):
    decision = decided(message, status, headers=headers)
    assert (decision.action, decision.stop_retries) == ("end", stops)


@pytest.mark.parametrize(
    ("message", "status"),
    [
        ("Timeout exceeded while reserving credits", 504),
        ("Max retries exceeded with url: /v1/credits", 500),
        ("content filter backend error", 500),
        ("Upstream error, no balance was deducted", 502),
        ("Queue budget exceeded", 429),
        ("Session limit reached: too many active sessions", 429),
        ("Free tier rate limit exceeded", 429),
        ("Too many requests. Upgrade your plan for higher daily limits", 429),
        ("Too many requests. Add a payment method to increase your limit", 429),
        ("Rate limit exceeded. Limit resets at: 2020-01-01 10:31:07 UTC", 429),
        ("Rate limit exceeded, limit resets at 10:31 am", 429),
    ],
)
def test_an_error_that_only_mentions_credit_or_a_limit_stops_nothing(message, status):
    assert not decided(message, status).stop_retries


@pytest.mark.parametrize(
    "message",
    [
        "failed to check credit balance: context deadline exceeded",
        "could not fetch balance: connection pool exhausted",
        "failed to validate api key: database error",
        "Billing service is not reachable",
    ],
)
def test_a_check_of_the_account_that_broke_is_retried(message):
    assert decided(message, 500).action == "retry"
