"""One construct that a grammar cannot parse costs no definition before or after it."""

import pytest

from genome.parsing.parse import outline

# A file's opening, one function, and its end. BODY is where the construct goes.
_JAVA = ("class Shop {\n", '  int NAME(int n) {\n    BODY\n    return f("x");\n  }\n\n', "}\n")
_C = ("", 'int NAME(int n) {\n  BODY\n  return f("x");\n}\n\n', "")
_SCRIPT = ("export class Shop {\n", "  NAME(n) {\n    BODY\n    return f(`x`);\n  }\n\n", "}\n")
SHAPES = {
    "py": (
        "class Shop:\n",
        '    def NAME(self):\n        """Does."""\n        BODY\n        return f("x")\n\n',
        "",
    ),
    "js": _SCRIPT,
    "ts": _SCRIPT,
    "tsx": _SCRIPT,
    "vue": ("<script>\n" + _SCRIPT[0], _SCRIPT[1], "}\n</script>\n"),
    "dart": _JAVA,
    "java": _JAVA,
    "cs": ("class Shop\n{\n", '  int NAME(int n)\n  {\n    BODY\n    return f("x");\n  }\n\n', "}\n"),
    "c": _C,
    "cpp": ("class Shop {\npublic:\n", _JAVA[1], "};\n"),
    "go": ("package shop\n\n", "func NAME() int {\n\tBODY\n\treturn f(`x`)\n}\n\n", ""),
    "rs": ("impl Shop {\n", '    fn NAME(&self) {\n        BODY\n        f("x");\n    }\n\n', "}\n"),
    "rb": ("class Shop\n", '  def NAME(n)\n    BODY\n    f("x")\n  end\n\n', "end\n"),
    "php": ("<?php\nclass Shop {\n", '  function NAME($n) {\n    BODY\n    return f("x");\n  }\n\n', "}\n"),
    "kt": ("class Shop {\n", '  fun NAME(n: Int) {\n    BODY\n    f("x")\n  }\n\n', "}\n"),
    "swift": ("class Shop {\n", '  func NAME(n: Int) {\n    BODY\n    f("x")\n  }\n\n', "}\n"),
    "scala": ("class Shop {\n", '  def NAME(n: Int) = {\n    BODY\n    f("x")\n  }\n\n', "}\n"),
    "sh": ("", 'NAME() {\n  BODY\n  echo "x"\n}\n\n', ""),
    "lua": ("", 'function NAME(n)\n  BODY\n  return f("x")\nend\n\n', ""),
    "ex": ("defmodule Shop do\n", '  def NAME(n) do\n    BODY\n    f("x")\n  end\n\n', "end\n"),
}
NAMES = ["first", "broken", "third", "fourth"]
CONSTRUCTS = [
    'x = §"a',
    "x = §(a, [b",
    "§ { a",
    "§ } a )",
    "x = §`a",
    "x = §'a b",
    'x = §"""a',
    "x = § /* a",
    "§ <a> if do",
]


@pytest.mark.parametrize("extension", SHAPES)
def test_the_other_functions_keep_their_names_and_lines(extension):
    opening, function, end = SHAPES[extension]

    def found(construct):
        bodies = [
            function.replace("NAME", name).replace("BODY", construct * (name == "broken")) for name in NAMES
        ]
        definitions = outline(f"a.{extension}", "".join([opening, *bodies, end]).encode()).definitions
        return [
            (each.qualified, each.start_line, each.end_line)
            for each in definitions
            if each.name in NAMES and each.name != "broken"
        ]

    sound = found("")
    assert len(sound) == 3
    assert {each: found(each) for each in CONSTRUCTS if found(each) != sound} == {}


def test_a_raw_string_with_the_longest_delimiter_costs_no_function():
    source = b"""namespace {
const char* kPage = R"SIXTEEN_LETTERS_(
<a onclick="go({ to: 1 )">
  <p>It's "late" {{ sum }
)SIXTEEN_LETTERS_";
}

std::string render(int sum) {
    return kPage;
}

int count(const std::string& page) { return 8; }
"""
    assert [(each.name, each.start_line) for each in outline("a.cpp", source).definitions][-2:] == [
        ("render", 8),
        ("count", 12),
    ]


def test_code_in_a_sound_string_is_no_definition_although_the_file_has_an_error():
    source = b'def a():\n    x = (\n\ndef b():\n    pass\n\nHELP = """\ndef fake():\n    pass\n"""\n'
    assert [each.name for each in outline("a.py", source).definitions if each.kind == "function"] == [
        "a",
        "b",
    ]
