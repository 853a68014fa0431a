import io
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from agent_smith.app import App
from agent_smith.config import load_config
from agent_smith.knowledge.legacy import import_collections
from tests.readers.samples import docx, locked_pdf, pdf, text_at, word_table
from tests.support.loopback import eventually
from tests.support.stores import holds, uploaded_files

LONG = "\n\n".join(f"# Part {n}\n\nThe code of part {n} is K{n * 37}." for n in range(200))


def test_add_delete_and_add_again_leaves_one_copy(knowledge, data_dir):
    client = knowledge()
    file = {"a.md": b"Herons wade."}
    assert client.upload(file).status_code == 202
    client.settled()
    client.http.delete(f"/api/collections/notes/files/{client.files()['a.md']['id']}").raise_for_status()
    assert client.sources("herons") == []
    with ThreadPoolExecutor() as pool:
        assert {response.status_code for response in pool.map(client.upload, [file] * 4)} == {202}
    assert client.settled()["chunks"] == 1
    assert client.sources("herons") == ["a.md"]
    client.http.delete("/api/collections/notes").raise_for_status()
    assert client.search("herons")["results"] == []
    client.server.stop()
    assert not holds(data_dir, b"eron")


def test_tables_and_encodings_are_searchable(knowledge):
    client = knowledge()
    parts = docx(word_table(["Part", "Qty"], ["Bolt", "12"], ["Nut", "7"]))
    client.upload({"parts.docx": parts, "ko.csv": "이름,도시\n민수,부산\n".encode("utf-16")})
    client.settled()
    assert "| Nut | 7 |" in client.best("how many nuts")["text"]
    assert client.best("부산")["text"].startswith("| 이름 | 도시 |")


def test_a_name_is_only_a_label(knowledge, tmp_path):
    client = knowledge()
    client.upload({"../../escape.md": b"text", "folder/inner.md": b"text"})
    client.settled()
    assert list(client.files()) == ["escape.md", "folder/inner.md"]
    assert not list(tmp_path.rglob("escape.md"))


def test_an_upload_destroys_no_file_of_its_name_unless_asked_to(knowledge):
    client = knowledge()
    client.upload([("a.md", b"Herons wade."), ("a.md", b"Otters swim.")], replace=True)
    said = client.upload({"a.md": b"Voles dig."}).json()["uploads"]
    assert said == [{"name": "a.md", "source": "a (3).md", "earlier": "a.md"}]
    client.upload({"a.md": b"Otters swim."})
    client.settled()
    assert client.texts() == {"a.md": "Herons wade.", "a (2).md": "Otters swim.", "a (3).md": "Voles dig."}
    client.upload({"a.md": b"Voles dig."}, replace=True)
    client.settled()
    assert client.texts() == {"a.md": "Voles dig.", "a (2).md": "Otters swim."}
    assert client.sources("herons") == []


def test_a_deleted_collection_is_not_made_again_by_an_upload_under_way(knowledge, monkeypatch):
    client = knowledge()
    first = client.upload({"a.md": b"Herons wade."}).json()["id"]
    editor, arrived = type(client.server.app.library.editor), threading.Event()
    id_of = editor.id_of
    monkeypatch.setattr(editor, "id_of", lambda *given: (id_of(*given), arrived.set())[0])

    def body():
        yield b'--x\r\nContent-Disposition: form-data; name="files"; filename="b.md"\r\n\r\nOtters'
        assert arrived.wait(60)
        client.http.delete("/api/collections/notes").raise_for_status()
        yield b" swim.\r\n--x--\r\n"

    headers = {"content-type": "multipart/form-data; boundary=x"}
    assert (
        client.http.post("/api/collections/notes/upload", content=body(), headers=headers).status_code == 404
    )
    assert client.upload({"c.md": b"Voles dig."}, collection_id=first).status_code == 404
    assert client.listed() == {}
    client.http.post("/api/collections", json={"name": "notes"})
    assert client.upload({"c.md": b"Voles dig."}, collection_id=first).status_code == 404


def test_pausing_keeps_the_uploads_that_are_not_read_yet(knowledge, config_file, data_dir):
    stopped = App(load_config(config_file()), data_dir)
    stopped.library.editor.upload("notes", [("a.md", io.BytesIO(b"Herons wade."))])
    stopped.library.editor.pause("notes")
    stopped.database.close()
    client = knowledge()
    assert client.http.post("/api/collections/notes/cancel").json()["waiting"] == 1
    client.http.post("/api/collections/notes/resume")
    client.settled()
    assert client.sources("herons") == ["a.md"]


def test_a_body_without_files_is_refused_and_makes_no_collection(knowledge):
    client = knowledge()
    form = {"content-type": "multipart/form-data; boundary=x"}
    for options in ({"content": b"nonsense", "headers": form}, {"data": {"files": "text"}}, {"json": {}}):
        assert client.http.post("/api/collections/notes/upload", **options).status_code == 400
    assert client.listed() == {}


def test_an_unreadable_upload_does_not_destroy_the_earlier_one(knowledge):
    client = knowledge()
    for content in (pdf(text_at(72, 700, "Herons wade")), locked_pdf()):
        client.upload({"a.pdf": content}, replace=True)
        client.settled()
    assert client.sources("herons") == ["a.pdf"]
    assert "password" in client.files()["a.pdf"]["warnings"][0]


def test_an_upload_replaces_an_imported_copy_once_it_is_read(knowledge, write):
    client = knowledge()
    original = {"name": "notes", "chunks": [{"source": "a.pdf", "text": "Herons wade."}]}
    import_collections(client.server.app.library, write({"notes.json": json.dumps(original)}))
    client.upload({"a.pdf": locked_pdf()}, replace=True)
    assert client.settled()["files"] == 1
    assert client.sources("herons") == ["a.pdf"]
    client.upload({"a.pdf": pdf(text_at(72, 700, "Otters swim"))}, replace=True)
    assert client.settled()["files"] == 1
    assert (client.sources("herons"), client.sources("otters")) == ([], ["a.pdf"])


def test_an_upload_left_unread_is_read_at_the_next_start(knowledge, config_file, data_dir):
    stopped = App(load_config(config_file()), data_dir)
    stopped.library.editor.upload("notes", [("a.md", io.BytesIO(b"Herons wade."))])
    stopped.database.close()
    client = knowledge()
    client.settled()
    assert client.sources("herons") == ["a.md"]
    assert len(uploaded_files(data_dir)) == 1


def test_a_slow_embedder_holds_up_nothing_and_can_be_cancelled(knowledge, embed_server):
    embed_server.open.clear()
    client = knowledge(embed_server.config())
    assert client.upload({"long.md": LONG.encode()}).status_code == 202
    eventually(lambda: embed_server.held)
    assert "K4551" in client.best("code of part 123")["text"]
    assert client.server.ask("What is the code of part 123?", model="builtin/quote")["grounding"]["sources"]
    eventually(
        lambda: client.listed()["notes"]["progress"] == {"stage": "embedding", "done": 0, "total": 200}
    )
    cancelled = client.http.post("/api/collections/notes/cancel").json()
    assert (cancelled["paused"], cancelled["progress"]) == (True, None)
    embed_server.open.set()
    eventually(lambda: client.listed()["notes"]["embedded"])
    assert "K4551" in client.best("code of part 123")["text"]  # it has no vector, while others do
    assert client.listed()["notes"]["embedded"] < 200
    client.http.post("/api/collections/notes/resume")
    assert client.settled()["embedded"] == len(embed_server.passages) == 200


@pytest.mark.sqlite
def test_vectors_wait_while_a_chat_turn_runs(knowledge, embed_server):
    client = knowledge(embed_server.config())
    with client.server.app.library.quiet():
        client.upload({"a.md": b"Herons wade."})
        eventually(lambda: (client.listed()["notes"]["progress"] or {}).get("stage") == "embedding")
        assert client.sources("herons") == ["a.md"]
        assert embed_server.passages == []
    assert client.settled()["embedded"] == 1
