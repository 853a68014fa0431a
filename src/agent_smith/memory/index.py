"""One profile's memories, in the keyword and vector indexes that documents use, but never on disk."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter

import numpy as np
import tantivy

from agent_smith.knowledge.index import keywords
from agent_smith.knowledge.index.keywords import Keywords
from agent_smith.knowledge.index.layout import Layout
from agent_smith.knowledge.index.vectors import Int8, Vectors, quantise
from agent_smith.memory.records import Memory

Stored = tuple[Memory, bytes | None]  # with its vector, in float32


@dataclass(frozen=True, slots=True)
class _Entry:
    memory: Memory
    key: int  # in the indexes; new words get a new one
    vector: Int8 | None


class MemoryIndex:
    """Never changed once built, so any number of threads can read it. Replaced memories are not found."""

    def __init__(self, entries: dict[str, _Entry], found: Keywords) -> None:
        self.entries = entries
        self.keywords = found
        live = sorted(
            (entry for entry in entries.values() if not entry.memory.replaced_by), key=attrgetter("key")
        )
        self.memories = {entry.key: entry.memory for entry in live}
        self.standing = sorted(
            (key for key, memory in self.memories.items() if memory.pinned or memory.kind == "preference"),
            key=self.precedence,
        )
        vectors = {entry.key: entry.vector for entry in live if entry.vector is not None}
        # A server may have put another model behind the same name. The newest vector has its size.
        size = len(vectors[max(vectors)]) if vectors else 0
        self.vector_of = {key: vector for key, vector in vectors.items() if len(vector) == size}
        self.without_vector = [entry.memory for entry in live if entry.key not in self.vector_of]
        self.vectors = None
        if self.vector_of:
            ids, matrix = np.array(list(self.vector_of)), np.array(list(self.vector_of.values()))
            self.vectors = Vectors(ids, matrix, Layout(0, [(0, max(vectors) + 1)]))

    def age(self, key: int) -> tuple[float, int]:
        """Sorts the newest first."""
        return -self.memories[key].updated_at.timestamp(), -key

    def precedence(self, key: int) -> tuple[bool, float, tuple[float, int]]:
        """Sorts the pinned first, then the important, then the new."""
        return not self.memories[key].pinned, -self.memories[key].importance, self.age(key)


class MemoryIndexer:
    """Makes each index from the one before, so that a write costs little however many memories there are."""

    def __init__(self) -> None:
        self._keywords = tantivy.Index(keywords.schema())
        self._next_key = 0
        self.index = MemoryIndex({}, Keywords(self._keywords))

    def update(self, changed: Sequence[Stored], forgotten: Iterable[str] = ()) -> MemoryIndex:
        entries = dict(self.index.entries)
        removed = [entries.pop(memory_id).key for memory_id in forgotten]
        added = []
        for memory, stored in changed:
            old = entries.get(memory.id)
            if old and _searched(old.memory) == _searched(memory):
                key = old.key
            else:
                key, self._next_key = self._next_key, self._next_key + 1
                removed += [old.key] if old else []
                added += [] if memory.replaced_by else [(key, key, "", "", _searched(memory))]
            vector = quantise(np.frombuffer(stored, np.float32)[None])[0] if stored else None
            entries[memory.id] = _Entry(memory, key, vector)
        if added or removed:
            keywords.commit(self._keywords, keywords.entries(added), removed, 0)
        self.index = MemoryIndex(entries, Keywords(self._keywords))
        return self.index


def _searched(memory: Memory) -> str:
    return "" if memory.replaced_by else f"{memory.question or ''}\n{memory.text}"
