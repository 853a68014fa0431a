"""Step 1 of a turn: finds candidates in documents, memory and the web, each under a deadline."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from time import perf_counter

from agent_smith.agent import intent
from agent_smith.agent.events import Departure, WebUse
from agent_smith.config.addresses import host_of
from agent_smith.knowledge.library import Library
from agent_smith.memory.memories import Memories
from agent_smith.messages import Attachment, Confidence, Message, Source
from agent_smith.providers.base import Notice
from agent_smith.text.tokens import head, tokens_in
from agent_smith.websearch.intent import asks_for_facts
from agent_smith.websearch.query import web_query
from agent_smith.websearch.search import WebSearch

log = logging.getLogger(__name__)

LOCAL_DEADLINE = 20.0  # seconds; the web has its own
_LONGEST_QUERY = 2000
_CANDIDATES = 24


@dataclass(frozen=True, slots=True)
class Inquiry:
    """What to find evidence for, and where it may come from."""

    message: Message
    history: Sequence[Message]
    profile: str
    local: bool
    collections: tuple[str, ...] | None  # None: all
    own_documents: bool
    memory: bool
    web: bool
    web_forced: bool
    earlier: Sequence[Source]  # the last answer's sources
    set_aside: Sequence[Attachment]  # attachments that the prompt does not hold
    file_in_view: bool  # the prompt holds an attachment whole
    room: int  # tokens

    @property
    def text(self) -> str:
        text = self.message.text
        half = _LONGEST_QUERY // 2
        return text if len(text) <= _LONGEST_QUERY else f"{text[:half]}\n{text[-half:]}"


@dataclass(slots=True)
class Found:
    wants_facts: bool = False
    confidence: Confidence = "low"
    answered_here: bool = False  # by the user's own files or memory
    corrections: Sequence[Source] = ()
    memories: Sequence[Source] = ()  # most needed first
    memories_by_age: Sequence[str] = ()  # their ids, newest first
    asked_for: list[Source] = field(default_factory=list)  # files and citations that the question names
    passages: list[Source] = field(default_factory=list)
    snippets: Sequence[Source] = ()
    web: WebUse = field(default_factory=WebUse)
    notices: list[Notice] = field(default_factory=list)
    departures: list[Departure] = field(default_factory=list)
    seconds: dict[str, float] = field(default_factory=dict)

    def raise_to(self, confidence: Confidence) -> None:
        self.confidence = min(self.confidence, confidence, key=("high", "medium", "low").index)


class Gatherer:
    def __init__(self, library: Library, memories: Memories, web: WebSearch) -> None:
        self._library = library
        self._memories = memories
        self._web = web

    async def gather(self, question: Inquiry) -> Found:
        found = Found(wants_facts=bool(question.text.strip()) and asks_for_facts(question.text))
        local = self._gather_here(question, found)
        if question.web_forced:
            await asyncio.gather(local, self._search_web(question, found))
        else:
            await local  # it takes milliseconds, and may make the search needless
            await self._search_web(question, found)
        return found

    async def _gather_here(self, question: Inquiry, found: Found) -> None:
        steps: dict[str, Callable[[Inquiry, bool], Found]] = {}
        if question.memory:
            steps["memory"] = self._recall
        if question.text.strip() and (question.collections != () or question.earlier):
            steps["documents"] = self._search_documents
        if question.set_aside:
            steps["attachments"] = self._search_attachments
        results = [self._timed(name, step, question, found) for name, step in steps.items()]
        for part in [await results[0]] if len(results) == 1 else await asyncio.gather(*results):
            found.raise_to(part.confidence)
            found.answered_here |= part.answered_here
            found.corrections = found.corrections or part.corrections
            found.memories = found.memories or part.memories
            found.memories_by_age = found.memories_by_age or part.memories_by_age
            found.asked_for += part.asked_for
            found.passages[:0] = part.passages  # attachments lead
            found.notices += part.notices
        if steps and (embedder_url := self._library.embedder_loader.destination):
            found.departures.append(Departure(host_of(embedder_url), "the question, for its embedding"))

    async def _timed(
        self, name: str, step: Callable[[Inquiry, bool], Found], question: Inquiry, found: Found
    ) -> Found:
        start = perf_counter()
        try:
            async with asyncio.timeout(LOCAL_DEADLINE):
                return await asyncio.to_thread(step, question, found.wants_facts)
        except TimeoutError:
            log.warning("Searching %s took over %.0f s", name, LOCAL_DEADLINE)
            return Found(notices=[Notice("search_timeout", f"Searching {name} took too long; left out.")])
        finally:
            found.seconds[name] = perf_counter() - start

    def _recall(self, question: Inquiry, _wants_facts: bool) -> Found:
        recall = self._memories.recall(
            question.profile,
            self._library.read_question(question.text, question.history),
            local=question.local,
        )
        return Found(
            confidence=recall.confidence,
            answered_here=recall.confidence == "high",
            corrections=recall.corrections,
            memories=recall.memories,
            memories_by_age=recall.newest_first,
        )

    def _search_documents(self, question: Inquiry, wants_facts: bool) -> Found:
        text, earlier = question.text, question.earlier
        numbers = intent.cited_numbers(text)
        if cited := [source for source in earlier if source.number in numbers]:
            return Found(confidence="high", answered_here=True, asked_for=cited)
        if earlier and intent.wants_more_of_the_same(text):
            return Found(confidence="medium", passages=list(earlier))
        if question.collections == () or not (wants_facts or intent.wants_summary(text)):
            return Found()
        results = self._library.search(
            self._library.read_question(text, question.history),
            question.collections,
            _CANDIDATES,
            own=question.own_documents,
            profile=question.profile,
        )
        named = next((hit for hit in results.hits if intent.is_about_file(text, hit.source)), None)
        if named and (file := self._library.document_of(named, question.profile)):
            about_it = [hit for hit in results.hits[: results.relevant] if hit.source == named.source]
            return _from_file(file, named, about_it, question)
        if not wants_facts and question.file_in_view:
            return Found()
        return Found(
            confidence=results.confidence,
            answered_here=results.own and results.confidence == "high",
            passages=results.hits[: results.relevant],
        )

    def _search_attachments(self, question: Inquiry, _wants_facts: bool) -> Found:
        results = self._library.search_attachments(
            question.set_aside, self._library.read_question(question.text, question.history), _CANDIDATES
        )
        hits = results.hits[: results.relevant]
        just_given = [file for file in question.set_aside if file in question.message.parts]
        named = [file for file in question.set_aside if intent.is_about_file(question.text, file.name)]
        files = (
            just_given or named or (question.set_aside[-1:] if intent.wants_summary(question.text) else [])
        )
        found = Found(confidence=results.confidence, answered_here=results.confidence == "high")
        if not files:
            found.passages = hits
            for file in question.set_aside:
                if any(hit.source == file.name for hit in hits):
                    found.notices.append(
                        Notice("partial_file", f"The model saw only passages of {file.name}.")
                    )
        for file in files:
            origin = Source("docs", file.name, file.name, file.name, "")
            its_hits = [hit for hit in hits or results.hits[:3] if hit.source == file.name]
            part = _from_file(file, origin, its_hits, question, share=len(files))
            found.asked_for += part.asked_for
            found.notices += part.notices
            found.raise_to(part.confidence)
            found.answered_here = True
        return found

    async def _search_web(self, question: Inquiry, found: Found) -> None:
        if not question.web:
            return
        needless = found.answered_here and not question.web_forced
        messages = [*question.history, question.message]
        query = None if needless else await asyncio.to_thread(web_query, messages, forced=question.web_forced)
        if query is None:
            found.web = WebUse("skipped")
            return
        start = perf_counter()
        result = await self._web.search(query)
        found.seconds["web"] = perf_counter() - start
        found.web, found.snippets = WebUse(result.status, query), result.sources
        if not result.cached:
            found.departures.append(Departure(host_of(self._web.url), f"the search query “{query}”"))
        if result.status == "unavailable":
            found.notices.append(Notice("web_unavailable", result.reason))
        if result.sources:
            found.raise_to("medium")


def _from_file(
    file: Attachment, origin: Source, hits: list[Source], question: Inquiry, share: int = 1
) -> Found:
    """A file that the question is about: whole if it fits, else its best passages or its start."""
    room = question.room * 7 // 10 // share
    shown = head(file.text, room)
    sources = [
        Source("docs", origin.id, origin.source, origin.source, shown, origin.score, origin.collection)
    ]
    if shown == file.text:
        return Found(confidence="high", answered_here=True, asked_for=sources)
    part = "its start"
    if hits and asks_for_facts(question.text) and not intent.wants_summary(question.text):
        part, sources = "the passages that match best", []
        for hit in hits[:6]:
            room -= tokens_in(hit.text) + 20
            if room >= 0 or not sources:
                sources.append(hit)
    percent = 100 * sum(len(source.text) for source in sources) // len(file.text)
    seen = f"about {percent}%" if percent else "under 1%"
    notice = Notice(
        "partial_file", f"{file.name} does not fit the window. The model saw {seen} of it: {part}."
    )
    return Found(confidence="medium", answered_here=True, asked_for=sources, notices=[notice])
