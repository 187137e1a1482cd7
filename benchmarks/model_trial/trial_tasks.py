"""Choosing tasks from sessions by a fixed rule, and checking each one out as it was before the work."""

import hashlib
import re
from collections.abc import Iterator
from itertools import chain, islice, zip_longest
from pathlib import Path

from trial_records import Task

from genome.files.extensions import is_program
from replay_corpus import Session, read_corpus
from replay_corpus.base import git

PROMPT_CHARS = range(60, 2001)
MAX_EDITED_FILES = 10
# A prompt does not make sense alone if it points at a link, a ticket, an image, earlier talk or uncommitted work.
_POINTS_ELSEWHERE = re.compile(
    r"https?://|#\d|\b(?:issue|pr|ticket|story|phase|task|step)s?[ -]?\d|\[(?:image|pasted)"
    r"|^\s*(?:[<#$/]|(?:it|that|they|also|and|now|ok|okay|yes|no|still)\b)"
    r"|\b(?:screenshots?|attached|continue|resume|above|earlier|one more|(?:previous|last) (?:session|conversation)"
    r"|uncommitted|unstaged|staged|stash|rebase|merge conflicts?|(?:this|current|my) (?:branch|changes)"
    r"|pr|pull request|the plan|review(?:er)?s?)\b",
    re.IGNORECASE,
)
_DOCUMENT = re.compile(r"[\w.-]+\.(?:md|txt|log|pdf|png|jpe?g)\b")


def choose_tasks(clones: list[Path], count: int, cache: Path) -> list[Task]:
    """The repositories take turns, and each gives its tasks in the order of their session ids' hashes."""
    by_repository = [_tasks_of(clone, cache) for clone in clones]
    return list(islice(filter(None, chain.from_iterable(zip_longest(*by_repository))), count))


def _tasks_of(clone: Path, cache: Path) -> Iterator[Task]:
    corpus = read_corpus(clone, cache=cache)
    seen = set()
    for summary in sorted(corpus.summaries, key=lambda each: _digest(each.id)):
        task = as_task(corpus.load(summary), clone)
        if task and task.prompt not in seen:
            seen.add(task.prompt)
            yield task


def as_task(session: Session, clone: Path) -> Task | None:
    """The first prompt, if a person typed it, it makes sense alone, and the agent then edited existing code."""
    prompt, commit = session.prompt, session.base_commit
    if session.prompt_kind != "typed" or len(prompt) not in PROMPT_CHARS or _POINTS_ELSEWHERE.search(prompt):
        return None
    if not commit or not git.find_commit(clone, commit):
        return None
    files = set(_paths(git.run(clone, "ls-tree", "-rz", "--name-only", commit)))
    if not {path.rpartition("/")[2] for path in files}.issuperset(_DOCUMENT.findall(prompt)):
        return None
    turn = next(turn for turn in session.turns if turn.prompt_kind != "none")
    edited = [path for path in turn.edited if path in files]
    if len(edited) > MAX_EDITED_FILES or not any(map(is_program, edited)):
        return None
    return Task(_digest(session.id)[:8], str(clone), session.id, commit, prompt, edited)


def check_out(task: Task, folder: Path) -> None:
    """Make a repository that has its own copy of the task's commit and of its ancestors, and no other object."""
    source = Path(task.clone)
    folder.mkdir(parents=True)
    git.run(folder, "init", "--quiet", "--template=", "--initial-branch=main")
    copy = ("pack-objects", "--quiet", "--revs", "--window=0", "--missing=allow-any")
    git.run(source, *copy, str(folder / ".git/objects/pack/pack"), stdin=f"{task.commit}\n".encode())
    git.run(folder, "update-ref", "refs/heads/main", task.commit)
    git.run(folder, "read-tree", task.commit)
    # A partial clone lacks some large files. They are left out, as in a sparse checkout.
    objects = git.run(folder, "rev-list", "--objects", "--missing=print", f"{task.commit}^{{tree}}")
    missing = set(re.findall(r"^\?(\w+)", objects.decode(errors="replace"), re.MULTILINE))
    entries = [entry.split("\t", 1) for entry in _paths(git.run(folder, "ls-files", "-z", "--stage"))]
    for command, is_missing in (
        (("update-index", "--skip-worktree"), True),
        (("checkout-index", "-u"), False),
    ):
        paths = "".join(f"{path}\0" for entry, path in entries if (entry.split()[1] in missing) == is_missing)
        git.run(folder, *command, "-z", "--stdin", stdin=paths.encode(errors="surrogateescape"))


def _paths(printed: bytes) -> list[str]:
    return printed.decode(errors="surrogateescape").split("\0")[:-1]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
