"""Each replica builds its own indexes from the store, and each piece of work is done once."""

import json
from collections import Counter

import pytest

from tests.breaking.documents import EMBEDDED, note, notes, settled, sources_for, upload
from tests.support.files import write_files
from tests.support.loopback import eventually
from tests.support.stores import holds, sql

pytestmark = pytest.mark.postgres


@pytest.fixture
def embedded(ollama):
    """How often each passage went to the embedder."""
    ollama.install("vectors:latest", "embedding")
    return lambda: Counter(text for body in ollama.embeds for text in body["input"] if "crates" in text)


def complete(server):
    return (now := notes(server))["progress"] is None and now["embedded"] == now["chunks"] and now


def test_no_passage_is_embedded_twice_and_a_new_replica_is_whole_when_ready(replica, embedded):
    servers = [replica(EMBEDDED) for _ in range(3)]
    for number in range(12):
        upload(servers[number % 3], number, note(number, 20)).raise_for_status()
        copy = {"files": ("copy.md", note(number, 20))}
        servers[(number + 1) % 3].http.post("/api/collections/copies/upload", files=copy).raise_for_status()
    passages = [eventually(lambda server=server: complete(server))["chunks"] for server in servers]
    newcomer = replica(EMBEDDED)
    assert passages == [notes(newcomer)["embedded"]] * 3
    for server in (*servers, newcomer):
        assert [sources_for(server, number) for number in (0, 7)] == [["0.md"], ["7.md"]]
    assert set(embedded().values()) == {1}


def test_a_deletion_holds_at_once_and_then_leaves_every_replicas_disk(one, other):
    for number in range(2):
        upload(one, number).raise_for_status()
    settled(other)
    assert sources_for(other, 0) == ["0.md"]
    file = other.http.get("/api/collections/notes/files").json()["files"][0]
    one.http.delete(f"/api/collections/notes/files/{file['id']}").raise_for_status()
    assert (sources_for(other, 0), sources_for(other, 1)) == ([], ["1.md"])
    one.http.delete("/api/collections/notes").raise_for_status()
    eventually(lambda: not list((other.data_dir / "indexes").iterdir()))
    assert not holds(other.data_dir, b"crates")


def test_a_folder_has_one_follower_and_another_takes_over(one, other, replica, tmp_path):
    folder = write_files(tmp_path / "folder", {"0.md": note(0)})
    one.http.post("/api/collections/notes/folders", json={"path": str(folder)}).raise_for_status()
    eventually(lambda: sources_for(other, 0))
    claims = (
        "SELECT count(*) FROM pg_locks JOIN pg_database d ON d.oid = database WHERE locktype = 'advisory'"
    )
    eventually(lambda: sql(tmp_path, f"{claims} AND datname = current_database()") == [(2,)])  # and erasing
    for number, stopping in enumerate((one, other), 1):  # one of them is the follower
        stopping.stop()
        last = replica()
        write_files(folder, {f"{number}.md": note(number)})
        eventually(lambda last=last, number=number: sources_for(last, number))
    (folder / "0.md").unlink()
    eventually(lambda: not sources_for(last, 0))


def test_a_replica_that_cannot_see_a_folder_leaves_its_documents_alone(replica, tmp_path):
    """As with two containers, which have their own files under the same path."""
    dropped = write_files(tmp_path / "replica-0" / "docs" / "rag" / "notes", {"0.md": note(0)})
    first = replica()
    eventually(lambda: sources_for(first, 0))
    first.stop()
    for change in (lambda: dropped.rename(tmp_path / "out-of-sight"), dropped.mkdir):  # then a mount point
        change()
        blind = replica()
        assert settled(blind)["unreachable"] == 1
        assert sources_for(blind, 0) == ["0.md"]
        blind.stop()


def test_names_of_any_length_and_text_with_nul_are_kept(one, tmp_path):
    name = "".join(chr(0x4E00 + number * 7919 % 20_000) for number in range(990)) + ".md"
    one.http.post("/api/collections/notes/upload", files={"files": (name, note(0))}).raise_for_status()
    assert (settled(one)["failed"], sources_for(one, 0)) == (0, [name])
    saved = one.http.post("/v1/rag/remember", json={"text": "My boat\0 is green"})
    assert saved.is_success and "green" in one.http.get("/v1/rag/memory").text
    export = [{"uuid": name * 2, "name": "Long", "chat_messages": [{"sender": "human", "text": "Hi"}]}]
    files = {"file": ("conversations.json", json.dumps(export))}
    one.http.post("/api/conversations/import", files=files).raise_for_status()
    assert len(one.http.get("/api/conversations").json()["conversations"]) == 1
