"""Chooses the least evidence that holds the answer."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from itertools import zip_longest

import numpy as np

from agent_smith.knowledge.index.view import View
from agent_smith.knowledge.search import leads, surroundings
from agent_smith.knowledge.search.candidates import Located
from agent_smith.knowledge.search.passages import Hit, Passages
from agent_smith.knowledge.search.ranking import Ranking
from agent_smith.knowledge.search.sections import named_sections
from agent_smith.knowledge.search.weights import chances
from agent_smith.messages import Source

# What is worth the time of a slow model, which reads about 600 characters a second.
_USUAL, _MOST = 2500, 6000  # characters
_ENOUGH = 0.98  # the chance that the answer is among the chosen
_WORTH_MORE = 0.08  # a passage with this chance may go beyond the usual size
_TOO_LITTLE = 0.5  # and so may any passage, while those chosen have less of a chance than this
_TOO_LITTLE_BY_MEANING = 0.9  # where no ranker and few keywords can check the vectors
_BRIEF = 3  # passages; with more, a small model is no more often right
_LEADS = 4
_MISSING = 1 / 4  # of the question's words, by their rarity: a passage that adds so much is sent too
_LOOKED_AT = 32  # candidates, for those words


class Selection:
    def __init__(self, ranking: Ranking, passages: Passages, k: int) -> None:
        self.sources: dict[int, Source] = {}  # by passage id, in the order to send
        self.places: list[int] = []  # in the ranking, of those that it holds
        self.whole = True  # nothing that the question needs was left out for want of room
        self._needed: set[int] = set()
        self._sent: dict[int, Hit] = {}  # the same, as they are stored
        self._ranking, self._passages, self._k = ranking, passages, k
        self._hits = dict(zip(ranking.found.ids[ranking.order].tolist(), ranking.hits, strict=True))

    def choose(self, parts: Sequence[Located], own: Sequence[View]) -> "Selection":
        """`parts` answer the question's parts. Leads are followed into the `own` collections."""
        self._need(self._best_of_documents())
        words = self._ranking.found.words
        trails = [leads.follow(own, *sent, words, self._passages) for sent in self._sent.items() if own]
        self._need([lead for turn in zip_longest(*trails) for lead in turn if lead][:_LEADS])
        self._need(parts)
        self._need(self._with_missing_words())
        if chances(self._ranking.scores)[0] < _TOO_LITTLE:
            self._need(named_sections(self._ranking.found, self._ranking.order[0], self._passages))
        self._needed = {*self.sources, *list(self._hits)[:_BRIEF]}
        self._add_likely()
        ranked = {key: self.sources[key] for key in self._hits if key in self.sources}
        self.sources = ranked | self.sources
        return self

    def brief(self) -> "Selection":
        """Without the passages that were added only in case the best few are wrong."""
        less, keys = copy(self), list(self._hits)
        less.sources = {key: source for key, source in self.sources.items() if key in self._needed}
        less.places = [at for at in self.places if keys[at] in self._needed]
        return less

    def _best_of_documents(self) -> list[Located]:
        """The best passage of all, and the best of each document that the question names."""
        found, order = self._ranking.found, self._ranking.order
        best = {found.documents[order[0]]: order[0]}
        for at in [*order, *np.argsort(-found.scores)]:
            if found.measures["named"][at]:
                best.setdefault(found.documents[at], at)
        return [found.place(at) for at in best.values()]

    def _with_missing_words(self) -> list[Located]:
        """For "the price of A and of B", one passage seldom has the words of both."""
        found = self._ranking.found
        held = found.present[np.isin(found.ids, list(self.sources))].any(axis=0)
        best = np.argsort(-found.scores)[:_LOOKED_AT]
        gains = found.present[best] @ np.where(held, 0, list(found.words.values()))
        return [found.place(best[gains.argmax()])] if gains.max() > _MISSING * found.information else []

    def _add_likely(self) -> None:
        found, chance = self._ranking.found, chances(self._ranking.scores)
        by_meaning = found.mode == "vectors" and found.known <= 1 / 2
        too_little = _TOO_LITTLE_BY_MEANING if by_meaning else _TOO_LITTLE
        self.places = [at for at, key in enumerate(self._hits) if key in self.sources]
        for at, hit in enumerate(self._hits.values()):
            so_far = chance[self.places].sum()
            if so_far >= _ENOUGH or at in self.places:
                continue
            limit = _MOST if so_far < too_little or chance[at] >= _WORTH_MORE else _USUAL
            repeats = any(hit.source.text in source.text for source in self.sources.values())
            if repeats or self._add(found.place(self._ranking.order[at]), limit):
                self.places.append(at)

    def _need(self, places: Sequence[Located]) -> None:
        for place in places:
            self.whole &= self._add(place, _MOST)

    def _add(self, place: Located, limit: int) -> bool:
        view, key = place
        room = limit - sum(len(source.text) for source in self.sources.values()) if self.sources else np.inf
        hit = self._hits.get(key) or self._passages.fetch([key]).get(key)
        if hit and key not in self.sources and len(self.sources) < self._k and len(hit.source.text) <= room:
            text = surroundings.complete(key, hit.source, view.layout.extent(key), self._passages)
            if len(text) <= room:
                self._sent[key] = hit
                self.sources[key] = replace(hit.source, text=text, collection=view.name)
        return key in self.sources
