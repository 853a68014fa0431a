"""Scores a profile's memories for a question. A memory is named by its position in the index."""

import logging

import numpy as np

from agent_smith.memory.index import Floats, Index
from agent_smith.providers.embedders.base import Embedder, EmbedderError
from agent_smith.providers.embedders.queries import query_vector, unrelated_cosine
from agent_smith.question.reading import Question
from agent_smith.text.terms import terms

_EARLIER_QUESTIONS = 2
_EARLIER_WEIGHT = 0.4
_PARAPHRASE_DISCOUNT = 0.08

log = logging.getLogger(__name__)


class MemoryRanking:
    """`scores` order the memories. `closeness` does not depend on the others: 0 is unrelated, 1 the same."""

    def __init__(self, index: Index, embedder: Embedder | None, question: Question) -> None:
        self.index = index
        self.question = question
        self._embedder = embedder if index.has_vector.any() else None

        keywords, coverage = index.keywords(self.question.text)
        self._cosines, self._trust = self._meaning(self.question.text)
        cosines = self._cosines
        self.closeness = self.closeness_in_context = _closeness(coverage, cosines, self._trust)
        if earlier := " ".join(list(self.question.earlier)[:_EARLIER_QUESTIONS]):
            earlier_keywords, earlier_coverage = index.keywords(earlier)
            earlier_cosines, earlier_trust = self._meaning(earlier)
            # A long earlier question must not drown out a short follow-up.
            restraint = min(1, (keywords.max() or 1) / (earlier_keywords.max() or 1))
            keywords = keywords + _EARLIER_WEIGHT * restraint * earlier_keywords
            cosines = cosines + _EARLIER_WEIGHT * earlier_cosines
            before = _closeness(earlier_coverage, earlier_cosines, earlier_trust)
            self.closeness_in_context = self.closeness + _EARLIER_WEIGHT * before
        self.scores = _mix(_spread(keywords), _spread(cosines), self._trust)

    def best(self, k: int) -> list[int]:
        """Of two that score the same, the newer comes first."""
        k = min(k, len(self.scores))
        leading = np.flatnonzero(self.scores >= np.partition(self.scores, -k)[-k])[::-1]
        return [int(at) for at in leading[np.argsort(-self.scores[leading], kind="stable")[:k]]]

    def likeness(self, at: int) -> float:
        """Closeness both ways: it also falls when the memory says much that the question does not."""
        shared = shared_terms(set(self.question.words), set(terms(self.index.memories[at].topic)))
        return float(_closeness(np.array([shared]), self._cosines[[at]], self._trust[[at]])[0])

    def _meaning(self, text: str) -> tuple[Floats, Floats]:
        """Cosines with the text, scaled so that unrelated is 0, and how far each can be trusted."""
        nothing = np.zeros(len(self.index.memories))
        if not (self._embedder and text.strip()):
            return nothing, nothing
        try:
            vector, floor = query_vector(self._embedder, text), unrelated_cosine(self._embedder)
        except EmbedderError as error:
            log.warning("Memories are searched by keyword only: %s", error)
            self._embedder = None
            return nothing, nothing
        return (self.index.cosines(vector) - floor) / (1 - floor), self.index.has_vector * 1.0


def shared_terms(first: set[str], second: set[str]) -> float:
    return 2 * len(first & second) / (len(first) + len(second) or 1)


def _mix(words: Floats, meaning: Floats, trust: Floats) -> Floats:
    return (1 - trust / 2) * words + trust / 2 * meaning


def _closeness(words: Floats, meaning: Floats, trust: Floats) -> Floats:
    """A paraphrase may share no word at all, so a close meaning is enough by itself."""
    return np.maximum(_mix(words, meaning, trust), trust * meaning - _PARAPHRASE_DISCOUNT)


def _spread(scores: Floats) -> Floats:
    return np.asarray(scores / max(scores.max(), 1e-9)).clip(0)
