"""Uploaded files wait on disk until they are read, so an upload returns at once and outlives a kill."""

import os
import secrets
import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from sqlalchemy import delete, insert, select, update

from agent_smith.errors import InvalidRequestError, SmithError
from agent_smith.knowledge.collections import CollectionRow, next_ids
from agent_smith.knowledge.documents import UPLOAD, NewDocument, save_documents
from agent_smith.store.database import Database
from agent_smith.store.folder import UPLOADS
from agent_smith.store.tables.knowledge import documents

_ABANDONED_AFTER = 3600  # seconds; a younger file may belong to an upload under way in another process


def source_name(name: str) -> str:
    """The name is only ever a label, never a path on disk."""
    source = "/".join(part for part in name.replace("\\", "/").split("/") if part not in ("", ".", ".."))
    if not source or len(source) > 1000 or any(character < " " for character in source):
        raise InvalidRequestError("A file needs a name of 1 to 1,000 characters, on one line.", param="files")
    return source


class Uploads:
    def __init__(self, database: Database, data_dir: Path) -> None:
        self._database = database
        self._folder = data_dir / UPLOADS

    def path(self, stored_name: str) -> Path:
        return self._folder / stored_name

    def receive(self, collection: CollectionRow, source: str, content: BinaryIO) -> None:
        """An earlier upload of the same name stays searchable until this one has been read."""
        stored_name = secrets.token_hex(12)
        self._folder.mkdir(exist_ok=True)
        try:
            with self.path(stored_name).open("wb") as file:
                shutil.copyfileobj(content, file)
                file.flush()
                os.fsync(file.fileno())  # it may be the only copy
            earlier = self._record(collection, source, stored_name)
        except (OSError, SmithError):
            self.discard(stored_name)  # or it would keep a full disk full, or outlive its collection
            raise
        if earlier:
            self.discard(earlier)

    def _record(self, collection: CollectionRow, source: str, stored_name: str) -> str | None:
        """Returns the stored_name of the unread upload that this one replaces."""
        key = {"collection_id": collection.id, "origin": UPLOAD, "source": source}
        with self._database.write() as connection:
            next_ids(connection, collection.id, 0)
            earlier = connection.execute(select(documents.c.id, documents.c.waiting).filter_by(**key)).first()
            if earlier:
                connection.execute(update(documents).filter_by(id=earlier.id).values(waiting=stored_name))
            else:
                connection.execute(insert(documents).values(waiting=stored_name, **key))
        return earlier.waiting if earlier else None

    def finish(self, collection: CollectionRow, stored_name: str, new: NewDocument) -> None:
        with self._database.write() as connection:
            # It may have been removed, cancelled or uploaded again while it was being read.
            mine = select(documents.c.passage_count).filter_by(
                collection_id=collection.id, source=new.source, waiting=stored_name
            )
            kept = connection.scalar(mine)
            if kept and new.error:  # the earlier upload may be the only copy
                warning = f"A newer upload could not be read, so the earlier one was kept. {new.error}"
                connection.execute(
                    update(documents).filter_by(waiting=stored_name).values(waiting=None, warnings=[warning])
                )
            elif kept is not None:
                save_documents(connection, collection, [new])
        self.discard(stored_name)

    def cancel(self, collection: CollectionRow) -> None:
        waiting = (documents.c.collection_id == collection.id) & documents.c.waiting.is_not(None)
        with self._database.write() as connection:
            stored_names = connection.scalars(select(documents.c.waiting).where(waiting)).all()
            connection.execute(delete(documents).where(waiting, documents.c.passage_count == 0))
            connection.execute(update(documents).where(waiting).values(waiting=None))
        for stored_name in stored_names:
            self.discard(stored_name)

    def discard(self, stored_name: str) -> None:
        with suppress(OSError):  # gone already, or on Windows still open; `delete_unused` gets it later
            self.path(stored_name).unlink()

    def delete_unused(self) -> None:
        with self._database.read() as connection:
            wanted = set(connection.scalars(select(documents.c.waiting).distinct()))
        for path in self._folder.glob("*"):
            with suppress(FileNotFoundError):
                if path.name not in wanted and path.stat().st_mtime < time.time() - _ABANDONED_AFTER:
                    self.discard(path.name)
