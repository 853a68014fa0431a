"""The store as one SQLite file in the data folder."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import DatabaseError, IntegrityError

from agent_smith.errors import DiskFullError, StoreError
from agent_smith.store.asked_questions import AskedQuestionFiles
from agent_smith.store.database import ENGINE_OPTIONS, FORMAT, WAIT_SECONDS, Database, refuse_newer
from agent_smith.store.folder import FILE_NAME, UPLOADS, prepare
from agent_smith.store.replicas import Replicas
from agent_smith.store.uploaded_files import UploadFolder


class SqliteDatabase(Database):
    def __init__(self, folder: Path) -> None:
        path = folder / FILE_NAME
        self.folder, self.name = folder, str(folder)
        self.uploads, self.replicas = UploadFolder(folder / UPLOADS), Replicas()
        self.asked_questions = AskedQuestionFiles(folder)
        prepare(folder)
        self._engine = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args={"timeout": WAIT_SECONDS, "isolation_level": None},
            max_overflow=-1,
            **ENGINE_OPTIONS,
        )
        event.listen(self._engine, "connect", _configure)
        # SQLite's own wait for the write lock polls; threads queue here instead.
        self._writer = threading.Lock()
        with self.read() as connection:
            found = connection.exec_driver_sql("PRAGMA user_version").scalar_one()
        refuse_newer(path, found)
        if found < FORMAT:
            from agent_smith.store.migrate import migrate  # Alembic is slow to import

            migrate(path, FORMAT)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with self._transaction("BEGIN") as connection:
            yield connection

    @contextmanager
    def write(self, *scope: str) -> Iterator[Connection]:
        """SQLite has one writer at a time, whatever its scope."""
        with self._writer, self._transaction("BEGIN IMMEDIATE") as connection:
            yield connection

    def checkpoint(self, seconds: int = WAIT_SECONDS) -> None:
        """Empties the write-ahead log. Waits for readers."""
        with self._writer, self._explained(), self._engine.connect() as connection:
            connection.exec_driver_sql(f"PRAGMA busy_timeout = {seconds * 1000}")
            try:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
            finally:
                connection.exec_driver_sql(f"PRAGMA busy_timeout = {WAIT_SECONDS * 1000}")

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
            if not isinstance(error.orig, sqlite3.Error):  # PostgreSQL's, while rows move between the two
                raise
            if getattr(error.orig, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL:
                raise DiskFullError from error
            raise StoreError(f"Cannot use {self.folder / FILE_NAME}: {error.orig}.") from error


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    # secure_delete: what the user forgets or deletes does not linger in free pages.
    connection.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA synchronous = FULL")
    # In KiB, for each connection. The system's file cache holds the same pages once for all of them.
    connection.execute("PRAGMA cache_size = -512")
