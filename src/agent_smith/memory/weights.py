"""Memory's linear models. `python benchmarks/fit DIR memory` fits them into `weights.json`."""

from pathlib import Path
from typing import Literal

import orjson

Features = dict[str, float]
Model = Literal[
    "rank",
    "bears on",  # the memory bears on the question
    "answers",
    "same question",  # the correction is of this question
    "surely the same question",
    "replaces",  # the two memories say something about the same thing
]

FILE = Path(__file__).with_name("weights.json")
WEIGHTS: dict[str, dict[str, Features]] = orjson.loads(FILE.read_bytes())


def score(model: Model, features: Features) -> float:
    """Each model was fitted with an embedder and without one."""
    weights = WEIGHTS[model]["meaning" if "cosine" in features else "words"]
    return sum(weight * features[name] for name, weight in weights.items())


def holds(model: Model, features: Features) -> bool:
    """The constant of a yes-or-no model is set so that anything above 0 is a yes."""
    return score(model, features) > 0
