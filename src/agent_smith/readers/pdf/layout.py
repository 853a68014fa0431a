"""Groups a page's runs into paragraphs and tables by where they stand."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from agent_smith.readers.pdf.figures import with_figure_tables
from agent_smith.readers.pdf.order import in_reading_order
from agent_smith.readers.pdf.runs import Run, Table
from agent_smith.text.scripts import CHINESE_AND_JAPANESE
from agent_smith.text.sentences import STOPS

_MAX_CELL_LINES = 15
_UNSPACED = re.compile(f"[{CHINESE_AND_JAPANESE}]{{2}}")
_STARTS_ITEM = re.compile(r"[•◦▪■●○‣\ue000-\uf8ff]|[-–*] |\(?(?:\d{1,2}|[a-z])[.)] ")
_STARTS_FIELD = re.compile(r"[^\Wa-z][\w ]{0,24}: ")
_ENDS_SENTENCE = re.compile(rf"[{STOPS}:;：]\W?$")

Lines = list[Run]  # a paragraph or a cell
Row = list[Lines]


def arrange(runs: list[Run]) -> list[Lines | Table]:
    arranged: list[Lines | Table] = []
    for part in with_figure_tables(in_reading_order(runs)):
        arranged += [part] if isinstance(part, Table) else _paragraphs_and_tables(part)
    return _with_sentences_whole(arranged)


def _paragraphs_and_tables(runs: list[Run]) -> list[Lines | Table]:
    arranged: list[Lines | Table] = []
    for rows in _adjacent(_rows(_stacks(runs))):
        lines = [line for row in rows for cell in row for line in cell]
        if all(line.monospace for line in lines):  # code, perhaps with comments lined up
            arranged.append(lines)
        elif sum(len(row) > 1 for row in rows) < 2:
            arranged += _as_prose(rows)
        else:
            arranged.append(_table(rows))
    return arranged


def _with_sentences_whole(items: list[Lines | Table]) -> list[Lines | Table]:
    """Joins a paragraph that goes on in the next column, or is double-spaced."""
    whole: list[Lines | Table] = []
    for item in items:
        last = whole[-1] if whole else None
        if isinstance(last, list) and isinstance(item, list) and _goes_on(last[-1], item[0]):
            last += item
        else:
            whole.append(item)
    return whole


def _goes_on(above: Run, line: Run) -> bool:
    if above.monospace or line.monospace or above.size != line.size or line.bold > above.bold:
        return False
    mid_sentence = line.text[:1].islower() or _UNSPACED.fullmatch(above.text[-1:] + line.text[:1])
    if above.bold > line.bold:  # only the paragraph's first words are bold
        return (
            line.text[:1].islower()
            and 0 < line.bottom - above.bottom < 1.5 * line.size
            and abs(above.left - line.left) < line.size
        )
    is_full = above.right - above.left > 15 * above.size
    return bool(mid_sentence and is_full and not _ENDS_SENTENCE.search(above.text))


def text_of(lines: Lines) -> str:
    pieces = [lines[0].text]
    for above, line in pairwise(lines):
        if above.hyphenated:  # "adip-iscing" is one word; "SKU-9201" keeps its hyphen
            pieces.append("" if above.text[-1:].islower() and line.text[:1].islower() else "-")
        elif not _UNSPACED.fullmatch(above.text[-1:] + line.text[:1]):
            pieces.append("\n" if _STARTS_ITEM.match(line.text) or _ends_early(above, line) else " ")
        pieces.append(line.text)
    return "".join(pieces) + "-" * lines[-1].hyphenated


def _ends_early(above: Run, line: Run) -> bool:
    """As in an address, a list whose bullets are drawn, or a list of fields."""
    width = above.right - above.left
    if width < 9 * line.size or width < line.right - line.left - 8 * line.size:
        return True
    return len(above.text) < 45 and _STARTS_FIELD.match(line.text) is not None


def _box(lines: Lines) -> Run:
    left, right = min(line.left for line in lines), max(line.right for line in lines)
    return replace(lines[0], left=left, right=right, bottom=lines[-1].bottom)


def _stacks(runs: list[Run]) -> list[Lines]:
    """Lines set closely under each other in the same type."""
    stacks: list[Lines] = []
    for run in runs:
        stack = stacks[-1] if stacks else []
        if stack and _is_next_line(stack[-1], run) and not _spans_both(run, stacks[-2:]):
            stack.append(run)
            continue
        if len(stack) > 1 and abs(run.bottom - stack[-1].bottom) < 0.2 * run.size:
            stacks.append([stack.pop()])  # that line was the first cell of a row
        stacks.append([run])
    return stacks


def _spans_both(run: Run, cells: list[Lines]) -> bool:
    """A line under two cells goes on from neither."""
    one, other = cells[0][-1], cells[-1][0]
    return len(cells) == 2 and one.shares_line(other) and one.overlap(run) > 0


def _is_next_line(above: Run, run: Run) -> bool:
    leading = 1.8 if _UNSPACED.match(above.text[-2:]) else 1.65
    if not 0.5 * run.size < run.bottom - above.bottom < leading * run.size:
        return False
    if above.hyphenated or (above.monospace and run.monospace and run.left < above.right + 8 * run.size):
        return True
    return above.overlap(run) > 0 and abs(above.size - run.size) < 0.12 * run.size and above.bold == run.bold


def _rows(stacks: list[Lines]) -> list[Row]:
    rows: list[Row] = []
    for stack in stacks:
        if rows and _is_beside(rows[-1], stack):
            rows[-1].append(stack)
        else:
            rows.append([stack])
    return rows


def _is_beside(row: Row, stack: Lines) -> bool:
    if max(len(stack), len(row[-1])) > _MAX_CELL_LINES:
        return False
    box = _box(stack)
    neighbours = [_box(cell) for cell in (row[0], row[-1])]
    return all(other.overlap(box) <= 0 for other in neighbours) and any(
        min(box.bottom, other.bottom) - max(box.top, other.top) > 0.3 * box.size for other in neighbours
    )


def _adjacent(rows: list[Row]) -> Iterator[list[Row]]:
    """Each group is a possible table, or a single paragraph."""
    group: list[Row] = []
    for row, following in pairwise([*rows, []]):
        if group and not _extends(group, row, following):
            yield group
            group = []
        group.append(row)
    if group:
        yield group


def _extends(group: list[Row], row: Row, following: Row) -> bool:
    if len(group[0]) == 1:
        return False
    box = _box(row[0])
    gap = min(cell[0].top for cell in row) - max(cell[-1].bottom for cell in group[-1])
    if box.top < group[0][0][0].top or gap > 2.5 * box.size:
        return False
    if len(row) > 1:
        return True
    if not -box.size < gap < 1.2 * box.size:
        return False
    # A lone cell belongs if it stands in one column, or names a group of rows and the same columns go on.
    under = [n for n, cell in enumerate(group[0]) if _box(cell).overlap(box) > 0]
    if len(under) == 1:
        return len(following) > 1 or (under[0] > 0 and gap < box.size / 2)
    return (
        len(row[0]) == 1
        and len(following) > 2
        and not following[0][0].bold
        and _fits_in_order(following, [_box(cell) for cell in group[-1]])
    )


def _as_prose(rows: list[Row]) -> Iterator[Lines]:
    for row in rows:
        if all(len(cell) == 1 for cell in row):
            runs = [cell[0] for cell in row]
            yield [replace(runs[0], text=" ".join(run.text for run in runs), right=runs[-1].right)]
        else:
            yield from row


def _table(rows: list[Row]) -> Table:
    columns = _columns(rows)
    grid = []
    for row in rows:
        cells = [""] * len(columns)
        for cell in row:
            cells[_box(cell).nearest(columns)] += f" {text_of(cell)}"
        grid.append(cells)
    return Table(grid, all(cell[0].bold for cell in rows[0]))


def _columns(rows: list[Row]) -> list[Run]:
    """The fullest rows set the columns, so that a cell which spans two does not merge them."""
    columns: list[Run] = []
    for row in sorted(rows, key=len, reverse=True):
        one_for_each = _fits_in_order(row, columns)
        for n, box in enumerate(sorted(map(_box, row), key=lambda box: box.left)):
            touched = [column for column in columns if column.overlap(box) > 0]
            if not touched and one_for_each:
                touched = [columns[n]]  # a left-aligned header over right-aligned numbers
            if not touched:
                columns.append(box)
            elif len(touched) == 1:
                touched[0].widen_to(box)
        columns.sort(key=lambda column: column.left)
    return columns


def _fits_in_order(row: Row, columns: list[Run]) -> bool:
    boxes = sorted(map(_box, row), key=lambda box: box.left)
    neighbours = [*zip(boxes, columns[1:], strict=False), *zip(columns, boxes[1:], strict=False)]
    return len(boxes) == len(columns) and all(one.right < other.left for one, other in neighbours)
