"""What a source file defines, uses and imports.

Positions are in the file's text, as `read_text` gives it. Byte ranges are half-open, and lines are inclusive.
"""

from msgspec import Struct


class Declaration(Struct, array_like=True, gc=False, kw_only=True):
    """The first fields of a `Definition`: what it is, and where."""

    name: str
    qualified: str
    """With the definitions around it, or the type it is attached to: `Class.method`."""
    kind: str
    """function, method, class, interface, enum, type, module, impl, macro or variable."""
    parent: int | None
    """The definition around it, as an index into `Outline.definitions`."""
    start_byte: int
    """With its decorators."""
    end_byte: int
    start_line: int
    end_line: int


class Definition(Declaration, kw_only=True):
    doc: tuple[int, int] | None = None
    """The bytes of its docstring, which is inside it, or else of the comment that ends just before it."""
    calls: tuple[str, ...] = ()
    """Bare names, each once, in order: `a.b()` gives `b`. A nested definition keeps its own."""
    references: tuple[str, ...] = ()
    """The other names in it, types, attributes and local variables among them."""


class Outline(Struct, array_like=True, gc=False, kw_only=True):
    """Empty for a file that is binary, minified, in no known language or too much for its grammar."""

    definitions: tuple[Definition, ...] = ()
    """In the file's order, a parent before its children."""
    imports: tuple[str, ...] = ()
    """Paths as written, and modules with dots between their parts: `from .a import b` gives `.a.b`."""
    names: tuple[str, ...] = ()
    """What is called or referred to outside every definition."""


class Declarations(Struct, array_like=True, gc=False):
    """Decoding an `Outline` as this skips the other fields."""

    definitions: tuple[Declaration, ...] = ()
