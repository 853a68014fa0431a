"""reStructuredText: its headings, code and tables in markdown, and its prose without markup."""

import re
import textwrap
from collections.abc import Iterator
from itertools import pairwise

from agent_smith.readers import blocks, limits
from agent_smith.readers.document import Document, File
from agent_smith.readers.text import decode
from agent_smith.text.writing import one_line

_ADORNMENT = re.compile(r"([!-/:-@\[-`{-~])\1+")
_DIRECTIVE = re.compile(r"\.\. +([\w:-]+?) ?::(?: +(.*))?")
_OPTIONS = re.compile(r"\A(?::[\w-]+:.*\n?)+")
_SIMPLE_BORDER = re.compile(r"=+(?: +=+)+")
_ROLE = re.compile(r"(?<![`\w]):[\w:+-]{1,40}:`[~!]?([^`<]+?) ?(?:<[^`<>]*>)?`")
_LINK = re.compile(r"(?<![`\w])`([^`]+)`__?(?!\w)")
_CODE = {"code", "code-block", "sourcecode", "doctest", "testcode", "math", "parsed-literal", "csv-table"}
_NOT_TEXT = {"toctree", "contents", "index", "image", "raw", "highlight", "currentmodule", "meta"}


def read(file: File) -> Document:
    return Document(blocks.join(_Converter().blocks(decode(file.path.read_bytes()).expandtabs(), 0)))


def _inline(text: str) -> str:
    return _LINK.sub(r"\1", _ROLE.sub(r"`\1`", text)).replace("``", "`")


def _end_of_indented(lines: list[str], at: int) -> int:
    while at < len(lines) and lines[at][:1] in ("", " "):
        at += 1
    return at


def _end_of_paragraph(lines: list[str], at: int) -> int:
    while at < len(lines) and lines[at]:
        at += 1
    return at


def _dedented(lines: list[str]) -> str:
    return textwrap.dedent("\n".join(lines))


class _Converter:
    def __init__(self) -> None:
        self._adornments: list[str] = []  # a style's level is the order in which it first appears

    def blocks(self, text: str, depth: int) -> Iterator[str]:
        if depth > limits.MAX_DEPTH:
            raise limits.too_deep()
        lines = [line.rstrip() for line in text.split("\n")] + ["", ""]
        at = 0
        while at < len(lines):
            line = lines[at]
            end = at + 1
            if not line:
                pass
            elif title := self._title(lines[at : at + 3]):
                end = at + title[0]
                yield title[1]
            elif line.startswith(".. ") or line == "..":
                end = _end_of_indented(lines, end)
                yield from self._explicit_markup(line, _dedented(lines[at + 1 : end]), depth)
            elif line.startswith(" "):
                end = _end_of_indented(lines, at)
                yield from self.blocks(_dedented(lines[at:end]), depth + 1)
            elif _SIMPLE_BORDER.fullmatch(line):
                while end < len(lines) - 1 and not (lines[end] == line and not lines[end + 1]):
                    end += 1
                end += 1
                yield _simple_table(lines[at:end])
            else:
                end = _end_of_paragraph(lines, at)
                prose = "\n".join(lines[at:end])
                if line.startswith("+-"):
                    yield _grid_table(lines[at:end])
                elif line.startswith(">>>"):
                    yield blocks.fenced(prose, "pycon")
                elif prose.endswith("::"):
                    start, end = end, _end_of_indented(lines, end)
                    yield blocks.paragraph(_inline(prose[:-1].rstrip(": ") and prose[:-1]))
                    yield blocks.fenced(_dedented(lines[start:end]))
                elif not _ADORNMENT.fullmatch(prose):
                    yield blocks.paragraph(_inline(prose))
            at = end

    def _title(self, lines: list[str]) -> tuple[int, str] | None:
        """How many lines the title takes, and its heading."""
        first, second, third = lines
        if _ADORNMENT.fullmatch(first) and second and third == first:
            text, style = second, first[0] * 2
        elif _ADORNMENT.fullmatch(second) and len(second) >= min(len(first), 4) and first[0] != " ":
            text, style = first, second[0]
        else:
            return None
        if style not in self._adornments:
            self._adornments.append(style)
        return 1 + len(style), blocks.heading(self._adornments.index(style) + 1, _inline(text))

    def _explicit_markup(self, line: str, body: str, depth: int) -> Iterator[str]:
        if line.startswith(".. ["):  # a footnote; comments and link targets are left out
            yield blocks.paragraph(_inline(f"{line[3:]}\n{body}"))
        directive = _DIRECTIVE.fullmatch(line)
        if not directive or directive[1] in _NOT_TEXT:
            return
        name, argument, body = directive[1], directive[2] or "", _OPTIONS.sub("", body)
        if name in _CODE:
            is_language = "code" in name and argument.isalnum()
            yield blocks.fenced(body, argument) if is_language else blocks.fenced(f"{argument}\n{body}")
        elif name == "list-table":
            yield blocks.paragraph(argument)
            rows = re.split(r"^\* +(?=-)", _inline(body), flags=re.MULTILINE)[1:]
            yield blocks.table(re.split(r"^ {0,4}-(?: |$)", row, flags=re.MULTILINE)[1:] for row in rows)
        else:
            yield blocks.paragraph(_inline(f"{name.rpartition(':')[2].capitalize()}: {argument}"))
            yield from self.blocks(body, depth + 1)


def _simple_table(lines: list[str]) -> str:
    starts = [column.start() for column in re.finditer("=+", lines[0])]
    rows: list[list[str]] = []
    for line in lines:
        if line.strip("=- "):
            cells = [line[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]
            if rows and not cells[0].strip():
                cells = [f"{above} {cell}" for above, cell in zip(rows.pop(), cells, strict=True)]
            rows.append(cells)
    return blocks.table([_inline(one_line(cell)) for cell in row] for row in rows)


def _grid_table(lines: list[str]) -> str:
    borders = [n for n, line in enumerate(lines) if line.startswith("+")] + [len(lines)]
    rows = []
    for top, bottom in pairwise(borders):
        pieces = [re.split(r"(?<=\s)\||\|(?=\s)", line.strip("|")) for line in lines[top + 1 : bottom]]
        width = max(map(len, pieces), default=0)
        rows.append([" ".join(line[n] for line in pieces if n < len(line)) for n in range(width)])
    return blocks.table([_inline(one_line(cell)) for cell in row] for row in rows)
