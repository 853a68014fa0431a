"""How rare a term is in several collections together."""

import math
from collections.abc import Mapping, Sequence

from agent_smith.knowledge.index.keywords import Term, idf
from agent_smith.knowledge.index.view import View

_UNSEEN = 50  # passages imagined beside the real ones: in three files, no word would count as rare


class Rarity:
    def __init__(self, views: Sequence[View]) -> None:
        self._views = views
        self._size = sum(view.keywords.size for view in views) + _UNSEEN

    def frequency(self, term: Term) -> int:
        return sum(view.keywords.frequency(term) for view in self._views)

    def of(self, word: str) -> float:
        """About 1 for a word that singles out one passage."""
        return self._rarity(self.frequency(("word", word)))

    def weights(self, field: str, words: Mapping[str, float], limit: int) -> dict[Term, float]:
        """Beyond the limit, the rarest are kept, and first those that occur at all."""
        counted = [((field, word), weight, self.frequency((field, word))) for word, weight in words.items()]
        weighed = [(count > 0, weight * self._rarity(count), term) for term, weight, count in counted]
        return {term: weight for _, weight, term in sorted(weighed, reverse=True)[:limit]}

    def _rarity(self, count: int) -> float:
        return idf(count, self._size) / math.log(self._size)
