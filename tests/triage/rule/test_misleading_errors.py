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
