"""`backup` and `restore`, as other processes beside a running server."""

import threading
import zipfile
from itertools import count
from pathlib import Path

import pytest

from agent_smith.store.database import FORMAT
from tests.support.loopback import eventually
from tests.support.page_client import Chat
from tests.support.search_engine import SearchEngine
from tests.support.stores import lose_everything

VECTORS = {"knowledge": {"embedder": "ollama", "embed_model": "vectors"}}


@pytest.fixture
def back_up(succeed):
    return lambda: Path(succeed("backup").stdout.strip())


def remember(server, text, profile="default"):
    response = server.http.post("/v1/rag/remember", json={"text": text, "profile_id": profile})
    return response.raise_for_status().json()["chunk"]["id"]


def upload(server, name, text):
    path = "/api/collections/notes/upload?replace=true"
    server.http.post(path, files={"files": (name, text)}).raise_for_status()


def settled(server):
    (notes,) = server.http.get("/api/collections").json()["collections"]
    return notes["progress"] is None


def found(server, collection, query, profile="default"):
    body = {"query": query, "collection": [collection], "profile_id": profile}
    results = server.http.post("/v1/rag/search", json=body).raise_for_status().json()["results"]
    return {result["chunk"]["text"].strip() for result in results}


def titles(server, word):
    return server.http.get("/api/conversations/search", params={"q": word}).raise_for_status().text


def test_a_running_server_serves_the_restored_data_and_nothing_else(serve, ollama, back_up, succeed):
    ollama.install("vectors", "embedding")
    server = serve(VECTORS)
    memory = remember(server, "My bicycle is green")
    upload(server, "gate.md", "The gate code is 1111.")
    kept = Chat(server)
    kept.ask("Tell me about herons")
    eventually(lambda: settled(server))
    backup = back_up()

    server.http.patch(f"/api/memories/{memory}", json={"text": "My bicycle is red"}).raise_for_status()
    remember(server, "My bicycle was stolen")
    remember(server, "My bicycle is a tandem", "guest")
    upload(server, "gate.md", "The gate code is 2222.")
    upload(server, "shed.md", "The shed code is 3333.")
    later = Chat(server)
    later.ask("Tell me about walruses")
    eventually(lambda: settled(server))

    def served():
        return (
            found(server, "memory", "bicycle") | found(server, "memory", "bicycle", "guest"),
            found(server, "notes", "code"),
            ["herons" in titles(server, "herons"), "walruses" in titles(server, "walruses")],
            later.request("GET").status_code,
        )

    before = served()
    assert [len(texts) for texts in before[:2]] == [3, 2]
    undo = succeed("restore", backup).stderr.split("To undo this, restore ")[1].strip()
    assert served() == ({"My bicycle is green"}, {"The gate code is 1111."}, [True, False], 404)
    assert kept.ask("And egrets?")["status"] == "complete"
    remember(server, "My bicycle has a bell")
    assert len(found(server, "memory", "bicycle")) == 2

    succeed("restore", undo)
    assert served() == before


@pytest.mark.sqlite
def test_a_running_server_follows_restored_providers_and_uploads(
    serve, openai_server, succeed, back_up, data_dir, sql
):
    server = serve()
    upload(server, "gate.md", "The gate code is 1111.")
    eventually(lambda: settled(server))
    # As it is between the upload and its reading.
    (data_dir / "uploads" / "ticket").write_text("The gate code is 2222.")
    sql("UPDATE documents SET waiting = 'ticket'")
    backup = back_up()
    sql("UPDATE documents SET waiting = NULL")
    (data_dir / "uploads" / "ticket").unlink()
    lab = {"kind": "openai", "base_url": openai_server.url}
    server.http.put("/api/providers/lab", json=lab).raise_for_status()

    succeed("restore", backup)
    eventually(lambda: found(server, "notes", "code") == {"The gate code is 2222."})
    eventually(lambda: '"lab"' not in server.http.get("/api/providers").text)


def test_a_backup_made_among_uploads_holds_each_that_was_acknowledged(serve, succeed, back_up, data_dir):
    server, sent, enough = serve(), [], threading.Event()

    def keep_uploading():
        for number in count():
            upload(server, f"{number}.md", f"Note {number}.")
            sent.append(f"{number}.md")
            if enough.wait(0.02):
                return

    uploader = threading.Thread(target=keep_uploading)
    uploader.start()
    try:
        acknowledged = eventually(lambda: len(sent) > 5 and set(sent))
        backup = back_up()
    finally:
        enough.set()
        uploader.join()
    server.stop()
    lose_everything(data_dir)

    succeed("restore", backup)
    server = serve()
    eventually(lambda: settled(server), 90)
    files = server.http.get("/api/collections/notes/files", params={"limit": 500}).json()["files"]
    assert {file["status"] for file in files} == {"ready"}
    assert acknowledged <= {file["source"] for file in files}


@pytest.mark.sqlite
def test_a_damaged_foreign_or_newer_backup_changes_nothing(
    cli, succeed, back_up, tmp_path, data_dir, dump, sql, scribble
):
    succeed("memory", "add", "I like tea")
    backup = back_up()
    whole = backup.read_bytes()

    def repacked(change):
        with zipfile.ZipFile(backup) as archive:
            store = Path(archive.extract("agent-smith.db", tmp_path))
        change(store)
        with zipfile.ZipFile(tmp_path / "repacked.zip", "w") as archive:
            archive.write(store, store.name)
        return (tmp_path / "repacked.zip").read_bytes()

    succeed("memory", "add", "I like coffee")
    before = dump()
    for content, cause in [
        (whole[:-100], "is damaged"),
        (whole[:1000] + bytes(50) + whole[1050:], "is damaged"),
        (whole.replace(b"agent-smith.db", b"other-thing.db"), "no agent-smith backup"),
        (repacked(scribble), "is damaged"),
        (repacked(lambda store: store.write_bytes(b"")), "holds no data"),
        (repacked(lambda store: sql(f"PRAGMA user_version = {FORMAT + 1}", store)), "Upgrade agent-smith"),
        (repacked(lambda store: sql("DROP TABLE passages", store)), "no such table"),
    ]:
        (tmp_path / "bad.zip").write_bytes(content)
        done = cli("restore", "bad.zip")
        assert (done.returncode, cause in done.stderr) == (1, True), done.stderr
        assert dump() == before
    assert not list(data_dir.glob(".*"))


@pytest.mark.sqlite
def test_a_damaged_store_never_replaces_a_good_backup_and_is_kept_by_restore(
    cli, succeed, back_up, data_dir, scribble
):
    succeed("memory", "add", "I like tea")
    backup = back_up()
    good = backup.read_bytes()
    scribble()
    damaged = (data_dir / "agent-smith.db").read_bytes()
    assert "agent-smith doctor" in cli("backup", backup).stderr
    assert backup.read_bytes() == good

    assert "damaged data is kept" in succeed("restore", backup).stderr
    assert "I like tea" in succeed("memory", "list").stdout
    assert next(data_dir.glob("*.damaged-*.db")).read_bytes() == damaged


def test_keys_outlast_a_restore_and_a_new_folder_takes_the_backups(serve, succeed, back_up, data_dir):
    def status(key):
        return server.http.get("/v1/models", headers={"authorization": f"Bearer {key}"}).status_code

    old = succeed("keys", "create", "old").stdout.strip()
    backup = back_up()
    new = succeed("keys", "create", "new").stdout.strip()
    succeed("keys", "revoke", "old")
    server = serve()
    succeed("restore", backup)
    assert (status(old), status(new)) == (401, 200)

    server.stop()
    lose_everything(data_dir)
    succeed("restore", backup)
    server = serve()
    assert (status(old), status(new)) == (200, 401)


@pytest.mark.parametrize("backup_has_a_key", [False, True])
@pytest.mark.sqlite
def test_a_server_whose_keys_were_damaged_stays_locked(serve, succeed, back_up, scribble, backup_has_a_key):
    succeed("memory", "add", "I like tea")
    backup = back_up()
    revoked = succeed("keys", "create", "old").stdout.strip()
    backup = back_up() if backup_has_a_key else backup
    succeed("keys", "revoke", "old")
    scribble()
    assert "agent-smith keys create" in succeed("restore", backup).stderr

    http = serve().http
    assert http.get("/v1/rag/memory").status_code == 401
    assert http.get("/v1/rag/memory", headers={"authorization": f"Bearer {revoked}"}).status_code == 401
    new = succeed("keys", "create", "default").stdout.strip()
    assert "I like tea" in http.get("/v1/rag/memory", headers={"authorization": f"Bearer {new}"}).text


@pytest.mark.sqlite
def test_losing_the_store_does_not_open_a_locked_server(serve, succeed, data_dir):
    succeed("keys", "create", "old")
    (data_dir / "agent-smith.db").write_bytes(b"")
    assert serve().http.get("/v1/models").status_code == 401


@pytest.mark.sqlite
def test_a_wrong_path_is_named(cli, succeed, data_dir):
    assert "There is no data in" in cli("backup").stderr
    assert not data_dir.exists()
    succeed("memory", "add", "I like tea")
    assert "exists and is no backup" in cli("backup", data_dir / "agent-smith.db").stderr
    assert "No such file or directory" in cli("backup", "no/such/folder.zip").stderr
    assert "No such file or directory" in cli("restore", "missing.zip").stderr


def test_a_question_that_stayed_private_stays_so_after_a_move(serve, succeed, back_up, data_dir):
    question = {"role": "user", "content": "What is Ehlers-Danlos syndrome?"}
    follow_up = [{"role": "assistant", "content": "A condition."}, {"role": "user", "content": "Is it bad?"}]
    with SearchEngine() as engine:
        config = {**engine.config, "providers": {"ollama": {"web_search": True}}}
        server = serve(config)
        server.ask([question], web_search=False)
        backup = back_up()
        server.stop()
        lose_everything(data_dir)
        succeed("restore", backup)
        web = serve(config).ask([question, *follow_up])["grounding"]["web"]
    assert (web["status"], engine.queries) == ("offered", [])
