"""Finds the tables in a grid of cells, laid out as people do in spreadsheets."""

import re
from collections.abc import Iterable, Iterator, Sequence

from agent_smith.readers import blocks

_NUMBER = re.compile(r"\W{0,3}\d[\d\W]*")
_MAX_TITLE_ROWS = 10

Row = Sequence[str]


def to_markdown(rows: Iterable[Row]) -> str:
    return blocks.join(block for table in _tables(rows) for block in _titled_table(table))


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
    widest = max(widths, default=0)
    header = next((n for n, width in enumerate(widths) if width > 1 and 2 * width > widest), 0)
    return header if header <= _MAX_TITLE_ROWS and header < len(rows) - 1 else 0


def _titled_table(rows: list[Row]) -> Iterator[str]:
    titles = _count_titles(rows)
    for row in rows[:titles]:
        yield blocks.paragraph(" ".join(_filled(row)))
    yield blocks.table(rows[titles:])
