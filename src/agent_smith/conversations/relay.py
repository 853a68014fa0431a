"""Passes answers between replicas: the one that writes an answer stores its events, and others read them."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from typing import Annotated

import orjson
from pydantic import Field, TypeAdapter

from agent_smith.conversations.events import Decided, Ended, LiveEvent
from agent_smith.conversations.run import AnswerEvents, RunningAnswer
from agent_smith.conversations.threads import in_thread
from agent_smith.errors import StoreError
from agent_smith.messages import Reasoning, Text
from agent_smith.store import Database
from agent_smith.store.postgres.answer_events import NEWS, AnswerEventRows, EventBatch
from agent_smith.store.replicas import RECONNECTED

log = logging.getLogger(__name__)

_GATHER_SECONDS = 0.05  # for which the events of all answers are gathered into one write
_CHECK_SECONDS = 0.5
_KEPT_SECONDS = 5  # after an answer's last event


class RemoteAnswer(AnswerEvents):
    """It ends without `Ended` if its replica has gone."""

    def __init__(self, conversation: str, began_at: float) -> None:
        super().__init__()
        self.conversation, self.began_at = conversation, began_at
        self.by_operator = True
        self.has_been_read = asyncio.Event()
        self.was_unclaimed = False


@dataclass(slots=True)
class _Outgoing:
    conversation: str
    stored: int = 0  # events


class Relay:
    """A conversation goes by the name of the claim that its replica holds while it answers."""

    def __init__(self, database: Database) -> None:
        self._rows, self._replicas = AnswerEventRows(database), database.replicas
        self._outgoing: dict[RunningAnswer, _Outgoing] = {}
        self._followed: list[RemoteAnswer] = []
        self._to_write, self._urgent, self._to_read = asyncio.Event(), asyncio.Event(), asyncio.Event()
        self._writing = asyncio.Lock()
        self._checked_at = 0.0
        self._tasks: list[asyncio.Task[None]] = []

    async def start(self) -> None:
        soon = asyncio.get_running_loop().call_soon_threadsafe
        await in_thread(self._replicas.listen, NEWS, lambda: self._followed and soon(self._to_read.set))
        self._replicas.listen(RECONNECTED, lambda: soon(self._store_again))
        self._tasks = [asyncio.create_task(self._keep_writing()), asyncio.create_task(self._keep_reading())]

    async def close(self) -> None:
        await _guarded(self._write())
        for task in self._tasks:
            task.cancel()

    def publish(self, conversation: str, run: RunningAnswer) -> None:
        def grew() -> None:
            self._to_write.set()
            *before, last = run.events[-2:]
            is_first_word = isinstance(last, Text | Reasoning) and not (
                before and before[0].type == last.type
            )
            if is_first_word or isinstance(last, Decided | Ended):
                self._urgent.set()

        self._outgoing[run] = _Outgoing(conversation)
        run.on_growth = grew

    @contextmanager
    def following(self, conversation: str, began_at: float) -> Iterator[RemoteAnswer]:
        self._followed.append(answer := RemoteAnswer(conversation, began_at))
        self._to_read.set()
        try:
            yield answer
        finally:
            self._followed.remove(answer)

    def erase_ended(self, is_answered_here: Callable[[str], bool]) -> None:
        quiet = self._rows.quiet_for(_KEPT_SECONDS)
        elsewhere = self._replicas.claimed_elsewhere({conversation for conversation, _, _ in quiet})
        self._rows.erase(
            [
                (conversation, began_at)
                for conversation, began_at, is_latest in quiet
                if not (is_latest and (conversation in elsewhere or is_answered_here(conversation)))
            ]
        )

    def _store_again(self) -> None:
        """A crash of PostgreSQL empties the table."""
        self._outgoing = {run: _Outgoing(one.conversation) for run, one in self._outgoing.items()}
        self._to_write.set()

    async def _keep_writing(self) -> None:
        while True:
            await self._to_write.wait()
            await _at_most(_GATHER_SECONDS, self._urgent)
            self._to_write.clear()
            self._urgent.clear()
            if not await _guarded(self._write()):
                await asyncio.sleep(_CHECK_SECONDS)
                self._to_write.set()

    async def _write(self) -> None:
        async with self._writing:
            due = [(run, out, len(run.events)) for run, out in self._outgoing.items()]
            batches = [
                EventBatch(
                    out.conversation,
                    run.empty_answer.created_at,
                    reaches,
                    run.caller.operator,
                    orjson.dumps(run.events[out.stored :]),
                )
                for run, out, reaches in due
                if reaches > out.stored
            ]
            try:
                if batches:
                    await in_thread(self._rows.append, batches)
                for _, out, reaches in due:
                    out.stored = reaches
            finally:
                for run, _, reaches in due:  # if its end was not stored, followers read the saved answer
                    if reaches and isinstance(run.events[reaches - 1], Ended):
                        del self._outgoing[run]

    async def _keep_reading(self) -> None:
        while True:
            await _at_most(_CHECK_SECONDS if self._followed else None, self._to_read)
            self._to_read.clear()
            followed = list(self._followed)
            if followed and not await _guarded(self._read(followed)):
                for answer in followed:
                    answer.was_unclaimed = False

    async def _read(self, followed: list[RemoteAnswer]) -> None:
        lost = await self._lost(followed)
        wanted = [(answer.conversation, answer.began_at, len(answer.events)) for answer in followed]
        for row in await in_thread(self._rows.after, wanted):
            answer = followed[row.place]
            if row.began_at > answer.began_at:
                lost.append(answer)
                continue
            events, answer.by_operator = _adapter().validate_json(row.events), row.by_operator
            if 0 < (new := row.reaches - len(answer.events)) <= len(events):
                answer.extend(events[-new:])
        for answer in followed:
            answer.has_been_read.set()
        for answer in lost:
            answer.abandon()

    async def _lost(self, followed: list[RemoteAnswer]) -> list[RemoteAnswer]:
        """Unclaimed at two checks in a row: a replica needs a moment after a restart of PostgreSQL."""
        if time.monotonic() < self._checked_at + _CHECK_SECONDS:
            return []
        self._checked_at = time.monotonic()
        names = {answer.conversation for answer in followed}
        claimed = await in_thread(self._replicas.claimed_elsewhere, names)
        lost = [answer for answer in followed if answer.was_unclaimed and answer.conversation not in claimed]
        for answer in followed:
            answer.was_unclaimed = answer.conversation not in claimed
        return lost


@cache
def _adapter() -> TypeAdapter[list[LiveEvent]]:
    return TypeAdapter(list[Annotated[LiveEvent, Field(discriminator="type")]])


async def _at_most(seconds: float | None, event: asyncio.Event) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()


async def _guarded(step: Awaitable[None]) -> bool:
    try:
        await step
    except Exception as error:
        if not isinstance(error, StoreError):
            log.exception("An answer was not passed on")
        return False
    return True
