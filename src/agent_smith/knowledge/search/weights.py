"""Search's linear models. `python benchmarks/fit` writes their coefficients into `weights.json`."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import orjson
from numpy.typing import NDArray

Scores = NDArray[np.float64]
Features = dict[str, Scores]  # by name, a value for each passage

FILE = Path(__file__).with_name("weights.json")
WEIGHTS: dict[str, dict[str, float]] = orjson.loads(FILE.read_bytes())


def score(model: str, features: Mapping[str, Scores]) -> Scores:
    weights = WEIGHTS[model]
    return np.asarray(np.dot(list(weights.values()), [features[name] for name in weights]))


def log_odds(model: str, features: Mapping[str, float]) -> float:
    """Of a yes-or-no model, whose constant is set so that anything above 0 is a yes."""
    return float(sum(weight * features[name] for name, weight in WEIGHTS[model].items()))


def chances(scores: Scores) -> Scores:
    """That each passage is the one, if one of them is."""
    odds = np.exp(scores - scores.max())
    return np.asarray(odds / odds.sum())
