"""Reading a prompt: whether it is a task, and which of its words may rank files."""

import re
from collections.abc import Iterable

MAX_PROMPT_CHARS = 100_000
"""The rest of a longer prompt is not matched."""

# A prompt made of these words alone greets, agrees or asks for work on git, and needs no file found.
_CHORE_WORDS = """a again ahead all amend an and are branch can changes clear commit commits compact could create
    current diff do draft everything exit for git go good great hello hey hi i is it its just let log main make master
    me message morning my new nice no now of ok okay on open origin please pls pr pull push quit rebase remote request
    s stage staged stash status sure thank thanks that the them then there these this those to up with yep yes you
    your"""
_CHORES = frozenset(_CHORE_WORDS.split())
# These ask for work on the code, and say nothing of where.
_VAGUE_WORDS = """address at bug check comment comments continue feedback fix help implement into investigate issue
    issues look read resolve review see take task work"""
_VAGUE = _CHORES.union(_VAGUE_WORDS.split())
_LINK = re.compile(r"(?:https?://|\bwww\.)[!#-&(-;=?-\[\]-_a-z|~]+", re.ASCII | re.IGNORECASE)
# A link to a file on a forge, or to one that a development server gives out.
_LINKED_FILE = re.compile(r"(?:/(?:blob|blame)/[^/]+|//(?:localhost|127\.0\.0\.1)(?::\d+)?)(/[^?#:]+\.\w+)")
# Thai, Chinese, Japanese and Korean, in which a name needs no space around it.
_UNSPACED = "[\u0e00-\u0e7f\u1100-\u11ff\u2e80-\ud7af\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff]"


def is_task(prompt: str) -> bool:
    """False only for a prompt that surely needs no map, such as "commit this". An unknown prompt is a task."""
    found = _plain_words(prompt)
    return not found or not _CHORES.issuperset(found)


def ranking_text(prompt: str) -> str:
    """The part of a prompt whose words rank files. It is "" if they say nothing of where the work is."""
    text = _LINK.sub(" ", prompt[:MAX_PROMPT_CHARS])
    return "" if _VAGUE.issuperset(_plain_words(text)) else text


def naming_text(prompt: str, paths: Iterable[str] = ()) -> str:
    """The prompt with a space around each name. Of a link, only the path of a file that it shows is left.

    `paths` tell which Chinese, Japanese or Korean letters are part of a file's or a folder's name.
    """
    text = _LINK.sub(lambda link: f" {' '.join(_LINKED_FILE.findall(link[0]))} ", prompt[:MAX_PROMPT_CHARS])
    if text.isascii():
        return text
    names = {name for path in paths if not path.isascii() for name in re.findall(r"[^/]+/?", path)}
    kept = sorted((name for name in names if not name.isascii() and name in text), key=len, reverse=True)
    pattern = f"({'|'.join(map(re.escape, kept)) or '(?!)'})|{_UNSPACED}"
    return re.sub(pattern, lambda found: found[1] or " ", text)


def _plain_words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text[:MAX_PROMPT_CHARS].lower())
