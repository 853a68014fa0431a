"""Following and steering an answer that another replica writes."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from typing import TYPE_CHECKING

from agent_smith.access import Caller
from agent_smith.conversations.events import LiveEvent
from agent_smith.conversations.run import not_waiting, refuse_foreign_decision
from agent_smith.conversations.threads import in_thread
from agent_smith.errors import StoreUnreachableError
from agent_smith.store.replicas import Replicas

if TYPE_CHECKING:
    from agent_smith.conversations.relay import Relay

STOP, DECIDE = "stop", "decide"  # topics
_REPEAT_SECONDS, _REPEATS = 0.5, 40


class AnswerElsewhere:
    def __init__(self, relay: "Relay", replicas: Replicas, conversation: str, began_at: float) -> None:
        self._relay, self._replicas = relay, replicas
        self._which = conversation, began_at

    async def follow(self) -> AsyncGenerator[LiveEvent, None]:
        with self._relay.following(*self._which) as answer:
            async for event in answer.follow():
                yield event

    async def stop(self) -> None:
        with self._relay.following(*self._which) as answer:
            await self._announce_until(lambda: answer.until(lambda: False), STOP)

    async def decide(self, tool_call_id: str, allow: bool, caller: Caller) -> None:
        with self._relay.following(*self._which) as answer:
            await self._announce_until(answer.has_been_read.wait)
            refuse_foreign_decision(answer.by_operator, caller)
            # It goes by its place among the events: a model may give its next call the same id.
            if (place := answer.waiting_at(tool_call_id)) is None:
                raise not_waiting()
            await self._announce_until(
                lambda: answer.until(lambda: answer.decision(place) is not None), DECIDE, place, allow
            )
            if answer.decision(place) != allow:
                raise not_waiting()

    async def _announce_until(self, done: Callable[[], Awaitable[object]], *announcement: object) -> None:
        """A replica that is reconnecting misses an announcement, so it is repeated."""
        for _ in range(_REPEATS):
            if announcement:
                topic, *facts = announcement
                await in_thread(self._replicas.announce, str(topic), *self._which, *facts)
            try:
                await asyncio.wait_for(done(), _REPEAT_SECONDS)
            except TimeoutError:
                continue
            return
        raise StoreUnreachableError("the replica that writes an answer does not respond")
