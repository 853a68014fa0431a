"""Which questions of API clients stayed on this machine. Their plain history does not say."""

from collections.abc import Sequence
from dataclasses import replace
from hashlib import blake2b

from agent_smith.agent.events import Grounding, TurnRequest
from agent_smith.errors import StoreError
from agent_smith.messages import Message
from agent_smith.store.asked_questions import AskedQuestions


class TurnLog:
    def __init__(self, asked: AskedQuestions) -> None:
        self._asked = asked
        self._incomplete = False

    def note(self, request: TurnRequest, grounding: Grounding) -> None:
        question = next((message for message in reversed(request.messages) if message.role == "user"), None)
        if question is None or question.own_material is not None:  # a saved conversation keeps this itself
            return
        sent, own = grounding.web.sent is not None, grounding.own_material is not False
        try:
            self._asked.note(self._digest(request.profile, question), sent, own)
        except (OSError, StoreError):  # a full disk is no reason to refuse an answer
            self._incomplete = not self._asked.has_gaps()

    def marked(self, profile: str, history: Sequence[Message]) -> list[Message]:
        """The user's messages, with what is known of each."""
        asked = [message for message in history if message.role == "user"]
        digests = {self._digest(profile, message) for message in asked if message.own_material is None}
        known = self._asked.find(digests) if digests else {}

        # With no gaps, what was never asked here is history that the client brought from elsewhere.
        unknown = (False, True) if digests - known.keys() and self._asked.has_gaps() else (True, False)

        def mark(message: Message) -> Message:
            sent, own = (
                (False, True) if self._incomplete else known.get(self._digest(profile, message), unknown)
            )
            return replace(message, searched=None if sent else "", own_material=own)

        return [mark(message) if message.own_material is None else message for message in asked]

    def _digest(self, profile: str, message: Message) -> bytes:
        text = f"{profile}\0{message.text}".encode(errors="replace")
        return blake2b(text, digest_size=self._asked.digest_size).digest()
