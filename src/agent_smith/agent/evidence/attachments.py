"""Evidence from attached files that the prompt cannot hold whole."""

import asyncio
from collections.abc import Sequence
from pathlib import PurePosixPath

from agent_smith.agent.events import LeftOut
from agent_smith.agent.evidence.base import Evidence, EvidenceSource, Inquiry, Step
from agent_smith.agent.evidence.files import CANDIDATES, from_files, from_results
from agent_smith.knowledge.library import Library
from agent_smith.messages import Attachment, Source
from agent_smith.providers.base import Notice
from agent_smith.text.terms import terms


class AttachmentEvidence(EvidenceSource):
    name = "attachments"
    doing = "Searching the attached files"

    def __init__(self, library: Library) -> None:
        self._library = library

    def applies(self, inquiry: Inquiry) -> bool:
        return bool(inquiry.set_aside)

    async def gather(self, inquiry: Inquiry, step: Step, found: Sequence[Evidence]) -> Evidence:
        return await asyncio.to_thread(self._search, inquiry)

    def _search(self, inquiry: Inquiry) -> Evidence:
        files = inquiry.set_aside
        results = self._library.search_attachments(files, inquiry.question, CANDIDATES)
        # What the last answer had from a file that has been attached anew is out of date.
        again = [
            source
            for source in inquiry.asked_again(inquiry.earlier)
            if source.kind == "docs" and not source.collection
            if any(file.name == source.source and _holds(file, source) for file in files)
        ]
        if not again and (meant := _meant(inquiry)):
            whole = [Source("docs", file.name, file.name, file.name, file.text) for file in meant]
            evidence = from_files(whole, results, inquiry)
        else:
            evidence = from_results(results, inquiry, again=again)
            for name in dict.fromkeys(source.source for source in evidence.needed):
                evidence.notices.append(Notice("partial_file", f"The model saw only passages of {name}."))
        seen = {source.source for source in evidence.needed}
        why = "too long to show whole, and no passage of it matches the question"
        evidence.left_out += [LeftOut(file.name, why) for file in files if file.name not in seen]
        evidence.own_material = True
        return evidence


def _meant(inquiry: Inquiry) -> list[Attachment]:
    """The files that the question is about as a whole: named, or just given, or the last for a summary."""
    question, files = inquiry.question, inquiry.set_aside
    given = {part.text for part in inquiry.message.parts if isinstance(part, Attachment)}
    return (
        [file for file in files if question.names(file.name)]
        or [file for file in files if PurePosixPath(file.name.lower()).suffix[1:] in question.words]
        or [file for file in files if file.text in given]
        or list(files[-1:] if question.wants in ("summary", "overview") else ())
    )


def _holds(file: Attachment, source: Source) -> bool:
    """A passage has lost some of its file's markup, so their words are compared."""
    return set(terms(source.text)) <= set(terms(file.text))
