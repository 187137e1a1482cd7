"""`agent-hooks files`: which files are not searched, and why."""

import json
import os
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agent_hooks.base.options import JsonOption, RepoOption
from agent_hooks.base.terminal import one_line
from agent_hooks.plugin import Runtime

if TYPE_CHECKING:
    from evidence.index.scope import Scope

_PATHS_PER_REASON = 5


def show_files(
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="[PATH]...", help="Files or folders. By default, all.")
    ] = None,
    repo: RepoOption = None,
    at: Annotated[
        str | None, typer.Option(metavar="REV", help="Look at this commit, and not the files on disk.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Say which files are not searched, why, and how to change that.

    \b
    Example:
      agent-hooks files shop/vendor/payouts.py
    """
    from evidence.index.scope import load_scope
    from evidence.lookup.not_searched import why_not_searched
    from genome.index.index import open_index
    from genome.index.snapshots import load_snapshot

    runtime = Runtime.open(repo)
    index, settings = open_index(runtime.repo, runtime.cache_dir), runtime.settings("genome")
    scope = load_scope(index, load_snapshot(index, settings, at), settings)
    meant = (
        [path for typed in paths for path in _files_meant(scope, typed)] if paths else scope.snapshot.files
    )
    reasons = {path: None if path in scope.keys else why_not_searched(scope, path) for path in meant}
    invalid = []
    for file in scope.snapshot.texts([path for path in reasons if path in scope.keys]):
        reasons[file.path] = scope.content_reason(file)
        if not reasons[file.path] and file.has_invalid_bytes:
            invalid.append(file.path)
    if invalid:
        others = f" and {len(invalid) - 1:,} more" if len(invalid) > 1 else ""
        runtime.warn(
            f"invalid bytes are replaced in {one_line(invalid[0])}{others}:"
            " set genome.encoding, or `encoding` in .gitattributes"
        )
    if not (scope.snapshot.complete and scope.policy.complete):
        runtime.warn("not every file was looked at: there are too many, or a pattern takes too long to match")
    if as_json:
        files = [
            {"path": path, "searched": not reason, "role": scope.roles.get(path), "reason": reason}
            for path, reason in reasons.items()
        ]
        print(json.dumps({"format": 1, "files": files}))
    elif paths and len(reasons) <= len(paths):
        _print_each(scope, reasons)
    else:
        _print_summary(scope, reasons)


def _files_meant(scope: "Scope", typed: str) -> list[str]:
    """A path starts from the working directory, or else from the folder that is searched or the repository's root."""
    root, files = scope.snapshot.repo.root, scope.snapshot.files
    starts = (Path.cwd(), root / scope.snapshot.repo.folder, root)
    places = [Path(os.path.normpath(start / typed)) for start in starts]
    inside = [place.relative_to(root).as_posix() for place in places if place.is_relative_to(root)]
    for path in inside:
        if found := [each for each in files if path in (".", each) or each.startswith(f"{path}/")]:
            return found
    return [next((path for path in inside if os.path.lexists(root / path)), typed)]


def _print_each(scope: "Scope", reasons: Mapping[str, str | None]) -> None:
    for path, reason in reasons.items():
        verdict = f"not searched ({reason})" if reason else f"searched, as {scope.roles[path]}"
        print(one_line(f"{path}: {verdict}"))
        if reason and (advice := _advice(scope, path, reason)):
            print(f"  {advice}")


def _print_summary(scope: "Scope", reasons: Mapping[str, str | None]) -> None:
    groups = defaultdict(list)
    for path, reason in reasons.items():
        if reason:
            groups[reason].append(path)
    print(f"{len(reasons) - sum(map(len, groups.values())):,} of {len(reasons):,} files are searched.")
    for reason, paths in sorted(groups.items(), key=lambda group: -len(group[1])):
        print(
            f"\n{len(paths):,} not searched ({one_line(reason)}). {_advice(scope, paths[0], reason)}".rstrip()
        )
        for path in paths[:_PATHS_PER_REASON]:
            print(f"  {one_line(path)}")
        if len(paths) > _PATHS_PER_REASON:
            print(f"  and {len(paths) - _PATHS_PER_REASON:,} more, which --json lists")


def _advice(scope: "Scope", path: str, reason: str) -> str:
    from evidence.index.scope import BINARY, SECRET

    if reason == SECRET:
        return "To override this, add a pattern to genome.include_secrets in your own config."
    if reason == BINARY:
        return "If it is text, give its `encoding` in .gitattributes."
    can_be_read = path in scope.roles and scope.snapshot.files[path].blob
    return "To override this, add a pattern to genome.include." if can_be_read else ""
