"""From SQLite to PostgreSQL and back, and what is said of a database that cannot be used."""

import shutil
import sqlite3
import subprocess
from contextlib import closing
from zipfile import ZipFile

import pytest

from agent_smith.store import open_database
from agent_smith.store.database import FORMAT
from agent_smith.store.tables import every_table
from tests.readers.samples import zipped
from tests.support.loopback import closed_port_url, eventually
from tests.support.page_client import Chat
from tests.support.stores import VARIABLE, database_url, new_database, run_sql, sql
from tests.support.team import collections, holding, upload
from tests.upkeep.test_released_formats import FOLDERS, FORMAT_1_KEY

pytestmark = pytest.mark.postgres

ON_SQLITE = {VARIABLE: ""}


def contents(backup, folder):
    """All that a backup holds, but for what each restore renews."""
    ZipFile(backup).extractall(folder)
    with closing(sqlite3.connect(folder / "agent-smith.db")) as file:
        file.create_function("bytes_of", 1, lambda name: name and (folder / "uploads" / name).read_bytes())
        file.executescript(
            "UPDATE documents SET original = bytes_of(original), waiting = bytes_of(waiting);"
            "UPDATE memories SET revision = 0; UPDATE memory_revisions SET revision = 0;"
            "DELETE FROM settings WHERE key = 'restored_at'"
        )
        rows = {table.name: set(file.execute(f"SELECT * FROM {table.name}")) for table in every_table()}
        return rows | {"search": set(file.execute("SELECT rowid, text FROM conversation_search"))}


def test_everything_moves_to_postgres_and_back(succeed, serve, ollama, tmp_path, data_dir, monkeypatch):
    shutil.copytree(FOLDERS / "format-1", data_dir)
    ollama.install("vectors", "embedding")
    url = database_url()
    monkeypatch.delenv(VARIABLE)
    server = holding(serve({"knowledge": {"embedder": "ollama", "embed_model": "vectors"}}), FORMAT_1_KEY)
    upload(server, "plans", zipped({"a.md": "The falcon flies in May.", "b.txt": "x" * 3_000_000}), "all.zip")
    Chat(server).ask("When does the falcon fly?\0 用C#写")
    server.http.post("/v1/responses", json={"input": "Hello"}).raise_for_status()
    eventually(lambda: (plans := collections(server)["plans"])["embedded"] == plans["chunks"])
    server.stop()

    succeed("backup", "from-sqlite.zip")
    monkeypatch.setenv(VARIABLE, url)
    assert "To undo" not in succeed("restore", "from-sqlite.zip").stderr
    succeed("backup", "from-postgres.zip")
    succeed("restore", "from-postgres.zip", "--data-dir", "back", env=ON_SQLITE)
    succeed("backup", "back.zip", "--data-dir", "back", env=ON_SQLITE)
    first, *later = (
        contents(tmp_path / f"{name}.zip", tmp_path / f"unpacked-{name}")
        for name in ("from-sqlite", "from-postgres", "back")
    )
    assert later == [first, first]
    assert all(first[name] for name in ("receipts", "embeddings", "responses", "memories", "access_keys"))

    moved = holding(serve(None, tmp_path / "replica"), FORMAT_1_KEY)
    assert len(moved.http.get("/api/conversations/search", params={"q": "c#"}).json()["hits"]) == 1
    assert (
        Chat(moved).ask("When does the falcon fly?")["answer"]["grounding"]["sources"][0]["source"]
        == "all.zip/a.md"
    )
    moved.http.post("/v1/rag/remember", json={"text": "I like tea"}).raise_for_status()
    upload(moved, "more", "New rows get new numbers.")


def test_a_key_revoked_on_postgres_stays_revoked_in_the_old_sqlite_file(succeed, serve, monkeypatch):
    key = succeed("keys", "create", "red", env=ON_SQLITE).stdout.strip()
    succeed("backup", "one.zip", env=ON_SQLITE)
    succeed("restore", "one.zip")
    succeed("keys", "revoke", "red")
    succeed("backup", "two.zip")
    monkeypatch.delenv(VARIABLE)
    succeed("restore", "two.zip")
    assert holding(serve(), key).http.get("/v1/models").status_code == 401


def test_a_restore_that_fails_half_way_changes_nothing(succeed, cli, tmp_path):
    succeed("memory", "add", "I like tea")
    succeed("backup", "good.zip")
    ZipFile(tmp_path / "good.zip").extractall(tmp_path)
    with closing(sqlite3.connect(tmp_path / "agent-smith.db")) as file:
        file.execute("DROP TABLE passages")
    with ZipFile(tmp_path / "bad.zip", "w") as bad:
        bad.write(tmp_path / "agent-smith.db", "agent-smith.db")
    succeed("memory", "add", "I like coffee")
    assert "no such table" in cli("restore", "bad.zip").stderr
    assert "coffee" in succeed("memory", "list").stdout


def test_processes_that_start_together_migrate_once(command, data_dir):
    starts = [subprocess.Popen(command("keys", "create", f"key{number}")) for number in range(4)]
    assert [start.wait() for start in starts] == [0] * 4
    assert sql(data_dir, "SELECT version_num, (SELECT count(*) FROM access_keys) FROM alembic_version") == [
        (str(FORMAT), 4)
    ]
    assert not (data_dir / "agent-smith.db").exists()


def test_the_migrations_make_the_columns_that_the_code_declares(data_dir):
    open_database(data_dir, database_url()).close()
    made = sql(
        data_dir, "SELECT table_name, column_name, is_nullable = 'YES' FROM information_schema.columns"
    )
    declared = {(table.name, one.name, one.nullable) for table in every_table() for one in table.c}
    assert {row for row in made if row[0] in {table.name for table in every_table()}} == declared


def test_commands_take_the_url_from_a_config_that_is_otherwise_broken(succeed, cli, data_dir):
    config = {"database_url": database_url(), "agent": {"max_iterations": "many"}}
    succeed("keys", "create", "red", config=config, env=ON_SQLITE)
    assert "red" in succeed("keys", "list").stdout


def test_a_server_that_had_keys_stays_locked_on_an_empty_database(succeed, serve, monkeypatch):
    succeed("keys", "create", "red")
    with new_database() as empty:
        server = serve({"database_url": empty})
        assert server.http.get("/v1/models").status_code == 401
        server.stop()


def test_doctor_checks_the_database_and_makes_nothing(succeed, cli, data_dir):
    assert "holds nothing yet" in succeed("doctor").stdout
    assert "There is no data in the database" in cli("backup").stderr
    assert sql(data_dir, "SELECT count(*) FROM pg_stat_user_tables") == [(0,)]
    succeed("memory", "add", "I like tea", env=ON_SQLITE)
    assert "agent-smith.db is not used" in succeed("doctor").stdout
    succeed("memory", "add", "I like tea")
    assert f"format {FORMAT}" in succeed("doctor").stdout


@pytest.mark.parametrize(
    ("options", "statement", "fix"),
    [
        ("ENCODING 'LATIN1' TEMPLATE template0", "SELECT 1", "ENCODING 'UTF8'"),
        ("", "CREATE TABLE alembic_version AS SELECT '3781e22d8b01' AS version_num", "a database of its own"),
        ("", "CREATE TABLE alembic_version AS SELECT '99' AS version_num", "Upgrade agent-smith"),
    ],
)
def test_a_database_that_cannot_be_used_is_refused_with_the_fix(cli, options, statement, fix):
    with new_database(options=options) as url:
        run_sql(url, statement)
        for command in (["doctor"], ["memory", "list"]):
            done = cli(*command, env={VARIABLE: url})
            assert (done.returncode, fix in done.stdout + done.stderr) == (1, True)


@pytest.mark.parametrize(
    ("url", "fix"),
    [
        ("postgresql://smith:hunter22@CLOSED/smith", "Cannot reach"),
        ("postgresql://smith:hunter22%zz@127.0.0.1/smith", "percent-encoded"),
        ("postgresql://smith:x@hunter22@127.0.0.1/smith", "percent-encoded"),
        ("postgresql://smith:x/hunter22@127.0.0.1/smith", "percent-encoded"),
        ("mysql://smith:hunter22@127.0.0.1/smith", "write it as postgresql://"),
    ],
)
def test_a_wrong_url_is_explained_without_its_password(cli, url, fix):
    url = url.replace("CLOSED", closed_port_url().removeprefix("http://"))
    for command in (["doctor"], ["keys", "list"], ["--serve", "--addr", ":0"]):
        done = cli(*command, env={VARIABLE: url})
        said = done.stdout + done.stderr
        assert (done.returncode, fix in said, "hunter22" in said, "Traceback" in said) == (
            1,
            True,
            False,
            False,
        )
