"""Hiding the export macros of C and C++ from the grammar, which cannot know that `LIB_API` is not a name.

A macro is recognised by its position and spelling. It is replaced with spaces, so offsets do not change.
"""

import re

from genome.parsing.repair import blanked

_MACRO = (
    rb"(?:[A-Z_][A-Z\d_]{2,}+|[A-Za-z]\w*?(?:API|EXPORT)\w*+|\w+?_(?:[aA]pi|[eE]xport|Public)|\w*?[dD]ll(?:[eE]x|[iI]m)port"
    rb"|__declspec|__(?:std|fast|vector)call|__cdecl)\b"
)
_ARGUMENTS = rb'\((?:"[^"\n]{0,300}+"|[^(){};"/]|\([^(){};]{0,200}+\)){0,200}+\)'
_USE = rb"%b(?:[ \t]*+%b)?+" % (_MACRO, _ARGUMENTS)

_GAP = rb"\s++(?:(?://[^\n]{0,200}+|/\*[^*]{0,200}+\*/|\[\[[^\]]{0,200}+\]\])\s*+){0,4}+"
_TYPE_NAME = rb"(?!final\b)\w++(?:::\w++)*+(?:<[^;{}]{0,200}>)?\s*+(?:\{|:(?!:)|final\b)"

# class LIB_API Name : Base {
_IN_TYPE = re.compile(
    rb"\b(?:class|struct|union|enum|namespace)%b((?:%b%b){1,4}?)%b" % (_GAP, _USE, _GAP, _TYPE_NAME)
)
# Of two words between `class` and its body, the first is a macro, unless the second is in capitals.
_IN_CLASS = re.compile(rb"^[ \t]*+class%b(\w++)%b(?=\w*?[a-z])%b" % (_GAP, _GAP, _TYPE_NAME), re.MULTILINE)
# LIB_API int LIB_CALL name(, or LIB_PUBLIC(int) name(, or LIB_API int (name)(
_TEMPLATE_ARGUMENTS = rb"<(?:[^;{}()]|\([^;{}()]{0,100}+\)){0,200}>"
_WORD = rb"(?>%b(?![:<])|[A-Za-z_][\w:]*+(?:%b[\w:]*+)?+)" % (_USE, _TEMPLATE_ARGUMENTS)
_IN_FUNCTION = re.compile(
    rb"^[ \t]*+(?=[^\n;(]{0,100}?\b%b)(?!(?:return|else|case|throw|new|delete|typedef|using|do)\b)"
    rb'(?P<words>(?:extern "C"\s++)?(?:%b[\s*&]++){1,8}?)'
    rb"(?:(?P<name>[A-Za-z_~][\w:~]*+)|(?P<wrapped>\(\w++\)))[ \t]*+\((?!\w++\)[ \t]*+\()" % (_MACRO, _WORD),
    re.MULTILINE,
)
_WORDS = re.compile(
    rb"(?P<macro>%b(?![:<]))(?P<arguments>[ \t]*+%b)?|[A-Za-z_][\w:]*+(?:%b)?"
    % (_MACRO, _ARGUMENTS, _TEMPLATE_ARGUMENTS)
)
_QUALIFIERS = frozenset(b"C const constexpr explicit extern friend inline static virtual volatile".split())
# void name() const LIB_NOEXCEPT;
_AFTER_PARAMETERS = re.compile(rb"\)(?:\s++(?:const|noexcept|override))*+((?:\s++%b){1,4}+)\s*+[;{]" % _USE)
# Lines such as LIB_BEGIN_NAMESPACE, Q_OBJECT or UCLASS(...), which have no semicolon.
_ON_ITS_OWN_LINE = re.compile(
    rb"^(?:(?=[A-Z\d_]*?(?:BEGIN|_END|END_))|[ \t]*+(?=Q_[A-Z]|U(?:CLASS|STRUCT|ENUM|FUNCTION|PROPERTY)\b|GENERATED_))"
    rb"(%b)[ \t\r]*+$" % _USE,
    re.MULTILINE,
)
_QT_MARK = re.compile(rb"\{\s*+(Q_OBJECT|Q_GADGET)\b")
# int name OF((int a));, as libraries that also built without prototypes write it.
_WRAPPED_PARAMETERS = re.compile(rb"\w[ \t]++((?:OF|_*P|PARAMS|_?ARGS)[ \t]*+\()\([^();]{0,500}+\)(\))\s*+;")


def without_macros(data: bytes) -> bytes:
    code = bytearray(data)

    def blank(start: int, end: int) -> None:
        code[start:end] = blanked(bytes(code[start:end]))

    for pattern in (_ON_ITS_OWN_LINE, _QT_MARK, _IN_TYPE, _IN_CLASS, _WRAPPED_PARAMETERS):
        for match in pattern.finditer(bytes(code)):
            for group in range(1, pattern.groups + 1):
                blank(*match.span(group))
    for match in _IN_FUNCTION.finditer(bytes(code)):
        for span in _before_name(match):
            blank(*span)
    for match in _AFTER_PARAMETERS.finditer(bytes(code)):
        if not _is_statement(code, match.start()):
            blank(*match.span(1))
    return bytes(code)


def _before_name(head: "re.Match[bytes]") -> list[tuple[int, int]]:
    """The macros before a function's name. If nothing else could be its type, the last one stays for that."""
    words = list(_WORDS.finditer(head.string, *head.span("words")))
    spans = [word.span() for word in words if word["macro"]]
    if spans and all(word["macro"] or word[0] in _QUALIFIERS for word in words):
        if (head["name"] or b"").isupper():  # one macro after another, as in a list of test cases
            return []
        last = next(word for word in reversed(words) if word["macro"])
        spans[-1] = (last.end("macro"), last.end())
    if head["wrapped"]:
        start, end = head.span("wrapped")
        spans += [(start, start + 1), (end - 1, end)]
    return spans


def _is_statement(code: bytearray, position: int) -> bool:
    """In `if (x) FAIL(y);` and `return (int) LIMIT;`, what follows the parenthesis is code."""
    line = code[max(code.rfind(b"\n", 0, position), position - 200, 0) : position]
    return bool(re.search(rb"\b(?:if|for|while|return)\b|=[^,()]*\(|#", line))
