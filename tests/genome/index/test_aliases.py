import json

import pytest

from agent_hooks.plugin import Runtime
from genome.index.graph_inputs import read_packages
from genome.index.index import Index
from genome.index.resolve import Resolver
from genome.parsing.languages import source_language


def config(extends=None, **options):
    return json.dumps({"extends": extends, "compilerOptions": options})


FILES = {
    "tsconfig.base.json": """\ufeff{ // shared
        "compilerOptions": { /* no baseUrl */ "paths": {
            "@shop/money": ["libs/money/src/index.ts"],
            "@shop/*": ["missing/*", "./libs/*/src",],
            "@shop/ui/*.js": ["libs/parts/*"], }, }, }""",
    "apps/web/tsconfig.json": config("../../tsconfig.base"),
    "apps/own/jsconfig.json": config(
        "../../tsconfig.base.json", baseUrl="src", paths={"@shop/money": ["cash"]}
    ),
    "apps/vite/tsconfig.json": '{"files": [], "references": [{"path": "./tsconfig.app.json"}]}',
    "apps/vite/tsconfig.app.json": config(paths={"#parts": ["../../libs/parts/button.ts"]}),
    "apps/split/tsconfig.json": '{"references": [{"path": "./config/app.json"}]}',
    "apps/split/config/app.json": config(paths={"#tax": ["../../../libs/tax/src"]}),
    "apps/next/tsconfig.json": config(["@shop/config/next.json", "./loop.json", "@tsconfig/absent"]),
    "apps/next/loop.json": config("./tsconfig.json"),
    "tools/config/package.json": '{"name": "@shop/config"}',
    "tools/config/next.json": config(paths={"home": ["${configDir}/pages/start"]}),
    "apps/broken/tsconfig.json": '{"compilerOptions": {"paths": {"a": 1, "b": [2]}, "baseUrl": 3}}',
    "apps/crafted/tsconfig.json": '/* "\\' * 100_000,
    "apps/crafted/jsconfig.json": "[" * 100_000,
}
SOURCES = """libs/money/src/index.ts libs/tax/src/index.ts libs/parts/button.ts apps/own/src/cash.js
    apps/own/src/store.js apps/next/pages/start.tsx apps/kit/src/lib/index.ts""".split()  # noqa: SIM905


@pytest.fixture(scope="module")
def resolver(tmp_path_factory):
    root = tmp_path_factory.mktemp("aliases")
    for name, text in FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())
    runtime = Runtime.open(root)
    index = Index(runtime.repo, runtime.cache_dir)
    return Resolver(SOURCES, read_packages(index, index.snapshot(), list(FILES)))


@pytest.mark.parametrize(
    ("app", "specifier", "expected"),
    [
        ("web", "@shop/money", "libs/money/src/index.ts"),
        ("web", "@shop/tax", "libs/tax/src/index.ts"),
        ("web", "@shop/ui/button.js", "libs/parts/button.ts"),
        ("web", "store", None),
        ("own", "@shop/money", "apps/own/src/cash.js"),
        ("own", "store", "apps/own/src/store.js"),
        ("own", "react", None),
        ("vite", "#parts", "libs/parts/button.ts"),
        ("split", "#tax", "libs/tax/src/index.ts"),
        ("kit", "$lib", "apps/kit/src/lib/index.ts"),
        ("next", "home", "apps/next/pages/start.tsx"),
        ("broken", "b", None),
        ("crafted", "@shop/money", "libs/money/src/index.ts"),
    ],
)
def test_an_alias_resolves(resolver, app, specifier, expected):
    importer = f"apps/{app}/src/deep/main.vue"
    assert resolver.resolve(importer, source_language(importer), specifier) == expected
