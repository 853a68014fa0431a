"""The one SQLite file that holds everything the user made. Any thread and any process may use it."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import orjson
from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import DatabaseError, IntegrityError

from agent_smith.errors import DiskFullError, StoreError
from agent_smith.store.folder import FILE_NAME, prepare

FORMAT = 2  # the number of the last migration
_PATIENCE = 60  # seconds to wait for another process


class Database:
    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        prepare(folder)
        self._engine = create_engine(
            URL.create("sqlite", database=str(self.path)),
            connect_args={"timeout": _PATIENCE, "isolation_level": None},
            max_overflow=-1,
            pool_use_lifo=True,  # each connection has a page cache of its own: keep one warm, not five
            json_serializer=lambda value: orjson.dumps(value).decode(),
            json_deserializer=orjson.loads,
            hide_parameters=True,
        )
        event.listen(self._engine, "connect", _configure)
        # SQLite's own wait for the write lock polls; threads queue here instead.
        self._writer = threading.Lock()
        with self.read() as connection:
            found = connection.exec_driver_sql("PRAGMA user_version").scalar_one()
        refuse_newer(self.path, found)
        if found < FORMAT:
            from agent_smith.store.migrate import migrate  # Alembic is slow to import

            migrate(self.path, FORMAT)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent view, which no writer blocks."""
        with self._transaction("BEGIN") as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """All or nothing, and on disk when the block ends. Not re-entrant."""
        with self._writer, self._transaction("BEGIN IMMEDIATE") as connection:
            yield connection

    def checkpoint(self, seconds: int = _PATIENCE) -> None:
        """Empties the write-ahead log, in which deleted text would otherwise linger. Waits for readers."""
        with self._writer, self._explained(), self._engine.connect() as connection:
            connection.exec_driver_sql(f"PRAGMA busy_timeout = {seconds * 1000}")
            try:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
            finally:
                connection.exec_driver_sql(f"PRAGMA busy_timeout = {_PATIENCE * 1000}")

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        with self._explained(), self._engine.begin() as connection:
            connection.exec_driver_sql(begin)
            yield connection

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except IntegrityError:
            raise
        except DatabaseError as error:
            if getattr(error.orig, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL:
                raise DiskFullError from error
            raise StoreError(f"Cannot use {self.path}: {error.orig}.") from error


def refuse_newer(path: Path, found: int) -> None:
    if found > FORMAT:
        raise StoreError(
            f"{path} has data format {found}, and this agent-smith reads up to {FORMAT}. Upgrade agent-smith."
        )


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    # secure_delete: what the user forgets or deletes does not linger in free pages.
    connection.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA synchronous = FULL")
    # In KiB, for each connection. The system's file cache holds the same pages once for all of them.
    connection.execute("PRAGMA cache_size = -512")
