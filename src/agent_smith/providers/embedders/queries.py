"""Vectors of questions, made once for everything that compares with them."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from agent_smith.providers.embedders.base import Embedder

_UNRELATED = (
    "How long should bread dough rise?",
    "The tenant must give two months' notice.",
    "Which planet has the most moons?",
    "Restart the server after changing the port.",
    "Who won the cup final?",
    "Symptoms include fever and a dry cough.",
)


@lru_cache(maxsize=256)
def query_vector(embedder: Embedder, text: str) -> NDArray[np.float32]:
    """Cached: each question comes back as history in the next turns."""
    return np.asarray(embedder.embed([text], "query")[0])


@lru_cache(maxsize=4)
def unrelated_cosine(embedder: Embedder) -> float:
    """It is far above 0 for many models. Measuring it lets one calibration serve all."""
    vectors = embedder.embed(_UNRELATED, "query")
    return float(np.clip((vectors @ vectors.T)[np.triu_indices(len(vectors), 1)].mean(), 0, 0.9))
