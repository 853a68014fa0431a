import pytest

from tests.readers.mail_samples import mail, mailbox, outlook_mail
from tests.readers.samples import docx, para, pdf, text_at, zipped

HEAD = "From: Ann Lee (ann@oak.test)\nTo: bob@elm.test\nDate: Friday 15 March 2024, 09:41 +0100"


def test_a_mail_is_decoded_and_its_heading_has_sender_and_day(read):
    text = read("a.eml", mail("Kündigung", "Die Frist beträgt drei Monate.")).text
    assert text == f"# Kündigung (Ann Lee, 2024-03-15)\n\n{HEAD}\n\nDie Frist beträgt drei Monate."


def test_of_two_bodies_the_one_with_tables_is_read(read):
    html = "<table><tr><th>Part<th>Price<tr><td>Stair<td>6,180</table>"
    assert read("a.eml", mail("Quote", "See it online.", html=html)).text.endswith("| Stair | 6,180 |")


@pytest.mark.parametrize(
    ("headers", "body"),
    [
        (b"Content-Type: text/plain; charset=iso-8859-1", b"Gr\xfc\xdfe, 5 \x80"),
        (b"Content-Type: text/plain; charset=unheard-of", "Grüße, 5 €".encode()),
        (b"Content-Type: text/plain; charset=us-ascii", "Grüße, 5 €".encode()),
        (b"Content-Transfer-Encoding: quoted-printable", b"Gr=C3=BC=C3=9Fe, =\r\n5 =E2=82=AC"),
        (b"Content-Type: text/plain; charset=utf-8; format=flowed", "Grüße, \r\n5 €".encode()),
    ],
)
def test_bodies_as_programs_really_send_them(read, headers, body):
    text = read("a.eml", "Subject: Größe\r\nDate: never\r\n".encode() + headers + b"\r\n\r\n" + body).text
    assert text == "# Größe\n\nGrüße, 5 €"


def test_attachments_are_read_or_named(read):
    files = {"plan.docx": docx(para("Oak treads.")), "song.mp3": b"x", "bad.pdf": b"%PDF-"}
    document = read("a.eml", mail("Quote", "See the plan.", files=files))
    assert "Attached: plan.docx, song.mp3, bad.pdf" in document.text
    assert document.text.endswith("See the plan.\n\n# plan.docx\n\nOak treads.")
    assert document.warnings[0] == "Not read, for their format: song.mp3."
    assert document.warnings[1].startswith("bad.pdf: This is a damaged PDF")


def test_an_outlook_mail(read):
    text = read("a.msg", outlook_mail("Größe", "Drei Meter.\r\n", {"note.txt": b"Oak."})).text
    assert text.startswith("# Größe (Ann Lee)\n\nFrom:")
    assert text.endswith("To: Bob (bob@elm.test)\nAttached: note.txt\n\nDrei Meter.\n\n# note.txt\n\nOak.")


@pytest.mark.parametrize("name", ["all.mbox", "Inbox"])
def test_a_mailbox_splits_only_between_mails_and_drops_deleted_ones(reader, tmp_path, name):
    plain = b"Subject: Trip\n\n>From Oslo we fly.\n\nFrom there we walk.\n"
    deleted = b"X-Mozilla-Status: 0009\nSubject: Gone\n\nDeleted.\n"
    (tmp_path / name).write_bytes(mailbox(mail("Stair", "Oak."), plain, deleted, mail("Stair", "Ash.")))
    with reader.parts(tmp_path / name, name) as parts:
        texts = {part.name: part.document.text for part in parts}
    assert list(texts) == ["", "2024-03-15 Stair.eml", "Trip.eml", "2024-03-15 Stair (2).eml"]
    assert texts["Trip.eml"] == "# Trip\n\nFrom Oslo we fly.\n\nFrom there we walk."


def test_a_zip_gives_its_files_and_names_the_rest(read):
    inner = zipped({"c.pdf": pdf(text_at(72, 72, "Deep."))})
    files = {
        "../a/b.md": "# Plan\n\nOak.",
        "in.zip": inner,
        ".env": "A=1",
        "x.exe": "MZ",
        "__MACOSX/._b.md": "",
    }
    document = read("a.zip", zipped(files))
    assert document.text.strip() == "# a/b.md\n\n## Plan\n\nOak.\n\n# in.zip/c.pdf\n\nDeep."
    assert document.warnings == (
        "Not read, as hidden or made by a program: .env.",
        "Not read, for their format: x.exe.",
    )


def test_zips_inside_zips_end_at_the_limit(read):
    content = zipped({"a.txt": "Deep."})
    for _ in range(6):
        content = zipped({"a.zip": content})
    assert "inside too many other files" in read("a.zip", content).warnings[0]


def test_a_zip_of_too_many_files_is_refused(refusal):
    assert refusal("a.zip", zipped({f"{n}.txt": "" for n in range(20_001)})).code == "too_large"


def test_a_mailboxs_first_mail_is_read_though_its_separator_is_damaged(read):
    text = read("a.mbox", b"\xef\xbb\xbf" + mailbox(mail("One", "Oak."), mail("Two", "Ash."))).text
    assert "Oak." in text and "Ash." in text
