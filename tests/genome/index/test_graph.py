import pytest

from genome.index.resolve import Resolver
from genome.parsing.languages import source_language

PACKAGES = {
    "packages/ui/package.json": "@shop/ui",
    "server/go.mod": "example.com/shop",
    "crates/my-core/Cargo.toml": "my-core",
}
PATHS = """src/app/__init__.py src/app/json.py src/app/db/__init__.py src/app/db/rows.py scripts/helper.py
    web/src/util.ts web/src/path.ts web/src/view/index.tsx web/src/view/index.test.tsx
    web/src/util.d.ts web/src/util.d.cts web/src/util.d.mts
    server/errors.go admin/src/util.ts packages/ui/src/index.ts
    packages/ui/src/button.ts server/main.go server/errors/errors.go crates/my-core/src/lib.rs
    crates/my-core/src/net.rs crates/my-core/src/net/tcp.rs include/a/util.h src/util.h""".split()  # noqa: SIM905


@pytest.mark.parametrize(
    ("importer", "specifier", "expected"),
    [
        ("src/app/db/rows.py", "..json.dumps", "src/app/json.py"),
        ("src/app/json.py", ".db.connect", "src/app/db/__init__.py"),
        ("tests/test_a.py", "app.db.rows.Row", "src/app/db/rows.py"),
        ("src/app/db/rows.py", "json", None),
        ("scripts/run.py", "helper", "scripts/helper.py"),
        ("web/src/main.ts", "./view", "web/src/view/index.tsx"),
        ("web/src/view/index.tsx", "../util.js", "web/src/util.ts"),
        ("web/src/view/index.tsx", "@/util", "web/src/util.ts"),
        ("admin/src/deep/a.ts", "@/util", "admin/src/util.ts"),
        ("web/src/main.ts", "path", None),
        ("web/src/main.ts", "lodash/util", None),
        ("web/src/main.ts", "../../../../util", None),
        ("web/src/main.ts", "@shop/ui", "packages/ui/src/index.ts"),
        ("web/src/main.ts", "@shop/ui/button", "packages/ui/src/button.ts"),
        ("server/main.go", "example.com/shop/errors", "server/errors/"),
        ("server/main.go", "errors", None),
        ("server/main.go", "github.com/pkg/errors", None),
        ("crates/my-core/src/net.rs", "tcp", "crates/my-core/src/net/tcp.rs"),
        ("crates/my-core/src/net/tcp.rs", "super.Socket", "crates/my-core/src/net.rs"),
        ("crates/my-core/src/net/tcp.rs", "crate.Error", "crates/my-core/src/lib.rs"),
        ("crates/cli/src/main.rs", "my_core.net.tcp.Stream", "crates/my-core/src/net/tcp.rs"),
        ("crates/my-core/src/lib.rs", "std.net.TcpStream", None),
        ("src/main.c", "util.h", "src/util.h"),
        ("src/main.c", "a/util.h", "include/a/util.h"),
    ],
)
def test_an_import_resolves(importer, specifier, expected):
    assert Resolver(PATHS, PACKAGES).resolve(importer, source_language(importer), specifier) == expected


def test_only_the_projects_own_source_is_core(repo, map_of):
    decoys = [
        "tests/fixtures/data",
        "tests/helpers",
        "vendor/lib",
        "src/schema",
        "playground/toy",
        "a.test-d",
    ]
    files = {f"{name}.js": f"export class Decoy{number} {{}}\n" for number, name in enumerate(decoys)}
    files["src/schema.js"] = "// @generated\n" + files["src/schema.js"]
    imports = "".join(f'import {{ Decoy{number} }} from "../{name}"\n' for number, name in enumerate(decoys))
    files |= {f"src/user{number}.js": imports for number in range(5)}
    files |= {"src/main.js": 'import { Core } from "./core"\n', "src/core.js": "export class Core {}\n"}
    repo.commit(files)
    assert map_of(repo.path).ranking.core == ["src/core.js"]


def test_a_shared_name_is_no_link_without_an_import(repo, map_of):
    repo.commit({"a.py": "def load_all(): pass\n", "b.py": "def run(x):\n    x.load_all()\n"})
    assert map_of(repo.path).ranking.core == []


def test_key_symbols_are_those_that_others_use(repo, map_of):
    library = "def long_one():\n" + "    pass\n" * 20 + "def wanted(): pass\n"
    repo.commit(
        {"lib/__init__.py": "from .a import *\n", "lib/a.py": library, "b.py": "from lib.a import wanted\n"}
    )
    assert map_of(repo.path).ranking.symbols("lib/a.py") == ["wanted", "long_one"]


def test_boilerplate_is_no_key_symbol(repo, map_of):
    sources = {
        "a.py": "__all__ = []\nclass A:\n    def __init__(self): pass\n    def work(self): pass\n",
        "A.java": "class A { boolean equals() {} String toString() {} int hashCode() {} void work() {} }",
        "a.js": "class A { constructor() {} work() {} }",
        "a.rs": "struct A; fn work() {} mod tests {}",
    }
    repo.commit(sources)
    ranking = map_of(repo.path).ranking
    assert [ranking.symbols(path) for path in sources] == [["A", "work"]] * 4
