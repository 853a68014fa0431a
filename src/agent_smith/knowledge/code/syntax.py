"""Syntax trees, for the languages that have a grammar here."""

from functools import cache, lru_cache
from importlib import import_module
from time import thread_time
from typing import TYPE_CHECKING

from agent_smith.knowledge.code.listing import Listing

if TYPE_CHECKING:
    from tree_sitter import Language, Tree

# By language. The second is tried if the first finds errors: a header may be C++, and TypeScript may be TSX.
_GRAMMARS = {
    **{name: (name,) for name in "bash cpp go java javascript kotlin python ruby rust swift".split()},  # noqa: SIM905
    "c": ("c", "cpp"),
    "csharp": ("c_sharp",),
    "php": ("php:php",),
    "typescript": ("typescript:typescript", "typescript:tsx"),
}
_MOST_BYTES = 2_000_000
_SECONDS = 3  # of the processor's time, for one file
_READ = 4096  # bytes; between reads other threads can run


@lru_cache(maxsize=8)
def tree_of(listing: Listing) -> "Tree | None":
    data, tree = listing.code.encode(errors="replace"), None
    for name in _GRAMMARS.get(listing.language, ()) if len(data) <= _MOST_BYTES else ():
        tree = _parse(data, _grammar(name))
        if tree is None or not tree.root_node.has_error:
            break
    return tree


def _parse(data: bytes, grammar: "Language") -> "Tree | None":
    from tree_sitter import Parser

    deadline = thread_time() + _SECONDS
    tree = Parser(grammar).parse(lambda at, _: data[at : at + _READ] if thread_time() < deadline else b"")
    return tree if thread_time() < deadline else None


@cache
def _grammar(name: str) -> "Language":
    from tree_sitter import Language

    package, _, dialect = name.partition(":")
    module = import_module(f"tree_sitter_{package}")
    return Language(getattr(module, f"language_{dialect}" if dialect else "language")())
