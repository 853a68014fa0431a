"""Finds stored documents without a search: by their names, or from a source that an answer cited."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from posixpath import splitext
from unicodedata import normalize

from sqlalchemy import ColumnElement, select

from agent_smith.knowledge.collections import CollectionRow
from agent_smith.knowledge.documents import passage_key
from agent_smith.knowledge.whole.file import WholeFile
from agent_smith.messages import Source
from agent_smith.store.database import Database
from agent_smith.store.tables.knowledge import documents, passages


class DocumentLookup:
    def __init__(self, database: Database) -> None:
        self._database = database
        # A collection's row holds its revision, so any change of its files makes a new key.
        self.listed = lru_cache(maxsize=64)(self._list)
        self._by_name = lru_cache(maxsize=64)(self._list_by_name)

    def named(self, rows: Sequence[CollectionRow], names: Sequence[str]) -> list[WholeFile]:
        return [file for row in rows for file in self._named_in(row, names)]

    def labels(self, collection: CollectionRow) -> list[str]:
        return [source for _, _, source in self.listed(collection)]

    def _named_in(self, collection: CollectionRow, names: Sequence[str]) -> list[WholeFile]:
        ids = dict.fromkeys(
            document_id
            for name in map(_comparable, names)
            for path, document_id in self._by_name(collection).get(name.rpartition("/")[2], ())
            if path.endswith(f"/{name}")
        )
        return self.read(collection, documents.c.id.in_(ids)) if ids else []

    def read(self, collection: CollectionRow, which: ColumnElement[bool]) -> list[WholeFile]:
        column = documents.c
        query = select(column.source, column.text, column.page_starts, column.id, column.first_passage)
        query = query.filter_by(collection_id=collection.id).where(which).order_by(column.source)
        with self._database.read() as connection:
            return [
                WholeFile(source, text, tuple(page_starts), collection.name, *ids)
                for source, text, page_starts, *ids in connection.execute(query)
                if text
            ]

    def _list(self, collection: CollectionRow) -> list[tuple[int, str, str]]:
        query = select(documents.c.id, documents.c.name, documents.c.source)
        with self._database.read() as connection:
            return list(map(tuple, connection.execute(query.filter_by(collection_id=collection.id))))

    def _list_by_name(self, collection: CollectionRow) -> dict[str, list[tuple[str, int]]]:
        found = defaultdict(list)
        for document_id, *names in self.listed(collection):
            paths = {f"/{_comparable(name)}" for name in set(names)}
            for spelling in paths | {splitext(path)[0] for path in paths}:
                found[spelling.rpartition("/")[2]].append((spelling, document_id))
        return found

    def holds(self, collection: CollectionRow, source: Source) -> bool:
        """Whether the file still has the passage or version that the id names, and all of the text."""
        number = source.id.partition("-")[0]
        if not number.isdecimal():
            return False
        document_id = int(number)
        with self._database.read() as connection:
            text = connection.scalar(
                select(documents.c.text).filter_by(id=document_id, collection_id=collection.id)
            )
            if text is None:
                return False
            if WholeFile(source.source, text, (), collection.name, document_id).made(source):
                return True
            rows = connection.execute(
                select(passages.c.digest, passages.c.heading, passages.c.text).filter_by(
                    document_id=document_id
                )
            ).all()
        cited = next((row for row in rows if passage_key(document_id, row.digest) == source.id), None)
        if cited is None:
            return False
        if source.text in cited.text or text.startswith(source.text):
            return True
        # Context is put together from other passages, their headings and the file's own lines.
        whole = "\n".join((text, *(f"{row.heading}\n{row.text}" for row in rows)))
        lines = {line.strip(" \t#") for line in re.split(r"\n|…", source.text)}
        return all(line in cited.text or _has_words(whole, line) for line in lines if re.search(r"\w", line))


def _has_words(text: str, words: str) -> bool:
    """As `in`, except that "10" is not found in "100" or "210"."""
    places = re.finditer(rf"{re.escape(words)}(?!\w)", text)
    return any(not text[place.start() - 1 : place.start()].isalnum() for place in places)


def _comparable(name: str) -> str:
    """macOS spells accents in file names as separate characters."""
    return normalize("NFC", name).casefold().replace("\\", "/").removeprefix("./")
