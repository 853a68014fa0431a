"""What API clients cannot send back with their history: each answer's sources."""

from collections.abc import Sequence

from cachetools import LRUCache

from agent_smith.messages import Message, Source

_MOST_ANSWERS = 256
_MESSAGES_BACK = 6


class RecentSources:
    def __init__(self) -> None:
        self._sources: LRUCache[int, tuple[Source, ...]] = LRUCache(_MOST_ANSWERS)

    def note(self, profile: str, answer: str, sources: tuple[Source, ...]) -> None:
        self._sources[hash((profile, answer.strip()))] = _but_memories(sources)

    def latest(self, profile: str, history: Sequence[Message]) -> tuple[Source, ...]:
        """Of the latest answer that had any. They may have changed in the store since."""
        answers = (message for message in history[: -_MESSAGES_BACK - 1 : -1] if message.role == "assistant")
        known = (
            _but_memories(answer.sources) or self._sources.get(hash((profile, answer.text.strip())))
            for answer in answers
        )
        return next(filter(None, known), ())


def _but_memories(sources: tuple[Source, ...]) -> tuple[Source, ...]:
    """Memories are looked up afresh, so that a forgotten one cannot come back."""
    return tuple(source for source in sources if source.kind != "memory")
