"""Measures how a text matches a profile's memories. A memory is named by its key in the index."""

import logging
import math
import re
from difflib import SequenceMatcher
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from agent_smith.knowledge.index.keywords import Term, idf
from agent_smith.knowledge.index.vectors import Int8, quantise
from agent_smith.memory.index import MemoryIndex
from agent_smith.memory.weights import Features, score
from agent_smith.providers.embedders.base import Embedder, EmbedderError
from agent_smith.providers.embedders.queries import query_vector, unrelated_cosine
from agent_smith.question.reading import emphasis
from agent_smith.text.scripts import UNSPACED
from agent_smith.text.terms import analyse, prefixes, terms

_CANDIDATES = 30  # by keyword, and as many by meaning
_MOST_TERMS = 64
_WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")
_NAME = re.compile(r"(?<=\w )(?:[A-Z]\w+|\d+)")  # a capital inside a sentence, or a number

log = logging.getLogger(__name__)


class Match:
    """Features that need a vector are left out where there is none."""

    def __init__(self, index: MemoryIndex, embedder: Embedder | None, text: str) -> None:
        self.text = text
        self._index = index
        self._embedder = embedder if index.vectors else None
        self._floor = 0.0
        self._vector = self._embed(text)
        words, pairs = (list(dict.fromkeys(found))[:_MOST_TERMS] for found in analyse(text))
        self._fields = {
            "word": self._weighed("word", {word: emphasis(word) for word in words}),
            "prefix": self._weighed(
                "prefix", {start: emphasis(word) for word in words for start in prefixes([word])}
            ),
            "pair": self._weighed("pair", dict.fromkeys(pairs, 1.0)),
        }

    def candidates(self, at_least: int = 0) -> list[int]:
        limit = max(at_least, _CANDIDATES)
        found = self._index.keywords.best(self._fields["word"] | self._fields["prefix"], limit)
        if self._index.vectors and self._vector is not None:
            found |= self._index.vectors.nearest(self._vector, limit)
        return list(found)

    def scores(self, keys: list[int]) -> list[float]:
        """They order these memories, and mean nothing beside those of another text."""
        return [score("rank", features) for features in self.rank_features(keys)]

    def rank_features(self, keys: list[int]) -> list[Features]:
        sample = self._index.keywords.among(keys)
        total = sum(self._fields["word"].values()) or 1
        # BM25 finds the candidates but does not order them: it favours the shortest, which say the least.
        columns = {
            field: sample.presence(list(weights)) @ list(weights.values()) / total
            for field, weights in self._fields.items()
        }
        cosines = self._cosines(self._vector, keys)
        if np.isfinite(cosines).any():  # one that has no vector yet is taken for average
            columns["cosine"] = np.nan_to_num(cosines, nan=float(np.nanmean(cosines)))
        return [dict(zip(columns, row, strict=True)) for row in np.transpose(list(columns.values())).tolist()]

    def features(self, key: int) -> Features:
        """Of this text and one memory, whatever the others are."""
        topic = self._index.memories[key].topic
        found = {
            "constant": 1.0,
            "text covered": covered(self.text, topic),
            "memory covered": covered(topic, self.text),
            "other name in text": float(_names_more(self.text, topic)),
            "other name in memory": float(_names_more(topic, self.text)),
        }
        found["all of text covered"] = float(found["text covered"] == 1)
        return _with_cosine(found, self._cosines(self._vector, [key]).item())

    def difference_features(self, key: int) -> Features:
        """Adds how the two differ. A question that swaps a word and keeps the rest is seldom the same one."""
        found, topic = self.features(key), self._index.memories[key].topic
        text_adds, memory_adds = found["text covered"] < 1, found["memory covered"] < 1
        kept = SequenceMatcher(
            a=_WORD.findall(self.text.casefold()), b=_WORD.findall(topic.casefold())
        ).ratio()
        return found | {
            "swapped": kept**2 * (text_adds and memory_adds),
            "narrowed or widened": kept**2 * (text_adds != memory_adds),
            "reworded": (1 - kept) * found["text covered"] * found["memory covered"],
        }

    def pair_features(self, first: int, others: list[int]) -> list[Features]:
        """Of one memory with each of the others."""
        memories, vector = self._index.memories, self._index.vector_of.get(first)
        cosines = self._cosines(None if self._vector is None else vector, others).tolist()
        found = []
        for key, cosine in zip(others, cosines, strict=True):
            one, other = memories[first].topic, memories[key].topic
            shared = (covered(one, other) + covered(other, one)) / 2
            found.append(_with_cosine({"constant": 1.0, "shared": shared}, cosine))
        return found

    def _weighed(self, field: str, emphases: dict[str, float]) -> dict[Term, float]:
        index = self._index.keywords
        return {
            (field, word): weight * idf(index.frequency((field, word)), index.size)
            for word, weight in emphases.items()
        }

    def _embed(self, text: str) -> Int8 | None:
        if not (self._embedder and self._index.vectors and text.strip()):
            return None
        try:
            vector, self._floor = query_vector(self._embedder, text), unrelated_cosine(self._embedder)
        except EmbedderError as error:
            log.warning("Memories are searched by keyword only: %s", error)
            self._embedder = None
            return None
        return quantise(vector[None])[0] if len(vector) == self._index.vectors.dim else None

    def _cosines(self, vector: Int8 | None, keys: list[int]) -> NDArray[np.float64]:
        """Scaled so that unrelated texts get 0 with any embedder; NaN where a vector is missing."""
        if self._index.vectors is None or vector is None or not keys:
            return np.full(len(keys), np.nan)
        cosines = self._index.vectors.cosines(vector, np.array(keys, np.int64))[0]
        return np.asarray((cosines - self._floor) / (1 - self._floor), np.float64)


def _with_cosine(features: Features, cosine: float) -> Features:
    return features if math.isnan(cosine) else features | {"cosine": cosine}


def covered(text: str, other: str) -> float:
    """The share of the text's terms that the other has too."""
    own, others = _stems(text), _stems(other)
    return sum(weight for stem, weight in own.items() if stem in others) / (sum(own.values()) or 1)


@lru_cache(maxsize=1024)
def _stems(text: str) -> dict[str, float]:
    """Each with its emphasis. Words that start alike count as one, as they do in the index."""
    return {(prefixes([term]) or [term])[0]: emphasis(term) for term in terms(text)}


def _names_more(text: str, other: str) -> bool:
    return any(_stems(name).keys() - _stems(other).keys() for name in _NAME.findall(text))
