"""The collections and the folders that feed them, in the store."""

import re
import secrets
import time
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection, bindparam, delete, exists, func, insert, select, update

from agent_smith.errors import InvalidRequestError, NotFoundError
from agent_smith.store.database import Database
from agent_smith.store.tables.keys import access_keys
from agent_smith.store.tables.knowledge import collections, documents, folders

SHARED = ""  # the owner of a collection that every profile may read

_NAME = re.compile(r"[^\s./\\,\x00-\x1f\ud800-\udfff][^/\\,\x00-\x1f\ud800-\udfff]{0,79}(?<! )")
_ALL = select(collections).order_by(collections.c.shipped, collections.c.name)
# Until there are access keys, all profiles are one person's.
_VISIBLE = _ALL.where(
    (collections.c.owner == SHARED)
    | (collections.c.owner == bindparam("profile"))
    | ~exists(select(access_keys.c.digest))
)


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
        self._profile = profile

    def seen_by(self, profile: str | None) -> "CollectionStore":
        return (
            self
            if profile is None
            else CollectionStore(self._database, shipped=self._shipped, profile=profile)
        )

    def of_all_profiles(self) -> list[CollectionRow]:
        """Of every profile: for upkeep, never for showing or searching."""
        with self._database.read() as connection:
            return [
                CollectionRow(*row) for row in connection.execute(_ALL) if self._shipped or not row.shipped
            ]

    def visible(self) -> list[CollectionRow]:
        with self._database.read() as connection:
            return [
                collection
                for collection in self._visible(connection)
                if self._shipped or not collection.shipped
            ]

    def _visible(self, connection: Connection) -> list[CollectionRow]:
        """A profile's own collection hides a shared one that has since taken its name."""
        rows = [CollectionRow(*row) for row in connection.execute(_VISIBLE, {"profile": self._profile})]
        own = {collection.name for collection in rows if collection.owner}
        return [collection for collection in rows if collection.owner or collection.name not in own]

    def named(self, *names: str) -> list[CollectionRow]:
        known = {collection.name: collection for collection in self.visible()}
        for name in names:
            if name not in known:
                others = (
                    f"There are: {', '.join(known)}." if known else "Add one with `agent-smith docs add`."
                )
                raise NotFoundError(
                    f"There is no collection named {name[:100]!r}. {others}", code="collection_not_found"
                )
        return [known[name] for name in dict.fromkeys(names)]

    def ensure(self, name: str, *, shipped: bool = False, private: bool = False) -> CollectionRow:
        """The collection of that name, made if need be. The user's own takes a shipped one's place."""
        check_name(name)
        owner = self._profile if private else SHARED
        named = (collections.c.name == name) & (collections.c.owner == owner)
        with self._database.write() as connection:
            if not shipped:
                for collection in self._visible(connection):
                    if collection.name == name and not collection.shipped:
                        return collection
                connection.execute(delete(collections).where(named, collections.c.shipped))
            if connection.scalar(select(collections.c.id).where(named)) is None:
                values = {"id": secrets.token_hex(8), "name": name, "shipped": shipped, "owner": owner}
                connection.execute(insert(collections), values)
            return CollectionRow(*connection.execute(select(collections).where(named)).one())

    def change(self, collection: CollectionRow, **values: bool | str) -> None:
        with self._database.write() as connection:
            connection.execute(update(collections).where(collections.c.id == collection.id).values(values))

    def delete(self, collection: CollectionRow) -> None:
        with self._database.write() as connection:
            connection.execute(delete(collections).where(collections.c.id == collection.id))

    def folders(self, collection: CollectionRow | None = None) -> list[FolderRow]:
        with self._database.read() as connection:
            rows = connection.execute(select(folders).order_by(folders.c.id)).all()
        return [
            FolderRow(row.id, row.collection_id, Path(row.path), row.dropped, row.identity)
            for row in rows
            if collection is None or row.collection_id == collection.id
        ]

    def add_folder(self, collection: CollectionRow, path: Path, *, dropped: bool = False) -> None:
        with self._database.write() as connection:
            rows = connection.execute(select(folders).where(folders.c.collection_id == collection.id)).all()
            if any(path == Path(row.path) for row in rows):
                return
            connection.execute(
                insert(folders).values(collection_id=collection.id, path=str(path), dropped=dropped)
            )

    def remove_folder(self, folder: FolderRow) -> None:
        with self._database.write() as connection:
            connection.execute(delete(folders).where(folders.c.id == folder.id))
            connection.execute(delete(documents).where(documents.c.origin == str(folder.id)))
            next_ids(connection, folder.collection_id, 0)

    def note_identity(self, folder: FolderRow, identity: str) -> None:
        with self._database.write() as connection:
            connection.execute(update(folders).where(folders.c.id == folder.id).values(identity=identity))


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
        raise NotFoundError("The collection was deleted meanwhile.", code="collection_not_found")
    return first
