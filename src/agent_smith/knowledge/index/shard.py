"""Keeps one collection's indexes in line with the store, whichever process changed it."""

import threading
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import numpy as np
import tantivy
from filelock import FileLock, Timeout
from sqlalchemy import Connection, delete, insert, select

from agent_smith.errors import StoreError
from agent_smith.knowledge.chunking import wording
from agent_smith.knowledge.documents import Documents, in_batches
from agent_smith.knowledge.index import keywords
from agent_smith.knowledge.index.keyword_files import KeywordFiles
from agent_smith.knowledge.index.keywords import Keywords
from agent_smith.knowledge.index.layout import Layout
from agent_smith.knowledge.index.vectors import Int8, VectorFile, Vectors, quantise
from agent_smith.knowledge.records import StoppedError
from agent_smith.providers.embedders.base import Embedder
from agent_smith.store.database import Database
from agent_smith.store.tables.knowledge import embeddings, passages

_COMMIT_EVERY = 50_000  # passages; a rebuild that is killed resumes from the last commit
_EMBED_AT_ONCE = 32
_PATIENCE = 0.25  # seconds that a search waits for another writer, before it uses the index as it is


@dataclass(frozen=True, slots=True)
class View:
    """What one search reads of one collection."""

    layout: Layout
    keywords: Keywords
    vectors: Vectors | None
    name: str | None = None
    shipped: bool = False


class Shard:
    def __init__(self, database: Database, collection_id: str, folder: Path, stop: threading.Event) -> None:
        self._database = database
        self._documents = Documents(database)
        self._collection_id = collection_id
        self._folder = folder
        self._stop = stop
        self._layout = Layout(-1, [])
        self._keywords = KeywordFiles(folder / "keywords")
        self._vector_files: dict[str, VectorFile] = {}

    def layout(self, revision: int) -> Layout:
        if self._layout.revision != revision:
            self._layout = Layout.read(self._database, self._collection_id)
        return self._layout

    def keywords(self, revision: int) -> Keywords | None:
        if found := self._keywords.at(revision):
            return found
        with suppress(Timeout):
            return self.update_keywords(_PATIENCE)
        return self._keywords.latest()

    def update_keywords(self, timeout: float = -1, *, erase: bool = False) -> Keywords:
        with self._lock("keywords", timeout):
            with suppress(ValueError):  # tantivy's error for files that changed under it
                return self._update_keywords(self._keywords.latest(), erase)
            try:
                return self._update_keywords(None, erase)
            except ValueError as error:
                raise StoreError(f"Cannot write the index in {self._folder}: {error}") from error

    def erase_removed(self) -> None:
        """Both indexes only mark a passage as removed. This writes them anew if they hold such a one."""
        layout = Layout.read(self._database, self._collection_id)
        found = self._keywords.at(layout.revision)
        if not found or found.size > layout.size:
            self.update_keywords(erase=True)
        with self._lock("vectors", -1):
            layout = Layout.read(self._database, self._collection_id)
            for name in VectorFile.names_in(self._folder):
                self._vector_file(name).keep_only(layout)

    def vectors(self, revision: int, embedder_id: str) -> Vectors | None:
        return self._vector_file(VectorFile.name_for(embedder_id)).view(self.layout(revision))

    def has_vectors(self) -> bool:
        return bool(self._vector_files) or bool(VectorFile.names_in(self._folder))

    def fill_step(self, revision: int, embedder: Embedder) -> bool:
        """Gives the next few passages their vectors. False when there is nothing left to do."""
        file = self._vector_file(VectorFile.name_for(embedder.id))
        with self._lock("embedding", -1):
            layout = self.layout(revision)
            have = file.view(layout)
            if have and embedder.dim not in (0, have.dim):  # another model now answers to the name
                have = None
            if have and have.size and len(have.ids) > 2 * have.size:
                with self._lock("vectors", -1):
                    file.keep_only(Layout.read(self._database, self._collection_id))
                self._layout = Layout(-1, [])
                return True
            if (have.size if have else 0) == layout.size:
                return False
            ids = layout.after(int(have.ids[-1]), 5000) if have else []
            # With none after the last row, the gaps are before it: start again from the stored vectors.
            found = self._embed_leading(ids or layout.after(-1, 5000), embedder)
            write = file.append if ids and have and embedder.dim in (0, have.dim) else file.replace
            # Not held while the embedder works, so a removal never waits for that.
            with self._lock("vectors", -1), self._database.read() as connection:
                if kept := _remaining(connection, found):
                    write(np.array(kept, np.int64), np.stack([found[key] for key in kept]))
                else:
                    self._layout = Layout(-1, [])  # they may have been deleted meanwhile
            return True

    def _embed_leading(self, ids: list[int], embedder: Embedder) -> dict[int, Int8]:
        """Vectors for the ids up to the point where one call of the embedder is not enough."""
        stored = (embeddings.c.digest == passages.c.digest) & (embeddings.c.embedder_id == embedder.id)
        query = select(passages, embeddings.c.vector).outerjoin(embeddings, stored)
        digests: dict[int, str] = {}
        vectors: dict[str, Int8] = {}
        texts: dict[str, str] = {}
        with self._database.read() as connection:
            for batch in (ids[:_EMBED_AT_ONCE], *in_batches(ids[_EMBED_AT_ONCE:])):
                for row in connection.execute(query.where(passages.c.id.in_(batch)).order_by(passages.c.id)):
                    if len(texts) == _EMBED_AT_ONCE:
                        continue
                    digests[row.id] = row.digest
                    if row.vector and embedder.dim in (0, len(row.vector)):
                        vectors[row.digest] = np.frombuffer(row.vector, np.int8)
                    else:
                        texts[row.digest] = wording(row.heading, row.text)
                if len(texts) == _EMBED_AT_ONCE:
                    break
        if texts:
            fresh = dict(zip(texts, quantise(embedder.embed(list(texts.values()))), strict=True))
            self._store(embedder.id, fresh, digests)
            vectors |= fresh
        if len({len(vector) for vector in vectors.values()}) > 1:
            embedder.embed(["Which size is current?"], "query")  # the next step then keeps only that one
            return {}
        return {key: vectors[digest] for key, digest in digests.items()}

    def _store(self, embedder_id: str, vectors: dict[str, Int8], digests: dict[int, str]) -> None:
        with self._database.write() as connection:
            wanted = vectors.keys() & {digests[key] for key in _remaining(connection, digests)}
            mine = embeddings.c.embedder_id == embedder_id
            connection.execute(delete(embeddings).where(mine, embeddings.c.digest.in_(wanted)))
            rows = [
                {"digest": digest, "embedder_id": embedder_id, "vector": vectors[digest].tobytes()}
                for digest in wanted
            ]
            if rows:
                connection.execute(insert(embeddings), rows)

    def _update_keywords(self, found: Keywords | None, erase: bool) -> Keywords:
        found = found or self._keywords.clear()
        while True:
            layout = self._layout = Layout.read(self._database, self._collection_id)
            if found.is_at(layout.revision):
                break
            live, indexed = layout.runs(), found.runs()
            missing = [run for first, run in live.items() if first not in indexed]
            count = bisect_left(list(accumulate(map(len, missing))), _COMMIT_EVERY) + 1
            revision = layout.revision if count >= len(missing) else -1
            found = self._keywords.commit(self._entries(missing[:count]), indexed - live.keys(), revision)
            if revision == layout.revision:
                break
        if erase and found.size > layout.size:
            # Tantivy offers no merge on demand. It does delete a segment that has no passage left.
            live = layout.runs()
            found = self._keywords.commit(self._entries(list(live.values())), live, layout.revision)
        return found

    def _entries(self, runs: list[range]) -> Iterator[tantivy.Document]:
        for batch in in_batches([key for run in runs for key in run]):
            if self._stop.is_set():
                raise StoppedError
            for _, row in sorted(self._documents.passages(batch).items()):
                yield keywords.entry(row.id, row.first_passage, row.source, row.heading, row.text)

    def _vector_file(self, name: str) -> VectorFile:
        if name not in self._vector_files:
            self._vector_files[name] = VectorFile(self._folder, name)
        return self._vector_files[name]

    def _lock(self, name: str, timeout: float) -> FileLock:
        self._folder.mkdir(parents=True, exist_ok=True)
        return FileLock(self._folder / f"{name}.lock", timeout=timeout)


def _remaining(connection: Connection, ids: Iterable[int]) -> list[int]:
    """Those of the passages that were not removed while they were being embedded, in order."""
    return sorted(connection.scalars(select(passages.c.id).where(passages.c.id.in_(list(ids)))))
