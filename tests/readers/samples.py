"""Small documents, written the way their formats' specifications say."""

import io
import zipfile
from html import escape

OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main" '
    'xmlns:p="http://schemas.openxmlformats.org/presentationml/2006/main" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006" '
    f'xmlns:r="{OFFICE}"'
)
COMPOUND_FILE = bytes.fromhex("d0cf11e0a1b11ae1") + bytes(504)


def zipped(parts):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def relationships(*links):
    items = "".join(
        f'<Relationship Id="rId{n}" Type="{OFFICE}/{kind}" Target="{target}"/>'
        for n, (kind, target) in enumerate(links, 1)
    )
    namespace = "http://schemas.openxmlformats.org/package/2006/relationships"
    return f'<Relationships xmlns="{namespace}">{items}</Relationships>'


def docx(body, **parts):
    """`parts` holds the content of styles, numbering, footnotes or a header."""
    return zipped(
        {
            "_rels/.rels": relationships(("officeDocument", "word/document.xml")),
            "word/_rels/document.xml.rels": relationships(*((kind, f"{kind}.xml") for kind in parts)),
            "word/document.xml": f"<w:document {NAMESPACES}><w:body>{body}</w:body></w:document>",
            **{f"word/{kind}.xml": f"<w:{kind} {NAMESPACES}>{xml}</w:{kind}>" for kind, xml in parts.items()},
        }
    )


def run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def para(text, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{run(text)}</w:p>"


def word_table(*rows):
    """A cell is its text, or its text and its properties."""

    def cell(text, properties=""):
        return f"<w:tc><w:tcPr>{properties}</w:tcPr>{para(text)}</w:tc>"

    cells = ("".join(cell(one) if isinstance(one, str) else cell(*one) for one in row) for row in rows)
    return "<w:tbl>" + "".join(f"<w:tr>{row}</w:tr>" for row in cells) + "</w:tbl>"


def shape(text, role=None):
    placeholder = f'<p:ph type="{role}"/>' if role else ""
    body = f"<p:txBody><a:p><a:r><a:t>{text}</a:t></a:r></a:p></p:txBody>"
    return f"<p:sp><p:nvSpPr><p:nvPr>{placeholder}</p:nvPr></p:nvSpPr>{body}</p:sp>"


def slide(shapes):
    return f"<p:sld {NAMESPACES}><p:cSld><p:spTree>{shapes}</p:spTree></p:cSld></p:sld>"


def pptx(slides, other_parts=None):
    """`slides` maps each slide's file name to its shapes, in the order of the show."""
    order = "".join(f'<p:sldId id="{255 + n}" r:id="rId{n}"/>' for n in range(1, len(slides) + 1))
    show = f"<p:presentation {NAMESPACES}><p:sldIdLst>{order}</p:sldIdLst></p:presentation>"
    return zipped(
        {
            "_rels/.rels": relationships(("officeDocument", "ppt/presentation.xml")),
            "ppt/presentation.xml": show,
            "ppt/_rels/presentation.xml.rels": relationships(
                *(("slide", f"slides/{name}") for name in slides)
            ),
            **{f"ppt/slides/{name}": slide(shapes) for name, shapes in slides.items()},
            **(other_parts or {}),
        }
    )


def xlsx(sheets, after_data=""):
    """`sheets` maps names to rows. A cell is text, a number, None, or a number and its format code."""
    namespace = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'

    codes = {}

    def cell(place, value):
        if isinstance(value, str):
            return f'<c r="{place}" t="inlineStr"><is><t>{value}</t></is></c>'
        if isinstance(value, tuple):
            return f'<c r="{place}" s="{codes.setdefault(value[1], len(codes) + 1)}"><v>{value[0]}</v></c>'
        return "" if value is None else f'<c r="{place}"><v>{value}</v></c>'

    def sheet(rows):
        cells = (
            "".join(cell(f"{chr(65 + x)}{y}", one) for x, one in enumerate(row))
            for y, row in enumerate(rows, 1)
        )
        data = "".join(f'<row r="{y}">{row}</row>' for y, row in enumerate(cells, 1))
        return f"<worksheet {namespace}><sheetData>{data}</sheetData>{after_data}</worksheet>"

    names = "".join(f'<sheet name="{name}" sheetId="{n}" r:id="rId{n}"/>' for n, name in enumerate(sheets, 1))
    files = [f"worksheets/sheet{n}.xml" for n in range(1, len(sheets) + 1)]
    parts = {f"xl/{file}": sheet(rows) for file, rows in zip(files, sheets.values(), strict=True)}
    own = "".join(f'<numFmt numFmtId="{163 + n}" formatCode="{escape(code)}"/>' for code, n in codes.items())
    styles = "".join(f'<xf numFmtId="{163 + n}"/>' for n in codes.values())
    formats = f'<numFmts>{own}</numFmts><cellXfs><xf numFmtId="0"/>{styles}</cellXfs>'
    return zipped(
        {
            "_rels/.rels": relationships(("officeDocument", "xl/workbook.xml")),
            "xl/workbook.xml": f"<workbook {namespace} {NAMESPACES}><sheets>{names}</sheets></workbook>",
            "xl/_rels/workbook.xml.rels": relationships(
                *(("worksheet", file) for file in files), ("styles", "styles.xml")
            ),
            "xl/styles.xml": f"<styleSheet {namespace}>{formats}</styleSheet>",
            **parts,
        }
    )


def epub(chapters, other_parts=None):
    items = "".join(
        f'<item id="c{n}" href="{name.replace(" ", "%20")}" media-type="application/xhtml+xml"/>'
        for n, name in enumerate(chapters)
    )
    spine = "".join(f'<itemref idref="c{n}"/>' for n in range(len(chapters)))
    index = '<rootfiles><rootfile full-path="book/index.opf"/></rootfiles>'
    page = '<?xml version="1.0"?><html><head><title/></head><body>{}</body></html>'
    return zipped(
        {
            "META-INF/container.xml": f"<container>{index}</container>",
            "book/index.opf": f"<package><manifest>{items}</manifest><spine>{spine}</spine></package>",
            **{f"book/{name}": page.format(body) for name, body in sorted(chapters.items()) if body},
            **(other_parts or {}),
        }
    )


FONTS = {"plain": "Helvetica", "bold": "Helvetica-Bold", "mono": "Courier"}
SCAN = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 /F /AHx ID EE> EI Q\n"


def text_at(x, y, text, size=10, font="plain"):
    """`y` grows down the page."""
    return f"BT /{font} {size} Tf {x} {792 - y} Td ({text}) Tj ET\n"


def row_at(y, cells, font="plain"):
    return "".join(text_at(72 + 120 * n, y, cell, font=font) for n, cell in enumerate(cells) if cell)


def pdf(*pages, trailer="", annotations=(), own_font="", others=()):
    """Each page is its content stream. Every page gets the annotations. `others` are the last objects."""
    fonts = "".join(f"/{key}<</Type/Font/Subtype/Type1/BaseFont/{name}>>" for key, name in FONTS.items())
    fonts += f"/own{own_font}" if own_font else ""
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages)))
    notes = " ".join(f"{3 + 2 * len(pages) + n} 0 R" for n in range(len(annotations)))
    form = f"/AcroForm<</Fields[{notes}]>>" if annotations else ""
    page = f"/Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<<{fonts}>>>>/Annots[{notes}]"
    objects = [f"<</Type/Catalog/Pages 2 0 R{form}>>", f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"]
    for n, content in enumerate(pages):
        objects += [
            f"<<{page}/Contents {4 + 2 * n} 0 R>>",
            f"<</Length {len(content)}>>stream\n{content}\nendstream",
        ]
    size = len(objects) + len(annotations) + len(others) + 1
    body, index = "%PDF-1.4\n", f"xref\n0 {size}\n0000000000 65535 f \n"
    for number, content in enumerate([*objects, *annotations, *others], 1):
        index += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    end = f"trailer\n<</Size {size}/Root 1 0 R{trailer}>>\nstartxref\n{len(body)}\n%%EOF\n"
    return (body + index + end).encode("latin-1")


def locked_pdf():
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>"
    lock += f"/ID[<{'01' * 16}><{'01' * 16}>]"
    return pdf(text_at(72, 72, "secret"), trailer=lock)
