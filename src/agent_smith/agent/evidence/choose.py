"""Chooses what to send of all that was gathered. A slow model waits longer rather than go without."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from agent_smith.agent.events import Grounding, LeftOut, WebUse
from agent_smith.agent.evidence.base import Evidence, Inquiry
from agent_smith.agent.prompt.wording import entry
from agent_smith.messages import Confidence, Source
from agent_smith.text.tokens import tokens_in

# Tokens of evidence up to which passages are added that are useful but not needed.
_WIDE, _REMOTE, _REMOTE_WIDE = 1500, 4000, 16_000
_BANDS: tuple[Confidence, ...] = ("low", "medium", "high")


def choose(found: Sequence[Evidence], inquiry: Inquiry) -> tuple[Grounding, list[LeftOut]]:
    chosen: dict[tuple[str, str, str], Source] = {}
    left_out = [item for evidence in found for item in evidence.left_out]
    used = 0
    # A reply cites all of its sources by their order, and no model has to read them.
    if found and found[0].reply and not inquiry.request.from_program:
        sources = _numbered(found[0].needed, frozenset())
        sure = found[0].confidence if _has_band(inquiry, found[0].confidence) and sources else None
        return Grounding(sure, sources, WebUse(), inquiry.touches_own_material(found)), left_out

    def take(source: Source, limit: int) -> bool:
        nonlocal used
        size, key = tokens_in(entry(source)), (source.source, source.heading, source.text)
        if key not in chosen:
            if used + size > min(limit, inquiry.room):
                why = "no room in the window" if used + size > inquiry.room else "adds little to the others"
                left_out.append(LeftOut(source.source, why, source))
                return False
            chosen[key], used = source, used + size
        return True

    bands: list[Confidence] = ["low"]
    for evidence in found:
        taken = [take(source, inquiry.room) for source in evidence.needed]
        if any(taken):  # the band describes what is sent, and part of it cannot be `high`
            bands.append(
                evidence.confidence if all(taken) else min(evidence.confidence, "medium", key=_BANDS.index)
            )
    budget = _budget(inquiry, used)
    for source in (source for evidence in found for source in evidence.useful):
        take(source, budget)
    band = max(bands, key=_BANDS.index)
    return Grounding(
        confidence=band if _has_band(inquiry, band) else None,
        sources=_numbered(list(chosen.values()), inquiry.question.cited),
        web=next((evidence.web for evidence in found if evidence.web), WebUse()),
        own_material=inquiry.touches_own_material(found),
    ), left_out


def _budget(inquiry: Inquiry, needed: int) -> int:

    local, remote = (_WIDE, _REMOTE_WIDE) if inquiry.question.broad else (0, _REMOTE)
    usual = remote if inquiry.model.remote else local
    return max(usual, needed) + _WIDE if inquiry.request.more_evidence else usual


def _has_band(inquiry: Inquiry, band: Confidence) -> bool:
    """The band grades a search, so it would mislead where the model can see the file, picture or answer."""
    question, given = inquiry.question, {part.type for part in inquiry.message.parts}
    if "image" in given or ("attachment" in given and inquiry.file_in_view):
        return False
    in_view = inquiry.file_in_view or question.has_paste or question.wants == "more"
    return question.asks_for_facts and not (in_view and band == "low")


def _numbered(sources: list[Source], cited: frozenset[int]) -> tuple[Source, ...]:
    """A source that the user asked about by its number keeps it. Memories come last: they are not cited."""
    free = (number for number in count(1) if number not in cited & {source.number for source in sources})
    return tuple(
        source if source.number and source.number in cited else replace(source, number=next(free))
        for source in sorted(sources, key=lambda source: source.kind == "memory")
    )
