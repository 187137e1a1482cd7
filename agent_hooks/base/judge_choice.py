"""Which endpoint and model the user chose for the hosted judge. The client and the gate must agree on this."""

import os
from collections.abc import Mapping
from typing import Any

_VARIABLES = {"base_url": "TYPESAFE_BASE_URL", "model": "TYPESAFE_DEFAULT_MODEL"}


def judge_overrides(settings: Mapping[str, Any]) -> dict[str, str]:
    """`base_url` and `model`, from the `[jev]` table or else the vendor's variables. "" means the default."""
    return {key: settings[key] or os.environ.get(name, "").strip() for key, name in _VARIABLES.items()}
