"""The one server that a gateway forwards to, and the socket that it listens on."""

import ipaddress
import os
import socket
from urllib.parse import SplitResult, urlsplit

from agent_hooks.base.errors import InputError

LOOPBACK = "127.0.0.1"
_BACKLOG = 2048


def parse_upstream(url: str) -> SplitResult:
    try:
        parts = urlsplit(url.strip())
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable():
            return parts
    except ValueError:
        pass
    # The URL is not repeated, since it may hold a key.
    raise InputError("the upstream must be an http or https URL, such as https://api.anthropic.com")


def shown(upstream: SplitResult) -> str:
    """The URL without the parts that may hold a key."""
    return f"{upstream.scheme}://{upstream.netloc.rpartition('@')[2]}{upstream.path}"


def is_loopback(upstream: SplitResult) -> bool:
    try:
        return upstream.hostname == "localhost" or ipaddress.ip_address(upstream.hostname or "").is_loopback
    except ValueError:
        return False


def listen(port: int, upstream: SplitResult) -> socket.socket:
    """A listening socket, on which clients can wait until the gateway has started. Port 0 takes a free one."""
    if is_loopback(upstream) and upstream.port == port:
        raise InputError(f"the upstream is the gateway itself, on port {port}")
    try:
        listener = socket.create_server((LOOPBACK, port), backlog=_BACKLOG)
    except OSError as error:
        raise InputError(f"cannot listen on port {port}: {os.strerror(error.errno or 0)}") from None
    # asyncio turns off Nagle's delay, 40 ms a reply, only on a socket that names its protocol.
    return socket.socket(listener.family, listener.type, socket.IPPROTO_TCP, listener.detach())


def url_of(listener: socket.socket) -> str:
    return f"http://{LOOPBACK}:{listener.getsockname()[1]}"
