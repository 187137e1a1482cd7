import pytest

from agent_hooks.plugin import Runtime
from genome.index import vendored
from genome.index.index import open_index
from genome.index.policy import load_policy

CODE = "def pay(order):\n    return order.total\n"
OWN_NOTICE = "# Copyright 2024 The Shop. Licensed under the MIT License.\n"
OTHER_NOTICE = "# Copyright (c) 2011 Pad Makers. Licensed under the MIT License.\n"
USES_PROJECT = "from shop.orders import close\n" + CODE
PROJECT = {"LICENSE": "The Shop's licence\n", "shop/orders.py": OWN_NOTICE + "def close(): pass\n"}


def roles_of(path, at=None, **settings):
    runtime = Runtime.open(path, {"genome": settings})
    index = open_index(runtime.repo, runtime.cache_dir)
    return load_policy(index, index.snapshot(at), runtime.settings("genome")).roles


@pytest.mark.parametrize(
    ("path", "files", "expected"),
    [
        ("shop/vendors/pay.py", {}, "source"),
        ("shop/vendor/pay.py", {}, "source"),
        ("pods/pay.py", {}, "source"),
        ("external/pay.py", {"external/LICENSE": PROJECT["LICENSE"]}, "source"),
        ("external/pay.py", {"external/pay.py": OWN_NOTICE.replace("2024", "2019") + CODE}, "source"),
        ("vendors/pay.py", {"vendors/LICENSE": "Another year\n", "vendors/pay.py": USES_PROJECT}, "source"),
        ("vendors/pay.py", {"vendors/license.py": CODE, "vendors/package.json": "{}"}, "source"),
        ("vendors/pay.py", {"vendors/pad/LICENSE": "Theirs\n", "vendors/pad/a.py": CODE}, "source"),
        ("vendor/pay.py", {"vendor/pay.py": USES_PROJECT}, "source"),
        ("vendor/mail/a.js", {"vendor/mail/package.json": '{"private": true}'}, "source"),
        ("vendors/pay.py", {"vendors/driver-license.md": "How to upload one\n"}, "source"),
        ("vendors/pay.py", {"vendors/license.md": "Copyright Pad Makers\n"}, "vendored"),
        ("external/mail/a.go", {"external/github.com/client.go": CODE}, "source"),
        (
            "external/pay.py",
            {"external/bin/activate": "#!/bin/sh\n", "external/autoload.php": CODE},
            "source",
        ),
        ("vendors/tests/pay.py", {}, "test"),
        ("stats/dist/normal.py", {}, "source"),
        ("src/dist/haversine.js", {}, "source"),
        ("src/id_gen.go", {}, "source"),
        ("src/find-min.js", {}, "source"),
        ("vendor/pay.py", {"shop/cart.py": "from vendor.pay import pay\n"}, "maybe-vendored"),
        ("src/third_party/pay.py", {}, "maybe-vendored"),
        ("vendor/pay.py", {}, "vendored"),
        ("shop/vendor/pad/a.js", {"shop/vendor/pad/package.json": "{}"}, "vendored"),
        ("external/pad/src/a.c", {"external/pad/COPYING": "Theirs\n"}, "vendored"),
        ("shop/vendors/pad.py", {"shop/vendors/pad.py": OTHER_NOTICE + CODE}, "vendored"),
        ("ios/Pods/Pad/a.m", {"ios/Pods/Manifest.lock": ""}, "vendored"),
        ("api/vendor/example.com/pad/a.go", {"api/vendor/modules.txt": ""}, "vendored"),
        ("web/bower_components/pad/a.js", {}, "vendored"),
        ("web/dist/app.js", {}, "generated"),
        ("build/app.js", {"build/app.js.map": "{}"}, "generated"),
    ],
)
def test_evidence_decides_and_a_name_does_not(tmp_path, path, files, expected):
    for name, text in (PROJECT | {path: CODE} | files).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert roles_of(tmp_path)[path] == expected


def test_code_that_is_edited_with_the_project_is_its_own(repo):
    first = repo.commit(PROJECT | {"vendor/pay.py": CODE})
    for number in range(3):
        repo.commit({"vendor/pay.py": f"{CODE}# {number}\n", "shop/orders.py": f"limit = {number}\n"})
    assert roles_of(repo.path)["vendor/pay.py"] == "source"
    assert roles_of(repo.path, first)["vendor/pay.py"] == "vendored"


def test_many_files_that_nobody_edits_were_copied_in(repo, monkeypatch):
    monkeypatch.setattr(vendored, "_UNTOUCHED_COMMITS", 2)
    first = repo.commit(PROJECT | {f"src/third_party/pad/a{number}.py": CODE for number in range(20)})
    repo.commit({"shop/orders.py": CODE})
    assert roles_of(repo.path)["src/third_party/pad/a0.py"] == "vendored"
    assert roles_of(repo.path, first)["src/third_party/pad/a0.py"] == "maybe-vendored"


def test_gitattributes_has_the_last_word_both_ways(repo):
    expected = {
        "api/client.py": "generated",
        "api/own/client.py": "source",
        "api/own/again.py": "generated",
        "api/withdrawn.py": "source",
        "my libs/a.py": "vendored",
        "vendor/pad/a.py": "source",
        "vendor/pad/a.min.js": "generated",
        "dist/a.js": "source",
        "by/macro.py": "generated",
    }
    top = """\ufeffapi/** text linguist-generated=true
        api/withdrawn.py !linguist-generated
        "my libs/**" linguist-vendored
        vendor/** -linguist-vendored
        dist/* linguist-generated=false
        # *.py linguist-vendored
        [attr]made -diff linguist-generated
        macro.py made""".replace("\n", "\r\n")
    nested = "*.py -linguist-generated\n/again.py linguist-generated\n"
    attributes = {".gitattributes": top, "api/own/.gitattributes": nested, "vendor/pad/LICENSE": "Theirs"}
    repo.commit(dict.fromkeys(expected, CODE) | attributes)
    roles = roles_of(repo.path)
    assert {path: roles[path] for path in expected} == expected
    for at in (None, "HEAD"):
        assert roles_of(repo.path / "by", at)["by/macro.py"] == "generated"
    assert roles_of(repo.path / "my libs")["my libs/a.py"] == "source", (
        "the user asked about this very folder"
    )


def test_settings_change_the_map_at_once(repo, map_of):
    generated = "# @generated\ndef total(): pass\n"
    repo.commit({"api.py": generated, "vendor/pad/a.py": CODE, "vendor/pad/LICENSE": "Theirs", "b.py": CODE})
    assert not map_of(repo.path).ranking.symbols("api.py")
    made = map_of(repo.path, include=["api.py", "vendor/"], ignore=["b.py"])
    assert [made.ranking.symbols(path) for path in ("api.py", "vendor/pad/a.py")] == [["total"], ["pay"]]
    assert "b.py" not in made.shown
