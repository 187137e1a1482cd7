"""Where the hosted judge is, from the `[jev]` table and the vendor's variables."""

import os
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from agent_hooks.base.errors import InputError
from agent_hooks.base.judge_choice import judge_overrides
from replay_corpus.base.secrets import mask_secrets

_VENDOR = "https://api.typesafe.ai"


def url(settings: Mapping[str, Any]) -> str:
    base = judge_overrides(settings)["base_url"] or _VENDOR
    try:
        parts = urlsplit(base)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise InputError(
            f"the judge's base URL must be an http or https URL, not {mask_secrets(base)!r:.100}"
        )
    return base.rstrip("/") + "/v1/systemone"


def model(settings: Mapping[str, Any]) -> str:
    return judge_overrides(settings)["model"] or "jev-latest"


def key(settings: Mapping[str, Any]) -> str:
    variable = settings["key_variable"]
    value = os.environ.get(variable, "").strip()
    if not value:
        raise InputError(
            f"the judge jev needs a key in {mask_secrets(variable)}: set it, or use the local judge"
        )
    if not (value.isascii() and value.isprintable()):
        raise InputError(f"{variable} holds characters that a key cannot have")
    return value
