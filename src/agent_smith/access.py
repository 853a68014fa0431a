"""Access keys. Only their hashes are kept."""

import hashlib
import re
import secrets
import sqlite3
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sqlalchemy import Row, insert, select, update

from agent_smith.errors import ConflictError, ForbiddenError, InvalidRequestError, NotFoundError, StoreError
from agent_smith.messages import DEFAULT_PROFILE
from agent_smith.store.database import Database
from agent_smith.store.folder import LOCKED
from agent_smith.store.tables.keys import access_keys

_NAME = re.compile(r"\w[\w.@-]{0,63}")
_VALID = access_keys.c.revoked_at.is_(None)


@dataclass(frozen=True, slots=True)
class Caller:
    """Whom a request comes from. The defaults describe the machine's owner, who needs no key."""

    key_name: str = ""
    profile: str | None = None  # None: free to choose
    operator: bool = True

    def profile_for(self, asked: str | None) -> str:
        if self.profile and asked and asked != self.profile:
            raise ForbiddenError(
                f"This key belongs to the profile `{self.profile}`. Leave `profile_id` out.",
                code="foreign_profile",
                param="profile_id",
            )
        return self.profile or asked or DEFAULT_PROFILE


OWNER = Caller()


class AccessKeys:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._mark = database.path.with_name(LOCKED)

    def create(self, name: str, profile: str, *, operator: bool = False) -> str:
        """Returns the key, which cannot be read again."""
        if not _NAME.fullmatch(name):
            raise InvalidRequestError(
                f"{name[:80]!r} cannot name a key. Use up to 64 letters, digits and `_.@-`."
            )
        if not (0 < len(profile) <= 200 and profile.isprintable()):
            raise InvalidRequestError("A profile's name has 1 to 200 characters, on one line.")
        key = f"smith_{secrets.token_hex(24)}"
        with self._database.write() as connection:
            if connection.execute(select(access_keys).where(_VALID).filter_by(name=name)).first():
                raise ConflictError(
                    f"There is a key named {name} already. Revoke it, or choose another name."
                )
            connection.execute(
                insert(access_keys).values(
                    digest=_digest(key), name=name, profile=profile, operator=operator, created_at=time.time()
                )
            )
            self._mark.touch(mode=0o600)
        return key

    def revoke(self, name: str) -> None:
        revoking = update(access_keys).where(_VALID).filter_by(name=name).values(revoked_at=time.time())
        with self._database.write() as connection:
            if not (_NAME.fullmatch(name) and connection.execute(revoking).rowcount):
                raise NotFoundError(f"There is no key named {name[:80]!r}. See `agent-smith keys list`.")

    def valid(self) -> Sequence[Row[Any]]:
        with self._database.read() as connection:
            return connection.execute(select(access_keys).where(_VALID).order_by(access_keys.c.name)).all()

    def in_use(self) -> bool:
        """True for good once a key has been made."""
        return bool(self._look_up("SELECT 1 FROM access_keys LIMIT 1")) or self._mark.exists()

    def holder(self, key: str) -> Caller | None:
        query = "SELECT name, profile, operator FROM access_keys WHERE digest = ? AND revoked_at IS NULL"
        rows = self._look_up(query, _digest(key))
        return next((Caller(name, profile, bool(operator)) for name, profile, operator in rows), None)

    def close(self) -> None:
        if "_file" in vars(self):
            self._file.close()

    @cached_property
    def _file(self) -> sqlite3.Connection:
        return sqlite3.connect(self._database.path, isolation_level=None, check_same_thread=False)

    def _look_up(self, query: str, *values: str) -> list[Any]:
        """Every request asks, so that another process's change counts at once. SQLAlchemy would be slower."""
        try:
            return self._file.execute(query, values).fetchall()
        except sqlite3.Error as error:
            raise StoreError(f"Cannot read the access keys: {error}. Run `agent-smith doctor`.") from error


def _digest(key: str) -> str:
    """A key is 192 random bits, which a slow hash would make no harder to guess."""
    return hashlib.sha256(key.encode()).hexdigest()
