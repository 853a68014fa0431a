"""Spreadsheets: a heading and tables for each sheet."""

from collections.abc import Iterator, Sequence

from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from agent_smith.readers import blocks, grid
from agent_smith.readers.cell_comments import Comment, comments_by_sheet
from agent_smith.readers.cell_displays import Displays, DisplaysOfSheet, open_displays
from agent_smith.readers.document import Document, File, UnreadableError, password_protected
from agent_smith.readers.limits import check_cells
from agent_smith.readers.number_format import as_shown
from agent_smith.text.writing import one_line


def read(file: File) -> Document:
    try:
        with (
            open_displays(file) as displays_of,
            file.path.open("rb") as stream,
            CalamineWorkbook.from_filelike(stream) as workbook,
        ):
            return _document(workbook, displays_of, file)
    except PasswordError as error:
        raise password_protected() from error


def _document(workbook: CalamineWorkbook, displays_of: DisplaysOfSheet, file: File) -> Document:
    sections, warnings = [], []
    try:
        comments = comments_by_sheet(file)
    except (UnreadableError, MemoryError):
        raise
    except Exception:  # noqa: BLE001 - xlrd raises anything at sloppy files whose values are sound
        comments = {}
        warnings.append("Not read: the comments on cells.")
    for about in workbook.sheets_metadata:
        if about.typ != SheetTypeEnum.WorkSheet:
            continue
        sheet = workbook.get_sheet_by_name(about.name)
        try:
            displays = displays_of(about.name)
        except (UnreadableError, MemoryError):
            raise
        except Exception:  # noqa: BLE001 - as above
            displays = {}
            warnings.append(f"Not read: the number formats of the sheet {about.name}, so 15% reads 0.15.")
        rows = _rows(sheet, displays)
        _fill_merged_rows(sheet, rows)
        file.made_progress()
        left = sheet.start[1] if sheet.start else 0
        notes = [
            _comment(comment, rows, left) for comment in comments.get(about.name, ()) if comment[2].strip()
        ]
        if tables := blocks.join([grid.to_markdown(rows, file.made_progress), *notes]):
            hidden = "" if about.visible == SheetVisibleEnum.Visible else " (hidden sheet)"
            sections += [blocks.heading(1, about.name + hidden), tables]
    return Document(blocks.join(sections), warnings=tuple(warnings))


def _rows(sheet: CalamineSheet, displays: Displays) -> list[list[str]]:
    """From the sheet's first row, and its first column in use."""
    if not sheet.start:
        return []
    values: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    rows = []
    cells, left = 0, sheet.start[1]
    for number, row in enumerate(values):
        shown = displays.get(number, {})
        is_empty = row.count("") == len(row)
        rows.append([] if is_empty else [as_shown(value, shown.get(n)) for n, value in enumerate(row, left)])
        cells += len(rows[-1])
        check_cells(cells)
    return rows


def _comment(comment: Comment, rows: list[list[str]], left: int) -> str:
    """It stands under the table, so that its cell keeps its type, and says which row and cell it is on."""
    number, column, text = comment
    row = rows[number] if number < len(rows) else []
    label = next(filter(None, row), "")
    value = row[column - left] if 0 <= column - left < len(row) else ""
    cells = dict.fromkeys(filter(None, (label, value)))
    letters = ""
    while column >= 0:
        letters, column = chr(ord("A") + column % 26) + letters, column // 26 - 1
    about = f" ({', '.join(cells)})" if cells else ""
    return one_line(f"Comment on {letters}{number + 1}{about}: {text}")


def _fill_merged_rows(sheet: CalamineSheet, rows: list[list[str]]) -> None:
    """A cell merged downwards applies to each of its rows, which may end up in different passages."""
    try:
        merges = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        return
    _, left = sheet.start or (0, 0)
    for (first, column), (last, _) in merges:
        filled = [row for row in rows[first : last + 1] if row]
        if filled and rows[first] and 0 <= column - left < sheet.width:
            for row in filled:
                row[column - left] = filled[0][column - left]
