"""Which files hold tables, and the typed tables of those that were asked about lately.

Tables are made from the stored text and kept in memory only, so there is nothing to migrate or erase.
"""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b
from typing import TYPE_CHECKING

from cachetools import LRUCache
from sqlalchemy import func, or_, select

from agent_smith.errors import NotFoundError
from agent_smith.knowledge.collections import CollectionRow
from agent_smith.knowledge.tables.finding import TABLE_SUFFIXES, attached_table_text
from agent_smith.knowledge.tables.records import TableFile
from agent_smith.messages import Attachment
from agent_smith.store.database import Database
from agent_smith.store.tables.knowledge import documents, passages
from agent_smith.text.terms import prefixes, terms

if TYPE_CHECKING:
    from agent_smith.knowledge.tables.engine import TableSet

_SAMPLE = 12  # passages of a file, whose words stand for all of it
_KEPT_CHARACTERS = 300_000_000
_LEAST_SIZE = _KEPT_CHARACTERS // 16  # an engine costs memory and threads however small its tables are


@dataclass(frozen=True, slots=True)
class TableSample:
    header: str  # of the first table; empty if the file has none
    words: frozenset[str]  # of the file's name and some of its rows


def rough_words(text: str) -> set[str]:
    found = terms(text)
    return {*found, *prefixes(found)}


class TableFiles:
    """Thread-safe."""

    def __init__(self, database: Database) -> None:
        self._database = database
        # A collection's row holds its revision, so any change of its files makes a new key.
        self._in_collection = lru_cache(maxsize=64)(self._list)
        self.sample = lru_cache(maxsize=4096)(self._sample)
        self._loaded: LRUCache[tuple[TableFile, ...], TableSet] = LRUCache(
            _KEPT_CHARACTERS, getsizeof=lambda tables: min(max(tables.size, _LEAST_SIZE), _KEPT_CHARACTERS)
        )
        self._loading = threading.Lock()

    def in_collections(self, rows: Sequence[CollectionRow]) -> list[TableFile]:
        return [file for row in rows if not row.shipped for file in self._in_collection(row)]

    def _list(self, collection: CollectionRow) -> list[TableFile]:
        column = documents.c
        query = (
            select(column.id, column.source, column.digest, column.first_passage, column.passage_count)
            .filter_by(collection_id=collection.id)
            .where(
                ~func.lower(column.name).like("%.json") | column.text.contains("| --- |")
            )  # most hold settings
            .where(
                column.passage_count > 0,
                or_(*(func.lower(column.name).like(f"%{end}") for end in TABLE_SUFFIXES)),
            )
        )
        with self._database.read() as connection:
            return [
                TableFile(
                    source, collection.name, f"{collection.id} {digest}", key, range(first, first + count)
                )
                for key, source, digest, first, count in connection.execute(query.order_by(column.source))
            ]

    def _sample(self, file: TableFile) -> TableSample:
        ids = {*file.passages[:: len(file.passages) // _SAMPLE + 1], *file.passages[:3], file.passages[-1]}
        with self._database.read() as connection:
            rows = connection.execute(
                select(passages.c.heading, passages.c.text)
                .where(passages.c.id.in_(ids))
                .order_by(passages.c.id)
            )
            texts = [f"{heading}\n{text}" for heading, text in rows if "| --- |" in text]
        if not texts:
            return TableSample("", frozenset())
        header = texts[0].partition("\n| --- |")[0].rpartition("\n")[2]
        return TableSample(header.casefold(), frozenset(rough_words(" ".join([file.source, *texts]))))

    def stored(self, files: Sequence[TableFile]) -> "TableSet":
        return self._tables(tuple(files), {})

    def attached(self, attachments: Sequence[Attachment]) -> "TableSet | None":
        texts = {
            TableFile(one.name, None, blake2b(text.encode(errors="replace")).hexdigest()): text
            for one in attachments
            if (text := attached_table_text(one.name, one.text))
        }
        return self._tables(tuple(texts), texts) if texts else None

    def _tables(self, files: tuple[TableFile, ...], texts: dict[TableFile, str]) -> "TableSet":
        from agent_smith.knowledge.tables.engine import TableSet  # DuckDB is slow to import

        with self._loading:
            if files not in self._loaded:
                self._loaded[files] = TableSet((file, texts.get(file) or self._text(file)) for file in files)
            return self._loaded[files]

    def _text(self, file: TableFile) -> str:
        query = select(documents.c.text).filter_by(id=file.document_id, first_passage=file.passages.start)
        with self._database.read() as connection:
            if (text := connection.scalar(query)) is None:
                raise NotFoundError(f"{file.source} has just changed. Ask again.", code="document_not_found")
            return str(text)
