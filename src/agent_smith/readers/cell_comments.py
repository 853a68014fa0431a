"""The comments and notes on a workbook's cells, which calamine does not read."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from agent_smith.readers.cell_displays import column_number
from agent_smith.readers.document import File
from agent_smith.readers.package import Package, is_old_office

Comment = tuple[int, int, str]  # the row and the column, from A1 = (0, 0), and the text
_CELL = re.compile(r"([A-Z]{1,3})(\d{1,7})")


def comments_by_sheet(file: File) -> dict[str, list[Comment]]:
    if is_old_office(file):
        found = list(_xls(file))
    else:
        with ZipFile(file.path) as archive:
            package = Package(archive)
            found = list(_ods(package) if "content.xml" in package.parts else _xlsx(package))
    comments = defaultdict(list)
    for sheet, comment in found:
        comments[sheet].append(comment)
    return comments


def _xlsx(package: Package) -> Iterator[tuple[str, Comment]]:
    book = package.main_part()
    if book.endswith(".bin"):  # XLSB
        return
    links = package.links(book)
    for sheet in package.xml(book).iterfind("sheets/sheet"):
        part = links[sheet.get("r:id", "")].target if sheet.get("r:id") in links else ""
        threads, notes = (
            [
                (comment.get("ref", ""), "".join(text.text or "" for text in comment.iterfind(texts)))
                for listing in package.linked(part, kind)
                for comment in package.xml(listing).iter(tag)
            ]
            for kind, tag, texts in (
                ("threadedComment", "threadedComment", "text"),
                ("comments", "comment", ".//t"),
            )
        )
        in_threads = {place for place, _ in threads}  # each also has a note, for older versions of Excel
        for place, text in (*threads, *(note for note in notes if note[0] not in in_threads)):
            if cell := _CELL.match(place):
                yield sheet.get("name", ""), (int(cell[2]) - 1, column_number(cell[1].encode()), text)


def _ods(package: Package) -> Iterator[tuple[str, Comment]]:
    if b":annotation" not in package.archive.read("content.xml"):
        return
    for sheet in package.xml("content.xml").iter("table"):
        for row, cells in _numbered(list(sheet.iter("table-row")), "rows"):
            for column, cell in _numbered(list(cells), "columns"):
                if lines := cell.findall("annotation/p"):
                    yield (
                        sheet.get("name", ""),
                        (row, column, " ".join("".join(line.itertext()) for line in lines)),
                    )


def _numbered(elements: list[Element], kind: str) -> Iterator[tuple[int, Element]]:
    number = 0
    for element in elements:
        yield number, element
        number += int(element.get(f"number-{kind}-repeated", 1))


def _xls(file: File) -> Iterator[tuple[str, Comment]]:
    import xlrd

    contents = file.path.read_bytes()
    book = xlrd.open_workbook(
        file_contents=contents, logfile=io.StringIO(), ragged_rows=True, ignore_workbook_corruption=True
    )
    for sheet in book.sheets():
        for (row, column), note in sheet.cell_note_map.items():
            yield sheet.name, (row, column, note.text)
