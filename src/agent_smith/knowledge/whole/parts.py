"""Finds in a file the part that a question points at, or names by its heading."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from agent_smith.knowledge.whole.file import Stretch, WholeFile
from agent_smith.knowledge.whole.outline import OutlineSection, outline, top_sections
from agent_smith.question.places import Pointer, is_heading_of, unit_of
from agent_smith.text.markdown import blocks
from agent_smith.text.sentences import SENTENCE_BREAK, STOPS
from agent_smith.text.terms import terms
from agent_smith.text.writing import counted

# Where to look in a file that has no such heading.
_AT_START, _AT_END = ("introduction", "abstract", "start"), ("conclusion", "end")
_EDGE = 2500  # characters of a file's start or end
_LONGEST_PARAGRAPH = 3000


class NoSuchPartError(LookupError):
    """Its message is for the user and the model."""


def pointed_at(file: WholeFile, pointer: Pointer, last: Sequence[Stretch] = ()) -> list[Stretch]:
    """`last` are the stretches that the last answer had of this file."""
    if pointer.unit in ("chapter", "section", "appendix"):
        return _sections(file, pointer)
    if pointer.unit == "page":
        if not file.page_starts:
            raise NoSuchPartError(
                f"{file.source} has no fixed pages, so “{pointer.written}” cannot be found."
            )
        if pointer.step:
            seen = [page for stretch in last for page in file.pages_of(stretch)] or [0]
            pointer = replace(
                pointer, numbers=(str((max if pointer.step > 0 else min)(seen) + pointer.step),)
            )
        units = [file.page(number + 1) for number in range(len(file.page_starts))]
    else:
        units = {"line": _lines, "paragraph": _paragraphs, "sentence": _sentences}[pointer.unit](file)
    wanted = [*map(int, pointer.numbers), *(at if at > 0 else len(units) + 1 + at for at in pointer.order)]
    if not (numbers := sorted(number for number in wanted if 0 < number <= len(units))):
        count = counted(len(units), pointer.unit)
        raise NoSuchPartError(f"{file.source} has {count}, so there is no “{pointer.written}”.")
    found = []
    for _, group in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        run = [number for _, number in group]
        title = f"{pointer.unit} {run[0]}" if len(run) == 1 else f"{pointer.unit}s {run[0]}–{run[-1]}"
        title = "" if pointer.unit == "page" else pointer.written if pointer.order else title
        found.append(Stretch(title, units[run[0] - 1].start, units[run[-1] - 1].end))
    if not any(file.text_of(stretch).strip() for stretch in found):
        raise NoSuchPartError(f"{file.source} has no text at “{pointer.written}”.")
    return found


def usual_part(file: WholeFile, part: str) -> list[Stretch]:
    found = [section.stretch for section in outline(file) if is_heading_of(part, section.name)]
    own = {section.stretch for section in top_sections(file, file.everything)}
    found = [stretch for stretch in found if stretch in own] or found  # rather than a chapter's
    return found[-1:] if part in _AT_END else found[:1]


def in_place_of(file: WholeFile, part: str) -> list[Stretch]:
    """For a usual part that has no heading."""
    if part in _AT_START:
        end = file.text.find("\n", _EDGE, 2 * _EDGE)
        return [Stretch("its start", 0, end if end > 0 else min(_EDGE, len(file.text)))]
    if part in _AT_END:
        appendices = [one.stretch for one in outline(file) if unit_of(one.label) == "appendix"]
        after = [one.start for one in (*usual_part(file, "references"), *appendices)]
        end = min((start for start in after if start > len(file.text) // 2), default=len(file.text))
        start = max(end - _EDGE, 0)
        line = file.text.rfind("\n", max(start - _EDGE, 0), start)
        return [Stretch("its end", line if line > 0 else start, end)]
    raise NoSuchPartError(f"No heading of {file.source} is marked as its {part}.")


def headed(file: WholeFile, words: Collection[str]) -> list[Stretch]:
    """The section whose heading has most of these terms, if it has no others or has them all."""

    def fit(section: OutlineSection) -> tuple[int, int, int]:
        own = set(terms(section.name))
        shared = own.intersection(words)
        return len(shared) * (len(shared) in (len(own), len(words))), -len(own), section.stretch.size

    best = max(outline(file), key=fit, default=None) if words else None
    return [best.stretch] if best and fit(best)[0] else []


def _sections(file: WholeFile, pointer: Pointer) -> list[Stretch]:
    sections, found = outline(file), []
    for number in pointer.numbers:
        numbered = [section for section in sections if section.number == number]
        fitting = [one for one in numbered if unit_of(one.label) == pointer.unit]
        fitting = fitting or [one for one in numbered if not one.label or one.label == "第"]
        # A table of contents may repeat the heading, with nothing under it.
        if best := max((one.stretch for one in fitting), key=lambda one: one.size, default=None):
            found.append(best)
        elif clause := _clause(file, number):
            found.append(clause)
    top = top_sections(file, file.everything)
    numbered = [
        one
        for one in top
        if one.number and (unit_of(one.label) == "appendix") == (pointer.unit == "appendix")
    ]
    order = (
        pointer.order if numbered else (*pointer.order, *(int(n) for n in pointer.numbers if n.isdecimal()))
    )
    top = numbered or top
    found = found or [top[at - (at > 0)].stretch for at in order if 0 < abs(at) <= len(top)]
    if not found:
        raise NoSuchPartError(f"No heading of {file.source} is marked as “{pointer.written}”.")
    return found


def _clause(file: WholeFile, number: str) -> Stretch | None:
    """A contract numbers its paragraphs, and gives them no headings."""
    own = re.escape(number)
    start = re.search(rf"^[*§ ]{{0,4}}{own}\\?[.)]?\** +\S(?!.*\. ?\. ?\d*$)", file.text, re.M)
    if not start or "." not in number:
        return None
    following = re.compile(rf"^(?:#|[*§ ]{{0,4}}(?!{own}\.\d)\d+\.\d*)", re.M).search(file.text, start.end())
    return Stretch(number, start.start(), following.start() if following else len(file.text))


def _lines(file: WholeFile) -> list[Stretch]:
    if code := file.listing:
        return [Stretch("", *code.span(range(at, at + 1))) for at in range(1, len(code.lines) + 1)]
    starts = [0, *(end.end() for end in re.finditer(r"\n(?!\Z)", file.text)), len(file.text)]
    return [Stretch("", start, end) for start, end in pairwise(starts)]


def _paragraphs(file: WholeFile) -> list[Stretch]:
    """A title or an author's name, which has no full stop, does not count."""
    prose = [block for block in blocks(file.text) if block.kind == "prose"]
    found = []
    for block in [block for block in prose if block.text.rstrip(' \r"”)').endswith((*STOPS, ":"))] or prose:
        lines = re.finditer(".+" if len(block.text) > _LONGEST_PARAGRAPH else "(?s).+", block.text)
        found += [Stretch("", block.start + line.start(), block.start + line.end()) for line in lines]
    return found


def _sentences(file: WholeFile) -> list[Stretch]:
    found = []
    for one in _paragraphs(file):
        breaks = (gap.end() for gap in SENTENCE_BREAK.finditer(file.text, one.start, one.end))
        found += [
            Stretch("", start, end) for start, end in pairwise([one.start, *breaks, one.end]) if start < end
        ]
    return found
