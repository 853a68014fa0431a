"""Keeps a running server's indexes in line with the store: fills in vectors, and erases what was removed."""

import threading
from collections.abc import Callable
from contextlib import suppress
from itertools import islice

from agent_smith.knowledge.collections import CollectionRow
from agent_smith.knowledge.intake.erasing import IndexEraser
from agent_smith.knowledge.intake.filling import Turns, fill_step
from agent_smith.knowledge.intake.loops import TICK, Repeated
from agent_smith.knowledge.intake.sync import Syncer
from agent_smith.knowledge.records import StoppedError
from agent_smith.providers.embedders.base import Embedder, EmbedderError
from agent_smith.providers.embedders.loader import EmbedderLoader

_CHECKED_AGAIN = 10  # collections with all their vectors, each second: their files may have been damaged


class IndexUpkeep:
    def __init__(
        self,
        syncer: Syncer,
        embedder_loader: EmbedderLoader,
        turns: Turns,
        is_syncing: Callable[[CollectionRow], bool],
        warm_up: Callable[[], None],
    ) -> None:
        self._syncer, self._store, self._stop = syncer, syncer.store, syncer.stop
        self._embedder_loader = embedder_loader
        self._turns = turns
        self._is_syncing = is_syncing
        self._warm_up = warm_up
        self._eraser = IndexEraser(syncer.indexes)
        self._filling, self._erasing = Repeated(self._fill, self._stop), Repeated(self._erase, self._stop)
        self._filled: dict[tuple[CollectionRow, str], None] = {}  # with the embedder's id, oldest first
        # A search waits for the first. The second also needs the embedder, which may have to be downloaded.
        self.has_indexes, self.is_ready = threading.Event(), threading.Event()

    def start(self) -> None:
        if self._syncer.database.replicas.possible:
            self.fill_soon()
        else:  # the only server answers as well as it can meanwhile
            self.has_indexes.set()
            self.is_ready.set()
        self._filling.start()
        self._erasing.start()

    def close(self) -> None:
        self._erasing.close()
        self._filling.close()

    def fill_soon(self) -> None:
        self._filling.wake()

    def erase(self, collection: CollectionRow) -> None:
        """After a removal. It takes as long as indexing the collection, so a server does not wait for it."""
        if self._erasing.is_running:
            self._erasing.wake()
        else:
            self._eraser.erase(collection)

    def _erase(self) -> None:
        """Goes by revisions, so it also follows edits, other processes, and a removal just before a kill."""
        for collection in self._store.of_all_profiles():
            if not (collection.shipped or self._is_syncing(collection)) and self._eraser.is_due(collection):
                self._turns.wait(TICK)
                if self._stop.is_set():
                    return
                self._eraser.erase(collection)

    def _fill(self) -> None:
        """Takes the collections in turn, so that a small one is not held up by a large one."""
        built_with = None
        if not self.has_indexes.is_set():
            self._build_from_store(built_with := self._embedder_loader.usable())
            self.has_indexes.set()
        embedder = self._embedder_loader.fetched()
        if not self.is_ready.is_set():
            if embedder is not built_with:
                self._build_from_store(embedder)
            self.is_ready.set()
        for checked_long_ago in list(islice(self._filled, _CHECKED_AGAIN)):
            del self._filled[checked_long_ago]
        while embedder and not self._stop.is_set():
            rows = [
                row
                for row in self._store.of_all_profiles()
                if row.wants_vectors and not row.paused and (row, embedder.id) not in self._filled
            ]
            if not (rows and self._embedder_loader.usable()):
                return
            for row in [row for row in rows if not row.shipped] or rows:
                if not self._turns.wait(TICK) or fill_step(
                    self._syncer, self._embedder_loader, embedder, row
                ):
                    continue
                if not self._embedder_loader.usable():
                    return
                self._filled[row, embedder.id] = None

    def _build_from_store(self, embedder: Embedder | None) -> None:
        """Embeds nothing. Meanwhile the other thread indexes the keywords."""
        for collection in self._store.of_all_profiles():
            shard = self._syncer.indexes.of(collection)
            with suppress(EmbedderError):
                while embedder and shard.fill_step(collection.revision, embedder, may_embed=False):
                    if self._stop.is_set():
                        raise StoppedError
            if not shard.is_indexed(collection.revision):
                shard.update_keywords()
        self._warm_up()
