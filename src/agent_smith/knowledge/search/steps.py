"""One search from start to end: the right documents, their best passages, and the evidence to send."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from agent_smith.knowledge.index.view import View
from agent_smith.knowledge.search import series
from agent_smith.knowledge.search.candidates import Candidates, draw
from agent_smith.knowledge.search.confidence import is_answered, is_named, is_related
from agent_smith.knowledge.search.evidence import Selection
from agent_smith.knowledge.search.meaning import Meaning
from agent_smith.knowledge.search.mentions import mentioned
from agent_smith.knowledge.search.parts import parts_of
from agent_smith.knowledge.search.passages import Passages
from agent_smith.knowledge.search.ranking import Rank, Ranking, rank
from agent_smith.knowledge.search.results import Results
from agent_smith.knowledge.search.weights import chances
from agent_smith.messages import Confidence, Source
from agent_smith.question.reading import Question

_DEPTH = 30  # candidates by each measure
_NAMED = 4  # documents
_GENEROUS = 10  # passages for a fast model
_UNLIKELY = 0.002  # a chance that is not worth even a fast model's time


@dataclass(frozen=True, slots=True)
class Search:
    meaning: Callable[[Question], Meaning | None]
    passages: Passages
    ranker: Rank | None
    k: int

    def run(self, views: Sequence[View], question: Question) -> Results:
        """The user's own files come first. A shipped corpus answers if they do not, and joins in if named."""
        mine, candidates, related = self._locate([view for view in views if not view.shipped], question)
        own = self._results(mine, candidates, related)
        shipped = [view for view in views if view.shipped and (not related or is_named(view, question))]
        if own.confidence == "high" or not (found := self.draw(shipped, question)):
            return own
        # "How do I run the tests?" says too little to be about anything but the user's own project.
        vague = found.information < 1 and candidates and candidates.known > 0
        wanted = is_related(found) and (not vague or any(is_named(view, question) for view in shipped))
        return _joined(own, self._results(shipped, found, wanted), self.k)

    def draw(self, views: Sequence[View], question: Question, named: Sequence[int] = ()) -> Candidates | None:
        if not views:
            return None
        depth = max(_DEPTH, self.k) // (2 if views[0].shipped else 1)
        meaning = self.meaning(question) if any(view.vectors for view in views) else None
        return draw(views, question, meaning, depth, named)

    def _locate(
        self, views: Sequence[View], question: Question
    ) -> tuple[Sequence[View], Candidates | None, bool]:
        """The documents that the question means, their candidates, and whether those are related to it."""
        named = named_in(views, question)
        found = self.draw(views, question, named)
        related = bool(found and is_related(found))
        if picked := series.pick(views, question):
            runs = [run for view in picked.views for run in view.layout.runs()]
            if picked.certain and found and related and not _best_is_dated(found):
                # "Who is on call today?" may be answered elsewhere than in today's note.
                return views, self.draw(views, question, [*named, *runs][:_NAMED]), True
            if picked.certain or runs == named:  # links from them may still lead to any document
                return views, self.draw(picked.views, picked.question, runs[:_NAMED]), True
            # A name with no date may be only the subject, so the best passage's document must be dated.
            if (picked.dated and not named) or (found and len(named) < 2 and _best_is_dated(found)):
                return picked.views, self.draw(picked.views, picked.question), related or picked.dated
        return views, found, related

    def _results(self, views: Sequence[View], found: Candidates | None, related: bool) -> Results:
        ranking = found and rank(found, self.passages, self.ranker if related else None)
        if not ranking:
            return Results([], 0, "low")
        own = not views[0].shipped
        if not related:
            return Results(_hits(ranking, {}, self.passages, self.k), 0, "low", own)
        evidence = self.evidence(views, ranking)
        hits, count = _hits(ranking, evidence.sources, self.passages, self.k), len(evidence.sources)
        likely = count + sum(hit.score >= _UNLIKELY for hit in hits[count:_GENEROUS])

        def brief() -> Results:
            less = evidence.brief()
            kept = [hit for key, hit in zip(evidence.sources, hits, strict=False) if key in less.sources]
            return Results(list(dict.fromkeys(kept + hits)), len(kept), _band(ranking, less), own, likely)

        return Results(hits, count, _band(ranking, evidence), own, likely, brief)

    def evidence(self, views: Sequence[View], ranking: Ranking) -> Selection:
        own = [view for view in views if not view.shipped]
        parts = []
        for part in parts_of(ranking.found.question):
            found = self.draw(own, part)
            if found and is_related(found) and (best := rank(found, self.passages, None)):
                parts.append(found.place(best.order[0]))
        return Selection(ranking, self.passages, self.k).choose(parts, own)


def _band(ranking: Ranking, evidence: Selection) -> Confidence:
    return "high" if evidence.whole and is_answered(ranking, evidence.places) else "medium"


def _best_is_dated(found: Candidates) -> bool:
    best = int(found.scores.argmax())
    return found.views[best].keywords.is_edition(int(found.documents[best]))


def named_in(views: Sequence[View], question: Question) -> list[int]:
    return [one.run for one in mentioned(views, question.text)[:_NAMED]]


def _hits(ranking: Ranking, sent: dict[int, Source], passages: Passages, k: int) -> list[Source]:
    """The evidence, the rest of the ranking, and then the other candidates. A score is a chance."""
    found = ranking.found
    places = [*ranking.order.tolist(), *np.argsort(-found.scores, kind="stable").tolist()]
    views = {int(found.ids[at]): found.views[at] for at in places}
    # By keywords alone, a candidate that was drawn only as another's neighbour matches nothing.
    by_words = found.mode != "vectors" and not found.question.earlier
    matched = found.features["bm25"] + found.features["bm25 of word starts"]
    unmatched = set(found.ids[matched == 0].tolist()) if by_words else set()
    ids = list(dict.fromkeys([*sent, *(key for key in views if key not in unmatched)]))[:k]
    known = dict(zip(views, ranking.hits, strict=False))
    known |= passages.fetch(set(ids) - known.keys() - sent.keys())
    sources = {
        key: replace(known[key].source, collection=views[key].name) for key in known.keys() & ids
    } | sent
    chance = dict(zip(views, chances(ranking.scores).round(4).tolist(), strict=False))
    return [replace(sources[key], score=chance.get(key, 0.0)) for key in ids if key in sources]


def _joined(own: Results, shipped: Results, k: int) -> Results:
    if not (own.relevant and shipped.relevant):
        lead, rest = (shipped, own) if shipped.relevant or not own.hits else (own, shipped)
        return replace(lead, hits=[*lead.hits, *rest.hits][:k])
    sent = [*own.hits[: min(own.relevant, 3)], *shipped.hits[: min(shipped.relevant, 2)]]
    hits = list(dict.fromkeys([*sent, *own.hits, *shipped.hits]))[:k]
    return Results(hits, min(len(sent), k), "medium", True, min(max(own.related, len(sent)), k))
