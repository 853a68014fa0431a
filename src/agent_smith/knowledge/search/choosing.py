"""From views of the indexes to hits, and to how many of them to believe."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from agent_smith.knowledge.index.shard import View
from agent_smith.knowledge.search.candidates import draw
from agent_smith.knowledge.search.confidence import believe
from agent_smith.knowledge.search.meaning import Meaning
from agent_smith.knowledge.search.ranking import rank
from agent_smith.knowledge.search.results import Results
from agent_smith.messages import Confidence, Source
from agent_smith.question.reading import Question

_DEPTH = 40
_LOOKED_AT = 24  # passages whose text is read, at the least
_SHIPPED_WEIGHT = 0.85
_NAVIGATION_WEIGHT = 0.6  # a list of links points at answers and holds none
_NEAR_BEST = 0.6  # of the best score

# For passage ids: each as a source, and whether it is a list of links. Deleted ones are left out.
Fetch = Callable[[list[int]], Mapping[int, tuple[Source, bool]]]


@dataclass(slots=True)
class _Hit:
    source: Source
    view: View
    score: float
    related: bool
    answers: bool


def choose(
    views: Sequence[View], question: Question, meaning: Meaning | None, fetch: Fetch, k: int
) -> Results:
    found = draw(views, question, meaning, max(_DEPTH, k))
    if not len(found.ids):
        return Results([], 0, "low")
    trust = meaning.trust if meaning else 0.0
    ranking = rank(found, question, trust)
    belief = believe(found, ranking, question, trust)
    scores, shipped = ranking.scores, found.shipped
    if not shipped.all():
        scores = scores * np.where(shipped, np.where(belief.related, _SHIPPED_WEIGHT, _NEAR_BEST / 2), 1)
    ranked = np.argsort(-scores, kind="stable")
    # The user's best passages are always looked at, however many shipped ones outscore them.
    order = list(dict.fromkeys([*ranked[: max(_LOOKED_AT, k)], *ranked[~shipped[ranked]][:3]]))
    texts = fetch(found.ids[order].tolist())
    sources = {at: texts[key][0] for at in order if (key := int(found.ids[at])) in texts}
    scores[[at for at in sources if texts[found.ids[at]][1]]] *= _NAVIGATION_WEIGHT
    hits = [
        _Hit(source, views[found.views[at]], float(scores[at]), belief.related[at], belief.answers[at])
        for at, source in sources.items()
    ]
    return _results(hits, k) if hits else Results([], 0, "low")


def _results(hits: list[_Hit], k: int) -> Results:
    hits.sort(key=lambda hit: -hit.score)
    _put_own_first(hits)
    _hold_back_shipped(hits)
    relevant = 0
    if any(hit.related for hit in hits[:3]):
        relevant = sum(hit.score >= _NEAR_BEST * hits[0].score for hit in hits)
    answered = any(hit.answers for hit in hits[:3])
    band: Confidence = "high" if answered else "medium" if relevant else "low"
    sources = [replace(hit.source, score=round(hit.score, 4), collection=hit.view.name) for hit in hits[:k]]
    return Results(sources, min(relevant, k), band, own=not hits[0].view.shipped)


def _put_own_first(hits: list[_Hit]) -> None:
    """A shipped corpus never outranks a passage of the user's that fits the question."""
    own = next((hit for hit in hits if not hit.view.shipped and hit.related), None)
    if own and hits[0].view.shipped and own.score >= _NEAR_BEST * hits[0].score:
        factor = 0.99 * own.score / hits[0].score
        for hit in hits:
            hit.score *= factor if hit.view.shipped else 1
        hits.sort(key=lambda hit: -hit.score)


def _hold_back_shipped(hits: list[_Hit]) -> None:
    """Behind a passage of the user's, a shipped one is sent only if it may well answer by itself."""
    if not hits[0].view.shipped:
        for hit in hits:
            if hit.view.shipped and not hit.answers:
                hit.score = min(hit.score, 0.99 * _NEAR_BEST * hits[0].score)
        hits.sort(key=lambda hit: -hit.score)
