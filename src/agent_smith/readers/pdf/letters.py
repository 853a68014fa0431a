"""A second reading of a page's letters, for fonts that PDFium cannot map to Unicode.

pdfminer also consults the table inside an embedded font, and knows more of the predefined maps.
"""

from contextlib import suppress
from math import floor
from pathlib import Path
from typing import Any

from pdfminer.pdfdevice import PDFTextDevice
from pdfminer.pdffont import PDFFont, PDFUnicodeNotDefined
from pdfminer.pdfinterp import PDFPageInterpreter, PDFResourceManager
from pdfminer.pdfpage import PDFPage

_NEIGHBOURS = ((0, 0), (-1, 0), (1, 0), (0, -1), (0, 1))


class PageLetters(PDFTextDevice):
    def __init__(self, path: Path, number: int) -> None:
        super().__init__(PDFResourceManager())
        self._by_place: dict[tuple[int, int], str] = {}
        # A damaged file can make it raise anything. The letters then stay unknown.
        with suppress(Exception), path.open("rb") as file:
            page = next(PDFPage.get_pages(file, [number - 1]))
            PDFPageInterpreter(self.rsrcmgr, self).render_contents(page.resources, page.contents)

    def at(self, x: float, y: float) -> str | None:
        across, up = _place(x, y)
        found = (self._by_place.get((across + right, up + above)) for right, above in _NEIGHBOURS)
        return next(filter(None, found), None)

    def render_char(
        self, matrix: Any, font: PDFFont, size: float, scaling: float, rise: float, cid: int, *_: object
    ) -> float:
        with suppress(PDFUnicodeNotDefined):
            self._by_place[_place(matrix[4], matrix[5])] = font.to_unichr(cid)
        return font.char_width(cid) * size * scaling


def _place(x: float, y: float) -> tuple[int, int]:
    return floor(2 * x), floor(2 * y)
