"""Step 2 of a turn: the fewest candidates that answer, within the token budget."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count, zip_longest

from agent_smith.agent.events import Grounding, LeftOut
from agent_smith.agent.evidence.gather import Found, Inquiry
from agent_smith.agent.evidence.reading_speed import BUDGETS
from agent_smith.agent.excerpt import excerpts
from agent_smith.agent.prompt.wording import entry
from agent_smith.messages import Source
from agent_smith.question.reading import read_question
from agent_smith.text.tokens import tokens_in

_LEAST_MEMORY_BUDGET = 500


def choose(found: Found, question: Inquiry, budget: int) -> tuple[Grounding, list[LeftOut]]:
    """`budget` is what the model reads quickly; the question's `room` is what its window can take at all."""
    room, passages = question.room, found.passages
    if budget <= BUDGETS[0]:  # every token is felt as waiting
        passages = excerpts(passages, read_question(question.text, question.history))
    shown = {passage.id for passage in passages}
    left_out = [
        LeftOut(passage.source, "adds little to the better passages", passage)
        for passage in found.passages
        if passage.id not in shown
    ]

    def take(candidates: Iterable[Source], allowance: int, at_least: int) -> list[Source]:
        nonlocal room
        taken: list[Source] = []
        for source in candidates:
            size = tokens_in(entry(source))
            if size <= room and (size <= allowance or len(taken) < at_least):
                taken.append(source)
                allowance, room = allowance - size, room - size
            else:
                why = "over the evidence budget" if size <= room else "no room in the window"
                left_out.append(LeftOut(source.source, why, source))
        return taken

    corrections = take(found.corrections, budget, at_least=1)
    asked_for = take(found.asked_for, room, at_least=0)
    memories = take(found.memories, max(budget // 2, _LEAST_MEMORY_BUDGET), at_least=1)
    memories.sort(key=lambda source: found.memories_by_age.index(source.id))
    # One of each kind is owed, or a search that left the machine could be for nothing.
    owed = bool(passages and not asked_for) + bool(found.snippets)
    ranked = take(_by_relevance(passages, found.snippets), budget, at_least=owed)
    sources = _numbered(asked_for, [*corrections, *ranked, *memories])
    confidence = found.confidence if sources else "low"
    return Grounding(confidence if found.wants_facts else None, sources, found.web), left_out


def _by_relevance(passages: Sequence[Source], snippets: Sequence[Source]) -> list[Source]:
    """Scores of documents and of the web do not compare, so the two take turns, documents first."""
    pairs = zip_longest(passages, snippets)
    distinct = {source.text: source for pair in pairs for source in pair if source}
    return list(distinct.values())


def _numbered(asked_for: Sequence[Source], others: Sequence[Source]) -> tuple[Source, ...]:
    """A source that the user asked about by its number keeps it."""
    kept = {source.number for source in asked_for}
    free = (number for number in count(1) if number not in kept)
    return (
        *(replace(source, number=source.number or next(free)) for source in asked_for),
        *(replace(source, number=next(free)) for source in others),
    )
