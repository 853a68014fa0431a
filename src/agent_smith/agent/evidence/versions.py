"""Evidence for a comparison of two versions of one document."""

from collections.abc import Sequence
from dataclasses import replace

from agent_smith.agent.evidence.base import Evidence
from agent_smith.agent.evidence.file_parts import FilesMeant
from agent_smith.agent.evidence.long_text import (
    LongText,
)
from agent_smith.agent.evidence.room import HEADING, fair_shares, those_that_fit
from agent_smith.knowledge.whole.differences import differences
from agent_smith.messages import Source
from agent_smith.providers.base import Notice
from agent_smith.text.tokens import head, tokens_in


def changes_between(texts: Sequence[LongText], meant: FilesMeant) -> Evidence | None:
    """Two versions of one document differ in a few places, which no summary would keep."""
    if len(texts) != 2 or meant.asked.wants_part or meant.topic or sum(text.tokens for text in texts) < 1000:
        return None
    one, other = (text.file for text in texts)
    if (found := differences(one, other)) is None:
        return None
    room, count = sum(text.room for text in texts), sum(map(len, found))
    changes = [list(map(file.as_source, own)) for file, own in zip((one, other), found, strict=True)]
    sizes = [sum(tokens_in(source.text) + HEADING for source in own) for own in changes]
    shown = [
        own if size <= share else _cut_to(own, share)
        for own, size, share in zip(changes, sizes, fair_shares(sizes, room), strict=True)
    ]
    evidence = Evidence(confidence="high")
    for file, own in zip((one, other), shown, strict=True):
        evidence.needed += own or [
            file.as_source(file.everything, "(It has no text that the other file lacks.)")
        ]
    both = f"{one.source} and {other.source}"
    evidence.guidance.append(
        f"{both} have the same text, but for the passages above." if count else f"{both} have the same text."
    )
    evidence.notices.append(
        Notice("partial_file", f"{both} are mostly the same. The model saw only where they differ.")
    )
    if shown != changes:
        evidence.warn(
            "partial_file",
            f"Only {sum(map(len, shown))} of the {count} differences fit the window, some cut short.",
        )
    return evidence


def _cut_to(sources: Sequence[Source], tokens: int) -> list[Source]:
    return those_that_fit([replace(one, text=head(one.text, tokens // 3)) for one in sources], tokens)
