"""Keeps each profile's index level with the store, whichever process wrote to it."""

import logging
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING

from agent_smith.errors import StoreError
from agent_smith.memory import rows
from agent_smith.memory.records import Memory
from agent_smith.providers.embedders.base import Embedder, EmbedderError
from agent_smith.store import Database

if TYPE_CHECKING:
    from agent_smith.memory.index import Index

_BATCH = 16
_PATIENCE = 1.0  # seconds that a caller waits for vectors; after that they are made in the background
_PROFILES_HELD = 32

log = logging.getLogger(__name__)


class MemoryIndexes:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._held: dict[str, Index] = {}
        self._lock = threading.Lock()
        self._fillers: dict[threading.Thread, str] = {}  # and the profile that each works on
        self._closed = False

    def current(self, profile: str, embedder: Embedder | None) -> "Index":
        index = self._catch_up(profile, embedder)
        if embedder and index.without_vector and profile not in list(self._fillers.values()):
            self.embed(profile, embedder, index.without_vector)
            return self._catch_up(profile, embedder)
        return index

    def embed(self, profile: str, embedder: Embedder, memories: Sequence[Memory]) -> None:
        """A slow or failing embedder loses nothing: a memory with no vector is found by keyword."""
        filler = threading.Thread(target=self._fill, args=(profile, embedder, memories), daemon=True)
        with self._lock:
            self._fillers[filler] = profile
            filler.start()
        filler.join(_PATIENCE)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            fillers = list(self._fillers)
        for filler in fillers:
            filler.join(2 * _PATIENCE)

    def _fill(self, profile: str, embedder: Embedder, memories: Sequence[Memory]) -> None:
        try:
            for start in range(0, len(memories), _BATCH):
                if self._closed:
                    return
                batch = memories[start : start + _BATCH]
                vectors = embedder.embed([memory.topic for memory in batch])
                made = [(memory, vector.tobytes()) for memory, vector in zip(batch, vectors, strict=True)]
                with self._database.write() as connection:
                    rows.set_vectors(connection, profile, embedder.id, made)
        except (EmbedderError, StoreError) as error:
            log.warning("Some memories are searched by keyword only: %s", error)
        finally:
            del self._fillers[threading.current_thread()]

    def _catch_up(self, profile: str, embedder: Embedder | None) -> "Index":
        from agent_smith.memory.index import Index, IndexedMemory  # imports NumPy

        embedder_id = embedder.id if embedder else None
        with self._lock, self._database.read() as connection:
            index = self._held.pop(profile, None)
            if index is None or index.embedder_id != embedder_id:
                index = Index([], 0, embedder_id)
            revision = rows.revision(connection, profile)
            if revision != index.revision:
                changed = rows.changed_since(connection, profile, index.revision, embedder_id)
                known = index.entries | {
                    memory.id: IndexedMemory.of(memory, vector) for memory, vector in changed
                }
                if len(known) != rows.count(connection, profile):  # some were forgotten
                    kept = set(rows.ids(connection, profile))
                    known = {memory_id: entry for memory_id, entry in known.items() if memory_id in kept}
                index = Index(list(known.values()), revision, embedder_id)
            self._held[profile] = index
            if len(self._held) > _PROFILES_HELD:
                del self._held[next(iter(self._held))]
            return index
