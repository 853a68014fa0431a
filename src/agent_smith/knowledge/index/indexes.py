"""The indexes of every collection, opened on first use."""

import shutil
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from cachetools import LRUCache

from agent_smith.knowledge.collections import CollectionRow, CollectionStore
from agent_smith.store.database import Database
from agent_smith.store.folder import INDEXES

if TYPE_CHECKING:
    from agent_smith.knowledge.index.shard import Shard

_FORMAT = 2  # raise it when the analyser or a file layout changes: every index is then rebuilt
_MOST_OPEN = 300  # each has about ten memory maps, and a thread of tantivy's that polls its files


class Indexes:
    def __init__(self, database: Database, data_dir: Path, stop: threading.Event) -> None:
        self._database = database
        self._folder = data_dir / INDEXES
        self._stop = stop
        self._shards: LRUCache[str, Shard] = LRUCache(_MOST_OPEN)
        self._lock = threading.Lock()

    def of(self, collection: CollectionRow) -> "Shard":
        from agent_smith.knowledge.index.shard import Shard  # numpy and tantivy are slow to import

        with self._lock:
            if collection.id not in self._shards:
                folder = self.folder_of(collection)
                self._shards[collection.id] = Shard(self._database, collection.id, folder, self._stop)
            return self._shards[collection.id]

    def folder_of(self, collection: CollectionRow) -> Path:
        return self._folder / f"{collection.id}-{_FORMAT}"

    def delete_unused(self) -> None:
        """Deletes the indexes of collections that are gone."""
        # Listed first, so that a collection made meanwhile is not taken for a deleted one.
        folders = list(self._folder.glob("*"))
        alive = {
            collection.id for collection in CollectionStore(self._database, shipped=True).of_all_profiles()
        }
        with self._lock:
            for gone in self._shards.keys() - alive:
                del self._shards[gone]
        for folder in folders:
            if folder.name.removesuffix(f"-{_FORMAT}") not in alive:
                shutil.rmtree(folder, ignore_errors=True)
