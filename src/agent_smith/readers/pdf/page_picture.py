"""A picture of one page, with the places of a passage's words on it."""

import base64
import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import closing
from difflib import Match, SequenceMatcher
from typing import Any

from agent_smith.readers.document import File, PagePicture, UnreadableError
from agent_smith.readers.pdf.pages import open_pdf
from agent_smith.readers.pdf.runs import PageText, with_letters_apart
from agent_smith.text.scripts import CHINESE_AND_JAPANESE

_LONG_SIDE_PIXELS = 1800
_WORD = re.compile(
    rf"[{CHINESE_AND_JAPANESE}]|(?:(?![{CHINESE_AND_JAPANESE}])\w|(?<=\w)\x02|(?<=\d)[.,](?=\d))+"
)
_TABLE_HEADER = re.compile(r"^\|.*\n\|[-| :]+\n(?=\|)", re.MULTILINE)
_SURE, _CLOSE = 15, 12  # words


def draw(file: File, number: int, passage: str) -> PagePicture:
    with open_pdf(file) as pdf:
        if not 1 <= number <= len(pdf):
            raise UnreadableError(f"The file has no page {number}.", code="page_not_found")
        pdf.init_forms()
        with closing(pdf[number - 1]) as page, closing(page.get_textpage()) as layer:
            bitmap = page.render(scale=_LONG_SIDE_PIXELS / max(page.get_size()), rev_byteorder=True)
            boxes = [
                _share(bitmap, page, layer.get_rect(n))
                for start, end in _stretches(PageText(layer.raw, file.path, number).text, passage)
                for n in range(layer.count_rects(start, end - start))
            ]
            picture = base64.b64encode(_png(bitmap)).decode()
        return PagePicture(number, len(pdf), f"data:image/png;base64,{picture}", boxes)


def _stretches(text: str, passage: str) -> Iterator[tuple[int, int]]:
    """A passage has lost hyphens and gained markup, and a table's header is not beside its rows."""
    words = list(_WORD.finditer(text))
    on_page = [with_letters_apart(word[0]).replace("\x02", "").casefold() for word in words]
    wanted = _WORD.findall(_TABLE_HEADER.sub("", passage).casefold())
    matches = SequenceMatcher(None, on_page, wanted, autojunk=False).get_matching_blocks()[:-1]
    groups: list[list[Match]] = []
    for match in matches:
        if not groups or match.a - groups[-1][-1].a - groups[-1][-1].size > _CLOSE:
            groups.append([])
        groups[-1].append(match)
    for group in groups:  # a few words far from the rest are the same by chance
        if sum(match.size for match in group) >= min(_SURE, len(wanted) / 2):
            yield from ((words[one.a].start(), words[one.a + one.size - 1].end()) for one in group)


def _share(bitmap: Any, page: Any, box: tuple[float, float, float, float]) -> list[float]:
    place = bitmap.get_posconv(page)  # knows how the page is turned and cropped
    xs, ys = zip(place.to_bitmap(*box[:2]), place.to_bitmap(*box[2:]), strict=True)
    width, height = bitmap.width, bitmap.height
    return [min(xs) / width, min(ys) / height, abs(xs[1] - xs[0]) / width, abs(ys[1] - ys[0]) / height]


def _png(bitmap: Any) -> bytes:
    def chunk(content: bytes) -> bytes:
        return struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))

    rows = b"".join(b"\0" + row.tobytes() for row in bitmap.to_numpy()[:, :, :3])
    header = struct.pack(">IIBBBBB", bitmap.width, bitmap.height, 8, 2, 0, 0, 0)  # 8 bits, RGB
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(rows, 3), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks))
