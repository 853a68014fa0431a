"""Uploads are kept, and what an earlier reader read is read again."""

import pytest

from tests.support.loopback import eventually
from tests.support.stores import sql, uploaded_files


@pytest.fixture
def misread(data_dir):
    """Leaves every document as an earlier, faulty reader would have."""

    def change(assignments="text = 'garbled'"):
        sql(data_dir, f"UPDATE documents SET reader_version = reader_version - 1, {assignments}")
        sql(data_dir, "UPDATE passages SET text = 'garbled'")

    return change


def originals(data_dir):
    return uploaded_files(data_dir)


def test_a_server_reads_folders_and_uploads_again(knowledge, write, misread):
    client = knowledge()
    client.upload({"b.md": b"Otters swim."})
    client.add(write({"a.md": "Herons wade."}))
    client.server.stop()
    misread()
    client = knowledge()
    eventually(lambda: client.texts() == {"a.md": "Herons wade.", "b.md": "Otters swim."})


def test_a_command_reads_a_file_again_before_it_is_cited(cli, write, misread):
    cli("docs", "add", write({"a.md": "Herons wade."}))
    misread()
    assert "Herons wade." in cli("docs", "search", "herons").stdout
    assert "(0 read, 1 unchanged" in cli("docs", "add", write({})).stderr


def test_an_upload_with_no_original_is_cut_again_from_its_text(knowledge, misread):
    client = knowledge()
    client.upload({"b.md": b"Otters swim."})
    client.settled()
    client.server.stop()
    misread("original = NULL")
    client = knowledge()
    client.settled()
    assert client.best("otters")["text"] == "Otters swim."


def test_an_original_goes_with_its_document(knowledge, data_dir):
    client = knowledge()
    client.upload({"a.md": b"One.", "b.md": b"Two.", "c.md": b"Three."})
    client.settled()
    client.upload({"a.md": b"One, corrected."}, replace=True)
    client.settled()
    client.http.delete(f"/api/collections/notes/files/{client.files()['b.md']['id']}").raise_for_status()
    assert originals(data_dir) == [b"One, corrected.", b"Three."]
    client.http.delete("/api/collections/notes").raise_for_status()
    assert originals(data_dir) == []


def test_a_backup_holds_the_originals(knowledge, cli, data_dir, tmp_path, misread):
    client = knowledge()
    client.upload({"a.md": b"Herons wade."})
    client.settled()
    assert cli("backup", tmp_path / "backup.zip").returncode == 0
    client.upload({"b.md": b"Otters swim."})
    client.settled()
    client.server.stop()
    assert cli("restore", tmp_path / "backup.zip").returncode == 0
    assert originals(data_dir) == [b"Herons wade."]
    misread()
    assert "Herons wade." in cli("docs", "search", "herons").stdout
