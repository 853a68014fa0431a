"""Where sentences end, in any script."""

import re
from collections.abc import Iterator

_SPACED_STOPS = ".!?؟।"  # these end a sentence only before white space
_WIDE_STOPS = "。！？"
STOPS = _SPACED_STOPS + _WIDE_STOPS
QUESTION_MARKS = ("?", "؟", "？")

_CITATIONS = r"(?: ?\[\d+\])*+"  # "It is so. [1]": they belong to the sentence before them
# A match ends where the next sentence starts. A small letter starts none, as after "e.g.".
SENTENCE_BREAK = re.compile(
    rf"(?<=[{_SPACED_STOPS}]){_CITATIONS}\s+(?![a-z])|(?<=[{_WIDE_STOPS}])(?![{STOPS}]){_CITATIONS}"
)
_LINE = re.compile(r"^[^\S\n]*+(?:[#>*+-]++[^\S\n]++)*+(.+)", re.MULTILINE)


def sentence_spans(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each sentence. A line's end ends one, and its bullet or `#` is left out."""
    for line in _LINE.finditer(text):
        start, last = line.span(1)
        for end in (*(found.end() for found in SENTENCE_BREAK.finditer(text, start, last)), last):
            written = text[start:end]
            if written.strip():
                yield end - len(written.lstrip()), start + len(written.rstrip())
            start = end


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]
