"""Finds the headings, code, tables and prose of a markdown text, and drops markup that says nothing.

Everything that reads markdown uses this. It takes one pass over the lines and builds no tree, so time and
memory stay linear whatever a file holds. Rich draws the terminal's markdown from markdown-it's tokens.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

Kind = Literal["heading", "code", "table", "prose", "links"]

_FENCE = re.compile(r"[ \t>]{0,40}(`{3,20}(?=[^`]{0,200}$)|~{3,20}(?=.{0,200}$))")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(?=\S)")
_UNDERLINE = re.compile(r"(={3,}|-{3,})\s*$")
_TABLE_RULE = re.compile(r"(?=[^|]*\|)(?=[^-]*-)[-|: \t]+$")
_LINK = r"!?\[((?:[^\[\]\n]|\[[^\[\]\n]{0,80}\]){0,300})\]\(((?:[^()\n]|\([^()\n]{0,80}\)){0,500})\)"
_LINK_LINE = re.compile(rf"\s*+(?:[-+*]|\d+\\?\.)?[\s*#]*+{_LINK}[\s*|]*$")
_LEADER_LINE = re.compile(r"(?:\. ?){4}\s*\d+\s*$")
_MARKUP = re.compile(
    rf"{_LINK}|(?P<code>`[^`\n]{{1,300}}`)|\\(?P<escaped>[-.()\[\]_*#+!{{}}<>])"
    r"|<a (?:name|id)=[^<>]{1,300}>(?:</a>)?|</?div\b[^<>]{0,300}>|\{\.[\w .-]{1,80}\}|\{#[\w-]{1,80}\}"
)
_INVISIBLE = re.compile(r"\s*(?:<style>(?:(?!<style>).)*?</style>|<!--(?:(?!<!--).)*?-->)\s*", re.DOTALL)
_WEB_LINK_TARGET = re.compile(r"\]\(https?://[^()\s]{0,500}\)")


@dataclass(frozen=True, slots=True)
class Block:
    kind: Kind
    start: int
    text: str  # as written, but for a heading, which is its bare title
    level: int = 0


@dataclass(frozen=True, slots=True)
class CodeBlock:
    start: int
    end: int  # both fences lie within these
    opening: str  # the first line
    language: str
    fence: str  # a line that closes it
    code: str
    closed: bool

    @property
    def code_start(self) -> int:
        return self.start + len(self.opening) + 1


def blocks(text: str) -> Iterator[Block]:
    lines = text.split("\n")
    at = offset = 0
    while at < len(lines):
        kind, end = _next_block(lines, at)
        written = "\n".join(lines[at:end])
        if kind == "heading":
            yield _heading(written, offset)
        elif kind and not (kind == "prose" and _INVISIBLE.fullmatch(written)):
            yield Block(kind, offset, written)
        offset += len(written) + 1
        at = end


def code_blocks(text: str) -> list[CodeBlock]:
    return [code_block(block) for block in blocks(text) if block.kind == "code"]


def code_block(block: Block) -> CodeBlock:
    """The parts of a block of the kind `code`."""
    opening, _, rest = block.text.partition("\n")
    fence = _FENCE.match(opening)
    assert fence
    body, _, last = rest.rpartition("\n")
    closed = _closes(last, fence)
    language = opening[fence.end() :].strip().lower()
    end = block.start + len(block.text)
    return CodeBlock(block.start, end, opening, language, fence[0], body if closed else rest, closed)


def without_code(text: str) -> str:
    """Spaces stand in place of the code blocks, so that offsets hold."""
    pieces, end = [], 0
    for block in code_blocks(text):
        pieces += [text[end : block.start], " " * (block.end - block.start)]
        end = block.end
    return "".join([*pieces, text[end:]])


def plain(markdown: str) -> str:
    """Without anchors, escapes and links that lead nowhere outside their site. Code stays as it is."""
    return _MARKUP.sub(_plain, markdown)


def link_labels(markdown: str) -> str:
    """With each link and image replaced by its label."""
    return re.sub(_LINK, r"\1", markdown)


def without_link_targets(text: str) -> str:
    return _WEB_LINK_TARGET.sub("]", text)


def _plain(match: re.Match[str]) -> str:
    label, target = match[1], match[2]
    if label is None:
        return match["code"] or match["escaped"] or ""
    if target.startswith("http") and match[0][0] != "!":
        return f"[{plain(label)}]({target})"
    is_code = match.start() and match.string[match.start() - 1].isalnum() and match[0][0] != "!"
    return match[0] if is_code and match[0].isascii() else plain(label)  # handlers[name](event)


def _heading(written: str, start: int) -> Block:
    if marks := _HEADING.match(written):
        title, level = written[marks.end() :].rstrip(), len(marks[1])
        title = title.rstrip("#") if title.rstrip("#").endswith(" ") else title
    else:
        title, _, underline = written.partition("\n")
        level = 1 if underline[0] == "=" else 2
    return Block("heading", start, link_labels(plain(title)).strip(), level)


def _next_block(lines: list[str], at: int) -> tuple[Kind | None, int]:
    """The kind of the block that starts at this line, and the line after it. None is nothing to index."""
    line = lines[at]
    following = lines[at + 1] if at + 1 < len(lines) else ""
    if not line.strip():
        return None, at + 1
    if fence := _FENCE.match(line):
        for end in range(at + 1, len(lines)):
            if _closes(lines[end], fence):
                return "code", end + 1
        return "code", len(lines)
    if line.startswith("<style>"):
        for end in range(at, min(at + 200, len(lines))):
            if lines[end].rstrip().endswith("</style>"):
                return None, end + 1
    # A "heading" as long as a paragraph is one.
    if _HEADING.match(line) and len(line) < 400:
        return "heading", at + 1
    if _UNDERLINE.match(following) and len(line) < 120 and line[0].isalnum():
        return "heading", at + 2
    end = at + 1
    if _starts_table(lines, at):
        while end < len(lines) and "|" in lines[end]:
            end += 1
        return "table", end
    while end < len(lines) and not _ends_prose(lines, end):
        end += 1
    return _prose_kind(lines[at:end]), end


def _closes(line: str, fence: re.Match[str]) -> bool:
    """A fence in a quotation closes only a block that began in one."""
    return fence[1] in line and not line.strip(" \t\r" + fence[0])


def _starts_table(lines: list[str], at: int) -> bool:
    return "|" in lines[at] and at + 1 < len(lines) and bool(_TABLE_RULE.match(lines[at + 1]))


def _ends_prose(lines: list[str], at: int) -> bool:
    line = lines[at]
    return not line.strip() or bool(_FENCE.match(line) or _HEADING.match(line)) or _starts_table(lines, at)


def _prose_kind(lines: list[str]) -> Kind | None:
    links = [match for line in lines if "](" in line and (match := _LINK_LINE.match(line))]
    if len(links) == len(lines) and all(link[2].startswith("#") for link in links):
        return None  # a table of contents: it repeats the headings
    pointers = len(links) + sum(1 for line in lines if _LEADER_LINE.search(line[-40:]))
    return "links" if pointers >= max(2, 0.6 * len(lines)) else "prose"
