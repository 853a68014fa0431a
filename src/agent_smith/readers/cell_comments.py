"""The comments and notes on a workbook's cells, which calamine does not read."""

import re
from collections import defaultdict
from collections.abc import Iterator
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from agent_smith.readers.cell_displays import column_number, open_xls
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
        threads = _texts(package, package.linked(part, "threadedComment"), "threadedComment", "text")
        notes = _texts(package, package.linked(part, "comments"), "comment", ".//t")
        in_threads = {place for place, _ in threads}  # each also has a note, for older versions of Excel
        for place, text in (*threads, *(note for note in notes if note[0] not in in_threads)):
            if cell := _CELL.match(place):
                yield sheet.get("name", ""), (int(cell[2]) - 1, column_number(cell[1].encode()), text)


def _texts(package: Package, parts: list[str], tag: str, pieces: str) -> list[tuple[str, str]]:
    """Of each element with this tag: its cell, and its text."""
    return [
        (comment.get("ref", ""), "".join(piece.text or "" for piece in comment.iterfind(pieces)))
        for part in parts
        for comment in package.xml(part).iter(tag)
    ]


def _ods(package: Package) -> Iterator[tuple[str, Comment]]:
    if b":annotation" not in package.archive.read("content.xml"):
        return
    for sheet in package.xml("content.xml").iter("table"):
        for row, cells in _numbered(list(sheet.iter("table-row")), "rows"):
            for column, cell in _numbered(list(cells), "columns"):
                if lines := cell.findall("annotation/p"):
                    text = " ".join("".join(line.itertext()) for line in lines)
                    yield sheet.get("name", ""), (row, column, text)


def _numbered(elements: list[Element], kind: str) -> Iterator[tuple[int, Element]]:
    number = 0
    for element in elements:
        yield number, element
        number += int(element.get(f"number-{kind}-repeated", 1))


def _xls(file: File) -> Iterator[tuple[str, Comment]]:
    for sheet in open_xls(file).sheets():
        for (row, column), note in sheet.cell_note_map.items():
            yield sheet.name, (row, column, note.text)
