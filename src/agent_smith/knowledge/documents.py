"""Documents and their passages, in the store."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, func, insert, select, update

from agent_smith.errors import NotFoundError
from agent_smith.knowledge.chunking import Passage
from agent_smith.knowledge.collections import CollectionRow, next_ids
from agent_smith.knowledge.labels import free_label
from agent_smith.knowledge.records import ExtractedText, FileStatus, Place
from agent_smith.knowledge.whole.file import WholeFile
from agent_smith.readers import Document
from agent_smith.store.database import LIBRARY, Database
from agent_smith.store.tables.knowledge import documents, embeddings, folders, mails, passages

UPLOAD, IMPORT, SHIPPED = "upload", "import", "shipped"  # origins; any other is a folder's id
HOLDS_SECRETS = "It holds passwords or keys, so it was left out."
PASSWORDS_BLANKED = "A table's passwords were left out."
NOT_CUT = "?"  # in the place of the digest of what a reply quotes

_PATIENCE = 5  # seconds for which a long read, such as a backup, may make a purge hold up every writer
_SUMMARY = [column for column in documents.c if column.name not in ("text", "page_starts")]
_PASSAGES = select(passages, documents.c.source, documents.c.first_passage).join_from(passages, documents)
_BY_ID = _PASSAGES.where(passages.c.id.in_(bindparam("ids", expanding=True)))
_INSERT = insert(documents).returning(documents.c.id)
_UPDATE = update(documents).where(documents.c.id == bindparam("key"))
_CLEAR = delete(passages).where(passages.c.document_id == bindparam("key"))
_CLEAR_MAIL = delete(mails).where(mails.c.document_id == bindparam("key"))


@dataclass(frozen=True, slots=True)
class NewDocument:
    """A file as it was just read."""

    origin: str
    name: str
    digest: str = ""
    signature: str = ""
    document: Document = field(default_factory=lambda: Document(""))
    passages: Sequence[Passage] = ()
    error: str | None = None
    reader_version: int = 0
    container_id: int | None = None


def lost_secrets(row: Row[Any]) -> bool:
    return bool(row.error == HOLDS_SECRETS or PASSWORDS_BLANKED in row.warnings)


def passage_key(document_id: int, digest: str) -> str:
    """A passage's public id. It outlives edits elsewhere in the file, so old citations still open."""
    return f"{document_id}-{digest[:12]}"


def in_batches(items: Sequence[Any], size: int = 500) -> Iterator[Sequence[Any]]:
    return (items[start : start + size] for start in range(0, len(items), size))


class Documents:
    def __init__(self, database: Database) -> None:
        self._database = database

    def summaries(self, collection: CollectionRow, labels: Collection[str] = ()) -> Sequence[Row[Any]]:
        """Every column but the text, of all its files or of those with these labels."""
        query = select(*_SUMMARY).filter_by(collection_id=collection.id).order_by(documents.c.source)
        if labels:
            query = query.where(documents.c.source.in_(labels))
        with self._database.read() as connection:
            return connection.execute(query).all()

    def outermost(self, collection: CollectionRow) -> Sequence[Row[Any]]:
        """As `summaries`, without the files inside others."""
        query = select(*_SUMMARY).filter_by(collection_id=collection.id, container_id=None)
        with self._database.read() as connection:
            return connection.execute(query.order_by(documents.c.source)).all()

    def summary(self, document_id: int) -> Row[Any] | None:
        with self._database.read() as connection:
            return connection.execute(select(*_SUMMARY).filter_by(id=document_id)).first()

    def members(self, container_id: int) -> Sequence[Row[Any]]:
        query = select(*documents.c["id", "name", "digest", "reader_version", "included", "error"])
        with self._database.read() as connection:
            return connection.execute(query.filter_by(container_id=container_id)).all()

    def change(self, ids: Collection[int], **values: object) -> None:
        with self._database.write(LIBRARY) as connection:
            connection.execute(update(documents).where(documents.c.id.in_(ids)).values(values))

    def statuses(self, collection: CollectionRow) -> list[FileStatus]:
        return [
            FileStatus(
                row.id,
                row.source,
                "waiting"
                if row.waiting
                else "failed"
                if row.error
                else "partial"
                if row.warnings
                else "ready",
                row.passage_count,
                row.error,
                tuple(row.warnings),
                removable=row.origin in (UPLOAD, IMPORT) and not row.container_id,
                secret="included" if row.included else "left_out" if lost_secrets(row) else None,
                url=row.url,
            )
            for row in self.summaries(collection)
        ]

    def totals(self, rows: Sequence[CollectionRow]) -> dict[str, tuple[int, ...]]:
        """By collection id: passages, files, failed files and waiting files."""
        column = documents.c
        counts = (
            func.sum(column.passage_count),
            func.count(),
            func.count(column.error),
            func.count(column.waiting),
        )
        query = select(column.collection_id, *counts).where(
            column.collection_id.in_([row.id for row in rows])
        )
        return {row[0]: tuple(row[1:]) for row in self._database.fetch(query.group_by(column.collection_id))}

    def save(self, collection: CollectionRow, files: Sequence[NewDocument]) -> list[int]:
        """Returns their ids, but for those whose folder or container was just removed."""
        with self._database.write(LIBRARY) as connection:
            next_ids(connection, collection.id, 0)  # refuses a collection that was deleted
            paths = {str(row.id): Path(row.path) for row in connection.execute(select(folders))}
            wanted = {new.container_id for new in files}
            containers = set(connection.scalars(select(documents.c.id).where(documents.c.id.in_(wanted))))
            kept = {
                _row_for(connection, collection, new, paths.get(new.origin)): new
                for new in files
                if (
                    new.container_id in containers
                    if new.container_id
                    else new.origin in (IMPORT, SHIPPED) or new.origin in paths
                )
            }
            write_contents(connection, collection, kept)
        return list(kept)

    def touch(self, signatures: dict[int, str]) -> None:
        """Notes that these files were written to, but are the same."""
        if signatures:
            with self._database.write(LIBRARY) as connection:
                connection.execute(
                    _UPDATE,
                    [{"key": key, "signature": signature} for key, signature in signatures.items()],
                )

    def remove(self, collection: CollectionRow, ids: Sequence[int]) -> None:
        if ids:
            with self._database.write(LIBRARY) as connection:
                next_ids(connection, collection.id, 0)
                for batch in in_batches(ids):
                    connection.execute(delete(documents).where(documents.c.id.in_(batch)))

    def purge(self) -> None:
        """Leaves no vector or logged page of a removed passage in the store."""
        unused = select(embeddings.c.digest).except_(select(passages.c.digest))
        with self._database.read() as connection:
            digests = connection.scalars(unused).all()
        for batch in in_batches(digests, 10_000):
            with self._database.write(LIBRARY) as connection:
                used_again = connection.scalars(select(passages.c.digest).where(passages.c.digest.in_(batch)))
                connection.execute(
                    delete(embeddings).where(embeddings.c.digest.in_({*batch} - {*used_again}))
                )
        self._database.checkpoint(_PATIENCE)

    def passages(self, ids: Collection[int]) -> dict[int, Row[Any]]:
        """The rows of those that still exist, each with its document's `source` and `first_passage`."""
        return {row.id: row for row in self._database.fetch(_BY_ID, {"ids": list(ids)})}

    def written(self, passage_id: int) -> str:
        """The stretch of its document's text that a passage was made from."""
        stretch = func.substr(documents.c.text, passages.c.start + 1, passages.c.end - passages.c.start)
        query = select(stretch).join_from(passages, documents).where(passages.c.id == passage_id)
        return next((text for (text,) in self._database.fetch(query)), "")

    def every_passage(self, collection: CollectionRow, embedder_id: str) -> Iterator[Row[Any]]:
        """A collection's passages in order, each also with its `vector` from that embedder, or None."""
        stored = (embeddings.c.digest == passages.c.digest) & (embeddings.c.embedder_id == embedder_id)
        query = _PASSAGES.add_columns(embeddings.c.vector).outerjoin(embeddings, stored)
        with self._database.read() as connection:
            yield from connection.execute(
                query.where(documents.c.collection_id == collection.id).order_by(
                    documents.c.source, passages.c.id
                )
            )

    def text(self, collection: CollectionRow, source: str, passage: str | None = None) -> ExtractedText:
        document_id, _, digest = (passage or "").partition("-")
        named = (documents.c.source == source) | (documents.c.name == source)
        query = select(documents.c.id, documents.c.source).where(
            documents.c.collection_id == collection.id, named
        )
        with self._database.read() as connection:
            labels = {str(key): label for key, label in connection.execute(query)}
            # A citation from data format 1 has the file's name, which may be another's label.
            label = labels.get(document_id, source)
            row = connection.execute(
                select(documents).filter_by(collection_id=collection.id, source=label)
            ).first()
            if row is None:
                raise NotFoundError(f"{collection.name} has no file {source!r}.", code="document_not_found")
            place = connection.execute(
                select(passages.c.start, passages.c.end, passages.c.page).where(
                    passages.c.document_id == row.id, func.substr(passages.c.digest, 1, 12) == digest
                )
            ).first()
        file = WholeFile(label, row.text, tuple(row.page_starts), collection.name, row.id)
        if place is None and (stretch := file.stretch_of(passage or "")):
            page = next(iter(file.pages_of(stretch)), None)
            return ExtractedText(label, row.text, file.page_starts, Place(stretch.start, stretch.end, page))
        return ExtractedText(label, row.text, file.page_starts, Place(*place) if place else None)


_NAMESAKES = select(documents.c.origin, documents.c.id, documents.c.container_id).filter_by(
    collection_id=bindparam("collection"), name=bindparam("name")
)


def _row_for(connection: Connection, collection: CollectionRow, new: NewDocument, folder: Path | None) -> int:
    """That of its earlier version, or a new one. Once a folder's file is read, its imported copy goes."""
    namesakes = connection.execute(_NAMESAKES, {"collection": collection.id, "name": new.name})
    by_origin: dict[str, int] = {
        row.origin: row.id for row in namesakes if row.container_id == new.container_id
    }
    if folder and IMPORT in by_origin and not new.error:
        connection.execute(delete(documents).filter_by(id=by_origin[IMPORT]))
    if new.origin in by_origin:
        return by_origin[new.origin]
    source = free_label(connection, collection.id, new.name, folder)
    values = {"collection_id": collection.id, "origin": new.origin, "name": new.name, "source": source}
    return int(connection.execute(_INSERT, {**values, "container_id": new.container_id}).scalar_one())


def write_contents(
    connection: Connection, collection: CollectionRow, files: Mapping[int, NewDocument]
) -> None:
    """Puts each file's text and passages in the place of those that its row had."""
    for key, new in files.items():
        document = new.document
        values = {
            "key": key,
            "digest": new.digest,
            "signature": new.signature,
            "waiting": None,
            "reader_version": new.reader_version,
            "error": new.error,
            "warnings": document.warnings,
            "page_starts": document.page_starts,
            "text": document.text,
        }
        connection.execute(_UPDATE, values)
        connection.execute(_CLEAR_MAIL, {"key": key})
        if document.message_id or document.replies_to:
            thread = {"message_id": document.message_id, "replies_to": document.replies_to}
            connection.execute(insert(mails), {"document_id": key, "quoted_digest": NOT_CUT, **thread})
    write_passages(connection, collection, {key: new.passages for key, new in files.items()})


def write_passages(
    connection: Connection, collection: CollectionRow, by_document: Mapping[int, Sequence[Passage]]
) -> None:
    first = next_ids(connection, collection.id, sum(map(len, by_document.values())))
    rows: list[dict[str, Any]] = []
    for key, found in by_document.items():
        connection.execute(_CLEAR, {"key": key})
        connection.execute(
            _UPDATE, {"key": key, "first_passage": first + len(rows), "passage_count": len(found)}
        )
        for passage in found:
            fields = {name: getattr(passage, name) for name in (*Passage.__slots__, "digest")}
            rows.append({"id": first + len(rows), "document_id": key, **fields})
    if rows:
        connection.execute(insert(passages), rows)
