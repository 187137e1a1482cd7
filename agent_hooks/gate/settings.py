"""What a hook declares, its settings included, and checking a value against a setting."""

import json
from typing import Any, NamedTuple

from agent_hooks.base.judge_spec import HTTP_JUDGES

_TRUTH = {
    "1": True,
    "true": True,
    "yes": True,
    "on": True,
    "0": False,
    "false": False,
    "no": False,
    "off": False,
}
_TYPE_NAMES = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    list: "a list",
    dict: "a table",
}


class Setting(NamedTuple):
    """One key in a hook's table. Its type is its default's: bool, int, float, str or list."""

    name: str
    default: Any
    help: str
    minimum: float | None = None
    maximum: float | None = None
    choices: tuple[str, ...] = ()
    user_only: bool = False
    """A repository's file cannot set it. Use this for anything that names an endpoint, a key or a program."""


ENABLED = Setting("enabled", False, "Run inside agents, if there is a passing receipt.")
FORCE = Setting("force", False, "Run without a passing receipt.", user_only=True)
JUDGE = Setting("judge", "local", "local, chat, jev or recorded:FILE.", user_only=True)
MODEL_PRICES = Setting(
    "per_million", {}, "For a model's name, dollars for a million tokens of each kind.", user_only=True
)
_JUDGE_TIMEOUT = Setting(
    "timeout",
    0.0,
    "Seconds that a request may take, even if the hook would give up sooner.",
    0,
    3600,
    user_only=True,
)
_TOKEN_KINDS = ("input", "output", "cache_read", "cache_write", "cache_write_1h")

HOLDOUT_TABLE = "holdout"
"""Has a key for each hook: the percentage of sessions in which it stays off."""

FRAME_TABLES = {
    "limits": (
        Setting("deadline", 2.0, "Seconds that a hook may keep an agent waiting.", 0.1, 25, user_only=True),
        Setting("cache_mb", 2000, "Size of all caches together, models aside.", 1, user_only=True),
    ),
    "prices": (
        Setting(
            "input",
            0.0,
            "Dollars for a million input tokens. 0 is each model's list price.",
            0,
            user_only=True,
        ),
        Setting(
            "cache_write", 1.25, "Price of a five-minute cache write, over that of input.", 0, user_only=True
        ),
        Setting(
            "cache_write_1h", 2.0, "Price of a one-hour cache write, over that of input.", 0, user_only=True
        ),
        Setting("cache_read", 0.1, "Price of a cache read, over that of input.", 0, user_only=True),
        Setting("output", 5.0, "Price of output, over that of input.", 0, user_only=True),
        MODEL_PRICES,
    ),
    "chat": (
        Setting(
            "base_url", "", "An OpenAI-compatible endpoint, up to and including its /v1.", user_only=True
        ),
        Setting("model", "", "The model's name at that endpoint.", user_only=True),
        Setting("key_variable", "", "The variable that holds the key. Else no key is sent.", user_only=True),
        # Ollama's smallest default. It cuts a longer prompt without saying so.
        Setting("context_tokens", 4096, "The model's window, as the server runs it.", 1024, user_only=True),
        Setting("price", 0.0, "Dollars for a million input tokens.", 0, user_only=True),
        Setting(
            "output_price", 0.0, "The same for output. If both are 0, the list prices.", 0, user_only=True
        ),
        _JUDGE_TIMEOUT,
    ),
    "jev": (
        Setting("base_url", "", "Else TYPESAFE_BASE_URL, else the vendor's endpoint.", user_only=True),
        Setting("model", "", "Else TYPESAFE_DEFAULT_MODEL, else jev-latest.", user_only=True),
        Setting("key_variable", "TYPESAFE_API_KEY", "The variable that holds the key.", user_only=True),
        Setting("question_tokens", 32_000, "Limit on the state plus one question.", 256, user_only=True),
        Setting("request_tokens", 64_000, "Limit on the state plus all questions.", 256, user_only=True),
        Setting("price", 0.042, "Dollars for a million input tokens.", 0, user_only=True),
        _JUDGE_TIMEOUT,
    ),
}


def checked(setting: Setting, value: Any) -> Any:
    """The value as the setting's type. Raises `ValueError`, saying what the value must be."""
    kind = type(setting.default)
    if kind is float and type(value) is int:
        value = float(value)
    if type(value) is not kind:
        raise ValueError(f"must be {_TYPE_NAMES[kind]}")
    if setting.minimum is not None and not value >= setting.minimum:
        raise ValueError(f"must be at least {setting.minimum:g}")
    if setting.maximum is not None and not value <= setting.maximum:
        raise ValueError(f"must be at most {setting.maximum:g}")
    if setting.choices and value not in setting.choices:
        raise ValueError(f"must be one of {', '.join(setting.choices)}")
    if setting.name == JUDGE.name and value not in ("local", *HTTP_JUDGES) and not _names_recording(value):
        raise ValueError("must be local, chat, jev or recorded:FILE")
    if setting is MODEL_PRICES and not all(map(_is_price_table, value.values())):
        raise ValueError(
            "must have a table for each model, with dollars for input and output, "
            f"and optionally for {', '.join(_TOKEN_KINDS[2:])}"
        )
    return value


def _is_price_table(table: Any) -> bool:
    if not isinstance(table, dict) or not {"input", "output"} <= table.keys() <= set(_TOKEN_KINDS):
        return False
    return all(type(dollars) in (int, float) and 0 <= dollars < float("inf") for dollars in table.values())


def parsed(setting: Setting, text: str) -> Any:
    """Parse an environment variable as the setting's type. Text that does not parse is left for `checked`."""
    if isinstance(setting.default, str):
        return text
    if isinstance(setting.default, bool):
        return _TRUTH.get(text.strip().lower(), text)
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _names_recording(judge: str) -> bool:
    kind, _, file = judge.partition(":")
    return kind == "recorded" and bool(file)


class HookInfo(NamedTuple):
    """What config and the gate need to know of a hook or an experiment."""

    name: str
    plugin: str
    """The entry point's value, `module` or `module:attribute`."""
    version: str
    settings: tuple[Setting, ...]
    offers: tuple[str, ...] = ()
    """Which of `context`, `decide` and `tools` it has."""
    user_wide: bool = False
    uses: tuple[str, ...] = ()
    switch: str = ""
    experiment: bool = False
    needs_tools: bool = False
    """It has tools, and no `context` that would be of use without them."""
    revision: int = 1
    """Its `Trial.revision`."""

    @property
    def has_judge(self) -> bool:
        return any(setting.name == JUDGE.name for setting in self.settings)
