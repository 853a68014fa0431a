"""Answers that run as tasks of their own, so that they outlive whoever is watching."""

import asyncio
import time
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import ExitStack, aclosing, suppress
from dataclasses import replace
from functools import partial
from itertools import count
from typing import TYPE_CHECKING

from agent_smith.access import OWNER, Caller, KeyLimit
from agent_smith.conversations.answering import Answerer
from agent_smith.conversations.elsewhere import DECIDE, STOP, AnswerElsewhere
from agent_smith.conversations.events import Ended, LiveEvent
from agent_smith.conversations.records import (
    Conversation,
    ConversationSettings,
    Exchange,
    Retry,
    SavedMessage,
    Status,
    UserPart,
)
from agent_smith.conversations.rows import TEMPORARY
from agent_smith.conversations.run import RunningAnswer, not_waiting, refuse_foreign_decision
from agent_smith.conversations.store import SCRUBBED, Conversations
from agent_smith.conversations.threads import in_thread
from agent_smith.errors import ConflictError, InvalidRequestError, NotFoundError
from agent_smith.messages import Text
from agent_smith.store import Database

if TYPE_CHECKING:
    from agent_smith.conversations.relay import Relay

_AS_BEFORE = Retry()


class LiveAnswers:
    """A conversation has one answer under way at a time, in this process or in another replica."""

    def __init__(
        self, database: Database, conversations: Conversations, answerer: Answerer, limit: KeyLimit
    ) -> None:
        self._database, self._replicas = database, database.replicas
        self._conversations = conversations
        self._answerer = answerer
        self._limit = limit
        self._runs: dict[str, tuple[RunningAnswer, asyncio.Task[None]]] = {}  # by `_name`
        self._starting: set[str] = set()
        self._relay: Relay | None = None
        self.has_deleted = False

    async def start(self) -> None:
        if not self._replicas.possible:
            return
        from agent_smith.conversations.relay import Relay  # it needs the `postgres` extra

        self._relay = Relay(self._database)
        await self._relay.start()
        soon = asyncio.get_running_loop().call_soon_threadsafe
        self._replicas.listen(
            STOP, lambda name, at: soon(self._steer, RunningAnswer.halt, name, at, "stopped")
        )
        self._replicas.listen(DECIDE, lambda *facts: soon(self._steer, RunningAnswer.decide_at, *facts))
        self._replicas.listen(SCRUBBED, self._conversations.scrub_temporary_chats)

    async def interrupt(self) -> None:
        await asyncio.gather(*(self._halt(name, "interrupted") for name in self._runs))

    async def follow_restore(self) -> None:
        """Or an answer that waits, and so saves nothing, would keep its conversation from other replicas."""
        for name in list(self._runs):
            await self._halt_if_replaced(name)

    async def close(self) -> None:
        await self.interrupt()
        if self._relay:
            await self._relay.close()

    def is_idle(self) -> bool:
        return not (self._runs or self._starting)

    def erase_ended(self) -> None:
        if self._relay:
            self._relay.erase_ended(lambda name: name in self._runs)

    async def send(
        self,
        profile: str,
        conversation_id: str,
        parent_id: int | None,
        parts: Sequence[UserPart],
        caller: Caller = OWNER,
    ) -> Exchange:
        if all(isinstance(part, Text) and not part.text.strip() for part in parts):
            raise InvalidRequestError("The message is empty. Type something or attach a file.", param="parts")
        ask = partial(self._conversations.ask, profile, conversation_id, parent_id, parts)
        return await asyncio.shield(self._begin(profile, conversation_id, ask, caller))

    async def regenerate(
        self,
        profile: str,
        conversation_id: str,
        message_id: int,
        caller: Caller = OWNER,
        retry: Retry = _AS_BEFORE,
    ) -> Exchange:
        ask = partial(self._conversations.ask_again, profile, conversation_id, message_id)
        return await asyncio.shield(self._begin(profile, conversation_id, ask, caller, retry))

    def answering(self, caller: Caller) -> int:
        return sum(run.caller.key_name == caller.key_name for run, _ in self._runs.values())

    async def open(self, profile: str, conversation_id: str) -> Conversation:
        """The saved conversation, with the answer under way marked `streaming`."""
        name = _name(profile, conversation_id)
        read = partial(self._conversations.get, profile, conversation_id)
        await self._halt_if_replaced(name)
        running = self._runs.get(name)
        saved = await in_thread(read)
        if running := running or self._runs.get(name):
            live = running[0].message()
        elif not (self._relay and saved.messages and saved.messages[-1].status == "interrupted"):
            return saved
        elif await self._elsewhere(name, saved.messages[-1]):
            live = replace(saved.messages[-1], status="streaming")
        else:  # it may just have ended
            return await in_thread(read)
        return replace(saved, messages=tuple(live if one.id == live.id else one for one in saved.messages))

    async def follow(
        self, profile: str, conversation_id: str, message_id: int
    ) -> AsyncGenerator[LiveEvent, None]:
        """Every event from the answer's start; only the last if it is over. Leaving stops nothing."""
        if answer := await self._under_way(profile, conversation_id, message_id):
            async with aclosing(answer.follow()) as events:
                async for event in events:
                    yield event
                    if isinstance(event, Ended):
                        return
        yield Ended(await self._saved(profile, conversation_id, message_id))

    async def stop(self, profile: str, conversation_id: str, message_id: int) -> SavedMessage:
        match await self._under_way(profile, conversation_id, message_id):
            case RunningAnswer():
                await self._halt(_name(profile, conversation_id), "stopped")
            case AnswerElsewhere() as answer:
                await answer.stop()
        return await self._saved(profile, conversation_id, message_id)

    async def decide(
        self,
        profile: str,
        conversation_id: str,
        message_id: int,
        tool_call_id: str,
        allow: bool,
        caller: Caller = OWNER,
    ) -> None:
        answer = None
        with suppress(NotFoundError):
            answer = await self._under_way(profile, conversation_id, message_id)
        match answer:
            case RunningAnswer():
                refuse_foreign_decision(answer.caller.operator, caller)
                answer.decide(tool_call_id, allow)
            case AnswerElsewhere():
                await answer.decide(tool_call_id, allow, caller)
            case None:
                raise not_waiting()

    async def delete(self, profile: str, conversation_id: str) -> None:
        await self._halt(_name(profile, conversation_id), "stopped")
        if self._relay:
            saved = await in_thread(self._conversations.get, profile, conversation_id)
            for last in saved.messages[-1:]:
                await self.stop(profile, conversation_id, last.id)
        await in_thread(self._conversations.delete, profile, conversation_id)
        self.has_deleted = True

    async def prepare(
        self,
        profile: str,
        conversation_id: str | None = None,
        parent_id: int | None = None,
        draft: Sequence[UserPart] = (),
        settings: ConversationSettings | None = None,
        caller: Caller = OWNER,
    ) -> None:
        """Has the model read the branch that ends at `parent_id`, and the draft, before they are sent."""
        if _name(profile, conversation_id or "") not in self._runs:
            await self._answerer.prepare(profile, conversation_id, parent_id, draft, settings, caller)

    async def _under_way(
        self, profile: str, conversation_id: str, message_id: int
    ) -> RunningAnswer | AnswerElsewhere | None:
        name = _name(profile, conversation_id)
        if running := self._runs.get(name):
            return running[0] if running[0].message_id == message_id else None
        if self._relay is None:
            return None
        return await self._elsewhere(name, await self._saved(profile, conversation_id, message_id))

    async def _elsewhere(self, name: str, saved: SavedMessage) -> AnswerElsewhere | None:
        """Until its last save, an answer is stored as `interrupted`."""
        if not (self._relay and saved.status == "interrupted"):
            return None
        claimed = await in_thread(self._replicas.claimed_elsewhere, [name])
        return AnswerElsewhere(self._relay, self._replicas, name, saved.created_at) if claimed else None

    def _steer(self, act: Callable[..., None], name: str, began_at: float, *facts: object) -> None:
        if (running := self._runs.get(name)) and running[0].empty_answer.created_at == began_at:
            act(running[0], *facts)

    async def _saved(self, profile: str, conversation_id: str, message_id: int) -> SavedMessage:
        return await in_thread(self._conversations.message, profile, conversation_id, message_id)

    async def _halt(self, name: str, status: Status) -> None:
        if running := self._runs.get(name):
            run, task = running
            run.halt(status)
            await asyncio.shield(task)

    async def _halt_if_replaced(self, name: str) -> None:
        """Ends an answer whose message a restored backup has taken away."""
        if running := self._runs.get(name):
            run, task = running
            if not await in_thread(self._conversations.holds, run.conversation_id, run.empty_answer):
                run.halt("failed")
                await asyncio.shield(task)

    async def _begin(
        self,
        profile: str,
        conversation_id: str,
        ask: Callable[[], Exchange],
        caller: Caller,
        retry: Retry = _AS_BEFORE,
    ) -> Exchange:
        name = _name(profile, conversation_id)
        await self._halt_if_replaced(name)
        if name in self._runs or name in self._starting:
            raise _still_answering()
        self._starting.add(name)
        try:
            exchange, claims = await in_thread(self._claim_and_ask, name, ask, caller)
        finally:
            self._starting.remove(name)
        run = RunningAnswer(conversation_id, exchange.answer, caller)
        if self._relay and not conversation_id.startswith(TEMPORARY):
            self._relay.publish(name, run)

        async def see_through() -> None:
            try:
                last = await self._answerer.answer(profile, exchange.question, run, retry)
                await in_thread(claims.close)  # before the end is told: the next question may follow
            finally:
                del self._runs[name]
            run.add(Ended(last))

        self._runs[name] = run, asyncio.create_task(see_through())
        return exchange

    def _claim_and_ask(
        self, name: str, ask: Callable[[], Exchange], caller: Caller
    ) -> tuple[Exchange, ExitStack]:
        attempts = count()

        def give_up() -> bool:
            time.sleep(0.03)  # an answer's claim outlasts its last save by a moment
            return next(attempts) > 3

        with ExitStack() as claims:
            if not claims.enter_context(self._replicas.claiming(name, give_up)):
                raise _still_answering()
            if self._limit.applies_to(caller):
                claims.callback(self._limit.give_back, self._limit.take(caller, "answers"))
            return ask(), claims.pop_all()


def _name(profile: str, conversation_id: str) -> str:
    return f"{conversation_id!a} of {profile!a}"


def _still_answering() -> ConflictError:
    return ConflictError("This conversation is still being answered. Wait, or stop that answer.")
