"""The size at which each agent compacts by default or by its user's settings, and the setting that changes it.

Claude Code, Codex and Gemini CLI read the size from a file in the project. In pi and opencode our plugin starts the
agent's own compaction. Copilot CLI and Cursor have no setting for it.
"""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from agent_hooks.base.repo import Repo
from agent_hooks.hosts import find_host
from agent_hooks.install.agent_files import dig, read_settings

_NEVER = float("inf")
Read = Callable[[Path], dict[str, Any]]
"""Gives a file's settings as they are without the suite's change."""


class UserSize(NamedTuple):
    """A size that the user's own settings choose."""

    tokens: float
    """Infinite if they turn compaction off."""
    source: str
    is_binding: bool = False
    """The agent prefers it to the setting that the suite writes."""


class SizeSetting(NamedTuple):
    file: Callable[[Repo], Path]
    keys: tuple[str, ...]
    value: Callable[[int], int | float]
    """The value that makes the agent compact at a size."""
    default: Callable[[str, int], int]
    """The agent's own size for a model, given the largest prompt that the model is known to take."""
    user_sizes: Callable[[Repo, Read], Iterable[UserSize]]
    least: int = 1
    is_personal: bool = False
    """The file is never meant to be committed."""
    needs_trust: bool = False
    """The agent reads the file only in a project that the user trusts."""

    def user_size(self, repo: Repo, read: Read = read_settings) -> UserSize | None:
        """Of several, the one that we must not override: compaction being off, a binding one, or else the lowest."""
        sizes = list(self.user_sizes(repo, read))
        return min(
            sizes, key=lambda size: (size.tokens != _NEVER, not size.is_binding, size.tokens), default=None
        )

    def objection(self, repo: Repo, tokens: int, read: Read) -> str:
        """Why this size must not be set, or ""."""
        chosen = self.user_size(repo, read)
        if chosen and chosen.tokens == _NEVER:
            return f"{chosen.source} turns compaction off"
        if chosen and (chosen.is_binding or chosen.tokens <= tokens):
            return f"{chosen.source} sets {chosen.tokens:,.0f}"
        return f"it takes no size under {self.least:,} tokens" if tokens < self.least else ""


# Claude Code compacts this many tokens before the end of its window.
_CLAUDE_MARGIN = 33_000
_CLAUDE_SMALL_WINDOW, _CLAUDE_LARGE_WINDOW, _CLAUDE_WHOLE_WINDOW = 200_000, 400_000, 1_000_000
_CLAUDE_LARGE_MODELS = re.compile(r"claude-(?!haiku)[a-z]+-(4-[7-9]|[5-9]|\d\d)(?!\d)")


def _claude_file(repo: Repo) -> Path:
    """Claude Code reads the main work tree's file in all of a repository's worktrees."""
    return (repo.home if repo.git_dir == repo.home / ".git" else repo.root) / ".claude/settings.local.json"


def _claude_default(model: str, largest_prompt: int) -> int:
    is_large = largest_prompt > _CLAUDE_SMALL_WINDOW or _CLAUDE_LARGE_MODELS.search(model)
    return (_CLAUDE_LARGE_WINDOW if is_large else _CLAUDE_SMALL_WINDOW) - _CLAUDE_MARGIN


def _claude_sizes(repo: Repo, read: Read) -> Iterable[UserSize]:
    files = (find_host("claude-code").folder() / "settings.json", repo.root / ".claude/settings.json")
    layers = {str(file): read(file) for file in (*files, _claude_file(repo))}
    for source, settings in (layers | {"your environment": {"env": dict(os.environ)}}).items():
        by_model = settings.get("modelSettings")
        tables = [settings, *(by_model.values() if isinstance(by_model, dict) else ())]
        windows = [_number(dig(table, "autoCompactWindow")) for table in tables]
        if (window := _number(dig(settings, "env", "CLAUDE_CODE_AUTO_COMPACT_WINDOW"))) > _CLAUDE_MARGIN:
            yield UserSize(window - _CLAUDE_MARGIN, source, is_binding=True)
        windows.append(_CLAUDE_SMALL_WINDOW * _is_on(settings, "CLAUDE_CODE_DISABLE_1M_CONTEXT"))
        yield from (
            UserSize(window - _CLAUDE_MARGIN, source) for window in windows if window > _CLAUDE_MARGIN
        )
        if percent := _number(dig(settings, "env", "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE")):
            yield UserSize(_CLAUDE_WHOLE_WINDOW * percent / 100, source)
        is_disabled = _is_on(settings, "DISABLE_AUTO_COMPACT") or _is_on(settings, "DISABLE_COMPACT")
        if is_disabled or settings.get("autoCompactEnabled") is False:
            yield UserSize(_NEVER, source)


# Codex compacts at this share of its window.
_CODEX_SHARE, _CODEX_WINDOW, _CODEX_LARGE_WINDOW = 0.9, 272_000, 500_000
_CODEX_LARGE_MODELS = ("gpt-6.1-sol", "gpt-6.1-terra", "gpt-6.2-sol")


def _codex_default(model: str, largest_prompt: int) -> int:
    is_large = largest_prompt > _CODEX_WINDOW or model in _CODEX_LARGE_MODELS
    return round(_CODEX_SHARE * (_CODEX_LARGE_WINDOW if is_large else _CODEX_WINDOW))


def _codex_sizes(repo: Repo, read: Read) -> Iterable[UserSize]:
    folder = find_host("codex").folder()
    profile = read(folder / "config.toml").get("profile")
    of_profile = [folder / f"{profile}.config.toml"] if profile else []
    for file in (folder / "config.toml", *of_profile, repo.root / ".codex/config.toml"):
        for table in (read(file), dig(read(file), "profiles", str(profile))):
            limit = _number(dig(table, "model_auto_compact_token_limit"))
            window = _CODEX_SHARE * _number(dig(table, "model_context_window"))
            yield from (UserSize(tokens, str(file)) for tokens in (limit, window) if tokens)


_GEMINI_WINDOW, _GEMINI_SHARE = 1_048_576, 0.5
_GEMINI_KEYS = ("model", "compressionThreshold")


def _gemini_sizes(repo: Repo, read: Read) -> Iterable[UserSize]:
    for file in (find_host("gemini-cli").folder() / "settings.json", repo.root / ".gemini/settings.json"):
        if share := _number(dig(read(file), *_GEMINI_KEYS)):
            yield UserSize(share * _GEMINI_WINDOW, str(file))


SIZE_SETTINGS = {
    "claude-code": SizeSetting(
        _claude_file,
        ("autoCompactWindow",),
        lambda tokens: tokens + _CLAUDE_MARGIN,
        _claude_default,
        _claude_sizes,
        least=100_000 - _CLAUDE_MARGIN,
        is_personal=True,
    ),
    "codex": SizeSetting(
        lambda repo: repo.root / ".codex/config.toml",
        ("model_auto_compact_token_limit",),
        lambda tokens: tokens,
        _codex_default,
        _codex_sizes,
        needs_trust=True,
    ),
    "gemini-cli": SizeSetting(
        lambda repo: repo.root / ".gemini/settings.json",
        _GEMINI_KEYS,
        lambda tokens: round(tokens / _GEMINI_WINDOW, 6),
        lambda model, largest_prompt: round(_GEMINI_SHARE * _GEMINI_WINDOW),
        _gemini_sizes,
        needs_trust=True,
    ),
}


def opencode_compacts(repo: Repo) -> bool:
    """False if the user turned opencode's automatic compaction off. Our plugin then starts none either."""
    folders = (find_host("opencode").folder(), repo.root, repo.root / ".opencode")
    files = (folder / name for folder in folders for name in ("opencode.json", "opencode.jsonc"))
    is_off = any(dig(read_settings(file), "compaction", "auto") is False for file in files)
    return not (is_off or _is_on({"env": dict(os.environ)}, "OPENCODE_DISABLE_AUTOCOMPACT"))


def _number(value: object) -> float:
    """A setting or a variable as a positive number, or else 0."""
    try:
        number = float(str(value))
    except ValueError:
        return 0
    return number if 0 < number < _NEVER else 0


def _is_on(settings: dict[str, Any], variable: str) -> bool:
    return str(dig(settings, "env", variable)).lower() in ("1", "true", "yes", "on")
