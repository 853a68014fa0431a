"""A running server keeps folders in sync and reads uploads by itself."""

import logging
import os
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from agent_smith.allocator import give_back_memory, use_one_heap
from agent_smith.knowledge.collections import CollectionRow, FolderRow
from agent_smith.knowledge.intake.filling import Turns
from agent_smith.knowledge.intake.folder_claims import FolderClaims
from agent_smith.knowledge.intake.index_upkeep import IndexUpkeep
from agent_smith.knowledge.intake.loops import Repeated, attempt
from agent_smith.knowledge.intake.sync import Syncer, identity_of
from agent_smith.knowledge.intake.watching import Watcher
from agent_smith.providers.embedders.loader import EmbedderLoader
from agent_smith.store.replicas import RECONNECTED

_log = logging.getLogger(__name__)
_SYNC = "sync"  # a topic
_RESCAN = 300.0  # seconds; network drives send no events
_AT_ONCE = 32  # collections


class Background:
    def __init__(
        self,
        syncer: Syncer,
        embedder_loader: EmbedderLoader,
        turns: Turns,
        discover: Callable[[], None],
        warm_up: Callable[[], None],
    ) -> None:
        self._syncer, self._stop, self._replicas = syncer, syncer.stop, syncer.database.replicas
        self._turns = turns
        self._discover = discover
        self._warm_up = warm_up
        self._watcher = Watcher(self._touched, syncer.data_dir)
        self._dispatching = Repeated(self._dispatch, self._stop)
        self._lock = threading.Lock()
        self._due: dict[str, bool] = {}  # collection ids; True to retry failed files as well
        self._seen: dict[FolderRow, object] = {}
        self._rescan_at = 0.0
        self._running: dict[str, threading.Thread] = {}
        self._caught_up = threading.Event()
        self._collection_ids: set[str] = set()
        self.folders = FolderClaims(self._replicas)
        self.indexes = IndexUpkeep(syncer, embedder_loader, turns, self.is_busy, warm_up)

    def start(self) -> None:
        use_one_heap()
        self._replicas.listen(_SYNC, self._on_request_elsewhere)
        self._replicas.listen(RECONNECTED, self.rescan)
        self._dispatching.start()
        self.indexes.start()

    def close(self) -> None:
        """The stop event must be set."""
        self._dispatching.close()
        self.indexes.close()
        for thread in list(self._running.values()):
            thread.join(2)
        self._watcher.close()

    def request(self, collection_id: str, *, retry: bool = False) -> None:
        """Every replica is asked. They take turns, and all but the first find nothing left to do."""
        self._request_here(collection_id, retry)
        self._replicas.announce(_SYNC, collection_id, retry)

    def _on_request_elsewhere(self, collection_id: str, retry: bool) -> None:
        """That replica retries the uploads. A folder's files are for the one that follows it."""
        follows = any(folder.collection_id == collection_id for folder in self._seen)
        self._request_here(collection_id, retry and follows)

    def _request_here(self, collection_id: str, retry: bool = False) -> None:
        with self._lock:
            self._due[collection_id] = retry or self._due.get(collection_id, False)
        self._dispatching.wake()

    def rescan(self) -> None:
        self._rescan_at = 0.0
        self._dispatching.wake()

    def catch_up(self, seconds: float) -> None:
        """Waits for the first sync of every collection."""
        self._dispatching.wake()
        self._caught_up.wait(seconds)

    def is_busy(self, collection: CollectionRow) -> bool:
        return self._dispatching.is_running and (collection.id in self._due or collection.id in self._running)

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
            self._syncer.indexes.delete_unused()
            self._syncer.uploads.delete_unused()
            with_folders = {folder.collection_id for folder in self._seen}
            for collection_id in with_folders | self._syncer.uploads.collections_with_work_left():
                self._request_here(collection_id)
            self._rescan_at = time.monotonic() + _RESCAN
        elif not self._collection_ids <= {collection.id for collection in rows}:  # deleted by another process
            self._syncer.indexes.delete_unused()
        self._collection_ids = {collection.id for collection in rows}
        with self._lock:
            for collection in rows if self._due else ():
                if collection.paused or collection.shipped:
                    self._due.pop(collection.id, None)
                elif (
                    collection.id in self._due
                    and collection.id not in self._running
                    and len(self._running) < _AT_ONCE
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

        if not attempt(step, self._stop):
            self._request_here(collection.id, retry)
        with self._lock:
            del self._running[collection.id]
        self._dispatching.wake()
        self.indexes.fill_soon()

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


def _state(path: Path) -> object:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino, status.st_mtime_ns, status.st_size
