"""Evidence from the files that a question is about. Collections and attachments share this."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from agent_smith.agent.events import LeftOut
from agent_smith.agent.evidence.base import Evidence, Inquiry, Step
from agent_smith.agent.evidence.passages import CANDIDATES
from agent_smith.agent.evidence.section_lists import is_shortened, section_by_section, sections_passed_over
from agent_smith.agent.evidence.summaries import (
    LongText,
    Summariser,
    fair_shares,
    in_full,
    share_seen,
    shortened,
)
from agent_smith.knowledge.library import Library
from agent_smith.knowledge.whole.differences import differences
from agent_smith.knowledge.whole.file import Stretch, WholeFile
from agent_smith.knowledge.whole.outline import top_sections
from agent_smith.knowledge.whole.parts import NoSuchPartError, headed, in_place_of, pointed_at, usual_part
from agent_smith.messages import Confidence, Source
from agent_smith.providers.base import Notice
from agent_smith.question.about_files import FileQuestion
from agent_smith.question.places import speaks_of_a_section
from agent_smith.readers.formats import has_known_suffix
from agent_smith.text.terms import terms
from agent_smith.text.tokens import head, tokens_in

_LEAST_ROOM = 150  # tokens for one file
_HEADING = 30  # tokens
_OPENING = 500  # tokens
_PASSAGES = 6
_COVER_ALL = "Give every part of it equal weight, up to the last section, and skip front matter."


@dataclass(frozen=True, slots=True)
class FilesMeant:
    asked: FileQuestion
    files: Sequence[WholeFile]
    others: int = 0  # files that the question means too, and that another source sends
    in_view: Sequence[WholeFile] = ()  # those of `files` that the prompt holds whole
    cited: Sequence[Source] = ()  # stand-ins for the sections that the question asks about, as "[3]"

    @property
    def names(self) -> list[str]:
        written = (name for name in self.asked.question.files if " " not in name and has_known_suffix(name))
        return [*(file.source for file in self.files), *written]

    @property
    def topic(self) -> set[str]:
        return self.asked.topic(self.names)


class FileEvidence:
    def __init__(self, library: Library, summariser: Summariser) -> None:
        self._library = library
        self._summariser = summariser

    async def of(self, meant: FilesMeant, step: Step) -> Evidence:
        """Each file gets a share of the room: whole if it fits, else in the form that the question needs."""
        step.lift_deadline()
        if "headings" in meant.asked.usual_parts and not meant.topic:
            return await asyncio.to_thread(_headings, meant, step.inquiry.room // 2)
        evidence, texts = await asyncio.to_thread(_texts, meant, step.inquiry)
        comparing = meant.asked.compares and len(meant.files) + meant.others > 1
        if comparing and (changes := await asyncio.to_thread(_changes, texts, meant)):
            add(evidence, changes)
            texts = []
        for text in texts:
            if _needs_all(text, meant):
                add(evidence, await self._summariser.cover(text, step))
            else:
                add(evidence, await asyncio.to_thread(self._part_of, text, meant, step.inquiry, comparing))
        if len(meant.cited) == 1 and evidence.needed:
            evidence.needed[0] = replace(evidence.needed[0], number=meant.cited[0].number)
        if meant.asked.wants_summary and len(evidence.needed) > 2:
            evidence.guidance.append(_COVER_ALL)
            plain = not (meant.topic or meant.asked.asks_for_a_form or meant.others)
            if plain and all(map(is_shortened, evidence.needed)):
                # Given twenty sections, a small model writes about the first three.
                evidence.reply = section_by_section(evidence.needed) if step.inquiry.model.small else ""
                evidence.addendum = sections_passed_over if step.inquiry.model.is_language_model else None
        return evidence

    def _part_of(self, text: LongText, meant: FilesMeant, inquiry: Inquiry, comparing: bool) -> Evidence:
        file, question = text.file, meant.asked.question
        whole = list(text.stretches) == [file.everything]
        if text.fits:
            evidence = Evidence([file.as_source()], confidence="high") if whole else in_full(text)
            # "How do I get page 2 of the results?" may not be about that page.
            if not whole and meant.topic and question.factual and file not in meant.in_view:
                hits = self._best_passages(file, meant, inquiry)[0][:2]
                evidence.needed += _within(
                    [hit for hit in hits if not _lies_in(hit, text)], text.room - text.tokens
                )
            return evidence
        hits, band = self._best_passages(file, meant, inquiry) if meant.topic else ([], "low")
        hits = [hit for hit in hits if whole or _lies_in(hit, text)]
        if not hits or (question.wants == "task" and not meant.asked.is_narrowed(meant.names)):
            if question.wants == "task" or question.factual:
                return _start_of(text)
            return shortened(text, text.room, "does not fit the window")
        shown = _within(hits, text.room * 2 // 3 if comparing else text.room) or hits[:1]
        if band == "low" and not comparing and question.factual:  # as for "Who wrote it?"
            start = _start_of(replace(text, room=min(text.room // 3, _OPENING))).needed
            shown = start + _within(hits, text.room * 2 // 3)
            return _partial(text, shown, "its start, and the passages that match best")
        if comparing and band != "high":
            shown += shortened(text, text.room // 3, "").needed
            return _partial(text, shown, "the passages that match best, and key sentences of each section")
        return _partial(text, shown, "the passages that match best")

    def _best_passages(
        self, file: WholeFile, meant: FilesMeant, inquiry: Inquiry
    ) -> tuple[list[Source], Confidence]:
        question = meant.asked.question
        if meant.others or len(meant.files) > 1:  # the names of the other files would be searched for
            topic = meant.topic
            words = [word for word in meant.asked.rest.split() if topic.intersection(terms(word))]
            question = self._library.read_question(" ".join(words))
        results = self._library.search_file(file, question, CANDIDATES, inquiry.request.profile)
        narrow = not (meant.asked.question.broad or inquiry.request.more_evidence)
        enough = results.confidence == "high" and narrow
        return results.hits[
            : results.relevant if enough else max(results.relevant, _PASSAGES)
        ], results.confidence


def cited_summaries(inquiry: Inquiry) -> list[Source]:
    """Someone who asks about "[3]" of a summary wants that section, and not its summary again."""
    cited = (source for source in inquiry.earlier if source.number in inquiry.question.cited)
    return list(filter(is_shortened, cited))


def add(evidence: Evidence, more: Evidence) -> None:
    evidence.needed += more.needed
    evidence.notices += more.notices
    evidence.guidance += more.guidance
    evidence.left_out += more.left_out
    if more.confidence != "high":
        evidence.confidence = "medium"


def say(evidence: Evidence, code: str, message: str) -> None:
    """To the user and the model alike."""
    evidence.notices.append(Notice(code, message))
    evidence.guidance.append(f"{message} Say so.")
    evidence.confidence = "medium" if evidence.confidence == "high" else evidence.confidence


def _headings(meant: FilesMeant, room: int) -> Evidence:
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
            say(evidence, "partial_file", f"Only the first headings of {file.source} fit the window.")
    return evidence


def _texts(meant: FilesMeant, inquiry: Inquiry) -> tuple[Evidence, list[LongText]]:
    """The part of each file that is wanted, with its room. The evidence says what could not be found."""
    evidence, wanted = Evidence(confidence="high"), []
    count = len(meant.files) + meant.others
    room = inquiry.room * 7 // 10 * len(meant.files) // count
    most = max(1, room // _LEAST_ROOM)
    if beyond := meant.files[most:]:
        say(evidence, "files_left_out", f"{len(beyond)} of the {count} files do not fit the window.")
        evidence.left_out += [LeftOut(file.source, "no room in the window") for file in beyond]
    for file in meant.files[:most]:
        stretches, lacks = _parts(file, meant, inquiry)
        if file.page_starts and "page" in inquiry.question.words:
            evidence.guidance.append(f"{file.source} has {len(file.page_starts)} pages.")
        for message in lacks:
            say(evidence, "no_such_part", message)
        if stretches and not lacks:
            evidence.guidance.append(
                f"The evidence is the part of {file.source} that is asked about, not all of it."
            )
        if stretches or (file not in meant.in_view and (not lacks or meant.topic)):
            wanted.append(LongText(file, stretches or [file.everything], room, 1 / count))
    shares = fair_shares([text.tokens + _HEADING * len(text.stretches) for text in wanted], room)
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


def _needs_all(text: LongText, meant: FilesMeant) -> bool:
    """A summary does, and so does a question with no topic, such as "What is in chapter 3?"."""
    asked, whole = meant.asked, list(text.stretches) == [text.file.everything]
    if asked.wants_summary:
        return not (whole and asked.is_narrowed(meant.names))
    return not (text.fits or meant.topic or asked.question.wants == "task")


def _changes(texts: Sequence[LongText], meant: FilesMeant) -> Evidence | None:
    """Two versions of one document differ in a few places, which no summary would keep."""
    if len(texts) != 2 or meant.asked.wants_part or meant.topic or sum(text.tokens for text in texts) < 1000:
        return None
    one, other = (text.file for text in texts)
    if (found := differences(one, other)) is None:
        return None
    room, count = sum(text.room for text in texts), sum(map(len, found))
    changes = [
        [file.as_source(stretch) for stretch in own] for file, own in zip((one, other), found, strict=True)
    ]
    sizes = [sum(tokens_in(source.text) + _HEADING for source in own) for own in changes]
    shown = [
        own
        if size <= share
        else _within([replace(one, text=head(one.text, share // 3)) for one in own], share)
        for own, size, share in zip(changes, sizes, fair_shares(sizes, room), strict=True)
    ]
    evidence = Evidence(confidence="high")
    for file, own in zip((one, other), shown, strict=True):
        evidence.needed += own or [
            file.as_source(file.everything, "(It has no text that the other file lacks.)")
        ]
    both = f"{one.source} and {other.source}"
    evidence.guidance.append(
        f"{both} have the same text, but for the passages above." if count else f"{both} have the same text."
    )
    evidence.notices.append(
        Notice("partial_file", f"{both} are mostly the same. The model saw only where they differ.")
    )
    if shown != changes:
        say(
            evidence,
            "partial_file",
            f"Only {sum(map(len, shown))} of the {count} differences fit the window, some cut short.",
        )
    return evidence


def opening_of(file: WholeFile, room: int) -> Evidence:
    return _start_of(LongText(file, [file.everything], min(room, _OPENING)))


def _start_of(text: LongText) -> Evidence:
    first = text.stretches[0]
    start = head(text.file.text_of(first), text.room - _HEADING)
    start = start[: start.rfind("\n", len(start) // 2) + 1 or None]
    return _partial(text, [text.file.as_source(replace(first, end=first.start + len(start)))], "its start")


def _partial(text: LongText, shown: list[Source], what: str) -> Evidence:
    seen = share_seen(sum(len(source.text) for source in shown), sum(one.size for one in text.stretches))
    message = f"{text.name} does not fit the window. The model saw {seen} of it: {what}."
    guidance = f"You see only part of {text.file.source}: {what}."
    return Evidence(
        shown, confidence="medium", notices=[Notice("partial_file", message)], guidance=[guidance]
    )


def _lies_in(hit: Source, text: LongText) -> bool:
    longest = max(hit.text.splitlines(), key=len, default="")[:80]
    return any(text.file.text.find(longest, one.start, one.end) >= 0 for one in text.stretches)


def _within(hits: Sequence[Source], room: int) -> list[Source]:
    kept: list[Source] = []
    for hit in hits:
        if (size := tokens_in(hit.text) + _HEADING) <= room:
            kept.append(hit)
            room -= size
    return kept
