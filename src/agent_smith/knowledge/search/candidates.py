"""The first step: draws candidates from the indexes, and measures them without reading their text."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from agent_smith.knowledge.index.keywords import MAX_PRESENCE, Term
from agent_smith.knowledge.index.layout import Ids
from agent_smith.knowledge.index.view import View
from agent_smith.knowledge.search.meaning import Meaning
from agent_smith.knowledge.search.rarity import Rarity
from agent_smith.knowledge.search.weights import Features, Scores, score
from agent_smith.question.reading import Question
from agent_smith.text.terms import prefixes

Located = tuple[View, int]  # a passage's collection and id

COSINES = ("cosine", "cosine in context", "cosine of topic")
_TOPIC_WORDS = 12
_NEARBY = 12  # passages on either side
_WITH_NEIGHBOURS = 3  # of the best by each measure


@dataclass(frozen=True)
class Candidates:
    """Each array has an entry for each passage."""

    question: Question
    words: dict[str, float]  # the question's, each with its rarity
    known: float  # the share of those that the collections have at all
    mode: str  # "vectors" or "keywords"
    ids: Ids
    views: list[View]
    documents: Ids
    present: Scores  # a column of 0 and 1 for each of `words`
    measures: Features

    @property
    def information(self) -> float:
        """In the question's words; 1 is enough to single out one passage."""
        return sum(self.words.values())

    def place(self, at: int) -> Located:
        return self.views[at], int(self.ids[at])

    @cached_property
    def scores(self) -> Scores:
        return score(f"candidates, {self.mode}", self.features)

    @cached_property
    def features(self) -> Features:
        found = dict(self.measures)
        if self.mode == "vectors":
            for name in COSINES:  # a passage that has no vector yet gets what its keywords suggest
                if (missing := np.isnan(found[name])).any():
                    guess = score(f"guess of {name}", found | {"constant": np.ones(len(missing))})
                    found[name] = np.where(missing, guess, found[name])
            # Where no passage has the question's words, as in another language, meaning is all there is.
            found["cosine, if few words match"] = found["cosine"] * (1 - found["coverage"].max())
            for name in ("bm25", "coverage"):
                found[f"{name}, if words are unknown"] = found[name] * (1 - self.known)
        shares = np.array(list(self.words.values())) / (self.information or 1)
        found["coverage by document"] = self._best_in_document(self.present) @ shares
        own = [name for name in ("coverage", "coverage nearby", "bm25", "pairs", "cosine") if name in found]
        topical = [name for name in ("topic", *COSINES[1:]) if name in found]
        context = {name: found.pop(name) for name in topical}
        for name in topical:  # a follow-up's answer is often in the last one's file
            context[f"{name}, best in document"] = self._best_in_document(context[name]).clip(min=0)
        later = bool(self.question.earlier)
        conditions = {
            "after a question": later,
            "pointing back": self.question.points_back,
            "saying little": later / (1 + (self.information * found["coverage"].max()) ** 2),
        }
        context |= {name: found[name] for name in own}
        return found | {
            f"{name}, {condition}": values * holds
            for name, values in context.items()
            for condition, holds in conditions.items()
        }

    def _best_in_document(self, values: Scores) -> Scores:
        """A document's candidates stand together."""
        opens = np.diff(self.documents, prepend=-1) != 0
        return np.asarray(np.maximum.reduceat(values, np.flatnonzero(opens))[opens.cumsum() - 1])


def draw(
    views: Sequence[View], question: Question, meaning: Meaning | None, depth: int, named: Sequence[int] = ()
) -> Candidates | None:
    """`named` are the runs of documents that the question names, each of which gives some candidates."""
    rarity = Rarity(views)
    words = rarity.weights("word", question.words, 2 * MAX_PRESENCE)
    starts = rarity.weights("prefix", dict.fromkeys(prefixes([word for _, word in words]), 1.0), MAX_PRESENCE)
    pairs = rarity.weights("pair", dict.fromkeys(question.pairs[:100], 1.0), MAX_PRESENCE)
    topic = _shares(rarity.weights("word", question.topic, _TOPIC_WORDS))
    asked = _shares(words)
    together = {term: asked.get(term, 0) + topic.get(term, 0) for term in asked | topic}

    drawn: list[set[int]] = [set() for _ in views]

    def add(find: Callable[[View, int], Mapping[int, float]], limit: int) -> None:
        hits = [(-one, at, key) for at, view in enumerate(views) for key, one in find(view, limit).items()]
        for rank, (_, at, key) in enumerate(sorted(hits)[:limit]):
            drawn[at].update((key - 1, key, key + 1) if rank < _WITH_NEIGHBOURS else (key,))

    add(lambda view, limit: view.keywords.best(words | starts, limit), depth)
    if topic:
        add(lambda view, limit: view.keywords.best(together, limit), depth)
    if meaning:
        add(lambda view, limit: view.vectors.nearest(meaning.probe, limit) if view.vectors else {}, depth)
    for view, ids in zip(views, drawn, strict=True):
        for run in named:
            if run in view.layout.extent(run):
                ids.update([run], view.keywords.only([run]).best(words, _WITH_NEIGHBOURS))

    # The index may lag behind a deletion.
    held = [
        (view, np.array(sorted(ids), np.int64).clip(min=0)) for view, ids in zip(views, drawn, strict=True)
    ]
    held = [(view, alive) for view, ids in held if len(alive := np.unique(ids[view.layout.holds(ids)]))]
    if not held:
        return None
    parts = [_measure(view, ids, asked, _shares(starts), pairs, topic, meaning) for view, ids in held]
    measures = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    documents = np.concatenate([view.layout.documents(ids) for view, ids in held])
    return Candidates(
        question,
        {word: weight for (_, word), weight in words.items()},
        sum(rarity.frequency(term) > 0 for term in words) / max(len(words), 1),
        "vectors" if meaning else "keywords",
        np.concatenate([ids for _, ids in held]),
        [view for view, ids in held for _ in ids],
        documents,
        measures.pop("present"),
        measures | {"named": np.isin(documents, named).astype(float)},
    )


def _shares(weights: dict[Term, float]) -> dict[Term, float]:
    total = sum(weights.values()) or 1.0
    return {term: weight / total for term, weight in weights.items()}


def _measure(
    view: View,
    ids: Ids,
    words: dict[Term, float],
    starts: dict[Term, float],
    pairs: dict[Term, float],
    topic: dict[Term, float],
    meaning: Meaning | None,
) -> Features:
    """Keyword measures are shares of the question's weight."""
    documents = view.layout.documents(ids)
    sample = view.keywords.among(ids.tolist())
    shares = np.array(list(words.values()))
    columns = sample.presence([*words, *(("name", word) for _, word in words), *pairs])
    present, in_name, paired = np.hsplit(columns, [len(words), 2 * len(words)])
    seen = np.vstack([np.zeros(len(words)), present.cumsum(axis=0)])
    first = np.searchsorted(ids, np.maximum(ids - _NEARBY, documents))
    last = np.minimum(
        np.searchsorted(ids, ids + _NEARBY, "right"), np.searchsorted(documents, documents, "right")
    )
    measures = {
        "present": present,
        "bm25": sample.scores(words),
        "bm25 of word starts": sample.scores(starts),
        "coverage": present @ shares,
        "coverage nearby": (seen[last] > seen[first]) @ shares,
        "coverage by name": in_name @ shares,
        "pairs": paired.sum(axis=1) / max(len(pairs), 1),
        "topic": sample.scores(topic),
    }
    if meaning:
        cosines = (
            view.vectors.cosines(meaning.vectors, ids) if view.vectors else np.full((3, len(ids)), np.nan)
        )
        measures |= zip(COSINES, (cosines.astype(float) - meaning.floor) / (1 - meaning.floor), strict=True)
    return measures
