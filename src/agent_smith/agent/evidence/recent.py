"""What API clients cannot send back with their history: each answer's sources."""

from collections import OrderedDict

from agent_smith.messages import Message, Source

_MOST_ANSWERS = 256


class Recent:
    def __init__(self) -> None:
        self._sources: OrderedDict[int, tuple[Source, ...]] = OrderedDict()

    def note_answer(self, profile: str, answer: str, sources: tuple[Source, ...]) -> None:
        # Memories are looked up afresh, so that a forgotten one cannot come back.
        if kept := tuple(source for source in sources if source.kind != "memory"):
            self._sources[hash((profile, answer.strip()))] = kept
            if len(self._sources) > _MOST_ANSWERS:
                self._sources.popitem(last=False)

    def sources_of(self, profile: str, answer: Message) -> tuple[Source, ...]:
        return answer.sources or self._sources.get(hash((profile, answer.text.strip())), ())

    def forget_sources(self) -> None:
        self._sources.clear()
