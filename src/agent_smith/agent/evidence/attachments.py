"""Evidence from attached files that the prompt cannot hold whole, and from pages of those that it does."""

import asyncio
from collections.abc import Sequence

from agent_smith.agent.events import LeftOut
from agent_smith.agent.evidence.base import Evidence, EvidenceSource, Inquiry, Step
from agent_smith.agent.evidence.file_parts import FilesMeant
from agent_smith.agent.evidence.files import FileEvidence, cited_summaries
from agent_smith.agent.evidence.long_text import (
    opening_of,
)
from agent_smith.agent.evidence.meant import attachments_meant, note_missing, other_names
from agent_smith.agent.evidence.passages import CANDIDATES, from_results, to_search_for
from agent_smith.knowledge.library import Library
from agent_smith.knowledge.whole.file import WholeFile
from agent_smith.messages import Attachment, Source
from agent_smith.providers.base import Notice
from agent_smith.question.about_files import about_files
from agent_smith.text.terms import terms


class AttachmentEvidence(EvidenceSource):
    name = "attachments"
    doing = "Searching the attached files"

    def __init__(self, library: Library, files: FileEvidence) -> None:
        self._library = library
        self._files = files

    def applies(self, inquiry: Inquiry) -> bool:
        return bool(inquiry.set_aside or inquiry.in_view)

    async def gather(self, inquiry: Inquiry, step: Step, found: Sequence[Evidence]) -> Evidence:
        result = await asyncio.to_thread(self._search, inquiry)
        evidence = await self._files.of(result, step) if isinstance(result, FilesMeant) else result
        if isinstance(result, FilesMeant) and inquiry.collections == ():
            note_missing(evidence, result.asked, [file.source for file in result.files])
        if "page" in inquiry.question.words:
            paged = [file for file in inquiry.attachments if file.page_starts]
            evidence.guidance += [f"{file.name} has {len(file.page_starts)} pages." for file in paged]
        seen = {source.source for source in evidence.needed}
        why = "too long to show whole, and no passage of it matches the question"
        evidence.left_out += [LeftOut(file.name, why) for file in inquiry.set_aside if file.name not in seen]
        evidence.own_material = bool(inquiry.set_aside or evidence.needed)
        return evidence

    def _search(self, inquiry: Inquiry) -> Evidence | FilesMeant:
        asked, files = about_files(inquiry.question), inquiry.set_aside
        # What the last answer had from a file that has been attached anew is out of date.
        again = [
            source
            for source in inquiry.asked_again(inquiry.earlier)
            if source.kind == "docs" and not source.collection
            if any(file.name == source.source and _holds(file, source) for file in files)
        ]
        if cited := [source for source in cited_summaries(inquiry) if source in again]:
            whole = [one for one in map(WholeFile.attached, files) if any(map(one.made, cited))]
            return FilesMeant(asked, whole, cited=cited)
        if again and not inquiry.question.cited and (asked.wants_part or asked.question.files):
            again = []
        meant = [] if again else attachments_meant(inquiry, asked)
        if meant and (asked.wants_part or any(file in files for file in meant)):
            whole = [WholeFile.attached(file) for file in meant]
            in_view = [one for one, file in zip(whole, meant, strict=True) if file not in files]
            others = len(other_names(asked, [file.name for file in meant]))
            return FilesMeant(asked, whole, others, in_view)
        if not files or (meant and asked.wants_summary):
            one_of_several = len(meant) == 1 and len(inquiry.in_view) + len(files) > 1
            return Evidence(guidance=[f"The message is about {meant[0].name}."] if one_of_several else [])
        question, guidance = to_search_for(inquiry, self._library)
        evidence = from_results(self._library.search_attachments(files, question, CANDIDATES), inquiry, again)
        last = {(source.collection, source.source) for source in inquiry.earlier}
        in_hand = [file for file in files if last == {(None, file.name)}]
        # "Who wrote it?" has no word to search for, but a file's start often answers it.
        says_little = question.points_back and question.factual and len(question.words) < 3
        if in_hand and says_little and not evidence.needed:
            return opening_of(WholeFile.attached(in_hand[0]), inquiry.room // 2)
        for name in dict.fromkeys(source.source for source in evidence.needed):
            evidence.notices.append(Notice("partial_file", f"The model saw only passages of {name}."))
            evidence.guidance += [*guidance, f"You see only passages of {name}."]
        return evidence


def _holds(file: Attachment, source: Source) -> bool:
    """A passage has lost some of its file's markup, so their words are compared."""
    return WholeFile.attached(file).made(source) or set(terms(source.text)) <= set(terms(file.text))
