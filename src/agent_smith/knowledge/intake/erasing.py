"""Takes what was removed from a collection out of its indexes."""

import time

from agent_smith.knowledge.collections import CollectionRow
from agent_smith.knowledge.index.indexes import Indexes

_REST = 10  # times as long as it took: a large collection that keeps changing is not always being rewritten


class Eraser:
    def __init__(self, indexes: Indexes) -> None:
        self._indexes = indexes
        self._last: dict[str, tuple[int, float]] = {}  # by collection id: the revision, and the rest's end

    def is_due(self, entry: CollectionRow) -> bool:
        revision, rests_until = self._last.get(entry.id, (-1, 0))
        return revision != entry.revision and time.monotonic() >= rests_until

    def erase(self, entry: CollectionRow) -> None:
        start = time.thread_time()
        self._indexes.of(entry).erase_removed()
        self._last[entry.id] = entry.revision, time.monotonic() + _REST * (time.thread_time() - start)
