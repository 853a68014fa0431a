"""A citation into a PDF opens the real page."""

import base64

import pytest

from tests.readers.samples import pdf, row_at, text_at, zipped
from tests.support.stores import stored_bytes

PASSAGE = "The pump must be primed before it is started."
PAGE = text_at(72, 100, "Nothing of note.") + text_at(72, 396, PASSAGE) + text_at(72, 700, "The end.")
MANUAL = pdf(text_at(72, 72, "Cover."), PAGE)


def page_of(client, source, page=2):
    wanted = {"page": page, "passage": PASSAGE}
    return client.http.post("/api/collections/notes/page", params={"source": source}, json=wanted)


def assert_highlighted(response):
    shown = response.raise_for_status().json()
    assert (shown["page"], shown["pages"]) == (2, 2)
    assert base64.b64decode(shown["picture"].partition(",")[2]).startswith(b"\x89PNG")
    assert shown["highlights"] == [pytest.approx([72 / 612, 0.49, 0.33, 0.012], abs=0.01)]


@pytest.mark.parametrize("how", ["upload", "folder"])
def test_a_page_of_a_file_or_of_one_in_a_zip(knowledge, write, how):
    files = {"a.pdf": MANUAL, "b.zip": zipped({"in/c.pdf": MANUAL})}
    client = knowledge()
    client.upload(files) if how == "upload" else client.add(write(files))
    client.settled()
    assert_highlighted(page_of(client, "a.pdf"))
    assert_highlighted(page_of(client, "b.zip/in/c.pdf"))
    assert "no page 3" in page_of(client, "a.pdf", 3).text


def test_a_tables_header_is_not_sought_in_the_prose_above_it(knowledge):
    prose = text_at(72, 100, "Sales rose in the year to May 2026.")
    table = row_at(400, ["Item", "Year to May 2026"], "bold") + row_at(414, ["Net sales", "3,642"])
    client = knowledge()
    client.upload({"a.pdf": pdf(prose + table)})
    client.settled()
    wanted = {"page": 1, "passage": "| Item | Year to May 2026 |\n| --- | --- |\n| Net sales | 3,642 |"}
    boxes = client.http.post("/api/collections/notes/page?source=a.pdf", json=wanted).json()["highlights"]
    assert [top for _, top, _, _ in boxes] == pytest.approx([407 / 792] * 2, abs=0.005)


def test_a_file_that_has_changed_is_not_shown(knowledge, write):
    client = knowledge()
    client.add(write({"a.pdf": MANUAL}))
    client.http.post("/api/collections/notes/cancel").raise_for_status()
    write({"a.pdf": pdf("", text_at(72, 72, "Something else."))})
    assert "has changed" in page_of(client, "a.pdf").text


def test_a_page_does_not_show_the_passwords_that_were_left_out(knowledge):
    rows = "".join(row_at(514 + 14 * n, [f"Printer {n}", f"hunter2{n}"]) for n in range(3))
    prose = "".join(text_at(72, 100 + 12 * n, PASSAGE * 2) for n in range(12))
    client = knowledge()
    client.upload({"a.pdf": pdf(prose + row_at(500, ["Device", "Password"], "bold") + rows)})
    client.settled()
    assert "passwords or keys were left out" in page_of(client, "a.pdf", 1).text


def test_an_attached_pdf_is_kept_with_its_conversation(serve, data_dir):
    server = serve()
    http = server.http
    read = http.post("/api/attachments/upload", files={"file": ("a.pdf", MANUAL)}).json()
    chat = f"/api/conversations/{http.post('/api/conversations', json={}).json()['id']}"
    parts = [{"type": "attachment", "name": "a.pdf", "text": read["text"]}]
    http.post(f"{chat}/messages", json={"parent_id": None, "parts": parts}).raise_for_status()
    part, wanted = f"{chat}/messages/1/parts/0", {"page": 2, "passage": PASSAGE}
    assert http.post(f"{part}/page", json=wanted).status_code == 404
    http.post(f"{part}/upload", files={"file": MANUAL}).raise_for_status()
    assert_highlighted(http.post(f"{part}/page", json=wanted))
    assert http.post(f"{part}/page?profile_id=other", json=wanted).status_code == 404
    http.delete(chat).raise_for_status()
    server.app.conversations.purge(0)
    assert b"%PDF" not in stored_bytes(data_dir)
