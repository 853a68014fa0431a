"""Evidence from what the profile has asked to be remembered."""

import asyncio
import re
from collections.abc import Sequence

from agent_smith.agent.events import LeftOut
from agent_smith.agent.evidence.base import Evidence, EvidenceSource, Inquiry, Stage, Step
from agent_smith.memory.memories import Memories
from agent_smith.memory.records import MAX_CHARACTERS
from agent_smith.messages import Source
from agent_smith.providers.base import Notice
from agent_smith.question.reading import Question
from agent_smith.text.sentences import QUESTION_MARKS, sentences
from agent_smith.text.tokens import tokens_in
from agent_smith.text.writing import code_span

_LOCAL_TOKENS, _REMOTE_TOKENS = 500, 2000
_NOT_SAVED = Notice("not_remembered", "Nothing was saved. To save it, send `/remember` and then the fact.")


class MemoryEvidence(EvidenceSource):
    name = "memory"
    doing = "Searching your memories"
    always = True

    def __init__(self, memories: Memories) -> None:
        self._memories = memories

    def applies(self, inquiry: Inquiry) -> bool:
        return not inquiry.request.from_program

    async def gather(self, inquiry: Inquiry, step: Step, found: Sequence[Evidence]) -> Evidence:
        question, remote = inquiry.question, inquiry.model.remote
        only_quotes = not inquiry.model.is_language_model  # it would offer any memory as the answer
        recall = await asyncio.to_thread(
            self._memories.recall, inquiry.request.profile, question, local=not (remote or only_quotes)
        )
        if only_quotes and not recall.relevant:
            return Evidence()
        evidence = Evidence(confidence=recall.confidence, own_material=recall.relevant)
        room, kept = _REMOTE_TOKENS if remote else _LOCAL_TOKENS, list[Source]()
        for memory in recall.memories:
            room -= tokens_in(memory.heading + memory.text)
            if room >= 0 or not kept:
                kept.append(memory)
            else:
                evidence.left_out.append(LeftOut(memory.source, "over the budget for memories", memory))
        kept.sort(key=lambda memory: recall.newest_first.index(memory.id))
        evidence.needed = [*recall.corrections, *kept]
        return evidence


class MemoryOffer(EvidenceSource):
    """Answers "Remember that …". Only the user saves a memory, and no model may claim to have."""

    name = "memory offer"
    doing = "Reading your message"
    stage = Stage.EXACT

    def applies(self, inquiry: Inquiry) -> bool:
        return inquiry.question.wants == "remember" and not inquiry.request.from_program

    async def gather(self, inquiry: Inquiry, step: Step, found: Sequence[Evidence]) -> Evidence:
        fact, asks_more = _fact_in(inquiry.message.text.strip(), inquiry.question)
        evidence = Evidence(own_material=True)
        if len(fact) > MAX_CHARACTERS:
            said = f"Nothing was saved: a memory holds up to {MAX_CHARACTERS:,} characters."
        elif inquiry.request.approve:
            evidence.memory_offer, said = fact, "Nothing is saved until you confirm it."
        else:
            evidence.memory_offer = fact
            said = f"Nothing was saved. To save it, send {code_span(f'/remember {fact}')}"
            evidence.notices = [_NOT_SAVED]
        if inquiry.question.about and not asks_more:
            evidence.reply = said
        else:
            evidence.guidance = ["You cannot save memories. Do not say that you will remember anything."]
            evidence.addendum = lambda _answer, _sources: said
        return evidence


def _fact_in(text: str, question: Question) -> tuple[str, bool]:
    """All that follows the request, but for questions; and whether the message may also ask for something."""
    fact = text[max(text.find(question.about), 0) :]
    said = sentences(fact)
    if len(said) == 1:
        fact = fact.rstrip("?？ ")  # "Can you remember that …?"
    elif any(one.endswith(QUESTION_MARKS) for one in said[1:]):
        fact = " ".join(one for one in said if one == said[0] or not one.endswith(QUESTION_MARKS))
    first_word = fact.partition(" ")[0]
    if first_word.isalpha() and first_word.islower():
        fact = fact[0].upper() + fact[1:]
    if question.has_paste:
        return fact, text.endswith(QUESTION_MARKS)
    # "Keep in mind that I am new to this and explain monads"
    has_clauses = bool(re.search(r"[,;] | and | so ", fact))
    return fact, has_clauses or len(said) > 1 or len(text) > len(question.typed)
