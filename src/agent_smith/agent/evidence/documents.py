"""Evidence from the collections. They are searched on every turn, and the result decides what is sent."""

import asyncio
import re
from collections.abc import Sequence

from agent_smith.agent.events import LeftOut
from agent_smith.agent.evidence.base import Evidence, EvidenceSource, Inquiry, Step
from agent_smith.agent.evidence.file_parts import FilesMeant
from agent_smith.agent.evidence.files import FileEvidence, cited_summaries
from agent_smith.agent.evidence.meant import (
    attachments_meant,
    labels_given,
    note_missing,
    other_names,
    stored_names,
)
from agent_smith.agent.evidence.passages import CANDIDATES, from_results, to_search_for
from agent_smith.knowledge.library import Library
from agent_smith.knowledge.search.results import Results
from agent_smith.knowledge.whole.file import WholeFile
from agent_smith.providers.base import Notice
from agent_smith.question.about_files import FileQuestion, about_files

_WHICH_FILE = "The model saw only passages. For a summary of all of a file, give its name."


class DocumentEvidence(EvidenceSource):
    name = "documents"
    doing = "Searching your documents"

    def __init__(self, library: Library, files: FileEvidence) -> None:
        self._library = library
        self._files = files

    def applies(self, inquiry: Inquiry) -> bool:
        return bool(inquiry.question.text) and inquiry.collections != ()

    async def gather(self, inquiry: Inquiry, step: Step, found: Sequence[Evidence]) -> Evidence:
        searched, meant = await asyncio.to_thread(self._search, inquiry)
        if meant is None:
            return searched
        evidence = await self._files.of(meant, step)
        evidence.needed += searched.needed
        evidence.notices += searched.notices
        evidence.guidance += searched.guidance
        evidence.own_material = searched.own_material
        return evidence

    def _search(self, inquiry: Inquiry) -> tuple[Evidence, FilesMeant | None]:
        """What the search adds, and the files that the question is about."""
        library, scope, asked = self._library, inquiry.scope, about_files(inquiry.question)
        question, guidance = to_search_for(inquiry, library)
        results = library.search(question, k=CANDIDATES, **scope)
        attached = [file.name for file in attachments_meant(inquiry, asked)]
        again = [source for source in inquiry.asked_again(inquiry.earlier) if source.collection]
        cited = [source for source in cited_summaries(inquiry) if source.collection]
        if again and question.cited:
            files = library.files_named([source.source for source in cited], **scope) if cited else []
            files = [file for file in files if any(map(file.made, cited))]
        else:
            files = self._files_meant(inquiry, asked, results, attached)
        if again and not files:
            current = library.still_current(again, **scope)
            evidence = from_results(results, inquiry, again=current)
            why = "changed or removed since the last answer"
            evidence.left_out += [LeftOut(source.source, why) for source in again if source not in current]
        elif files:
            # "What is package.json for?" may be answered by the manual rather than by that file.
            elsewhere = question.factual and results.confidence == "high" and not (asked.wants_part or cited)
            named = {file.source for file in files}
            hits = results.hits[: results.relevant] if elsewhere else []
            evidence = Evidence([hit for hit in hits if hit.source not in named])
        elif attached and (asked.wants_summary or asked.pointers or not asked.topic(attached)):
            evidence = Evidence()  # passages from elsewhere would be taken for the attachment's
        elif (asked.wants_summary or asked.pointers) and other_names(asked, attached):
            evidence = Evidence()  # or for the file that is missing
        else:
            evidence = from_results(results, inquiry)
            evidence.guidance += guidance if evidence.needed else []
            if asked.wants_summary and evidence.needed:
                evidence.guidance.append("You see only passages, and no whole document.")
                if asked.says_file:
                    evidence.notices.append(Notice("partial_file", _WHICH_FILE))
        note_missing(evidence, asked, [*attached, *(file.source for file in files)])
        drawn_on = {one.collection for one in evidence.needed + evidence.useful}
        drawn_on.update(file.collection for file in files)
        evidence.own_material = bool(drawn_on and drawn_on - library.shipped_names(inquiry.request.profile))
        return evidence, FilesMeant(asked, files, len(attached), cited=cited) if files else None

    def _files_meant(
        self, inquiry: Inquiry, asked: FileQuestion, results: Results, attached: Sequence[str]
    ) -> list[WholeFile]:
        library, scope, question = self._library, inquiry.scope, inquiry.question
        taken = {name.casefold() for name in attached}
        names = [
            name
            for name in question.files
            if not any(f" {one}".endswith(f" {name.casefold()}") for one in taken)
        ]
        if re.search(r"\.[^\W\d]\w", question.text):
            names += [one for one in labels_given(asked, library.file_labels(**scope)) if one not in attached]
        files = library.files_named(names, **scope) if names else []
        # With "my plan.pdf" found, "plan.pdf" is only the end of that name.
        spaced = [name.casefold() for file in files if " " in (name := file.source.rpartition("/")[2])]
        files = [f for f in files if not any(one.endswith(f" {f.source.casefold()}") for one in spaced)]
        whole = asked.wants_summary or asked.wants_part or asked.compares
        if files or attached or not (whole or (asked.says_file and not asked.topic())):
            return files
        if not (names := stored_names(inquiry, asked, results, library.file_labels(**scope))):
            return []
        return [file for file in library.files_named(names, **scope) if file.source in names]
