"""Takes what was removed from a collection out of its indexes."""

import time

from agent_smith.knowledge.collections import CollectionRow
from agent_smith.knowledge.index.indexes import Indexes

_REST = 10  # times as long as it took: a large collection that keeps changing is not always being rewritten


class IndexEraser:
    def __init__(self, indexes: Indexes) -> None:
        self._indexes = indexes
        self._last: dict[str, tuple[int, float]] = {}  # by collection id: the revision, and the rest's end

    def is_due(self, collection: CollectionRow) -> bool:
        revision, rests_until = self._last.get(collection.id, (-1, 0))
        return revision != collection.revision and time.monotonic() >= rests_until

    def erase(self, collection: CollectionRow) -> None:
        start = time.thread_time()
        self._indexes.of(collection).erase_removed()
        self._last[collection.id] = (
            collection.revision,
            time.monotonic() + _REST * (time.thread_time() - start),
        )
