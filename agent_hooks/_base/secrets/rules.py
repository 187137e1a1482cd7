"""The masking rules of `rules.toml`. They are read, and each is compiled, only when it is first needed."""

import os
import re
from functools import cache
from typing import Any

_PARTS = {
    "{value}": r"""(?P<quote>["'])?(?P<secret>(?![-$<{%\[\\])(?(quote)[^\n"']++|[^\s"'`]++))""",
    # A key may follow an escaped line break or a URL-encoded sign directly.
    "{start}": r"(?:(?<![A-Za-z0-9_-])|(?<=\\[nrt])|(?<=%3D)|(?<=%20))",
    "{not_words}": r"(?!(?:[a-z]{1,15}+[_.-]){1,12}+(?:[a-z]{1,15}+\.?)?(?![\w*.-]))",
    "{arguments}": r"(?: [^\s|;&]{1,100}+){0,8}?",
}


@cache
def load() -> dict[str, Any]:
    import tomllib

    with open(os.path.join(os.path.dirname(__file__), "rules.toml"), "rb") as file:
        return tomllib.load(file)


def names(*groups: str) -> str:
    """An expression for the names in these groups. `password` includes `password-in-other-languages`."""
    return "|".join(row["match"] for name, row in load()["names"].items() if name.startswith(groups))


@cache
def compiled(expression: str) -> re.Pattern[str]:
    for part, meaning in {**_PARTS, "{password}": names("password"), "{key}": names("key")}.items():
        expression = expression.replace(part, meaning)
    return re.compile(expression, re.IGNORECASE)
