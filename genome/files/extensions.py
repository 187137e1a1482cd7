"""Classifying files by extension. This knows far more languages than are parsed."""

_PROGRAMS = """abap ada adb ads agda ahk al apex applescript as ashx asm asmx astro au3 awk bal bas bash bat bats bb
    bicep bzl c c++ cairo cbl cc cfc cfm cjs cl clj cljc cljs cls cmake cmd cob coffee cpp cppm cpy cr cs csh csx
    cts cu cuh cxx d dart dpr e el elm erl escript ets ex exs f f03 f08 f77 f90 f95 fish fnl for frag frm fs fsi fsx
    gd gjs gleam glsl go gradle groovy gts gvy h h++ hack hh hlsl hpp hrl hs hx hxx hy idr inc inl ino ipp ipynb ixx
    janet java jbuilder jl js jsx ksh kt kts lean lhs lisp lpr lsp lua luau m metal mjs mk ml mli mm mo mojo moon
    move mts nim nims nix nu nvue odin p pas php pkb pks pl plsql pm pony pp ps1 psm1 purs pxd py pyi pyw pyx qmd
    qml r rake raku rakumod rb re rego res resi rkt rmd robot roc rs s sas sbt sc scala scm sh sml sol ss st star sv
    svelte svh swift t tcc tcl tf thrift tpp trigger ts tsx v vala vb vba vbs vert vhd vhdl vim vue vy wat wgsl xq
    xqy zig zsh"""
_MARKUP = """adoc aidl ascx asp aspx axaml cshtml css dockerfile eex ejs erb feature ftl gohtml gql graphql graphqls
    gsp haml handlebars hbs heex htm html j2 jade jinja jinja2 jsp jspx latte leex less liquid markdown marko md mdx
    mjml mustache njk org pcss phtml prisma proto pug razor rbs rst sass scss slim sql storyboard styl templ tex
    tmpl tpl twig typ ui vm wxml wxss xaml xhtml xib xsl xslt"""
_MEDIA = """png jpg jpeg gif webp avif bmp ico icns tif tiff svg psd pdf mp3 mp4 mov webm ogg wav flac ttf otf woff
    woff2 eot zip gz tgz bz2 xz zst 7z tar jar whl exe dll so dylib class pyc wasm onnx sqlite parquet"""
_DATA = """b64 backup bak base64 cfg cnf conf config csv dat db dev dist enc encrypted env example hocon ini json json5
    jsonc jsonl list live local log lst old orig plist prod production properties sample staging test toml tsv txt xml
    yaml yml"""
_KINDS = {
    extension: kind
    for kind, extensions in (("program", _PROGRAMS), ("markup", _MARKUP), ("media", _MEDIA), ("data", _DATA))
    for extension in extensions.split()
}


def is_program(path: str) -> bool:
    """Whether it is in a programming language."""
    return _kind(path) == "program"


def is_source(path: str) -> bool:
    """Whether it is a program, a template, a style sheet, a schema or a document, and not data."""
    return _kind(path) in ("program", "markup")


def is_data(path: str) -> bool:
    """Whether it holds settings or records, or is named for a copy or an environment, as `secrets.prod` is."""
    return _kind(path) == "data"


def is_media(path: str) -> bool:
    """Whether it is an image, an archive or the like, with no text to read."""
    return _kind(path) == "media"


def _kind(path: str) -> str | None:
    _, dot, extension = path.rpartition(".")
    return _KINDS.get(extension.lower()) if dot else None
