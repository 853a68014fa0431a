"""Claims are advisory locks on one connection, so PostgreSQL frees them when their replica dies."""

import threading
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import psycopg

from agent_smith.errors import StoreError
from agent_smith.store.postgres.connecting import FROZEN_SECONDS, connect, explained, lock_number

_FIRST_FREE = """
    SELECT number FROM (SELECT generate_series(%(first)s::bigint, %(last)s::bigint) AS number) AS places
    WHERE CASE WHEN number = ANY(%(ours)s::bigint[]) THEN false ELSE pg_try_advisory_lock(number) END LIMIT 1
"""
_EACH_FREE = "SELECT number FROM unnest(%s::bigint[]) AS number WHERE pg_try_advisory_lock(number)"
_HOLDERS = """
    SELECT number, pid FROM pg_locks, LATERAL (SELECT classid::bigint << 32 | objid::bigint AS number) AS key
    WHERE locktype = 'advisory' AND granted AND pid <> pg_backend_pid() AND number = ANY(%s::bigint[])
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
"""
_HELD_BY_OTHERS = f"SELECT number FROM ({_HOLDERS}) AS holders"
_END_HOLDER = f"SELECT pg_terminate_backend(pid, 1000) FROM ({_HOLDERS} AND pid = %s LIMIT 1) AS ours"


class Claims:
    def __init__(self, url: str) -> None:
        self._url = url
        self._connection: psycopg.Connection[Any] | None = None
        self._process = 0  # that serves the connection
        self._lock = threading.Lock()
        self._held: dict[str, int] = {}
        self._lost: dict[str, int] = {}  # with a connection, while their work goes on
        self._closed = False

    def claim(self, name: str) -> bool:
        number = lock_number("claim", name)
        with self._lock:
            self._lost.pop(name, None)
            if name not in self._held and self._numbers(_EACH_FREE, ([number],)):
                self._held[name] = number
            return name in self._held

    def claim_one_of(self, group: str, size: int) -> str | None:
        first = lock_number("group", group) >> 1  # leaves room above it
        with self._lock:
            ours = [n for n in (*self._held.values(), *self._lost.values()) if first <= n < first + size]
            for number in self._numbers(
                _FIRST_FREE, {"first": first, "last": first + size - 1, "ours": ours}
            ):
                self._held[name := f"{group} {number}"] = number
                return name
        return None

    def release(self, name: str) -> None:
        with self._lock:
            self._lost.pop(name, None)
            if (number := self._held.pop(name, None)) is not None and self._connection:
                try:
                    self._connection.execute("SELECT pg_advisory_unlock(%s::bigint)", (number,))
                except psycopg.Error:
                    self._connection.close()

    def claimed_elsewhere(self, names: Collection[str]) -> set[str]:
        by_number = {lock_number("claim", name): name for name in names}
        with self._lock:
            return {by_number[n] for n in self._numbers(_HELD_BY_OTHERS, ([*by_number],))} if names else set()

    def keep(self) -> None:
        """Notices a lost connection, and takes the claims again."""
        with self._lock, suppress(StoreError):
            if self._connection:
                self._regained(self._numbers(_EACH_FREE, ([*self._lost.values()],)))

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self._connection:
                self._connection.close()

    def _numbers(self, query: str, values: Any) -> list[int]:
        with explained():
            if self._connection:
                with suppress(psycopg.OperationalError):  # it dates from before a restart of the server
                    return [number for (number,) in self._connection.execute(query, values)]
            return [number for (number,) in self._reconnect().execute(query, values)]

    def _reconnect(self) -> psycopg.Connection[Any]:
        if self._closed:
            raise StoreError("The database was closed.")
        if self._connection:
            self._connection.close()
        self._lost, self._held = self._lost | self._held, {}
        connection = self._connection = connect(self._url)
        # A replica that is frozen, and so no longer calls `keep`, loses its claims too.
        connection.execute(f"SET idle_session_timeout = '{FROZEN_SECONDS}s'")
        wanted = [*self._lost.values()]
        # The server may not have noticed that the last connection broke.
        connection.execute(_END_HOLDER, (wanted, self._process))
        self._process = connection.execute("SELECT pg_backend_pid()").fetchall()[0][0]
        self._regained([number for (number,) in connection.execute(_EACH_FREE, (wanted,))])
        return connection

    def _regained(self, numbers: Collection[int]) -> None:
        self._held |= {name: number for name, number in self._lost.items() if number in numbers}
        self._lost = {name: number for name, number in self._lost.items() if name not in self._held}
