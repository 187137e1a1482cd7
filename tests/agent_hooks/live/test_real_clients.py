"""The real clients against a model server on loopback."""

import asyncio
import json
import urllib.error
import urllib.request

import anthropic
import httpx
import openai
import pytest
from judge_server import Loopback, Reply

MESSAGES = [{"role": "user", "content": "Hello"}]
TOO_LONG = {
    "type": "invalid_request_error",
    "message": "Input exceeds the maximum length of 1048576 characters",
}
BUSY = {"type": "overloaded_error", "message": "Overloaded"}
SPENT = {"type": "rate_limit_error", "message": "Your credit balance is too low"}


def failed(status, error, **headers):
    return Reply(status, {"type": "error", "error": error}, headers)


def events(*items, **options):
    names = [f"event: {each['type']}\n" if "type" in each else "" for each in items]
    body = "".join(f"{name}data: {json.dumps(each)}\n\n" for name, each in zip(names, items, strict=True))
    return Reply(200, body, {"content-type": "text/event-stream"}, **options)


class OpenAI:
    module, sync, unsync = openai, openai.OpenAI, openai.AsyncOpenAI
    piece = {"choices": [{"index": 0, "delta": {"content": "Hi"}}]}

    @staticmethod
    def create(client):
        return client.chat.completions.create(model="m", messages=MESSAGES, stream=True)

    @staticmethod
    def text(event):
        return event.choices[0].delta.content


class Anthropic:
    module, sync, unsync = anthropic, anthropic.Anthropic, anthropic.AsyncAnthropic
    piece = {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "Hi"}}

    @staticmethod
    def create(client):
        return client.messages.create(model="m", max_tokens=9, messages=MESSAGES, stream=True)

    @staticmethod
    def text(event):
        return event.delta.text


@pytest.fixture(params=[OpenAI, Anthropic])
def vendor(request):
    return request.param


@pytest.fixture(params=["call", "acall"])
def run(request, hooks, vendor):
    """Streams a whole answer through the hooks. Returns it, and how often the conversation was shrunk."""
    shrunk = []

    def call(options):
        with vendor.sync(**options) as client:
            return hooks.call(
                lambda: "".join(map(vendor.text, vendor.create(client))),
                shrink=lambda: shrunk.append(1),
                backoff=0,
            )

    async def acall(options):
        async def ask():
            return "".join([vendor.text(event) async for event in await vendor.create(client)])

        async def shrink():
            shrunk.append(1)

        async with vendor.unsync(**options) as client:
            return await hooks.acall(ask, shrink=shrink, backoff=0)

    def run(server):
        options = {"api_key": "dummy", "base_url": server.url, "max_retries": 0}
        return call(options) if request.param == "call" else asyncio.run(acall(options)), len(shrunk)

    return run


def test_each_failure_is_resolved_in_its_own_way(run, vendor):
    replies = [
        failed(529, BUSY),
        failed(400, TOO_LONG),
        Reply(502, "<html><h1>Bad Gateway</h1></html>", {"content-type": "text/html"}),
        events(vendor.piece, {"type": "error", "error": BUSY}),
        events(vendor.piece, {"type": "error", "error": TOO_LONG}),
        events(vendor.piece, cut=True),
        events(vendor.piece, vendor.piece),
    ]
    with Loopback(*replies) as server:
        assert run(server) == ("HiHi", 2)
    assert len(server.requests) == len(replies)


@pytest.mark.parametrize("midway", [False, True])
def test_spent_credit_ends_with_the_clients_own_exception(run, vendor, midway):
    reply = events(vendor.piece, {"type": "error", "error": SPENT}) if midway else failed(429, SPENT)
    with Loopback(reply) as server, pytest.raises(vendor.module.APIError, match="credit balance"):
        run(server)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("reply", "kind", "wait"),
    [(Reply(429, "", {"Retry-After": "7"}), "rate_limit", 7), (Reply(delay=600), "network", None)],
)
def test_headers_and_timeouts_are_read_from_exceptions(hooks, vendor, reply, kind, wait):
    with Loopback(reply) as server, pytest.raises(vendor.module.APIError) as raised:
        vendor.create(
            vendor.sync(api_key="dummy", base_url=server.url, max_retries=0, timeout=30 if wait else 0.1)
        )
    decision = hooks.on_model_error(raised.value)
    assert (decision.kind, decision.retry_after) == (kind, wait)


def test_a_refused_connection_is_retried(hooks, vendor):
    with Loopback() as server:
        client = vendor.sync(api_key="dummy", base_url=server.url, max_retries=0)
    with pytest.raises(vendor.module.APIConnectionError) as raised:
        vendor.create(client)
    assert hooks.on_model_error(raised.value).rule == "transport-exception"


def test_bodies_of_plain_http_clients_are_read_and_left_for_the_caller(hooks):
    with Loopback(*[failed(400, TOO_LONG)] * 2) as server:
        with httpx.stream("POST", server.url) as response, pytest.raises(httpx.HTTPStatusError) as raised:
            assert hooks.on_model_error(response).action == "shrink"
            response.raise_for_status()
        assert hooks.on_model_error(ExceptionGroup("tasks", [raised.value])).action == "shrink"
        assert response.json()["error"] == TOO_LONG

        with pytest.raises(urllib.error.HTTPError) as raised:
            urllib.request.urlopen(server.url, b"{}")
        assert hooks.on_model_error(raised.value).action == "shrink"
        assert json.load(raised.value)["error"] == TOO_LONG


def test_acall_reads_the_body_of_an_open_async_response(hooks):
    async def main(url):
        async with httpx.AsyncClient() as client:
            request = client.build_request("POST", url)
            response = await hooks.acall(lambda: client.send(request, stream=True), shrink=lambda: None)
            return await response.aread()

    with Loopback(failed(400, TOO_LONG), Reply(200, "fine")) as server:
        assert asyncio.run(main(server.url)) == b"fine"
