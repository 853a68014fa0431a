"""One search from start to end: the right documents, their best passages, and the evidence to send."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from agent_smith.knowledge.index.view import View
from agent_smith.knowledge.search import series
from agent_smith.knowledge.search.candidates import Candidates, draw
from agent_smith.knowledge.search.confidence import is_answered, is_related, names_collection
from agent_smith.knowledge.search.evidence import gather
from agent_smith.knowledge.search.meaning import Meaning
from agent_smith.knowledge.search.mentions import mentioned
from agent_smith.knowledge.search.passages import Passages
from agent_smith.knowledge.search.ranking import Rank, Ranking, rank
from agent_smith.knowledge.search.results import Results
from agent_smith.knowledge.search.weights import chances
from agent_smith.messages import Confidence, Source
from agent_smith.question.reading import Question

DEPTH = 30  # candidates by each measure
_NAMED = 4  # documents
_GENEROUS = 10  # passages for a fast model
_UNLIKELY = 0.002  # a chance that is not worth even a fast model's time


def search(
    views: Sequence[View],
    question: Question,
    meaning: Meaning | None,
    passages: Passages,
    ranker: Rank | None,
    k: int,
) -> Results:
    """The user's own files come first. A shipped corpus answers if they do not, and joins in if named."""

    def results(found: Candidates | None, related: bool, group: Sequence[View]) -> Results:
        ranking = found and rank(found, passages, ranker if related else None)
        if not found or not ranking:
            return Results([], 0, "low")
        if not related:
            return Results(_hits(ranking, {}, passages, k), 0, "low", bool(group))
        evidence = gather(ranking, group, passages, k)
        hits, count = _hits(ranking, evidence.sources, passages, k), len(evidence.sources)
        likely = count + sum(hit.score >= _UNLIKELY for hit in hits[count:_GENEROUS])
        band: Confidence = "high" if evidence.whole and is_answered(ranking, evidence.places) else "medium"
        return Results(hits, count, band, bool(group), likely)

    mine = [view for view in views if not view.shipped]
    own = results(*locate(mine, question, meaning, max(DEPTH, k)), mine)
    found = None
    if own.confidence != "high":
        found = draw([view for view in views if view.shipped], question, meaning, max(DEPTH, k) // 2)
    if not found or (own.relevant and not (names_collection(found) and is_related(found))):
        return own
    return _joined(own, results(found, is_related(found), []), k)


def locate(
    views: Sequence[View], question: Question, meaning: Meaning | None, depth: int
) -> tuple[Candidates | None, bool]:
    """Candidates from the documents that the question means, and whether they are related to it."""
    named = named_in(views, question)
    found = draw(views, question, meaning, depth, named)
    related = bool(found and is_related(found))
    picked = series.pick(views, question)
    if not picked:
        return found, related
    runs = [run for view in picked.views for run in view.layout.runs()]
    if picked.certain:
        return draw(picked.views, picked.question, meaning, depth, runs[:_NAMED]), True
    # A name without a date is as often the subject, so the answer must also seem to lie in a dated document.
    if (picked.dated and not named) or (found and len(named) < 2 and _best_is_dated(found)):
        return draw(picked.views, picked.question, meaning, depth), related or picked.dated
    return found, related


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
    ids = list(dict.fromkeys([*sent, *views]))[:k]
    known = dict(zip(views, ranking.hits, strict=False))
    known |= passages.fetch(set(ids) - known.keys() - sent.keys())
    sources = {
        key: replace(known[key].source, collection=views[key].name) for key in known.keys() & ids
    } | sent
    chance = dict(zip(views, chances(ranking.scores).round(4).tolist(), strict=False))
    return [replace(sources[key], score=chance.get(key, 0.0)) for key in ids if key in sources]


def _joined(own: Results, shipped: Results, k: int) -> Results:
    if not own.relevant:
        lead, rest = (shipped, own) if shipped.relevant or not own.hits else (own, shipped)
        return replace(lead, hits=[*lead.hits, *rest.hits][:k])
    sent = [*own.hits[: min(own.relevant, 3)], *shipped.hits[: min(shipped.relevant, 2)]]
    hits = list(dict.fromkeys([*sent, *own.hits, *shipped.hits]))[:k]
    return Results(hits, min(len(sent), k), "medium", True, min(max(own.related, len(sent)), k))
