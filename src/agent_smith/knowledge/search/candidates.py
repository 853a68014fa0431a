"""Draws candidates from every index, and measures each of them in the same ways."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agent_smith.knowledge.index.keywords import MAX_PRESENCE, Term, idf
from agent_smith.knowledge.index.layout import Ids
from agent_smith.knowledge.index.shard import View
from agent_smith.knowledge.search.meaning import Meaning
from agent_smith.question.reading import Question
from agent_smith.text.terms import prefixes

Scores = NDArray[np.float64]

_FIELD_WEIGHTS = {"prefix": 0.2, "pair": 0.1}
_TOPIC_WORDS = 12
_NEARBY = 12  # passages
_UNSEEN = 50  # passages imagined beside the real ones: in three files, no word would count as rare


@dataclass(frozen=True, slots=True)
class Candidates:
    """An entry of each array for each passage. Keyword measures are shares of the question's weight."""

    information: float  # in the question's words; 1 is enough to single out one passage
    ids: Ids
    views: Ids  # positions in the views that were searched
    shipped: NDArray[np.bool_]
    sizes: Ids  # of their collections
    documents: Ids
    bm25: Scores  # over words, their starts and their pairs
    coverage: Scores  # of the question's words by the passage
    nearby: Scores  # the same, by the passage and the candidates around it
    pairs: Scores  # the share of the question's neighbouring words that are neighbours here too
    topic: Scores  # BM25 of the conversation's words
    cosines: Scores  # a row for each of Meaning.vectors, 0 for unrelated text; NaN without a vector


class _Rarity:
    """How rare each term is in all the views together."""

    def __init__(self, views: Sequence[View]) -> None:
        self._views = views
        self.size = sum(view.keywords.size for view in views) + _UNSEEN

    def frequency(self, term: Term) -> int:
        return sum(view.keywords.frequency(term) for view in self._views)

    def weights(self, field: str, words: Mapping[str, float], limit: int) -> dict[Term, float]:
        """Beyond the limit, the rarest are kept, and first those that occur at all."""
        counted = [((field, word), weight, self.frequency((field, word))) for word, weight in words.items()]
        weighed = [(count > 0, weight * idf(count, self.size), term) for term, weight, count in counted]
        return {term: weight for _, weight, term in sorted(weighed, reverse=True)[:limit]}


def draw(views: Sequence[View], question: Question, meaning: Meaning | None, depth: int) -> Candidates:
    rarity = _Rarity(views)
    words = rarity.weights("word", question.words, 2 * MAX_PRESENCE)
    total = sum(words.values()) or 1.0
    asked = _scaled(words, (0.7 - 0.55 * (meaning.trust if meaning else 0)) / total)
    for field, found in (("prefix", prefixes([word for _, word in words])), ("pair", question.pairs[:100])):
        asked |= _scaled(
            rarity.weights(field, dict.fromkeys(found, 1.0), MAX_PRESENCE), _FIELD_WEIGHTS[field] / total
        )
    topic = rarity.weights("word", question.topic, _TOPIC_WORDS)
    topic = _scaled(topic, 1 / (sum(topic.values()) or 1.0))

    # Coverage is measured only afterwards; until then, a higher weight on words stands in for it.
    direct = asked | _scaled(words, 0.7 / total)
    pools = [(direct, depth)]
    if topic:
        together = {term: direct.get(term, 0) + 0.6 * topic.get(term, 0) for term in direct | topic}
        pools = [(direct, depth // 2), (together, depth), (topic, 5)]
    drawn: list[set[int]] = [set() for _ in views]
    for weights, limit in pools:
        _keep_best(drawn, views, [view.keywords.best(weights, limit) for view in views], limit)
    if meaning:
        nearest = [view.vectors.nearest(meaning.probe, depth // 2) if view.vectors else {} for view in views]
        _keep_best(drawn, views, nearest, depth // 2)

    parts = [
        _measure(views[at], at, np.array(sorted(ids), np.int64), words, asked, topic, meaning)
        for at, ids in enumerate(drawn)
        if ids or not at
    ]
    columns = [np.concatenate(column, axis=-1) for column in zip(*parts, strict=True)]
    return Candidates(total / math.log(rarity.size), *columns)


def _scaled(weights: dict[Term, float], factor: float) -> dict[Term, float]:
    return {term: weight * factor for term, weight in weights.items()}


def _keep_best(
    drawn: list[set[int]], views: Sequence[View], found: list[dict[int, float]], limit: int
) -> None:
    """The user's own collections get the full limit. The shipped ones add only what comes near the best."""
    best = max(max(scores.values(), default=0) for scores in found)
    some_own = not all(view.shipped for view in views)
    for shipped in (False, True):
        hits = [
            (score, at, key)
            for at, view in enumerate(views)
            if view.shipped == shipped
            for key, score in found[at].items()
            if not (shipped and some_own) or score >= 0.7 * best
        ]
        for _, at, key in sorted(hits, reverse=True)[:limit]:
            drawn[at].add(key)


def _measure(
    view: View,
    position: int,
    ids: Ids,
    words: dict[Term, float],
    asked: dict[Term, float],
    topic: dict[Term, float],
    meaning: Meaning | None,
) -> tuple[NDArray[Any], ...]:
    ids = ids[view.layout.holds(ids)]  # the index may lag behind a deletion
    documents = view.layout.documents(ids)
    sample = view.keywords.among(ids.tolist())
    shares = np.array(list(words.values())) / (sum(words.values()) or 1.0)
    pairs = [term for term in asked if term[0] == "pair"]
    present, paired = np.hsplit(sample.presence([*words, *pairs]), [len(words)])
    coverage = present @ shares
    seen = np.vstack([np.zeros(len(words)), present.cumsum(axis=0)])
    first = np.searchsorted(ids, np.maximum(ids - _NEARBY, documents))
    last = np.minimum(
        np.searchsorted(ids, ids + _NEARBY, "right"), np.searchsorted(documents, documents, "right")
    )
    cosines = np.full((3, len(ids)), np.nan)
    if meaning and view.vectors and len(ids):
        cosines[:] = (view.vectors.cosines(meaning.vectors, ids) - meaning.floor) / (1 - meaning.floor)
    nearby = (seen[last] > seen[first]) @ shares
    return (
        ids,
        np.full(len(ids), position),
        np.full(len(ids), view.shipped),
        np.full(len(ids), view.layout.size),
        documents,
        sample.scores(asked),
        coverage,
        nearby,
        paired.mean(axis=1) if pairs else coverage / 2,
        sample.scores(topic),
        cosines,
    )
