"""Which files are mapped and searched, and the role of each. The map and Lecter share this. See docs/files.md."""

import hashlib
from collections.abc import Mapping
from typing import Any, NamedTuple

from agent_hooks.base.memory import Memo
from genome.files.extensions import is_media
from genome.files.patterns import MatchingBudget, Patterns
from genome.files.roles import Role, own_role, role, written_role
from genome.files.snapshot import Snapshot
from genome.index.attributes import Attributes, read_attributes
from genome.index.index import Index
from genome.index.words import Word, path_words
from replay_corpus.base.deadline import NEVER, Deadline

_DECLARED = ".gitattributes says so"
_COMPILED = (".js.map", ".mjs.map", ".cjs.map", ".css.map")

_PathFacts = tuple[dict[str, Role | None], dict[str, tuple[Word, ...]]]
_NO_PATHS: _PathFacts = ({}, {})


class FilePolicy(NamedTuple):
    roles: dict[str, Role]
    """Of every file but media and those in `genome.ignore`."""
    words: dict[str, tuple[Word, ...]]
    """The words in each of those paths."""
    ignored: set[str]
    included: set[str]
    """The files that are declared to be written by hand, whatever their content looks like."""
    evidence: dict[str, str]
    """Why a file is vendored or generated, unless its path alone shows it."""
    complete: bool
    """False if time ran out, so that some files have the role that their path suggests."""
    digest: bytes
    """For one snapshot, equal digests mean equal roles."""


_POLICY = Memo[FilePolicy]()


def load_policy(
    index: Index, snapshot: Snapshot, settings: Mapping[str, Any], deadline: Deadline = NEVER
) -> FilePolicy:
    """`settings` are those of `[genome]`. The result is kept in memory."""
    ignore, include = ([str(line) for line in settings[name]] for name in ("ignore", "include"))
    attributes = read_attributes(index, snapshot, deadline)
    key = (snapshot.digest, snapshot.commit, ignore, include, attributes)
    if (policy := _POLICY.get(index.memory, key)) is None:
        policy = _make_policy(index, snapshot, ignore, include, attributes, deadline)
        if not deadline.passed():
            _POLICY.put(index.memory, key, policy)
    return policy


def _make_policy(
    index: Index,
    snapshot: Snapshot,
    ignore: list[str],
    include: list[str],
    attributes: Attributes,
    deadline: Deadline,
) -> FilePolicy:
    """Later rules override earlier ones: the path, evidence of copying, `.gitattributes`, and the settings."""
    by_path, words = _path_facts(index, snapshot, deadline)
    roles = {path: kind for path in snapshot.files if (kind := by_path[path])}
    policy = FilePolicy(roles, words, set(), set(), {}, True, b"")
    _apply_evidence(index, snapshot, policy, deadline)
    complete = _apply_patterns(snapshot, policy, ignore, include, attributes) and not deadline.passed()
    changed = [(path, kind) for path, kind in roles.items() if kind != by_path[path]]
    digest = hashlib.sha256(
        ascii((changed, sorted(policy.ignored), sorted(policy.included))).encode()
    ).digest()
    return policy._replace(complete=complete, digest=digest)


def _path_facts(index: Index, snapshot: Snapshot, deadline: Deadline) -> _PathFacts:
    """The role and words of each path. Working them out is a fifth of a warm map, so they are stored."""
    key = f"paths:{snapshot.repo.folder}"
    # A shortlist is quicker to do afresh.
    saved = index.store.load(key, deadline) if snapshot.complete else None
    roles, words = saved or _NO_PATHS
    if new := [path for path in snapshot.files if path not in roles]:
        roles = {path: roles.get(path) for path in snapshot.files}
        roles |= {path: role(snapshot.inner(path)) for path in new if not is_media(path)}
        words = {path: words.get(path) or path_words(path) for path, kind in roles.items() if kind}
        if snapshot.complete:
            index.store.save(key, (roles, words), deadline)
    return roles, words


def _apply_evidence(index: Index, snapshot: Snapshot, policy: FilePolicy, deadline: Deadline) -> None:
    roles = policy.roles
    if doubtful := [path for path, kind in roles.items() if kind == "maybe-vendored"]:
        found = _vendored(index, snapshot, roles, deadline)
        for path in doubtful:
            own = own_role(snapshot.inner(path))
            if found.get(path):
                roles[path], policy.evidence[path] = "vendored", found[path]
            elif path not in found or own != "source":
                roles[path] = own
    for source_map in [path for path in roles if path.endswith(_COMPILED)]:
        if roles.get(path := source_map.removesuffix(".map"), "vendored") != "vendored":
            roles[path], policy.evidence[path] = "generated", "it has a source map"


def _vendored(
    index: Index, snapshot: Snapshot, roles: Mapping[str, Role], deadline: Deadline
) -> dict[str, str]:
    """The verdicts are stored, and hold until the files change."""
    stamp = (snapshot.commit, snapshot.digest)
    key = f"vendored:{snapshot.repo.root if snapshot.live else ''}:{snapshot.repo.folder}"
    found: dict[str, str]
    saved_stamp, found = index.store.load(key, deadline) or (None, {})
    if saved_stamp == stamp:
        return found
    from genome.index.vendored import find_vendored

    share = deadline.share(0.3)
    found = find_vendored(index, snapshot, roles, share)
    if not share.passed():
        index.store.save(key, (stamp, found), deadline)
    return found


def _apply_patterns(
    snapshot: Snapshot, policy: FilePolicy, ignore: list[str], include: list[str], attributes: Attributes
) -> bool:
    """False if the patterns took too long. No deadline cuts this short, or an ignored file could be shown."""
    budget = MatchingBudget(len(snapshot.files))
    ignored, included = Patterns(ignore, budget), Patterns(include, budget)
    vendored, generated = attributes.vendored, attributes.generated
    for path in snapshot.files if ignore or include or vendored or generated else ():
        if ignore and ignored.covers(path):
            policy.ignored.add(path)
            policy.roles.pop(path, None)
        elif path not in policy.roles:
            continue
        elif include and included.covers(path):
            _declare(policy, path, snapshot.inner(path), False, False)
        elif path in vendored or path in generated:
            _declare(policy, path, snapshot.inner(path), vendored.get(path), generated.get(path))
    return attributes.complete and not budget.is_spent()


def _declare(
    policy: FilePolicy, path: str, inner: str, vendored: bool | None, generated: bool | None
) -> None:
    if vendored or generated:
        policy.roles[path], policy.evidence[path] = "vendored" if vendored else "generated", _DECLARED
        return
    if vendored is False and policy.roles[path] in ("vendored", "maybe-vendored"):
        policy.roles[path] = own_role(inner)
        policy.evidence.pop(path, None)
    if generated is False:
        policy.included.add(path)
        if policy.roles[path] == "generated":
            policy.roles[path] = written_role(inner)
            policy.evidence.pop(path, None)
