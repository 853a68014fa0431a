"""The store, which holds everything the user made. Any thread and any process may use it."""

import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import orjson
from sqlalchemy import Connection, Engine, Executable, Row

from agent_smith.errors import StoreError
from agent_smith.store.asked_questions import AskedQuestions
from agent_smith.store.replicas import Replicas
from agent_smith.store.uploaded_files import UploadedFiles

FORMAT = 2  # the number of the last migration
WAIT_SECONDS = 60  # for another writer

ENGINE_OPTIONS: dict[str, Any] = {
    "pool_use_lifo": True,  # each connection has caches of its own: keep one warm
    "json_serializer": lambda value: orjson.dumps(value).decode(),
    "json_deserializer": orjson.loads,
    "hide_parameters": True,
}

# The first steps of a write's scope.
LIBRARY, PROFILES, SETTINGS, KEYS = "library", "profiles", "settings", "keys"


class Database(ABC):
    folder: Path
    name: str  # for messages; it holds no password
    uploads: UploadedFiles
    asked_questions: AskedQuestions
    replicas: Replicas
    _engine: Engine

    @abstractmethod
    def read(self) -> AbstractContextManager[Connection]:
        """One consistent view, which no writer blocks."""

    @abstractmethod
    def write(self, *scope: str) -> AbstractContextManager[Connection]:
        """All or nothing, and on disk when the block ends. Not re-entrant.

        What the block reads within its scope stays true until it ends. A scope is a path, such as
        `PROFILES, profile, conversation`: writers take turns when one's scope begins with the other's.
        """

    def fetch(
        self, query: Executable, values: Mapping[str, Any] | None = None
    ) -> Sequence[Row[*tuple[Any, ...]]]:
        """A read of one statement, which saves the round trips that begin and end a transaction."""
        with self._explained(), self._engine.connect() as connection:
            return connection.execute(query, values).all()

    @abstractmethod
    def checkpoint(self, seconds: int = WAIT_SECONDS) -> None:
        """After a deletion: takes the deleted text out of the store's log, where that is up to us."""

    def expire(self) -> None:  # noqa: B027 - with SQLite these are in memory and in files of a fixed size
        """Erases short-lived values and asked questions whose time is over."""

    def close(self) -> None:
        self.replicas.close()
        self._engine.dispose()

    @abstractmethod
    def _explained(self) -> AbstractContextManager[None]:
        """Turns the driver's errors into `StoreError`s."""


def write_time(connection: Connection) -> float:
    """For times that are compared with each other. Replicas' own clocks differ, so they use the store's."""
    if connection.dialect.name == "sqlite":
        return time.time()
    return float(connection.exec_driver_sql("SELECT date_part('epoch', clock_timestamp())").scalar_one())


def refuse_newer(what: object, found: int) -> None:
    if found > FORMAT:
        raise StoreError(
            f"{what} has data format {found}, and this agent-smith reads up to {FORMAT}. Upgrade agent-smith."
        )
