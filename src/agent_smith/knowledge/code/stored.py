"""Finds the source files of a collection in which a name occurs."""

from collections.abc import Iterator
from functools import lru_cache

from sqlalchemy import select

from agent_smith.knowledge.collections import CollectionRow
from agent_smith.knowledge.documents import in_batches
from agent_smith.knowledge.lookup import DocumentLookup
from agent_smith.knowledge.whole.file import WholeFile
from agent_smith.readers.languages import language_of
from agent_smith.store.database import Database
from agent_smith.store.sql import Position
from agent_smith.store.tables.knowledge import documents, passages


class StoredCode:
    def __init__(self, database: Database, lookup: DocumentLookup) -> None:
        self._database = database
        self._lookup = lookup
        self._source_files = lru_cache(maxsize=64)(self._list)  # a row holds its collection's revision

    def containing(self, collection: CollectionRow, name: str) -> Iterator[WholeFile]:
        for ids in in_batches(self._source_files(collection)):
            yield from self._lookup.read(
                collection, documents.c.id.in_(ids) & (Position(documents.c.text, name) > 0)
            )

    def defining(self, collection: CollectionRow, name: str) -> Iterator[WholeFile]:
        """Quicker, since it goes by the passages' headings, but those name no constants."""
        for ids in in_batches(self._source_files(collection)):
            headed = select(passages.c.document_id).where(
                passages.c.document_id.in_(ids), Position(passages.c.heading, name) > 0
            )
            yield from self._lookup.read(collection, documents.c.id.in_(headed))

    def _list(self, collection: CollectionRow) -> list[int]:
        return [key for key, name, _ in self._lookup.listed(collection) if language_of(name)]
