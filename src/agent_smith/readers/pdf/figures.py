"""Tables of figures, such as a financial statement: a label and numbers in each row, under stacked headers.

They are found apart from other tables, because the names of groups of rows, and labels that wrap, would cut
them into pieces that have lost their column headers.
"""

import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from statistics import median

from agent_smith.readers.pdf.runs import Run, Table, lines_of

_FIGURE = re.compile(r"\W{0,4}\d[\d.,'’ ]*\W{0,4}(?:\w{1,3}\W?)?(?:\(\w\))?|\W{0,2}[-–—]\W{0,2}")
_AMOUNT = re.compile(r"\W{0,2}\d[\d.,]*\W{0,2}")
_NO_FIGURE = re.compile(r"[^a-z]{1,4}|n[/.]?[am]\.?")
_YEAR = re.compile(r"(?:19|20)\d\d(?: ?\(\w\)|\^\d|\*)?")
_CROWDED = re.compile(r"[$€£¥] | [$€£¥]$|\) \(?\d")
_MAX_LABEL_LINES = 8  # in a row, between two rows of figures
_MAX_HEADER_RUNS = 80

Line = list[Run]


def with_figure_tables(runs: list[Run]) -> Iterator[list[Run] | Table]:
    """The tables, and the stretches of other runs between them."""
    lines = [_with_signs_joined(line) for line in lines_of(runs)]
    other: list[Run] = []
    at = 0
    while at < len(lines):
        body = _body(lines, at)
        columns = _columns(body)
        before = _header_and_labels(other, body, columns) if columns else []
        if sum(map(_is_row, body)) < (2 if before else 3) or _is_part_of_more(lines, at, at + len(body)):
            other += lines[at]
            at += 1
            continue
        yield other[: len(other) - len(before)]
        yield _table(before, body, columns)
        other, at = [], at + len(body)
    yield other


def _is_part_of_more(lines: list[Line], start: int, end: int) -> bool:
    """The row just above or below has words among its figures, so this is another kind of table."""
    return any(
        0 <= beside < len(lines)
        and len(lines[beside]) > 2
        and abs(lines[beside][0].middle - lines[own][0].middle) < 2 * lines[own][0].size
        and any(_AMOUNT.fullmatch(run.text) and not _YEAR.fullmatch(run.text) for run in lines[beside][1:])
        for beside, own in ((start - 1, start), (end, end - 1))
    )


def _with_signs_joined(line: Line) -> Line:
    """Accountants set a currency sign, a closing bracket and a percent sign apart from their number."""
    joined: Line = []
    for run in [part for whole in line for part in (_apart(whole) if len(line) > 2 else [whole])]:
        last = joined[-1] if joined and joined[-1].left < run.left else None
        if last and _is_currency(last.text) and _FIGURE.fullmatch(run.text):
            joined[-1] = replace(run, text=last.text + run.text, left=last.left)
        elif last and _closes_figure(run, last) and _FIGURE.fullmatch(last.text):
            joined[-1] = replace(last, text=last.text + run.text, right=run.right)
        else:
            joined.append(run)
    return joined


def _apart(run: Run) -> Line:
    """Cells of a crowded table stand so close that they make one run: "(7) $ 32,765"."""
    words = list(re.finditer(r"\S+", run.text))
    if not (_CROWDED.search(run.text) and not any(map(str.isalpha, run.text))):
        return [run]
    step = (run.right - run.left) / len(run.text)
    return [
        replace(run, text=word[0], left=run.left + step * word.start(), right=run.left + step * word.end())
        for word in words
    ]


def _is_currency(text: str) -> bool:
    return 0 < len(text) <= 3 and unicodedata.category(text[-1]) == "Sc"


def _closes_figure(run: Run, figure: Run) -> bool:
    """A currency sign does so too in many languages, unless it is the next cell's."""
    return run.text in ("%", ")", ")%", "%)") or (run.text == "€" and run.left - figure.right < run.size / 2)


def _figures(line: Line) -> Line:
    return line if _FIGURE.fullmatch(line[0].text) and not _YEAR.fullmatch(line[0].text) else line[1:]


def _is_row(line: Line) -> bool:
    """A line of years is a header. A sign or an abbreviation, such as "n/a", may stand for a figure."""
    cells = _figures(line)
    numbers = [cell for cell in cells if _FIGURE.fullmatch(cell.text)]
    return (
        len(line) > 1
        and line[0].left < line[-1].left
        and not line[0].monospace
        and 2 * len(numbers) >= len(cells)
        and all(_NO_FIGURE.fullmatch(cell.text) or cell in numbers for cell in cells)
        and sum(bool(_YEAR.fullmatch(cell.text)) for cell in numbers) < min(len(numbers), 2)
    )


def _body(lines: list[Line], start: int) -> list[Line]:
    """From a row of figures to the last one that only labels set apart from it."""
    if not _is_row(lines[start]):
        return []
    end, edge, right = start + 1, _figures(lines[start])[0].left, lines[start][-1].right
    for at in range(start + 1, len(lines)):
        line, first = lines[at], lines[at][0]
        drop = first.middle - lines[at - 1][0].middle
        if at - end > _MAX_LABEL_LINES or not -2 * first.size < drop < 4.5 * first.size or first.left > right:
            break
        if _is_row(line) or (len(line) == 1 and first.left >= edge and _figures(line)):
            end, edge = at + 1, min(edge, _figures(line)[0].left)
        elif line[-1].right > edge + 2 * first.size or first.size > 1.2 * lines[start][0].size:
            break
    return lines[start:end]


def _columns(body: list[Line]) -> list[Run]:
    """Where the figures stand. The fullest rows decide."""
    columns: list[Run] = []
    rows = sorted(filter(_is_row, body), key=len, reverse=True)
    labels_end = median([line[0].right for line in rows if _figures(line) is not line] or [-math.inf])
    for line in rows:
        for cell in line[1:] if line[0].left < labels_end else _figures(line):
            touched = [column for column in columns if column.overlap(cell) > 0]
            if not touched:
                columns.append(replace(cell))
            elif len(touched) == 1:
                touched[0].widen_to(cell)
    return sorted(columns, key=lambda column: column.left)


def _is_over_figures(run: Run, columns: list[Run]) -> bool:
    return run.right > columns[0].left - 2 * run.size and run.left > columns[0].left - 8 * run.size


def _header_and_labels(earlier: list[Run], body: list[Line], columns: list[Run]) -> list[Run]:
    """The last of the earlier runs, as far back as the top of the column headers. Empty with no header."""
    top, taken = body[0][0].top, 0
    header: list[Run] = []
    for count, run in enumerate(reversed(earlier[-_MAX_HEADER_RUNS:]), 1):
        if run.middle > body[0][0].bottom or top - run.bottom > (1 if header else 2.5) * run.size:
            break
        if _is_over_figures(run, columns):
            if run.left > columns[-1].right + 2 * run.size or (header and run.size > 1.08 * header[0].size):
                break
            header.append(run)
        elif run.right > columns[0].left + 2 * run.size or (run.middle < top if header else count > 4):
            break
        top, taken = min(top, run.top), count
    found = earlier[-taken:] if header else []
    corner = [run for run in found if run not in header and run.middle < header[0].bottom]
    if corner and corner[0].bold and not corner[-1].bold:  # the table's title, set close above it
        return [run for run in found if not run.shares_line(corner[0])]
    return found


def _table(before: list[Run], body: list[Line], columns: list[Run]) -> Table:
    header = [run for run in before if _is_over_figures(run, columns)]
    foot = max((run.bottom for run in header), default=0)
    labels = [run for run in before if run not in header]
    rows = []
    for line in [*([run] for run in labels if run.middle > foot), *body]:
        cells = [""] * (len(columns) + 1)
        for run in line:
            is_label = run.right < columns[0].left or (run is line[0] and not _FIGURE.fullmatch(run.text))
            cells[0 if is_label else run.nearest(columns) + 1] += f" {run.text}"
        rows.append(cells)
    if header:
        corner = " ".join(run.text for run in labels if run.middle <= foot)
        return Table([[corner, *_column_names(header, columns)], *_with_labels_whole(rows)], True)
    return Table(_with_labels_whole(rows), all(run.bold for run in body[0]))


def _with_labels_whole(rows: list[list[str]]) -> list[list[str]]:
    whole: list[list[str]] = []
    for label, *cells in rows:
        above = whole[-1] if whole else [":"]
        goes_on = not label or (label[1].islower() and not above[0].endswith(":"))
        if whole and goes_on and not any(above[1:]):
            whole[-1] = [above[0] + label, *cells]
        elif whole and goes_on and not any(cells):
            above[0] += label
        else:
            whole.append([label, *cells])
    return whole


def _column_names(header: list[Run], columns: list[Run]) -> list[str]:
    names = [""] * len(columns)
    lines = [sorted(line, key=lambda run: run.left) for line in lines_of(sorted(header, key=lambda r: r.top))]
    for line in lines:
        for place, run in enumerate(line):
            for n in [place] if len(line) == len(columns) else _spanned(run, line, columns):
                names[n] += f" {run.text}"
    return names


def _spanned(run: Run, line: Line, columns: list[Run]) -> list[int]:
    """A header that is wider than its column names all that it is centred over."""
    own = run.nearest(columns)
    if columns[own].left - run.size < run.left and run.right < columns[own].right + run.size:
        return [own]
    free = [n for n, column in enumerate(columns) if max(line, key=column.overlap) is run]
    for width in range(len(free), 1, -1):
        for first in range(len(free) - width + 1):
            group = free[first : first + width]
            off_centre = (columns[group[0]].left + columns[group[-1]].right - run.left - run.right) / 2
            if abs(off_centre) < 2.5 * run.size:
                return group
    return [n for n, column in enumerate(columns) if column.overlap(run) > 0] or [own]
