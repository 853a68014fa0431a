"""Chooses the least evidence that holds the answer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

import numpy as np

from agent_smith.knowledge.index.view import View
from agent_smith.knowledge.search import leads, surroundings
from agent_smith.knowledge.search.passages import Passages
from agent_smith.knowledge.search.ranking import Ranking
from agent_smith.knowledge.search.weights import chances
from agent_smith.messages import Source

# What is worth the time of a slow model, which reads about 600 characters a second.
_USUAL, _MOST = 2500, 6000  # characters
_ENOUGH = 0.98  # the chance that the answer is among the chosen
_TOO_LITTLE = 0.5  # below this chance, the evidence may go beyond the usual size
_TOO_LITTLE_BY_MEANING = 0.9  # the same, where no ranker and few keywords can check the vectors
_LEADS = 4
_PARTS = 2  # beside the first
_PART = 1 / 4  # of the question's words, by their rarity
_SEARCHED_FOR_PARTS = 32  # candidates


@dataclass(frozen=True, slots=True)
class Evidence:
    sources: dict[int, Source]  # by passage id, in the order to send
    places: list[int]  # in the ranking, of those that it has
    whole: bool  # nothing that the question names, or that a lead points to, was left out


def gather(
    ranking: Ranking, parts: Sequence[tuple[View, int]], own: Sequence[View], passages: Passages, k: int
) -> Evidence:
    """The best passage; one from each document named; their leads; one for each part; the likely ones."""
    found = ranking.found
    ids = found.ids[ranking.order].tolist()
    hits = dict(zip(ids, ranking.hits, strict=True))
    sent: dict[int, Source] = {}

    def add(view: View, key: int, limit: int) -> bool:
        room = limit - sum(len(source.text) for source in sent.values()) if sent else np.inf
        hit = hits.get(key) or passages.fetch([key]).get(key)
        if hit and key not in sent and len(sent) < k and len(hit.source.text) <= room:
            if any(
                hit.source.text in source.text
                for source in sent.values()
                if source.source == hit.source.source
            ):
                return True
            text = surroundings.complete(key, hit.source, view.layout.extent(key), passages)
            if len(text) <= room:
                sent[key] = replace(hit.source, text=text, collection=view.name)
        return key in sent

    needed = {found.documents[ranking.order[0]]: ranking.order[0]}
    for at in [*ranking.order, *np.argsort(-found.scores)]:
        if found.measures["named"][at]:
            needed.setdefault(found.documents[at], at)
    fitted = [add(found.views[at], int(found.ids[at]), _MOST) for at in needed.values()]

    trails = [leads.follow(own, key, source, found.words, passages) for key, source in sent.items() if own]
    followed = [lead for turn in zip_longest(*trails) for lead in turn if lead]
    fitted += [add(view, key, _MOST) for view, key in followed[:_LEADS]]

    fitted += [add(view, key, _MOST) for view, key in parts]

    # "The price of A and of B": one passage seldom has the words of both.
    weights, best = np.array(list(found.words.values())), np.argsort(-found.scores)[:_SEARCHED_FOR_PARTS]
    for _ in range(_PARTS):
        missing = weights * ~found.present[np.isin(found.ids, list(sent))].any(axis=0)
        gains = found.present[best] @ missing
        if gains.max() < _PART * found.information or not found.words:
            break
        at = best[gains.argmax()]
        fitted.append(add(found.views[at], int(found.ids[at]), _MOST))

    chance = chances(ranking.scores)
    held = [key in sent for key in ids]
    too_little = _TOO_LITTLE if found.known > 1 / 2 or found.mode == "keywords" else _TOO_LITTLE_BY_MEANING
    for at, key in enumerate(ids):
        if (so_far := chance[held].sum()) < _ENOUGH:
            limit = _MOST if so_far < too_little else _USUAL
            held[at] = add(found.views[ranking.order[at]], key, limit)
    return Evidence(sent, np.flatnonzero(held).tolist(), all(fitted))
