"""The forms that failed calls are put into, and their bounds."""

import gzip
import json
import threading
import uuid

import httpx
import pytest
import zstandard

from agent_hooks.live.attempts import MAX_RETRIES, MAX_SHRINKS

from .conftest import REAL_TRIAGE

CLAUDE, CODEX, GEMINI = (
    "/v1/messages?beta=true",
    "/responses",
    "/v1beta/models/m:streamGenerateContent?alt=sse",
)


@pytest.fixture
def call(gateway):
    """Make the upstream answer so, and return what the agent gets. Each test is a conversation of its own."""
    with httpx.Client(base_url=gateway.url, headers={"session-id": str(uuid.uuid4())}, timeout=30) as client:

        def call(path, status, body, request="the prompt", **headers):
            gateway.upstream.answer(status, body, **headers)
            return client.post(path, content=request)

        yield call


def error(text):
    return json.dumps({"error": {"message": text, "code": "theirs"}})


@pytest.mark.parametrize("path", [CLAUDE, CODEX, GEMINI])
def test_a_retry_becomes_a_503_with_the_original_text(call, path):
    reply = call(path, 400, error('flaky "é", wait 7'), request_id="req_1")
    assert (reply.status_code, reply.json()["error"]["message"]) == (503, 'flaky "é", wait 7')
    assert [reply.headers[name] for name in ("x-should-retry", "retry-after", "request-id")] == [
        "true",
        "7",
        "req_1",
    ]


def test_what_hosts_retry_anyway_keeps_its_body_and_a_429_gains_the_wait_that_codex_needs(call):
    for status, headers, wait in [(429, {}, "1"), (429, {"retry_after": "9"}, "9"), (529, {}, None)]:
        reply = call(CODEX, status, error("flaky"), **headers)
        assert (reply.status_code, reply.text, reply.headers.get("retry-after")) == (
            status,
            error("flaky"),
            wait,
        )


def test_a_shrink_becomes_the_overflow_that_each_host_knows(call):
    reply = call(CLAUDE, 413, "<html>too big</html>", retry_after="5", content_type="text/html")
    assert (reply.status_code, reply.headers["content-type"]) == (400, "application/json")
    assert "retry-after" not in reply.headers
    assert reply.json() == {
        "type": "error",
        "error": {"type": "invalid_request_error", "message": "prompt is too long: <html>too big</html>"},
    }
    found = call(CODEX, 500, gzip.compress(error("too big").encode()), content_encoding="gzip").json()[
        "error"
    ]
    assert (found["code"], found["message"]) == ("context_length_exceeded", "too big")


@pytest.mark.parametrize(
    ("path", "body"),
    [
        (CLAUDE, "hopeless"),
        (CLAUDE, b"unknown \xff"),
        (CLAUDE, "flaky do:raise"),
        (CLAUDE, "flaky do:exit"),
        (CLAUDE, "flaky, but wait 3600"),
        (CLAUDE, "flaky" + " " * 3_000_000),
        (GEMINI, "too big"),
        ("/v1/messages/count_tokens", "flaky"),
    ],
    ids=range(8),
)
def test_all_else_passes_as_it_is(call, path, body):
    reply = call(path, 422, body, x_theirs="1")
    assert (reply.status_code, reply.content) == (422, body if isinstance(body, bytes) else body.encode())
    assert set(reply.headers) == {"x-theirs", "content-length"}


@pytest.mark.parametrize("status", [400, 429, 500])
def test_a_server_that_forbids_a_retry_is_obeyed(call, status):
    reply = call(CLAUDE, status, "flaky", x_should_retry="false")
    assert (reply.status_code, reply.text, reply.headers["x-should-retry"]) == (status, "flaky", "false")
    assert "too long" in call(CLAUDE, status, "too big", x_should_retry="false").text


def test_an_overflow_that_the_host_knows_already_passes_as_it_is(call):
    body = json.dumps(
        {"error": {"type": "invalid_request_error", "message": "prompt is too long: too big"}, "id": 1}
    )
    assert call(CLAUDE, 400, body).text == body


def test_copilot_cli_gets_an_overflow_as_a_413(gateway):
    gateway.upstream.answer(400, error("too big"))
    headers = {"x-initiator": "agent", "session-id": str(uuid.uuid4())}
    assert httpx.post(f"{gateway.url}/chat/completions", headers=headers, timeout=30).status_code == 413


@pytest.mark.parametrize("charset", ["", "; charset=gbk", "; charset=hex", "; charset=unheard-of"])
def test_a_body_that_is_kept_keeps_its_bytes_and_its_compression(call, charset):
    body = "flaky 服务器繁忙".encode("gbk")
    headers = {"content_type": f"text/plain{charset}", "content_encoding": "gzip"}
    reply = call(CLAUDE, 503, gzip.compress(body), **headers)
    assert (reply.status_code, reply.content) == (503, body)
    assert [reply.headers[name.replace("_", "-")] for name in headers] == list(headers.values())


def test_a_body_that_is_rewritten_is_read_in_its_own_charset(call):
    body = zstandard.compress("flaky 繁忙".encode("gbk"))
    reply = call(CLAUDE, 400, body, content_type="text/plain; charset=gbk", content_encoding="zstd")
    assert reply.json()["error"]["message"] == "flaky 繁忙"


@pytest.mark.parametrize(
    ("status", "body"), [(400, b"flaky"), (503, b"flaky"), (400, b"too big"), (400, b"?")]
)
def test_repeated_headers_are_all_kept(gateway, status, body):
    def respond(handler):
        handler.start(
            status, [("set-cookie", "a=1"), ("set-cookie", "b=\xe9"), ("content-length", len(body))]
        )
        handler.wfile.write(body)

    gateway.upstream.respond = respond
    reply = httpx.post(gateway.url + CLAUDE, headers={"session-id": str(uuid.uuid4())}, timeout=30)
    assert [value for name, value in reply.headers.raw if name == b"set-cookie"] == [b"a=1", b"b=\xe9"]


@pytest.mark.parametrize(("encoding", "compress"), [("gzip", gzip.compress), ("zstd", zstandard.compress)])
def test_an_error_that_is_huge_once_decompressed_passes_unread(call, encoding, compress):
    reply = call(CLAUDE, 400, compress(b"flaky" + b" " * 3_000_000), content_encoding=encoding)
    assert (reply.status_code, reply.headers["content-encoding"], len(reply.content)) == (
        400,
        encoding,
        3_000_005,
    )


def test_an_error_whose_body_stalls_reaches_the_client_as_far_as_it_has_come(gateway):
    received = threading.Event()

    def respond(handler):
        handler.start(400, [("transfer-encoding", "chunked")])
        handler.chunk(b"flaky")
        received.wait(60)
        for chunk in (b" at", b" last", b""):
            handler.chunk(chunk)

    gateway.upstream.respond = respond
    with httpx.stream("POST", gateway.url + CLAUDE, timeout=30) as reply:
        chunks = reply.iter_raw()
        assert (reply.status_code, next(chunks)) == (400, b"flaky")
        received.set()
        assert b"".join(chunks) == b" at last"


def test_retries_are_bounded_for_each_request(call):
    statuses = [call(CLAUDE, 400, "flaky").status_code for _ in range(MAX_RETRIES + 2)]
    assert statuses == [503] * MAX_RETRIES + [400] * 2
    assert call(CLAUDE, 400, "flaky", request="another prompt").status_code == 503


def test_shrinks_are_bounded_until_the_conversation_has_recovered(call):
    for attempt in range(MAX_SHRINKS + 1):
        assert ("too long" in call(CLAUDE, 400, "too big", f"turn {attempt}").text) == (attempt < MAX_SHRINKS)
        call(CLAUDE, 200, "a summary", "compact")
    for _ in range(2):
        call(CLAUDE, 200, "fine")
    assert "too long" in call(CLAUDE, 400, "too big").text


def test_the_hook_hears_what_followed_each_decision(call, gateway):
    call(CLAUDE, 400, "flaky")
    call(CLAUDE, 200, "fine", request="a subagent's prompt")
    call(CLAUDE, 200, "event: error\ndata: {}\n\n")
    call(CLAUDE, 400, "flaky")
    call(CLAUDE, 200, "fine")
    call(CLAUDE, 400, "hopeless")  # answered only after all before it has been recorded
    assert (gateway.folder / "toy.log").read_text() == "retry False\nretry True\n"


@pytest.mark.parametrize("header", ["x-claude-code-session-id", "session-id"])
def test_only_a_turn_that_the_agent_would_have_lost_is_recorded_as_saved(gateway, header):
    session = str(uuid.uuid4())
    # Claude Code survives a 503 by itself, and a 400 that passes within its own three resends.
    for status in (503, 200, 400, 400, 400, 200, 400, 400, 400, 400, 200, 404):
        body = "hopeless" if status == 404 else "flaky"
        gateway.upstream.answer(status, body)
        httpx.post(gateway.url + CLAUDE, headers={header: session}, timeout=30)
    lines = [line for file in gateway.folder.glob("state/*/usage/*/*") for line in file.read_text().split()]
    assert [line["event"] for line in map(json.loads, lines) if line["session"] == session] == [
        "active",
        "recovered",
    ]


def test_enable_and_disable_need_no_restart(call, gateway):
    enabled = gateway.config.read_text()
    for config, status in [("", 400), (enabled, 503), ("[not toml", 400), (enabled, 503)]:
        gateway.config.write_text(config)
        assert call(CLAUDE, 400, "flaky").status_code == status


def test_neither_keys_nor_prompts_are_written_anywhere(call, gateway):
    call(CLAUDE + "&key=top-secret", 400, "flaky do:raise", request="top-secret")
    files = [gateway.folder / "stderr", *(gateway.folder / "state").rglob("*.*")]
    texts = "".join(file.read_text() for file in files)
    assert "ZeroDivisionError" in texts
    assert "top-secret" not in texts


SPENT = "Your credit balance is too low"


@pytest.fixture
def triaged(call, gateway):
    gateway.config.write_text(REAL_TRIAGE)
    return call


def test_spent_credit_becomes_the_reply_that_stops_each_agent(triaged):
    for path in (CLAUDE, "/chat/completions"):
        reply = triaged(path, 429, error(SPENT), request_id="7")
        assert (reply.status_code, reply.text) == (429, error(SPENT))
        assert (reply.headers["x-should-retry"], reply.headers["request-id"]) == ("false", "7")
    reply = triaged(CODEX, 429, error(SPENT))
    assert (reply.status_code, reply.text) == (400, SPENT)
    reply = triaged(GEMINI, 429, error(SPENT))
    assert (reply.status_code, reply.json()["error"]["message"]) == (400, SPENT)


def test_the_provider_s_text_survives_a_router_that_wraps_it(triaged):
    body = json.dumps({"error": {"message": "Provider returned error", "metadata": {"raw": SPENT}}})
    assert SPENT in triaged(CODEX, 429, body).text


@pytest.mark.parametrize(
    ("path", "status", "body", "headers"),
    [
        (CODEX, 401, error(SPENT), {}),
        (CODEX, 401, error("Rate limit exceeded"), {}),
        (CODEX, 429, error(SPENT), {"retry_after": "5"}),
        (CODEX, 404, error("flurble"), {}),
        (CODEX, 429, '{"error": {"type": "usage_limit_reached"}}', {}),
        (CODEX, 429, '{"error": {"code": "insufficient_quota"}}', {}),
        (GEMINI, 429, '{"@type": "google.rpc.QuotaFailure", "quotaId": "RequestsPerDay"}', {}),
        (CLAUDE, 429, error("Rate limited"), {"anthropic_ratelimit_unified_status": "rejected"}),
        (CLAUDE, 400, error(SPENT), {}),
        (CLAUDE, 404, error("The model does not exist"), {}),
        (CLAUDE, 400, error("request (9120 tokens) exceeds the available context size (8192 tokens)"), {}),
    ],
)
def test_what_the_agent_handles_better_by_itself_is_left_alone(triaged, path, status, body, headers):
    reply = triaged(path, status, body, **headers)
    assert (reply.status_code, reply.text, "x-should-retry" in reply.headers) == (status, body, False)


def test_claude_code_gets_the_provider_s_text_when_compacting_cannot_help(gateway):
    headers = {"x-claude-code-session-id": str(uuid.uuid4())}

    def post(status, *roles):
        gateway.upstream.answer(status, "too big")
        messages = [{"role": role} for role in roles]
        return httpx.post(gateway.url + CLAUDE, json={"messages": messages}, headers=headers, timeout=30).text

    assert post(400, "user") == "too big"
    assert "prompt is too long" in post(400, "user", "assistant", "user")
    post(200, "user")
    assert [post(400, "user", "assistant", "user") for _ in range(2)] == ["too big"] * 2
