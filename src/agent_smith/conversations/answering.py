"""Runs the turn that a saved question asks for, and saves the answer as it grows."""

import asyncio
import logging
import time
from collections.abc import Sequence
from contextlib import aclosing, suppress
from dataclasses import replace
from functools import partial

from agent_smith.access import Caller
from agent_smith.agent.agent import Agent
from agent_smith.agent.events import Finished
from agent_smith.conversations.history import turn_request
from agent_smith.conversations.records import ConversationSettings, Failure, Retry, SavedMessage, UserPart
from agent_smith.conversations.run import RunningAnswer
from agent_smith.conversations.store import Conversations
from agent_smith.conversations.threads import in_thread
from agent_smith.errors import SmithError, StoreError, StoreUnreachableError
from agent_smith.knowledge.library import Library
from agent_smith.messages import Message, ToolCall
from agent_smith.providers.base import Notice

SAVE_SECONDS = 1.0
_LAST_SAVE_SECONDS = 30.0  # long enough for PostgreSQL to restart

log = logging.getLogger(__name__)


class Answerer:
    def __init__(
        self, conversations: Conversations, agent: Agent, library: Library, *, can_ask: bool
    ) -> None:
        """`can_ask` says whether someone is there to approve a tool call."""
        self._can_ask = can_ask
        self._conversations = conversations
        self._agent = agent
        self._library = library

    async def answer(
        self, profile: str, question: SavedMessage, run: RunningAnswer, retry: Retry
    ) -> SavedMessage:
        """Makes every save of the answer, one after another, so that none overtakes the last."""
        save = partial(self._conversations.save_answer, profile, run.conversation_id)
        save_parts = partial(self._conversations.save_parts, profile, run.conversation_id)
        turn = asyncio.create_task(self._turn(profile, question, run, retry))
        turn.add_done_callback(lambda _: run.halt("complete"))
        run.halted.add_done_callback(lambda _: turn.cancel())  # at once, even while a save waits for the disk
        try:
            saved_events, saved_details = 0, None
            while not (await asyncio.wait([run.halted], timeout=SAVE_SECONDS))[0]:
                if saved_events < (saved_events := len(run.events)):
                    with suppress(StoreError):  # the answer goes on, and the last save tells
                        so_far = run.message()
                        await in_thread(save_parts if so_far.answer == saved_details else save, so_far)
                        saved_details = so_far.answer
            await asyncio.wait([turn])
            error = None if turn.cancelled() else turn.exception()
            status = "complete" if run.finished else run.halted.result()
            last = run.message("failed", _failure(error)) if error else run.message(status)
            give_up_at = time.monotonic() + (0 if status == "interrupted" else _LAST_SAVE_SECONDS)
            while time.monotonic() < give_up_at:
                with suppress(StoreUnreachableError):
                    return await in_thread(save, last, run.receipt)
                await asyncio.sleep(SAVE_SECONDS / 2)
            return await in_thread(save, last, run.receipt)
        except Exception as error:  # noqa: BLE001 - followers must hear of the end, whatever it was
            return run.message("failed", _failure(error))
        finally:
            run.halt("failed")

    async def prepare(
        self,
        profile: str,
        conversation_id: str | None,
        parent_id: int | None,
        draft: Sequence[UserPart],
        settings: ConversationSettings | None,
        caller: Caller,
    ) -> None:
        earlier: list[SavedMessage] = []
        if conversation_id:
            saved = await in_thread(self._conversations.get, profile, conversation_id)
            earlier, settings = saved.path_to(parent_id), settings or saved.settings
        question = Message("user", tuple(draft)) if draft else None
        settings, _ = await self._without_missing(profile, settings or ConversationSettings())
        request = turn_request(profile, settings, earlier, question)
        # Which tools are offered, and so how the prompt starts, depends on there being someone to ask.
        approve = _deny if self._can_ask else None
        await self._agent.prepare(
            replace(request, approve=approve, caller=caller, conversation_id=conversation_id)
        )

    async def _turn(self, profile: str, question: SavedMessage, run: RunningAnswer, retry: Retry) -> None:
        saved = await in_thread(self._conversations.get, profile, run.conversation_id)
        # A question typed with the web off is not searched for unasked when it is answered again.
        asked = Message("user", question.parts, searched="" if question.private else None, own_material=False)
        settings, notices = await self._without_missing(profile, saved.settings)
        request = turn_request(profile, settings, saved.path_to(question.parent_id), asked)
        request = replace(
            request,
            approve=run.approve if self._can_ask else None,
            caller=run.caller,
            on_unfinished=run.keep_unfinished,
            temporary=saved.temporary and self._can_ask,  # a script's is so without anyone's choice
            web_query=retry.web_query,
            more_evidence=retry.more_evidence,
            past_conversations=retry.past_conversations,
            conversation_id=run.conversation_id,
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
        missing = await in_thread(self._library.missing, settings.collections, profile)
        kept = tuple(name for name in settings.collections if name not in missing)
        return replace(settings, collections=kept), [
            Notice(
                "collection_missing",
                f"The collection {name} was deleted or is no longer shared, so it was not searched.",
            )
            for name in missing
        ]


async def _deny(_approval: object) -> bool:
    return False


def _failure(error: BaseException) -> Failure:
    if isinstance(error, SmithError):
        return Failure(error.code, str(error))
    log.error("An answer failed", exc_info=error)
    return Failure(SmithError.code, "The answer failed inside agent-smith. Its log has the details.")
