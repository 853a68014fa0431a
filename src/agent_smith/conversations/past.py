"""Evidence from the profile's earlier conversations. They are read afresh, so a deleted one stays gone."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from itertools import pairwise, zip_longest

from agent_smith.agent.evidence.base import Evidence, EvidenceSource, Inquiry, Step
from agent_smith.agent.evidence.room import first_that_fit
from agent_smith.conversations.receipts import FORGOTTEN
from agent_smith.conversations.records import Conversation, SavedMessage
from agent_smith.conversations.store import Conversations
from agent_smith.errors import NotFoundError
from agent_smith.knowledge.library import Library
from agent_smith.knowledge.phrases import Phrase, shortened
from agent_smith.memory.commands import is_command
from agent_smith.messages import Source
from agent_smith.providers.base import Notice
from agent_smith.providers.embedders.base import EmbedderError
from agent_smith.question.frames import other_words
from agent_smith.question.periods import Period, periods, without
from agent_smith.question.reading import Question, read_question
from agent_smith.text.dates import spelt
from agent_smith.text.sentences import QUESTION_MARKS

_LOCAL_TOKENS, _REMOTE_TOKENS = 900, 4000
_MOST_CONVERSATIONS = 30
_MOST_EMBEDDED = 100  # exchanges
_SAID = 500  # characters of one message
_ANOTHER = re.compile(r"\b(?:conversation|chat|last time|other day|previous|leave off)", re.IGNORECASE)
_NOT_FOUND = Notice("past_not_found", "No earlier conversation matches this.")
_WITHHELD = Notice(
    "past_withheld",
    "Your earlier conversations were not searched, because this model runs on another machine.",
)


@dataclass(frozen=True, slots=True)
class _PastExchange:
    conversation: Conversation
    question: SavedMessage
    answer: SavedMessage | None

    @property
    def day(self) -> date:
        return date.fromtimestamp(self.question.created_at)

    @property
    def id(self) -> str:
        return f"{self.conversation.id}/{self.question.id}"

    @property
    def text(self) -> str:
        return f"{self.question.text}\n{self.answer.text if self.answer else ''}"


class PastEvidence(EvidenceSource):
    name = "conversations"
    doing = "Searching your conversations"

    def __init__(self, conversations: Conversations, library: Library) -> None:
        self._conversations = conversations
        self._library = library

    def applies(self, inquiry: Inquiry) -> bool:
        question, earlier = inquiry.question, any(one.kind == "conversation" for one in inquiry.earlier)
        follows = earlier and (question.points_back or question.cited or question.wants == "more")
        return bool(question.wants == "past" or follows) and not (
            inquiry.request.from_program or inquiry.draft
        )

    async def gather(self, inquiry: Inquiry, step: Step, found: Sequence[Evidence]) -> Evidence:
        if inquiry.question.wants == "past" and _is_about_this_one(inquiry):
            return Evidence(own_material=True)
        if inquiry.model.remote and not inquiry.request.past_conversations:
            return Evidence(notices=[_WITHHELD], own_material=True)
        return await asyncio.to_thread(
            self._search if inquiry.question.wants == "past" else self._again, inquiry
        )

    def _again(self, inquiry: Inquiry) -> Evidence:
        earlier = [source for source in inquiry.earlier if source.kind == "conversation"]
        numbers = {source.id: source.number for source in inquiry.asked_again(earlier) or earlier}
        exchanges = self._exchanges(inquiry, list({key.partition("/")[0]: None for key in numbers}))
        sources = [self._source(one, [], inquiry, numbers[one.id]) for one in exchanges if one.id in numbers]
        return Evidence(sources, confidence="medium", own_material=True)

    def _search(self, inquiry: Inquiry) -> Evidence:
        asked, phrases = _asked(inquiry.question)
        notices = []
        found, more = self._matching(inquiry, phrases, asked)
        if not found and asked:  # "last week" is often a few days out
            found, more = self._matching(inquiry, phrases, ())
            if found:
                lack = f"Nothing was found {' or '.join(map(str, asked))}, so other days were searched."
                notices.append(Notice("past_other_days", lack))
        if not found:
            return Evidence(notices=[_NOT_FOUND], own_material=True)
        room = min(inquiry.room * 6 // 10, _REMOTE_TOKENS if inquiry.model.remote else _LOCAL_TOKENS)
        sent = first_that_fit([self._source(one, phrases, inquiry) for one in found[: room // 30]], room)
        chosen = sorted(zip(found, sent, strict=False), key=lambda pair: pair[0].question.created_at)
        guidance = [notice.message for notice in notices]
        if left := more + len(
            {one.conversation.id for one in found} - {one.conversation.id for one, _ in chosen}
        ):
            notices.append(
                Notice("past_left_out", f"Conversations that also match and were left out: {left:,}.")
            )
        return Evidence(
            [source for _, source in chosen],
            confidence="medium",
            own_material=True,
            notices=notices,
            guidance=guidance,
        )

    def _matching(
        self, inquiry: Inquiry, phrases: Sequence[Phrase], asked: Sequence[Period]
    ) -> tuple[list[_PastExchange], int]:
        """Best first, and how many conversations of those days were not read."""
        request = inquiry.request
        days = (min(one.first for one in asked), max(one.last for one in asked)) if asked else None
        ids = self._conversations.touching(request.profile, [phrase.start for phrase in phrases], days)
        ids = [key for key in ids if key != request.conversation_id]
        exchanges = [
            one
            for one in self._exchanges(inquiry, ids[:_MOST_CONVERSATIONS])
            if not asked or any(one.day in period for period in asked)
        ]
        if phrases:
            return _on_subject(exchanges, phrases), 0
        return self._spread(exchanges, inquiry), max(len(ids) - _MOST_CONVERSATIONS, 0)

    def _spread(self, exchanges: Sequence[_PastExchange], inquiry: Inquiry) -> list[_PastExchange]:
        """The best of each conversation in turn. Among equals the later counts: a decision comes last."""
        latest = sorted(exchanges, key=lambda one: -one.question.created_at)
        text = without(inquiry.question.typed, periods(inquiry.question.typed, date.today()))
        verbs = [Phrase(word.lower()) for word in other_words(text)]
        scores = {one.id: float(sum(verb.is_in(one.text) for verb in verbs)) for one in latest}
        if latest and (embedder := self._library.embedder_loader.usable_here()):
            with suppress(EmbedderError):
                near = latest[:_MOST_EMBEDDED]
                cosines = (
                    embedder.embed([one.text[:200] for one in near]) @ embedder.embed([text], "query")[0]
                )
                scores |= {one.id: scores[one.id] + cosine for one, cosine in zip(near, cosines, strict=True)}
        by_conversation = defaultdict(list)
        for one in sorted(latest, key=lambda one: -scores[one.id]):
            by_conversation[one.conversation.id].append(one)
        return [one for turn in zip_longest(*by_conversation.values()) for one in turn if one]

    def _exchanges(self, inquiry: Inquiry, ids: Sequence[str]) -> Iterator[_PastExchange]:
        """Of the current branches. Memory commands and searches of the past may quote what was deleted."""
        for key in ids:
            try:
                conversation = self._conversations.get(inquiry.request.profile, key)
            except NotFoundError:
                continue
            for question, following in pairwise([*conversation.branch(), None]):
                if not (question and question.role == "user" and question.text.strip()):
                    continue
                answer = following if following and following.role == "assistant" else None
                if not (is_command(question.text) or _only_looks_back(question, answer)):
                    yield _PastExchange(conversation, question, answer)

    def _source(
        self, one: _PastExchange, phrases: Sequence[Phrase], inquiry: Inquiry, number: int = 0
    ) -> Source:
        lines = [f"User: {_part(one.question.text, phrases)}"]
        if one.answer and one.answer.text.strip() and self._may_repeat(one, inquiry):
            lines.append(f"Assistant: {_part(one.answer.text, phrases)}")
        heading = f"{one.day:%A} {spelt(one.day)}"
        return Source(
            "conversation", one.id, one.conversation.title, heading, "\n".join(lines), number=number
        )

    def _may_repeat(self, one: _PastExchange, inquiry: Inquiry) -> bool:
        """Not an answer that rests on something since removed, or on what this model may not see."""
        assert one.answer
        profile = inquiry.request.profile
        details = [said.answer for said in one.conversation.path_to(one.answer.id) if said.answer]
        cited = {
            source
            for answer in details
            for source in answer.grounding.sources
            if source.kind == "conversation"
        }
        if not all(self._conversations.exists(profile, source.id.partition("/")[0]) for source in cited):
            return False  # any later answer may have repeated it
        sources = one.answer.answer.grounding.sources if one.answer.answer else ()
        if any(source.text == FORGOTTEN for source in sources):
            return False
        stored = [source for source in sources if source.collection]
        return len(self._library.still_current(stored, **inquiry.scope)) == len(stored)


def _only_looks_back(question: SavedMessage, answer: SavedMessage | None) -> bool:
    details = answer.answer if answer else None
    if details is None:
        return False
    searched = any(notice.code.startswith("past_") for notice in details.notices)
    searched &= question.text.rstrip().endswith(QUESTION_MARKS)
    found = any(source.kind == "conversation" for source in details.grounding.sources)
    return (
        searched
        or bool(details.grounding.memory_offer)
        or (found and read_question(question.text).wants in ("past", "more"))
    )


def _asked(question: Question) -> tuple[Sequence[Period], list[Phrase]]:
    """The days that it is about, and the words of its subject."""
    days = periods(question.typed, date.today())
    return days, [Phrase(word.lower()) for word in other_words(without(question.typed, days), "past")]


def _is_about_this_one(inquiry: Inquiry) -> bool:
    """As "What did we decide?" is, in the middle of a conversation."""
    days, phrases = _asked(inquiry.question)
    if days or _ANOTHER.search(inquiry.question.typed):
        return False
    if not phrases:
        return bool(inquiry.history or inquiry.attachments)
    # The subject must have been stated here, and not only asked about.
    said = [
        one.text for one in inquiry.history if one.role == "user" and not one.text.endswith(QUESTION_MARKS)
    ]
    return any(all(phrase.is_in(text) for phrase in phrases) for text in said)


def _on_subject(exchanges: Sequence[_PastExchange], phrases: Sequence[Phrase]) -> list[_PastExchange]:
    """Those with most of the words, latest first. Each brings the next, which often settles the matter."""
    held = [sum(phrase.is_in(one.text) for phrase in phrases) for one in exchanges]
    least = max(max(held, default=0), (len(phrases) + 1) // 2)
    best = [at for at, count in enumerate(held) if count >= least]
    best.sort(key=lambda at: -exchanges[at].question.created_at)
    places = [
        place
        for at in best
        for place in (at, at + 1)
        if place < len(exchanges) and exchanges[place].conversation is exchanges[at].conversation
    ]
    return [exchanges[at] for at in dict.fromkeys(places)]


def _part(text: str, phrases: Sequence[Phrase]) -> str:
    """Of a long message: its start, the lines that have the words, and its end."""
    text = text.strip()
    if len(text) <= _SAID:
        return text
    lines = sorted({quote for phrase in phrases for quote in phrase.sentences(text) if quote[0] > _SAID // 2})
    end = text[-_SAID // 3 :].partition(" ")[2]
    return "\n".join(
        [shortened(text, _SAID // 2), *(line for _, line in lines[:3] if line not in end), f"… {end}"]
    )
