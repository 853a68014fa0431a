import os
import shutil

import pytest

from tests.readers.samples import locked_pdf, pdf, text_at
from tests.support.loopback import eventually


def test_a_folder_follows_edits_renames_and_deletions(knowledge, write):
    client = knowledge()
    folder = write({"a.md": "Herons wade.", "b.md": "Otters swim."})
    client.add(folder)
    write({"a.md": "Storks nest.", "deep/er/c.md": "Voles dig."})
    eventually(lambda: client.sources("storks") and client.sources("voles") == ["deep/er/c.md"])
    assert client.sources("herons") == []
    (folder / "deep").rename(folder / "moved")
    eventually(lambda: client.sources("voles") == ["moved/er/c.md"])
    write({".gitignore": "a.md"})
    (folder / "b.md").unlink()
    eventually(lambda: list(client.files()) == ["moved/er/c.md"])


def test_a_single_file_is_followed_too(knowledge, write):
    client = knowledge()
    client.add(write({"a.md": "Herons wade.", "b.md": "Otters swim."}) / "a.md")
    write({"a.md": "Storks nest up high."})
    eventually(lambda: client.sources("storks otters") == ["a.md"])


def test_changes_made_while_stopped_are_caught_up(knowledge, write):
    client = knowledge()
    folder = write({"a.md": "Herons wade.", "b.md": "Otters swim."})
    client.add(folder)
    client.server.stop()
    before = (folder / "a.md").stat()
    write({"a.md": "Storks nest."})  # the same size, and below the same time
    os.utime(folder / "a.md", ns=(before.st_atime_ns, before.st_mtime_ns + (os.name == "nt") * 100))
    (folder / "b.md").unlink()
    client = knowledge()
    eventually(lambda: client.sources("storks otters herons") == ["a.md"] and client.sources("storks"))


def test_hidden_ignored_and_secret_files_are_left_out(knowledge, write, tmp_path):
    kept = ["docs/passwords.md", "keep.log", "readme.md", "sub/kept.txt"]
    left_out = [
        ".env",
        "prod.env",
        ".cache/x.md",
        "secrets.yaml",
        "credentials.json",
        "node_modules/a/readme.md",
    ]
    left_out += ["build/out.md", "debug.log", "sub/draft.md", "outer.md", "photo.jpg"]
    write({".git/HEAD": "", ".gitignore": "outer.md"}, "repo")
    rules = {".gitignore": "build/\n*.log\n!keep.log\n\\\n", "sub/.gitignore": "/draft.md"}
    client = knowledge()
    client.add(write({**dict.fromkeys(kept + left_out, "Some text."), **rules}, "repo/notes"))
    assert sorted(client.files()) == kept
    skipped = client.http.get("/api/collections/notes/skipped").json()["skipped"]
    reasons = {"prod.env": "secret", ".cache/": "hidden", "node_modules/": "generated", "build/": "ignored"}
    assert {file["name"]: file["reason"] for file in skipped}.items() >= reasons.items()


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege there")
def test_links_out_of_the_folder_are_not_followed(knowledge, write):
    outside, folder = write({"diary.md": "private"}, "outside"), write({"a.md": "text"})
    (folder / "file.md").symlink_to(outside / "diary.md")
    (folder / "folder").symlink_to(outside)
    client = knowledge()
    client.add(folder)
    assert list(client.files()) == ["a.md"]


@pytest.mark.parametrize("mount_point_stays", [False, True])
def test_an_unmounted_folder_loses_nothing(knowledge, write, tmp_path, mount_point_stays):
    client = knowledge()
    folder = write({"a.md": "Herons wade."})
    client.add(folder)
    away = folder.rename(tmp_path / "away")
    if mount_point_stays:
        folder.mkdir()
    client.http.post("/api/collections/notes/resume")
    assert client.settled()["folders"][0]["available"] is False
    assert client.sources("herons") == ["a.md"]
    shutil.rmtree(folder, ignore_errors=True)
    away.rename(folder)
    write({"b.md": "Otters swim."})
    eventually(lambda: client.sources("otters"))


def test_deleting_the_last_file_is_a_deletion(knowledge, write):
    client = knowledge()
    folder = write({"a.md": "Herons wade."})
    client.add(folder)
    (folder / "a.md").unlink()
    eventually(lambda: not client.sources("herons"))


def test_a_bad_file_is_named_and_stops_nothing(knowledge, write):
    client = knowledge()
    book = pdf(text_at(72, 700, "Contents"), text_at(72, 700, "Herons wade"))
    assert client.add(write({"a.pdf": locked_pdf(), "b.doc": b"\xd0\xcf", "c.pdf": book}))["failed"] == 2
    files = client.files()
    assert "password" in files["a.pdf"]["error"]
    assert ".docx" in files["b.doc"]["error"]
    assert client.best("herons").items() >= {"source": "c.pdf", "page": 2}.items()


def test_markdown_dropped_into_docs_rag_becomes_a_collection(knowledge, write, tmp_path, monkeypatch):
    write({"docs/rag/birds/a.md": "Herons wade."}, "project")
    monkeypatch.chdir(tmp_path / "project")
    client = knowledge()
    client.settled("birds")
    assert client.sources("herons", collection=["birds"]) == ["a.md"]
    folder = write({"b.md": "Otters swim."}, "data/docs/rag/beasts")
    eventually(lambda: client.sources("otters"))
    assert str(folder) in client.http.delete("/api/collections/beasts").json()["error"]["message"]
    shutil.rmtree(folder)
    eventually(lambda: list(client.listed()) == ["birds"])


def test_files_of_one_name_in_two_folders_have_labels_of_their_own(knowledge, write):
    client = knowledge()
    client.add(write({"a.md": "Herons wade."}, "one"))
    first, _ = client.add(write({"a.md": "Otters swim."}, "two"))["folders"]
    client.upload({"a.md": b"Voles dig."})
    write({"a.md": "Otters float."}, "two")
    eventually(lambda: client.sources("float") == ["two/a.md"] and client.sources("voles"))
    assert client.texts() == {"a.md": "Herons wade.", "two/a.md": "Otters float.", "a (2).md": "Voles dig."}
    assert len(client.server.app.library.files_named(["a.md"], profile="default")) == 3
    client.http.delete(f"/api/collections/notes/folders/{first['id']}").raise_for_status()
    assert client.texts().keys() == {"two/a.md", "a (2).md"}


def test_what_cannot_be_added_is_refused_with_its_cause(knowledge, write):
    client = knowledge()
    folder = write({"sub/a.md": "text", ".env": "KEY=1"})
    client.add(folder)
    for name, path, cause in [
        ("other", folder / "missing", "missing"),
        ("other", "relative", "full path"),
        ("other", folder / ".env", "secrets"),
        ("memory", folder, "memory"),
        (".hidden", folder, "cannot name"),
        ("notes", folder / "sub", "already follows"),
    ]:
        response = client.http.post(f"/api/collections/{name}/folders", json={"path": str(path)})
        assert cause in response.json()["error"]["message"]
    assert list(client.listed()) == ["notes"]
