"""A Codex profile that lasts for one run, and points it at the gateway.

Codex saves the user's choices, such as a model or a trusted project, in the active profile. When the run ends they
are moved to `config.toml`, where Codex would have put them.
"""

import os
from collections.abc import Mapping, MutableMapping, Sequence
from pathlib import Path
from typing import Any

from agent_hooks.base.errors import InputError
from agent_hooks.base.files import write_atomic
from agent_hooks.install.agent_files import BOM, parse_toml, read_file
from agent_hooks.install.program import NAME
from replay_corpus.base.folders import private_dir

_POINTER = "profile"
"""A file in the run's folder that holds the profile's path, since the next run may have another CODEX_HOME."""


def write_profile(codex_home: Path, run_folder: Path, keys: Sequence[str], url: str) -> str:
    """Write a profile that sets the nested `keys` to `url`, and return its name."""
    import tomlkit

    name = f"{NAME}-{run_folder.name}"
    profile = private_dir(codex_home) / f"{name}.config.toml"
    write_atomic(private_dir(run_folder) / _POINTER, os.fsencode(profile))
    settings: Any = url
    for key in reversed(keys):
        settings = {key: settings}
    write_atomic(profile, tomlkit.dumps(settings).encode())
    return name


def remove_profile(run_folder: Path) -> None:
    if not (run_folder / _POINTER).exists():
        return
    profile = Path(os.fsdecode((run_folder / _POINTER).read_bytes()))
    config = profile.with_name("config.toml")
    try:
        if choices := _without_gateway(parse_toml(read_file(profile))):
            _save(choices, config)
    except ValueError as error:
        raise InputError(f"cannot move what Codex saved in {profile} to {config}: {error}") from None
    profile.unlink(missing_ok=True)


def _without_gateway(settings: dict[str, Any]) -> dict[str, Any]:
    settings.pop("openai_base_url", None)
    providers = settings.pop("model_providers", {})
    for provider in providers.values():
        provider.pop("base_url", None)
    changed = {name: provider for name, provider in providers.items() if provider}
    return settings | ({"model_providers": changed} if changed else {})


def _save(choices: Mapping[str, Any], config: Path) -> None:
    import tomlkit

    text = read_file(config)
    document = tomlkit.parse(text.removeprefix(BOM))
    _merge(choices, document)
    write_atomic(config, (BOM * text.startswith(BOM) + tomlkit.dumps(document)).encode())


def _merge(changes: Mapping[str, Any], table: MutableMapping[str, Any]) -> None:
    for key, value in changes.items():
        if isinstance(value, Mapping) and isinstance(table.get(key), MutableMapping):
            _merge(value, table[key])
        else:
            table[key] = value
