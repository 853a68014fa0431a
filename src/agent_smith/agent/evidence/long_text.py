"""A file, or parts of it, that may not fit its room, and the forms in which it is shown without a model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from agent_smith.agent.evidence.base import Evidence
from agent_smith.agent.evidence.room import HEADING, fair_shares
from agent_smith.knowledge.whole.file import Stretch, WholeFile
from agent_smith.knowledge.whole.key_sentences import key_sentences
from agent_smith.knowledge.whole.outline import divide
from agent_smith.messages import Source
from agent_smith.providers.base import Notice
from agent_smith.text.tokens import head, tokens_in

SUMMARISED, KEY_SENTENCES = "summarised", "key sentences"  # these end the heading of such a source
SECTION = 700  # tokens, below which a text is not divided further than it must be
OPENING = 500  # tokens
_MOST_SECTIONS = 20
_LEAST_SHOWN = 60  # tokens of key sentences for a section


@dataclass(frozen=True)
class LongText:
    file: WholeFile
    stretches: Sequence[Stretch]
    room: int  # tokens of evidence
    share: float = 1  # of the time, when there are other files to read

    @cached_property
    def tokens(self) -> int:
        return sum(tokens_in(self.file.text_of(stretch)) for stretch in self.stretches)

    @property
    def fits(self) -> bool:
        return self.tokens + HEADING * len(self.stretches) <= self.room

    @property
    def is_whole(self) -> bool:
        return list(self.stretches) == [self.file.everything]

    @property
    def is_table(self) -> bool:
        written = self.file.text_of(self.stretches[0])
        return written.count("\n|") > written.count("\n") * 0.9

    @property
    def name(self) -> str:
        return self.file.source if self.is_whole else f"That part of {self.file.source}"

    def sections(self, most: int) -> list[Stretch]:
        size = sum(stretch.size for stretch in self.stretches)
        return [
            section
            for stretch in self.stretches
            for section in divide(
                self.file, stretch, max(1, min(most, _MOST_SECTIONS) * stretch.size // size)
            )
        ]


def in_full(text: LongText) -> Evidence:
    """As several sources where there is room for their headings, so that a citation leads somewhere."""
    file, tokens = text.file, text.tokens
    pages = [file.page(number) for one in text.stretches for number in file.pages_of(one)]
    most = min(tokens // SECTION, (text.room - tokens) // HEADING)
    by_page = (
        tokens + HEADING * len(pages) <= text.room and pages and not any(one.title for one in text.stretches)
    )
    sections = pages if by_page else text.sections(most) if most > 1 else text.stretches
    return Evidence([file.as_source(one) for one in sections if file.text_of(one).strip()], confidence="high")


def as_key_sentences(text: LongText, tokens: int, why: str) -> Evidence:
    file, room = text.file, min(text.room, tokens)
    sections = text.sections(room // (_LEAST_SHOWN + HEADING))
    whole = [file.text_of(section) for section in sections]
    shown = key_sentences(whole, fair_shares(list(map(tokens_in, whole)), room - HEADING * len(sections)))
    form = "sample rows" if text.is_table else KEY_SENTENCES
    if text.is_table:
        at, header = next(
            (at, line) for at, one in enumerate(whole) for line in one.splitlines() if line.startswith("|")
        )
        shown[at] = shown[at] if header in shown[at] else f"{header}\n{shown[at]}"
    share = _share_seen(sum(map(len, shown)), sum(map(len, whole)))
    seen = f"{share} of it: {form} from each of its {len(sections)} sections"
    return Evidence(
        [file.as_source(*pair, form) for pair in zip(sections, shown, strict=True) if pair[1]],
        confidence="medium",
        notices=[Notice("partial_file", f"{text.name} {why}. The model saw {seen}.")],
        guidance=[f"You see only {form} from each section of {file.source}, in order."],
    )


def opening_of(file: WholeFile, room: int) -> Evidence:
    return start_of(LongText(file, [file.everything], min(room, OPENING)))


def start_of(text: LongText) -> Evidence:
    first = text.stretches[0]
    start = head(text.file.text_of(first), text.room - HEADING)
    start = start[: start.rfind("\n", len(start) // 2) + 1 or None]
    return seen_in_part(
        text, [text.file.as_source(replace(first, end=first.start + len(start)))], "its start"
    )


def seen_in_part(text: LongText, shown: list[Source], what: str) -> Evidence:
    """`what` says which part that is, such as "its start"."""
    seen = _share_seen(sum(len(source.text) for source in shown), sum(one.size for one in text.stretches))
    message = f"{text.name} does not fit the window. The model saw {seen} of it: {what}."
    guidance = f"You see only part of {text.file.source}: {what}."
    return Evidence(
        shown, confidence="medium", notices=[Notice("partial_file", message)], guidance=[guidance]
    )


def is_shortened(source: Source) -> bool:
    return source.heading.endswith((SUMMARISED, KEY_SENTENCES))


def _share_seen(shown: int, size: int) -> str:
    percent = 100 * shown // max(size, 1)
    return f"about {percent}%" if percent else "under 1%"
