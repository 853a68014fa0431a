"""What a turn has done so far. Every step writes here, so the receipt is true wherever the turn stops."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from time import perf_counter

from agent_smith.agent.events import Departure, Grounding, LeftOut, Receipt, SentMessage
from agent_smith.config.addresses import host_of, is_loopback
from agent_smith.messages import Image, Message, Source, Text, ToolCall, ToolResult
from agent_smith.providers.base import Model, Prompt, Provider


@dataclass(slots=True)
class TurnRecord:
    model: str = ""
    prompt: Prompt | None = None  # as last sent
    grounding: Grounding = field(default_factory=Grounding)
    left_out: list[LeftOut] = field(default_factory=list)
    departures: list[Departure] = field(default_factory=list)  # each is added before it leaves
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))

    @contextmanager
    def timing(self, step: str) -> Iterator[None]:
        start = perf_counter()
        try:
            yield
        finally:
            self.seconds[step] += perf_counter() - start

    def note_sending(self, provider: Provider, model: Model, what: str) -> None:
        if config := provider.config:
            host = "ollama.com" if model.remote and not config.is_remote else host_of(config.base_url)
            if (model.remote or not is_loopback(host)) and Departure(host, what) not in self.departures:
                self.departures.append(Departure(host, what))

    def cite(self, found: Sequence[Source]) -> list[Source]:
        """Adds what a tool has found to the sources, and returns it with the numbers to cite it by."""
        sources = {source.id: source for source in self.grounding.sources}
        for source in found:
            number = max((known.number for known in sources.values()), default=0) + 1
            sources.setdefault(source.id, replace(source, number=number))
        self.grounding = replace(self.grounding, sources=tuple(sources.values()))
        return [sources[source.id] for source in found]

    def receipt(self) -> Receipt:
        prompt, sources = self.prompt, self.grounding.sources
        messages = [Message.of("system", prompt.system), *prompt.messages] if prompt else []
        sent = [SentMessage(message.role, _as_text(message)) for message in messages]
        given = {source.id for source in sources}
        return Receipt(
            model=self.model,
            prompt=tuple(message for message in sent if message.text or message.role != "system"),
            tools=tuple(tool.name for tool in prompt.tools) if prompt else (),
            sources=sources,
            left_out=tuple(item for item in self.left_out if not (item.source and item.source.id in given)),
            departures=tuple(self.departures),
            seconds={step: round(seconds, 4) for step, seconds in self.seconds.items()},
        )


def _as_text(message: Message) -> str:
    lines = []
    for part in message.parts:
        if isinstance(part, Text):
            lines.append(part.text)
        elif isinstance(part, Image):
            lines.append(f"({part.media_type})")
        elif isinstance(part, ToolCall):
            lines.append(f"{part.name}({part.arguments})")
        elif isinstance(part, ToolResult):
            lines.append(part.content)
    return "\n".join(lines)
