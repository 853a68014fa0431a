"""What Word keeps outside a document's runs of text."""

from tests.readers.samples import docx, para, run


def field(settings):
    return f'<w:r><w:fldChar w:fldCharType="begin"><w:ffData>{settings}</w:ffData></w:fldChar></w:r>'


def test_form_fields_keep_their_ticks_and_choices(read):
    entries = '<w:listEntry w:val="Low"/><w:listEntry w:val="High"/>'
    fields = [
        field('<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>'),
        field('<w:checkBox><w:default w:val="1"/><w:checked w:val="0"/></w:checkBox>'),
        field('<w:checkBox><w:default w:val="1"/></w:checkBox>'),
        field(f'<w:ddList><w:result w:val="1"/>{entries}</w:ddList>'),
        '<w:r><w:sym w:font="Wingdings" w:char="F0FE"/></w:r>',
    ]
    assert read("a.docx", docx(f"<w:p>{run(',').join(fields)}</w:p>")).text == "☒,☐,☒,High,☑"


def test_an_equation_keeps_its_structure(read):
    square = f"<w:sSup><w:e>{run('b')}</w:e><w:sup>{run('2')}</w:sup></w:sSup>"
    root = f"<w:rad><w:deg/><w:e>{square}{run('-4ac')}</w:e></w:rad>"
    formula = f"{run('x=')}<w:f><w:num>{run('-b±')}{root}</w:num><w:den>{run('2a')}</w:den></w:f>"
    text = read("a.docx", docx(f"<w:p><w:oMath>{formula}</w:oMath></w:p>")).text
    assert text == r"$x=\frac{-b±\sqrt{b^{2}-4ac}}{2a}$"


def test_a_chart_gives_its_values(read):
    series = '<ser><tx><v>Sales</v></tx><cat><pt idx="0"><v>May</v></pt></cat>'
    series += '<val><pt idx="0"><v>7</v></pt></val>'
    chart = f"<plotArea><barChart>{series}</ser></barChart></plotArea>"
    document = read(
        "a.docx", docx('<w:p><w:r><w:drawing><chart r:id="rId1"/></w:drawing></w:r></w:p>', chart=chart)
    )
    assert document.text == "Bar chart\n\n|  | Sales |\n| --- | --- |\n| May | 7 |"


def test_a_comment_is_marked_as_one(read):
    body = f'<w:p>{run("It costs 20.")}<w:r><w:commentReference w:id="4"/></w:r></w:p>'
    comments = f'<w:comment w:id="4" w:author="Ann">{para("Or 30?")}</w:comment>'
    assert read("a.docx", docx(body, comments=comments)).text == "It costs 20. [Comment by Ann: Or 30?]"
