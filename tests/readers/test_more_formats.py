import io
import os
import subprocess

import pytest
from aiohttp import web

from agent_smith.readers import Reader, UnreadableError
from agent_smith.readers.extras import has_ocr, libreoffice
from tests.readers.mail_samples import mail
from tests.readers.samples import COMPOUND_FILE, docx, para, pdf, text_at, zipped
from tests.support.loopback import LoopbackServer

TABLE = "| Part | Qty |\n| --- | --- |\n| Bolt | 12 |"
RTF = (
    r"{\rtf1\ansi\ansicpg1252 Caf\'e9 a|b \u8364?5{\deleted old}\par"
    r"\trowd\cellx2000\cellx4000\intbl Part\cell Qty\cell\row"
    r"\trowd\cellx2000\cellx4000\intbl Bolt\cell 12\cell\row\pard End.\par}"
)


def open_document(body, styles=""):
    prefixes = ("office", "text", "table", "draw", "style", "presentation")
    namespaces = " ".join(
        f'xmlns:{one}="urn:oasis:names:tc:opendocument:xmlns:{one}:1.0"' for one in prefixes
    )
    content = f"<office:automatic-styles>{styles}</office:automatic-styles><office:body>{body}</office:body>"
    return zipped(
        {"content.xml": f"<office:document-content {namespaces}>{content}</office:document-content>"}
    )


def test_an_opendocument_text(read):
    rows = "".join(
        "<table:table-row>"
        + "".join(f"<table:table-cell><text:p>{cell}</text:p></table:table-cell>" for cell in row)
        + "</table:table-row>"
        for row in (("Part", "Qty"), ("Bolt", "12"))
    )
    body = f"""<office:text><text:tracked-changes><text:p>Deleted.</text:p></text:tracked-changes>
    <text:h text:outline-level="2">Stock</text:h>
    <text:p>Now <text:span text:style-name="old">20</text:span><text:s/>15<text:note><text:note-citation
    >1</text:note-citation><text:note-body><text:p>Net.</text:p></text:note-body></text:note></text:p>
    <text:list><text:list-item><text:p>One</text:p></text:list-item></text:list>
    <table:table>{rows}</table:table></office:text>"""
    struck = '<style:text-properties style:text-line-through-style="solid"/>'
    document = read("a.odt", open_document(body, f'<style:style style:name="old">{struck}</style:style>'))
    assert document.text == f"## Stock\n\nNow ~~20~~ 15 [Net.]\n\n- One\n\n{TABLE}"


def test_an_opendocument_presentation(read):
    frame = (
        '<draw:frame presentation:class="{}"><draw:text-box><text:p>{}</text:p></draw:text-box></draw:frame>'
    )
    first = frame.format("title", "Plan") + frame.format("page-number", "1")
    second = frame.format("outline", "Oak")
    second += f"<presentation:notes>{frame.format('notes', 'Slowly')}</presentation:notes>"
    slides = f"<draw:page>{first}</draw:page><draw:page>{second}</draw:page>"
    document = read("a.odp", open_document(f"<office:presentation>{slides}</office:presentation>"))
    assert (document.text, document.page_starts) == (
        "# Plan\n\n# Slide 2\n\nOak\n\nNotes: Slowly\n\n",
        (0, 8),
    )


@pytest.mark.parametrize("name", ["a.rtf", "a.doc", "letter"])
def test_rich_text_under_any_name(read, name):
    assert read(name, RTF).text == f"Café a|b €5\n\n{TABLE}\n\nEnd."


def test_a_saved_web_page(read):
    page = (
        'MIME-Version: 1.0\nContent-Type: multipart/related; boundary="b"\n\n--b\nContent-Type: text/html\n'
        "Content-Transfer-Encoding: quoted-printable\n\n<h1>Caf=C3=A9</h1><p>Open=\n daily.\n"
        "--b\nContent-Type: text/css\n\np {}\n--b--\n"
    )
    assert read("a.mhtml", page).text == "# Café\n\nOpen daily."


def test_a_calendar(read):
    text = read(
        "a.ics",
        "BEGIN:VCALENDAR\r\nBEGIN:VEVENT\r\nSUMMARY:Dentist\\, Dr Øby\r\n"
        "DTSTART;TZID=Europe/Oslo:20260302T093000\r\nRRULE:FREQ=YEARLY\r\nLOCATION:Main\r\n  Street\r\n"
        "ATTENDEE;CN=Ann:mailto:ann@oak.test\r\nDESCRIPTION:Bring\\nthe card.\r\nEND:VEVENT\r\n"
        "BEGIN:VEVENT\r\nSUMMARY:Away\r\nDTSTART;VALUE=DATE:20260701\r\nDTEND;VALUE=DATE:20260704\r\n"
        "END:VEVENT\r\nEND:VCALENDAR\r\n",
    ).text
    assert text == (
        "# Dentist, Dr Øby (2026-03-02)\n\nStarts: Monday 02 March 2026, 09:30 Europe/Oslo\n"
        "Repeats: FREQ=YEARLY\nWhere: Main Street\nInvited: Ann (ann@oak.test)\n\nBring\nthe card.\n\n"
        "# Away (2026-07-01)\n\nStarts: Wednesday 01 July 2026\nEnds: Friday 03 July 2026"
    )


def test_contacts_old_and_new(read):
    text = read(
        "a.vcf",
        "BEGIN:VCARD\nVERSION:3.0\nFN:Ann Lee\nORG:Oak Ltd;Sales\n"
        "item1.EMAIL;type=INTERNET;type=WORK:a@oak.test\n"
        "ADR:;;1 High St;Leeds;;LS1;UK\nPHOTO;ENCODING=b:AAAA\nEND:VCARD\n"
        "BEGIN:VCARD\nVERSION:2.1\nFN;CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:J=C3=\n=BCrgen\n"
        "TEL;CELL:0170 1\nEND:VCARD\n",
    ).text
    assert text == (
        "# Ann Lee\n\nOrganisation: Oak Ltd, Sales\nEmail (work): a@oak.test\n"
        "Address: 1 High St, Leeds, LS1, UK\n\n# Jürgen\n\nPhone (cell): 0170 1"
    )


@pytest.mark.parametrize(
    "content",
    ["Oak.", pdf(text_at(72, 72, "Oak.")), docx(para("Oak.")), mail("Hi", "Oak.")],
    ids=["text", "pdf", "docx", "mail"],
)
def test_a_file_with_no_extension_is_known_by_its_content(read, content):
    assert read("Minutes 3.4", content).text.strip().endswith("Oak.")


def test_an_old_office_file_names_libreoffice_where_that_is_missing(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    if libreoffice.__wrapped__():
        pytest.skip("LibreOffice is in its usual folder")
    (tmp_path / "a.doc").write_bytes(COMPOUND_FILE)
    reader = Reader()
    with pytest.raises(UnreadableError, match=r"Word 97-2003.*LibreOffice.*\.docx"):
        reader.read(tmp_path / "a.doc")
    reader.close()


@pytest.mark.skipif(not libreoffice(), reason="needs LibreOffice")
def test_libreoffice_reads_an_old_file_and_fetches_no_linked_picture(reader, tmp_path):
    asked = []

    async def picture(request):
        asked.append(request.path)
        return web.Response(status=404)

    with LoopbackServer([web.route("*", "/{name}", picture)]) as server:
        link = f'<p><img src="{server.url}/a.png" width=50 height=50>'
        (tmp_path / "a.html").write_text(f"<table><tr><td>Part<td>Qty<tr><td>Bolt<td>12</table>{link}")
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        convert = [libreoffice(), profile, "--headless", "--convert-to", "doc:MS Word 97", "a.html"]
        subprocess.run(convert, cwd=tmp_path, check=True, env={**os.environ, "no_proxy": "*"})
        asked.clear()
        assert TABLE in reader.read(tmp_path / "a.doc").text
    assert asked == []


@pytest.mark.skipif(not has_ocr(), reason="needs the ocr extra")
@pytest.mark.parametrize(("kind", "rotation"), [("png", 0), ("jpeg", 90), ("tiff", 0)])
def test_ocr_reads_a_picture(read, kind, rotation):
    import pypdfium2

    line = "The boiler was serviced on 12 March for 140 pounds."
    picture = io.BytesIO()
    page = pypdfium2.PdfDocument(pdf(text_at(72, 72, line, 14)))[0]
    page.render(scale=2, rotation=rotation).to_pil().save(picture, kind)
    assert read(f"a.{kind}", picture.getvalue()).text == line


@pytest.mark.parametrize(
    "text", ["Größere Änderungen müssen gemeldet werden.", "Привет, как дела?", "東京は日本の首都です。"]
)
def test_one_stray_byte_spoils_only_itself(read, text):
    assert read("a.txt", text.encode() + b"\x92" + text.encode()).text == f"{text}\ufffd{text}"


@pytest.mark.parametrize(("encoding", "names"), [("cp1250", "Wałęsa Łódź"), ("cp1251", "Иван Москва")])
def test_a_few_accented_names_among_plain_lines(read, encoding, names):
    text = f"{names}\n" + "".join(f"Invoice {n} is paid\n" for n in range(200))
    assert read("a.txt", text.encode(encoding)).text == text


def test_collapsed_answers_are_read_and_other_hidden_text_is_not(read):
    page = """<h1>FAQ</h1><button>Refunds</button><div style="display:none">In 14 days.</div>
    <p>Shipping?</p><div hidden>Five days.</div><p>Contact us.</p><div hidden>Thanks for writing.</div>
    <a aria-controls=more>More</a><hr><p id=more aria-hidden=true>By post.</p>
    <button aria-haspopup=true>Menu</button><ul hidden><li>Sign out</ul>"""
    text = read("a.html", page).text
    assert all(answer in text for answer in ("In 14 days.", "Five days.", "By post."))
    assert "Thanks" not in text and "Sign out" not in text


def test_one_bad_entry_does_not_cost_the_others(read):
    events = "".join(
        f"BEGIN:VEVENT\nSUMMARY:{name}\nDTSTART:{start}\nEND:VEVENT\n"
        for name, start in (("Bad", "soon"), ("Good", "20260302T093000Z "))
    )
    text = read("a.ics", f"BEGIN:VCALENDAR\n{events}END:VCALENDAR\n").text
    assert "Starts: soon" in text and "# Good (2026-03-02)" in text
    cards = read("a.vcf", "BEGIN:VCARD\nFN:Cut\nBEGIN:VCARD\nFN:Whole\nEND:VCARD\n  \n")
    assert (cards.text, cards.warnings) == ("# Whole", ("Not read: contact 1, damaged.",))
