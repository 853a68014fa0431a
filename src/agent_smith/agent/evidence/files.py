"""Evidence from the files that a question is about. Collections and attachments share this."""

import asyncio
from dataclasses import replace

from agent_smith.agent.evidence.base import Evidence, Inquiry, Step
from agent_smith.agent.evidence.file_parts import FilesMeant, headings_of, texts_wanted
from agent_smith.agent.evidence.long_text import (
    OPENING,
    LongText,
    as_key_sentences,
    in_full,
    is_shortened,
    seen_in_part,
    start_of,
)
from agent_smith.agent.evidence.passages import CANDIDATES
from agent_smith.agent.evidence.room import those_that_fit
from agent_smith.agent.evidence.section_lists import section_by_section, sections_passed_over
from agent_smith.agent.evidence.summaries import Summariser
from agent_smith.agent.evidence.versions import changes_between
from agent_smith.knowledge.library import Library
from agent_smith.knowledge.whole.file import WholeFile
from agent_smith.messages import Confidence, Source
from agent_smith.text.terms import terms

_PASSAGES = 6
_COVER_ALL = "Give every part of it equal weight, up to the last section, and skip front matter."


class FileEvidence:
    def __init__(self, library: Library, summariser: Summariser) -> None:
        self._library = library
        self._summariser = summariser

    async def of(self, meant: FilesMeant, step: Step) -> Evidence:
        """Each file gets a share of the room: whole if it fits, else in the form that the question needs."""
        step.lift_deadline()
        if "headings" in meant.asked.usual_parts and not meant.topic:
            return await asyncio.to_thread(headings_of, meant, step.inquiry.room // 2)
        evidence, texts = await asyncio.to_thread(texts_wanted, meant, step.inquiry)
        comparing = meant.asked.compares and len(meant.files) + meant.others > 1
        if comparing and (changes := await asyncio.to_thread(changes_between, texts, meant)):
            _add(evidence, changes)
            texts = []
        for text in texts:
            if _needs_all(text, meant):
                _add(evidence, await self._summariser.cover(text, step))
            else:
                _add(evidence, await asyncio.to_thread(self._part_of, text, meant, step.inquiry, comparing))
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
        whole = text.is_whole
        if text.fits:
            evidence = Evidence([file.as_source()], confidence="high") if whole else in_full(text)
            # "How do I get page 2 of the results?" may not be about that page.
            if not whole and meant.topic and question.factual and file not in meant.in_view:
                hits = self._best_passages(file, meant, inquiry)[0][:2]
                evidence.needed += those_that_fit(
                    [hit for hit in hits if not _lies_in(hit, text)], text.room - text.tokens
                )
            return evidence
        hits, band = self._best_passages(file, meant, inquiry) if meant.topic else ([], "low")
        hits = [hit for hit in hits if whole or _lies_in(hit, text)]
        if not hits or (question.wants == "task" and band == "low"):
            if question.wants == "task" or question.factual:
                return start_of(text)
            return as_key_sentences(text, text.room, "does not fit the window")
        shown = those_that_fit(hits, text.room * 2 // 3 if comparing else text.room) or hits[:1]
        if band == "low" and not comparing and question.factual:  # as for "Who wrote it?"
            start = start_of(replace(text, room=min(text.room // 3, OPENING))).needed
            shown = start + those_that_fit(hits, text.room * 2 // 3)
            return seen_in_part(text, shown, "its start, and the passages that match best")
        if comparing and band != "high":
            shown += as_key_sentences(text, text.room // 3, "").needed
            return seen_in_part(
                text, shown, "the passages that match best, and key sentences of each section"
            )
        return seen_in_part(text, shown, "the passages that match best")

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
        count = results.relevant if enough else max(results.relevant, _PASSAGES)
        return results.hits[:count], results.confidence


def cited_summaries(inquiry: Inquiry) -> list[Source]:
    """Someone who asks about "[3]" of a summary wants that section, and not its summary again."""
    cited = (source for source in inquiry.earlier if source.number in inquiry.question.cited)
    return list(filter(is_shortened, cited))


def _add(evidence: Evidence, more: Evidence) -> None:
    evidence.needed += more.needed
    evidence.notices += more.notices
    evidence.guidance += more.guidance
    evidence.left_out += more.left_out
    if more.confidence != "high":
        evidence.confidence = "medium"


def _needs_all(text: LongText, meant: FilesMeant) -> bool:
    """A summary does, and so does a question with no topic, such as "What is in chapter 3?"."""
    asked = meant.asked
    if asked.wants_summary:
        return not (text.is_whole and asked.is_narrowed(meant.names))
    return not (text.fits or meant.topic or asked.question.wants == "task")


def _lies_in(hit: Source, text: LongText) -> bool:
    longest = max(hit.text.splitlines(), key=len, default="")[:80]
    return any(text.file.text.find(longest, one.start, one.end) >= 0 for one in text.stretches)
