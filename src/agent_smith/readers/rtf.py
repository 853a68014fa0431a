"""Rich Text Format: paragraphs and tables."""

import re
from itertools import groupby

from striprtf.striprtf import rtf_to_text

from agent_smith.readers import blocks
from agent_smith.readers.document import Document, File

_CELL_END = re.compile(r"(?<!\\)\\(?:nest)?cell(?![a-z]) ?")
_ROW_END = re.compile(r"(?<!\\)\\row(?![a-z]) ?")
_IN_TABLE = re.compile(r"(?<!\\)\\intbl(?![a-z]) ?")
_DELETED = re.compile(r"\{[^{}]*?\\deleted(?![a-z0])[^{}]*\}")  # by a tracked change
_CELL, _ROW, _INSIDE = "\ue000", "\ue001", "\ue002"  # the library's own bar could also be text


def read(file: File) -> Document:
    source = file.path.read_bytes().decode("cp1252", "replace")
    if not source.lstrip("ï»¿ \r\n").startswith("{\\rtf"):
        raise ValueError("it does not start as one")
    source = _ROW_END.sub(rf"{_ROW}\\par ", _CELL_END.sub(_CELL, _DELETED.sub("", source)))
    text = rtf_to_text(_IN_TABLE.sub(_INSIDE, source), errors="replace")  # type: ignore[no-untyped-call]
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    # A cell may have several paragraphs.
    text = re.sub(f"{_INSIDE}[^{_ROW}]*{_ROW}?", lambda row: _one_row(row[0]), text)
    found: list[str] = []
    for is_table, lines in groupby(filter(str.strip, text.split("\n")), lambda line: _CELL in line):
        if is_table:
            found.append(blocks.table(line.replace(_ROW, "").split(_CELL) for line in lines))
        else:
            found += [blocks.paragraph(line.replace(_ROW, "")) for line in lines]
    return Document(blocks.join(found))


def _one_row(text: str) -> str:
    text = text.replace(_INSIDE, "")
    return text.replace("\n", " ") if _CELL in text else text
