"""How a workbook shows each of its cells. Calamine reads the values, but not their formats."""

import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile, is_zipfile

from agent_smith.readers.document import File
from agent_smith.readers.limits import check_cells
from agent_smith.readers.number_format import Display, display_for, signed
from agent_smith.readers.package import Package, check_expansion, is_old_office

Displays = dict[int, dict[int, Display]]  # by row, then column, from A1 = (0, 0)
DisplaysOfSheet = Callable[[str], Displays]

# The formats that an XLSX file names by number alone (ECMA-376 part 1, 18.8.30).
_BUILT_IN = {
    "1": "0",
    "2": "0.00",
    "3": "#,##0",
    "4": "#,##0.00",
    "9": "0%",
    "10": "0.00%",
    "15": "d-mmm-yy",
    "16": "d-mmm",
    "17": "mmm-yy",
    "37": "#,##0;(#,##0)",
    "38": "#,##0;(#,##0)",
    "39": "#,##0.00;(#,##0.00)",
    "40": "#,##0.00;(#,##0.00)",
}
_STYLED_CELL = re.compile(rb"""c(?<=[<:]c)(?=[^<>]*\ss=["'](\d+))[^<>]*?\sr=["']([A-Z]{1,3})(\d{1,7})""")
_TABLE, _OFFICE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("table", "office", "text")
)


@contextmanager
def open_displays(file: File) -> Iterator[DisplaysOfSheet]:
    """Refuses an archive that is over the limits, so it comes before anything else reads the file."""
    if is_old_office(file):
        opened = cache(partial(_xls, file))  # after calamine, which tells a password from damage
        yield lambda name: opened()(name)
    elif not is_zipfile(file.path):
        raise ValueError("it is no workbook")
    else:
        with ZipFile(file.path) as archive:
            check_expansion(archive)
            package = Package(archive)
            yield _ods(package) if "content.xml" in package.parts else _xlsx(package)


def _xlsx(package: Package) -> DisplaysOfSheet:
    book = package.main_part()
    if book.endswith(".bin"):  # XLSB
        return lambda _: {}
    styles: dict[bytes, Display] = {}
    for part in package.linked(book, "styles"):
        tree = package.xml(part)
        own = {one.get("numFmtId"): one.get("formatCode") for one in tree.iterfind("numFmts/numFmt")}
        for number, style in enumerate(tree.iterfind("cellXfs/xf")):
            key = style.get("numFmtId", "")
            if display := display_for(own.get(key) or _BUILT_IN.get(key, "General")):
                styles[b"%d" % number] = display
    if not styles:
        return lambda _: {}
    links = package.links(book)
    parts = {sheet.get("name"): sheet.get("r:id", "") for sheet in package.xml(book).iterfind("sheets/sheet")}
    return lambda name: _xlsx_sheet(package.archive.read(links[parts[name]].target), styles)


def _xlsx_sheet(xml: bytes, styles: dict[bytes, Display]) -> Displays:
    """Picks the cells out by a pattern: parsing the sheet again takes longer than all the rest of reading."""
    displays: Displays = defaultdict(dict)
    for style, letters, row in _STYLED_CELL.findall(xml):
        if style in styles:
            displays[int(row) - 1][column_number(letters)] = styles[style]
    return displays


@cache
def column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters))) - 1


def open_xls(file: File, **options: bool) -> Any:
    import xlrd

    contents = file.path.read_bytes()
    return xlrd.open_workbook(
        file_contents=contents,
        logfile=io.StringIO(),
        ragged_rows=True,
        ignore_workbook_corruption=True,
        **options,
    )


def _xls(file: File) -> DisplaysOfSheet:
    book = open_xls(file, formatting_info=True, on_demand=True)
    styles = [display_for(book.format_map[xf.format_key].format_str or "General") for xf in book.xf_list]

    def of_sheet(name: str) -> Displays:
        sheet = book.sheet_by_name(name)
        book.unload_sheet(name)
        return {
            row: {n: display for n, cell in enumerate(cells) if (display := styles[cell.xf_index])}
            for row, cells in enumerate(sheet.get_rows())
        }

    return of_sheet


def _ods(package: Package) -> DisplaysOfSheet:
    """OpenDocument saves each cell's text as it was shown."""
    sheets: dict[str, Displays] = {}
    displays: Displays = {}
    row = cells = 0
    with package.archive.open("content.xml") as stream:
        for _, element in iterparse(stream):
            if element.tag == f"{_TABLE}table-row":
                repeats = int(element.get(f"{_TABLE}number-rows-repeated", 1))
                if shown := _ods_row(element):
                    check_cells(cells := cells + repeats * len(shown))
                    displays.update(dict.fromkeys(range(row, row + repeats), shown))
                row += repeats
                element.clear()
            elif element.tag == f"{_TABLE}table":
                sheets[element.get(f"{_TABLE}name", "")] = displays
                displays, row, cells = {}, 0, 0
    return lambda name: sheets.get(name, {})


def _ods_row(row: Element) -> dict[int, Display]:
    displays: dict[int, Display] = {}
    column = 0
    for cell in row:
        repeats = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        shown = cell.find(f"{_TEXT}p")
        if shown is not None and cell.get(f"{_OFFICE}value-type") not in (None, "string", "boolean"):
            check_cells(repeats)
            display = partial(_as_saved, "".join(shown.itertext()))
            displays.update(dict.fromkeys(range(column, column + repeats), display))
        column += repeats
    return displays


def _as_saved(text: str, value: object) -> str:
    return signed(text, value) if isinstance(value, int | float) else text
