"""What passes through the gateway, and what it refuses."""

import http.client
import os
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from urllib.parse import urlsplit

import httpx
import pytest
from support import command

from agent_hooks.serve.gateway.connection import _proxy_for

from .conftest import running_gateway
from .upstream import Upstream

CHUNKED = [("transfer-encoding", "chunked")]
PATIENCE = 60
# A gateway prints its URL before it serves, and on busy cores httpx's own 5 seconds are too few.
get, post = (partial(send, timeout=PATIENCE) for send in (httpx.get, httpx.post))


def test_the_request_arrives_as_it_was_sent_under_the_upstream_s_path(gateway):
    headers = {
        "x-api-key": "key",
        "anthropic-beta": "a,b",
        "accept-encoding": "br",
        "connection": "x-hop",
        "x-hop": "1",
    }
    post(f"{gateway.url}/v1/a%2Fb?beta=true", content=iter([b"\x00\xff", b"zstd"]), headers=headers)
    [(method, path, sent, body)] = gateway.upstream.requests
    assert (method, path, body) == ("POST", "/base/v1/a%2Fb?fixed=1&beta=true", b"\x00\xffzstd")
    assert (sent["x-api-key"], sent["anthropic-beta"], sent["accept-encoding"]) == ("key", "a,b", "identity")
    assert f"http://{sent['host']}" == gateway.upstream.url
    assert "x-hop" not in sent


def test_each_chunk_is_passed_on_before_the_next_is_made(gateway):
    chunks, received = [b"data: \xff\r\n\r\n", b"event: error\n", b"\x00"], threading.Semaphore(0)

    def respond(handler):
        handler.start(
            200, [*CHUNKED, ("set-cookie", "a=1"), ("set-cookie", "b=2"), ("content-encoding", "odd")]
        )
        for chunk in chunks:
            handler.chunk(chunk)
            received.acquire(timeout=PATIENCE)
        handler.chunk(b"")

    gateway.upstream.respond = respond
    with httpx.stream("POST", f"{gateway.url}/v1/messages", timeout=PATIENCE / 2) as reply:
        assert [(chunk, received.release())[0] for chunk in reply.iter_raw()] == chunks
    assert reply.headers.get_list("set-cookie") == ["a=1", "b=2"]
    assert set(reply.headers) == {"set-cookie", "content-encoding", "transfer-encoding"}
    gateway.upstream.reset()
    get(gateway.url)
    assert "cookie" not in gateway.upstream.requests[0][2]


def test_streams_at_once_do_not_mix_or_wait_for_each_other(gateway):
    everyone = threading.Barrier(120, timeout=PATIENCE)

    def respond(handler):
        everyone.wait()
        handler.whole(200, handler.body * 1000, {})

    gateway.upstream.respond = respond
    with httpx.Client(limits=httpx.Limits(), timeout=PATIENCE) as client, ThreadPoolExecutor(120) as pool:
        texts = pool.map(lambda n: client.post(gateway.url, content=f"{n},").text, range(120))
        assert list(texts) == [f"{n}," * 1000 for n in range(120)]


@pytest.mark.parametrize("started", [False, True])
def test_a_client_that_hangs_up_cancels_the_upstream_call(gateway, started):
    asked, cancelled = threading.Event(), threading.Event()

    def respond(handler):
        if started:
            handler.start(200, CHUNKED)
            handler.chunk(b"first")
        asked.set()
        if handler.rfile.read(1) == b"":
            cancelled.set()

    gateway.upstream.respond = respond
    client = http.client.HTTPConnection(gateway.url.removeprefix("http://"))
    client.request("POST", "/v1/messages", b"{}")
    assert asked.wait(PATIENCE)
    if started:
        assert client.getresponse().read(5) == b"first"
    client.close()
    assert cancelled.wait(PATIENCE)


def break_off(gateway, status):
    def respond(handler):
        handler.start(status, CHUNKED)
        handler.chunk(b"half")
        handler.close_connection = True

    gateway.upstream.respond = respond
    return post(f"{gateway.url}/v1/messages")


def test_a_stream_that_breaks_off_is_not_passed_as_whole(gateway):
    with pytest.raises(httpx.RemoteProtocolError):
        break_off(gateway, 200)


def test_an_error_that_breaks_off_gives_502(gateway):
    reply = break_off(gateway, 400)
    assert (reply.status_code, reply.json()["error"]["type"]) == (502, "api_error")


def test_a_redirect_is_not_followed(gateway):
    gateway.upstream.answer(307, "", location=f"{gateway.upstream.url}/elsewhere")
    assert post(gateway.url).status_code == 307
    assert len(gateway.upstream.requests) == 1


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "site.example"}, 403),
        ({"host": "127.0.0.1.site.example"}, 403),
        ({"origin": "https://site.example"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "cross-site"}, 403),
        ({"connection": "upgrade", "upgrade": "websocket"}, 426),
        ({"host": "localhost:1", "sec-fetch-mode": "cors"}, 200),  # as Node's fetch sends
    ],
)
def test_only_agents_on_this_machine_are_served(gateway, headers, status):
    assert get(f"{gateway.url}/v1/responses", headers=headers).status_code == status
    assert len(gateway.upstream.requests) == (status == 200)


def test_a_request_cannot_name_another_upstream(gateway):
    with Upstream() as other:
        for target in (f"{other.url}/x", f"{other.url.removeprefix('http:')}/x"):
            client = http.client.HTTPConnection(gateway.url.removeprefix("http://"))
            client.request("GET", target, headers={"host": "127.0.0.1"})
            client.getresponse()
        assert other.requests == []


def test_an_upstream_that_is_down_gives_502_and_no_secret_is_shown(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with running_gateway(
            f"http://me:secret@127.0.0.1:{closed.getsockname()[1]}/?key=secret", tmp_path
        ) as url:
            assert url.startswith("http://127.0.0.1:")
            reply = post(f"{url}/v1/messages?key=secret", content="secret", headers={"x-api-key": "secret"})
    assert reply.status_code == 502
    assert "cannot reach" in reply.json()["error"]["message"]
    assert "secret" not in reply.text + (tmp_path / "stderr").read_text()


def test_the_user_s_proxy_is_used(tmp_path):
    with Upstream() as proxy:
        os.environ["HTTP_PROXY"] = proxy.url
        with running_gateway("http://model.invalid/v1", tmp_path) as url:
            assert post(f"{url}/messages", trust_env=False).text == "fine"
    assert proxy.requests[0][1] == "http://model.invalid/v1/messages"


@pytest.mark.parametrize("exempt", ["*", "*.invalid", "other, .invalid", "model.invalid:80", "10.0.0.0/8"])
def test_the_upstream_can_be_exempt_from_it(exempt):
    os.environ.update(HTTP_PROXY="proxy.invalid:1", NO_PROXY=exempt)
    host = "10.1.2.3" if "/" in exempt else "model.invalid"
    assert _proxy_for(urlsplit(f"http://{host}"), None) is None
    assert (_proxy_for(urlsplit("http://model.test"), None) is None) == (exempt == "*")


def test_bad_usage_is_one_line(gateway):
    port = gateway.url.rpartition(":")[2]
    for args, cause in [
        (["127.0.0.1"], "http or https URL"),
        (["http://127.0.0.1:port"], "http or https URL"),
        ([gateway.upstream.url, "--port", port], "in use"),
        ([gateway.url, "--port", port], "the gateway itself"),
    ]:
        assert cause in command("agent-hooks", "gateway", "--upstream", *args, status=2).stderr
