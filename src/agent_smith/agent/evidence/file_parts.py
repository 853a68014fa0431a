"""The part of each file that a question wants, and its share of the window."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from agent_smith.agent.events import LeftOut
from agent_smith.agent.evidence.base import Evidence, Inquiry
from agent_smith.agent.evidence.long_text import (
    LongText,
)
from agent_smith.agent.evidence.room import HEADING, fair_shares
from agent_smith.knowledge.whole.file import Stretch, WholeFile
from agent_smith.knowledge.whole.outline import top_sections
from agent_smith.knowledge.whole.parts import NoSuchPartError, headed, in_place_of, pointed_at, usual_part
from agent_smith.messages import Source
from agent_smith.question.about_files import FileQuestion
from agent_smith.question.places import speaks_of_a_section
from agent_smith.readers.formats import has_known_suffix
from agent_smith.text.tokens import head

_LEAST_ROOM = 150  # tokens for one file


@dataclass(frozen=True, slots=True)
class FilesMeant:
    asked: FileQuestion
    files: Sequence[WholeFile]
    others: int = 0  # files that the question means too, and that another source sends
    in_view: Sequence[WholeFile] = ()  # those of `files` that the prompt holds whole
    cited: Sequence[Source] = ()  # stand-ins for the sections that the question asks about, as "[3]"

    @property
    def names(self) -> list[str]:

        return [*(file.source for file in self.files), *written_names(self.asked)]

    @property
    def topic(self) -> set[str]:
        return self.asked.topic(self.names)


def written_names(asked: FileQuestion) -> list[str]:
    """Those in the question that end as a readable file's does."""
    return [
        name for name in dict.fromkeys(asked.question.files) if " " not in name and has_known_suffix(name)
    ]


def texts_wanted(meant: FilesMeant, inquiry: Inquiry) -> tuple[Evidence, list[LongText]]:
    """The part of each file that is wanted, with its room. The evidence says what could not be found."""
    evidence, wanted = Evidence(confidence="high"), []
    count = len(meant.files) + meant.others
    room = inquiry.room * 7 // 10 * len(meant.files) // count
    most = max(1, room // _LEAST_ROOM)
    if beyond := meant.files[most:]:
        evidence.warn("files_left_out", f"{len(beyond)} of the {count} files do not fit the window.")
        evidence.left_out += [LeftOut(file.source, "no room in the window") for file in beyond]
    for file in meant.files[:most]:
        stretches, lacks = _parts(file, meant, inquiry)
        if file.page_starts and "page" in inquiry.question.words:
            evidence.guidance.append(f"{file.source} has {len(file.page_starts)} pages.")
        for message in lacks:
            evidence.warn("no_such_part", message)
        if stretches and not lacks:
            evidence.guidance.append(
                f"The evidence is the part of {file.source} that is asked about, not all of it."
            )
        if stretches or (file not in meant.in_view and (not lacks or meant.topic)):
            wanted.append(LongText(file, stretches or [file.everything], room, 1 / count))
    shares = fair_shares([text.tokens + HEADING * len(text.stretches) for text in wanted], room)
    spare = (room - sum(shares)) // max(len(wanted), 1)
    if evidence.notices and not wanted:
        evidence.confidence = "low"
    return evidence, [replace(text, room=share + spare) for text, share in zip(wanted, shares, strict=True)]


def _parts(file: WholeFile, meant: FilesMeant, inquiry: Inquiry) -> tuple[list[Stretch], list[str]]:
    """What the question points at in the file, and what it points at in vain."""
    asked, lacks = meant.asked, []
    found = [
        replace(one, title=source.heading.rpartition(", ")[0].split(", page")[0])
        for source in meant.cited
        if (one := file.stretch_of(source.id))
    ]
    last = [stretch for source in inquiry.earlier if (stretch := file.stretch_of(source.id))]
    for pointer in asked.pointers:
        try:
            found += pointed_at(file, pointer, last)
        except NoSuchPartError as error:
            lacks.append(str(error))
    for part in asked.usual_parts:
        try:
            own = usual_part(file, part)
            found += own or ([] if meant.topic else in_place_of(file, part))
            if not (own or meant.topic or part in ("start", "end")):
                lacks.append(
                    f"No heading of {file.source} is marked as its {part}, so {found[-1].title} is used."
                )
        except NoSuchPartError as error:
            lacks.append(str(error))
    by_heading = asked.wants_summary or speaks_of_a_section(asked.question.typed) or asked.quotes_a_part
    if not (found or lacks) and by_heading:
        found = headed(file, meant.topic)
    # In "the first paragraph of chapter 3", the smaller is counted within the larger.
    if len(found) == 2 and len(asked.pointers) + len(asked.usual_parts) == 2 and asked.is_nested:
        found = _nested(file, asked, found)
    return list(dict.fromkeys(found)), lacks


def _nested(file: WholeFile, asked: FileQuestion, found: list[Stretch]) -> list[Stretch]:
    for at, pointer in enumerate(asked.pointers):
        if pointer.unit in ("paragraph", "sentence", "line"):
            outer = found[1 - at]
            try:
                (inner,) = pointed_at(WholeFile(file.source, file.text_of(outer)), pointer)
            except NoSuchPartError:
                return [outer]
            title = ", ".join(filter(None, (outer.title, inner.title)))
            return [Stretch(title, outer.start + inner.start, outer.start + inner.end)]
    return found


def headings_of(meant: FilesMeant, room: int) -> Evidence:
    evidence = Evidence(confidence="high")
    for file in meant.files:
        lines = []
        for section in top_sections(file, file.everything):
            pages = file.pages_of(section.stretch)
            lines.append(f"- {section.stretch.title}" + (f" (page {pages[0]})" if pages else ""))
        listed = "\n".join(lines) or "It has no headings."
        evidence.needed.append(
            file.as_source(None, head(listed, room // len(meant.files)), "its main headings")
        )
        if evidence.needed[-1].text != listed:
            evidence.warn("partial_file", f"Only the first headings of {file.source} fit the window.")
    return evidence
