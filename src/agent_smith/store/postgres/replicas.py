"""Replicas work together through PostgreSQL's advisory locks and notifications, and nothing else."""

import logging
import secrets
import threading
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any

import orjson
import psycopg
from sqlalchemy import Connection, text

from agent_smith.errors import StoreError
from agent_smith.store.database import Database
from agent_smith.store.postgres.claims import Claims
from agent_smith.store.postgres.connecting import connect
from agent_smith.store.postgres.short_lived import ShortLivedRows
from agent_smith.store.replicas import RECONNECTED, Replicas, ShortLived

log = logging.getLogger(__name__)

_CHANNEL = "agent_smith"
_NOTIFY = text("SELECT pg_notify(:channel, :announcement)")
_CHECK_SECONDS = 1.0
_RECONNECT_SECONDS = 0.2


def announcement(sender: str, topic: str, *facts: Any) -> dict[str, str]:
    """The arguments of `pg_notify`."""
    return {"channel": _CHANNEL, "announcement": orjson.dumps([sender, topic, *facts]).decode()}


class PostgresReplicas(Replicas):
    possible = True

    def __init__(self, database: Database, url: str) -> None:
        self._database, self._url = database, url
        self._name = secrets.token_hex(6)
        self._claims = Claims(url)
        self._listeners: defaultdict[str, list[Callable[..., object]]] = defaultdict(list)
        self._closed, self._listening = threading.Event(), threading.Event()

    def claim(self, name: str) -> bool:
        return self._claims.claim(name)

    def release(self, name: str) -> None:
        self._claims.release(name)

    def claimed_elsewhere(self, names: Collection[str]) -> set[str]:
        return self._claims.claimed_elsewhere(names)

    def claim_one_of(self, group: str, size: int) -> str | None:
        return self._claims.claim_one_of(group, size)

    def announce(self, topic: str, *facts: Any, within: Connection | None = None) -> None:
        if within:
            within.execute(_NOTIFY, announcement(self._name, topic, *facts))
        else:
            with suppress(StoreError):  # the others catch up when they can reach the database again
                self._database.fetch(_NOTIFY, announcement(self._name, topic, *facts))

    def listen(self, topic: str, listener: Callable[..., object]) -> None:
        is_first = not self._listeners
        self._listeners[topic].append(listener)
        if is_first:
            threading.Thread(target=self._keep_listening, daemon=True).start()
            self._listening.wait(_CHECK_SECONDS)

    def short_lived(self, name: str, kind: Any, most: int, seconds: float) -> ShortLived[Any]:
        return ShortLivedRows(self._database, name, kind, seconds)

    def close(self) -> None:
        self._closed.set()
        self._claims.close()

    def _keep_listening(self) -> None:
        is_down = False
        while not self._closed.is_set():
            try:
                with connect(self._url) as connection:
                    connection.execute(f"LISTEN {_CHANNEL}")
                    self._listening.set()
                    if is_down:
                        log.info("The database can be reached again.")
                        self._claims.keep()
                        self._tell(RECONNECTED)
                    is_down = False
                    self._hear(connection)
            except psycopg.Error as error:
                if not (is_down or self._closed.is_set()):
                    log.warning("The database cannot be reached: %s", str(error).partition("\n")[0])
                is_down = True
                self._closed.wait(_RECONNECT_SECONDS)

    def _hear(self, connection: psycopg.Connection[Any]) -> None:
        while not self._closed.is_set():
            for notification in connection.notifies(timeout=_CHECK_SECONDS):
                sender, topic, *facts = orjson.loads(notification.payload)
                if sender != self._name:
                    self._tell(topic, *facts)
            self._claims.keep()

    def _tell(self, topic: str, *facts: Any) -> None:
        for listener in () if self._closed.is_set() else self._listeners.get(topic, ()):
            try:
                listener(*facts)
            except Exception:
                log.exception("Another replica's announcement was not followed")
