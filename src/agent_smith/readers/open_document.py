"""OpenDocument texts and presentations, as they read with tracked changes accepted."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from agent_smith.readers import blocks
from agent_smith.readers.document import Document, File, only_pictures, password_protected
from agent_smith.readers.limits import check_cells
from agent_smith.readers.package import Package, open_package
from agent_smith.text.writing import one_line

_CHARACTERS = {"tab": "\t", "line-break": "\n", "s": " "}
_NOT_TEXT = {"annotation", "tracked-changes", "note-citation", "ruby-text", "title", "desc", "binary-data"}
_DRAWINGS = {"frame", "custom-shape", "g"}
_FURNITURE = {"page-number", "date-time", "footer", "header"}
_MAX_REPEATS = 100


def read(file: File) -> Document:
    with open_package(file) as package:
        manifest = "META-INF/manifest.xml"
        if manifest in package.parts and package.xml(manifest).find(".//encryption-data") is not None:
            raise password_protected()
        content = package.xml("content.xml")
        styles = package.xml("styles.xml") if "styles.xml" in package.parts else Element("styles")
        writer = _OpenDocument(package, [content, styles])
        if slides := content.findall("body/presentation/page"):
            document = Document.of_pages(writer.slide(slide, n) for n, slide in enumerate(slides, 1))
        else:
            margins = [part for page in styles.iter("master-page") for part in writer.blocks(page)]
            body = [block for part in content.iter("body") for block in writer.blocks(part)]
            document = Document(
                blocks.join([*body, *(one for one in dict.fromkeys(margins) if not one.isdigit())])
            )
    if not document.text and content.find(".//image") is not None:
        raise only_pictures()
    return document


class _OpenDocument:
    def __init__(self, package: Package, parts: list[Element]) -> None:
        self._package = package
        styles = [style for part in parts for style in part.iter("style")]
        self._looks = {style.get("name"): look for style in styles for look in style.iter("text-properties")}
        self._parents = {style.get("name"): style.get("parent-style-name") for style in styles}
        self._lists = {style.get("name"): style for part in parts for style in part.iter("list-style")}

    def slide(self, page: Element, number: int) -> str:
        titles = [shape for shape in page if shape.get("class") == "title"]
        title = " ".join(block for shape in titles for block in self.blocks(shape))
        notes = [part for part in page if part.tag == "notes"]
        for part in (*titles, *notes):
            page.remove(part)
        spoken = blocks.join(block for part in notes for block in self.blocks(part))
        content = blocks.join([*self.blocks(page), spoken and f"Notes: {spoken}"])
        return (
            blocks.join([blocks.heading(1, title or f"Slide {number}"), content]) if title or content else ""
        )

    def blocks(self, parent: Element) -> Iterator[str]:
        for child in parent:
            if child.tag in ("h", "p"):
                yield self._paragraph(child)
                for drawing in _drawings(child):
                    yield from self.blocks(drawing)
            elif child.tag == "list":
                yield "\n".join(filter(None, self._items(child, child.get("style-name"), 0)))
            elif child.tag == "table":
                yield self._table(child)
            elif child.tag == "object":
                yield from self._embedded(child.get("href", "").strip("./") + "/content.xml")
            elif child.tag not in _NOT_TEXT and child.get("class") not in _FURNITURE:
                yield from self.blocks(child)

    def _paragraph(self, element: Element) -> str:
        style = element.get("style-name")
        if element.tag == "h" or "Title" in (style, self._parents.get(style)):
            return blocks.heading(int(element.get("outline-level", 1)) or 1, self._text(element))
        return blocks.paragraph(self._text(element))

    def _embedded(self, part: str) -> Iterator[str]:
        """A chart has its values as a table, and a formula its source."""
        if part in self._package.parts:
            content = self._package.xml(part)
            yield from (blocks.paragraph(self._text(title)) for title in content.findall(".//chart//title/p"))
            yield from map(self._table, content.iter("table"))
            yield from (f"${one_line(one.text or '')}$" for one in content.findall("semantics/annotation"))

    def _text(self, element: Element) -> str:
        pieces = [element.text or ""]
        for child in element:
            if child.tag in _CHARACTERS:
                pieces.append(_CHARACTERS[child.tag])
            elif child.tag == "note":  # in place, so that a passage carries its own footnotes
                pieces.append(f" [{one_line(' '.join(self.blocks(child)))}]")
            elif child.tag == "annotation":
                pieces.append(f" {blocks.comment(child.findtext('creator'), ' '.join(self.blocks(child)))} ")
            elif child.tag == "title" or child.tag not in _NOT_TEXT | _DRAWINGS:
                pieces.append(self._text(child))
            pieces.append(child.tail or "")
        text, look = "".join(pieces), self._looks.get(element.get("style-name", ""))
        if look is None:
            return text
        if look.get("display") == "none":
            return ""
        if look.get("text-line-through-style", "none") != "none":
            return blocks.struck(text)
        return text if look.get("text-position", "0").startswith(("0", "-", "sub")) else blocks.raised(text)

    def _items(self, element: Element, style: str | None, depth: int) -> Iterator[str]:
        levels = self._lists.get(element.get("style-name", style), Element("none"))
        numbered = levels.find(f"list-level-style-number[@level='{depth + 1}']")
        for number, item in enumerate(element, 1):
            marker = f"{number}." if numbered is not None and numbered.get("num-format") else "-"
            for child in item:
                if child.tag == "list":
                    yield from self._items(child, element.get("style-name", style), depth + 1)
                    continue
                alone = Element("item")
                alone.append(child)
                text = " ".join(self.blocks(alone))
                yield f"\n{text}\n" if child.tag == "h" else blocks.list_item(min(depth, 1), marker, text)

    def _table(self, table: Element) -> str:
        rows: list[list[str]] = []
        merged: dict[tuple[int, int], str] = {}
        for row in [*table.findall("*/table-row"), *table.findall("table-row")]:
            cells: list[str] = []
            for cell in row:
                text = merged.get((len(rows), len(cells)), " ".join(self.blocks(cell)).lstrip("#\\"))
                text = text.removeprefix("- ") if len(cell.findall(".//list-item")) == 1 else text
                below = range(1, min(int(cell.get("number-rows-spanned", 1)), _MAX_REPEATS))
                merged |= {(len(rows) + n, len(cells)): text for n in below}
                cells += [text] * min(int(cell.get("number-columns-repeated", 1)), _MAX_REPEATS)
            rows += [cells] * min(int(row.get("number-rows-repeated", 1)), _MAX_REPEATS)
            check_cells(len(rows) * len(cells))
        return blocks.table(rows)


def _drawings(parent: Element) -> Iterator[Element]:
    for child in parent:
        if child.tag in _DRAWINGS:
            yield child
        elif child.tag not in ("note", "annotation"):
            yield from _drawings(child)
