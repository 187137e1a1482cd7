"""What no grammar reads as it stands: components, Dart, and C behind macros."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from genome.parsing.parse import outline


def names(path, source):
    return [each.qualified for each in outline(path, source.encode()).definitions]


@pytest.mark.parametrize("extension", ["c", "h"])
@pytest.mark.parametrize(
    "source",
    [
        "LIB_API int load(void);",
        "LIB_PUBLIC(Node *) load(const char *text);",
        "extern DECLSPEC int LIBCALL load(Uint32 flags) { return (int) LIMIT; }",
        "LIB_API int (load) (State *state);",
        "ZEXTERN int ZEXPORT load OF((z_streamp stream, int flush));",
        "__declspec(dllexport) unsigned long long __stdcall load(int a);",
        "LIB_API BOOL WINAPI load(int a);",
        'DEPRECATED("use (b)") lib_export void load(int *a) LIB_NONNULL(1);',
        "__BEGIN_DECLS\nLIB_API\nunsigned long\nload(int a) { if (a) FAIL(a); }\n__END_DECLS\n",
    ],
)
def test_a_function_behind_macros(extension, source):
    assert names(f"a.{extension}", source) == ["load"]


@pytest.mark.parametrize(
    "head",
    [
        "class GEO_API Tile : public Cache {",
        "struct geo_export Tile final {",
        'class GEO_API DEPRECATED("old") Tile: Cache {',
        "class [[nodiscard]] GEO_API Tile {",
        "class Geo_Visible Tile : Cache {",
        "struct DllExport Tile {",
        "class GEO_API // exported\n  Tile {",
        "class GEO_API Tile : public QObject { Q_OBJECT",
        "class __declspec(dllexport) Tile {",
        "QT_BEGIN_NAMESPACE\nclass Q_CORE_EXPORT Tile\n{\n  Q_OBJECT\n  Q_PROPERTY(int a READ a)",
        "UCLASS(Blueprintable)\nclass GAME_API Tile {\n  GENERATED_BODY()",
    ],
)
def test_a_class_behind_macros(head):
    source = (
        f"{head}\npublic:\n  GEO_API static int Evict(int zoom) LOCKS(mutex);\n}};\nclass URL : Tile {{}};\n"
    )
    assert names("a.h", source) == ["Tile", "Tile.Evict", "URL"]


def test_a_function_that_returns_a_function():
    assert names("a.hpp", "LIB_API std::function<void(int)> load(int a);") == ["load"]


def test_a_component_is_its_scripts():
    source = """<template><CartRow v-if="a > b">function no() {}</CartRow></template>
        <!-- <script>function old() {}</script> -->
        <script type="application/ld+json">{ "a": function data() {} }</script>
        <p>{{ '<!--' }}</p><script src="./cart.ts" />
        <script>export default { methods: { total() {} } }</script>
        <script setup lang="tsx" generic="T extends Row<Item>">const row = () => <Cell />; function pay() {}</script>"""
    found = outline("a.vue", source.encode())
    assert [each.name for each in found.definitions] == ["default", "total", "row", "pay"]
    assert found.imports == ("./cart.ts",)
    assert "CartRow" in found.names
    assert found.definitions[2].calls == ("Cell",)


def test_dart_declarations():
    source = r"""
        typedef Done = void Function(int);
        final rates = <String, int>{'a': 1};
        abstract class Cart<T extends Item> extends Base<T> with Log {
          final void Function(int) done;
          Cart(this.a, {this.b = const {}}) : c = {}, super(a) { start(); }
          factory Cart.from(x) => Cart('${x['a']} }', r'\');
          int get total => a;
          bool operator ==(Object other) => true;
          @Deprecated('old')
          Future<List<int>> load<R>(int a) async { /* } */ return []; }
          (int, int) pair() => (1, 2);
        }
        enum Size { small(1), large(2); String label() => ''; }
        extension Money on int { void round() {} }
        void main() {}"""
    members = [f"Cart.{name}" for name in ("Cart", "from", "total", "operator", "load", "pair")]
    assert names("a.dart", source) == [
        "Done",
        "rates",
        "Cart",
        *members,
        "Size",
        "Size.label",
        "Money",
        "Money.round",
        "main",
    ]


SPELLED = (
    "class enum import A get operator @ . ( ) { } [ < > = ; : ' \" é \n /* // <script> </script> LIB_API"
)
PIECES = SPELLED.split(" ")


@given(st.lists(st.sampled_from(PIECES), max_size=30), st.sampled_from(["dart", "dart", "svelte", "h"]))
def test_any_text_gives_ranges_inside_the_file(pieces, extension):
    data = " ".join(pieces).encode()
    for each in outline(f"a.{extension}", data).definitions:
        assert 0 <= each.start_byte < each.end_byte <= len(data)
