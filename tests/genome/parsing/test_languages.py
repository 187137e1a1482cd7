"""Each language: a library file, and a file that imports and uses it."""

from typing import NamedTuple

import pytest

from genome.index.graph import build_graph
from genome.index.graph_inputs import facts_of
from genome.index.resolve import Resolver
from genome.parsing.languages import LANGUAGES, language_of
from genome.parsing.parse import outline


class Sample(NamedTuple):
    library: str
    defines: str
    user: str
    uses: str
    imports: list[str]
    method: str = "Store.save"
    bases: tuple[str, ...] = ("Base",)


ECMA = "export class Store extends Base {\n  // Keeps it.\n  save(item) { return flush(item) }\n}\n"
ECMA_USER = 'import { Store } from "../lib/store.js"\nexport function run() { new Store().save(1) }\n'
SAMPLES = {
    "python": Sample(
        "src/lib/store.py",
        "class Store(Base):\n    # Keeps it.\n    def save(self, item):\n        flush(item)\n",
        "src/app/main.py",
        "from lib.store import Store\ndef run():\n    Store().save(1)\n",
        ["lib.store.Store"],
    ),
    "javascript": Sample("lib/store.js", ECMA, "app/main.js", ECMA_USER, ["../lib/store.js"]),
    "typescript": Sample("lib/store.ts", ECMA, "app/main.ts", ECMA_USER, ["../lib/store.js"]),
    "tsx": Sample(
        "src/lib/store.tsx",
        ECMA,
        "src/app/main.tsx",
        'import { Store } from "@/lib/store"\nconst run = (s: Store) => <a b={s.save(1)} />\n',
        ["@/lib/store"],
    ),
    "vue": Sample(
        "src/lib/store.vue",
        f"<template><p/></template>\n<script lang='ts'>\n{ECMA}</script>\n",
        "src/app/main.vue",
        '<script setup>\nimport Store from "@/lib/store.vue"\nfunction run() { Store.save(1) }\n</script>\n',
        ["@/lib/store.vue"],
    ),
    "svelte": Sample(
        "src/lib/store.svelte",
        f"<script module>\n{ECMA}</script>\n<p>{{total}}</p>\n",
        "src/routes/+page.svelte",
        '<script>\nimport Store from "$lib/store.svelte"\nfunction run() { Store.save(1) }\n</script>\n',
        ["$lib/store.svelte"],
    ),
    "dart": Sample(
        "lib/src/store.dart",
        "class Store extends Base {\n  /// Keeps it.\n  @override\n  void save(int item) { flush(item); }\n}\n",
        "bin/main.dart",
        "import 'dart:io';\nimport 'package:x/src/store.dart';\nvoid run(Store s) { s.save(1); }\n",
        ["dart:io", "package:x/src/store.dart"],
    ),
    "go": Sample(
        "lib/store.go",
        "package lib\ntype Store struct { Base }\n// Keeps it.\nfunc (s *Store) save(item int) { flush(item) }\n",
        "app/main.go",
        'package main\nimport "example.com/x/lib"\nfunc run(s lib.Store) { s.save(1) }\n',
        ["example.com/x/lib"],
    ),
    "rust": Sample(
        "src/store.rs",
        "pub struct Store;\nimpl Base for Store {\n  /// Keeps it.\n  #[inline]\n  fn save(&self) { flush() }\n}\n",
        "src/main.rs",
        "use crate::{store::{Store, Other as O}};\nfn run(s: Store) { s.save() }\n",
        ["crate.store.Store", "crate.store.Other"],
    ),
    "java": Sample(
        "java/x/lib/Store.java",
        "class Store extends Base {\n  /** Keeps it. */\n  @Override void save(int item) { flush(item); }\n}\n",
        "java/x/app/Main.java",
        "import x.lib.*;\nclass Main { void run(Store s) { s.save(1); } }\n",
        ["x.lib.*"],
    ),
    "c": Sample(
        "lib/store.c",
        "typedef struct { int n; } Store;\n/* Keeps it. */\nchar *save(Store *item) { return flush(item); }\n",
        "app/main.c",
        '#include "../lib/store.c"\n#include <stdio.h>\nint run(Store *s) { save(s); }\n',
        ["../lib/store.c", "stdio.h"],
        method="save",
        bases=(),
    ),
    "c++": Sample(
        "include/lib/store.hpp",
        "class Store : public Base {};\n// Keeps it.\nvoid Store::save(int item) { flush(item); }\n",
        "app/main.cpp",
        '#include "lib/store.hpp"\nint run(Store &s) { s.save(1); }\n',
        ["lib/store.hpp"],
    ),
    "c#": Sample(
        "Lib/Store.cs",
        "namespace X.Lib { class Store : Base {\n  /// Keeps it.\n  [Pure] void save(int item) { flush(item); }\n} }\n",
        "App/Main.cs",
        "using X.Lib;\nclass Main { void run(Store s) { s.save(1); } }\n",
        ["X.Lib"],
    ),
    "ruby": Sample(
        "lib/x/store.rb",
        "class Store < Base\n  # Keeps it.\n  def save(item)\n    flush(item)\n  end\nend\n",
        "app/main.rb",
        'require "x/store"\ndef run\n  Store.new.save(1)\nend\n',
        ["x/store"],
    ),
    "php": Sample(
        "src/Lib/Store.php",
        "<?php\nclass Store extends Base {\n  /** Keeps it. */\n  function save($item) { flush($item); }\n}\n",
        "src/App/main.php",
        "<?php\nuse X\\Lib\\Store;\nrequire __DIR__ . '/boot.php';\nfunction run(Store $s) { $s->save(1); }\n",
        ["X.Lib.Store", "/boot.php"],
    ),
    "kotlin": Sample(
        "x/lib/Stores.kt",
        "class Store : Base() {\n  /** Keeps it. */\n  fun save(item: Int) { flush(item) }\n}\n",
        "x/app/Main.kt",
        "import x.lib.Store\nfun run(s: Store) { s.save(1) }\n",
        ["x.lib.Store"],
    ),
    "swift": Sample(
        "Sources/Lib/Store.swift",
        "class Store: Base {\n  /// Keeps it.\n  func save(_ item: Int) { flush(item) }\n}\n",
        "Sources/App/main.swift",
        "import Lib\nfunc run(s: Store) { s.save(1) }\n",
        ["Lib"],
    ),
    "scala": Sample(
        "x/lib/Store.scala",
        "class Store extends Base {\n  /** Keeps it. */\n  def save(item: Int) = flush(item)\n}\n",
        "x/app/Main.scala",
        "import x.lib.{Store, Other => O}\nobject Main { def run(s: Store) = s.save(1) }\n",
        ["x.lib.Store", "x.lib.Other"],
    ),
    "bash": Sample(
        "lib/store.sh",
        'Store=/tmp\n# Keeps it.\nsave() { flush "$1"; }\n',
        "bin/main.sh",
        'source "$ROOT/lib/store.sh"\nrun() { save "$Store"; }\n',
        ["$ROOT/lib/store.sh"],
        method="save",
        bases=(),
    ),
    "lua": Sample(
        "lua/lib/store.lua",
        "local Store = {}\n-- Keeps it.\nfunction Store:save(item) flush(item) end\nreturn Store\n",
        "lua/main.lua",
        'local Store = require("lib.store")\nlocal function run() Store:save(1) end\n',
        ["lib.store"],
        bases=(),
    ),
    "elixir": Sample(
        "lib/x/store.ex",
        'defmodule X.Store do\n  @doc "Keeps it."\n  def save(item) when item > 0, do: flush(item)\nend\n',
        "lib/main.ex",
        "defmodule Main do\n  alias X.{Store, Other}\n  def run, do: Store.save(1)\nend\n",
        ["X.Store", "X.Other"],
        method="X.Store.save",
        bases=(),
    ),
}
each_language = pytest.mark.parametrize(
    "language", [each.name for each in LANGUAGES if each.name != "notebook"]
)


@each_language
def test_definitions(language):
    sample = SAMPLES[language]
    assert language_of(sample.library).name == language
    data = sample.defines.encode()
    definitions = outline(sample.library, data).definitions
    (save,) = (each for each in definitions if each.name == "save")
    assert save.qualified == sample.method
    assert "flush" in save.calls
    assert b"Keeps it." in data[slice(*save.doc)]
    assert b"flush" in data[save.start_byte : save.end_byte]
    assert b"Keeps" not in data[save.start_byte : save.end_byte]
    assert {name for each in definitions for name in each.references}.issuperset(sample.bases)


@each_language
def test_references_and_imports(language):
    sample = SAMPLES[language]
    found = outline(sample.user, sample.uses.encode())
    (run,) = (each for each in found.definitions if each.name == "run")
    assert "save" in run.calls
    assert "Store" in run.calls + run.references
    assert list(found.imports) == sample.imports


@each_language
def test_the_used_file_is_central_and_a_stranger_is_not(language):
    sample = SAMPLES[language]
    stranger = f"elsewhere/other.{sample.library.rpartition('.')[2]}"
    files = {
        sample.library: sample.defines,
        sample.user: sample.uses,
        stranger: sample.defines.replace("Store", "Shelf"),
    }
    facts = {path: facts_of(outline(path, text.encode()), language_of(path)) for path, text in files.items()}
    manifests = {"go": {"go.mod": "example.com/x"}, "dart": {"pubspec.yaml": "x"}}
    graph = build_graph(facts, files, Resolver(facts, manifests.get(language, {})))
    assert graph.linked == [sample.library]
    assert "save" in graph.symbols[sample.library].split()
