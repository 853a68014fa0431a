"""A file's own sections, and its division into a given number of stretches along them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

from agent_smith.knowledge.code.definitions import definitions
from agent_smith.knowledge.whole.file import Stretch, WholeFile
from agent_smith.question.places import NUMBER, is_heading_of, number_in
from agent_smith.text.markdown import Block, blocks
from agent_smith.text.sentences import STOPS

_NUMBERED = re.compile(
    rf"(?:([^\W\d]{{3,12}}\.? |§ ?|第))?({NUMBER})(?(1)(?![a-zA-Z\d])|(?=[.):]?\s))[章节節条]?[\s.):–—-]*"
)
_CONTENTS_LINE = re.compile(r"(?:\. ?){2}\s*\d+$")
_PAGE_ENTRY = re.compile(r"(?:…|\. ?\. ?\.) ?\d")
_LONGEST_TITLE = 70  # characters of a line that stands for a heading in plain text
_SMALLEST = 200  # characters of a stretch


@dataclass(frozen=True, slots=True)
class OutlineSection:
    stretch: Stretch  # with its subsections
    label: str  # the word before its number, such as "chapter"
    number: str  # such as "2.1" or "b"
    name: str  # the rest of its title


@lru_cache(maxsize=4)
def outline(file: WholeFile) -> list[OutlineSection]:
    """In the file's order, so a section comes before its subsections."""
    if code := file.listing:
        defined = [one for one in definitions(code) if one.kind != "value"]
        return [
            OutlineSection(Stretch(one.name, *code.span(one.lines)), "", "", one.path[-1]) for one in defined
        ]
    found = list(blocks(file.text))
    headings = [block for block in found if block.kind == "heading"]
    if len(headings) < 2:
        headings = sorted([*headings, *_plain_headings(found)], key=lambda block: block.start)
    headings = [block for block in headings if not _CONTENTS_LINE.search(block.text)]
    titles = [_read_title(block.text) for block in headings]
    ends = _ends(headings, [number for _, number, _ in titles], len(file.text))
    return [
        OutlineSection(Stretch(block.text, block.start, end), *title)
        for block, title, end in zip(headings, titles, ends, strict=True)
    ]


def _plain_headings(found: Sequence[Block]) -> Iterator[Block]:
    """A short line that stands alone and is no sentence, or that begins "Chapter 3"."""
    for block in found:
        line, _, rest = block.text.strip().partition("\n")
        if block.kind == "prose" and len(line) <= _LONGEST_TITLE and line[0].isalnum():
            labelled = all(_read_title(line)[:2]) and not line[0].islower() and line.count(" ") < 2
            if labelled or not (rest or line.endswith((*STOPS, *',:;"”'))):
                yield Block("heading", block.start, line.strip(), level=7 if labelled else 8)


def _read_title(title: str) -> tuple[str, str, str]:
    found = _NUMBERED.match(title)
    is_word = found and not found[1] and not re.search(r"\d", found[2]) and title[found.end(2)] == " "
    if not found or is_word:  # "A survey"
        return "", "", title
    return (found[1] or "").strip(" .").casefold(), number_in(found[2]), title[found.end() :]


def _ends(headings: Sequence[Block], numbers: Sequence[str], size: int) -> list[int]:
    ends, unfinished, ranks = [size] * len(headings), list[int](), _ranks(headings, numbers)
    for at, heading in enumerate(headings):
        while unfinished and ranks[unfinished[-1]] >= ranks[at]:
            ends[unfinished.pop()] = heading.start
        unfinished.append(at)
    return ends


def _ranks(headings: Sequence[Block], numbers: Sequence[str]) -> list[tuple[int, ...]]:
    """A PDF's headings are often all of one level, and only their numbers show that 2.1 is part of 2.

    One without a number, such as a figure's large label, ends no section while the numbers go on rising.
    """
    ranks: list[tuple[int, ...]] = [
        (heading.level, number.count(".")) for heading, number in zip(headings, numbers, strict=True)
    ]
    for before, after in pairwise(at for at, number in enumerate(numbers) if number):
        if _order(numbers[after]) > _order(numbers[before]):
            for at in range(before + 1, after):
                if ranks[at] < ranks[after] or not numbers[after].isalpha():
                    ranks[at] = max(ranks[at], (*ranks[before], ranks[at][0]))
    return ranks


def _order(number: str) -> list[tuple[bool, str]]:
    return [(part.isalpha(), part.zfill(6)) for part in number.split(".")]


def top_sections(file: WholeFile, within: Stretch) -> list[OutlineSection]:
    """The outermost. For one that fills nearly all of it, as a title's does, its subsections."""
    found: list[OutlineSection] = []
    for section in outline(file):
        place = section.stretch
        after = found[-1].stretch.end if found else within.start
        if after <= place.start and place.end <= within.end and place.size < within.size * 0.9:
            found.append(section)
    return found


def divide(file: WholeFile, stretch: Stretch, most: int) -> list[Stretch]:
    """At most so many stretches that together are all of this one, but for its contents and index."""
    even = max(stretch.size // most, _SMALLEST)
    pieces = list(_pieces(file, stretch, even, stretch.size // 2 if most > 1 else stretch.size))
    joined: list[list[Stretch]] = []
    for piece in [piece for piece in pieces if not _lists_pages(piece.title, file.text_of(piece))] or pieces:
        if joined and (_size(joined[-1]) < _SMALLEST or _size(joined[-1]) + piece.size < even // 4):
            joined[-1].append(piece)
        else:
            joined.append([piece])
    while len(joined) > most:
        at = min(range(len(joined) - 1), key=lambda at: _size(joined[at]) + _size(joined[at + 1]))
        joined[at : at + 2] = [joined[at] + joined[at + 1]]
    titles = list(map(_title, joined))
    if len(joined) > 1 and len(set(titles)) == 1:
        titles = [f"{title} part {at} of {len(titles)}".strip() for at, title in enumerate(titles, 1)]
    return [Stretch(title, run[0].start, run[-1].end) for title, run in zip(titles, joined, strict=True)]


def _pieces(file: WholeFile, stretch: Stretch, even: int, longest: int) -> Iterator[Stretch]:
    if stretch.size <= min(longest, 3 * even):
        yield stretch
    elif sections := top_sections(file, stretch):
        starts = {stretch.start: stretch.title} | {one.stretch.start: one.stretch.title for one in sections}
        for start, end in pairwise([*starts, stretch.end]):
            yield from _pieces(file, Stretch(starts[start], start, end), even, stretch.size)
    else:
        yield from evenly(file, stretch, -(-stretch.size // even))


def evenly(file: WholeFile, stretch: Stretch, count: int) -> list[Stretch]:
    """Cut between paragraphs, or else lines, sentences or words."""
    step = stretch.size // count
    cuts = [stretch.start]
    for place in (stretch.start + number * step for number in range(1, count)):
        near = (
            file.text.rfind(gap, place - step // 5, place) + len(gap) for gap in ("\n\n", "\n", ". ", " ")
        )
        cuts.append(next((cut for cut in near if cut > max(cuts[-1], 1)), place))
    return [replace(stretch, start=start, end=end) for start, end in pairwise([*cuts, stretch.end])]


def _lists_pages(title: str, text: str) -> bool:
    """By its title too, since a price list has the same shape."""
    named = is_heading_of("table of contents", title) or title.casefold().endswith("index")
    return named and len(_PAGE_ENTRY.findall(text)) > len(text) / 150 + 5


def _size(run: Sequence[Stretch]) -> int:
    return sum(piece.size for piece in run)


def _title(run: Sequence[Stretch]) -> str:
    titles = list(dict.fromkeys(piece.title[:_LONGEST_TITLE] for piece in run if piece.title))
    return "; ".join(titles) if len(titles) < 3 else f"{titles[0]} … {titles[-1]}"
