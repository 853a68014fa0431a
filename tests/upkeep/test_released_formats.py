"""Every later version must open these data folders whole. Add to them; never regenerate one."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from agent_smith.conversations.store import Conversations
from agent_smith.store import open_database, tables

pytestmark = pytest.mark.sqlite

FOLDERS = Path(__file__).with_name("data_folders")
FORMAT_1_KEY = "smith_96744c289333497b1a05f2cbcb86a9e30367adb8df853352"  # opens only this fixture


def test_the_migrations_make_the_tables_that_the_code_declares(data_dir):
    tables.every_table()
    options = {"include_name": lambda name, *_: not (name or "").startswith("conversation_search")}
    with open_database(data_dir).read() as connection:
        assert compare_metadata(MigrationContext.configure(connection, opts=options), tables.metadata) == []


def test_format_1_opens_whole(serve, cli, data_dir):
    shutil.copytree(FOLDERS / "format-1", data_dir)
    server = serve()
    assert server.http.get("/v1/models").status_code == 401
    server.http.headers["authorization"] = f"Bearer {FORMAT_1_KEY}"

    def get(path):
        return server.http.get(path).raise_for_status().json()

    (hit,) = get("/api/conversations/search?q=twenty")["hits"]
    path = f"/api/conversations/{hit['conversation']['id']}"
    chat = get(path)
    assert (chat["title"], chat["pinned"], chat["leaf_id"]) == ("How do I restore a backup?", True, 5)
    assert (chat["settings"]["system_prompt"], chat["settings"]["temperature"]) == ("Be brief.", 0.2)
    assert [(one["parent_id"], [part["text"] for part in one["parts"]]) for one in chat["messages"]] == [
        (None, ["How do I restore a backup?"]),
        (1, ["It is in the handbook.", "Run `vault restore --from latest`."]),
        (1, ["It takes about twenty minutes."]),
        (3, ["milk\n茶", "What is this?"]),
        (4, ["A list of two things."]),
    ]
    assert chat["messages"][1]["answer"]["grounding"]["sources"][0]["source"] == "backups.md"
    assert "vault restore" in get(f"{path}/messages/2/receipt")["prompt"][-1]["text"]

    assert {(one["kind"], one["text"], one["pinned"]) for one in get("/v1/rag/memory")["data"]} == {
        ("preference", "Always answer in Portuguese", True),
        ("correction", "Third", False),
    }
    assert "The staging database is called heron" in cli("memory", "list", "--profile", "work").stdout

    found = server.http.post("/v1/rag/search", json={"query": "parking permits", "collection": ["handbook"]})
    assert found.json()["results"][0]["chunk"]["heading"] == "The office > Parking"
    assert [
        (one["name"], one["context_length"]) for one in get("/api/providers")["providers"] if one["saved"]
    ] == [("lab", 2048)]


def test_conversations_of_format_1_are_found_by_their_signs(data_dir):
    shutil.copytree(FOLDERS / "format-1", data_dir)
    with closing(sqlite3.connect(data_dir / "agent-smith.db")) as file, file:
        file.execute("UPDATE conversation_search SET text = 'Twenty in C++' WHERE text LIKE '%twenty%'")
    with closing(open_database(data_dir)) as database:
        (hit,) = Conversations(database).search("default", "c++")
        assert Conversations(database).search("default", "c#") == []
    assert [(piece.text, piece.match) for piece in hit.snippet] == [("Twenty in ", False), ("C++", True)]


def test_a_format_1_backup_restores_with_its_namesakes_apart_and_its_folders_shared(cli, serve, tmp_path):
    old = shutil.copytree(FOLDERS / "format-1", tmp_path / "old") / "agent-smith.db"
    with closing(sqlite3.connect(old)) as file, file:
        file.execute("DELETE FROM access_keys")
        file.execute("INSERT INTO collections VALUES ('c', 'reports', 0, 1, 0, 1, '')")
        file.executemany("INSERT INTO folders VALUES (?, 'c', ?, 0, NULL)", [(8, "/gone/a"), (9, "/gone/b")])
        file.executemany(
            "INSERT INTO documents VALUES (NULL, 'c', ?, 'report.md', '', '', NULL, NULL,"
            " '[]', 0, 0, '[]', ?)",
            [("8", "First"), ("9", "Second"), ("upload", "Third")],
        )
    with ZipFile(tmp_path / "old.zip", "w") as backup:
        backup.write(old, old.name)
    assert cli("restore", tmp_path / "old.zip").returncode == 0

    http, path = serve().http, "/api/collections/reports/text"
    for label, text in (("report.md", "First"), ("b/report.md", "Second"), ("report (2).md", "Third")):
        assert http.get(path, params={"source": label, "profile_id": "work"}).json()["text"] == text


def test_format_2_opens_whole(serve, data_dir):
    shutil.copytree(FOLDERS / "format-2", data_dir)
    http = serve().http

    def get(path, profile="default"):
        return http.get(f"{path}{'&' if '?' in path else '?'}profile_id={profile}").raise_for_status().json()

    def shared_by_name(profile):
        return {one["name"]: one["shared"] for one in get("/api/collections", profile)["collections"]}

    assert shared_by_name("default") == {"reports": True}
    assert shared_by_name("work") == {"reports": True, "diary": False}
    labels = [file["source"] for file in get("/api/collections/reports/files")["files"]]
    assert labels == ["2027/report.md", "report (2).md", "report.md"]
    assert get("/api/collections/reports/text?source=2027/report.md")["text"] == "Sales fell."
    (skipped,) = get("/api/collections/reports/skipped")["skipped"]
    assert (skipped["name"], skipped["reason"]) == ("logins.csv", "secret")
    (hit,) = get("/api/conversations/search?q=sales")["hits"]
    answer = get(f"/api/conversations/{hit['conversation']['id']}")["messages"][1]["answer"]
    assert "report.md" in [source["source"] for source in answer["grounding"]["sources"]]
    assert [one["text"] for one in get("/v1/rag/memory")["data"]] == ["The staging database is called heron"]
