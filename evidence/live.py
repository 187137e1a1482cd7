"""Lecter inside an agent: its tool, and what `doctor` and the report say of it."""

from collections.abc import Iterator

from agent_hooks import InputError
from agent_hooks.plugin import Runtime
from evidence.index.embedding_model import DAMAGED_MODEL, NO_MODEL, model_folder, why_lexical
from evidence.judges.choosing import chosen_judge
from evidence.lecter import ask_once, text_for_model
from evidence.loading import IN_AN_AGENT
from evidence.request import make_request

_ARGUMENTS = ("question", "path", "grep", "context", "count", "open", "max_bytes")


def lecter_tool(runtime: Runtime, /, **arguments: object) -> str:
    """Looks at the files again for each call, so it sees the agent's latest edits.

    A call that both searches and opens gets both answers, and a fault in one does not lose the other.
    """
    if unknown := [name for name in arguments if name not in _ARGUMENTS]:
        raise InputError(f"lecter takes {', '.join(_ARGUMENTS)}, and not {', '.join(unknown)}")
    if not (arguments.get("open") and (arguments.get("grep") or arguments.get("question"))):
        return _answer(runtime, arguments)
    answers = []
    for part in ({**arguments, "open": None}, {name: arguments.get(name) for name in ("open", "max_bytes")}):
        try:
            answers.append(_answer(runtime, part))
        except InputError as error:
            answers.append(f"Error: {error}")
    return "\n\nFor `open`:\n".join(answers)


def _answer(runtime: Runtime, arguments: dict[str, object]) -> str:
    return text_for_model(ask_once(runtime, make_request(**arguments), IN_AN_AGENT, for_model=True).packet)


def diagnose(runtime: Runtime) -> Iterator[str]:
    if reason := _why_lexical(runtime):
        yield reason
    try:
        chosen_judge(runtime)
    except InputError as error:
        yield str(error)


def local_judge(runtime: Runtime) -> str:
    return "local (lexical)" if _why_lexical(runtime) else "local (embeddings)"


def advice(runtime: Runtime) -> str:
    return (
        "`agent-hooks models pull` might change this."
        if _why_lexical(runtime) in (NO_MODEL, DAMAGED_MODEL)
        else ""
    )


def _why_lexical(runtime: Runtime) -> str | None:
    return why_lexical(model_folder(runtime.cache_dir))
