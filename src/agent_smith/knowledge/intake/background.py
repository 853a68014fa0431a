"""What a running server does by itself: keeps folders in sync, reads uploads and fills in vectors."""

import logging
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from agent_smith.allocator import give_back_memory, use_one_heap
from agent_smith.errors import NotFoundError, StoreError, StoreUnreachableError
from agent_smith.knowledge.collections import CollectionRow, FolderRow
from agent_smith.knowledge.intake.erasing import IndexEraser
from agent_smith.knowledge.intake.filling import Turns, fill_step
from agent_smith.knowledge.intake.folder_claims import FolderClaims
from agent_smith.knowledge.intake.sync import Syncer, identity_of
from agent_smith.knowledge.intake.watching import Watcher
from agent_smith.knowledge.records import StoppedError
from agent_smith.providers.embedders.base import Embedder, EmbedderError
from agent_smith.providers.embedders.loader import EmbedderLoader
from agent_smith.store.replicas import RECONNECTED

_log = logging.getLogger(__name__)
_SYNC = "sync"  # a topic
_TICK = 1.0  # seconds between looks at what other processes did
_RESCAN = 300.0  # network drives send no events
_AFTER_FAILURE = 10.0
_HEAD_START = 0.3  # for the server to start listening, unless something is asked of us first


class Background:
    def __init__(
        self,
        syncer: Syncer,
        embedder_loader: EmbedderLoader,
        turns: Turns,
        discover: Callable[[], None],
        warm_up: Callable[[], None],
    ) -> None:
        self._syncer = syncer
        self._embedder_loader = embedder_loader
        self._eraser = IndexEraser(syncer.indexes)
        self._turns = turns
        self._discover = discover
        self._warm_up = warm_up
        self._stop = syncer.stop
        self._watcher = Watcher(self._touched, syncer.data_dir)
        self._sync_now, self._fill_now, self._erase_now = (threading.Event() for _ in range(3))
        self._lock = threading.Lock()
        self._due: dict[str, bool] = {}  # collection ids; True to retry failed files as well
        self._seen: dict[FolderRow, object] = {}
        self._rescan_at = 0.0
        self._running: dict[str, threading.Thread] = {}
        self._threads: list[threading.Thread] = []
        self._caught_up = threading.Event()
        self._replicas = syncer.database.replicas
        self._collection_ids: set[str] = set()
        self.folders = FolderClaims(self._replicas)
        self.has_indexes = threading.Event()

    def start(self) -> None:
        use_one_heap()
        self._replicas.listen(_SYNC, self._request_here)
        self._replicas.listen(RECONNECTED, self.rescan)
        if not self._replicas.possible:  # the only server answers as well as it can meanwhile
            self.has_indexes.set()
        for step, wake in (
            (self._dispatch, self._sync_now),
            (self._fill, self._fill_now),
            (self._erase, self._erase_now),
        ):
            self._threads.append(threading.Thread(target=self._loop, args=(step, wake), daemon=True))
            self._threads[-1].start()

    def close(self) -> None:
        """The stop event must be set. A download or a slow embedder is left behind, not waited for."""
        self._sync_now.set()
        self._fill_now.set()
        self._erase_now.set()
        for thread in (*self._threads, *self._running.values()):
            thread.join(2)
        self._watcher.close()

    def request(self, collection_id: str, *, retry: bool = False) -> None:
        """Every replica is asked. They take turns, and all but the first find nothing left to do."""
        self._request_here(collection_id, retry)
        self._replicas.announce(_SYNC, collection_id, retry)

    def _request_here(self, collection_id: str, retry: bool = False) -> None:
        with self._lock:
            self._due[collection_id] = retry or self._due.get(collection_id, False)
        self._sync_now.set()

    def erase(self, collection: CollectionRow) -> None:
        """After a removal. It takes as long as indexing the collection, so a server does not wait for it."""
        if self._threads:
            self._erase_now.set()
        else:
            self._eraser.erase(collection)

    def rescan(self) -> None:
        self._rescan_at = 0.0
        self._sync_now.set()

    def catch_up(self, seconds: float) -> None:
        """Waits for the first sync of every collection."""
        self._sync_now.set()
        self._caught_up.wait(seconds)

    def is_busy(self, collection: CollectionRow) -> bool:
        return bool(self._threads) and (collection.id in self._due or collection.id in self._running)

    def _loop(self, step: Callable[[], None], wake: threading.Event) -> None:
        wake.wait(_HEAD_START)
        while not self._stop.is_set():
            wake.clear()
            self._guarded(step)
            wake.wait(_TICK)

    def _guarded(self, step: Callable[[], None]) -> None:
        try:
            with suppress(StoppedError, NotFoundError):  # cancelled, or deleted meanwhile
                step()
        except StoreUnreachableError:  # logged where it is first noticed
            self._rescan_at = 0.0
            self._stop.wait(_TICK)
        except Exception as error:  # noqa: BLE001 - a full disk must not end syncing for good
            if not self._stop.is_set():
                explained = isinstance(error, StoreError | OSError)
                _log.error("Indexing failed, and will be tried again: %s", error, exc_info=not explained)
                self._rescan_at = time.monotonic() + _AFTER_FAILURE
                self._stop.wait(_AFTER_FAILURE)

    def _touched(self, paths: set[Path]) -> None:
        for folder in self._seen:
            if folder.path in paths:
                self._request_here(folder.collection_id)

    def _dispatch(self) -> None:
        """Each collection syncs in a thread of its own, so an upload never queues behind a large folder."""
        self._discover()
        rows = self._syncer.store.of_all_profiles()
        self._look_at_folders()
        if time.monotonic() >= self._rescan_at:
            self._rescan_at = time.monotonic() + _RESCAN
            self._syncer.indexes.delete_unused()
            self._syncer.uploads.delete_unused()
            for collection in rows:
                self._request_here(collection.id)
        elif not self._collection_ids <= {collection.id for collection in rows}:  # deleted by another process
            self._syncer.indexes.delete_unused()
        self._collection_ids = {collection.id for collection in rows}
        with self._lock:
            for collection in rows:
                if collection.paused or collection.shipped:
                    self._due.pop(collection.id, None)
                elif (
                    collection.id in self._due
                    and collection.id not in self._running
                    and not self._stop.is_set()
                ):
                    thread = threading.Thread(
                        target=self._sync, args=(collection, self._due[collection.id]), daemon=True
                    )
                    thread.start()
                    self._running[collection.id] = thread
                    del self._due[collection.id]
            newly_idle = not self._running and not self._caught_up.is_set()
        if newly_idle:
            self._caught_up.set()
            self._warm_up()
        if self._turns.wait(0):
            give_back_memory()

    def _sync(self, collection: CollectionRow, retry: bool) -> None:
        def step() -> None:
            report = self._syncer.sync(collection, retry=retry, may_scan=self.folders.may_scan)
            if report.read or report.removed:
                _log.info(
                    "Collection %s: %d files read, %d removed", collection.name, report.read, report.removed
                )

        self._guarded(step)
        with self._lock:
            del self._running[collection.id]
        self._sync_now.set()
        self._fill_now.set()

    def _look_at_folders(self) -> None:
        """Notices what no watch reports: a new folder, a disk that is back, a single file that was saved."""
        folders = [replace(folder, identity=None) for folder in self._syncer.store.folders()]
        self.folders.update(folders)
        folders = list(filter(self.folders.may_scan, folders))
        before, self._seen = self._seen, {folder: _state(folder.path) for folder in folders}
        for folder, state in self._seen.items():
            if folder not in before or before[folder] != state:
                self._request_here(folder.collection_id)
        paths = filter(os.path.isdir, (folder.path for folder in folders))
        self._watcher.watch({path: identity_of(path) for path in paths})

    def _erase(self) -> None:
        """Goes by revisions, so it also follows edits, other processes, and a removal just before a kill."""
        for collection in self._syncer.store.of_all_profiles():
            if not (collection.shipped or self.is_busy(collection)) and self._eraser.is_due(collection):
                self._turns.wait(_TICK)
                self._eraser.erase(collection)

    def _fill(self) -> None:
        """Takes the collections in turn, so that a small one is not held up by a large one."""
        embedder = self._embedder_loader.fetched()
        if not self.has_indexes.is_set():
            self._build_indexes(embedder)
        finished: set[CollectionRow] = set()
        while embedder and not self._stop.is_set() and self._embedder_loader.usable():
            rows = self._syncer.store.of_all_profiles()
            rows = [
                collection
                for collection in rows
                if collection.wants_vectors and not collection.paused and collection not in finished
            ]
            if not rows:
                return
            for collection in [collection for collection in rows if not collection.shipped] or rows:
                if not self._turns.wait(_TICK):
                    continue
                if not fill_step(self._syncer, self._embedder_loader, embedder, collection):
                    finished.add(collection)

    def _build_indexes(self, embedder: Embedder | None) -> None:
        """From what the store has. The keywords are indexed meanwhile, by `_erase` and `_warm_up`."""
        self._discover()
        for collection in self._syncer.store.of_all_profiles():
            shard = self._syncer.indexes.of(collection)
            with suppress(EmbedderError):
                while embedder and shard.fill_step(collection.revision, embedder, may_embed=False):
                    if self._stop.is_set():
                        raise StoppedError
            shard.update_keywords()
        self._warm_up()
        self.has_indexes.set()


def _state(path: Path) -> object:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino, status.st_mtime_ns, status.st_size
