"""A list of files that the user must read complete and exact, whatever the model makes of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from agent_smith.agent.evidence.base import Evidence, Inquiry
from agent_smith.agent.evidence.room import first_that_fit
from agent_smith.knowledge.inventory import ListedFile
from agent_smith.knowledge.phrases import folded
from agent_smith.messages import Source
from agent_smith.providers.quote import QUOTE
from agent_smith.text.tokens import tokens_in
from agent_smith.text.writing import code_span, quotation, table_row

MOST_ROWS = 500
_LOCAL_TOKENS = 1000  # a longer list is not worth a local model's time, only to be introduced
_INTRODUCE = "The user is shown the whole list below your answer. Answer in one sentence, and name no file."


@dataclass(frozen=True, slots=True)
class FileRow:
    file: ListedFile
    cells: tuple[str, ...] = ()  # what is said of it, as plain text
    source: Source | None = None


@dataclass(frozen=True)
class FileListing:
    headline: str  # with the exact count
    rows: Sequence[FileRow] = ()
    notes: Sequence[str] = ()
    columns: tuple[str, ...] = ()  # with these it is a table, whose last column is the file

    @cached_property
    def _several_collections(self) -> bool:
        return len({row.file.collection for row in self.rows}) > 1

    def markdown(self, numbers: Mapping[str, int]) -> str:
        """`numbers` are those of the sources that can be cited, by id."""
        lines = [table_row(self.columns), table_row(["---"] * len(self.columns))] if self.columns else []
        for row in self.rows[:MOST_ROWS]:
            name, cells = code_span(self.name(row.file)), [quotation(cell) for cell in row.cells]
            cited = f" [{numbers[row.source.id]}]" if row.source and row.source.id in numbers else ""
            if self.columns:
                lines.append(table_row([*cells, name + cited]))
            else:
                lines.append(f"- {': '.join([name, *filter(None, cells)])}{cited}")
        over = len(self.rows) - MOST_ROWS
        more = (
            f"{over:,} more are left out of this list. Ask about one folder to see them." if over > 0 else ""
        )
        return "\n\n".join(filter(None, [self.headline, "\n".join(lines), more, *self.notes]))

    def plain(self, tokens: int) -> str:
        """For a model. A row that has a source gets only its name, since the model reads the source too."""
        lines = [text.replace("`", "") for text in (self.headline, *self.notes)]
        tokens -= tokens_in("\n".join(lines)) + 30
        for at, row in enumerate(self.rows):
            line = "- " + ": ".join([self.name(row.file), *(() if row.source else filter(None, row.cells))])
            if (tokens := tokens - tokens_in(line)) < 0:
                return "\n".join([*lines, f"({len(self.rows) - at:,} more are not shown here.)"])
            lines.append(line)
        return "\n".join(lines)

    def name(self, file: ListedFile) -> str:
        return f"{file.collection or 'attached'}/{file.path}" if self._several_collections else file.path


def listing_source(text: str) -> Source:
    return Source("docs", "inventory", "Counted across the library", "", text)


def as_evidence(listing: FileListing, inquiry: Inquiry, *, sure: bool) -> Evidence:
    """Unless it is `sure` what was asked, the search goes on, and the model answers before the list."""
    room, whole = inquiry.room * 8 // 10, listing.plain(inquiry.room * 100)
    slow = not inquiry.model.remote
    direct = sure and (cannot_list(inquiry) or (slow and tokens_in(whole) > _LOCAL_TOKENS))
    if not sure:
        room = min(room // 2, _LOCAL_TOKENS // 2)
    elif slow and not (direct or inquiry.request.from_program):
        room = min(room, _LOCAL_TOKENS + 50)
    cited = [row.source for row in listing.rows if row.source and sure]
    sources = first_that_fit([listing_source(listing.plain(room)), *cited], room)
    evidence = Evidence(sources, confidence="high" if sure else "medium", own_material=True, suffices=sure)
    if direct:
        evidence.reply = listing.markdown(numbers_of(sources))
    elif not inquiry.request.from_program:
        evidence.guidance = [_INTRODUCE] if sure and listing.rows else []
        evidence.addendum = lambda answer, sent: _after(listing, answer, sent)
    return evidence


def cannot_list(inquiry: Inquiry) -> bool:
    """A small model miscounts, and drops or invents names."""
    return inquiry.model.small or inquiry.model is QUOTE


def numbers_of(sources: Sequence[Source]) -> dict[str, int]:
    """Sources that have none yet will be numbered in their order."""
    return {source.id: source.number or place for place, source in enumerate(sources, 1)}


def _after(listing: FileListing, answer: str, sent: Sequence[Source]) -> str:
    """What follows the answer: the list, without its rows if the model has named every file."""
    said = folded(answer)
    if listing.rows and all(folded(row.file.path) in said for row in listing.rows):
        listing = replace(listing, rows=())
    return listing.markdown(numbers_of(sent))
