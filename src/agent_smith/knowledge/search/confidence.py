"""How far to believe each candidate.

Two logistic models, each fitted with vectors and without: is the passage about the question at
all, and does it answer it? benchmarks/confidence.py checks them.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from agent_smith.knowledge.search.candidates import Candidates
from agent_smith.knowledge.search.ranking import Ranking
from agent_smith.question.reading import Question

# fmt: off
#                      bias  nearby  bm25  pairs  said  cosine  pointed at  on topic  lead
_RELATED = np.array([[ -9.5,  4.2,   2.0,  0.0,   7.1,   0.0,     1.8,       3.4,     0.0],   # keywords
                     [ -7.6,  2.3,   2.6,  0.0,   0.1,  11.4,     2.2,       2.2,     4.0]])  # and vectors
_ANSWERS = np.array([[ -8.4,  4.9,   2.9,  1.8,   2.3,   0.0,     4.0,       0.0,     0.0],
                     [ -9.35, 6.0,   2.2,  2.5,   0.8,   6.3,     4.8,       0.0,     0.0]])
# fmt: on
_FEW_PASSAGES = 80


@dataclass(frozen=True, slots=True)
class Belief:
    related: NDArray[np.bool_]
    answers: NDArray[np.bool_]


def believe(found: Candidates, ranking: Ranking, question: Question, trust: float) -> Belief:
    cosine = found.cosines[0]
    measures = np.stack(
        [
            np.ones_like(cosine),
            found.nearby,
            found.bm25,
            found.pairs,
            np.log1p((found.coverage * found.information).clip(max=4)),
            np.nan_to_num(cosine),
            ranking.on_topic * question.points_back,
            ranking.on_topic,
            (ranking.scores - np.sort(ranking.scores)[-6:][0]).clip(0, 0.8),  # over the sixth best
        ]
    )
    with_vectors = np.where(np.isnan(cosine), 0, trust)
    mix = np.stack([1 - with_vectors, with_vectors])
    # A few pages lack most words by chance, and seldom share one with a question by chance.
    slack = np.maximum(1 - found.sizes / _FEW_PASSAGES, 0) * (2.1 - 1.6 * with_vectors)
    # Missing the user's own passage costs more than a stray one. Nobody asked for the shipped corpora.
    needed = np.where(found.shipped, 1.0 - 0.8 * with_vectors, -0.4 - slack)
    related = (_RELATED @ measures * mix).sum(axis=0) >= needed
    # Vectors cannot tell SKU-9201 from SKU-9210, and need not: every word of the question is there.
    related |= (found.coverage > 0.99) & ~found.shipped & (found.information > 0.4)
    return Belief(related, related & ((_ANSWERS @ measures * mix).sum(axis=0) >= 0))
