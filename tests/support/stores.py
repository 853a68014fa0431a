"""With TEST_POSTGRES_URL, each test gets a new database on that server in the place of the SQLite file."""

import os
import secrets
import shutil
import sqlite3
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

from agent_smith.store import open_database

POSTGRES = os.environ.get("TEST_POSTGRES_URL")
VARIABLE = "AGENT_SMITH_DATABASE_URL"


def database_url():
    return os.environ.get(VARIABLE)


def open_store(data_dir):
    """The one that the test's servers and commands use."""
    return open_database(data_dir, database_url())


def run_sql(url, statement, values=None):
    import psycopg

    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement, values)
        return cursor.fetchall() if cursor.description else None


@contextmanager
def new_database(server=POSTGRES, options=""):
    """Yields its URL, or None where the tests run on SQLite."""
    if not server:
        yield None
        return
    name = f"test_{secrets.token_hex(6)}"
    run_sql(server, f"CREATE DATABASE {name} {options}")
    try:
        yield urlsplit(server)._replace(path=f"/{name}").geturl()
    finally:
        run_sql(server, f"DROP DATABASE {name} WITH (FORCE)")


def sql(data_dir, statement):
    """Behind the product's back, on either store."""
    if url := database_url():
        return run_sql(url, statement)
    with closing(sqlite3.connect(data_dir / "agent-smith.db", isolation_level=None, timeout=60)) as file:
        return file.execute(statement).fetchall()


def stored_bytes(data_dir):
    """The SQLite file with its log, or every row in PostgreSQL but those that pass answers on."""
    if not (url := database_url()):
        return b"".join(path.read_bytes() for path in data_dir.glob("agent-smith.db*"))
    lasting = "SELECT relname FROM pg_stat_user_tables WHERE relname NOT IN ('answer_events', 'short_lived')"
    rows = [row for (table,) in run_sql(url, lasting) for row in run_sql(url, f"SELECT * FROM {table}")]
    return b"\n".join(
        value if isinstance(value, bytes) else str(value).encode() for row in rows for value in row
    )


def uploaded_files(data_dir):
    """Their contents."""
    if url := database_url():
        whole = "SELECT string_agg(content, '' ORDER BY position) FROM upload_pieces GROUP BY name"
        return sorted(content for (content,) in run_sql(url, whole))
    return sorted(path.read_bytes() for path in (data_dir / "uploads").iterdir())


def holds(data_dir, content):
    files = (path.read_bytes() for path in data_dir.rglob("*") if path.is_file())
    return any(content in stored for stored in (*files, stored_bytes(data_dir)))


def lose_everything(data_dir):
    shutil.rmtree(data_dir)
    if url := database_url():
        run_sql(url, "DROP SCHEMA public CASCADE; CREATE SCHEMA public")
