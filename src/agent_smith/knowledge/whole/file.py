"""All of one file's text, from a collection or an attachment, and stretches of it as sources."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b

from agent_smith.knowledge.code.listing import Listing, listing_in, name_lines
from agent_smith.messages import Attachment, Source

_STRETCH = re.compile(r"@(\d{1,10})-(\d{1,10})$")


@dataclass(frozen=True, slots=True)
class Stretch:
    title: str
    start: int
    end: int

    @property
    def size(self) -> int:
        return self.end - self.start


@dataclass(frozen=True)
class WholeFile:
    source: str
    text: str
    page_starts: tuple[int, ...] = ()
    collection: str | None = None  # None for an attachment
    document_id: int = 0
    first_passage: int = 0  # every new version of a stored file has another

    @classmethod
    def attached(cls, file: Attachment) -> "WholeFile":
        """Text that was piped from a PDF has a form feed after each page."""
        feeds = [feed.end() for feed in re.finditer(r"\f(?!\s*\Z)", file.text)]
        given = sorted(min(max(start, 0), len(file.text)) for start in file.page_starts)
        return cls(file.name, file.text, tuple(given or ([0, *feeds] if feeds else ())))

    @cached_property
    def key(self) -> str:
        """Names this version of the file. The id of each source made from it starts so."""
        digest = blake2b(self.text.encode(errors="replace")).hexdigest()[:12]
        return f"{self.document_id if self.collection else self.source}-{digest}"

    @cached_property
    def listing(self) -> Listing | None:
        """None unless it is a source file."""
        return listing_in(self.text, self.source)

    @property
    def everything(self) -> Stretch:
        return Stretch("", 0, len(self.text))

    def text_of(self, stretch: Stretch) -> str:
        return self.text[stretch.start : stretch.end]

    def page(self, number: int) -> Stretch:
        ends = (*self.page_starts[1:], len(self.text))
        return Stretch("", self.page_starts[number - 1], ends[number - 1])

    def pages_of(self, stretch: Stretch) -> range:
        first = bisect_right(self.page_starts, stretch.start)
        return range(first, bisect_right(self.page_starts, stretch.end - 1) + 1) if first else range(0)

    def as_source(self, stretch: Stretch | None = None, text: str | None = None, form: str = "") -> Source:
        """`text` stands for the stretch, and `form` says how, such as "summary"."""
        if stretch in (None, self.everything) and text is None:
            return Source("docs", self.key, self.source, self.source, self.text, collection=self.collection)
        stretch = stretch or self.everything
        pages = self.pages_of(stretch)
        where = f"pages {pages[0]}–{pages[-1]}" if len(pages) > 1 else f"page {pages[0]}" if pages else ""
        if self.listing:
            lines = self.listing.lines_at(stretch.start, stretch.end)
            where = name_lines(lines[0], lines[-1])
            if text is None and self._is_whole_lines(stretch):
                text = self.listing.fenced(self.listing.text(lines))
        return Source(
            "docs",
            f"{self.key}@{stretch.start}-{stretch.end}",
            self.source,
            ", ".join(filter(None, dict.fromkeys((stretch.title, where, form)))) or self.source,
            self.text_of(stretch).strip() if text is None else text,
            collection=self.collection,
            page=pages[0] if pages else None,
        )

    def _is_whole_lines(self, stretch: Stretch) -> bool:
        """A piece of minified code is not."""
        return "\n" in self.text[stretch.end - 1 : stretch.end + 1].ljust(2, "\n") and (
            not stretch.start or self.text[stretch.start - 1] == "\n"
        )

    def made(self, source: Source) -> bool:
        return source.id == self.key or self.stretch_of(source.id) is not None

    def stretch_of(self, source_id: str) -> Stretch | None:
        """Where a source that was made from this version of the file lies in it."""
        found = _STRETCH.search(source_id)
        if not found or source_id[: found.start()] != self.key:
            return None
        return Stretch("", *(min(int(place), len(self.text)) for place in found.groups()))
