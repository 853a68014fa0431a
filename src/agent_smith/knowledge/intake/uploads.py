"""Uploaded files, which wait until they are read, and then stay as their documents' originals."""

import hashlib
import secrets
import time
from collections.abc import Collection, Iterable
from typing import Any, BinaryIO, cast

from sqlalchemy import Row, delete, func, insert, select, update

from agent_smith.errors import InvalidRequestError, SmithError, StoreUnreachableError
from agent_smith.knowledge.collections import CollectionRow, next_ids
from agent_smith.knowledge.documents import (
    HOLDS_SECRETS,
    IMPORT,
    NOT_CUT,
    UPLOAD,
    NewDocument,
    write_contents,
)
from agent_smith.knowledge.intake.versions import is_outdated
from agent_smith.knowledge.labels import free_label
from agent_smith.knowledge.records import StoredUpload
from agent_smith.store.database import LIBRARY, Database
from agent_smith.store.tables.knowledge import documents, mails

_ABANDONED_AFTER = 3600  # seconds; a younger file may belong to an upload under way in another process


def upload_name(name: str) -> str:
    """The name is only ever a label, never a path on disk."""
    source = "/".join(part for part in name.replace("\\", "/").split("/") if part not in ("", ".", ".."))
    if not source or len(source) > 1000 or any(character < " " for character in source):
        raise InvalidRequestError("A file needs a name of 1 to 1,000 characters, on one line.", param="files")
    return source


class Uploads:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.as_file = database.uploads.as_file

    def receive(
        self,
        collection: CollectionRow,
        name: str,
        content: BinaryIO,
        *,
        replace: bool,
        keep: Collection[str],
        url: str | None,
    ) -> StoredUpload:
        """`replace` spares the files labelled `keep`. What it replaces is searched until this one is read."""
        stored_name = secrets.token_hex(12)
        try:
            hashing = _Hashing(content)
            self._database.uploads.save(stored_name, cast(BinaryIO, hashing))
            digest = hashing.sum.hexdigest()
            values = {"origin": UPLOAD, "name": name, "digest": digest, "waiting": stored_name, "url": url}
            return self._record(collection, values, replace, keep)
        except StoreUnreachableError:
            raise  # the row may have been committed all the same
        except (OSError, SmithError):
            self.discard(stored_name)  # or it would keep a full disk full, or outlive its collection
            raise

    def _record(
        self, collection: CollectionRow, values: dict[str, Any], replace: bool, keep: Collection[str]
    ) -> StoredUpload:
        name, column = values["name"], documents.c
        query = select(*column["id", "source", "digest", "waiting", "original", "error", "url"]).where(
            column.collection_id == collection.id, column.name == name, column.origin.in_((UPLOAD, IMPORT))
        )
        with self._database.write(LIBRARY) as connection:
            next_ids(connection, collection.id, 0)
            namesakes = connection.execute(query.filter_by(container_id=None).order_by(column.id)).all()
            others = [row for row in namesakes if row.source not in keep]
            # Nothing is lost with the same bytes, a file that could not be read, or an address's last copy.
            needless = [
                row
                for row in namesakes
                if row.digest == values["digest"]
                or (row.error and not row.waiting)
                or (row.url and row.url == values["url"])
            ]
            replaced = list(dict.fromkeys([*(others[:1] if replace else []), *needless]))
            if replaced:
                source = replaced[0].source
                connection.execute(
                    update(documents)
                    .filter_by(id=replaced[0].id)
                    .values(error=None, included=False, **values)
                )
                connection.execute(delete(documents).where(column.id.in_([row.id for row in replaced[1:]])))
            else:
                source = free_label(connection, collection.id, name)
                connection.execute(
                    insert(documents).values(collection_id=collection.id, source=source, **values)
                )
        self.discard(*(row.waiting for row in replaced), *(row.original for row in replaced[1:]))
        return StoredUpload(name, source, others[0].source if others and others[0] not in replaced else None)

    def finish(
        self, collection: CollectionRow, document_id: int, stored_name: str | None, new: NewDocument
    ) -> bool:
        """False unless the document now has what was read."""
        column = documents.c
        # It may have been removed or uploaded again while it was being read.
        mine = (column.id == document_id) & (func.coalesce(column.waiting, column.original) == stored_name)
        with self._database.write(LIBRARY) as connection:
            row = connection.execute(
                select(*column["passage_count", "waiting", "original"]).where(mine)
            ).first()
            if row is None:
                return False
            member = connection.scalar(select(column.id).filter_by(container_id=document_id).limit(1))
            # The earlier text may be the only copy, unless it is from this file, which is now a secret.
            is_kept = (
                (row.passage_count or member) and new.error and (row.waiting or new.error != HOLDS_SECRETS)
            )
            if is_kept:
                what = "A newer upload could not be read" if row.waiting else "It could not be read again"
                values: dict[str, Any] = {"warnings": [f"{what}, so the earlier one was kept. {new.error}"]}
                values |= {"waiting": None} if row.waiting else {"reader_version": new.reader_version}
                connection.execute(update(documents).where(mine).values(values))
                unused = row.waiting
            else:
                connection.execute(update(documents).where(mine).values(original=stored_name))
                write_contents(connection, collection, {document_id: new})
                unused = row.waiting and row.original
        self.discard(unused)
        return not is_kept

    def collections_with_work_left(self) -> set[str]:
        """After a stop or an upgrade: uploads that wait or are outdated, and replies that are not cut yet."""
        uploads = select(*documents.c["collection_id", "name", "waiting", "reader_version"])
        rows = self._database.fetch(uploads.filter_by(origin=UPLOAD, container_id=None))
        uncut = select(documents.c.collection_id).join(mails).where(mails.c.quoted_digest == NOT_CUT)
        replies = self._database.fetch(uncut.where(mails.c.replies_to != "").distinct())
        return {
            row.collection_id for row in (*(one for one in rows if one.waiting or is_outdated(one)), *replies)
        }

    def discard(self, *stored_names: str | None) -> None:
        """What cannot be deleted now, `delete_unused` gets later."""
        self._database.uploads.discard([*filter(None, stored_names)])

    def discard_files_of(self, rows: Iterable[Row[Any]]) -> None:
        self.discard(*(name for row in rows for name in (row.waiting, row.original)))

    def delete_unused(self) -> None:
        old = self._database.uploads.saved_before(time.time() - _ABANDONED_AFTER)
        rows = self._database.fetch(select(*documents.c["waiting", "original"]).distinct())
        self.discard(*old.difference(*rows))


class _Hashing:
    def __init__(self, content: BinaryIO) -> None:
        self._content = content
        self.sum = hashlib.sha256()

    def read(self, size: int) -> bytes:
        self.sum.update(piece := self._content.read(size))
        return piece
