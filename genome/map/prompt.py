"""Reading a prompt: whether it is a task, and which of its words may rank files."""

import re
from collections.abc import Iterable

MAX_PROMPT_CHARS = 100_000
"""The rest of a longer prompt is not matched."""

# A prompt made of these words alone greets or agrees.
_SMALL_TALK = """a again ahead all an and are can changes clear compact could current do everything exit for go good
    great hello hey hi i is it its just let lgtm me morning my nice no now of ok okay on please pls quit s sure thank
    thanks that the them then there these this those to up with yep yes you your"""
# With one of these it asks for work on git, which needs no file found.
_GIT_COMMANDS = "amend branch commit commits git merge pr pull push rebase ship squash stage staged stash"
# Beside a git command these are about git too. With none they may be about the code, as in "make a status message".
_GIT_TERMS = "create diff draft log main make master message new open origin remote request status"
# These ask for work on the code, and say nothing of where.
_VAGUE_WORDS = """address at branch bug check comment comments continue diff feedback fix help implement into
    investigate issue issues look make new open pr read resolve review see take task work"""
_PLEASANTRIES, _GIT = frozenset(_SMALL_TALK.split()), frozenset(_GIT_COMMANDS.split())
_CHORES = _PLEASANTRIES.union(_GIT, _GIT_TERMS.split())
_VAGUE = _PLEASANTRIES.union(_VAGUE_WORDS.split())
_LINK = re.compile(r"(?:https?://|\bwww\.)[!#-&(-;=?-\[\]-_a-z|~]+", re.ASCII | re.IGNORECASE)
# A link to a file on a forge, or to one that a development server gives out.
_LINKED_FILE = re.compile(r"(?:/(?:blob|blame)/[^/]+|//(?:localhost|127\.0\.0\.1)(?::\d+)?)(/[^?#:]+\.\w+)")
# In "apply this" or "try the following patch", the verb says what to do with the rest, and not what the task is about.
_INSTRUCTION = re.compile(
    r"(?:^|(?<=[.!?] )|(?<=\n)|\b(?:please|can you|could you) )\w{1,20} (?:this|these|the following)"
    r"(?: (?:patch|diff|change|fix|suggestion|feedback|plan)e?s?\b"
    r"|(?= ?(?:[:.,!\r\n]|$)| (?:to|in|on|for|please)\b))",
    re.IGNORECASE,
)
# Thai, Chinese, Japanese and Korean, in which a name needs no space around it.
_UNSPACED = "[\u0e00-\u0e7f\u1100-\u11ff\u2e80-\ud7af\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff]"


def is_task(prompt: str) -> bool:
    """False only for a prompt that surely needs no map, such as "commit this". An unknown prompt is a task."""
    found = set(_plain_words(prompt))
    return not found or not found <= (_CHORES if found & _GIT else _PLEASANTRIES)


def ranking_text(prompt: str) -> str:
    """The part of a prompt whose words rank files. It is "" if they say nothing of where the work is."""
    text = _INSTRUCTION.sub(" ", _LINK.sub(" ", prompt[:MAX_PROMPT_CHARS]))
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
    return re.findall(r"[^\W_]+", text[:MAX_PROMPT_CHARS].lower().replace("pull request", "pr"))
