"""Evidence from the collections. They are searched on every turn, and the result decides what is sent."""

import asyncio
from collections.abc import Sequence
from typing import Any

from agent_smith.agent.events import LeftOut
from agent_smith.agent.evidence.base import Evidence, EvidenceSource, Inquiry, Step
from agent_smith.agent.evidence.files import CANDIDATES, from_files, from_results
from agent_smith.knowledge.library import Library


class DocumentEvidence(EvidenceSource):
    name = "documents"
    doing = "Searching your documents"

    def __init__(self, library: Library) -> None:
        self._library = library

    def applies(self, inquiry: Inquiry) -> bool:
        return bool(inquiry.question.text) and inquiry.collections != ()

    async def gather(self, inquiry: Inquiry, step: Step, found: Sequence[Evidence]) -> Evidence:
        return await asyncio.to_thread(self._search, inquiry)

    def _search(self, inquiry: Inquiry) -> Evidence:
        library, question = self._library, inquiry.question
        scope: dict[str, Any] = {
            "collections": inquiry.collections,
            "own": inquiry.own_documents,
            "profile": inquiry.request.profile,
        }
        results = library.search(question, k=CANDIDATES, **scope)
        names = [*question.files, *(hit.source for hit in results.hits if question.names(hit.source))]
        if asked := [source for source in inquiry.asked_again(inquiry.earlier) if source.collection]:
            current = library.still_current(asked, **scope)
            evidence = from_results(results, inquiry, again=current)
            why = "changed or removed since the last answer"
            evidence.left_out += [LeftOut(source.source, why) for source in asked if source not in current]
        elif names and (files := library.files_named(names, **scope)):
            evidence = from_files(files, results, inquiry)
        else:
            evidence = from_results(results, inquiry)
        if drawn_on := {source.collection for source in evidence.needed + evidence.useful}:
            evidence.own_material = not drawn_on <= library.shipped_names(inquiry.request.profile)
        return evidence
