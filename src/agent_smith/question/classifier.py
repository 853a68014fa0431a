"""Labels a message by the examples that it resembles, in its words and, with an embedder, in its meaning.

A linear model, which `benchmarks/fit/question.py` fits to a table of examples.
"""

import re
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from agent_smith.providers.embedders.base import Embedder
from agent_smith.providers.embedders.queries import query_vector
from agent_smith.text.scripts import UNSPACED
from agent_smith.text.terms import prefixes, terms

WEIGHTS = Path(__file__).with_name("weights.npz")
_TOKEN = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+|[^\w\s.']")
_NAME = re.compile(r"(?<=\w )[A-Z]\w")


def features(text: str) -> set[str]:
    """Small words count here as they do not in a search: "it" and "how" tell what a message wants."""
    tokens = _TOKEN.findall(re.sub(r"\d+", "0", text.casefold().replace("’", "'").replace("？", "?")))
    return {
        *tokens,
        *prefixes(tokens),
        *map(" ".join, pairwise(["^", *(token for token in tokens if token not in "?!"), "$"])),
        # A message that says much, or names something, more likely stands alone.
        *(f"over {count} terms" for count in range(min(len(terms(text)), 7))),
        *(f"over {count} names" for count in range(len(_NAME.findall(text)[:2]))),
    }


class Classifier:
    """Each group of labels, such as `wants`, gives a message exactly one."""

    def __init__(self, path: Path) -> None:
        with np.load(path) as fitted:
            self._labels: list[list[str]] = [label.split("=") for label in fitted["labels"].tolist()]
            self._rows = {feature: row for row, feature in enumerate(fitted["features"].tolist())}
            # The last row of each is the bias.
            self._words_alone, self._words, self._meaning = (
                fitted[name].astype(np.float32) for name in ("words_alone", "words", "meaning")
            )
            self._embedder_id = str(fitted["embedder"])
            self.frames = str(fitted["frames"]).splitlines() if "frames" in fitted else []
            self.emphasis: dict[str, float] = dict(
                zip(fitted["common_terms"].tolist(), fitted["emphasis"].tolist(), strict=True)
            )

    def labels(self, text: str, embedder: Embedder | None) -> dict[str, str]:
        """By group. Another embedder than the one it was fitted with is not used."""
        found = features(text)
        rows = [self._rows[feature] for feature in found if feature in self._rows]
        if embedder and embedder.id == self._embedder_id:
            words, scores = self._words, query_vector(embedder, text) @ self._meaning
        else:
            words, scores = self._words_alone, 0
        scores = scores + words[rows].sum(axis=0) / len(found) ** 0.5 + words[-1]
        return dict(self._labels[at] for at in np.argsort(scores))  # the best of a group comes last

    def all_words_favour(self, text: str, group: str, label: str) -> bool:
        weights = self._words_alone[:, self._labels.index([group, label])]
        words = filter(terms, _TOKEN.findall(text.casefold()))
        return all(word in self._rows and weights[self._rows[word]] > 0 for word in words)


@cache
def classifier() -> Classifier:
    return Classifier(WEIGHTS)
