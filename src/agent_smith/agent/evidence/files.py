"""Makes evidence of a search's results, or of whole files. Collections and attachments share this."""

from collections.abc import Sequence
from dataclasses import replace

from agent_smith.agent.evidence.base import Evidence, Inquiry
from agent_smith.knowledge.search.results import Results
from agent_smith.messages import Source
from agent_smith.providers.base import Notice
from agent_smith.text.tokens import head, tokens_in

CANDIDATES = 24


def from_results(results: Results, inquiry: Inquiry, again: Sequence[Source] = ()) -> Evidence:
    """`again` are sources of the last answer that the question asks about."""
    question, hits = inquiry.question, results.hits
    if again:
        if question.cited:
            return Evidence(list(again), confidence="high")
        return Evidence(list(again), hits[: results.relevant], "medium")
    related = len(hits) if inquiry.request.more_evidence else results.related
    return Evidence(hits[: results.relevant], hits[results.relevant : related], results.confidence)


def from_files(files: Sequence[Source], results: Results, inquiry: Inquiry) -> Evidence:
    """Each file that the question is about: whole if it fits, else its best passages or its start."""
    evidence, question = Evidence(confidence="high"), inquiry.question
    room = inquiry.room * 7 // 10 // len(files)
    for file in files:
        start = replace(file, text=head(file.text, room))
        if start == file:
            evidence.needed.append(file)
            continue
        hits = [hit for hit in results.hits if (hit.collection, hit.source) == (file.collection, file.source)]
        wants_part = hits and (
            question.factual or question.wants in ("personal", "past", "comparison", "list")
        )
        shown = _within(hits[:6], room) if wants_part else [start]
        percent = 100 * sum(len(source.text) for source in shown) // len(file.text)
        seen = f"about {percent}%" if percent else "under 1%"
        part = "the passages that match best" if wants_part else "its start"
        message = f"{file.source} does not fit the window. The model saw {seen} of it: {part}."
        evidence.needed += shown
        evidence.notices.append(Notice("partial_file", message))
        evidence.confidence = "medium"
    # "What is package.json for?" may be answered by the manual rather than by that file.
    if question.factual and results.confidence == "high":
        named = {file.source for file in files}
        evidence.needed += [hit for hit in results.hits[: results.relevant] if hit.source not in named]
    return evidence


def _within(hits: Sequence[Source], room: int) -> list[Source]:
    kept: list[Source] = []
    for hit in hits:
        room -= tokens_in(hit.heading + hit.text)
        if room >= 0 or not kept:
            kept.append(hit)
    return kept
