"""Adds the measures of each candidate up to one score. benchmarks/retrieval.py checks the weights."""

from dataclasses import dataclass

import numpy as np

from agent_smith.knowledge.search.candidates import Candidates, Scores
from agent_smith.question.reading import Question

_ANCHORS = 8


@dataclass(frozen=True, slots=True)
class Ranking:
    scores: Scores
    alone: Scores  # how near each lies in meaning to the question by itself
    on_topic: Scores  # how near each candidate lies to what the conversation was about


def rank(found: Candidates, question: Question, trust: float) -> Ranking:
    keywords = found.bm25 + 0.42 * found.coverage + 0.2 * found.nearby
    alone, in_context, topic = trust * _with_gaps_filled(found)
    scores = keywords + alone
    on_topic = np.zeros_like(scores)
    if question.earlier:
        on_topic = _spread(found, topic + (1.1 - 0.4 * trust) * found.topic)
        # The less of the question that any passage matches, the more the conversation has to say.
        said = found.information * found.coverage.max()
        lean = (1.6 if question.points_back else 1.0) / (1 + said**2 / 3)
        scores += lean * (1.15 * in_context + 0.5 * on_topic)
    return Ranking(scores + 0.15 * _share_of_document(found, scores), alone, on_topic)


def _with_gaps_filled(found: Candidates) -> Scores:
    """While vectors are still filling in, a passage without one gets what its keywords suggest."""
    guess = 0.7 * np.stack([found.coverage, (found.coverage + found.topic) / 2, found.topic]).clip(max=0.8)
    return np.where(np.isnan(found.cosines), guess, found.cosines)


def _spread(found: Candidates, topic: Scores) -> Scores:
    """A follow-up's answer lies near the last one: in the same file, and likelier the closer it is."""
    anchors = np.argsort(-topic)[:_ANCHORS]
    distance = np.abs(found.ids[:, None] - found.ids[anchors])
    reach = (found.documents[:, None] == found.documents[anchors]) * (0.7 + 0.3 * np.exp(-distance / 20))
    return np.asarray(0.2 * topic + 0.8 * np.maximum(topic, (reach * topic[anchors]).max(axis=1)))


def _share_of_document(found: Candidates, scores: Scores) -> Scores:
    """A file with several good passages is more likely the right file."""
    _, groups = np.unique(found.documents, return_inverse=True)
    odds = np.exp(8 * (scores - scores.max()))
    return np.asarray(np.bincount(groups, odds)[groups] / odds.sum())
