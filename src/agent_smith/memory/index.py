"""One profile's memories, laid out in arrays so that a question is scored against all of them at once."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from agent_smith.memory.records import Memory
from agent_smith.text.terms import prefixes, terms

Floats = NDArray[np.float64]

_K1, _B = 1.2, 0.5  # BM25
_MOST_TERMS = 64
_PREFIX_WORTH = 0.7  # of the word itself


@dataclass(frozen=True, slots=True)
class IndexedMemory:
    memory: Memory
    features: bytes  # 32-bit hashes of its terms and of their prefixes
    vector: bytes | None

    @classmethod
    def of(cls, memory: Memory, vector: bytes | None) -> "IndexedMemory":
        found = terms(f"{memory.question or ''}\n{memory.text}")
        features = [*found, *(f"{prefix}*" for prefix in prefixes(found))]
        return cls(memory, np.array([_hash(feature) for feature in features], np.uint32).tobytes(), vector)


class Index:
    """Never changed once built, so any number of threads can read it."""

    def __init__(self, entries: Sequence[IndexedMemory], revision: int, embedder_id: str | None) -> None:
        self.revision = revision
        self.embedder_id = embedder_id
        self.entries = {entry.memory.id: entry for entry in entries}
        entries = [entry for entry in entries if not entry.memory.replaced_by]
        entries.sort(key=attrgetter("memory.updated_at"))
        self.memories = [entry.memory for entry in entries]  # oldest first
        self.without_vector = [entry.memory for entry in entries if entry.vector is None]
        self.has_vector = np.array([entry.vector is not None for entry in entries], bool)
        self.corrections = [at for at, memory in enumerate(self.memories) if memory.kind == "correction"]
        self.standing = sorted(
            (at for at, memory in enumerate(self.memories) if memory.pinned or memory.kind == "preference"),
            key=self.precedence,
        )

        lengths = np.array([len(entry.features) // 4 for entry in entries], np.int64)
        self._features = np.frombuffer(b"".join([entry.features for entry in entries]), np.uint32)
        self._owners = np.repeat(np.arange(len(entries)), lengths)
        self._damping = _K1 * (1 - _B + _B * lengths * len(entries) / max(lengths.sum(), 1))
        self._vectors = np.frombuffer(b"".join(entry.vector or b"" for entry in entries), np.float32)

    def precedence(self, at: int) -> tuple[bool, float, int]:
        """Sorts the pinned first, then the important, then the new."""
        return not self.memories[at].pinned, -self.memories[at].importance, -at

    def keywords(self, text: str) -> tuple[Floats, Floats]:
        """For each memory its BM25 score, and its share of the text's terms, weighted by rarity."""
        scores, covered, total = np.zeros(len(self.memories)), np.zeros(len(self.memories)), 0.0
        for term in list(dict.fromkeys(terms(text)))[:_MOST_TERMS]:
            counts = self._counts(term)
            for prefix in prefixes([term]):
                counts = np.maximum(counts, _PREFIX_WORTH * np.minimum(self._counts(f"{prefix}*"), 1))
            holders = np.count_nonzero(counts)
            rarity = np.log1p((len(counts) - holders + 0.5) / (holders + 0.5))
            scores += rarity * counts * (_K1 + 1) / (counts + self._damping)
            # Among a handful of memories rarity says little, so every term has a base weight.
            covered += (1 + rarity) * np.minimum(counts, 1)
            total += 1 + rarity
        return scores, covered / (total or 1)

    def cosines(self, vector: NDArray[np.float32]) -> Floats:
        cosines = np.zeros(len(self.memories))
        # einsum, since a threaded matrix product would take cores from the model.
        cosines[self.has_vector] = np.einsum("ij,j->i", self._vectors.reshape(-1, len(vector)), vector)
        return cosines

    def _counts(self, feature: str) -> Floats:
        owners = self._owners[self._features == _hash(feature)]
        return np.bincount(owners, minlength=len(self.memories)).astype(np.float64)


def _hash(feature: str) -> int:
    return zlib.crc32(feature.encode())
