"""The plain text that a regular expression needs, so that most lines can be ruled out without running it.

docs/benchmarks.md gives the time that a call with a pattern takes without this.
"""

import re

_PLAIN = r"[A-Za-z0-9_ :;,<>=/@'\"!%&~`#-]|\\[^A-Za-z0-9]"
_TOKEN = re.compile(
    rf"(?P<plain>{_PLAIN})(?![*+?{{])"
    rf"|(?:{_PLAIN}|\\[bBsSwWdD]|[.^$]|\[\^?(?:[^][\\]|\\.)+\])(?:[*+?]|\{{[\d,]+\}})*"
    r"|(?P<open>\((?:\?:|(?![?*])))|(?P<close>\))(?:[*+?]|\{[\d,]+\})*|(?P<bar>\|)"
)
_MIN_CHARS = 2


def needed_texts(pattern: str) -> list[str]:
    """A match holds one of these. Empty if that is not known, as for a pattern with flags or rare syntax."""
    branches, depth, position = [[""]], 0, 0
    while position < len(pattern):
        if not (token := _TOKEN.match(pattern, position)):
            return []
        position = token.end()
        depth += bool(token["open"]) - bool(token["close"])
        if token["bar"] and not depth:
            branches.append([""])
        elif token["plain"] and not depth:
            branches[-1][-1] += token["plain"][-1]
        else:
            branches[-1].append("")
    texts = dict.fromkeys(max(runs, key=len) for runs in branches)
    if min(map(len, texts)) < _MIN_CHARS:
        return []
    return [text for text in texts if not any(other in text for other in texts if other != text)]
