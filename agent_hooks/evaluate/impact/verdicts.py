"""The measures on which `impact` last found a hook worse, kept so that `status` and `doctor` need read no logs."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from agent_hooks.base.files import write_atomic
from agent_hooks.base.repo import Repo
from agent_hooks.live.usage import usage_dir
from replay_corpus.base.folders import private_dir

FORMAT = 1
MEASURE_NAMES = {
    "exploring_steps": "exploring steps before the first edit",
    "steps": "steps",
    "tokens": "tokens",
}


def save_worse(repo: Repo, worse: Mapping[str, list[str]]) -> None:
    """Replace the measures of these hooks, and keep those of others."""
    with suppress(OSError):
        private_dir(_file(repo).parent)
        write_atomic(
            _file(repo), json.dumps({"format": FORMAT, "worse": {**read_worse(repo), **worse}}).encode()
        )


def read_worse(repo: Repo) -> dict[str, list[str]]:
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        saved = json.loads(_file(repo).read_bytes())["worse"]
        return {hook: [key for key in keys if key in MEASURE_NAMES] for hook, keys in saved.items()}
    return {}


def _file(repo: Repo) -> Path:
    return usage_dir(repo).with_suffix(".worse.json")
