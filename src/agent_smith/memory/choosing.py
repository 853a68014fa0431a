"""From a ranking to decisions: what a turn gets, how sure that is, and what a new memory may replace."""

import re
from itertools import combinations, takewhile

from agent_smith.knowledge.search.results import Results
from agent_smith.memory.ranking import MemoryRanking, shared_terms
from agent_smith.memory.records import Memory, Recall
from agent_smith.messages import Confidence, Source
from agent_smith.text.terms import terms

_FEW, _FEW_CHARACTERS = 12, 1200  # a local model gets so many memories whatever it is asked
_MOST_RELEVANT = 6
_MOST_CORRECTIONS = 2
_MOST_SIMILAR = 3
_MOST_SENT = 40

# On the scale of closeness and likeness. They lean towards showing a memory: it costs one line of the prompt.
_RELEVANT = 0.3
_RESEMBLES = 0.35
_SAME_QUESTION = 0.42
_MAY_ANSWER = 0.53
_ANSWERS = 0.65

_NAME = re.compile(r"(?<=\w )(?:[A-Z]\w+|\d+)")
_PERSONAL = re.compile(r"(?i)\b(?:my|our|mine|ours)\b|(?<!how )\b(?:do|did|am|are|was|were|have) (?:i|we)\b")
_ASKS_FOR_ALL = re.compile(
    r"(?:\b(?:know|remember|saved|stored|tell me|told you|learned)\b.{0,20}\b(?:about|of|on) (?:me|myself)"
    r"|\bwho am i|\bwhat do you remember|\b(?:my|your) memories|\b(?:sabes?|recuerdas) (?:de|sobre) m[ií]m?"
    r"|\b(?:de|sur) moi|\büber mich|\bsai di me|обо мне)(?: so far| now)?(?:\s*[.?!]|\W*$)"
    r"|(?:关于|了解)我(?![们的国])|私について",
    re.I,
)


class Choice(MemoryRanking):
    def recall(self, *, local: bool) -> Recall:
        index = self.index
        corrections = self._corrections()
        relevant = [at for at in self.best(_MOST_RELEVANT) if self._is_relevant(at)]
        pinned = [at for at in index.standing if index.memories[at].pinned]
        # Neither the pinned nor the relevant may crowd the others out.
        chosen = [*corrections, *relevant[:2], *pinned, *relevant[2:], *index.standing]
        few = len(index.memories) <= _FEW and sum(len(m.statement) for m in index.memories) <= _FEW_CHARACTERS
        if (local and few) or _ASKS_FOR_ALL.search(self.question.text):
            chosen += sorted(range(len(index.memories)), key=index.precedence)
        chosen = list(dict.fromkeys(chosen))[:_MOST_SENT]
        ages = self._ages(chosen)
        sources = [self._source(at, ages.get(at, "")) for at in chosen]
        return Recall(
            corrections=sources[: len(corrections)],
            memories=sources[len(corrections) :],
            confidence=self._confidence(corrections),
            newest_first=[index.memories[at].id for at in sorted(chosen, reverse=True)],
        )

    def results(self, k: int) -> Results:
        best = self.best(k)
        relevant = len(list(takewhile(lambda at: self._is_relevant(at), best)))
        confidence = self._confidence(self._corrections())
        return Results([self._source(at) for at in best], relevant, confidence, own=True)

    def resembling(self, memory: Memory) -> list[Memory]:
        """The others that say something about the same thing, closest first."""
        close = [at for at in self.best(_MOST_RELEVANT) if self.likeness(at) >= _RESEMBLES]
        found = [self.index.memories[at] for at in sorted(close, key=self.likeness, reverse=True)]
        return [other for other in found if other.id != memory.id][:_MOST_SIMILAR]

    def _is_relevant(self, at: int) -> bool:
        return bool(self.closeness_in_context[at] >= _RELEVANT)

    def _source(self, at: int, age: str = "") -> Source:
        return self.index.memories[at].as_source(round(float(self.scores[at]), 4), age)

    def _corrections(self) -> list[int]:
        """Those whose question this is. The newest comes first: it corrects the others."""
        asked, memories = self.question.text, self.index.memories
        likeness = {
            at: self.likeness(at)
            for at in self.index.corrections
            if self.closeness[at] >= _RELEVANT
            # The capital of Canada is not the capital of Australia, however alike the questions are.
            and not (_names_more(asked, memories[at].topic) and _names_more(memories[at].topic, asked))
        }
        least = max(_SAME_QUESTION, max(likeness.values(), default=0) - 0.1)
        return sorted((at for at in likeness if likeness[at] >= least), reverse=True)[:_MOST_CORRECTIONS]

    def _confidence(self, corrections: list[int]) -> Confidence:
        """High keeps the question off the web, so a memory that only shares its topic must not reach it."""
        question, at = self.question, int(self.closeness.argmax())
        if _ASKS_FOR_ALL.search(question.text) or any(self.likeness(c) >= _ANSWERS for c in corrections):
            return "high"
        personal = _PERSONAL.search(question.text)
        sureness = min(self.closeness[at], self.likeness(at))
        # "We use Laravel" answers neither "What is Laravel?" nor "Do we use Laravel Horizon?".
        too_general = len(set(question.words)) < 2 and not personal
        if too_general or _names_more(question.text, self.index.memories[at].statement):
            sureness = 0
        if sureness >= (_MAY_ANSWER if personal else _ANSWERS):
            return "high"
        may_answer = sureness >= _MAY_ANSWER or corrections or (personal and self._is_relevant(at))
        return "medium" if may_answer else "low"

    def _ages(self, chosen: list[int]) -> dict[int, str]:
        """Says "older" and "newer" of memories about the same thing, as small models misread dates."""
        said = {at: set(terms(self.index.memories[at].topic)) for at in chosen}
        pairs = [
            (a, b) for a, b in combinations(sorted(chosen), 2) if shared_terms(said[a], said[b]) >= _RELEVANT
        ]
        return {newer: "newer" for _, newer in pairs} | {older: "older" for older, _ in pairs}


def _names_more(text: str, other: str) -> bool:
    """Whether the text has a name or a number that the other lacks."""
    return any(name[:5].casefold() not in other.casefold() for name in _NAME.findall(text))
