"""Evidence from the web. A query leaves only with the user's or the operator's consent."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from agent_smith.agent.events import Departure, WebUse
from agent_smith.agent.evidence.base import Evidence, EvidenceSource, Inquiry, Stage, Step
from agent_smith.agent.turn_log import TurnLog
from agent_smith.config.addresses import host_of
from agent_smith.messages import Attachment, Image, Message, ToolResult, WebStatus
from agent_smith.providers.base import Notice
from agent_smith.question.typed import typed_request
from agent_smith.websearch.choice import WebChoices
from agent_smith.websearch.query import edited_query, web_query
from agent_smith.websearch.search import WebSearch

_NEEDED = 3  # snippets
_Decision = tuple[WebStatus, str | None]  # `ok` for a query that may be sent


class WebEvidence(EvidenceSource):
    name = "web"
    doing = "Searching the web"
    stage = Stage.AFTER_SEARCH

    def __init__(self, web: WebSearch, choices: WebChoices, log: TurnLog, *, allowed: bool) -> None:
        self._web = web
        self._choices = choices
        self._log = log
        self._allowed = allowed

    def applies(self, inquiry: Inquiry) -> bool:
        return self._allowed and not inquiry.draft

    async def gather(self, inquiry: Inquiry, step: Step, found: Sequence[Evidence]) -> Evidence:
        status, query = await asyncio.to_thread(self._decide, inquiry, found)
        if status != "ok" or query is None:
            again = [source for source in inquiry.asked_again(inquiry.earlier) if source.kind == "web"]
            return Evidence(again, confidence="medium" if again else "low", web=WebUse(status, query))

        def note_departure(reused: bool) -> None:
            when = ", for an earlier answer whose results were used again" if reused else ""
            step.record.departures.append(
                Departure(host_of(self._web.url), f"the search query “{query}”{when}")
            )
            step.record.grounding = replace(step.record.grounding, web=WebUse("ok", query))

        step.report(f"Searching the web for “{query}”")
        result = await self._web.search(query, inquiry.request.profile, note_departure)
        return Evidence(
            needed=result.sources[:_NEEDED],
            useful=result.sources[_NEEDED:],
            confidence="medium" if result.sources else "low",
            web=WebUse(result.status, query),
            notices=[Notice("web_unavailable", result.reason)] if result.status == "unavailable" else [],
        )

    def _decide(self, inquiry: Inquiry, found: Sequence[Evidence]) -> _Decision:
        request, question = inquiry.request, inquiry.question
        if request.web_query is not None:
            return _if_any("ok", edited_query(request.web_query))
        if request.web_search is None and not request.from_program:
            choice = self._choices.in_force(request.profile, inquiry.provider.config)
        else:
            choice = "always" if request.web_search else "never"
        if choice == "never":
            return "off", None
        if not request.web_search and not _would_help(inquiry, found, asking=choice == "ask"):
            return "skipped", None

        subject = self._log.marked(request.profile, [question.subject])[0] if question.subject else None
        if _holds_material(inquiry.message):
            subject = None  # beside a file, "this" means the file
        typed_before = typed_request(subject.text)[0] if subject else ""
        # Unasked, a follow-up borrows only words that have left the machine already.
        sent_before = typed_before if subject is None or subject.searched is None else subject.searched
        unasked = web_query(question.typed, sent_before)
        if request.web_search:
            return _if_any("ok", unasked)
        if choice == "always" and bool(sent_before) == bool(subject) and not self._is_private(inquiry, found):
            return _if_any("ok", unasked)
        return _if_any("offered", web_query(question.typed, sent_before or typed_before))

    def _is_private(self, inquiry: Inquiry, found: Sequence[Evidence]) -> bool:
        """Whether the conversation has touched the user's own material."""
        request = inquiry.request
        return bool(
            request.temporary
            or inquiry.message.searched == ""  # it was typed with the web off
            or inquiry.touches_own_material(found)
            or any(map(_holds_material, request.messages))
            or any(message.own_material for message in self._log.marked(request.profile, inquiry.history))
        )


def _would_help(inquiry: Inquiry, found: Sequence[Evidence], *, asking: bool) -> bool:
    question = inquiry.question
    answered = any(one.confidence == "high" and (one.own_material or asking) for one in found)
    about_what_is_here = question.wants in ("summary", "overview") and (
        inquiry.file_in_view or inquiry.set_aside or question.points_back
    )
    public = question.factual or question.wants in ("comparison", "list", "summary", "overview")
    return public and not answered and not about_what_is_here


def _holds_material(message: Message) -> bool:
    return any(isinstance(part, Attachment | Image | ToolResult) for part in message.parts)


def _if_any(status: WebStatus, query: str | None) -> _Decision:
    return (status, query) if query else ("skipped", None)
