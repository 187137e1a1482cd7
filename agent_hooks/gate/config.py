"""Config: the user's file, the repository's, the user's section for it, variables and flags, in that order."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from agent_hooks.base.dirs import config_file
from agent_hooks.base.errors import InputError, nearest
from agent_hooks.base.files import read_text
from agent_hooks.base.formats import check_format
from agent_hooks.base.judge_spec import HTTP_JUDGES
from agent_hooks.base.repo import Repo
from agent_hooks.gate.catalog import Catalog
from agent_hooks.gate.settings import ENABLED, FRAME_TABLES, HOLDOUT_TABLE, Setting, checked, parsed
from agent_hooks.gate.team import read_team_file, team_file

FORMAT = 1
SHARED_FILE = "agent-hooks.toml"
MAX_BYTES = 1_000_000
_PREFIX = "AGENT_HOOKS_"

Tables = Mapping[str, Mapping[str, Any]]


class Config:
    """The settings in force for one repository."""

    def __init__(self, repo: Repo, catalog: Catalog, flags: Tables) -> None:
        hooks = [name for name, entry in catalog.items() if not entry.experiment]
        declared = FRAME_TABLES | {HOLDOUT_TABLE: tuple(Setting(name, 0, "", 0, 100) for name in hooks)}
        declared |= {name: entry.settings for name, entry in catalog.items()}
        self._declared = {
            table: {each.name: each for each in settings} for table, settings in declared.items()
        }
        self.chosen: dict[str, dict[str, Any]] = {table: {} for table in declared}
        """The values that someone set. Defaults are not in it."""
        self.origins: dict[tuple[str, str], str] = {}
        self.warnings: list[str] = []

        user = read_document(config_file())
        sections = user.pop("repo", {})
        self._apply(user, str(config_file()))
        self._apply(_read_shared(repo), str(repo.root / SHARED_FILE), trusted=False)
        self._apply_team_holdouts(repo)
        for name in sections_for(repo, sections):
            self._apply(sections[name], f"{config_file()}, in this repository's section")
        for variable, table, key in self._variables(catalog):
            self._apply({table: {key: parsed(self._declared[table][key], os.environ[variable])}}, variable)
        switched_off = [
            entry.name
            for entry in catalog.values()
            if entry.switch
            and self.origins.get((entry.name, ENABLED.name), "").startswith(_PREFIX)
            and not self.chosen[entry.name][ENABLED.name]
        ]
        self._apply(flags, "flags")
        for name in switched_off:  # a switch's "off" always wins
            self.chosen[name][ENABLED.name] = False

    def table(self, name: str) -> dict[str, Any]:
        """Every setting of a table, defaults included."""
        return {key: setting.default for key, setting in self._declared[name].items()} | self.chosen[name]

    def _apply(self, tables: Any, origin: str, *, trusted: bool = True) -> None:
        if not isinstance(tables, Mapping):
            raise InputError(f"{origin}: expected a table")
        for table, values in tables.items():
            if table not in self._declared:
                unknown, hint = f"{origin}: unknown table {table!r:.80}", nearest(table, self._declared)
                rows = values if isinstance(values, list) and values else [values]  # `[[name]]` gives a list
                if not all(isinstance(row, Mapping) for row in rows):
                    raise InputError(unknown + hint)
                self.warnings.append(f"{unknown} is ignored, since no installed plugin has that name{hint}")
                continue
            if not isinstance(values, Mapping):
                raise InputError(f"{origin}: {table} must be a table, as in [{table}]")
            for key, value in values.items():
                self._set(table, key, value, origin, trusted=trusted)

    def _apply_team_holdouts(self, repo: Repo) -> None:
        try:
            self._apply({HOLDOUT_TABLE: read_team_file(repo)["holdout"]}, str(team_file(repo)), trusted=False)
        except InputError as error:  # hooks can run without this file
            self.warnings.append(str(error))

    def _set(self, table: str, key: str, value: Any, origin: str, *, trusted: bool) -> None:
        setting = self._declared[table].get(key)
        if setting is None and table == HOLDOUT_TABLE:
            self.warnings.append(
                f"{origin}: the holdout of {key!r:.80} is ignored, since there is no such hook"
            )
            return
        if setting is None:
            raise InputError(
                f"{origin}: unknown key {key!r} in [{table}]{nearest(key, self._declared[table])}"
            )
        if setting.user_only and not trusted:
            self.warnings.append(f"{origin}: {table}.{key} is ignored: only your own config may set it")
            return
        try:
            self.chosen[table][key] = checked(setting, value)
        except ValueError as error:
            raise InputError(f"{origin}: {table}.{key} {error}, not {value!r:.80}") from None
        self.origins[table, key] = origin

    def _variables(self, catalog: Catalog) -> Iterator[tuple[str, str, str]]:
        """Each `AGENT_HOOKS_TABLE_KEY` that is set, with its table and key. Switches come last."""
        known = {
            variable_name(table, key): (table, key) for table, keys in self._declared.items() for key in keys
        }
        known |= {
            variable_name(each.switch): (each.name, ENABLED.name) for each in catalog.values() if each.switch
        }
        for variable in sorted(name for name in os.environ if name.startswith(_PREFIX) and name not in known):
            self.warnings.append(f"unknown variable {variable} is ignored{nearest(variable, known)}")
        for variable, (table, key) in known.items():
            if os.environ.get(variable):
                yield variable, table, key


def read_document(path: Path) -> dict[str, Any]:
    """A config file's tables. A missing file has none."""
    if not os.path.isfile(path):
        return {}
    import tomllib

    try:
        document = tomllib.loads(read_text(path, limit=MAX_BYTES))
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply") from None
    version = document.pop("format", FORMAT)
    if type(version) is not int or version < 1:
        raise InputError(f"{path}: format must be a whole number such as {FORMAT}, not {version!r:.20}")
    check_format(path, version, FORMAT)
    return document


def named_key_variables() -> list[str]:
    """Each variable that the user has named for a judge's key, in any repository. A broken config names none."""
    names = [os.environ.get(variable_name(judge, "key_variable")) for judge in HTTP_JUDGES]
    with suppress(InputError, AttributeError):
        user = read_document(config_file())
        for tables in (user, *user.get("repo", {}).values()):
            names += [tables.get(judge, {}).get("key_variable") for judge in HTTP_JUDGES]
    # Text that is a secret is the key itself, written there by mistake, and must not be copied anywhere.
    return sorted({name for name in names if isinstance(name, str) and _is_variable_name(name)})


def _is_variable_name(text: str) -> bool:
    from replay_corpus.base.secrets import mask_secrets

    return text.isidentifier() and mask_secrets(text) == text


def sections_for(repo: Repo, sections: Any) -> list[str]:
    """The user's `[repo."PATH"]` sections whose path resolves to this repository."""
    if not isinstance(sections, Mapping):
        raise InputError(f'{config_file()}: repo must hold tables, as in [repo."/path/to/project".NAME]')
    paths = {name: os.path.expanduser(name) for name in sections if "\0" not in name}
    return [name for name, path in paths.items() if os.path.isabs(path) and Path(path).resolve() == repo.home]


def _read_shared(repo: Repo) -> dict[str, Any]:
    document = read_document(repo.root / SHARED_FILE)
    if "repo" in document:
        raise InputError(f"{repo.root / SHARED_FILE}: [repo] sections belong in your own {config_file()}")
    return document


def variable_name(*words: str) -> str:
    return _PREFIX + "_".join(words).upper().replace("-", "_")
