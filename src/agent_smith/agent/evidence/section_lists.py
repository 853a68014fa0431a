"""A document's sections as a list in the answer, where the model would not cover them all."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from agent_smith.agent.evidence.long_text import (
    is_shortened,
)
from agent_smith.messages import Source
from agent_smith.text.terms import terms
from agent_smith.text.writing import escaped, quotation


def section_by_section(sources: Sequence[Source]) -> str:
    numbered = [replace(source, number=number) for number, source in enumerate(sources, 1)]
    return "\n\n".join(
        f"{escaped(name)}, section by section:\n\n{_listed(list(own))}"
        for name, own in groupby(numbered, lambda source: source.source)
    )


def sections_passed_over(answer: str, sources: Sequence[Source]) -> str:
    """Nothing if the answer cites most sections, or has words that only they have."""
    sections = list(filter(is_shortened, sources))
    words = [set(terms(f"{source.heading.split(', page')[0]} {source.text}")) for source in sections]
    spread, said = Counter(word for own in words for word in own), set(terms(answer))
    passed_over = [
        source
        for source, own in zip(sections, words, strict=True)
        if (particular := {word for word in own if spread[word] == 1 and word.isalpha()})
        if f"[{source.number}]" not in answer and said.isdisjoint(particular)
    ]
    if 2 * len(passed_over) <= len(sections):
        return ""
    return f"The other sections:\n\n{_listed(passed_over)}"


def _listed(sources: Sequence[Source]) -> str:
    titles = (quotation(source.heading.rpartition(", ")[0]) for source in sources)
    return "\n".join(
        f"- {f'**{title}:** ' if title else ''}{quotation(source.text)} [{source.number}]"
        for title, source in zip(titles, sources, strict=True)
    )
