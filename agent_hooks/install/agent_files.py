"""Reading an agent's own files."""

import os
import tomllib
from pathlib import Path
from typing import Any

from agent_hooks.base.errors import InputError
from agent_hooks.install import jsonc

MAX_BYTES = 64_000_000
BOM = "\ufeff"


def read_file(path: Path) -> str:
    """The text exactly, with any BOM and CRLF, so that it can be written back. A missing file is ""."""
    if not path.exists():
        return ""
    if not os.path.isfile(path) or path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is not a file of at most {MAX_BYTES:,} bytes")
    try:
        return path.read_bytes().decode()
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text: save it as UTF-8") from None


def read_settings(path: Path) -> dict[str, Any]:
    """A JSON or TOML file's top table. It is empty for a broken file, which the agent itself reports."""
    try:
        document = (parse_toml if path.suffix == ".toml" else jsonc.parse)(read_file(path))
    except (InputError, OSError, ValueError, RecursionError):
        return {}
    return document if isinstance(document, dict) else {}


def parse_toml(text: str) -> dict[str, Any]:
    return tomllib.loads(text.removeprefix(BOM))


def dig(document: Any, *keys: str) -> Any:
    """The value under nested keys, or None."""
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document
