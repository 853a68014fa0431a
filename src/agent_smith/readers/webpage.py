"""HTML: what a reader sees of the page's content, without its menus."""

import re
from collections.abc import Iterator
from itertools import accumulate

from selectolax.lexbor import LexborHTMLParser, LexborNode

from agent_smith.readers import blocks, grid, limits
from agent_smith.readers.document import Document, File, UnreadableError
from agent_smith.readers.text import decode
from agent_smith.text.writing import one_line

_NOT_CONTENT = (
    "script, style, template, noscript, svg, canvas, iframe, select, nav, dialog, rt, rp, annotation-xml, "
    "[role=navigation], [role=search], [role=banner], pre button, [role=menu], [role=dialog], "
    "input[aria-haspopup] + label + div"
)
_HIDDEN = (
    "[aria-hidden=true], "
    "[hidden]:not([hidden=until-found], [role=tabpanel]), "
    "[style*='display:none' i]:not([role=tabpanel]), [style*='display: none' i]:not([role=tabpanel])"
)
_TOGGLE = "button, [aria-expanded], [role=button], [onclick]"
_TARGETS = ("aria-controls", "data-target", "data-bs-target")
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = {
    *("address", "article", "aside", "blockquote", "caption", "center", "dd", "details", "div", "dl", "dt"),
    *("fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "legend", "li", "main", "p"),
    *("section", "summary", "table", "td", "th", "tr", "ul", "ol", "pre", *_HEADINGS),
}
_MARKS = {"sup": blocks.raised, "del": blocks.struck, "s": blocks.struck, "strike": blocks.struck}
_PERMALINKS = {"¶", "#", "§", "🔗", "\u200b"}
_SPACE = re.compile(r"\s+")
_LANGUAGE = re.compile(r"\b(?:language|lang|highlight)-([\w+#]+)")
# HTML ignores XHTML's closing slash, so <title/> or <script/> would swallow the rest of the page.
_SELF_CLOSED = re.compile(r"<(title|script|style|textarea|iframe|a|div|span)(\s[^<>]*)?(?<=[\w\"' ])/>")
_CONTAINER_TAG = re.compile(r"<(/?)(?:div|section|article|blockquote|ul|ol|dl|table)\b", re.IGNORECASE)
_MAX_SPAN = 100


def read(file: File) -> Document:
    html = decode(file.path.read_bytes())
    text = to_markdown(html)
    if "<script" in html and all(line.startswith("# ") for line in text.splitlines()):
        raise UnreadableError(
            "The page has no text until its scripts run. Print it to PDF from a browser, and add that.",
            code="no_text_layer",
        )
    return Document(text)


def to_markdown(html: str, *, titled: bool = True) -> str:
    """`titled` puts the page's title first when its content has no top heading."""
    # The parser's time grows by the square of the depth, so the worst is turned away before it.
    depths = accumulate(-1 if closes else 1 for closes in _CONTAINER_TAG.findall(html))
    if max(depths, default=0) > 10 * limits.MAX_DEPTH:
        raise limits.too_deep()
    page = LexborHTMLParser(_SELF_CLOSED.sub(r"<\1\2></\1>", html))
    if page.body is None:
        return ""
    for node in reversed(page.body.css(_NOT_CONTENT)):
        if node.tag != "body":
            node.decompose()
    controls = page.body.css(", ".join(f"[{name}]" for name in _TARGETS))
    opened = {
        key.lstrip("#")
        for one in controls
        for name in _TARGETS
        for key in (one.attributes.get(name) or "").split()
    }
    for node in reversed(list({node.mem_id: node for node in page.body.css(_HIDDEN)}.values())):
        if node.tag != "body" and node.id not in opened and not _is_collapsed(node):
            node.decompose()
    mains = page.body.css("main, [role=main]")
    content = mains[0] if len(mains) == 1 and mains[0].text(strip=True) else page.body
    title = page.css_first("title") if titled and not content.css_first("h1") else None
    return blocks.join([blocks.heading(1, title.text()) if title else "", *_blocks(content, 0)])


def _is_collapsed(node: LexborNode) -> bool:
    """Hidden until a click on what stands before it, as an answer is under its question."""
    before = node.prev
    while before is not None and not before.is_element_node:
        before = before.prev
    if node.tag not in _BLOCKS or before is None or before.css_matches("[aria-haspopup]"):
        return False
    label = before.text(strip=True)
    is_toggle = before.tag in (*_HEADINGS, "dt") or label.endswith(("?", "？")) or before.css_matches(_TOGGLE)
    return 0 < len(label) < 300 and is_toggle


class _Break(str):
    """A finished block among the inline pieces of text."""


def _blocks(parent: LexborNode, depth: int) -> Iterator[str]:
    inline: list[str] = []
    for piece in [*_pieces(parent, depth), _Break()]:
        if isinstance(piece, _Break):
            lines = map(one_line, "".join(inline).split("\n"))
            yield from filter(None, [blocks.paragraph("\n".join(lines)), piece])
            inline = []
        else:
            inline.append(piece)


def _pieces(parent: LexborNode, depth: int) -> Iterator[str]:
    if depth > limits.MAX_DEPTH:
        raise limits.too_deep()
    for node in parent.iter(include_text=True):
        tag = node.tag
        if node.is_text_node:
            yield _SPACE.sub(" ", node.text_content or "")
        elif tag in _BLOCKS:
            yield _Break(_block(node, depth + 1))
        elif tag == "br":
            yield "\n"
        elif tag == "img":
            yield f" {alt} " if (alt := node.attributes.get("alt")) else ""
        elif tag == "math":
            formula = node.css_first("annotation")
            yield f"${one_line(formula.text())}$" if formula else one_line(node.text())
        elif tag == "code" and not node.css_first("pre, br"):
            code = one_line(node.text())
            yield f"`{code}`" if code and "`" not in code else code
        elif tag in _MARKS:
            inside = list(_pieces(node, depth + 1))
            has_blocks = any(isinstance(piece, _Break) for piece in inside)
            yield from inside if has_blocks else [_MARKS[tag]("".join(inside))]
        elif node.is_element_node and not (tag == "a" and node.text(strip=True) in _PERMALINKS):
            yield from _pieces(node, depth + 1)


def _block(node: LexborNode, depth: int) -> str:
    if node.tag in _HEADINGS:
        return blocks.heading(_HEADINGS[node.tag], _flat(node, depth))
    if node.tag == "pre":
        return _code(node)
    if node.tag in ("ul", "ol"):
        return "\n".join(_items(node, depth))
    if node.tag == "table" and not _is_layout(node):
        return _table(node, depth)
    return blocks.join(_blocks(node, depth))


def _flat(node: LexborNode, depth: int) -> str:
    """For a heading or a cell, which cannot hold blocks."""
    text = "\n".join(_blocks(node, depth))
    return re.sub(r"^(?:\\|#{1,6} |`{3,}\S*$)", "", text, flags=re.MULTILINE)


def _code(node: LexborNode) -> str:
    language = _LANGUAGE.search((node.html or "")[:300])
    for line_break in node.css("br"):
        line_break.replace_with("\n")
    return blocks.fenced(node.text(), language[1] if language else "")


def _items(node: LexborNode, depth: int) -> Iterator[str]:
    number = _number(node, "start")
    for item in node.iter(include_text=True):
        text = (item.text_content or "").strip() if item.is_text_node else ""
        if item.is_element_node:
            text = _block(item, depth + 1)
        if text and item.tag == "li":
            marker = f"{number}. " if node.tag == "ol" else "- "
            number += 1
            text = marker + re.sub(r"\n(?=.)", "\n" + " " * len(marker), text)
        if text:
            yield text


def _number(node: LexborNode, attribute: str) -> int:
    value = (node.attributes.get(attribute) or "").strip()
    return int(value) if value.isdecimal() and len(value) < 9 else 1


def _is_layout(table: LexborNode) -> bool:
    """Old pages, e-mails and code listings with line numbers use tables only to place things."""
    return (
        table.attributes.get("role") == "presentation"
        or len(table.css("td, th")) < 2
        or len(table.css("table, h1, h2, h3")) > 1  # the table itself is one
        or (table.css_first("pre") is not None and table.css_first("th") is None)
    )


def _table(table: LexborNode, depth: int) -> str:
    row_nodes = [row for section in table.iter() for row in section.iter() if row.tag == "tr"]
    rows: list[dict[int, str]] = [{} for _ in row_nodes]
    area = 0
    for top, row in enumerate(row_nodes):
        column = 0
        for cell in (child for child in row.iter() if child.tag in ("td", "th")):
            while column in rows[top]:
                column += 1
            text = _flat(cell, depth + 3)
            width = min(_number(cell, "colspan"), _MAX_SPAN) or 1
            spanned_rows = rows[top : top + (_number(cell, "rowspan") or len(rows))]
            area += width * len(spanned_rows)
            limits.check_cells(area)
            for spanned in spanned_rows:
                spanned.update({column + n: "" if n else text for n in range(width)})
    caption = table.css_first("caption")
    cells = ([row.get(n, "") for n in range(max(row, default=0) + 1)] for row in rows)
    return blocks.join([*(_blocks(caption, depth) if caption else ()), grid.to_markdown(cells)])
