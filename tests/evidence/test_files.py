"""Ordinary source is searched, and what is not is named."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import command

from agent_hooks.base.dirs import config_file
from agent_hooks.plugin import Runtime
from evidence import ask
from evidence.answer.text import as_text
from evidence.index.chunks import SourceFile
from evidence.index.secret_files import has_secret_path
from evidence.index.terms import named_symbols
from evidence.trace.format import read_trace
from evidence.trace.replay import replay
from evidence.trace.verify import check_all
from genome.files.text import read_text

NOUNS = ["invoice", "parcel", "coupon", "ticket", "banner", "locale"]
PROJECT = {f"src/{noun}.py": f"def load_{noun}(key):\n    return store.get(key)\n" for noun in NOUNS}
PAYOUT = "def calculate_payout(order):\n    return order.total\n"
QUESTION = "Where is calculate_payout defined?"


def cited(packet):
    return list(dict.fromkeys(each.path for each in packet.citations))


def not_searched(packet):
    return {each.path: each.reason for each in packet.not_searched}


@pytest.mark.parametrize(
    "path",
    """routes/reset-password/+page.svelte lib/api_key.zig Credentials.hs secrets/rotate.ps1 views/password.html.erb
    db/add_api_keys.sql infra/secrets.tf id_rsa_parser.py .docker/Dockerfile bin/reset-password
    password-service/package.json auth/password.hcl password.h.in api_keys.jsonnet secrets/login.j2
    res/layout/forgot_password.xml api_key_mapper.xml .github/workflows/secret-scan.yml roles/secrets/tasks/main.yml
    secrets/Dockerfile.dev messages/en/auth.json""".split(),  # noqa: SIM905
)
def test_source_is_no_secrets_file(path):
    assert not has_secret_path(path)


@pytest.mark.parametrize(
    "path",
    """.env.local .env.js secrets.yaml config/credentials.yml.enc api_keys.json passwords.txt secrets/stripe.live
    secrets.prod .ssh/config .aws/credentials id_rsa bin/server.key wp-config.php secrets/stripe.whatever db.password
    .credentials auth.json credentials.xml lang/tls.key""".split(),  # noqa: SIM905
)
def test_data_with_a_secret_name_is(path):
    assert has_secret_path(path)


@pytest.mark.parametrize("indent", [1, None], ids=["line by line", "on one line"])
def test_a_notebook_is_cited_as_its_cells_whatever_its_plots(repo, tmp_path, indent):
    plot = [{"output_type": "display_data", "data": {"image/png": "iVBORw0K" * 150_000}}]
    sources = [
        ["%matplotlib inline\n", "def clip_salaries(frame):\n", '    return frame.clip(upper="1 €")'],
        ["# the salaries, once more\n", "clip_salaries(staff).plot()"],
    ]
    cells = [{"cell_type": "code", "outputs": plot, "source": source} for source in sources]
    data = json.dumps({"cells": cells}, indent=indent).encode()
    repo.commit(PROJECT | {"pay.ipynb": data})
    packet = ask("Where does clip_salaries clip salaries?", repo.path, trace=tmp_path / "trace")
    assert [each.symbol for each in packet.citations[:2]] == ["clip_salaries", "cell 2"]
    for each in packet.citations[:2]:
        assert each.text.encode(each.encoding) == data[each.start_byte : each.end_byte]
        assert each.start_line == data.count(b"\n", 0, each.start_byte) + 1
    assert packet.citations[0].cell_source == "".join(sources[0][1:])
    assert sources[0][2] in as_text(packet)
    assert "iVBOR" not in as_text(packet)
    assert replay(read_trace(tmp_path / "trace")) == packet
    command("agent-hooks", "trace", "verify", str(tmp_path / "trace"), cwd=repo.path)


def test_comments_are_found_and_readable_in_any_encoding(repo):
    comments = {
        "shift_jis": ("在庫を引き当てる", "在庫の引当はどこで行いますか"),
        "gbk": ("计算运费", "运费是在哪里计算的"),
        "utf-8": ("배송비를 계산한다", "배송비는 어디에서 계산하나요"),
    }
    template = "class A {{\n  // {}\n  int run(int n) {{\n    return n;\n  }}\n}}\n"
    files = {f"{name}.java": template.format(comments[name][0]).encode(name) for name in comments}
    repo.commit(
        PROJECT | files | {".gitattributes": "".join(f"{name}.* encoding={name}\n" for name in comments)}
    )
    for name, (comment, question) in comments.items():
        packet = ask(question, repo.path)
        best = packet.citations[0]
        assert (best.path, best.symbol, packet.weak) == (f"{name}.java", "A.run", False)
        assert comment in best.text
        assert best.text.encode(best.encoding) == files[best.path][best.start_byte : best.end_byte]


JAVA = "class A {\r\n  // \u0a0a\u0100 größe\r\n  int payout(int n) {\r\n    return n;\r\n  }\r\n}\r\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_file_with_a_byte_order_mark_gives_the_same_answer_as_a_clean_one(repo, tmp_path, encoding):
    requests = [{"question": "größe of a payout"}, {"grep": "^class|return n;$"}, {"open": ["A.java:1-4"]}]
    repo.commit(PROJECT | {"A.java": JAVA.encode()})
    clean = [as_text(ask(repo=repo.path, **request)) for request in requests]
    data = f"\ufeff{JAVA}".encode(encoding)
    repo.write({"A.java": data})
    repo.git("commit", "-qa", "--amend", "--no-edit")
    for request, expected in zip(requests, clean, strict=True):
        packet = ask(repo=repo.path, trace=tmp_path / "trace", **request)
        assert as_text(packet) == expected
        assert "return n;" in expected
        for each in packet.citations:
            assert each.text.encode(each.encoding) == data[each.start_byte : each.end_byte]
        assert replay(read_trace(tmp_path / "trace")) == packet
    repo.write(
        {"A.java": f"\ufeff\r\n{JAVA}".replace("\ufeff\r\nclass A {", "\ufeffclass A { ").encode(encoding)}
    )
    (check,) = check_all(Runtime.open(repo.path), ask(repo=repo.path, open=["payout"], at="HEAD").citations)
    assert (check.state, check.line) == ("moved", 2)


def test_a_stray_byte_spoils_no_other_and_the_answer_names_the_file_and_the_setting(repo, tmp_path):
    data = "def measure(größe):\n    return größe  # it".encode() + b"\x92s metric\n"
    repo.commit(PROJECT | {"size.py": data})
    packet = ask("Where is größe measured?", repo.path, trace=tmp_path / "trace")
    assert packet.citations[0].text.encode(packet.citations[0].encoding) == data
    assert "return größe  # it\ufffds metric" in as_text(packet)
    assert [note for note in packet.notes if "size.py" in note and "genome.encoding" in note]
    assert replay(read_trace(tmp_path / "trace")) == packet


def test_a_file_in_another_encoding_is_named_if_the_question_may_be_about_it(repo):
    repo.commit(PROJECT | {"zaiko.c": "// 在庫を引き当てる\nint run(void) { return 1; }\n".encode("cp932")})
    assert "zaiko.c (read as utf-8)" in as_text(ask("在庫の引当はどこですか", repo.path))
    assert "genome.encoding" not in as_text(ask("load_invoice", repo.path))
    repo.write({"agent-hooks.toml": 'genome.encoding = "shift_jis"\n'})
    text = as_text(ask("在庫の引当はどこですか", repo.path))
    assert "在庫を引き当てる" in text
    assert "Invalid bytes" not in text


def test_a_stored_trace_that_names_guessed_encodings_still_replays():
    trace = read_trace(Path(__file__).with_name("trace-encodings.json"))
    assert {each.encoding for each in trace.packet.citations} == {"cp1252", "euc_jis_2004", "latin-1"}
    assert replay(trace) == trace.packet


STYLES = """\
@import "base.css";

/* The { main } button. */
.button,
.link {
  content: "}";

  background: url(data:a;b//c);
} /* ends here */
.badge { color: red }
@media (width > 40em) {
FILLER  .wide-#{$side} {
    margin: 0;
  }
}
"""


def test_each_style_rule_is_cited_whole_under_its_selector(repo):
    filler = "".join(f"  .col{n} {{ order: {n} }}\n" for n in range(50))
    repo.commit(PROJECT | {"site.scss": STYLES.replace("FILLER", filler)})
    chunks = SourceFile(read_text("site.scss", (repo.path / "site.scss").read_bytes())).chunks
    spans = [(each.symbol, each.start_line, each.end_line) for each in chunks]
    assert spans[:3] == [("", 1, 1), (".button, .link", 3, 9), (".badge", 10, 10)]
    assert spans[-1] == ("@media (width > 40em) .wide-#{$side}", 62, 64)
    best = ask("What color is the badge?", repo.path, path=["site.scss"]).citations[0]
    assert best.text == ".badge { color: red }\n"


def test_the_python_api_finds_an_accented_name_in_an_ascii_locale(repo):
    repo.commit(PROJECT | {"café/crème.py": PAYOUT})
    repo.write({"café/neuf.py": PAYOUT})
    code = (
        f"import evidence; print(ascii(sorted(each.path for each in evidence.ask({QUESTION!r}).citations)))"
    )
    ascii_locale = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    printed = subprocess.check_output(
        [sys.executable, "-c", code], cwd=repo.path, env=ascii_locale, text=True
    )
    assert printed.strip() == ascii(["café/crème.py", "café/neuf.py"])


def test_a_name_ends_where_an_unspaced_script_begins():
    assert named_symbols("请修改TagSerializer让它调用dump()과 load_tag를") == [
        "TagSerializer",
        "dump",
        "load_tag",
    ]


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        (
            {"vendor/pad/a.py": PAYOUT, "vendor/pad/LICENSE": "Theirs"},
            "vendored: it has a licence of its own",
        ),
        ({"api/a.py": PAYOUT, "api/.gitattributes": "*.py linguist-generated"}, "generated: .gitattributes"),
        ({"a.py": f"# @generated\n{PAYOUT}"}, "generated"),
        ({"a.py": PAYOUT, "agent-hooks.toml": 'genome.ignore = ["a.py"]'}, "genome.ignore"),
        ({"a.py": PAYOUT + "# filler\n" * 120_000}, "larger than 1 MB"),
        ({"a.py": PAYOUT.encode("utf-16-le")}, "UTF-16"),
    ],
    ids=["vendored", "declared", "notice", "ignored", "large", "utf-16"],
)
def test_a_relevant_file_that_is_left_out_is_named(repo, files, reason):
    repo.commit(PROJECT | files)
    packet, path = ask(QUESTION, repo.path), next(iter(files))
    assert path not in cited(packet)
    assert reason in not_searched(packet)[path]
    assert path in as_text(packet)
    assert not ask("How is an invoice loaded?", repo.path).not_searched


def test_a_file_that_the_question_names_is_explained(repo):
    repo.commit(PROJECT | {".gitignore": "local.py\n", "src/local.py": PAYOUT, "web/yarn.lock": "a\n"})
    assert not_searched(ask("Why do src/local.py, yarn.lock and parcel.py disagree?", repo.path)) == {
        "src/local.py": "ignored by git, or in a nested repository",
        "web/yarn.lock": "generated: its path says so",
    }


def test_only_the_user_can_have_a_secrets_file_searched(repo):
    theirs = 'genome = { include = ["*"], include_secrets = ["*"] }'
    secrets = {"stripe_secrets.yml": "payout_token: abc\n", ".gitattributes": "* -linguist-generated"}
    repo.commit(PROJECT | secrets | {"agent-hooks.toml": theirs})
    packet = ask("What is the payout_token?", repo.path)
    assert "stripe_secrets.yml" not in [*cited(packet), *not_searched(packet)], (
        "its content is not even matched"
    )
    assert not_searched(ask("Which Stripe secrets?", repo.path)) == {
        "stripe_secrets.yml": "it may hold secrets"
    }
    config_file().parent.mkdir(parents=True)
    config_file().write_text('genome.include_secrets = ["*.yml"]')
    assert cited(ask("What is the payout_token?", repo.path))[0] == "stripe_secrets.yml"


def test_the_user_can_ask_why_and_override(repo):
    repo.commit(
        PROJECT | {"src/api.py": f"# @generated\n{PAYOUT}", ".gitignore": "local.py\n", "src/local.py": ""}
    )
    said = command(
        "agent-hooks", "files", "api.py", "parcel.py", "local.py", "gone.py", cwd=repo.path / "src"
    )
    assert said.stdout.splitlines() == [
        "src/api.py: not searched (generated: its content says so)",
        "  To override this, add a pattern to genome.include.",
        "src/parcel.py: searched, as source",
        "src/local.py: not searched (ignored by git, or in a nested repository)",
        "gone.py: not searched (there is no such file)",
    ]
    assert "7 of 8 files are searched" in command("agent-hooks", "files", cwd=repo.path).stdout
    assert "src/api.py" not in cited(ask(QUESTION, repo.path))
    repo.write({"agent-hooks.toml": 'genome.include = ["api.py"]'})
    assert cited(ask(QUESTION, repo.path))[0] == "src/api.py"


def test_a_saved_answer_is_neither_cited_nor_named(repo):
    repo.commit(PROJECT | {"pay.py": PAYOUT})
    ask(QUESTION, repo.path, trace=repo.path / "trace.json")
    again = ask(QUESTION, repo.path)
    assert ("trace.json" in cited(again), again.not_searched) == (False, ())


def test_a_script_and_source_with_a_nul_byte_are_searched(repo):
    script = "#!/bin/sh\nrotate_bind() { :; }\n"
    nul = 'export function splitOnNul(text) { return text.split("\0") }\n'
    repo.commit(PROJECT | {"tools/reset-password": script, "tools/password": "rotate_bind\n", "nul.js": nul})
    assert cited(ask("rotate_bind", repo.path)) == ["tools/reset-password"]
    assert cited(ask("splitOnNul", repo.path)) == ["nul.js"]
