"""Which questions of API clients stayed on this machine. Their plain history does not say."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from hashlib import blake2b
from pathlib import Path

from agent_smith.agent.events import Grounding, TurnRequest
from agent_smith.messages import Message
from agent_smith.store.folder import PRIVATE_TURNS

# By whether it was sent to the web, and whether it touched the user's own material.
_MARKS = {(False, False): b"-", (True, False): b"+", (False, True): b"!", (True, True): b"*"}
_DIGEST = 5  # bytes
_FILE_SIZE = 100_000 * (_DIGEST + 1)


class TurnLog:
    """A log of short digests, in a file so that it outlasts a restart. A digest's last entry counts."""

    def __init__(self, folder: Path) -> None:
        self._newer, self._older = folder / PRIVATE_TURNS, folder / f"{PRIVATE_TURNS}.old"
        self._incomplete = False

    def note(self, request: TurnRequest, grounding: Grounding) -> None:
        question = next((message for message in reversed(request.messages) if message.role == "user"), None)
        if question is None or question.own_material is not None:  # a saved conversation keeps this itself
            return
        mark = _MARKS[grounding.web.sent is not None, grounding.own_material is not False]
        try:
            with open(self._newer, "ab", opener=partial(os.open, mode=0o600)) as file:
                file.write(_digest(request.profile, question) + mark)
                full = file.tell() > _FILE_SIZE
            if full:
                self._newer.replace(self._older)
        except OSError:  # a full disk is no reason to refuse an answer
            self._incomplete = True

    def marked(self, profile: str, history: Sequence[Message]) -> list[Message]:
        """The user's messages, with what is known of each."""
        asked = [message for message in history if message.role == "user"]
        log = self._read() if any(message.own_material is None for message in asked) else b""

        def mark(message: Message) -> Message:
            digest = _digest(profile, message)
            at, (sent, own) = max((log.rfind(digest + mark), facts) for facts, mark in _MARKS.items())
            if at < 0 or self._incomplete:
                sent, own = not self._incomplete, self._incomplete
            return replace(message, searched=None if sent else "", own_material=own)

        return [mark(message) if message.own_material is None else message for message in asked]

    def _read(self) -> bytes:
        log = b""
        for path in (self._older, self._newer):
            with suppress(FileNotFoundError):
                log += path.read_bytes()
        return log


def _digest(profile: str, message: Message) -> bytes:
    return blake2b(f"{profile}\0{message.text}".encode(errors="replace"), digest_size=_DIGEST).digest()
