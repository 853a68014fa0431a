"""Chooses between the SQLite file and PostgreSQL."""

from importlib.util import find_spec
from pathlib import Path

from agent_smith.errors import StoreError
from agent_smith.store.database import Database
from agent_smith.store.sqlite import SqliteDatabase


def open_database(folder: Path, url: str | None = None) -> Database:
    """Makes or migrates the tables. With a `url`, the folder holds only what is derived from them."""
    if url is None:
        return SqliteDatabase(folder)
    require_driver()
    from agent_smith.store.postgres.database import PostgresDatabase

    return PostgresDatabase(folder, url)


def store_name(folder: Path, url: str | None) -> str:
    """For messages."""
    if url is None:
        return str(folder)
    require_driver()
    from agent_smith.store.postgres.connecting import described

    return described(url)


def require_driver() -> None:
    if find_spec("psycopg") is None:
        raise StoreError(
            "database_url is set, but this agent-smith was installed without the `postgres` extra. "
            "In its checkout, run: pip install '.[postgres]'"
        )
