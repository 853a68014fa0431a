"""The conversation tables in memory, so that a temporary chat works like any other and touches no disk."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, Engine, StaticPool, create_engine

from agent_smith.store.tables import metadata


class Scratch:
    def __init__(self) -> None:
        self._engine: Engine | None = None
        self._lock = threading.Lock()

    @property
    def in_use(self) -> bool:
        return self._engine is not None

    @contextmanager
    def write(self, *_scope: str) -> Iterator[Connection]:
        with self._lock:
            self._engine = self._engine or _open()
            with self._engine.begin() as connection:
                yield connection

    read = write


def _open() -> Engine:
    engine = create_engine(
        "sqlite://", poolclass=StaticPool, connect_args={"check_same_thread": False}, hide_parameters=True
    )
    with engine.begin() as connection:
        connection.exec_driver_sql("PRAGMA foreign_keys = ON")
        connection.exec_driver_sql("PRAGMA temp_store = MEMORY")
        metadata.create_all(connection)
    return engine
