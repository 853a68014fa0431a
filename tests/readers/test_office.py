import struct
from pathlib import Path

import pytest

from agent_smith.readers import is_supported
from tests.readers import samples
from tests.readers.samples import COMPOUND_FILE, docx, epub, para, pptx, run, shape, word_table, xlsx

SAVED = Path(__file__).with_name("saved")
PARTS = "| Part | Qty |\n| --- | --- |\n| Bolt | 12 |\n| Nut | 7 |"


def test_word_rows_and_cells_stay_apart(read):
    assert read("a.docx", docx(word_table(["Part", "Qty"], ["Bolt", "12"], ["Nut", "7"]))).text == PARTS


def test_word_merged_cells_keep_the_columns_in_line(read):
    table = word_table(
        ["Kind", "Part", "Qty"],
        [("Metal", '<w:vMerge w:val="restart"/>'), "Bolt", "12"],
        [("", "<w:vMerge/>"), "Nut|wing", "7"],
        [("Total", '<w:gridSpan w:val="2"/>'), "19"],
    )
    assert read("a.docx", docx(table)).text.endswith("| Metal | Nut\\|wing | 7 |\n| Total |  | 19 |")


def test_word_headings_come_from_styles_in_any_language(read):
    styles = (
        '<w:style w:styleId="berschrift1"><w:name w:val="heading 1"/></w:style>'
        '<w:style w:styleId="Base"><w:pPr><w:outlineLvl w:val="1"/></w:pPr></w:style>'
        '<w:style w:styleId="Own"><w:basedOn w:val="Base"/></w:style>'
    )
    body = (
        para("Eins", '<w:pStyle w:val="berschrift1"/>')
        + para("Zwei", '<w:pStyle w:val="Own"/>')
        + para("# of parts")
    )
    assert read("a.docx", docx(body, styles=styles)).text == "# Eins\n\n## Zwei\n\n\\# of parts"


def test_word_clauses_get_the_numbers_that_word_shows(read):
    levels = "".join(
        f'<w:lvl w:ilvl="{n}"><w:numFmt w:val="{style}"/><w:lvlText w:val="{pattern}"/></w:lvl>'
        for n, (style, pattern) in enumerate([("upperRoman", "%1."), ("lowerLetter", "%1(%2)")])
    )
    numbering = f'<w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>'
    numbering += '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    body = "".join(
        para("x", f'<w:numPr><w:ilvl w:val="{n}"/><w:numId w:val="1"/></w:numPr>') for n in (0, 1, 1, 0, 1)
    )
    markers = read("a.docx", docx(body, numbering=numbering)).text.split()[::2]
    assert markers == ["I.", "I(a)", "I(b)", "II.", "II(a)"]


def test_word_reads_as_with_changes_accepted(read):
    body = (
        f"<w:p>{run('Pay ')}<w:del><w:r><w:delText>5</w:delText></w:r></w:del><w:ins>{run('10')}</w:ins>"
        + run("3", '<w:vertAlign w:val="superscript"/>')
        + f'{run("hidden", "<w:vanish/>")}<w:r><w:footnoteReference w:id="2"/></w:r></w:p>'
    )
    notes = f'<w:footnote w:id="2">{para("In euro.")}</w:footnote>'
    text = read("a.docx", docx(body, footnotes=notes, header=para("Draft 4"))).text
    assert text == "Pay 10^3 [In euro.]\n\nDraft 4"


def test_word_text_boxes_and_content_controls_are_read_once(read):
    box = f"<w:txbxContent>{para('Boxed')}</w:txbxContent>"
    both = f"<mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>"
    body = f"<w:p><w:r><mc:AlternateContent>{both}</mc:AlternateContent></w:r></w:p>"
    body += f"<w:sdt><w:sdtContent>{para('Controlled')}</w:sdtContent></w:sdt>"
    assert read("a.docx", docx(body)).text == "Boxed\n\nControlled"


def test_a_word_file_of_pictures_is_no_success(refusal):
    assert refusal("a.docx", docx(para(""), image="")).code == "no_text_layer"


def test_slides_are_pages_in_the_order_of_the_show(read):
    rows = [["Part", "Qty"], ["Bolt", "12"], ["Nut", "7"]]
    cells = ("".join(f"<a:tc><a:p><a:r><a:t>{cell}</a:t></a:r></a:p></a:tc>" for cell in row) for row in rows)
    table = "<a:tbl>" + "".join(f"<a:tr>{row}</a:tr>" for row in cells) + "</a:tbl>"
    slides = {
        "slide9.xml": f"<p:grpSp>{shape('Grouped')}</p:grpSp>{shape('Plan', 'title')}{shape('1', 'sldNum')}",
        "slide1.xml": table,
        "slide2.xml": "<p:pic/>",
    }
    others = {
        "ppt/slides/_rels/slide9.xml.rels": samples.relationships(("notesSlide", "../notes.xml")),
        "ppt/notes.xml": samples.slide(shape("Speak slowly", "body")),
        "ppt/slides/_rels/slide2.xml.rels": samples.relationships(("image", "/ppt/a.png")),
        "ppt/a.png": "",
    }
    document = read("a.pptx", pptx(slides, others))
    assert document.text == f"# Plan\n\nGrouped\n\nNotes: Speak slowly\n\n# Slide 2\n\n{PARTS}\n\n"
    assert document.page_starts[1] == document.text.index("# Slide 2")
    assert document.warnings == ("Not read: slide 3, with only pictures.",)


def test_each_sheet_has_its_heading_and_values_read_as_shown(read):
    sheets = {
        "Stock": [["Part", "Qty"], ["Bolt", 12.0], ["Nut", 7]],
        "Empty": [],
        "Log": [["Day", "Sum"], [(45292, "dd/mm/yy"), 0.1 + 0.2]],
    }
    log = "| Day | Sum |\n| --- | --- |\n| 2024-01-01 | 0.3 |"
    assert read("a.xlsx", xlsx(sheets)).text == f"# Stock\n\n{PARTS}\n\n# Log\n\n{log}"


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (0.15, "0%", "15%"),
        (-0.0125, "+0.0%;\\-0.0%", "-1.3% (-1.25)"),
        (15, "0\\%", "15%"),
        (2.675, "0.00", "2.68 (2.675)"),
        (1234.5, '"$"#,##0.00', "$1,234.50"),
        (-1234.5, '"$"#,##0.00', "-$1,234.50"),
        (-1234.5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$(1,234.50)"),
        (0, '#,##0;\\-#,##0;"-"', "-"),
        (-9.5, "#,##0.00\\ [$€-407];[Red]#,##0.00\\ [$€-407]", "-9.50 €"),
        (3, "[$-409]0.0", "3.0"),
        (123, "00000", "00123"),
        (78051120, "000\\-00\\-0000", "078-05-1120"),
        (5551234567, "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", "(555) 123-4567"),
        (42, '"SKU-"0000', "SKU-0042"),
        (1250000, '[>=1000000]0.0,,"M";[>=1000]0,"K";0', "1.3M (1250000)"),
        (5000, "#,##0,", "5 (5000)"),
        (15.4, '0"%"', "15% (15.4)"),
        (2.5, 'General" days"', "2.5 days"),
        (1e300, "0E+00", "1e+300"),
        (7, ";;;", "7"),
        (45366, "mmm\\-yy", "Mar-24 (2024-03-15)"),
        (45366.5, "dddd, d mmmm yyyy hh:mm", "Friday, 15 March 2024 (2024-03-15 12:00:00)"),
        (1.5, "[h]:mm", "36:00:00"),
    ],
)
def test_a_number_reads_as_its_format_shows_it(read, value, code, shown):
    assert read("a.xlsx", xlsx({"S": [["Value"], [(value, code)]]})).text.endswith(f"\n| {shown} |")


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_workbooks_saved_by_libreoffice_keep_their_formats(serve, suffix):
    saved = SAVED / f"prices.{suffix}"
    attached = serve().http.post("/api/attachments/upload", files={"file": (saved.name, saved.read_bytes())})
    assert attached.json()["text"].splitlines()[-2:] == [
        "| 00123 | Bolt | $1,234.50 | 15% | 15 March 2024 (2024-03-15) | Metal |",
        "| 00007 | Nut | ($2.68) (-2.675) | 15% | 1 December 2023 (2023-12-01) |  |",
    ]


def test_damaged_formats_cost_a_warning_and_not_the_values(read):
    whole = (SAVED / "prices.xls").read_bytes()
    at = whole.index(struct.pack("<d", -2.675))  # the cell's style number stands just before its value
    document = read("a.xls", whole[: at - 2] + b"\xff\x0f" + whole[at:])
    assert "| Nut | -2.675 | 0.15 |" in document.text
    assert "number formats of the sheet Prices" in document.warnings[-1]


def test_a_charts_values_keep_their_formats(read):
    def axis(name, code, value):
        return f'<{name}><formatCode>{code}</formatCode><pt idx="0"><v>{value}</v></pt></{name}>'

    series = axis("cat", "m/d/yyyy", 45366) + axis("val", "0%", 0.15)
    parts = {
        "ppt/slides/_rels/s.xml.rels": samples.relationships(("chart", "../chart.xml")),
        "ppt/chart.xml": f"<chart><ser>{series}</ser></chart>",
    }
    assert "| 2024-03-15 | 15% |" in read("a.pptx", pptx({"s.xml": '<chart r:id="rId1"/>'}, parts)).text


def test_struck_and_raised_text_is_marked(read):
    def slide_run(text, look=""):
        return f"<a:r><a:rPr {look}/><a:t>{text}</a:t></a:r>"

    in_word = run("$2", "<w:strike/>") + run("0", "<w:strike/>") + run(" $15/m", '<w:strike w:val="0"/>')
    in_word += run("2", '<w:position w:val="8"/>')
    on_slide = (
        slide_run("$20", 'strike="sngStrike"') + slide_run(" $15/m") + slide_run("2", 'baseline="30000"')
    )
    for name, content in {
        "a.docx": docx(f"<w:p>{in_word}</w:p>"),
        "a.pptx": pptx({"s.xml": f"<p:sp><a:p>{on_slide}</a:p></p:sp>"}),
        "a.html": "<p><del>$20</del> $15/m<sup>2</sup></p>",
    }.items():
        assert read(name, content).text.strip().endswith("~~$20~~ $15/m^2")


def test_titles_gaps_and_stacked_tables_each_keep_their_header(read):
    rows = [
        ["Stock list"],
        [],
        [None, "Part", "Qty"],
        [None, "Bolt", 12],
        [],
        [None, "Nut", 7],
        [],
        ["Town", "Code"],
        ["Oslo", 1],
    ]
    towns = "| Town | Code |\n| --- | --- |\n| Oslo | 1 |"
    assert read("a.xlsx", xlsx({"S": rows})).text == f"# S\n\nStock list\n\n{PARTS}\n\n{towns}"


def test_a_cell_merged_downwards_labels_each_row(read):
    merges = '<mergeCells><mergeCell ref="B4:B5"/></mergeCells>'
    assert (
        "| Metal | Nut |"
        in read(
            "a.xlsx",
            xlsx(
                {"S": [[], [], [None, "Kind", "Part"], [None, "Metal", "Bolt"], [None, None, "Nut"]]}, merges
            ),
        ).text
    )


def test_a_book_is_read_in_spine_order_and_a_missing_chapter_is_named(read):
    document = read(
        "a.epub",
        epub({"z one.xhtml": "<h1>One</h1><p>Café</p>", "a.xhtml": "<h1>Two</h1>", "lost.xhtml": ""}),
    )
    assert document.text == "# One\n\nCafé\n\n# Two"
    assert "lost.xhtml" in document.warnings[0]


def test_only_encrypted_chapters_make_a_book_protected(read, refusal):
    def book(encrypted):
        listing = f'<encryption><CipherReference URI="book/{encrypted}"/></encryption>'
        return epub({"a.xhtml": "Text"}, {"META-INF/encryption.xml": listing})

    assert read("a.epub", book("font.otf")).text == "Text"
    assert "DRM" in str(refusal("a.epub", book("a.xhtml")))


@pytest.mark.parametrize(
    ("name", "remedy"), [("a.doc", ".docx"), ("a.PPT", ".pptx"), ("renamed.docx", ".docx")]
)
def test_old_office_files_name_the_format_and_the_remedy(refusal, name, remedy):
    message = str(refusal(name, COMPOUND_FILE))
    assert is_supported(name)
    assert "97-2003" in message
    assert f"it as {remedy}" in message


@pytest.mark.parametrize("name", ["a.docx", "a.pptx", "a.xlsx"])
def test_an_encrypted_office_file_is_named_as_such(refusal, name):
    assert refusal(name, COMPOUND_FILE + "EncryptedPackage".encode("utf-16-le")).code == "password_protected"
