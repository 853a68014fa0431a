"""The second and third steps: reads the best candidates, and has the ranker read them if none stands out."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from agent_smith.knowledge.chunking import wording
from agent_smith.knowledge.index.layout import Ids
from agent_smith.knowledge.search.candidates import Candidates
from agent_smith.knowledge.search.passages import Hit, Passages
from agent_smith.knowledge.search.weights import Features, Scores, chances, score
from agent_smith.text.terms import STOP_WORDS, terms

# These limit the time that ranking takes.
_READ = 32  # passages
_RANKED = 16
_SURE = 0.5  # with this chance for one passage, the ranker is not asked

_TITLE = 60  # characters
_AGAIN = ("bm25", "coverage", "coverage nearby", "coverage by name", "pairs", "cosine")

Rank = Callable[[str, Sequence[str]], ArrayLike]  # a question and passages, to a score for each


@dataclass(frozen=True, slots=True)
class Ranking:
    found: Candidates
    order: Ids  # places in `found`, best first
    hits: list[Hit]
    features: Features
    scores: Scores

    @property
    def mode(self) -> str:
        return "ranker" if "ranker" in self.features else self.found.mode

    def scored(self, model: str) -> "Ranking":
        scores = score(model, self.features)
        links = np.array([hit.navigation for hit in self.hits])
        if not links.all():  # a list of links points at answers, so it never comes before the best of them
            scores = np.where(links, np.minimum(scores, scores[~links].max() - 1), scores)
        best = np.argsort(-scores, kind="stable")
        features = {name: values[best] for name, values in self.features.items()}
        return Ranking(self.found, self.order[best], [self.hits[at] for at in best], features, scores[best])


def rank(found: Candidates, passages: Passages, ranker: Rank | None) -> Ranking | None:
    if not (shortlist := read(found, passages)):
        return None
    ranking = shortlist.scored(f"passages, {found.mode}")
    if ranker and needs_ranker(ranking):
        return with_ranker(ranking, ranker).scored("passages, ranker")
    return ranking


def read(found: Candidates, passages: Passages) -> Ranking | None:
    best = np.argsort(-found.scores, kind="stable")[:_READ]
    hits = passages.fetch({key - back for key in found.ids[best].tolist() for back in (0, 1)})
    order = np.array([at for at in best if found.ids[at] in hits], np.int64)
    if not len(order):
        return None
    ids, chance = found.ids[order], chances(found.scores)
    rows = [_features(found, key, hits) for key in ids.tolist()]
    features = {name: np.array([row[name] for row in rows], np.float64) for name in rows[0]}
    headings = np.array([hits[key].source.heading for key in ids.tolist()])
    document = found.documents[order][:, None] == found.documents
    around = {
        "the one before": (document & (ids[:, None] - 1 == found.ids)) @ chance,
        "the one after": (document & (ids[:, None] + 1 == found.ids)) @ chance,
        "its section": (document[:, order] & (headings[:, None] == headings)) @ chance[order],
        "its document": document @ chance,
    }
    features |= {f"chance of {name}": np.sqrt(values) for name, values in around.items()}
    # The first step's score is a feature here, and so are its main parts, so that each can be weighed anew.
    features |= {name: found.features[name][order] for name in _AGAIN if name in found.features}
    features["code, in a long question"] = features["code"] * np.log1p(len(found.words))
    features["length, in a long question"] = features["length"] * np.log1p(len(found.words))
    features["first score"] = found.scores[order]
    return Ranking(found, order, [hits[key] for key in ids.tolist()], features, found.scores[order])


def _features(found: Candidates, key: int, hits: Mapping[int, Hit]) -> dict[str, float]:
    source, before = hits[key].source, hits.get(key - 1)
    heading = _terms(source.heading.rpartition(" > ")[2])
    asked = sum(weight for word, weight in found.words.items() if word in heading)
    title = _terms(source.heading.partition(" > ")[0])
    unasked = _terms(source.heading) - found.words.keys() - found.question.topic.keys()
    return {
        "coverage by heading": asked / (found.information or 1),
        "share of title asked about": len(title & found.words.keys()) / (len(title) or 1),
        "share of heading asked about": len(heading & found.words.keys()) / (len(heading) or 1),
        "heading words not asked about": np.log1p(len(unasked)),
        "opens its section": not before or before.source.heading != source.heading,
        "length": np.log1p(len(source.text)),
        "code": "`" in source.text,
        "block of code": "```" in source.text,
        "only a title": len(source.text) < _TITLE and _terms(source.text) <= _terms(source.heading),
        "list of links": hits[key].navigation,
    }


@lru_cache(maxsize=1024)
def _terms(heading: str) -> frozenset[str]:
    return frozenset(terms(heading))


def needs_ranker(ranking: Ranking) -> bool:
    """It knows only English. A question counts as that if English passages have most of its words."""
    if ranking.mode != "vectors":  # what follows the ranker was fitted with them
        return False
    words = re.findall(r"\w+", " ".join(hit.source.text for hit in ranking.hits[:5]).lower())
    english = sum(word in STOP_WORDS for word in words if len(word) > 1) > len(words) / 8
    return english and ranking.found.known > 2 / 3 and chances(ranking.scores)[0] < _SURE


def with_ranker(ranking: Ranking, ranker: Rank) -> Ranking:
    question, hits = ranking.found.question, ranking.hits[:_RANKED]
    texts = [wording(hit.source.heading, hit.source.text) for hit in hits]
    verdicts = np.array(ranker(question.text, texts), float)
    scores = ranking.scores[:_RANKED]
    features = {
        "second score": scores,
        "ranker": verdicts,
        "ranker, pointing back": verdicts * question.points_back,
    }
    return replace(ranking, order=ranking.order[:_RANKED], hits=hits, features=features, scores=scores)
