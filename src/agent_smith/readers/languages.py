"""Source files, and the name of their language on a code fence."""

from pathlib import PurePath

_NAMES = {
    "bash": ".sh .bash .zsh .fish",
    "batch": ".bat .cmd",
    "c": ".c .h",
    "clojure": ".clj .cljs",
    "cmake": ".cmake cmakelists.txt",
    "cpp": ".cc .cpp .cxx .hh .hpp .cu .ino",
    "csharp": ".cs",
    "css": ".css .scss .sass .less",
    "dart": ".dart",
    "diff": ".diff .patch",
    "dockerfile": "dockerfile containerfile",
    "elixir": ".ex .exs",
    "erlang": ".erl",
    "fortran": ".f90 .f95",
    "fsharp": ".fs",
    "go": ".go",
    "graphql": ".graphql .gql",
    "groovy": ".groovy .gradle jenkinsfile",
    "haskell": ".hs",
    "hcl": ".tf .hcl",
    "html": ".vue .svelte .astro .twig .jinja .j2 .erb",
    "ini": ".ini .cfg .conf .properties",
    "java": ".java",
    "javascript": ".js .mjs .cjs .jsx",
    "json": ".jsonc .json5",
    "julia": ".jl",
    "kotlin": ".kt .kts",
    "latex": ".tex .bib",
    "lisp": ".lisp .el .scm",
    "lua": ".lua",
    "make": ".mk makefile justfile",
    "nix": ".nix",
    "objc": ".m .mm",
    "ocaml": ".ml .mli",
    "perl": ".pl .pm",
    "php": ".php",
    "powershell": ".ps1",
    "protobuf": ".proto",
    "python": ".py .pyi .pyx",
    "r": ".r",
    "ruby": ".rb .rake gemfile rakefile",
    "rust": ".rs",
    "scala": ".scala",
    "solidity": ".sol",
    "sql": ".sql",
    "swift": ".swift",
    "toml": ".toml",
    "typescript": ".ts .mts .tsx",
    "vb": ".vb",
    "xml": ".xml .xsd",
    "yaml": ".yaml .yml",
    "zig": ".zig",
}
_LANGUAGES = {name: language for language, names in _NAMES.items() for name in names.split()}
LANGUAGES = frozenset(_NAMES)


def language_of(name: str) -> str | None:
    path = PurePath(name.lower())
    return _LANGUAGES.get(path.name) or _LANGUAGES.get(path.suffix)
