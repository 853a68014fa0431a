"""Chooses which of the engine's caches reads a prompt, so that each conversation keeps its own.

llama.cpp's own choice takes any cache that shares a tenth of the prompt, as the system prompt often does.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os.path import commonprefix

from agent_smith.messages import Message, ToolCall, ToolResult
from agent_smith.providers.base import Prompt

SLOTS = 6


@dataclass(frozen=True, slots=True)
class _SlotPrompt:
    opening: str = ""  # the system prompt and the tools
    history: str = ""
    turn: str = ""  # from the last question on
    evidence: int = 0  # characters of the turn, which the next one leaves out

    @classmethod
    def of(cls, prompt: Prompt) -> "_SlotPrompt":
        texts = [_text(message) for message in prompt.messages]
        asked = max((n for n, message in enumerate(prompt.messages) if message.role == "user"), default=0)
        evidence = sum(len(source.text) for source in prompt.sources)
        return cls(
            f"{prompt.system}{prompt.tools or ''}", "".join(texts[:asked]), "".join(texts[asked:]), evidence
        )

    def worth_to(self, new: "_SlotPrompt") -> int:
        """How much of this `new` can use; -1 when another conversation would lose more than that."""
        if self.opening != new.opening:
            return -1
        shared = len(commonprefix([self.history + self.turn, new.history + new.turn]))  # noqa: RUF071
        if self.history:
            free = 2 * shared >= len(self.history)  # the same conversation, or an edit of it
        elif not self.opening:
            free = True  # a side step, which nothing follows
        else:
            free = len(self.turn) - self.evidence - shared <= len(self.opening) + shared
        return shared if free else -1


class Slots:
    def __init__(self) -> None:
        self._idle = dict.fromkeys(range(SLOTS), _SlotPrompt())  # the one unused for longest comes first

    @contextmanager
    def taken_for(self, prompt: Prompt) -> Iterator[int]:
        new = _SlotPrompt.of(prompt)
        number = max(self._idle, key=lambda slot: self._idle[slot].worth_to(new))
        del self._idle[number]
        try:
            yield number
        finally:
            self._idle[number] = new


def _text(message: Message) -> str:
    calls = (part.arguments for part in message.parts if isinstance(part, ToolCall))
    results = (part.content for part in message.parts if isinstance(part, ToolResult))
    return "".join((message.role, message.text, *calls, *results, "\0"))
