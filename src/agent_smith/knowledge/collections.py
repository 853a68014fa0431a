"""The collections and the folders that feed them, in the store."""

import re
import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, func, insert, select, update

from agent_smith.errors import ConflictError, InvalidRequestError, NotFoundError
from agent_smith.store.database import LIBRARY, Database
from agent_smith.store.tables.knowledge import collections, documents, folders

SHARED = ""  # the owner of a collection that every profile may read

_NAME = re.compile(r"[^\s./\\,\x00-\x1f\ud800-\udfff][^/\\,\x00-\x1f\ud800-\udfff]{0,79}(?<! )")
_ALL = select(collections).order_by(collections.c.shipped, collections.c.name)
_FOLDERS = select(folders).order_by(folders.c.id)
_VISIBLE = _ALL.where((collections.c.owner == SHARED) | (collections.c.owner == bindparam("profile")))


@dataclass(frozen=True, slots=True)
class CollectionRow:
    """A row of `collections`."""

    id: str
    name: str
    shipped: bool
    enabled: bool
    paused: bool
    revision: int
    owner: str

    @property
    def shared(self) -> bool:
        return self.owner == SHARED

    @property
    def wants_vectors(self) -> bool:
        """The user's own is searched whenever a request names it, even while it is switched off."""
        return self.enabled or not self.shipped


@dataclass(frozen=True, slots=True)
class FolderRow:
    """A row of `folders`."""

    id: int
    collection_id: str
    path: Path
    dropped: bool
    identity: str | None


def check_name(name: str) -> None:
    if name == "memory":
        raise InvalidRequestError("The name `memory` belongs to each profile's memory. Choose another.")
    if not _NAME.fullmatch(name):
        raise InvalidRequestError(
            f"{name[:100]!r} cannot name a collection. "
            "Use 1 to 80 characters with no slash or comma, and do not start with a dot or a space."
        )


class CollectionStore:
    def __init__(self, database: Database, *, shipped: bool, profile: str = SHARED) -> None:
        """Names mean the shared collections and those of `profile`."""
        self._database = database
        self._shipped = shipped
        self.profile = profile

    def seen_by(self, profile: str | None) -> "CollectionStore":
        return (
            self
            if profile is None
            else CollectionStore(self._database, shipped=self._shipped, profile=profile)
        )

    def of_all_profiles(self) -> list[CollectionRow]:
        """Of every profile: for upkeep, never for showing or searching."""
        return [CollectionRow(*row) for row in self._database.fetch(_ALL) if self._shipped or not row.shipped]

    def visible(self) -> list[CollectionRow]:
        rows = _unhidden(self._database.fetch(_VISIBLE, {"profile": self.profile}))
        return [row for row in rows if self._shipped or not row.shipped]

    def find(self, name: str) -> CollectionRow | None:
        return next((row for row in self.visible() if row.name == name), None)

    def named(self, *names: str) -> list[CollectionRow]:
        known = {row.name: row for row in self.visible()}
        for name in names:
            if name not in known:
                others = f"There are: {', '.join(known)}." if known else "There are none yet."
                raise NotFoundError(
                    f"There is no collection named {name[:100]!r}. {others} "
                    "Another profile's collection can be used only once it is shared.",
                    code="collection_not_found",
                )
        return [known[name] for name in dict.fromkeys(names)]

    def current(self, collection_id: str) -> CollectionRow:
        """The collection as it is now, whoever owns it."""
        with self._database.read() as connection:
            if row := connection.execute(select(collections).filter_by(id=collection_id)).first():
                return CollectionRow(*row)
        raise deleted_meanwhile()

    def ensure(self, name: str, *, own: bool = False) -> CollectionRow:
        """The collection of that name, made for this profile if need be. With `own`, never another's.

        It takes the place of a shipped one.
        """
        check_name(name)
        with self._database.write(LIBRARY) as connection:
            for row in _unhidden(connection.execute(_VISIBLE, {"profile": self.profile}).all()):
                if row.name == name and not row.shipped and (row.owner == self.profile or not own):
                    return row
            connection.execute(delete(collections).filter_by(name=name, owner=self.profile, shipped=True))
            return _insert(connection, name, self.profile, shipped=False)

    def ensure_shipped(self, name: str) -> CollectionRow:
        """Or the shared collection that has taken its place."""
        with self._database.write(LIBRARY) as connection:
            row = connection.execute(select(collections).filter_by(name=name, owner=SHARED)).first()
            return CollectionRow(*row) if row else _insert(connection, name, SHARED, shipped=True)

    def set_owner(self, collection: CollectionRow, owner: str) -> None:
        rival = (collections.c.name == collection.name) & (collections.c.owner == owner)
        with self._database.write(LIBRARY) as connection:
            connection.execute(delete(collections).where(rival, collections.c.shipped))
            if connection.scalar(select(collections.c.id).where(rival, collections.c.id != collection.id)):
                raise ConflictError(
                    f"Another collection named {collection.name} is shared already. "
                    "Add these files to a collection with another name, and share that."
                )
            connection.execute(update(collections).filter_by(id=collection.id).values(owner=owner))

    def change(self, collection: CollectionRow, **values: bool) -> None:
        with self._database.write(LIBRARY) as connection:
            connection.execute(update(collections).where(collections.c.id == collection.id).values(values))

    def delete(self, collection: CollectionRow) -> None:
        with self._database.write(LIBRARY) as connection:
            connection.execute(delete(collections).where(collections.c.id == collection.id))

    def folders(self, collection: CollectionRow | None = None) -> list[FolderRow]:
        return [
            FolderRow(row.id, row.collection_id, Path(row.path), row.dropped, row.identity)
            for row in self._database.fetch(_FOLDERS)
            if collection is None or row.collection_id == collection.id
        ]

    def add_folder(self, collection: CollectionRow, path: Path, *, dropped: bool = False) -> None:
        with self._database.write(LIBRARY) as connection:
            rows = connection.execute(select(folders).where(folders.c.collection_id == collection.id)).all()
            if any(path == Path(row.path) for row in rows):
                return
            connection.execute(
                insert(folders).values(collection_id=collection.id, path=str(path), dropped=dropped)
            )

    def remove_folder(self, folder: FolderRow) -> None:
        with self._database.write(LIBRARY) as connection:
            connection.execute(delete(folders).where(folders.c.id == folder.id))
            connection.execute(delete(documents).where(documents.c.origin == str(folder.id)))
            next_ids(connection, folder.collection_id, 0)

    def note_identity(self, folder: FolderRow, identity: str) -> None:
        with self._database.write(LIBRARY) as connection:
            connection.execute(update(folders).where(folders.c.id == folder.id).values(identity=identity))


def _unhidden(found: Sequence[Row[*tuple[Any, ...]]]) -> list[CollectionRow]:
    """A profile's own collection hides a shared one of the same name."""
    rows = [CollectionRow(*row) for row in found]
    own = {row.name for row in rows if not row.shared}
    return [row for row in rows if not (row.shared and row.name in own)]


def _insert(connection: Connection, name: str, owner: str, *, shipped: bool) -> CollectionRow:
    values = {"id": secrets.token_hex(8), "name": name, "shipped": shipped, "owner": owner}
    return CollectionRow(*connection.execute(insert(collections).returning(*collections.c), values).one())


def deleted_meanwhile() -> NotFoundError:
    return NotFoundError("The collection was deleted meanwhile.", code="collection_not_found")


def next_ids(connection: Connection, collection_id: str, count: int) -> int:
    """Raises the collection's revision, and returns the first of `count` passage ids never used before.

    Both follow the clock, so that even a store put back from a backup cannot repeat a number
    that an index has seen.
    """
    first = max(
        time.time_ns() // 1000, (connection.scalar(select(func.max(collections.c.revision))) or 0) + 1
    )
    raised = update(collections).where(collections.c.id == collection_id).values(revision=first + count)
    if not connection.execute(raised).rowcount:
        raise deleted_meanwhile()
    return first
