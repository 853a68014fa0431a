"""What API clients cannot send back with their history: each answer's sources."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256

from agent_smith.agent.evidence.table_choice import COMPUTED
from agent_smith.messages import Message, Source
from agent_smith.store.replicas import Replicas, ShortLived

_MOST_ANSWERS, _SECONDS = 256, 86_400
_MESSAGES_BACK = 6


class RecentSources:
    def __init__(self, replicas: Replicas) -> None:
        self._kept: ShortLived[tuple[Source, ...]] = replicas.short_lived(
            "sources", tuple[Source, ...], _MOST_ANSWERS, _SECONDS
        )

    async def note(self, profile: str, answer: str, sources: tuple[Source, ...]) -> None:
        if reusable := tuple(map(_without_needless_text, _reusable(sources))):
            await asyncio.to_thread(self._kept.put, {_key(profile, answer): reusable})

    async def latest(self, profile: str, history: Sequence[Message], *, saved: bool) -> tuple[Source, ...]:
        """Of the latest answer that had any, which a `saved` history says itself. They may be outdated."""
        answers = [message for message in history[: -_MESSAGES_BACK - 1 : -1] if message.role == "assistant"]
        keys = [_key(profile, answer.text) for answer in answers]
        kept = await asyncio.to_thread(self._kept.get, keys) if keys and not saved else {}
        known = (_reusable(one.sources) or kept.get(key) for one, key in zip(answers, keys, strict=True))
        return next(filter(None, known), ())


def _key(profile: str, answer: str) -> str:
    return sha256(f"{profile}\0{answer.strip()}".encode(errors="replace")).hexdigest()


def _reusable(sources: tuple[Source, ...]) -> tuple[Source, ...]:
    """Memories are looked up afresh, so that a forgotten one cannot come back."""
    return tuple(source for source in sources if source.kind != "memory")


def _without_needless_text(source: Source) -> Source:
    """Of a client's attachment or an earlier conversation, only the name is used again."""
    is_quoted_again = source.collection or source.kind == "web" or source.id.startswith(COMPUTED)
    return source if is_quoted_again else replace(source, heading="", text="")
