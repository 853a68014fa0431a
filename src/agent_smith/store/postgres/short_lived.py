"""Short-lived values in an unlogged table, which stays out of PostgreSQL's log and its archives."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import text

from agent_smith.errors import StoreError
from agent_smith.store.database import Database
from agent_smith.store.replicas import ShortLived, T

_LONGEST = 3600  # seconds: they may quote a file that is then deleted
_GET = text("SELECT key, value FROM short_lived WHERE key = ANY(:keys) AND expires_at > now()")
_PUT = text("""
    INSERT INTO short_lived
    SELECT *, now() + make_interval(secs => :seconds)
    FROM unnest(CAST(:keys AS text[]), CAST(:values AS bytea[]))
    ON CONFLICT (key) DO UPDATE SET value = excluded.value, expires_at = excluded.expires_at RETURNING 1
""")
_DROP = text("DELETE FROM short_lived WHERE key = :key RETURNING 1")
_EXPIRE = text("DELETE FROM short_lived WHERE expires_at < now() RETURNING 1")


class ShortLivedRows(ShortLived[T]):
    def __init__(self, database: Database, name: str, kind: Any, seconds: float) -> None:
        self._database, self._name, self._kind, self._seconds = database, name, kind, min(seconds, _LONGEST)

    def get(self, keys: Collection[str]) -> dict[str, T]:
        wanted = {self._stored(key): key for key in keys}
        rows = self._database.fetch(_GET, {"keys": [*wanted]}) if wanted else ()
        return {wanted[key]: self._adapter.validate_json(value) for key, value in rows}

    def put(self, values: Mapping[str, T]) -> None:
        """Nothing fails for want of them."""
        rows = {self._stored(key): self._adapter.dump_json(values[key]) for key in sorted(values)}
        if rows:
            with suppress(StoreError):
                self._database.fetch(
                    _PUT, {"keys": [*rows], "values": [*rows.values()], "seconds": self._seconds}
                )

    def drop(self, key: str) -> None:
        self._database.fetch(_DROP, {"key": self._stored(key)})

    @cached_property
    def _adapter(self) -> TypeAdapter[T]:
        return TypeAdapter(self._kind)

    def _stored(self, key: str) -> str:
        return sha256(ascii((self._name, key)).encode()).hexdigest()


def expire(database: Database) -> None:
    database.fetch(_EXPIRE)
