"""A question's vectors."""

from dataclasses import dataclass

import numpy as np

from agent_smith.knowledge.index.vectors import Int8, quantise
from agent_smith.providers.embedders.base import Embedder, unit
from agent_smith.providers.embedders.queries import query_vector, unrelated_cosine
from agent_smith.question.reading import Question


@dataclass(frozen=True, slots=True)
class Meaning:
    vectors: Int8  # of the question alone; of it read after the earlier ones; of those alone
    probe: Int8  # for finding candidates
    floor: float  # the cosine of unrelated texts


def meaning_of(question: Question, embedder: Embedder) -> Meaning:
    alone = query_vector(embedder, question.text)
    in_context = query_vector(embedder, question.in_context)
    earlier = question.earlier or {question.text: 1.0}
    topic = np.sum([weight * query_vector(embedder, text) for text, weight in earlier.items()], axis=0)
    vectors = quantise(unit(np.stack([alone, in_context, topic, alone + in_context])))
    return Meaning(vectors[:3], vectors[3], unrelated_cosine(embedder))
