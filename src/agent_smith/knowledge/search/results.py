"""What a search gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import get_args

from agent_smith.messages import Confidence, Source


@dataclass(frozen=True, slots=True)
class Results:
    hits: list[Source]  # best first, with no cut-off
    relevant: int  # how many of the leading hits are the evidence: the least that holds the answer
    confidence: Confidence  # that the evidence holds all of the answer
    own: bool = False  # the best hit is from the user's files, not a shipped corpus
    related: int = 0  # how many are worth giving a fast, large model; never fewer than `relevant`
    brief: Callable[[], "Results"] | None = None  # the same search with less evidence, for a small model

    def __post_init__(self) -> None:
        object.__setattr__(self, "related", max(self.related, self.relevant))


def merge(parts: Sequence[Results], k: int) -> Results:
    """The relevant hits of every part, and then the others, each by score."""
    if len(parts) == 1:
        return parts[0]
    marked = [(rank < part.relevant, hit) for part in parts for rank, hit in enumerate(part.hits)]
    best = sorted(marked, key=lambda pair: (pair[0], pair[1].score), reverse=True)[:k]
    surest = min(parts, key=lambda part: get_args(Confidence).index(part.confidence))
    return Results(
        [hit for _, hit in best], sum(relevant for relevant, _ in best), surest.confidence, surest.own
    )
