"""What a provider needs back with the result of a client's tool, and the client does not send.

That is the model's reasoning, often signed, and bound to the prompt that led to it.
"""

from collections.abc import MutableMapping
from typing import Any

from cachetools import LRUCache, TTLCache

from agent_smith.providers.base import Prompt

_SECONDS = 3600
_MOST_TURNS, _MOST_CALLS = 256, 256


class Replays:
    def __init__(self) -> None:
        self._turns: MutableMapping[int, MutableMapping[str, Any]] = TTLCache(_MOST_TURNS, _SECONDS)

    def of_turn(self, profile: str, prompt: Prompt) -> MutableMapping[str, Any]:
        """The same for each request of one tool loop."""
        question = next((message.text for message in reversed(prompt.messages) if message.role == "user"), "")
        key = hash((profile, prompt.model.id, prompt.system, question, *(tool.name for tool in prompt.tools)))
        known = self._turns.get(key)
        replay = self._turns[key] = LRUCache(_MOST_CALLS) if known is None else known
        return replay
