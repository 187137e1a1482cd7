"""What a file's extension says that it holds, in far more languages than are parsed."""

_PROGRAMS = """abap ada adb ads agda ahk al apex applescript as asm astro au3 awk bal bas bash bat bats bb bicep bzl c
    c++ cairo cbl cc cfc cfm cjs cl clj cljc cljs cls cmake cmd cob coffee cpp cppm cpy cr cs csh csx cts cu cuh cxx
    d dart dpr e el elm erl escript ets ex exs f f03 f08 f77 f90 f95 fish fnl for frag frm fs fsi fsx gd gjs gleam glsl
    go gradle groovy gts gvy h h++ hack hh hlsl hpp hrl hs hx hxx hy idr inl ino ipp ipynb ixx janet java jl js jsx ksh
    kt kts lean lhs lisp lpr lsp lua luau m metal mjs mk ml mli mm mo mojo moon move mts nim nims nix nu odin p pas
    php pl pm pony pp ps1 psm1 purs pxd py pyi pyw pyx qml qmd r rake raku rakumod rb re rego res resi rkt rmd roc rs s
    sas sc scala scm sh sml sol ss st star sv svelte svh swift t tcl tf thrift tpp trigger ts tsx v vala vb vba vbs
    vert vhd vhdl vim vue vy wat wgsl xq xqy zig zsh"""
_MARKUP = """adoc ascx asp aspx axaml cshtml css dockerfile eex ejs erb feature ftl gohtml gql graphql graphqls gsp
    haml handlebars hbs heex htm html jade jinja jsp jspx latte leex less liquid markdown marko md mdx mjml mustache
    njk org pcss phtml prisma proto pug razor rbs rst sass scss slim sql storyboard styl templ tex twig typ ui vm wxml
    wxss xaml xhtml xib xsl xslt"""
_MEDIA = """png jpg jpeg gif webp avif bmp ico icns tif tiff svg psd pdf mp3 mp4 mov webm ogg wav flac ttf otf woff
    woff2 eot zip gz tgz bz2 xz zst 7z tar jar whl exe dll so dylib class pyc wasm onnx sqlite parquet"""
_KINDS = {
    extension: kind
    for kind, extensions in (("program", _PROGRAMS), ("markup", _MARKUP), ("media", _MEDIA))
    for extension in extensions.split()
}


def is_program(path: str) -> bool:
    """Whether it is in a programming language."""
    return _kind(path) == "program"


def is_source(path: str) -> bool:
    """Whether it is a program, a template, a style sheet, a schema or a document, as against data."""
    return _kind(path) in ("program", "markup")


def is_media(path: str) -> bool:
    """Whether it is an image, an archive or the like, with no text to read."""
    return _kind(path) == "media"


def _kind(path: str) -> str | None:
    _, dot, extension = path.rpartition(".")
    return _KINDS.get(extension.lower()) if dot else None
