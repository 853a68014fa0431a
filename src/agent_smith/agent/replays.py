"""What a provider needs back with the result of a client's tool, and the client does not send.

That is the model's reasoning, often signed, and bound to the prompt that led to it.
"""

from collections.abc import Mapping
from hashlib import sha256
from typing import Any

from agent_smith.messages import ToolCall
from agent_smith.providers.base import Prompt
from agent_smith.store.replicas import Replicas

_MOST_CALLS, _SECONDS = 2048, 3600


class Replays:
    def __init__(self, replicas: Replicas) -> None:
        self._kept = replicas.short_lived("replays", Any, _MOST_CALLS, _SECONDS)

    def for_calls_in(self, profile: str, prompt: Prompt) -> dict[str, Any]:
        """By the call's id."""
        turn = _turn(profile, prompt)
        calls = [part for message in prompt.messages for part in message.parts if isinstance(part, ToolCall)]
        kept = self._kept.get([turn + call.id for call in calls])
        return {key.removeprefix(turn): replay for key, replay in kept.items()}

    def keep(self, profile: str, prompt: Prompt, by_call: Mapping[str, Any]) -> None:
        turn = _turn(profile, prompt)
        self._kept.put({turn + call_id: replay for call_id, replay in by_call.items()})


def _turn(profile: str, prompt: Prompt) -> str:
    """The same for each request of one tool loop."""
    question = next((message.text for message in reversed(prompt.messages) if message.role == "user"), "")
    facts = (profile, prompt.model.id, prompt.system, question, *(tool.name for tool in prompt.tools))
    return sha256(ascii(facts).encode()).hexdigest()
