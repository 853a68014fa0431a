"""The markdown that every parser writes."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

from agent_smith.readers.limits import check_cells
from agent_smith.text.markdown import blocks
from agent_smith.text.writing import fenced_code, one_line, table_row

_ROWS_AT_A_TIME = 50_000
_STARTS_A_BLOCK = re.compile(r"^( {0,3})(#{1,6}(?:\s|$)|```|~~~|<[A-Za-z!?/]|[=-]+ *$)", re.MULTILINE)


def join(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks))


def heading(level: int, text: str) -> str:
    title = one_line(text)
    return f"{'#' * min(level, 6)} {title}" if title else ""


def demoted(text: str) -> str:
    """For a document inside another: each heading one level lower."""

    starts = [block.start for block in blocks(text) if block.kind == "heading" and block.level < 6]
    cuts = [0, *(start for start in starts if text[start] == "#"), len(text)]
    return "#".join(text[start:end] for start, end in pairwise(cuts))


def paragraph(text: str) -> str:
    """Prose that happens to begin like a heading or a fence stays prose."""
    return _STARTS_A_BLOCK.sub(r"\1\\\2", text.strip())


def raised(text: str) -> str:
    """10^3 is not 103."""
    return f"^{text.strip()}" if text.strip().lstrip("-−").isdigit() else text


def struck(text: str) -> str:
    """An old price or a dropped clause must not read as the current one."""
    return text.replace(text.strip(), f"~~{text.strip()}~~") if text.strip() else text


def comment(author: str | None, text: str) -> str:
    """A reviewer's remark must not read as the document's own words."""
    return one_line(f"[Comment{f' by {author}' if author else ''}: {text}]") if text.strip() else ""


def list_item(depth: int, marker: str, text: str) -> str:
    return f"{'  ' * min(depth, 8)}{marker} {one_line(text)}" if text.strip() else ""


def fenced(code: str, language: str = "", *, keep_lines: bool = False) -> str:
    """With `keep_lines`, blank lines at its start stay, so that every line keeps its number."""
    if not code.strip():
        return ""
    return fenced_code((code if keep_lines else code.lstrip("\n")).rstrip(), language)


def table(rows: Iterable[Sequence[str]], made_progress: Callable[[], None] = lambda: None) -> str:
    """The first row is the header. Empty rows and columns are left out."""
    cells = [row for row in rows if any(map(str.strip, row))]
    if not cells:
        return ""
    width = max(map(len, cells))
    check_cells(len(cells) * width)
    used = [n for n in range(width) if any(n < len(row) and row[n].strip() for row in cells)]
    lines = []
    for row in cells:
        lines.append(table_row([row[n] if n < len(row) else "" for n in used]))
        if len(lines) % _ROWS_AT_A_TIME == 0:
            made_progress()
    lines.insert(1, table_row(["---"] * len(used)))
    return "\n".join(lines)
