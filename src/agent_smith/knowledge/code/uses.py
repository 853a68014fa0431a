"""The places where code uses a name. Types are not known, so `a.save()` and `b.save()` are alike."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from agent_smith.knowledge.code.definitions import definitions
from agent_smith.knowledge.code.listing import Listing
from agent_smith.knowledge.code.syntax import tree_of

if TYPE_CHECKING:
    from tree_sitter import Node

UseKind = Literal["call", "import", "mention"]

_IMPORTS = re.compile(
    r"import(_\w+)?|(namespace_)?use_declaration|using_(directive|declaration)|export_specifier"
)
_ARGUMENTS = re.compile(rb"(?:(?:::)?<[^()\n]{0,200}>|!|\?\.)? ?\(")
_COMMENT = re.compile(rb"(?:^|\s)(?:#|//|--|/\*)|^\s*[*;%]")


@dataclass(frozen=True, slots=True)
class NameUse:
    line: int
    kind: UseKind
    inside: str  # the definition that it stands in


def uses(listing: Listing, name: str) -> list[NameUse]:
    """One for each line, but for comments, strings and the name's own definitions."""
    defined = definitions(listing)
    own = {one.name_line for one in defined if one.path[-1] == name}
    found: dict[int, UseKind] = {}
    for line, kind in _occurrences(listing, name):
        if line in own:
            own.remove(line)  # the rest of the line may call it
        elif found.get(line) != "call":
            found[line] = kind
    holders = [one for one in defined if one.kind != "value" or len(one.lines) > 1]
    return [
        NameUse(line, kind, next((one.name for one in reversed(holders) if line in one.lines), ""))
        for line, kind in found.items()
    ]


def _occurrences(listing: Listing, name: str) -> Iterator[tuple[int, UseKind]]:
    tree, data = tree_of(listing), listing.code.encode(errors="replace")
    starts = [0, *(end.end() for end in re.finditer(b"\n", data))]
    for place in re.finditer(rb"(?<![\w\x80-\xff])%s(?![\w\x80-\xff])" % re.escape(name.encode()), data):
        line = bisect_right(starts, place.start())
        called = bool(_ARGUMENTS.match(data, place.end()))
        if tree is None:
            before = data[max(starts[line - 1], place.start() - 500) : place.start()]
            if not _COMMENT.search(before) and before.count(b'"') % 2 == 0:
                yield line, "call" if called else "mention"
        elif (node := tree.root_node.descendant_for_byte_range(*place.span())) and (
            kind := _kind(node, place.span(), called)
        ):
            yield line, kind


def _kind(node: "Node", span: tuple[int, int], called: bool) -> UseKind | None:
    if node.type == "preproc_arg":  # a macro's body is not parsed
        return "call" if called else "mention"
    if node.byte_range != span or re.search("comment|string|content|text|heredoc", node.type):
        return None
    parent = node.parent
    above = [parent, parent and parent.parent, parent and parent.parent and parent.parent.parent]
    if any(one and _IMPORTS.fullmatch(one.type) for one in above):
        return "import"
    if parent and parent.type.endswith(("function_declarator", "function_signature")):
        return "mention"  # a declaration in a header
    # Ruby, the shell, decorators and JSX call without brackets.
    callers = "command_name|decorator|jsx_(opening|self_closing)_element|body_statement"
    bare = parent and (re.fullmatch(callers, parent.type) or parent.child_by_field_name("method") == node)
    return "call" if called or bare else "mention"
