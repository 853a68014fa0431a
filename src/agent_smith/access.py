"""Access keys. Only their hashes are kept."""

import hashlib
import re
import secrets
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Row, bindparam, insert, select, update

from agent_smith.errors import (
    ConflictError,
    ForbiddenError,
    InvalidRequestError,
    NotFoundError,
    RateLimitError,
)
from agent_smith.messages import DEFAULT_PROFILE
from agent_smith.store.database import KEYS, Database
from agent_smith.store.folder import LOCKED, LOCKED_BY_DATABASE
from agent_smith.store.replicas import Replicas
from agent_smith.store.tables.keys import access_keys

Limited = Literal["requests", "answers"]

_NAME = re.compile(r"\w[\w.@-]{0,63}")
_VALID = access_keys.c.revoked_at.is_(None)
_ANY = select(select(access_keys.c.digest).exists())
_HOLDER = (
    select(*access_keys.c["name", "profile", "operator"]).where(_VALID).filter_by(digest=bindparam("digest"))
)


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
        self._marks = database.folder / LOCKED, database.folder / LOCKED_BY_DATABASE
        self._mark = database.folder / (LOCKED_BY_DATABASE if database.replicas.possible else LOCKED)

    def create(self, name: str, profile: str, *, operator: bool = False) -> str:
        """Returns the key, which cannot be read again."""
        if not _NAME.fullmatch(name):
            raise InvalidRequestError(
                f"{name[:80]!r} cannot name a key. Use up to 64 letters, digits and `_.@-`."
            )
        if not (0 < len(profile) <= 200 and profile.isprintable()):
            raise InvalidRequestError("A profile's name has 1 to 200 characters, on one line.")
        key = f"smith_{secrets.token_hex(24)}"
        with self._database.write(KEYS) as connection:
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
        with self._database.write(KEYS) as connection:
            if not (_NAME.fullmatch(name) and connection.execute(revoking).rowcount):
                raise NotFoundError(f"There is no key named {name[:80]!r}. See `agent-smith keys list`.")

    def valid(self) -> Sequence[Row[Any]]:
        return self._database.fetch(select(access_keys).where(_VALID).order_by(access_keys.c.name))

    def in_use(self) -> bool:
        """True for good once a key has been made."""
        if any(mark.exists() for mark in self._marks):
            return True
        if has_keys := bool(self._database.fetch(_ANY)[0][0]):
            with suppress(OSError):
                self._mark.touch(mode=0o600)  # it may have been made on another replica
        return has_keys

    def holder(self, key: str) -> Caller | None:
        """Every request asks, so that another process's change counts at once."""
        return next((Caller(*row) for row in self._database.fetch(_HOLDER, {"digest": _digest(key)})), None)


class KeyLimit:
    """Holds a key's limit across replicas. Each server also counts its own share, which needs no database."""

    def __init__(self, replicas: Replicas, most: int) -> None:
        self.most = most
        self._replicas = replicas

    def applies_to(self, caller: Caller) -> bool:
        return bool(caller.key_name) and self._replicas.possible

    def try_taking(self, caller: Caller, kind: Limited) -> str | None:
        """Returns what `give_back` needs."""
        return self._replicas.claim_one_of(f"{kind} of {caller.key_name}", self.most)

    def take(self, caller: Caller, kind: Limited) -> str:
        for pause in (0, 0.05):  # a place is given back just after its client has had the reply
            time.sleep(pause)
            if place := self.try_taking(caller, kind):
                return place
        raise self.reached()

    def give_back(self, place: str) -> None:
        self._replicas.release(place)

    def reached(self) -> RateLimitError:
        return RateLimitError(
            f"This key has {self.most} requests or answers under way, which is its limit "
            "(server.requests_per_key). Wait for one, or stop it.",
            code="too_many_requests",
        )


def _digest(key: str) -> str:
    """A key is 192 random bits, which a slow hash would make no harder to guess."""
    return hashlib.sha256(key.encode()).hexdigest()
