"""Keeps each profile's index level with the store, whichever process wrote to it."""

import logging
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from agent_smith.errors import StoreError
from agent_smith.memory import rows
from agent_smith.memory.records import Memory
from agent_smith.providers.embedders.base import Embedder, EmbedderError
from agent_smith.store.database import PROFILES, Database

if TYPE_CHECKING:
    from agent_smith.memory.index import MemoryIndex, MemoryIndexer

_BATCH = 16
_PATIENCE = 1.0  # seconds that a caller waits for vectors; after that they are made in the background
_PROFILES_HELD = 32

log = logging.getLogger(__name__)


@dataclass(slots=True)
class _Held:
    indexer: "MemoryIndexer"
    embedder_id: str | None = None
    revision: int = 0


class MemoryIndexes:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._held: dict[str, _Held] = {}
        self._lock = threading.Lock()
        self._fillers: dict[threading.Thread, str] = {}  # and the profile that each works on
        self._closed = False

    def current(self, profile: str, embedder: Embedder | None) -> "MemoryIndex":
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
        from agent_smith.providers.embedders.batches import embed_each  # imports NumPy

        try:
            for start in range(0, len(memories), _BATCH):
                if self._closed:
                    return
                batch = memories[start : start + _BATCH]
                vectors = embed_each(embedder, [memory.topic for memory in batch])
                made = [(memory, vector.tobytes()) for memory, vector in zip(batch, vectors, strict=True)]
                with self._database.write(PROFILES, profile) as connection:
                    rows.set_vectors(connection, profile, embedder.id, made)
        except (EmbedderError, StoreError) as error:
            log.warning("Some memories are searched by keyword only: %s", error)
        finally:
            del self._fillers[threading.current_thread()]

    def _catch_up(self, profile: str, embedder: Embedder | None) -> "MemoryIndex":
        from agent_smith.memory.index import MemoryIndexer  # imports NumPy

        embedder_id = embedder.id if embedder else None
        with self._lock, self._database.read() as connection:
            held = self._held.pop(profile, None) or _Held(MemoryIndexer())
            revision = rows.revision(connection, profile)
            if (revision, embedder_id) != (held.revision, held.embedder_id):
                since = held.revision if embedder_id == held.embedder_id else 0
                changed = rows.changed_since(connection, profile, since, embedder_id)
                known = held.indexer.index.entries.keys() | {memory.id for memory, _ in changed}
                all_kept = len(known) == rows.count(connection, profile)
                held.indexer.update(changed, () if all_kept else known - set(rows.ids(connection, profile)))
                held.revision, held.embedder_id = revision, embedder_id
            self._held[profile] = held
            if len(self._held) > _PROFILES_HELD:
                del self._held[next(iter(self._held))]
            return held.indexer.index
