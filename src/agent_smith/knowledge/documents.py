"""Documents and their passages, in the store."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, func, insert, select, update

from agent_smith.errors import NotFoundError
from agent_smith.knowledge.chunking import Passage
from agent_smith.knowledge.collections import CollectionRow, next_ids
from agent_smith.knowledge.records import ExtractedText, FileStatus, Place
from agent_smith.readers import Document
from agent_smith.store.database import Database
from agent_smith.store.tables.knowledge import documents, embeddings, folders, passages

UPLOAD, IMPORT, SHIPPED = "upload", "import", "shipped"  # origins; any other is a folder's id

_PATIENCE = 5  # seconds for which a long read, such as a backup, may make a purge hold up every writer
_SUMMARY = [column for column in documents.c if column.name not in ("text", "page_starts")]
_PASSAGES = select(passages, documents.c.source, documents.c.first_passage).join_from(passages, documents)
_BY_ID = _PASSAGES.where(passages.c.id.in_(bindparam("ids", expanding=True)))


@dataclass(frozen=True, slots=True)
class NewDocument:
    """A file as it was just read."""

    origin: str
    source: str
    digest: str = ""
    signature: str = ""
    document: Document = field(default_factory=lambda: Document(""))
    passages: Sequence[Passage] = ()
    error: str | None = None


def passage_key(document_id: int, digest: str) -> str:
    """A passage's public id. It outlives edits elsewhere in the file, so old citations still open."""
    return f"{document_id}-{digest[:12]}"


def in_batches(items: Sequence[Any], size: int = 500) -> Iterator[Sequence[Any]]:
    return (items[start : start + size] for start in range(0, len(items), size))


class Documents:
    def __init__(self, database: Database) -> None:
        self._database = database

    def summaries(self, collection: CollectionRow) -> Sequence[Row[Any]]:
        """Every column but the text."""
        query = (
            select(*_SUMMARY).where(documents.c.collection_id == collection.id).order_by(documents.c.source)
        )
        with self._database.read() as connection:
            return connection.execute(query).all()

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
                removable=row.origin in (UPLOAD, IMPORT),
            )
            for row in self.summaries(collection)
        ]

    def totals(self) -> dict[str, tuple[int, ...]]:
        """By collection id: passages, files, failed files and waiting files."""
        column = documents.c
        counts = (
            func.sum(column.passage_count),
            func.count(),
            func.count(column.error),
            func.count(column.waiting),
        )
        with self._database.read() as connection:
            rows = connection.execute(select(column.collection_id, *counts).group_by(column.collection_id))
            return {row[0]: tuple(row[1:]) for row in rows}

    def save(self, collection: CollectionRow, files: Sequence[NewDocument]) -> None:
        with self._database.write() as connection:
            save_documents(connection, collection, files)

    def touch(self, signatures: dict[int, str]) -> None:
        """Notes that these files were written to, but are the same."""
        if signatures:
            with self._database.write() as connection:
                connection.execute(
                    update(documents).where(documents.c.id == bindparam("key")),
                    [{"key": key, "signature": signature} for key, signature in signatures.items()],
                )

    def remove(self, collection: CollectionRow, ids: Sequence[int]) -> None:
        if ids:
            with self._database.write() as connection:
                next_ids(connection, collection.id, 0)
                for batch in in_batches(ids):
                    connection.execute(delete(documents).where(documents.c.id.in_(batch)))

    def purge(self) -> None:
        """Leaves no vector or logged page of a removed passage in the store."""
        unused = select(embeddings.c.digest).where(embeddings.c.digest.not_in(select(passages.c.digest)))
        with self._database.read() as connection:
            digests = connection.scalars(unused).all()
        for batch in in_batches(digests, 10_000):
            with self._database.write() as connection:
                connection.execute(delete(embeddings).where(embeddings.c.digest.in_(batch)))
        self._database.checkpoint(_PATIENCE)

    def passages(self, ids: Collection[int]) -> dict[int, Row[Any]]:
        """The rows of those that still exist, each with its document's `source` and `first_passage`."""
        with self._database.read() as connection:
            return {row.id: row for row in connection.execute(_BY_ID, {"ids": list(ids)})}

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
        query = select(documents).where(
            documents.c.collection_id == collection.id, documents.c.source == source
        )
        with self._database.read() as connection:
            # Two folders of a collection may each have a file of this name.
            rows = sorted(connection.execute(query), key=lambda row: str(row.id) != document_id)
            if not rows:
                raise NotFoundError(f"{collection.name} has no file {source!r}.", code="document_not_found")
            place = connection.execute(
                select(passages.c.start, passages.c.end, passages.c.page).where(
                    passages.c.document_id == rows[0].id, func.substr(passages.c.digest, 1, 12) == digest
                )
            ).first()
        return ExtractedText(
            source, rows[0].text, tuple(rows[0].page_starts), Place(*place) if place else None
        )


_FIND = select(documents.c.id, documents.c.origin).where(
    documents.c.source == bindparam("source"), documents.c.collection_id == bindparam("collection")
)


def save_documents(connection: Connection, collection: CollectionRow, files: Sequence[NewDocument]) -> None:
    """Each takes the place of its earlier version, or of an imported copy of the same file."""
    first = next_ids(connection, collection.id, sum(len(new.passages) for new in files))
    rows: list[dict[str, Any]] = []
    origins = {UPLOAD, IMPORT, SHIPPED, *map(str, connection.scalars(select(folders.c.id)))}
    for new in files:
        if new.origin not in origins:  # its folder was removed while it was being read
            continue
        values = {
            "collection_id": collection.id,
            "origin": new.origin,
            "source": new.source,
            "digest": new.digest,
            "signature": new.signature,
            "waiting": None,
            "error": new.error,
            "warnings": new.document.warnings,
            "first_passage": first + len(rows),
            "passage_count": len(new.passages),
            "page_starts": new.document.page_starts,
            "text": new.document.text,
        }
        namesakes = connection.execute(_FIND, {"source": new.source, "collection": collection.id}).all()
        earlier = {row.origin: row.id for row in namesakes}
        key = earlier.get(new.origin)
        if IMPORT in earlier and new.origin != IMPORT and not new.error:  # it may be the only copy
            connection.execute(delete(documents).where(documents.c.id == earlier[IMPORT]))
        if key is None:
            key = connection.execute(insert(documents).returning(documents.c.id), values).scalar_one()
        else:
            connection.execute(delete(passages).where(passages.c.document_id == key))
            connection.execute(update(documents).where(documents.c.id == key), values)
        for passage in new.passages:
            fields = {name: getattr(passage, name) for name in (*Passage.__slots__, "digest")}
            rows.append({"id": first + len(rows), "document_id": key, **fields})
    if rows:
        connection.execute(insert(passages), rows)
