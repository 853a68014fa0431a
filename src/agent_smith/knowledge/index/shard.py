"""Keeps one collection's indexes in line with the store, whichever process changed it.

Reading takes no lock. The keyword index and the vector files each have a lock for their one writer.
"""

import threading
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import accumulate
from pathlib import Path

import numpy as np
import tantivy
from filelock import FileLock, Timeout

from agent_smith.errors import StoreError
from agent_smith.knowledge.documents import Documents, in_batches
from agent_smith.knowledge.index import keywords
from agent_smith.knowledge.index.keyword_files import KeywordFiles
from agent_smith.knowledge.index.keywords import Keywords
from agent_smith.knowledge.index.layout import Layout
from agent_smith.knowledge.index.stored_vectors import is_size_of, next_vectors, still_stored
from agent_smith.knowledge.index.vectors import Int8, VectorFile, Vectors
from agent_smith.knowledge.records import StoppedError
from agent_smith.providers.embedders.base import Embedder
from agent_smith.store.database import Database

_COMMIT_EVERY = 50_000  # passages; a rebuild that is killed resumes from the last commit
_UNFINISHED = -1  # the revision of such a commit, which no collection has
_FILL_AT_ONCE = 5000  # passages, if the store has their vectors already
_PATIENCE = 0.25  # seconds that a search waits for another writer, before it uses the index as it is


class Shard:
    def __init__(self, database: Database, collection_id: str, folder: Path, stop: threading.Event) -> None:
        self._database = database
        self._documents = Documents(database)
        self._collection_id = collection_id
        self._folder = folder
        self._stop = stop
        self._layout: Layout | None = None
        self._keywords = KeywordFiles(folder / "keywords")
        self._vector_files: dict[str, VectorFile] = {}

    def layout(self, revision: int) -> Layout:
        layout = self._layout
        return layout if layout and layout.revision == revision else self._read_layout()

    def keywords(self, revision: int) -> Keywords | None:
        if found := self._keywords.at(revision):
            return found
        with suppress(Timeout), self._lock("keywords").acquire(_PATIENCE):
            return self._write_keywords()
        return self._keywords.latest()

    def vectors(self, revision: int, embedder_id: str) -> Vectors | None:
        return self._vector_file(VectorFile.name_for(embedder_id)).view(self.layout(revision))

    def is_indexed(self, revision: int) -> bool:
        return self._keywords.at(revision) is not None

    def has_vectors(self) -> bool:
        return bool(self._vector_files) or bool(VectorFile.names_in(self._folder))

    def update_keywords(self) -> Keywords:
        with self._lock("keywords"):
            return self._write_keywords()

    def erase_removed(self) -> None:
        """Both indexes only mark a passage as removed. This writes them anew if they hold such a one."""
        layout = self._read_layout()
        found = self._keywords.at(layout.revision)
        if not found or found.size > layout.size:
            with self._lock("keywords"):
                self._write_keywords(erase=True)
        self._compact_vectors()

    def fill_step(self, revision: int, embedder: Embedder, *, may_embed: bool = True) -> bool:
        """Gives the next few passages their vectors. False when there is nothing left to do."""
        vectors_for = partial(next_vectors, self._database, embedder=embedder, may_embed=may_embed)
        # A lock apart from that of the files, so that a removal never waits for the embedder.
        with self._lock("embedding"):
            layout, have = self.layout(revision), self.vectors(revision, embedder.id)
            if have and not is_size_of(embedder, have.dim):
                have = None
            if have and 0 < have.size < len(have.ids) / 2:
                self._compact_vectors()
                return True
            if (have.size if have else 0) == layout.size:
                return False
            if have and (ids := layout.after(int(have.ids[-1]), _FILL_AT_ONCE)):
                found = vectors_for(ids)
                self._write_vectors(embedder, found, append=is_size_of(embedder, have.dim))
            else:  # rows stay in the order of their ids, so a gap among them means starting over
                found = vectors_for(layout.after(-1, _FILL_AT_ONCE))
                self._write_vectors(embedder, found, append=False)
            return may_embed or bool(found)

    def _write_vectors(self, embedder: Embedder, found: dict[int, Int8], *, append: bool) -> None:
        file = self._vector_file(VectorFile.name_for(embedder.id))
        write = file.append if append else file.replace
        with self._lock("vectors"), self._database.read() as connection:
            if kept := still_stored(connection, found):
                write(np.array(kept, np.int64), np.stack([found[key] for key in kept]))
        if not kept:
            self._read_layout()  # or the next step would ask for the same removed passages

    def _compact_vectors(self) -> None:
        with self._lock("vectors"):
            layout = self._read_layout()
            for name in VectorFile.names_in(self._folder):
                self._vector_file(name).keep_only(layout)

    def _write_keywords(self, *, erase: bool = False) -> Keywords:
        """Updates the index, or builds it anew if it is damaged: tantivy then raises ValueError."""
        with suppress(ValueError):
            return self._catch_up(self._keywords.latest() or self._keywords.clear(), erase)
        try:
            return self._catch_up(self._keywords.clear(), erase)
        except ValueError as error:
            raise StoreError(f"Cannot write the index in {self._folder}: {error}") from error

    def _catch_up(self, found: Keywords, erase: bool) -> Keywords:
        layout = self._read_layout()
        while not found.is_at(layout.revision):
            live, indexed = layout.runs(), found.runs()
            missing = [run for first, run in live.items() if first not in indexed]
            count = bisect_left(list(accumulate(map(len, missing))), _COMMIT_EVERY) + 1
            revision = layout.revision if count >= len(missing) else _UNFINISHED
            found = self._keywords.commit(self._entries(missing[:count]), indexed - live.keys(), revision)
            if revision == _UNFINISHED:
                layout = self._read_layout()
        if erase and found.size > layout.size:
            # Tantivy offers no merge on demand. It does delete a segment that has no passage left.
            live = layout.runs()
            found = self._keywords.commit(self._entries(live.values()), live, layout.revision)
        return found

    def _entries(self, runs: Iterable[range]) -> Iterator[tantivy.Document]:
        return keywords.entries(self._passages(runs))

    def _passages(self, runs: Iterable[range]) -> Iterator[tuple[int, int, str, str, str]]:
        for batch in in_batches([key for run in runs for key in run]):
            if self._stop.is_set():
                raise StoppedError
            for _, row in sorted(self._documents.passages(batch).items()):
                yield row.id, row.first_passage, row.source, row.heading, row.text

    def _read_layout(self) -> Layout:
        layout = self._layout = Layout.read(self._database, self._collection_id)
        return layout

    def _vector_file(self, name: str) -> VectorFile:
        if name not in self._vector_files:
            self._vector_files[name] = VectorFile(self._folder, name)
        return self._vector_files[name]

    def _lock(self, name: str) -> FileLock:
        self._folder.mkdir(parents=True, exist_ok=True)
        return FileLock(self._folder / f"{name}.lock")
