"""Transactions on PostgreSQL. Writers of different scopes work side by side."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from sqlalchemy import Connection, Engine, Executable, Row, create_engine, event
from sqlalchemy.exc import DBAPIError

from agent_smith.errors import StoreError, StoreUnreachableError
from agent_smith.store.database import ENGINE_OPTIONS, FORMAT, WAIT_SECONDS, Database, refuse_newer
from agent_smith.store.folder import prepare
from agent_smith.store.postgres import asked_questions, short_lived
from agent_smith.store.postgres.connecting import FROZEN_SECONDS, connect, described, explained, lock_number
from agent_smith.store.postgres.replicas import PostgresReplicas
from agent_smith.store.postgres.uploaded_files import UploadTable

POOL_SIZE = 12


class PostgresDatabase(Database):
    def __init__(self, folder: Path, url: str) -> None:
        self.folder, self.name = folder, described(url)
        prepare(folder, with_store=False)
        self._engine = _engine_for(url)
        self.uploads, self.replicas = UploadTable(self), PostgresReplicas(self, url)
        self.asked_questions = asked_questions.AskedQuestionRows(self)
        # Writers queue here without a connection: those of a profile that is held up take one, and readers
        # always have some.
        self._writers = threading.Semaphore(POOL_SIZE - 4)
        self._queues: WeakValueDictionary[tuple[str, ...], threading.Lock] = WeakValueDictionary()
        self._queues_lock = threading.Lock()
        if stored_format(url) < FORMAT:
            from agent_smith.store.migrate import upgrade  # Alembic is slow to import

            try:
                with self.write() as connection:  # of replicas that start together, the first does the work
                    upgrade(connection)
            except StoreError as error:
                raise StoreError(
                    f"Cannot bring {self.name} to data format {FORMAT}. {error} It is as it was. "
                    "agent-smith needs a database of its own, in which its user may create tables."
                ) from error

    def read(self) -> AbstractContextManager[Connection]:
        return self._transaction("BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY")

    @contextmanager
    def write(self, *scope: str) -> Iterator[Connection]:
        """Locks its scope, and shares the lock of each scope around it. The order rules out a deadlock."""
        around = "".join(
            f"SELECT pg_advisory_xact_lock_shared({lock_number('write', *scope[:steps])});"
            for steps in range(len(scope))
        )
        own = f"SELECT pg_advisory_xact_lock({lock_number('write', *scope)})"
        if scope:  # a restore, which has none, may be busy with files for longer
            own += f"; SET LOCAL idle_in_transaction_session_timeout = '{FROZEN_SECONDS}s'"
        with self._queues_lock:
            queue = self._queues.setdefault(scope[:2], threading.Lock())
        with (
            queue,
            self._writers,
            self._transaction(f"BEGIN ISOLATION LEVEL READ COMMITTED;{around}{own}") as connection,
        ):
            yield connection

    def fetch(
        self, query: Executable, values: Mapping[str, Any] | None = None
    ) -> Sequence[Row[*tuple[Any, ...]]]:
        try:
            return super().fetch(query, values)
        except StoreUnreachableError as error:
            if not _was_stale(error):
                raise
            return super().fetch(query, values)

    def checkpoint(self, seconds: int = WAIT_SECONDS) -> None:
        """PostgreSQL's log, and the space of deleted rows, are reused as the server sees fit."""

    def expire(self) -> None:
        short_lived.expire(self)
        asked_questions.expire(self)

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        try:
            connection = self._begin(begin)
        except StoreUnreachableError as error:
            if not _was_stale(error):
                raise
            connection = self._begin(begin)
        with explained(), connection:
            yield connection
            connection.commit()

    def _begin(self, statements: str) -> Connection:
        with explained():
            connection = self._engine.connect()
            try:
                connection.exec_driver_sql(statements)  # several, in one round trip
            except BaseException:
                connection.close()
                raise
        return connection

    def _explained(self) -> AbstractContextManager[None]:
        return explained()


def _was_stale(error: StoreUnreachableError) -> bool:
    """The connection dates from before a restart of the server. The pool has now dropped all such."""
    return isinstance(error.__cause__, DBAPIError) and error.__cause__.connection_invalidated


def _engine_for(url: str) -> Engine:
    engine = create_engine(
        "postgresql+psycopg://",
        pool_size=POOL_SIZE,
        max_overflow=0,
        pool_timeout=WAIT_SECONDS,
        use_native_hstore=False,
        **ENGINE_OPTIONS,
    )
    # libpq reads the URL, so that all of its options work, and several hosts.
    event.listen(engine, "do_connect", lambda _dialect, _record, _args, given: connect(url, given["context"]))
    return engine


def stored_format(url: str) -> int:
    """0 for a database without our tables. Changes nothing, and refuses one that cannot be used."""
    name = described(url)
    try:
        with explained(), connect(url) as connection:
            encoding = connection.info.parameter_status("server_encoding")
            marked = connection.execute(
                "SELECT 1 WHERE to_regclass('alembic_version') IS NOT NULL"
            ).fetchone()
            row = marked and connection.execute("SELECT version_num FROM alembic_version").fetchone()
    except StoreUnreachableError as error:
        reason = error.reason.rpartition("FATAL:")[2].strip()
        raise StoreError(f"Cannot reach {name}: {reason}. Start it, or correct database_url.") from error
    if encoding != "UTF8":
        raise StoreError(f"The encoding of {name} is {encoding}. Create it with ENCODING 'UTF8'.")
    found = row[0] if row else "0"
    if not (found.isdecimal() and len(found) < 4):
        raise StoreError(f"Another program has its tables in {name}. Give agent-smith a database of its own.")
    refuse_newer(name, int(found))
    return int(found)
