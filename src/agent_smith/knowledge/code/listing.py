"""The code in a source file's text, by its lines."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from agent_smith.readers.languages import LANGUAGES, language_of
from agent_smith.text.writing import fenced_code

_OPENING = re.compile(r"(`{3,20})(\w+)\n")


@dataclass(frozen=True)
class Listing:
    language: str
    code: str
    offset: int = 0  # of the code in the file's text

    @cached_property
    def lines(self) -> list[str]:
        return self.code.split("\n")

    @cached_property
    def _starts(self) -> list[int]:
        return list(accumulate((len(line) + 1 for line in self.lines), initial=self.offset))

    def span(self, lines: range) -> tuple[int, int]:
        """Where these lines, counted from 1, are in the file's text."""
        return self._starts[lines.start - 1], self._starts[lines.stop - 1] - 1

    def lines_at(self, start: int, end: int) -> range:
        first, last = (
            min(max(bisect_right(self._starts, at), 1), len(self.lines)) for at in (start, end - 1)
        )
        return range(first, max(first, last) + 1)

    def text(self, lines: range) -> str:
        return "\n".join(self.lines[lines.start - 1 : lines.stop - 1])

    def fenced(self, code: str) -> str:
        return fenced_code(code, self.language)


def listing_in(text: str, name: str = "") -> Listing | None:
    """A reader hands on a source file as one code block. JSON is laid out anew, and so has other lines."""
    opening = _OPENING.match(text)
    if opening and text.find(f"\n{opening[1]}") == len(text) - len(opening[1]) - 1 >= opening.end():
        code = text[opening.end() : -len(opening[1]) - 1]
        return Listing(opening[2], code, opening.end()) if opening[2] in LANGUAGES - {"json"} else None
    language = language_of(name)
    return Listing(language, text) if language and not opening else None


def name_lines(first: int, last: int) -> str:
    return f"line {first}" if first == last else f"lines {first}–{last}"
