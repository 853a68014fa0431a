"""Fits sources into a number of tokens."""

from collections.abc import Sequence

from agent_smith.agent.prompt.wording import entry
from agent_smith.messages import Source
from agent_smith.text.tokens import tokens_in

HEADING = 30  # tokens that are allowed for a source's heading


def those_that_fit(hits: Sequence[Source], room: int) -> list[Source]:
    kept: list[Source] = []
    for hit in hits:
        if (size := tokens_in(hit.text) + HEADING) <= room:
            kept.append(hit)
            room -= size
    return kept


def first_that_fit(sources: Sequence[Source], tokens: int) -> list[Source]:
    """The first, and as many after it as fit."""
    kept: list[Source] = []
    for source in sources:
        tokens -= tokens_in(entry(source)) + 1
        if tokens < 0 and kept:
            break
        kept.append(source)
    return kept


def fair_shares(sizes: Sequence[int], total: int) -> list[int]:
    """Equal shares, but what a small one does not need goes to the others."""
    shares = list(sizes)
    for done, at in enumerate(sorted(range(len(sizes)), key=sizes.__getitem__)):
        shares[at] = min(sizes[at], max(total, 0) // (len(sizes) - done))
        total -= shares[at]
    return shares
