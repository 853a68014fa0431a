"""Runs: stretches of text on one line with no wide gap. A line of prose is one; so is a table's cell."""

import ctypes
import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from statistics import median_low
from typing import Any

import pypdfium2.raw as pdfium

_HYPHEN_AT_LINE_END = "\x02"  # PDFium's mark
_RIGHT_TO_LEFT = "\u0590-\u08ff"
# Where the direction changes, PDFium puts the space on the wrong side of a word.
_WORD = re.compile(rf"(?:[^\s\x00\x02{_RIGHT_TO_LEFT}]*[A-Za-z](?=[{_RIGHT_TO_LEFT}])|[^\s\x00\x02]+)\x02?")
_UNUSUAL = re.compile(r"[^\r\n -~\x02]")
_ARABIC_LETTERS = re.compile("[\u0620-\u064a\u066e-\u06d3]{2,}")
_IN_ORDER = re.compile("ل[اأإآ]|الله")  # single characters in Unicode, which PDFium spells out rightly
_LIST_MARKER = re.compile(r"[•◦▪■●○‣·*¢§Ø➢✓\ue000-\uf8ff]|\(?(?:\d{1,2}|[a-z]|[ivx]+)[.)]")
_BOLD = re.compile(rb"bold|black|heavy|cmbx|-medi", re.IGNORECASE)
_MONOSPACE = re.compile(rb"mono(?!type)|courier|consol|menlo|cmtt|nimbusmon", re.IGNORECASE)
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_CELL_GAP = 0.75  # of the line's height; a space is about 0.25


@dataclass(slots=True)
class Run:
    """`top` and `bottom` grow down the page."""

    text: str
    left: float
    top: float
    right: float
    bottom: float
    size: float
    bold: bool = False
    monospace: bool = False
    hyphenated: bool = False

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    def shares_line(self, other: "Run") -> bool:
        return self.top < other.middle < self.bottom or other.top < self.middle < other.bottom

    def overlap(self, other: "Run") -> float:
        """The width that both cover; less than zero is the gap between them."""
        return min(self.right, other.right) - max(self.left, other.left)

    def widen_to(self, other: "Run") -> None:
        self.left, self.right = min(self.left, other.left), max(self.right, other.right)

    def nearest(self, columns: list["Run"]) -> int:
        return max(range(len(columns)), key=lambda n: columns[n].overlap(self))


@dataclass(slots=True)
class Table:
    rows: list[list[str]]
    has_header: bool  # for certain; if not, it may go on from the last page


def lines_of(runs: list[Run]) -> list[list[Run]]:
    lines: list[list[Run]] = []
    for run in runs:
        if lines and lines[-1][0].shares_line(run):
            lines[-1].append(run)
        else:
            lines.append([run])
    return lines


class PageText:
    """A page's text layer. Calls into PDFium are the cost, so it makes a few for each word, not letter."""

    def __init__(self, handle: Any, path: Path, number: int) -> None:
        self._handle = handle
        count = pdfium.FPDFText_CountChars(handle)
        # Character by character, since PDFium's own string does not keep the indexes.
        text = "".join([chr(min(pdfium.FPDFText_GetUnicode(handle, n), 0x10FFFF)) for n in range(count)])
        self._set_text(_ARABIC_LETTERS.sub(self._with_ligatures_in_order, text))
        self._unmapped: set[int] = set()
        self._mend_unmapped(path, number)
        self._box = pdfium.FS_RECTF()
        self._matrix = pdfium.FS_MATRIX()
        self._font_name = ctypes.create_string_buffer(256)

    def is_garbled(self) -> bool:
        """A font with no map to Unicode gives letters that mean nothing."""
        sample = self._sample()
        unmapped = sum(
            unicodedata.category(self.text[at]) in ("Cc", "Co", "Cn") or at in self._unmapped for at in sample
        )
        return 2 * unmapped > len(sample)

    def _mend_unmapped(self, path: Path, number: int) -> None:
        """Few pages have such letters, so only a sample and the unusual ones are tested first."""
        suspects = [*self._sample(), *(letter.start() for letter in _UNUSUAL.finditer(self.text))]
        if not any(map(self._is_unmapped, suspects)):
            return
        from agent_smith.readers.pdf.letters import PageLetters

        second, letters = PageLetters(path, number), list(self.text)
        for at in filter(self._is_unmapped, range(len(letters))):
            if len(letter := second.at(*self._origin(at)) or "") == 1:
                letters[at] = letter
            else:
                self._unmapped.add(at)
        self._set_text("".join(letters))

    def _is_unmapped(self, at: int) -> bool:
        return bool(pdfium.FPDFText_HasUnicodeMapError(self._handle, at) == 1)

    def _origin(self, at: int) -> tuple[float, float]:
        x, y = ctypes.c_double(), ctypes.c_double()
        pdfium.FPDFText_GetCharOrigin(self._handle, at, x, y)
        return x.value, y.value

    def _with_ligatures_in_order(self, word: re.Match[str]) -> str:
        """PDFium turns right-to-left text around, and with it the letters of one glyph, such as لا."""
        glyphs = groupby(range(*word.span()), self._origin)
        spelt = ("".join(word.string[at] for at in places) for _, places in glyphs)
        return "".join(letters if _IN_ORDER.match(letters) else letters[::-1] for letters in spelt)

    def _set_text(self, text: str) -> None:
        self.text = text
        self._words = list(_WORD.finditer(text))

    def runs(self) -> list[Run]:
        turns = [self._quarter_turns(at) for at in self._sample()]
        turn = max(set(turns), key=turns.count, default=0)
        words = self._placed_words(turn)
        if _is_vertical([word for _, word in words]):
            return _in_vertical_order([word for _, word in self._placed_words((turn + 3) % 4)])
        runs: list[tuple[Run, list[int]]] = []
        for at, word in words:
            if not runs or not _continues(runs[-1][0], word):
                runs.append((word, [at]))
                continue
            run, starts = runs[-1]
            # PDFium breaks the line around a superscript, where there is no space.
            if self.text[at - 1] != "\n" or run.overlap(word) < -0.08 * run.size:
                run.text += " "
            elif word.text.isdigit() and word.bottom < run.bottom - 0.2 * run.size:
                run.text += "^"
            run.text += word.text
            run.widen_to(word)
            run.hyphenated = word.hyphenated
            starts.append(at)
        for run, starts in runs:
            self._set_font(run, {starts[0], starts[len(starts) // 2], starts[-1]})
        return [run for run, _ in runs if run.text]

    def _sample(self) -> list[int]:
        return [(word.start() + word.end()) // 2 for word in self._words[:: len(self._words) // 20 + 1]]

    def _quarter_turns(self, at: int) -> int:
        pdfium.FPDFText_GetMatrix(self._handle, at, self._matrix)
        return round(math.atan2(self._matrix.b, self._matrix.a) / (math.pi / 2)) % 4

    def _placed_words(self, turn: int) -> list[tuple[int, Run]]:
        return [placed for word in self._words for placed in self._place(*word.span(), turn)]

    def _place(self, start: int, end: int, turn: int) -> Iterator[tuple[int, Run]]:
        left, top, right, bottom = self._box_of(start, turn)
        last_left, last_top, last_right, last_bottom = self._box_of(end - 1, turn)
        text, height = self.text[start:end], bottom - top
        if end - start > 1 and max(last_left - right, left - last_right) > (end - start - 1) * height * 1.2:
            # Far too wide: PDFium left out the space between two cells.
            lefts = [self._box_of(at, turn)[0] for at in range(start, end)]
            cut = start + max(range(1, len(lefts)), key=lambda n: abs(lefts[n] - lefts[n - 1]))
            yield from self._place(start, cut, turn)
            yield from self._place(cut, end, turn)
            return
        if text[-1].isdigit() and last_bottom < bottom - 0.2 * height:  # a power, or a footnote's mark
            level = next(at for at in range(start, end) if self._box_of(at, turn)[3] < bottom - 0.2 * height)
            text = f"{text[: level - start]}^{text[level - start :]}"
        if not text.isascii():
            text = with_letters_apart(text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        box = min(left, last_left), min(top, last_top), max(right, last_right), max(bottom, last_bottom)
        word = Run(text.rstrip(_HYPHEN_AT_LINE_END), *box, size=max(box[3] - box[1], 0.1))
        word.hyphenated = text[-1] == _HYPHEN_AT_LINE_END
        yield start, word

    def _box_of(self, at: int, turn: int) -> tuple[float, float, float, float]:
        """Turned so that the page's text runs from left to right."""
        box = self._box
        pdfium.FPDFText_GetLooseCharBox(self._handle, at, box)
        left, top, right, bottom = box.left, -box.top, box.right, -box.bottom
        for _ in range(turn):
            left, top, right, bottom = -bottom, left, -top, right
        return left, top, right, bottom

    def _set_font(self, run: Run, samples: set[int]) -> None:
        sizes, names = [], []
        for at in samples:
            pdfium.FPDFText_GetMatrix(self._handle, at, self._matrix)
            scale = math.hypot(self._matrix.c, self._matrix.d)
            sizes.append(abs(pdfium.FPDFText_GetFontSize(self._handle, at)) * scale)
            self._font_name.value = b""
            pdfium.FPDFText_GetFontInfo(self._handle, at, self._font_name, len(self._font_name), None)
            names.append(self._font_name.value)
        size = round(median_low(sizes), 1)
        if run.size / 4 < size < run.size * 4:  # a Type 3 font's size means nothing
            run.size = size
        run.bold = all(map(_BOLD.search, names))
        run.monospace = all(map(_MONOSPACE.search, names))


def with_letters_apart(text: str) -> str:
    return text.translate(_LIGATURES)


def _continues(run: Run, word: Run) -> bool:
    if not run.shares_line(word):
        return False
    reach = 3 if len(run.text) < 7 and _LIST_MARKER.fullmatch(run.text) else _CELL_GAP
    return -run.overlap(word) < reach * run.size


def _is_vertical(words: list[Run]) -> bool:
    upright = [word for word in words if len(word.text) > 3 and word.size > 3 * (word.right - word.left)]
    return 2 * sum(len(word.text) for word in upright) > sum(len(word.text) for word in words)


def _in_vertical_order(lines: list[Run]) -> list[Run]:
    """Tier by tier, from right to left. PDFium sorts vertical lines from left to right."""
    tiers: list[list[Run]] = []
    end = -math.inf
    for line in sorted(lines, key=lambda line: line.left):
        if line.left > end + line.size:
            tiers.append([])
        tiers[-1].append(line)
        end = max(end, line.right)
    return [line for tier in tiers for line in sorted(tier, key=lambda line: round(line.middle / line.size))]
