"""The user's settings for a judge that is reached over HTTP. The client, the gate and the hosts all read them here."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

HTTP_JUDGES = ("chat", "jev")
"""Each has a table of settings with the same name."""
FALLBACK_VARIABLES = {"jev": {"base_url": "TYPESAFE_BASE_URL", "model": "TYPESAFE_DEFAULT_MODEL"}}
"""A vendor's own variables, which apply when the setting is empty."""


class JudgeSpec(NamedTuple):
    """An empty text was not set. The judge may have a default for it."""

    name: str
    base_url: str
    model: str
    key_variable: str
    price: float
    """Dollars for a million input tokens."""
    output_price: float
    timeout: float
    """Seconds that a request may take even if the hook would give up sooner."""

    @property
    def identity(self) -> dict[str, str]:
        """The settings that make it another judge when they change, as `table.key`."""
        return {f"{self.name}.base_url": self.base_url, f"{self.name}.model": self.model}


def judge_spec(name: str, table: Mapping[str, Any]) -> JudgeSpec:
    values = dict(table)
    for key, variable in FALLBACK_VARIABLES.get(name, {}).items():
        values[key] = values[key] or os.environ.get(variable, "").strip()
    return JudgeSpec(
        name,
        values["base_url"],
        values["model"],
        values["key_variable"],
        values["price"],
        values.get("output_price", 0.0),
        values["timeout"],
    )
