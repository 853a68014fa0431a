"""The classes, functions and constants that a source file defines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Literal

from agent_smith.knowledge.code.listing import Listing
from agent_smith.knowledge.code.syntax import tree_of

if TYPE_CHECKING:
    from tree_sitter import Language, Node, Query, Tree

# `extension` adds to a type that is defined elsewhere, as Rust's `impl` does.
DefinitionKind = Literal["type", "extension", "function", "value"]

# The grammars name their nodes alike, so one table serves them all.
_NODES: dict[DefinitionKind, str] = {
    "type": r"(abstract_class|class|interface|enum|struct|record|trait|protocol|object|annotation_type|alias"
    r"|type_?alias|delegate)_declaration|(class|type)_definition|(class|struct|enum|union)_specifier"
    r"|type_(spec|alias)|(struct|enum|union|trait|type|mod)_item|class|module",
    "extension": "impl_item",
    "function": r"(function|method|macro)_definition|(function|generator_function|protocol_function"
    r"|method|init|constructor)_declaration|function_(signature_)?item|(abstract_)?method_signature"
    r"|(singleton_)?method|method_elem|preproc_function_def",
    "value": r"variable_declarator|assignment(_expression)?|(const|static)_item|(const|var)_spec"
    r"|const_element|preproc_def|init_declarator|property_declaration|(public_)?field_definition|pair",
}
_RUNS = re.compile("function|method|lambda|closure|constructor|func_literal")
_LEADS_IN = re.compile(r"\s*(?:#(?!include|define|if|endif|else|pragma)|//|/\*|\*|--|@|\[[A-Z]|template\b)")
_NAME = re.compile(r"[^\W\d][\w$]*[?!]?|\$[\w$]*")
_BY_KEYWORD = re.compile(
    r"\s*(?:[a-z]+ +){0,3}?(?:(class|module|defmodule|object|trait|struct|interface|enum"
    r"|contract|message|service)"
    r"|defp?|defmacro|defn|defun|fn|fun|func|function|sub|proc|procedure|subroutine|macro"
    r"|create (?:or replace )?(?:table|view|function|procedure)(?: if not exists)?) +([\w.:]+[?!]?)"
    r"|\s*([\w.]+) *(?:<-|=) *function\b",
    re.IGNORECASE,
)
_NO_OWNERS = ("prototype", "this", "self", "module", "exports")
_NO_DEFINITIONS = frozenset("batch cmake css diff dockerfile ini latex make toml xml yaml".split())  # noqa: SIM905


@dataclass(frozen=True, slots=True)
class Definition:
    path: tuple[str, ...]  # its name, after those of what it is defined in
    kind: DefinitionKind
    lines: range  # with the comments and decorators above it
    name_line: int

    @property
    def name(self) -> str:
        return ".".join(self.path)


def definitions(listing: Listing) -> list[Definition]:
    """In the file's order, so each comes before those inside it."""
    tree = tree_of(listing)
    found: list[Definition] = []
    around: list[Definition] = []
    for one in _by_grammar(tree, listing) if tree else _by_indentation(listing):
        while around and one.name_line not in around[-1].lines:
            around.pop()
        first = one.lines.start
        floor = found[-1].name_line if found else 0
        while first - 1 > floor and _LEADS_IN.match(listing.lines[first - 2]):
            first -= 1
        outer = around[-1].path if around else ()
        found.append(replace(one, path=(*outer, *one.path), lines=range(first, one.lines.stop)))
        if len(one.lines) > 1:
            around.append(found[-1])
    return found


def _by_grammar(tree: "Tree", listing: Listing) -> Iterator[Definition]:
    from tree_sitter import QueryCursor

    data = listing.code.encode(errors="replace")
    captures = QueryCursor(_query(tree.language)).captures(tree.root_node)
    nodes = [(node, kind) for kind in _NODES for node in captures.get(kind, ())]
    function_end = 0
    for node, kind in sorted(nodes, key=lambda pair: (pair[0].start_byte, -pair[0].end_byte)):
        if kind == "value":
            value = node.child_by_field_name("value") or node.child_by_field_name("right")
            if value and re.fullmatch("arrow_function|function_expression|generator_function", value.type):
                kind = "function"
            elif node.start_byte < function_end or node.type == "pair" or _is_local(node):
                continue
        elif node.type.endswith("_specifier") and not node.child_by_field_name("body"):
            continue  # `struct point p;` only uses it
        if kind == "function":
            function_end = max(function_end, node.end_byte)
        names = _names(node)
        written = [data[name.start_byte : name.end_byte].decode(errors="replace") for name in names]
        path = [word for one in written for word in _NAME.findall(re.sub(r"<.*>|\[.*\]", "", one))]
        path = [word for word in path[:-1] if word not in _NO_OWNERS] + path[-1:]
        if path and not (kind == "value" and (len(path) > 1 or "[" in written[-1])):
            whole = node.parent if node.parent and node.parent.type == "decorated_definition" else node
            last = whole.end_point.row + bool(whole.end_point.column)
            lines = range(whole.start_point.row + 1, last + 1)
            yield Definition(tuple(path), kind, lines, names[-1].start_point.row + 1)


def _is_local(node: "Node") -> bool:
    while node.parent:
        node = node.parent
        if _RUNS.search(node.type):
            return True
    return False


def _names(node: "Node") -> list["Node"]:
    """Its own comes last, after that of a Go method's type."""
    fields = ("type",) if node.type == "impl_item" else ("name", "declarator", "left", "key", "property")
    name = next(filter(None, map(node.child_by_field_name, fields)), None)
    if name is None and node.type in ("const_element", "property_declaration"):
        name = next(
            (one for one in node.named_children if re.fullmatch("name|variable_declaration", one.type)), None
        )
        name = name.named_children[0] if name and name.named_children else name
    while name and name.type.endswith("declarator") and name.named_children:
        name = name.child_by_field_name("declarator") or name.named_children[0]
    receiver = node.child_by_field_name("receiver")
    owner = (
        receiver.named_children[0].child_by_field_name("type")
        if receiver and receiver.named_children
        else None
    )
    return [one for one in (owner, name) if one] if name else []


@cache
def _query(grammar: "Language") -> "Query":
    from tree_sitter import Query

    kinds = {
        grammar.node_kind_for_id(at) or ""
        for at in range(grammar.node_kind_count)
        if grammar.node_kind_is_named(at) and grammar.node_kind_is_visible(at)
    }
    patterns = (
        f"({one}) @{kind}" for kind, names in _NODES.items() for one in kinds if re.fullmatch(names, one)
    )
    return Query(grammar, " ".join(patterns))


def _by_indentation(listing: Listing) -> Iterator[Definition]:
    """For other languages: a line with a keyword and a name, and what is indented under it."""
    lines = listing.lines if listing.language not in _NO_DEFINITIONS else []
    for at, line in enumerate(lines):
        if not (found := _BY_KEYWORD.match(line[:300])):
            continue
        depth, last = len(line) - len(line.lstrip()), at
        for following in range(at + 1, len(lines)):
            rest = lines[following].lstrip()
            closes = re.match(r"[})\]]|end\b", rest, re.IGNORECASE)
            if rest and len(lines[following]) - len(rest) <= depth and not rest.startswith("{"):
                last = following if closes and len(lines[following]) - len(rest) == depth else last
                if not (closes and rest.rstrip().endswith(("{", "=", " do"))):  # the end of its parameters
                    break
            elif rest:
                last = following
        if path := tuple(_NAME.findall(found[2] or found[3])):
            yield Definition(path, "type" if found[1] else "function", range(at + 1, last + 2), at + 1)
