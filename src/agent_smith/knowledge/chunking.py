"""Cuts a document into passages that are short enough for a small model and make sense alone."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b

from agent_smith.knowledge.code.definitions import Definition, definitions
from agent_smith.knowledge.code.listing import Listing, listing_in, name_lines
from agent_smith.text.markdown import Block, Kind, blocks, code_block, plain, without_link_targets
from agent_smith.text.sentences import SENTENCE_BREAK

CHUNKING_VERSION = 2  # raise it when passages are cut differently: every file is then read again
ENOUGH = 250  # a passage this long ends at the next paragraph
LIMIT = 700
CODE_LIMIT = 1100  # code this long still stays whole

# Where to cut text that is too long, best first: list items, sentences, lines, clauses, words.
_PROSE_CUTS = (
    r"\n(?=[ \t]{0,8}(?:[-+*]|\d+\.) )",
    SENTENCE_BREAK.pattern,
    r"\n",
    r"[;,，；]",
    " ",
)
_CODE_CUTS = (r"\n\n+(?=\S)", r"\n\n+", r"\n", ",", " ")


@dataclass(frozen=True, slots=True)
class Passage:
    heading: str  # the headings above it, joined by " > "
    text: str
    start: int  # its place in the document's text
    end: int
    page: int | None = None
    navigation: bool = False  # a list of links, which points at answers and holds none
    # In a source file. They are no part of the digest, so an edit further up leaves the vector as it is.
    first_line: int | None = None
    last_line: int | None = None

    @property
    def digest(self) -> str:
        return blake2b(wording(self.heading, self.text).encode(), digest_size=12).hexdigest()


@dataclass(frozen=True, slots=True)
class _Piece:
    kind: Kind
    text: str
    start: int
    end: int


def wording(heading: str, text: str) -> str:
    """What is embedded. It leaves out the file's name, so a renamed file keeps its vectors."""
    return f"{heading}\n{without_link_targets(text)}".strip()


def shown_heading(heading: str, first_line: int | None, last_line: int | None) -> str:
    lines = name_lines(first_line, last_line) if first_line and last_line else ""
    return ", ".join(filter(None, (heading, lines)))


def split(text: str, page_starts: Sequence[int] = ()) -> list[Passage]:
    if not page_starts and (listing := listing_in(text)):
        return list(_source_passages(listing))
    found: list[Passage] = []
    for heading, section in _sections(text):
        pages: dict[int, list[_Piece]] = {}
        for block in section:
            for piece in _pieces(block, page_starts):
                if any(character.isalnum() for character in piece.text):
                    pages.setdefault(bisect_right(page_starts, piece.start), []).append(piece)
        for page, pieces in pages.items():
            for group in _groups(pieces):
                joined = "\n\n".join(piece.text for piece in group)
                links = group[-1].kind == "links"
                found.append(Passage(heading, joined, group[0].start, group[-1].end, page or None, links))
    return found


def _source_passages(listing: Listing) -> Iterator[Passage]:
    """A definition is one passage if it can be. Short neighbours share one, and a long one is cut."""
    groups: list[tuple[tuple[str, ...], list[str], range]] = []
    for outer, name, lines in _source_pieces(listing):
        if groups and groups[-1][0] == outer:
            _, names, before = groups[-1]
            sizes = [_size(listing.text(one)) for one in (before, lines)]
            if min(sizes) < ENOUGH and sum(sizes) <= LIMIT:
                groups[-1] = outer, [*names, name], range(before.start, lines.stop)
                continue
        groups.append((outer, [name], lines))
    for outer, names, lines in groups:
        heading = " > ".join(filter(None, (*outer, ", ".join(dict.fromkeys(filter(None, names))))))
        code, (offset, _), line = listing.text(lines), listing.span(lines), lines.start
        for start, part in [(offset, code)] if _size(code) <= CODE_LIMIT else _cut(code, offset, _CODE_CUTS):
            kept, blank = part.strip("\n"), len(part) - len(part.lstrip("\n"))
            if any(character.isalnum() for character in kept):
                start, first = start + blank, line + blank
                last = first + kept.count("\n")
                yield Passage(
                    heading, listing.fenced(kept), start, start + len(kept), None, False, first, last
                )
            line += part.count("\n")


def _source_pieces(listing: Listing) -> Iterator[tuple[tuple[str, ...], str, range]]:
    """Runs of lines that together are the file: each with what it stands in, and its own name if any."""
    line, around = 1, list[Definition]()
    end = range(len(listing.lines) + 1, len(listing.lines) + 2)
    found = [one for one in definitions(listing) if one.kind != "value"]
    for one in (*found, Definition((), "value", end, end.start)):
        if one.lines.start < line:
            continue
        while around and around[-1].lines.stop <= one.lines.start:
            outer = around.pop()
            if line < outer.lines.stop:
                yield outer.path, "", range(line, outer.lines.stop)
                line = outer.lines.stop
        if line < one.lines.start:
            yield around[-1].path if around else (), "", range(line, one.lines.start)
        line = one.lines.start
        if one.path and _size(listing.text(one.lines)) <= CODE_LIMIT:
            yield one.path[:-1], one.path[-1], one.lines
            line = one.lines.stop
        else:
            around.append(one)


def _sections(text: str) -> Iterator[tuple[str, list[Block]]]:
    trail: list[Block] = []
    section: list[Block] = []
    for block in (*blocks(text), Block("heading", len(text), "", level=-1)):
        if block.kind != "heading":
            section.append(block)
            continue
        if trail and not section and block.level <= trail[-1].level:
            section = [replace(trail[-1], kind="prose")]  # such as a slide with only a title
        if section:
            yield " > ".join(dict.fromkeys(above.text for above in trail if above.text)), section
        trail = [*(above for above in trail if above.level < block.level), block]
        section = []


def _groups(pieces: list[_Piece]) -> list[list[_Piece]]:
    groups: list[list[_Piece]] = []
    size = 0
    for at, piece in enumerate(pieces):
        added = _size(piece.text)
        if at and _joins(pieces[at - 1], piece, size, added, pieces[at + 1 : at + 2]):
            groups[-1].append(piece)
            size += added
        else:
            groups.append([piece])
            size = added
    return groups


def _joins(last: _Piece, piece: _Piece, size: int, added: int, following: list[_Piece]) -> bool:
    if "links" in (last.kind, piece.kind):
        return piece.kind == "links" and (last.kind == "links" or size < 100) and size + added <= LIMIT
    if last.kind == "prose" and (piece.kind != "prose" or last.text.endswith(":")):
        # Code, a table or a list stays with the words that lead into it.
        return size < ENOUGH or size + added <= CODE_LIMIT + ENOUGH
    if size + added > LIMIT:
        return size < 80
    if piece.kind == "prose" and following and following[0].kind == "code":
        return size < ENOUGH and size + added + _size(following[0].text) <= LIMIT
    return size < ENOUGH or piece.kind == "code" or (added < 120 and not following)


def _pieces(block: Block, page_starts: Sequence[int]) -> Iterator[_Piece]:
    if block.kind == "code":
        yield from _code_pieces(block)
    elif block.kind == "table":
        yield from _table_pieces(block)
    else:
        end = block.start + len(block.text)
        turns = page_starts[bisect_right(page_starts, block.start) : bisect_right(page_starts, end - 1)]
        for first, last in zip((block.start, *turns), (*turns, end), strict=True):
            for start, part in _cut(block.text[first - block.start : last - block.start], first, _PROSE_CUTS):
                yield _Piece(block.kind, plain(part).strip(), start, start + len(part.rstrip()))


def _code_pieces(block: Block) -> Iterator[_Piece]:
    if _size(block.text) <= CODE_LIMIT:
        yield _Piece("code", block.text, block.start, block.start + len(block.text))
        return
    whole = code_block(block)
    for start, part in _cut(whole.code, whole.code_start, _CODE_CUTS):
        lines = (whole.opening, part.strip("\n"), whole.fence)
        yield _Piece("code", "\n".join(lines), start, start + len(part))


def _table_pieces(block: Block) -> Iterator[_Piece]:
    names, rule, *rows = block.text.split("\n")
    if not rows or _size(_row(names)) > 4 * LIMIT:
        yield from _pieces(replace(block, kind="prose"), ())
        return
    header = f"{_row(names)}\n{re.sub('-{4,}', '---', _row(rule))}"
    offset = block.start + len(names) + len(rule) + 2
    start, size, kept = block.start, 0, list[str]()
    for written in rows:
        row = _row(written)
        if kept and size + _size(row) > max(LIMIT - _size(header), ENOUGH):
            yield _Piece("table", "\n".join((header, *kept)), start, offset - 1)
            start, size, kept = offset, 0, []
        if _size(row) > CODE_LIMIT:
            for at, part in _cut(written, offset, (r"(?= \| )", *_PROSE_CUTS)):
                yield _Piece("table", f"{header}\n{_row(part)}", at, at + len(part))
            start = offset + len(written) + 1
        else:
            kept.append(row)
            size += _size(row) + 1
        offset += len(written) + 1
    if kept:
        yield _Piece("table", "\n".join((header, *kept)), start, offset - 1)


def _row(written: str) -> str:
    return " ".join(plain(written).split())


def _cut(text: str, start: int, cuts: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Parts of about equal size, each with its offset, cut at the best kind of place that there is."""
    size = _size(text)
    if size <= LIMIT or (size <= 2 * LIMIT and "](" in text and _size(plain(text)) <= LIMIT):
        yield start, text
        return
    longest = len(text) * LIMIT // size
    even = len(text) / -(-size // LIMIT)
    places = [match.end() for match in re.finditer(cuts[0], text)] if cuts else range(0, len(text), longest)
    begin = last = 0
    for place in (*places, len(text)):
        if last > begin and (place - begin > longest or (last + place) / 2 - begin > even * 1.1):
            yield from _cut(text[begin:last], start + begin, cuts[1:])
            begin = last
        last = place
    if begin < len(text):
        yield from _cut(text[begin:], start + begin, cuts[1:])


def _size(text: str) -> int:
    """Characters, with those of other scripts counted for more, as they are in tokens."""
    return len(text) if text.isascii() else (len(text) + len(text.encode())) // 2
