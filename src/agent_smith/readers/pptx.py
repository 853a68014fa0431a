"""PowerPoint: a page for each slide, with its tables, charts, diagrams and speaker's notes."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from agent_smith.readers import blocks
from agent_smith.readers.chart import chart_blocks
from agent_smith.readers.document import Document, File, name_pages, only_pictures
from agent_smith.readers.package import Package, open_package

_TITLES = {"title", "ctrTitle"}
_FURNITURE = {"sldNum", "dt", "ftr", "hdr", "sldImg"}


def read(file: File) -> Document:
    with open_package(file) as package:
        main = package.main_part()
        links = package.links(main)
        parts = [links[slide.attrib["r:id"]].target for slide in package.xml(main).findall("sldIdLst/sldId")]
        slides = [_slide(package, part, number) for number, part in enumerate(parts, 1)]
        unread = [n + 1 for n, part in enumerate(parts) if not slides[n] and package.linked(part, "image")]
    if unread and not any(slides):
        raise only_pictures()
    warnings = [f"Not read: {name_pages('slide', unread)}, with only pictures."] if unread else []
    return Document.of_pages(slides, warnings)


def _slide(package: Package, part: str, number: int) -> str:
    slide = package.xml(part)
    title = " ".join(_text(shape) for shape in slide.iter("sp") if _role(shape) in _TITLES).strip()
    content = list(_shapes(package, part, slide))
    for notes in package.linked(part, "notesSlide"):
        if spoken := blocks.join(_shapes(package, notes, package.xml(notes))):
            content.append(f"Notes: {spoken}")
    content += _comments(package, part)
    if not title and not any(content):
        return ""
    return blocks.join([blocks.heading(1, title or f"Slide {number}"), *content])


def _comments(package: Package, part: str) -> Iterator[str]:
    """PowerPoint 365 has another form of them, with replies."""
    for comments in package.linked(part, "comments"):
        main = package.main_part()
        lists = package.linked(main, "commentAuthors") + package.linked(main, "authors")
        authors = {one.get("id"): one.get("name") for listed in lists for one in package.xml(listed)}
        for one in package.xml(comments).iter():
            if one.tag in ("cm", "reply"):
                text = one.findtext("text") or " ".join(map(_text, one.findall("txBody")))
                yield blocks.comment(authors.get(one.get("authorId")), text)


def _role(shape: Element) -> str | None:
    placeholder = shape.find("nvSpPr/nvPr/ph")
    return None if placeholder is None else placeholder.get("type")


def _shapes(package: Package, part: str, parent: Element) -> Iterator[str]:
    for child in parent:
        if child.tag == "sp":
            if _role(child) not in _TITLES | _FURNITURE:
                yield blocks.paragraph(_text(child))
        elif child.tag == "tbl":
            yield _table(child)
        elif child.tag == "chart":
            yield from chart_blocks(package.xml(package.links(part)[child.attrib["r:id"]].target))
        elif child.tag == "relIds":  # SmartArt
            yield blocks.paragraph(_text(package.xml(package.links(part)[child.attrib["r:dm"]].target)))
        elif child.tag != "Fallback":
            yield from _shapes(package, part, child)


def _text(shape: Element) -> str:
    lines = ("".join(map(_run, line)) for line in shape.iter("p"))
    return "\n".join(line.strip() for line in lines if line.strip())


def _run(run: Element) -> str:
    if run.tag == "br":
        return "\n"
    text = "".join(piece.text or "" for piece in run.iter("t"))
    look = run.find("rPr")
    if look is None:
        return text
    if look.get("strike", "noStrike") != "noStrike":
        return blocks.struck(text)
    return blocks.raised(text) if look.get("baseline", "0")[0] not in "0-" else text


def _table(element: Element) -> str:
    rows: list[list[str]] = []
    for row in element.iter("tr"):
        above = dict(enumerate(rows[-1] if rows else []))
        cells = enumerate(row.iter("tc"))
        rows.append(
            [above.get(n, "") if cell.get("vMerge") in ("1", "true") else _text(cell) for n, cell in cells]
        )
    return blocks.table(rows)
