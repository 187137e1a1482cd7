"""Serving the proxy on a socket that is already listening."""

import logging
import socket
from urllib.parse import SplitResult

import httpx
import uvicorn

from agent_hooks.base.errors import InputError
from agent_hooks.base.repo import Repo
from agent_hooks.live.reloading import LiveHooks
from agent_hooks.serve.gateway.connection import Connection
from agent_hooks.serve.gateway.error_handler import ErrorHandler
from agent_hooks.serve.gateway.proxy import Proxy

_SHUTDOWN_SECONDS = 2
_KEEP_ALIVE_SECONDS = 3600
"""Longer than any client keeps an idle connection, so that the client is the one to close it."""


class Gateway:
    def __init__(self, upstream: SplitResult, repo: Repo) -> None:
        self._live = LiveHooks(repo, lambda entry: "decide" in entry.offers)
        self._error_handler = ErrorHandler(self._live)
        try:
            self.connection = Connection(upstream)
            self._proxy = Proxy(upstream, self.connection.client(), self._error_handler)
        except (httpx.InvalidURL, ImportError, ValueError, OSError) as error:
            raise InputError(
                f"cannot use the upstream, or the proxy or certificates set for it: {error}"
            ) from None

    def serve(self, listener: socket.socket) -> None:
        """Serve until a signal stops the process."""
        config = uvicorn.Config(
            self._proxy,
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            date_header=False,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        )
        # Their lines can hold a URL or a header, and so a key.
        for name in ("uvicorn.error", "httpx", "asyncio"):
            logging.getLogger(name).disabled = True
        self._live.warm()
        uvicorn.Server(config).run([listener])

    def finish(self) -> None:
        self._error_handler.finish(_SHUTDOWN_SECONDS)
