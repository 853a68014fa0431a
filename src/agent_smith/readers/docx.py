"""Word documents, as they read with tracked changes accepted."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from agent_smith.readers import blocks
from agent_smith.readers.chart import chart_blocks, diagram_text
from agent_smith.readers.document import Document, File, only_pictures
from agent_smith.readers.docx_math import equation
from agent_smith.readers.docx_numbering import Numbering, setting
from agent_smith.readers.package import Package, open_package
from agent_smith.text.writing import one_line

_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Fallback repeats a drawing for old versions of Word; rt is the reading printed above a kanji.
_NOT_TEXT = {"pPr", "rPr", "del", "moveFrom", "Fallback", "rt", "txbxContent"}
_OFF = ("0", "false", "off")
# Ticks and boxes that were inserted as symbols, by font and code.
_SYMBOLS = {
    (font, code): sign
    for font, signs in {
        "Wingdings": {"6F": "☐", "71": "☐", "A8": "☐", "78": "☒", "FD": "☒", "FE": "☑", "FC": "✓", "FB": "✗"},
        "Wingdings 2": {"A3": "☐", "52": "☑", "53": "☒", "54": "☒", "50": "✓", "4F": "✗"},
    }.items()
    for code, sign in signs.items()
}
_HEADING_STYLE = re.compile(r"heading (\d)|title")
_CODE_STYLE = re.compile(r"\bcode\b|preformatted")
_MAX_COLUMNS = 63  # Word's own limit


def read(file: File) -> Document:
    with open_package(file) as package:
        main = package.main_part()
        word = _Word(package, main)
        body = blocks.join(word.blocks(package.xml(main)))
        margins = package.linked(main, "header") + package.linked(main, "footer")
        running = dict.fromkeys(block for part in margins for block in word.blocks(package.xml(part)))
    text = blocks.join([body, *(block for block in running if not block.isdigit())])
    if word.has_pictures and not body:
        raise only_pictures()
    return Document(text)


def _find(parent: Element, *tags: str) -> Iterator[Element]:
    """The nearest such descendants, through wrappers such as content controls and tracked insertions."""
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag not in _NOT_TEXT:
            yield from _find(child, *tags)


class _Word:
    def __init__(self, package: Package, main: str) -> None:
        def part(kind: str) -> Element:
            return next(map(package.xml, package.linked(main, kind)), Element(kind))

        self.has_pictures = bool(package.linked(main, "image"))
        self._package, self._links = package, package.links(main)
        self._styles = {style.get("styleId"): style for style in part("styles").iter("style")}
        self._numbering = Numbering(part("numbering"))
        self._notes = {
            (f"{kind}Reference", note.get("id")): note
            for kind in ("footnote", "endnote", "comment")
            for note in part(f"{kind}s")
        }

    def blocks(self, parent: Element) -> Iterator[str]:
        code: list[str] = []
        for element in _find(parent, "p", "tbl"):
            if _CODE_STYLE.search(self._style_name(element)):
                code.append(self._text(element))
                continue
            yield blocks.fenced("\n".join(code))
            code = []
            if element.tag == "tbl":
                yield self._table(element)
                continue
            yield self._paragraph(element)
            for text_box in _find(element, "txbxContent"):
                yield from self.blocks(text_box)
            yield from self._diagrams(element)
        yield blocks.fenced("\n".join(code))

    def _diagrams(self, paragraph: Element) -> Iterator[str]:
        for drawing in _find(paragraph, "chart", "relIds"):
            link = self._links.get(drawing.get("r:id") or drawing.get("r:dm") or "")
            if link and link.kind == "chart":
                yield from chart_blocks(self._package.xml(link.target))
            elif link and link.kind == "diagramData":
                yield diagram_text(self._package.xml(link.target))

    def _paragraph(self, element: Element) -> str:
        depth = int(self._inherited(element, "pPr/numPr/ilvl") or 0)
        marker = self._marker(element, depth)
        text = self._text(element)
        if text.strip() and (level := self._heading_level(element)):
            return blocks.heading(level, f"{marker.strip('-')} {text}")
        return blocks.list_item(min(depth, 1), marker, text) if marker else blocks.paragraph(text)

    def _marker(self, element: Element, depth: int) -> str:
        return self._numbering.next_marker(self._inherited(element, "pPr/numPr/numId"), depth)

    def _text(self, element: Element) -> str:
        pieces = []
        for child in element:
            if child.tag == "t":
                pieces.append(child.text or "")
            elif child.tag in _CHARACTERS:
                pieces.append(_CHARACTERS[child.tag])
            elif child.tag == "oMath":
                pieces.append(equation(child))
            elif child.tag == "ffData":
                pieces.append(_form_field(child))
            elif child.tag == "sym":
                pieces.append(_SYMBOLS.get((child.get("font", ""), child.get("char", "").upper()[-2:]), ""))
            elif (note := self._notes.pop((child.tag, child.get("id")), None)) is not None:
                # In place, so that a passage carries its own footnotes.
                said = one_line(" ".join(self.blocks(note)))
                pieces.append(
                    f" {blocks.comment(note.get('author'), said)}" if note.tag == "comment" else f" [{said}]"
                )
            elif child.tag not in _NOT_TEXT:
                pieces.append(_as_styled(child, self._text(child)))
        return "".join(pieces).replace("~~~~", "")  # Word cuts one struck phrase into many runs

    def _table(self, element: Element) -> str:
        rows: list[list[str]] = []
        for row in _find(element, "tr"):
            if row.find("trPr/del") is not None:
                continue
            cells = [""] * min(int(setting(row, "trPr/gridBefore", "0")), _MAX_COLUMNS)
            for cell in _find(row, "tc"):
                merged_up = cell.find("tcPr/vMerge") is not None and setting(cell, "tcPr/vMerge") != "restart"
                above = rows[-1][len(cells) :] if rows else []
                cells.append(above[0] if merged_up and above else self._cell(cell))
                cells += [""] * (min(int(setting(cell, "tcPr/gridSpan", "1")), _MAX_COLUMNS) - 1)
            rows.append(cells)
        return blocks.table(rows)

    def _cell(self, cell: Element) -> str:
        pieces = []
        for element in _find(cell, "p", "tbl"):
            if element.tag == "p":
                pieces.append(self._paragraph(element).lstrip("#\\"))
                pieces += self._diagrams(element)
                pieces += [self._cell(text_box) for text_box in _find(element, "txbxContent")]
            else:
                pieces += [", ".join(map(self._cell, _find(row, "tc"))) + ";" for row in _find(element, "tr")]
        return " ".join(pieces)

    def _heading_level(self, element: Element) -> int:
        if named := _HEADING_STYLE.fullmatch(self._style_name(element)):
            return int(named[1] or 1)
        outline = int(self._inherited(element, "pPr/outlineLvl") or 9)
        return outline + 1 if outline < 9 else 0  # 9 is body text

    def _style_name(self, element: Element) -> str:
        """Built-in styles have English names in every language's Word; their ids are translated."""
        style = self._styles.get(setting(element, "pPr/pStyle"))
        return "" if style is None else setting(style, "name").lower()

    def _inherited(self, element: Element, path: str) -> str:
        value = setting(element, path)
        style_id = setting(element, "pPr/pStyle")
        seen = set()
        while not value and style_id in self._styles and style_id not in seen:
            seen.add(style_id)
            value = setting(self._styles[style_id], path)
            style_id = setting(self._styles[style_id], "basedOn")
        return value


def _form_field(field: Element) -> str:
    """A tick or a choice is kept in the field's settings, not in the text."""
    if (box := field.find("checkBox")) is not None:
        state = next(iter(box.findall("checked") or box.findall("default")), None)
        return "☐" if state is None or state.get("val") in _OFF else "☒"
    choices = [entry.get("val", "") for entry in field.findall("ddList/listEntry")]
    chosen = int(setting(field, "ddList/result") or setting(field, "ddList/default") or 0)
    return "".join(choices[chosen : chosen + 1])


def _as_styled(run: Element, text: str) -> str:
    look = run.find("rPr") if run.tag == "r" else None
    if look is None:
        return text
    on = {flag.tag for flag in look if flag.get("val") not in _OFF}
    if "vanish" in on:
        return ""
    if "strike" in on or "dstrike" in on:
        return blocks.struck(text)
    is_raised = setting(look, "vertAlign") == "superscript" or setting(look, "position")[:1] > "0"
    return blocks.raised(text) if is_raised else text
