import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_hooks.evaluate.replay.mentions import FileNames
from agent_hooks.plugin import Lines

FILES = [
    "README.md",
    "build",
    "docs/README.md",
    "docs/My Guide.md",
    "src/app/[id]/page.tsx",
    "src/core/cache.py",
    "src/core/größe.py",
    "src/core/util.py",
    "src/web/util.py",
    "src/web/v1-2-api.py",
]
NAMES = FileNames(FILES, "/tmp/checkout")
CACHE, CORE_UTIL, WEB_UTIL = "src/core/cache.py", "src/core/util.py", "src/web/util.py"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\n".join(FILES), FILES),
        ("See `src/web/util.py`, then (./src/core/cache.py).", [WEB_UTIL, CACHE]),
        ("src/core/cache.py:12-40 get, put\r\n/tmp/checkout/src/web/util.py", [CACHE, WEB_UTIL]),
        ("src\\core\\cache.py and [it](src/web/util.py#L3)", [CACHE, WEB_UTIL]),
        ("src/web/\n  util.py: get\ndocs/\n  README.md\n./\n  README.md", [WEB_UTIL, FILES[2], FILES[0]]),
        ("src/core/: util.py, größe.py; src/web/ util.py", [CORE_UTIL, FILES[6], WEB_UTIL]),
        ("src/core/{util.py,cache.py}", [CORE_UTIL, CACHE]),
        (
            ".\n└── src\n    ├── core\n    │   └── util.py\n    └── web\n        └── util.py",
            [CORE_UTIL, WEB_UTIL],
        ),
        ("./src/web:\nutil.py\n\n./docs:\nMy Guide.md\nREADME.md", [WEB_UTIL, FILES[3], FILES[2]]),
        ("## `src/web/`\n\n- **util.py**: helpers", [WEB_UTIL]),
        ('["src/app/[id]/page.tsx", "docs/My Guide.md"]', [FILES[4], FILES[3]]),
        ('src/app/[id]/: page.tsx\n./: README.md\ndocs/: "My Guide.md"', [FILES[4], FILES[0], FILES[3]]),
        ("The cache is in cache.py.", [CACHE]),
        ("Edit util.py, or src/gone.py, in src/core or src/web.", []),
    ],
)
def test_the_files_that_a_text_names(text, expected):
    assert NAMES.named_in(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"{CACHE}:3:import {WEB_UTIL}\n{CACHE}:4:x\n{CACHE}:9:y", [(CACHE, 3, 4), (CACHE, 9, 9)]),
        ("./src/web/v1-2-api.py-6-a\n./src/web/v1-2-api.py:7:5:b\n--", [(FILES[9], 6, 7)]),
        (f"\x1b[35m{CACHE}\x1b[0m\n10:a\n11-b\n\n{WEB_UTIL}\n2:c", [(CACHE, 10, 11), (WEB_UTIL, 2, 2)]),
        (f"## 1. {CACHE}:10-40 [0.9]\nsee {WEB_UTIL}#L2-L5", [(CACHE, 10, 40), (WEB_UTIL, 2, 5)]),
        (f"{CACHE} (lines 3-8)\ndocs/My Guide.md:2:text", [(CACHE, 3, 8), (FILES[3], 2, 2)]),
        (f"{CACHE}\n{WEB_UTIL}\n../../etc/passwd:1", [(CACHE, 0, 0), (WEB_UTIL, 0, 0)]),
    ],
)
def test_the_lines_that_a_search_points_at(text, expected):
    assert NAMES.lines_in(text) == [Lines(*each) for each in expected]


@given(st.lists(st.sampled_from([*FILES, "src/", *"./:-1 \n(){}'`#│\\\0"]), max_size=30).map("".join))
def test_any_text_names_only_real_files_and_each_once(text):
    named = NAMES.named_in(text)
    assert len(named) == len(set(named) & set(FILES))
    assert all(each.path in FILES and each.start <= each.end for each in NAMES.lines_in(text))
