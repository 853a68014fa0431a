import io
from importlib.util import find_spec

import pytest

from tests.readers.samples import SCAN, locked_pdf, pdf, row_at, text_at

HAS_OCR = find_spec("rapidocr") is not None
PROSE = "The pump must be primed before it is started for the first time."
PARTS = "| Part | Qty | Note |\n| --- | --- | --- |\n| Bolt | 12 | steel |\n| Nut |  | brass |"


def parts_table(y=100):
    rows = row_at(y + 14, ["Bolt", "12", "steel"]) + row_at(y + 28, ["Nut", "", "brass"])
    return row_at(y, ["Part", "Qty", "Note"], "bold") + rows


def lines_at(x, y, lines, **style):
    return "".join(text_at(x, y + 12 * n, line, **style) for n, line in enumerate(lines))


def test_each_page_has_its_offset_and_a_blank_one_is_no_fault(read):
    document = read("a.pdf", pdf(text_at(72, 72, "First."), "", text_at(72, 72, "Third.")))
    assert [document.text[start:][:6] for start in document.page_starts] == ["First.", "Third.", "Third."]
    assert document.warnings == ()


def test_larger_type_makes_headings_by_rank(read):
    page = text_at(72, 72, "Manual", 20) + text_at(72, 110, "Priming", 14) + text_at(72, 130, PROSE)
    assert read("a.pdf", pdf(page)).text == f"# Manual\n\n## Priming\n\n{PROSE}\n\n"


def test_lines_join_and_only_a_broken_word_loses_its_hyphen(read):
    lines = [
        "This long line of text ends in a word that is hyphen-",
        "ated, and this one in the part number SKU-",
        "9201.",
    ]
    assert (
        "is hyphenated, and this one in the part number SKU-9201."
        in read("a.pdf", pdf(lines_at(72, 72, lines))).text
    )


def test_a_table_keeps_rows_cells_and_gaps(read):
    page = text_at(72, 86, PROSE) + parts_table() + text_at(72, 142, PROSE)
    assert read("a.pdf", pdf(page)).text == f"{PROSE}\n\n{PARTS}\n\n{PROSE}\n\n"


def test_a_sideways_table_reads_the_same(read):
    assert read("a.pdf", pdf(f"0 1 -1 0 792 0 cm {parts_table(300)}")).text.strip() == PARTS


def test_a_wrapped_cell_stays_in_its_row(read):
    page = row_at(100, ["Part", "Use", "Qty"], "bold") + text_at(72, 120, "Bolt")
    page += (
        lines_at(192, 120, ["holds the", "frame"])
        + text_at(312, 120, "12")
        + row_at(152, ["Nut", "fits", "7"])
    )
    assert "| Bolt | holds the frame | 12 |\n| Nut | fits | 7 |" in read("a.pdf", pdf(page)).text


def test_a_table_drawn_column_by_column_is_read_by_row(read):
    page = "".join(text_at(72 + 90 * x, 100 + 14 * y, f"{'abc'[x]}{y}") for x in range(3) for y in range(20))
    assert "| a7 | b7 | c7 |\n| a8 | b8 | c8 |" in read("a.pdf", pdf(page)).text


def test_a_table_over_a_page_break_gets_its_header_again(read):
    rest = row_at(72, ["Pin", "3", "iron"]) + row_at(86, ["Cog", "9", "zinc"])
    document = read("a.pdf", pdf(parts_table(700), rest))
    assert document.text[document.page_starts[1] :].startswith(
        "| Part | Qty | Note |\n| --- | --- | --- |\n| Pin"
    )


@pytest.mark.parametrize("across", [False, True], ids=["drawn by column", "drawn by line"])
def test_two_columns_are_read_one_after_the_other(read, across):
    places = sorted(((x, y) for x in (72, 320) for y in range(8)), key=lambda at: at[across])
    line = "words of line {1} in the column that is at {0}".format
    text = read("a.pdf", pdf("".join(text_at(x, 72 + 12 * y, line(x, y)) for x, y in places))).text
    assert text.split() == " ".join(line(*at) for at in sorted(places)).split()


def test_wide_spaces_in_justified_text_make_no_table(read):
    page = (
        text_at(72, 72, PROSE)
        + text_at(72, 84, "Stop.")
        + text_at(108, 84, "Then wait for the valve to close")
    )
    page += (
        text_at(72, 96, "and look at the gauge.") + text_at(184, 96, "It falls.") + text_at(72, 108, PROSE)
    )
    assert "|" not in read("a.pdf", pdf(page)).text


def test_code_is_fenced_with_its_indentation(read):
    code = text_at(72, 100, "# sum", font="mono") + text_at(96, 112, "return 1", font="mono")
    assert "```\n# sum\n    return 1\n```" in read("a.pdf", pdf(text_at(72, 72, PROSE) + code)).text


def test_a_footnote_mark_does_not_change_a_number(read):
    assert "1250^3" in read("a.pdf", pdf(text_at(72, 72, "1250") + text_at(94.3, 68, "3", 6))).text


def test_running_headers_and_page_numbers_appear_once(read):
    pages = [
        text_at(72, 30, "Acme manual") + text_at(72, 200, PROSE) + text_at(72, 760, f"Page {n}")
        for n in range(1, 6)
    ]
    text = read("a.pdf", pdf(*pages)).text
    assert (text.count("Acme manual"), text.count("Page"), text.count(PROSE)) == (1, 1, 5)


def test_what_was_typed_into_a_form_follows_its_label(read):
    page = text_at(72, 100, "Name:") + text_at(72, 130, "PIN:") + text_at(90, 160, "Member")
    annotations = [
        "<</Subtype/Widget/FT/Tx/T(f1)/V(Kim)/Rect[150 688 300 702]>>",
        "<</Subtype/Widget/FT/Tx/Ff 8192/T(f2)/V(1234)/Rect[150 658 300 672]>>",
        "<</Subtype/Widget/FT/Btn/T(f3)/V/Yes/AS/Yes/AP<</N<</Yes 4 0 R>>>>/Rect[72 630 82 640]>>",
        "<</Subtype/FreeText/Contents(since May)/Rect[150 628 300 642]>>",
    ]
    assert (
        read("a.pdf", pdf(page, annotations=annotations)).text
        == "Name: Kim\n\nPIN:\n\n[x] Member since May\n\n"
    )


def test_a_scan_is_refused_and_its_pages_are_named(refusal):
    error = refusal("a.pdf", pdf(SCAN, SCAN))
    assert error.code == "no_text_layer"
    assert "pages 1-2" in str(error)
    assert ("OCR found no text" if HAS_OCR else "`ocr` extra") in str(error)


def test_scanned_pages_among_others_are_named_even_when_stamped(read):
    document = read(
        "a.pdf", pdf(text_at(72, 72, PROSE), SCAN, text_at(72, 72, PROSE), SCAN + text_at(9, 9, "Copy"))
    )
    assert PROSE in document.text
    assert "pages 2, 4" in document.warnings[0]


@pytest.mark.skipif(not HAS_OCR, reason="needs the ocr extra")
@pytest.mark.parametrize("rotation", [0, 180])
def test_ocr_reads_a_scan_with_its_table(read, rotation):
    import pypdfium2

    page = pypdfium2.PdfDocument(pdf(text_at(72, 60, PROSE) + parts_table()))[0]
    scan = io.BytesIO()
    page.render(scale=3, rotation=rotation).to_pil().save(scan, "PDF", resolution=216)
    document = read("a.pdf", scan.getvalue())
    assert (document.text, document.warnings) == (f"{PROSE}\n\n{PARTS}\n\n", ())


def test_a_password_is_named_with_the_remedy(refusal):
    error = refusal("a.pdf", locked_pdf())
    assert error.code == "password_protected"
    assert "without the password" in str(error)


def figures_at(y, label, *cells, font="plain"):
    """Right-aligned in columns that end at 400 and 480, with any dollar sign at the column's left."""
    page = text_at(72, y, label, font=font) if label else ""
    for right, cell in zip((400, 480), cells, strict=False):
        page += text_at(right - 55, y, "$") if cell[0] == "$" else ""
        page += text_at(right - 5.5 * len(cell.lstrip("$")), y, cell.lstrip("$"), font=font)
    return page


def test_a_financial_statement_is_one_table_under_its_title(read):
    page = text_at(72, 40, PROSE * 2) + text_at(72, 52, PROSE * 2)
    page += lines_at(200, 80, ["Acme Group", "Statement of Cash Flows", "\\(in millions\\)"], font="bold")
    page += text_at(355, 130, "Year ended December 31,") + figures_at(142, "", "2025", "2026", font="bold")
    page += text_at(72, 156, "Operations", font="bold") + figures_at(168, "Net income", "$1,200", "$1,350")
    page += text_at(72, 180, "Depreciation of plant, and") + figures_at(
        192, "other assets", "310", "\\(12\\)"
    )
    page += text_at(72, 216, "Investments", font="bold") + figures_at(228, "Purchases", "-", "95")
    assert read("a.pdf", pdf(page + text_at(72, 250, PROSE * 2))).text.split("\n\n")[1:3] == [
        "# Acme Group Statement of Cash Flows (in millions)",
        "|  | Year ended December 31, 2025 | Year ended December 31, 2026 |\n| --- | --- | --- |\n"
        "| Operations |  |  |\n| Net income | $1,200 | $1,350 |\n"
        "| Depreciation of plant, and other assets | 310 | (12) |\n"
        "| Investments |  |  |\n| Purchases | - | 95 |",
    ]


def test_three_columns_drawn_line_by_line(read):
    places = [(x, y) for y in range(8) for x in (30, 220, 410)]
    line = "words of line {1} in the column at {0}".format
    text = read("a.pdf", pdf("".join(text_at(x, 72 + 12 * y, line(x, y)) for x, y in places))).text
    assert text.split() == " ".join(line(*at) for at in sorted(places)).split()


def test_an_invoice_whose_headers_do_not_line_up_with_its_numbers(read):
    head = [(72, "Item"), (280, "Unit"), (312, "Qty"), (345, "Net price"), (402, "Total")]
    rows = [head, [(72, "Bolt"), (280, "piece"), (326, "2"), (372, "3.00"), (410, "6.00")]]
    page = "".join(text_at(x, 100 + 12 * y, cell) for y, row in enumerate(rows) for x, cell in row)
    assert "| Bolt | piece | 2 | 3.00 | 6.00 |" in read("a.pdf", pdf(page)).text


def test_the_letters_of_an_arabic_ligature_keep_their_order(read):
    codes = "3 beginbfchar <41> <0644> <42> <06440627> <43> <062E> endbfchar"
    cmap = f"begincmap 1 begincodespacerange <00> <FF> endcodespacerange {codes} endcmap"
    font = "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/ToUnicode 5 0 R>>"
    stream = f"<</Length {len(cmap)}>>stream\n{cmap}\nendstream"
    page = text_at(72, 72, "ABC", font="own")
    assert read("a.pdf", pdf(page, own_font=font, others=[stream])).text.strip() == "خلال"


def test_a_font_whose_codes_are_unicode_already_is_no_scan(read):
    system = "/CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>"
    inner = f"<</Type/Font/Subtype/CIDFontType2/BaseFont/Plain{system}/DW 600>>"
    font = f"<</Type/Font/Subtype/Type0/Encoding/Identity-H/ToUnicode/Identity-H/DescendantFonts[{inner}]>>"
    page = f"BT /own 10 Tf 72 700 Td <{'Sprzedaż'.encode('utf-16-be').hex()}> Tj ET"
    assert read("a.pdf", pdf(page, own_font=font)).text.strip() == "Sprzedaż"
