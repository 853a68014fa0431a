"""CSV and TSV."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable
from itertools import islice

from agent_smith.readers import grid
from agent_smith.readers.document import Document, File
from agent_smith.readers.limits import MAX_TEXT_BYTES
from agent_smith.readers.text import decode

_DELIMITERS = "\t;,|"  # on a tie the earlier wins: "1,5;2,5" has decimal commas
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n')
_SAMPLE_ROWS = 200
_SAMPLE_CHARACTERS = 200_000


def read(file: File) -> Document:
    return read_text(decode(file.path.read_bytes()), file.made_progress)


def is_regular(text: str) -> bool:
    """Whether text of no known format has the same number of cells in nearly every line."""
    sample = text[:_SAMPLE_CHARACTERS]
    lines = min(len(sample.strip().split("\n")), _SAMPLE_ROWS)
    return lines > 2 and max(_regularity(sample, delimiter) for delimiter in _DELIMITERS) >= 0.9 * lines


def read_text(text: str, made_progress: Callable[[], None] = lambda: None) -> Document:
    if hint := _EXCEL_HINT.match(text):
        text, delimiter = text[hint.end() :], hint[1]
    else:
        delimiter = max(_DELIMITERS, key=lambda candidate: _regularity(text[:_SAMPLE_CHARACTERS], candidate))
    made_progress()
    rows = _rows(text, delimiter)
    made_progress()
    if rows and rows[-1] and rows[-1][-1].endswith("\n") and not text.rstrip().endswith('"'):
        rows = _rows(text, delimiter, quotes=False)
        warning = "A quotation mark is never closed, so quotation marks were read as ordinary text."
        return Document(grid.to_markdown(rows, made_progress), warnings=(warning,))
    return Document(grid.to_markdown(rows, made_progress))


def _rows(text: str, delimiter: str, *, quotes: bool = True) -> list[list[str]]:
    csv.field_size_limit(MAX_TEXT_BYTES)
    lines = io.StringIO(text if text.endswith("\n") else text + "\n")
    return list(
        csv.reader(lines, delimiter=delimiter, quotechar='"' if quotes else None, skipinitialspace=True)
    )


def _regularity(sample: str, delimiter: str) -> int:
    """How many rows this delimiter splits into the same number of cells. csv.Sniffer trips on titles."""
    rows = islice(_rows(sample, delimiter), _SAMPLE_ROWS)
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
