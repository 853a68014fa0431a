"""Finds the tables in a grid of cells, laid out as people do in spreadsheets."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from statistics import median_high

from agent_smith.readers import blocks

_NUMBER = re.compile(r"\W{0,3}\d[\d\W]*")
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_MAX_TITLE_ROWS = 10

Row = Sequence[str]


def to_markdown(rows: Iterable[Row], made_progress: Callable[[], None] = lambda: None) -> str:
    return blocks.join(block for table in _tables(rows) for block in _titled_table(table, made_progress))


def _filled(row: Row) -> list[str]:
    return [cell for cell in row if cell.strip()]


def _groups(rows: Iterable[Row]) -> Iterator[list[Row]]:
    """The runs of rows between empty ones."""
    group: list[Row] = []
    for row in rows:
        if any(map(str.strip, row)):
            group.append(row)
        elif group:
            yield group
            group = []
    if group:
        yield group


def _tables(rows: Iterable[Row]) -> Iterator[list[Row]]:
    """An empty row ends a table only when a new header follows it."""
    table: list[Row] = []
    for group in _groups(rows):
        if table and _has_numbers(table[-1]) and _has_header(group):
            yield table
            table = []
        table += group
    yield table


def _has_numbers(row: Row) -> bool:
    return any(map(_NUMBER.fullmatch, row))


def _has_header(group: list[Row]) -> bool:
    rows = group[_count_titles(group) :]
    return len(rows) > 1 and not _has_numbers(rows[0]) and _has_numbers(rows[1])


def _count_titles(rows: list[Row]) -> int:
    """Rows above the header fill at most half the table's width, or are a label such as "Date:"."""
    widths = [
        0 if _filled(row)[0].endswith(":") else len(_filled(row)) for row in rows[: 2 * _MAX_TITLE_ROWS]
    ]
    # One long row is no measure of the table, so its width is that of most rows from the widest on.
    usual = median_high(widths[widths.index(max(widths)) :]) if widths else 0
    if len(widths) > 2 and widths[0] > 1 and widths.count(widths[0]) > len(widths) / 2:
        return 0
    header = next((n for n, width in enumerate(widths) if width > 1 and 2 * width > usual), 0)
    if header and widths[header - 1] > 1 and _is_header_with_gaps(rows[header - 1], rows[header]):
        header -= 1
    return header if header <= _MAX_TITLE_ROWS and header < len(rows) - 1 else 0


def _is_header_with_gaps(row: Row, below: Row) -> bool:
    """It reaches as far as the row below, which has figures other than years."""
    ends = [max(n for n, cell in enumerate(one) if cell.strip()) for one in (row, below)]
    figures = [cell for cell in below if _NUMBER.fullmatch(cell) and not _YEAR.search(cell)]
    return ends[0] >= ends[1] and bool(figures) and not _has_numbers(row)


def _titled_table(rows: list[Row], made_progress: Callable[[], None]) -> Iterator[str]:
    titles = _count_titles(rows)
    for row in rows[:titles]:
        yield blocks.paragraph(" ".join(_filled(row)))
    yield blocks.table(rows[titles:], made_progress)
