"""Lecter inside an agent: its tool, its warm-up and what `doctor` says of it."""

from collections.abc import Iterator

from msgspec import structs

from agent_hooks import InputError
from agent_hooks.plugin import Runtime
from evidence._answer.text import as_text
from evidence._lecter import DAMAGED_MODEL, IN_AN_AGENT, NO_MODEL, NO_TIME_LIMITS, Lecter, ask_once
from evidence._search.model import is_intact, is_pulled, model_folder

_LEXICAL = "No embedding model is in use, so the search is lexical: use the words that the code would."


def lecter_tool(runtime: Runtime, /, question: str = "", **others: object) -> str:
    """Takes a new snapshot for each call, so it sees the agent's latest edits."""
    if others:
        raise InputError(f"lecter takes only `question`, and not {', '.join(others)}")
    packet = ask_once(runtime, question, IN_AN_AGENT).packet
    # A model that is told of a command will run it, and a download is for the user to choose.
    notes = tuple(_LEXICAL if note in (NO_MODEL, DAMAGED_MODEL) else note for note in packet.notes)
    return as_text(structs.replace(packet, notes=notes))


def warm(runtime: Runtime) -> None:
    # A server may be started in a home folder, which is no project to index unasked.
    if runtime.repo.git_dir:
        Lecter(runtime, NO_TIME_LIMITS).discovery.embed_all()


def diagnose(runtime: Runtime) -> Iterator[str]:
    folder = model_folder(runtime.cache_dir)
    if not is_intact(folder):
        yield DAMAGED_MODEL if is_pulled(folder) else NO_MODEL


def local_judge(runtime: Runtime) -> str:
    return "local (embeddings)" if is_intact(model_folder(runtime.cache_dir)) else "local (lexical)"
