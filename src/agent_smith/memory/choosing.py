"""Decides which memories a turn gets, how sure that is, and what a new memory may replace."""

from itertools import takewhile

import numpy as np

from agent_smith.knowledge.search.results import Results
from agent_smith.memory.index import MemoryIndex
from agent_smith.memory.matching import Match, covered
from agent_smith.memory.records import Memory, Recall, with_subject
from agent_smith.memory.weights import holds, score
from agent_smith.messages import Confidence, Source
from agent_smith.providers.embedders.base import Embedder
from agent_smith.question.reading import Question

# Limits on the room that memories take in a prompt.
_FEW, _FEW_CHARACTERS = 12, 1200  # a local model gets so many memories whatever it is asked
_MOST_RELEVANT = 6
_MOST_CORRECTIONS = 2
_MOST_SENT = 40
_MOST_SIMILAR = 3


class MemorySearch:
    def __init__(self, index: MemoryIndex, embedder: Embedder | None, question: Question, k: int = 0) -> None:
        self._index = index
        self._question = question
        # A follow-up is read twice: by itself, and after the question that began its subject.
        texts = dict.fromkeys([question.text, with_subject(question)])
        self._readings = [Match(index, embedder, text) for text in texts]
        keys = list({key: None for reading in self._readings for key in reading.candidates(k)})
        scores = np.mean([reading.scores(keys) for reading in self._readings], axis=0)
        self._scores: dict[int, float] = dict(zip(keys, scores.tolist(), strict=True))
        self._ranked = sorted(keys, key=lambda key: (-self._scores[key], index.age(key)))
        self._corrections = self._find_corrections()

    def recall(self, *, local: bool) -> Recall:
        index, wants = self._index, self._question.wants
        small_talk = wants == "nothing"
        corrections = self._corrections  # "What is 7 times 8?" may have one
        relevant = [] if small_talk else [key for key in self._ranked[:_MOST_RELEVANT] if self._bears(key)]
        pinned = [key for key in index.standing if index.memories[key].pinned]
        # Neither the pinned nor the relevant may crowd the others out.
        chosen = [*corrections, *relevant[:2], *pinned, *relevant[2:], *index.standing]
        if wants == "profile":
            chosen += sorted(index.memories, key=index.precedence)
        elif local and not small_talk and self._are_few():
            # A small model would give the answer of another question's correction.
            chosen += sorted(
                (key for key in index.memories if not index.memories[key].question), key=index.precedence
            )
        chosen = list(dict.fromkeys(chosen))[:_MOST_SENT]
        newest_first = sorted(chosen, key=index.age)
        ages = self._ages(newest_first)
        sources = [self._source(key, ages.get(key, "")) for key in chosen]
        return Recall(
            corrections=sources[: len(corrections)],
            memories=sources[len(corrections) :],
            confidence=self._confidence(relevant),
            relevant=bool(corrections or relevant) or wants == "profile",
            newest_first=[index.memories[key].id for key in newest_first],
        )

    def results(self, k: int) -> Results:
        best = self._ranked[:k]
        if len(best) < k:  # then come those that match nothing
            best += sorted(self._index.memories.keys() - set(best), key=self._index.age)[: k - len(best)]
        relevant = list(takewhile(self._bears, best))
        return Results(
            [self._source(key) for key in best], len(relevant), self._confidence(relevant), own=True
        )

    def _are_few(self) -> bool:
        memories = self._index.memories.values()
        return len(memories) <= _FEW and sum(len(memory.statement) for memory in memories) <= _FEW_CHARACTERS

    def _bears(self, key: int) -> bool:
        if self._index.memories[key].question:
            return key in self._corrections
        return any(holds("bears on", reading.features(key)) for reading in self._readings)

    def _find_corrections(self) -> list[int]:
        """Those whose question this is. The newest comes first: it corrects the others."""
        memories, whole = self._index.memories, self._readings[-1]
        found = [
            key
            for key in self._ranked[:_MOST_RELEVANT]
            if memories[key].question
            and holds("same question", whole.difference_features(key))
            # "And parental leave?" holds the whole of the question before it, yet asks another.
            and (len(self._readings) == 1 or covered(self._question.text, memories[key].topic) == 1)
        ]
        return sorted(found, key=self._index.age)[:_MOST_CORRECTIONS]

    def _confidence(self, relevant: list[int]) -> Confidence:
        """That memory holds the answer. A memory that only shares the question's topic is not `high`."""
        whole, personal = self._readings[-1], self._question.personal
        if (
            self._question.wants == "profile"
            or any(
                holds("surely the same question", whole.difference_features(key)) for key in self._corrections
            )
            or any(
                holds("answers", whole.features(key) | {"personal": float(personal)})
                for key in relevant
                if key not in self._corrections
            )
        ):
            return "high"
        return "medium" if self._corrections or (personal and relevant) else "low"

    def _source(self, key: int, age: str = "") -> Source:
        """Its score is its share of the odds of the best."""
        best = self._scores[self._ranked[0]] if self._ranked else 0
        share = float(np.exp(self._scores.get(key, -np.inf) - best))
        return self._index.memories[key].as_source(round(share, 4), age)

    def _ages(self, newest_first: list[int]) -> dict[int, str]:
        """Says "older" and "newer" of memories about the same thing, as small models misread dates."""
        match, pairs = self._readings[0], []
        for at, newer in enumerate(newest_first, 1):
            found = zip(newest_first[at:], match.pair_features(newer, newest_first[at:]), strict=True)
            pairs += [(newer, older) for older, features in found if holds("replaces", features)]
        return {newer: "newer" for newer, _ in pairs} | {older: "older" for _, older in pairs}


def resembling(index: MemoryIndex, embedder: Embedder | None, memory: Memory) -> list[Memory]:
    """The others that say something about the same thing, closest first."""
    own = index.entries[memory.id].key if memory.id in index.entries else None
    if own is None or own not in index.memories:
        return []
    match = Match(index, embedder, memory.topic)
    others = [key for key in match.candidates() if key != own]
    scores = {
        key: score("replaces", one) for key, one in zip(others, match.pair_features(own, others), strict=True)
    }
    close = sorted((key for key in others if scores[key] > 0), key=lambda key: (-scores[key], index.age(key)))
    return [index.memories[key] for key in close[:_MOST_SIMILAR]]
