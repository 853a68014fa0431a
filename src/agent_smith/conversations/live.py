"""Answers that run as tasks of their own, so that they outlive whoever is watching."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing, suppress
from dataclasses import replace
from functools import partial

from agent_smith.access import OWNER, Caller
from agent_smith.agent.agent import Agent
from agent_smith.agent.events import Finished
from agent_smith.conversations.events import Ended, LiveEvent
from agent_smith.conversations.history import turn_request
from agent_smith.conversations.records import (
    Conversation,
    ConversationSettings,
    Exchange,
    Failure,
    Retry,
    SavedMessage,
    Status,
    UserPart,
)
from agent_smith.conversations.run import RunningAnswer, not_waiting
from agent_smith.conversations.store import Conversations
from agent_smith.errors import ConflictError, ForbiddenError, InvalidRequestError, SmithError, StoreError
from agent_smith.knowledge.library import Library
from agent_smith.messages import Message, Text, ToolCall
from agent_smith.providers.base import Notice

SAVE_SECONDS = 1.0
PURGE_SECONDS = 15.0
_AS_BEFORE = Retry()

log = logging.getLogger(__name__)


class LiveAnswers:
    """A conversation has one answer under way at a time."""

    def __init__(
        self, conversations: Conversations, agent: Agent, library: Library, *, can_ask: bool = True
    ) -> None:
        """`can_ask` says whether someone is there to approve a tool call."""
        self._can_ask = can_ask
        self._conversations = conversations
        self._agent = agent
        self._library = library
        self._runs: dict[tuple[str, str], tuple[RunningAnswer, asyncio.Task[None]]] = {}
        self._starting = asyncio.Lock()
        self._has_deleted = False
        self._purger: asyncio.Task[None] | None = None

    def start(self) -> None:
        """From now on, erases deleted conversations once their time for undo is over."""
        self._purger = asyncio.create_task(self._keep_purging())

    async def close(self) -> None:
        await asyncio.gather(*(self._halt(*key, "interrupted") for key in self._runs))
        if self._purger:
            self._purger.cancel()
        if self._has_deleted:  # otherwise the undo that would be cut short is another process's
            await asyncio.to_thread(self._conversations.purge, 0)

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
        await self._halt_if_replaced(profile, conversation_id)
        running = self._runs.get((profile, conversation_id))
        saved = await asyncio.to_thread(self._conversations.get, profile, conversation_id)
        running = running or self._runs.get((profile, conversation_id))
        if running is None:
            return saved
        live = running[0].message()
        return replace(saved, messages=tuple(live if one.id == live.id else one for one in saved.messages))

    async def follow(
        self, profile: str, conversation_id: str, message_id: int
    ) -> AsyncGenerator[LiveEvent, None]:
        """Every event from the answer's start; only the last if it is over. Leaving stops nothing."""
        if run := self._run(profile, conversation_id, message_id):
            async for event in run.follow():
                yield event
        else:
            yield Ended(await self._saved(profile, conversation_id, message_id))

    async def stop(self, profile: str, conversation_id: str, message_id: int) -> SavedMessage:
        if self._run(profile, conversation_id, message_id):
            await self._halt(profile, conversation_id, "stopped")
        return await self._saved(profile, conversation_id, message_id)

    def decide(
        self,
        profile: str,
        conversation_id: str,
        message_id: int,
        tool_call_id: str,
        allow: bool,
        caller: Caller = OWNER,
    ) -> None:
        run = self._run(profile, conversation_id, message_id)
        if run is None:
            raise not_waiting()
        if run.caller.operator and not caller.operator:  # two keys may share a profile
            raise ForbiddenError("Only an operator's key may decide this tool call.", code="operator_only")
        run.decide(tool_call_id, allow)

    async def delete(self, profile: str, conversation_id: str) -> None:
        await self._halt(profile, conversation_id, "stopped")
        await asyncio.to_thread(self._conversations.delete, profile, conversation_id)
        self._has_deleted = True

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
        earlier: list[SavedMessage] = []
        if conversation_id:
            saved = await asyncio.to_thread(self._conversations.get, profile, conversation_id)
            earlier, settings = saved.path_to(parent_id), settings or saved.settings
        if (profile, conversation_id) not in self._runs:
            question = Message("user", tuple(draft)) if draft else None
            settings, _ = await self._without_missing(profile, settings or ConversationSettings())
            request = turn_request(profile, settings, earlier, question)
            # Which tools are offered, and so how the prompt starts, depends on there being someone to ask.
            await self._agent.prepare(
                replace(
                    request,
                    approve=_deny if self._can_ask else None,
                    caller=caller,
                    conversation_id=conversation_id,
                )
            )

    def _run(self, profile: str, conversation_id: str, message_id: int) -> RunningAnswer | None:
        run, _ = self._runs.get((profile, conversation_id), (None, None))
        return run if run and run.message_id == message_id else None

    async def _saved(self, profile: str, conversation_id: str, message_id: int) -> SavedMessage:
        return await asyncio.to_thread(self._conversations.message, profile, conversation_id, message_id)

    async def _halt(self, profile: str, conversation_id: str, status: Status) -> None:
        if running := self._runs.get((profile, conversation_id)):
            run, task = running
            run.halt(status)
            await asyncio.shield(task)

    async def _halt_if_replaced(self, profile: str, conversation_id: str) -> None:
        """Ends an answer whose message a restored backup has taken away."""
        if running := self._runs.get((profile, conversation_id)):
            run, task = running
            if not await asyncio.to_thread(self._conversations.holds, conversation_id, run.empty_answer):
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
        await self._halt_if_replaced(profile, conversation_id)
        async with self._starting:
            if (profile, conversation_id) in self._runs:
                raise ConflictError("This conversation is still being answered. Wait, or stop that answer.")
            exchange = await asyncio.to_thread(ask)
            run = RunningAnswer(exchange.answer, caller)
            task = asyncio.create_task(
                self._see_through(profile, conversation_id, exchange.question, run, retry)
            )
            self._runs[profile, conversation_id] = run, task
            return exchange

    async def _see_through(
        self, profile: str, conversation_id: str, question: SavedMessage, run: RunningAnswer, retry: Retry
    ) -> None:
        """Makes every save of the answer, one after another, so that none overtakes the last."""
        save = partial(self._conversations.save_answer, profile, conversation_id)
        turn = asyncio.create_task(self._answer(profile, conversation_id, question, run, retry))
        turn.add_done_callback(lambda _: run.halt("complete"))
        run.halted.add_done_callback(lambda _: turn.cancel())  # at once, even while a save waits for the disk
        try:
            saved_events = 0
            while not (await asyncio.wait([run.halted], timeout=SAVE_SECONDS))[0]:
                if saved_events < (saved_events := len(run.events)):
                    with suppress(StoreError):  # the answer goes on, and the last save tells
                        await asyncio.to_thread(save, run.message())
            await asyncio.wait([turn])
            error = None if turn.cancelled() else turn.exception()
            status = "complete" if run.finished else run.halted.result()
            last = run.message("failed", _failure(error)) if error else run.message(status)
            last = await asyncio.to_thread(save, last, run.receipt)
        except Exception as error:  # noqa: BLE001 - followers must hear of the end, whatever it was
            last = run.message("failed", _failure(error))
        finally:
            run.halt("failed")
            del self._runs[profile, conversation_id]
        run.add(Ended(last))

    async def _answer(
        self, profile: str, conversation_id: str, question: SavedMessage, run: RunningAnswer, retry: Retry
    ) -> None:
        saved = await asyncio.to_thread(self._conversations.get, profile, conversation_id)
        # A question typed with the web off is not searched for unasked when it is answered again.
        asked = Message("user", question.parts, searched="" if question.private else None, own_material=False)
        settings, notices = await self._without_missing(profile, saved.settings)
        request = turn_request(profile, settings, saved.path_to(question.parent_id), asked)
        request = replace(
            request,
            approve=run.approve if self._can_ask else None,
            caller=run.caller,
            on_unfinished=run.keep_unfinished,
            temporary=saved.temporary
            and self._can_ask,  # a script's chat is temporary without anyone's choice
            web_query=retry.web_query,
            more_evidence=retry.more_evidence,
            past_conversations=retry.past_conversations,
            conversation_id=conversation_id,
        )
        async with aclosing(self._agent.turn(request)) as events:
            async for event in events:
                if isinstance(event, Finished):
                    run.finished = event
                    run.receipt = event.receipt
                elif not isinstance(event, ToolCall):  # those are for a client's own tools
                    run.add(event)
                    for notice in notices if event.type == "started" else ():
                        run.add(notice)

    async def _without_missing(
        self, profile: str, settings: ConversationSettings
    ) -> tuple[ConversationSettings, list[Notice]]:
        """A conversation outlives the collections that were chosen for it."""
        if not settings.collections:
            return settings, []
        missing = await asyncio.to_thread(self._library.missing, settings.collections, profile)
        kept = tuple(name for name in settings.collections if name not in missing)
        return replace(settings, collections=kept), [
            Notice(
                "collection_missing",
                f"The collection {name} was deleted or is no longer shared, so it was not searched.",
            )
            for name in missing
        ]

    async def _keep_purging(self) -> None:
        while True:
            try:
                await asyncio.to_thread(self._conversations.purge)
            except StoreError as error:
                log.warning("Deleted conversations are not erased yet: %s", error)
            await asyncio.sleep(PURGE_SECONDS)


async def _deny(_approval: object) -> bool:
    return False


def _failure(error: BaseException) -> Failure:
    if isinstance(error, SmithError):
        return Failure(error.code, str(error))
    log.error("An answer failed", exc_info=error)
    return Failure(SmithError.code, "The answer failed inside agent-smith. Its log has the details.")
