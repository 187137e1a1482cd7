"""Connecting to the upstream as the agent would: through the same proxy, and with the same certificates."""

import contextlib
import ipaddress
import os
import ssl
import urllib.request
from urllib.parse import SplitResult

import certifi
import httpx
import truststore

from agent_hooks.base.errors import InputError
from agent_hooks.serve.gateway.upstream import is_loopback, shown

_CA_FILE_VARIABLES = ("NODE_EXTRA_CA_CERTS", "CODEX_CA_CERTIFICATE")
_CONNECT_SECONDS = 30
_CHECK_SECONDS = 3


class Connection:
    """Raises `OSError` or `ValueError` if a certificate or the proxy's URL cannot be used."""

    def __init__(self, upstream: SplitResult) -> None:
        self._upstream = upstream
        self._tls = _tls_context()
        self._proxy = _proxy_for(upstream, self._tls)

    def client(self) -> httpx.AsyncClient:
        return httpx.AsyncClient(
            verify=self._tls,
            proxy=self._proxy,
            trust_env=False,
            # How long a model may think is the agent's choice.
            timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS),
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=20),
        )

    def check(self) -> None:
        """Raise `InputError` if TLS or the proxy refuses us, since the agent may have a way in that we lack.

        This takes a request, with no key: under TLS 1.3 a server demands a client certificate only after the
        handshake. A server that is down or slow passes, since the agent could do no better.
        """
        if self._upstream.scheme != "https":
            return
        origin = f"https://{self._upstream.netloc.rpartition('@')[2]}/"
        try:
            httpx.head(origin, verify=self._tls, proxy=self._proxy, trust_env=False, timeout=_CHECK_SECONDS)
        except httpx.TransportError as error:
            is_down = isinstance(error, httpx.ConnectError) and not _is_from_tls(error)
            if not is_down and not isinstance(error, httpx.TimeoutException):
                raise InputError(f"the gateway cannot connect to {shown(self._upstream)}: {error}") from None


def _tls_context() -> ssl.SSLContext:
    """Trusts what any agent does: the system's store, the roots that Node bundles, and the files that you name."""
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    named = (os.environ.get(name, "") for name in ("SSL_CERT_FILE", *_CA_FILE_VARIABLES))
    for file in (certifi.where(), *filter(os.path.isfile, named)):
        context.load_verify_locations(file)
    if certificate := os.environ.get("CLAUDE_CODE_CLIENT_CERT"):
        # With no password at all, OpenSSL would ask for one on the agent's terminal.
        password = os.environ.get("CLAUDE_CODE_CLIENT_KEY_PASSPHRASE", "")
        context.load_cert_chain(certificate, os.environ.get("CLAUDE_CODE_CLIENT_KEY") or None, password)
    return context


def _proxy_for(upstream: SplitResult, tls: ssl.SSLContext) -> httpx.Proxy | None:
    proxies = urllib.request.getproxies()
    url = proxies.get(upstream.scheme) or proxies.get("all")
    exempt = proxies.get("no", "").replace(",", " ").split()
    if not url or is_loopback(upstream) or any(_is_exempt(upstream, entry) for entry in exempt):
        return None
    url = url if "://" in url else f"http://{url}"
    return httpx.Proxy(url, ssl_context=tls if url.startswith("https:") else None)


def _is_exempt(upstream: SplitResult, entry: str) -> bool:
    """Whether an entry of NO_PROXY covers the upstream. Agents take `*.corp` and `10.0.0.0/8`, and httpx does not."""
    host = upstream.hostname or ""
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry.strip("[]"), strict=False)
    port = upstream.port or (443 if upstream.scheme == "https" else 80)
    domain = entry.lower().removesuffix(f":{port}").lstrip("*.")
    return entry == "*" or f".{host}".endswith(f".{domain}")


def _is_from_tls(error: BaseException | None) -> bool:
    return error is not None and (
        isinstance(error, ssl.SSLError) or _is_from_tls(error.__cause__ or error.__context__)
    )
