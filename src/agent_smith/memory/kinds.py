"""Tells the kind of a new memory from its wording, by the examples in `benchmarks/fit/memory_kinds.txt`."""

from functools import cache
from pathlib import Path
from typing import cast

from agent_smith.memory.records import Kind
from agent_smith.providers.embedders.base import Embedder
from agent_smith.question.classifier import Classifier

WEIGHTS = Path(__file__).with_name("kinds.npz")


def guess_kind(text: str, embedder: Embedder | None) -> Kind:
    return cast(Kind, _classifier().labels(text, embedder)["kind"])


@cache
def _classifier() -> Classifier:
    return Classifier(WEIGHTS)
