"""Writes laid-out pages as markdown, with what only the whole document shows: which type is a heading."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from agent_smith.readers import blocks
from agent_smith.readers.pdf.layout import Lines, arrange, text_of
from agent_smith.readers.pdf.runs import Run, Table

_MAX_HEADING_CHARACTERS = 150
_DOT_LEADER = re.compile(r" ?(?:[.…] ?){5,}")
_WORD = re.compile(r"[^\W\d]{2}")
_NOT_A_HEADING = re.compile(r"[.,;。，；]$| … \d")  # a sentence, or a line of the table of contents
_BULLET = re.compile(r"^[•◦▪■●○‣\ue000-\uf8ff] *", re.MULTILINE)


def to_markdown(pages: list[list[Run]]) -> list[str]:
    runs = [run for page in pages for run in page]
    if sum(len(run.text) for run in runs if run.monospace) > 0.9 * sum(len(run.text) for run in runs):
        for run in runs:
            run.monospace = False  # typewritten throughout, so it marks no code
    laid_out = [arrange(page) for page in _without_running_lines(pages)]
    _carry_headers_over(laid_out)
    writer = _Writer(runs)
    return [blocks.join(writer.page(page)) for page in laid_out]


def _margin_lines(runs: list[Run], number: int) -> dict[int, tuple[str, int]]:
    """The runs set apart at the top or the foot, keyed so that they match from page to page."""
    found = {}
    ordered = sorted(runs, key=lambda run: run.middle)
    for edge in (ordered, ordered[::-1]):
        line = [run for run in edge if run.shares_line(edge[0])]
        rest = edge[len(line) :]
        if rest and len(line) <= 3 and abs(rest[0].middle - line[0].middle) > 2 * line[0].size:
            for run in line:
                text = "#" if run.text.isdecimal() else re.sub(rf"\b{number}\b", "#", run.text)
                found[id(run)] = (text, round(run.middle / run.size))
    return found


def _without_running_lines(pages: list[list[Run]]) -> Iterator[list[Run]]:
    """Page numbers, and headers and footers that repeat, are kept only where they first appear."""
    margins = [_margin_lines(runs, number) for number, runs in enumerate(pages, 1)]
    counts = Counter(key for margin in margins for key in set(margin.values()))
    running = {key for key, count in counts.items() if count >= max(3, len(pages) / 3)}
    seen: set[tuple[str, int]] = set()
    for runs, margin in zip(pages, margins, strict=True):
        yield [run for run in runs if margin.get(id(run)) not in seen]
        seen |= running & set(margin.values())


def _carry_headers_over(pages: list[list[Lines | Table]]) -> None:
    """A table that goes on over the page break gets its header again."""
    last: Lines | Table | None = None
    for page in pages:
        first = page[0] if page else None
        if (
            isinstance(last, Table)
            and isinstance(first, Table)
            and not first.has_header
            and len(first.rows[0]) == len(last.rows[0])
            and first.rows[0] != last.rows[0]
        ):
            first.rows.insert(0, last.rows[0])
        # The first page keeps its footer.
        last = next((item for item in page[:-3:-1] if isinstance(item, Table)), None)


class _Writer:
    def __init__(self, runs: list[Run]) -> None:
        fonts = Counter[tuple[float, bool]]()
        for run in runs:
            fonts[run.size, run.bold] += len(run.text)
        body = fonts.most_common(1)[0][0] if fonts else (0.0, False)
        self._size, self._is_bold = body
        self._heading_sizes = sorted({round(size) for size, _ in fonts if self._is_large(size)}, reverse=True)

    def page(self, items: list[Lines | Table]) -> Iterator[str]:
        for is_code, group in groupby(items, self._is_code):
            if is_code:
                yield _code([line for item in group if not isinstance(item, Table) for line in item])
                continue
            # Headings of one rank with nothing between them are one title: "Acme plc", "Balance sheet".
            for level, alike in groupby(group, self._level):
                items = list(alike)
                title = " ".join(_text(item) for item in items if not isinstance(item, Table))
                if level and len(title) <= 2 * _MAX_HEADING_CHARACTERS:
                    yield blocks.heading(level, title)
                else:
                    yield from (_block(item, level) for item in items)

    def _is_large(self, size: float) -> bool:
        return size > 1.15 * self._size

    def _is_code(self, item: Lines | Table) -> bool:
        return not isinstance(item, Table) and all(run.monospace for run in item)

    def _level(self, item: Lines | Table) -> int:
        """0 unless it is a heading."""
        if isinstance(item, Table):
            return 0
        size = item[0].size
        is_bold = all(line.bold for line in item) and not self._is_bold and size >= self._size
        if not (is_bold or self._is_large(size)):
            return 0
        text = _text(item)
        if len(text) > _MAX_HEADING_CHARACTERS or not _WORD.search(text) or _NOT_A_HEADING.search(text):
            return 0
        if self._is_large(size):
            return min(self._heading_sizes.index(round(size)) + 1, 5)
        return len(self._heading_sizes) + 1


def _text(lines: Lines) -> str:
    return _DOT_LEADER.sub(" … ", text_of(lines))


def _block(item: Lines | Table, level: int) -> str:
    if isinstance(item, Table):
        return blocks.table(item.rows)
    return blocks.heading(level, _text(item)) if level else blocks.paragraph(_BULLET.sub("- ", _text(item)))


def _code(runs: Lines) -> str:
    margin = min(run.left for run in runs)
    lines: list[str] = []
    for before, run in zip([None, *runs], runs, strict=False):
        start = f"{lines.pop()} " if before and before.shares_line(run) else ""
        column = round((run.left - margin) / (0.6 * run.size))
        lines.append(start.ljust(min(column, 200)) + run.text + "-" * run.hyphenated)
    return blocks.fenced("\n".join(lines))
