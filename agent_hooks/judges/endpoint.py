"""A judge's URL and key, checked before anything is sent."""

import os
from typing import NamedTuple
from urllib.parse import urlsplit

from agent_hooks.base.errors import InputError
from agent_hooks.base.judge_spec import JudgeSpec
from agent_hooks.judges.wire import Wire
from replay_corpus.base.secrets import mask_secrets

_LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")


class Endpoint(NamedTuple):
    spec: JudgeSpec
    url: str
    key: str
    """Empty if none is sent."""

    @property
    def is_local(self) -> bool:
        return urlsplit(self.url).hostname in _LOOPBACK_HOSTS

    @property
    def shown_url(self) -> str:
        """Without the credentials or the query, either of which can be a secret."""
        parts = urlsplit(self.url)
        return mask_secrets(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}")


def find_endpoint(spec: JudgeSpec, wire: Wire, *, with_key: bool) -> Endpoint:
    """Raises `InputError` if the URL or the key cannot be used."""
    sends_key = with_key and (wire.needs_key or spec.key_variable)
    return Endpoint(spec, _url(spec, wire), _key(spec) if sends_key else "")


def _url(spec: JudgeSpec, wire: Wire) -> str:
    try:
        parts = urlsplit(wire.base_url.strip())
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts._replace(path=parts.path.rstrip("/").removesuffix(wire.path) + wire.path).geturl()
    except ValueError:
        pass
    raise InputError(
        f"{spec.name}.base_url must be an http or https URL, not {mask_secrets(wire.base_url)!r:.100}"
    )


def _key(spec: JudgeSpec) -> str:
    value = os.environ.get(spec.key_variable, "").strip()
    if not value:
        variable = mask_secrets(spec.key_variable)
        raise InputError(f"the judge {spec.name} needs a key in {variable}: set it, or use the local judge")
    if not (value.isascii() and value.isprintable()):
        raise InputError(f"{spec.key_variable} holds characters that a key cannot have")
    return value
